# Installs the pinned tools that the checks need, outside the checkout, and puts them on PATH.
# Source it from bash: `. .ci/tools.sh`. It needs npm, Python 3.11, tmux, and micromamba, mamba or conda.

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
  @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4 \
  cc-safety-net@2.4.5 typescript@7.1.2 @johnnymorganz/stylua-bin@2.5.2 || return
install_once javascript from_npm @biomejs/biome@2.6.12 @opencode-ai/plugin@1.19.3 @types/node@26.6.12 oxlint@1.99.0 || return
install_once python from_pypi ruff==0.17.8 mypy==2.5.0 pytest==9.2.0 || return
install_once pre-commit from_pypi pre-commit==4.7.0 || return
install_once luals from_conda_forge lua-language-server=3.17.1 || return
install_once shell from_conda_forge actionlint=1.7.12 shellcheck=0.11.0 || return
# OpenCode's search tools run it, and would download it.
command -v rg >/dev/null || install_once ripgrep from_conda_forge ripgrep=14.1.1 || return
# Some tests play the user in a host's terminal, and some run its commands in zsh.
command -v tmux >/dev/null || install_once tmux from_conda_forge tmux=3.6a || return
command -v zsh >/dev/null || install_once zsh from_conda_forge zsh=5.9 || return

export PATH="$MEWKIT_CI_CACHE/javascript/node_modules/.bin:$PATH:$MEWKIT_CI_CACHE/ripgrep/bin"
export PATH="$PATH:$MEWKIT_CI_CACHE/tmux/bin:$MEWKIT_CI_CACHE/zsh/bin:$MEWKIT_CI_CACHE/pre-commit/bin"
export PATH="$MEWKIT_CI_CACHE/shell/bin:$PATH"
export PATH="$MEWKIT_CI_CACHE/python/bin:$MEWKIT_CI_CACHE/hosts/node_modules/.bin:$MEWKIT_CI_CACHE/luals/bin:$PATH"
