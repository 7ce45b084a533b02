# Installs the pinned tools that the checks need, outside the checkout, and puts them on PATH.
# Source it from bash: `. .ci/tools.sh`. It needs npm, Python 3.11, and micromamba, mamba or conda.

export MEWKIT_CI_CACHE="${MEWKIT_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mewkit-ci}"

# install_once DIRECTORY INSTALLER PACKAGE...: runs the installer unless the directory holds just these pins.
install_once() {
  local directory="$MEWKIT_CI_CACHE/$1" installer="$2"
  shift 2
  [ "$(cat "$directory/.pins" 2>/dev/null)" = "$*" ] && return
  echo "Installing $*"
  "$installer" "$directory" "$@" && echo "$*" >"$directory/.pins"
}

from_npm() {
  # Every binary that we use comes inside a package, so no install script has to run.
  npm install --save-exact --ignore-scripts --no-audit --no-fund --prefix "$@"
}

from_pypi() {
  python3 -m venv "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

from_conda_forge() {
  local client
  client="$(command -v micromamba || command -v mamba || command -v conda)" || {
    echo "${*:2} comes from conda-forge: install micromamba, mamba or conda, and run this again" >&2
    return 1
  }
  rm -rf "$1" && "$client" create --yes --quiet --channel conda-forge --prefix "$@"
}

mkdir -p "$MEWKIT_CI_CACHE"
install_once hosts from_npm \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
  cc-safety-net@2.4.5 typescript@7.1.2 @johnnymorganz/stylua-bin@2.5.2 || return
install_once python from_pypi ruff==0.17.8 mypy==2.5.0 pytest==9.2.0 || return
install_once luals from_conda_forge lua-language-server=3.17.1 || return

export PATH="$MEWKIT_CI_CACHE/python/bin:$MEWKIT_CI_CACHE/hosts/node_modules/.bin:$MEWKIT_CI_CACHE/luals/bin:$PATH"
