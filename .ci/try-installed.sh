# Shared by the install checks. Source it from the root of the checkout.

. .ci/tools.sh
checkout="$PWD"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
# Also for builds of a copy of the sources, so that the dependencies are compiled once.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

# All that a new user has on PATH.
bare="$scratch/bare"
mkdir "$bare"
ln -s "$(command -v git)" "$(command -v grep)" /bin/sh "$bare"

# Sets `wheel`, and `binary` to the program in it. Every check that needs the optimised build gets it here, by the same
# command, so only the first compiles. MEWKIT_CI_PROFILE=dev is for work on the checks themselves.
build_wheel() {
  install_once wheel from_pypi maturin==1.16.0 pipx==1.21.8 uv==0.13.15
  "$MEWKIT_CI_CACHE/wheel/bin/maturin" build --locked --profile "${MEWKIT_CI_PROFILE:-release}" --out "$scratch/wheel"
  wheel="$(echo "$scratch"/wheel/mewkit-*.whl)"
  python3 -m zipfile --extract "$wheel" "$scratch/wheel/files"
  binary="$(echo "$scratch"/wheel/files/mewkit-*.data/scripts/mewkit)"
  chmod +x "$binary"
}

# fail MESSAGE
fail() {
  echo "$1" >&2
  exit 1
}

# try_installed DIRECTORY: uses the mewkit in it as a new user would.
try_installed() {
  local home
  home="$(mktemp -d -p "$scratch")"
  mkdir "$home/project"
  [ "$(head -c 2 "$1/mewkit")" != '#!' ] || fail "$1/mewkit is a script, whose start costs more than a whole hook"
  env -i -C "$home/project" HOME="$home" PATH="$1:$bare" "$checkout/.ci/first-use" 2>"$home/log" || fail "$(cat "$home/log")"
  echo "Works: ${1#"$scratch/"}/mewkit"
}
