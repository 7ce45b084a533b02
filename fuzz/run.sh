#!/usr/bin/env bash
# Usage: fuzz/run.sh TARGET [LIBFUZZER FLAG OR INPUT FILE]...
#
# Fuzzes one target of src/fuzz.rs for two minutes, on stable Rust. It needs a C++ compiler.
# A failing input lands in fuzz/target/failed/; make it a test of its parser.
# No input is ever run, but shell analysis lists the directories that an input names, also outside the scratch project.
set -euo pipefail
fuzz="$(cd "$(dirname "$0")" && pwd)"
fixtures="$fuzz/../tests/fixtures"
export MEWKIT_FUZZ_TARGET="${1:?name a target of src/fuzz.rs}"
corpus="$fuzz/target/corpus/$1"

# Makes an input of each line.
by_line() {
  awk -v to="$corpus/seed-" '{ sub(/ ==> .*/, ""); gsub(/⏎/, "\n"); gsub(/«|»|¦/, "")
    gsub(/<[a-z]+[0-9]*>/, "q7Zp2Lx9Vb4Nc8Rt1Km6Wd3Hs5Jf0Gy7Ue2Ao9Ti"); printf "%s", $0 > (to NR); close(to NR) }' "$@"
}

powershell() {
  printf '%s\n' 'Get-Content .\a.txt | Set-Content -Path "$env:TEMP\b`n.txt"; Remove-Item -Recurse -Force ..\c' \
    "& 'C:\\a b\\x.exe' @('a', 2) 2>&1 > out.log; if (\$?) { cd ~; Copy-Item a, b -Destination c } <# note #>"
}

seed() {
  case "$1" in
  payload)
    for file in "$fixtures"/payloads/*/*.json; do tr -d '\n' <"$file" && echo; done |
      cat - "$fixtures"/replay/*/payloads.ndjson | by_line ;;
  patch) printf '%s⏎' '*** Begin Patch' '*** Add File: a' '+x' '*** Update File: b' '*** Move to: c' '@@ f' '-x' '+y' \
    '*** End of File' '*** Delete File: d' '*** End Patch' | by_line ;;
  shell) powershell | by_line - "$fixtures"/shell/*.txt ;;
  transcript)
    # The line that tells the host, and two more.
    awk 'FNR == 1 { first = $0 } length($0) < 3000 { print first "⏎" last "⏎" $0 "⏎"; last = $0 }' \
      "$fixtures"/replay/*/session.jsonl "$fixtures"/transcripts/{copilot,qwen}/*/*.jsonl | by_line ;;
  front-matter) cp "$fixtures"/meowkit-wiki/tasks/wikis/*/pages/*.md "$corpus" ;;
  dotenv) printf '%s⏎' 'A=1 # one' "export B='two" "lines'" 'C="${A}\n$B"' "D=it's" 'PATH=x' | by_line ;;
  scrub | scan) by_line "$fixtures/$1"/*.txt ;;
  redaction) sed 's/.*/&§p@ss "w\\rd%41§%\\§&/' "$fixtures"/scrub/secrets.txt | by_line ;;
  config) printf '%s\n' '{ // why⏎"guards.privacy": { "deny": ["a"], }, /* */ "features": { "gates": true }, "requires": "0.1" }' \
    '{ "modelRouting.tiers": { "a.b": 1 }, "stop.maxBlocks": 2, "scrub": { "patterns": "a+" }, "stop": null }' | by_line ;;
  pack-lock) echo '{ "a-1": { "source": "x", "ref": "v1", "commit": null, "sha256": "00", "granted": { "a": [1] } } }' | by_line ;;
  diff) printf '%s\n' 'a⏎b⏎c⏎§b§x⏎y' $'a\r⏎b\r⏎b§a⏎b§' | by_line ;;
  gitignore) printf '%s\n' '*.log⏎!keep.log⏎/out/⏎a/**/b§a/x/b/c.log' '[[:alpha:]-z]?\ ⏎é*§é/' | by_line ;;
  listing) { head -c 17 /dev/zero && printf 'a\0\1' && head -c 54 /dev/zero && printf 'b\0\2'; } >"$corpus/seed" ;;
  call)
    { powershell && cat "$fixtures"/shell/commands.txt &&
      sed -n 's/^{"command": "\(.*\)", "[a-z]*": .*/\1/p' "$fixtures"/{verification/commands,destructive}.jsonl; } |
      sed 's/ ==> .*//; s/$/§FAILED a.py::a⏎1 failed, 2 passed in 0.1s⏎a.ts(1,7): error TS2322: no/' | by_line ;;
  esac
}

host="$(rustc --print host-tuple)"
coverage="-C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4"
for counter in inline-8bit-counters pc-table trace-compares; do coverage+=" -C llvm-args=-sanitizer-coverage-$counter"; done
# Starts from the versions that the product is locked to. `--target` keeps the flags from build scripts.
[ "$fuzz/Cargo.lock" -nt "$fuzz/../Cargo.lock" ] || cp "$fuzz/../Cargo.lock" "$fuzz"
RUSTFLAGS="--cfg fuzzing $coverage" cargo build --manifest-path "$fuzz/Cargo.toml" --target-dir "$fuzz/target" --target "$host"

[ -d "$corpus" ] || { mkdir -p "$corpus" "$fuzz/target/failed" && seed "$1"; }
[ -f "${2:-}" ] && inputs=() || inputs=("$corpus")
project="$(mktemp -d)"
trap 'rm -rf "$project"' EXIT
cd "$project"
HOME="$project" "$fuzz/target/$host/debug/fuzz" -max_total_time=120 -max_len=4096 -len_control=0 -timeout=10 -rss_limit_mb=1024 \
  -artifact_prefix="$fuzz/target/failed/$1." -print_final_stats=1 "${inputs[@]}" "${@:2}"
