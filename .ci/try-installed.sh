# Shared by the install checks. Source it from the root of the checkout.

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
# One directory for every release build, so that the dependencies are compiled once.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

# try_installed DIRECTORY: uses the mewkit in it as a new user would, with nothing else on PATH but git and a shell.
try_installed() {
  local home tools
  home="$(mktemp -d -p "$scratch")"
  tools="$home/tools"
  mkdir "$tools" "$home/project"
  ln -s "$(command -v git)" "$(command -v grep)" /bin/sh "$tools"
  # A launcher script would cost more than the whole hook.
  [ "$(head -c 2 "$1/mewkit")" != '#!' ]
  env -i -C "$home/project" HOME="$home" PATH="$1:$tools" sh -eu <<'SCRIPT'
git init -q
mewkit init >/dev/null
grep -q 'mewkit guard PreToolUse' .claude/settings.json
echo '{"tool_name":"Bash","tool_input":{"command":"cat .env"}}' | mewkit guard PreToolUse | grep -q '"deny"'
echo '{"prompt":"##decision: keep it small"}' | mewkit run UserPromptSubmit | grep -q 'captured to'
mewkit handlers new my-rule >/dev/null
mewkit handlers test >/dev/null
mewkit doctor >/dev/null
SCRIPT
  echo "Works: ${1#"$scratch/"}/mewkit"
}
