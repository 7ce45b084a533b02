# Installs what builds and runs mewkit for other systems, and sets the variables that point cargo at it.
# Source it from bash, on x86-64 Debian or Ubuntu: `. .ci/cross.sh`. Then, for example:
#   cargo test --target x86_64-pc-windows-gnu --lib      runs under wine
#   cargo run --target aarch64-unknown-linux-gnu         runs under qemu
#   cargo zigbuild --target aarch64-apple-darwin         links, and cannot run

. "$(dirname "${BASH_SOURCE[0]}")/tools.sh" || return

from_apt() {
  local missing=() package root=()
  for package in "$@"; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq &&
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# standard_library SYSROOT TARGET VERSION: builds it from source. It is not optimised, so time and release nothing with it.
standard_library() (
  set -o pipefail
  local lib="$1/lib/rustlib/$2/lib" source="$MEWKIT_CI_CACHE/rust-src/lib/rustlib/src/rust/library" part
  export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT="$source" CARGO_PROFILE_DEV_DEBUG=false CARGO_TARGET_DIR="$1/build"
  unset "$(cargo_variable "$2" RUSTFLAGS)"
  rm -rf "$1" && mkdir -p "$lib" && cargo new --quiet --lib --vcs none "$1/empty" && cd "$1/empty" &&
    cargo build --quiet --target "$2" -Zbuild-std=std,panic_unwind,test &&
    cp "$1/build/$2/debug/deps/"*.rlib "$lib" && cd "$1" && rm -r build empty || exit
  [[ $2 = *windows* ]] || exit 0
  # Start-up objects, which cargo does not build.
  for part in rsbegin rsend; do
    rustc --target "$2" --emit=obj "$source/rtstartup/$part.rs" -o "$lib/$part.o" || exit
  done
)

cargo_variable() {
  local name="CARGO_TARGET_${1//-/_}_$2"
  echo "${name^^}"
}

# use_target TARGET: a standard library from `rustup target add` serves if there is one.
use_target() {
  [ -d "$(rustc --print sysroot)/lib/rustlib/$1" ] && return
  local version
  version="$(rustc --version | cut -d' ' -f2)"
  install_once rust-src rust_source "rust-src=$version" &&
    install_once "std-$1" standard_library "$1" "$version" &&
    export "$(cargo_variable "$1" RUSTFLAGS)=--sysroot=$MEWKIT_CI_CACHE/std-$1"
}

rust_source() {
  from_conda_forge "$1" --no-deps "$2"
}

wine_prefix() {
  # Wine links a new profile's folders to those of the home directory.
  rm -rf "$1" && mkdir -p "$1/home" && HOME="$1/home" wine wineboot --init || return
  # Scratch projects then lie outside the cache, where the machine's git reaches them too.
  wine reg add 'HKCU\Environment' /f /v TEMP /d 'Z:\tmp' && wine reg add 'HKCU\Environment' /f /v TMP /d 'Z:\tmp' &&
    wineserver --wait || return
  # Wine 8 lacks a library that every Rust program imports. Without it they exit with 53 and say nothing.
  local library="$1/drive_c/windows/system32/bcryptprimitives.dll"
  [ -e "$library" ] || x86_64-w64-mingw32-gcc -shared -xc - -ladvapi32 -o "$library" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) { return RtlGenRandom(to, size); }
C
}

export WINEPREFIX="$MEWKIT_CI_CACHE/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe='
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{LINKER=aarch64-linux-gnu-gcc,RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'}
export CARGO_ZIGBUILD_CACHE_DIR="$MEWKIT_CI_CACHE/zig-cache" ZIG_{GLOBAL,LOCAL}_CACHE_DIR="$MEWKIT_CI_CACHE/zig-cache"
export CARGO_ZIGBUILD_PYTHON_PATH="$MEWKIT_CI_CACHE/zig/bin/python" PATH="$PATH:$MEWKIT_CI_CACHE/zig/bin"

# The preloader reserves the addresses that Windows fixes. Without it the heap lands on one in about 5,000 starts,
# and that start fails with error 1359.
from_apt gcc-mingw-w64-x86-64-win32 wine wine64 wine64-preloader qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross || return
install_once wine wine_prefix "$(wine --version 2>/dev/null)" || return
install_once zig from_pypi cargo-zigbuild==0.24.1 ziglang==0.17.1 || return
use_target x86_64-pc-windows-gnu && use_target aarch64-unknown-linux-gnu && use_target aarch64-apple-darwin
