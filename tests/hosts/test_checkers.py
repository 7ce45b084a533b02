"""build-verify with the real tools, and its feedback and the stop gate under the real hosts."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import MEWKIT

MARK = "@@BUILD_VERIFY_ERROR@@"
CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
STRICT = '{"compilerOptions": {"strict": true, "target": "es2022", "types": [], "composite": true}, "include": ["src"]}'


def write(project, path, content):
    """Writes a file as an agent does, and returns what the model is told."""
    return told_after(project, "Write", {"file_path": str(project.write(path, content)), "content": content})


def shell(project, command):
    subprocess.run(command, shell=True, cwd=project.root, check=True)
    return told_after(project, "Bash", {"command": command})


def told_after(project, tool, tool_input):
    """What the model is told of a tool call, by the time that a slow checker has finished."""
    told = hook(project, "PostToolUse", tool_name=tool, tool_input=tool_input, tool_response={})
    return told + hook(project, "Stop") + hook(project, "UserPromptSubmit", prompt="Go on.")


def hook(project, event, **fields):
    payload = {"session_id": "s1", "cwd": str(project.root), **fields}
    environment = {
        "PATH": project.search_path,
        "HOME": str(project.home),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "MEOWKIT_LOOP_DETECT": "off",
        "MEOWKIT_PRECOMPLETION": "off",
    }
    argv = [MEWKIT, "run", event, "--host", "claude"]
    done = subprocess.run(argv, env=environment, input=json.dumps(payload), capture_output=True, text=True, check=True)
    reply = json.loads(done.stdout or "{}")
    assert "systemMessage" not in reply
    return reply.get("reason", "") + reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def files(project):
    return set(project.git("ls-files", "--cached", "--others").splitlines()) - set(
        project.git("ls-files", "--others", ".meowkit").splitlines()
    )


def test_cargo_reports_what_an_edit_breaks_in_another_crate(project):
    project.write("Cargo.toml", '[workspace]\nmembers = ["cart", "shop"]\nresolver = "2"\n')
    project.write("cart/Cargo.toml", CRATE.format("cart"))
    project.write("cart/src/lib.rs", "")
    project.write("shop/Cargo.toml", CRATE.format("shop") + '[dependencies]\ncart = { path = "../cart" }\n')
    project.write("shop/src/main.rs", "fn main() {\n    let unused = cart::total(1);\n}\n")
    before = files(project)
    assert write(project, "cart/src/lib.rs", "pub fn total(a: u8) -> u8 { a }\n") == ""
    told = write(project, "cart/src/lib.rs", "pub fn total(a: u8, b: u8) -> u8 { a + b }\n")
    assert "cargo: 1 new error\nshop/src/main.rs:2:18: error[E0061]" in told
    assert files(project) == before


def test_cargo_checks_with_a_new_dependency_and_keeps_the_lock_file(project):
    lock = 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n'
    written = project.write("Cargo.lock", lock).stat().st_mtime_ns
    project.write("src/lib.rs", "")
    project.write("cart/Cargo.toml", CRATE.format("cart"))
    project.write("cart/src/lib.rs", "pub fn total() {}\n")
    manifest = CRATE.format("shop") + '[dependencies]\ncart = { path = "cart" }\n'
    assert write(project, "Cargo.toml", manifest) == ""
    assert "src/lib.rs:1:14: error[E0061]" in write(project, "src/lib.rs", "pub fn f() { cart::total(1) }\n")
    assert "has not been downloaded" in write(project, "Cargo.toml", manifest + 'itoa = "1"\n')
    assert (project.root / "Cargo.lock").stat().st_mtime_ns == written


def test_cargo_checks_an_excluded_crate_by_itself(project):
    project.write("Cargo.toml", '[workspace]\nmembers = []\nexclude = [\n  "tools/", # slow\n]\n')
    project.write("tools/fuzz/Cargo.toml", CRATE.format("fuzz"))
    assert "\ntools/fuzz/src/lib.rs:1:" in write(project, "tools/fuzz/src/lib.rs", "pub fn f() -> u8 { true }\n")
    assert files(project) == {"Cargo.toml", "tools/fuzz/Cargo.toml", "tools/fuzz/src/lib.rs"}


def test_cargo_says_once_that_a_file_is_no_module(project):
    project.write("Cargo.toml", CRATE.format("shop"))
    modules = ["src/a/b.rs", "src/c/mod.rs", "src/inline/d.rs", "other/e.rs", "tests/common/mod.rs"]
    for path in modules:
        project.write(path, "")
    project.write("src/a.rs", "mod b;\n")
    project.write("tests/t.rs", "mod common;\n")
    root = 'mod a;\npub mod c;\nmod inline { mod d; }\n#[path = "../other/e.rs"]\nmod e;\n// mod lost;\n'
    assert write(project, "src/lib.rs", root) == ""
    for path in [*modules, "examples/x.rs"]:
        assert write(project, path, "fn main() {}\n") == ""
    assert "src/lost.rs was not checked by cargo: no `mod` line" in write(project, "src/lost.rs", "fn f(\n")
    assert write(project, "src/lost.rs", "fn g(\n") == ""


def test_tsc_says_once_that_a_file_is_not_included(project):
    project.write("tsconfig.json", STRICT)
    assert write(project, "src/tools/a.ts", "export {};\n") == ""
    assert "tools/a.ts was not checked by tsc: tsconfig.json does not" in write(project, "tools/a.ts", "let = = 1\n")
    assert write(project, "tools/a.ts", "let = = 2\n") == ""


@pytest.mark.parametrize("command", ["mv src/lib src/lib2", "rm -r src/lib", "rm src/lib/*"])
def test_tsc_runs_after_a_directory_goes(project, command):
    project.write("tsconfig.json", STRICT)
    project.write("src/lib/a.ts", "export const a = 1;\n")
    project.write("src/main.ts", 'import { a } from "./lib/a";\n')
    assert "tsc: 1 error\nsrc/main.ts:1:19: error TS2307" in shell(project, command)


@pytest.mark.parametrize("module", ["../../lib/src/index.js", "@shop/lib", "@shop/lib/parts/index"])
@pytest.mark.parametrize("is_stale", [False, True])
def test_tsc_reads_a_referenced_project_from_its_sources(project, module, is_stale):
    options = {"composite": True, "strict": True, "module": "nodenext", "types": [], "outDir": "${configDir}/dist"}
    options |= {"lib": ["es5"], "skipLibCheck": True}
    project.write("base.json", json.dumps({"compilerOptions": options | {"paths": {"~/*": ["./app/src/*"]}}}))
    project.write("lib/tsconfig.json", '{"extends": "../base.json", "compilerOptions": {"rootDir": "src"}}')
    exports = {".": {"types": "./dist/index.d.ts"}, "./parts/*": "./dist/*.js"}
    project.write("lib/package.json", json.dumps({"name": "@shop/lib", "exports": exports}))
    project.write("lib/src/index.ts", "export const total = (a: number) => a;\n")
    if is_stale:
        project.write("lib/dist/index.d.ts", "export declare const old: 1;\n")
    project.write("app/tsconfig.json", '{"extends": "../base", "references": [{"path": "../lib"}]}')
    project.write("app/src/own.ts", "export const own = 1;\n")
    project.write("app/src/a.ts", "")
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/lib").symlink_to("../../lib")
    before = files(project)
    imports = f'import {{ total }} from "{module}";\nimport {{ own }} from "~/own";\n'
    assert write(project, "app/src/a.ts", imports + "total(own);\n") == ""
    assert write(project, "lib/src/index.ts", "export const total = (a: number, b: number) => a + b;\n") == ""
    assert write(project, "app/src/a.ts", imports + "total(own, 2);\n") == ""
    assert "1 new error\napp/src/a.ts:3:1: error TS2554" in write(project, "app/src/a.ts", imports + "total(1);\n")
    assert files(project) == before


def test_tsc_checks_a_file_in_whichever_referenced_project_has_it(project):
    project.write("tsconfig.json", '{"files": [], "references": [{"path": "lib.json"}, {"path": "spec.json"}]}')
    project.write("lib.json", STRICT)
    project.write("spec.json", '{"include": ["test"], "references": [{"path": "lib.json"}]}')
    project.write("src/a.ts", "export const a = 1;\n")
    assert write(project, "test/a.ts", 'import { a } from "../src/a";\nexport const b: number = a;\n') == ""
    assert "test/a.ts:2:14: error TS2322" in write(project, "src/a.ts", "export const a = '';\n")
    assert "not checked" in write(project, "other.ts", "")


@pytest.mark.parametrize("through_references", [False, True])
def test_tsc_uses_the_nearest_config_and_counts_old_errors(project, through_references):
    project.write("tsconfig.json", '{"compilerOptions": {"strict": false}}')
    if through_references:
        project.write("web/tsconfig.json", '{"files": [], /* as in Vite */ "references": [{"path": "./app.json"}]}')
    project.write("web/app.json" if through_references else "web/tsconfig.json", STRICT)
    project.write("web/src/a.ts", "")
    before = files(project)
    assert write(project, "web/src/a.ts", "export const a = [1].includes(1);\n") == ""
    old = "".join(f"export const old{n}: string = {n};\n" for n in range(200))
    assert "200 new errors" in write(project, "web/src/a.ts", old)
    told = write(project, "web/src/a.ts", "export function f(x) {}\n" + old)
    assert "1 new error\nweb/src/a.ts:1:19: error TS7006" in told
    assert "200 older errors" in told
    assert files(project) == before


def test_tsc_finds_a_referring_projects_own_types_and_sources(project):
    project.write("lib/tsconfig.json", STRICT)
    project.write("lib/src/a.ts", "export const a = 1;\n")
    project.write("base.json", '{"include": ["${configDir}/src"], "compilerOptions": {"types": ["env", "kit/client"]}}')
    project.write("app/tsconfig.json", '{"extends": "../base.json", "references": [{"path": "../lib"}]}')
    project.write("app/node_modules/@types/env/index.d.ts", "declare const ENV: number;\n")
    project.write("app/node_modules/kit/client.d.ts", "declare const KIT: number;\n")
    assert write(project, "app/src/a.ts", "export const b: number = ENV + KIT;\n") == ""
    assert "1 new error\napp/src/a.ts:1:14" in write(project, "app/src/a.ts", "export const b: string = ENV + KIT;\n")


@pytest.mark.parametrize("config", ["tsconfig.json", "jsconfig.json"])
def test_tsc_checks_javascript_under_check_js(project, config):
    project.write(config, '{"compilerOptions": {"allowJs": true, "checkJs": true}}')
    assert write(project, "a.js", "Math.abs(1);\n") == ""
    assert "a.js:1:10: error TS2345" in write(project, "a.js", "Math.abs('');\n")


@pytest.mark.parametrize(("options", "old"), [("{}", "let = = 1;\n"), ('{"moduleResolution": "node10"}', "")])
def test_tsc_says_that_an_older_error_keeps_it_from_the_types(project, options, old):
    project.write("tsconfig.json", f'{{"compilerOptions": {options}}}')
    project.write("old.ts", old)
    told = write(project, "a.ts", "export const a: string = 1;\n")
    assert "a.ts was not checked by tsc: it stops at an older error" in told


@pytest.mark.parametrize(
    ("linter", "config", "text"),
    [("biome", "biome.json", "{}"), ("oxlint", ".oxlintrc.json", '{"rules": {"no-debugger": "error"}}')],
)
def test_a_linter_runs_once_it_is_configured(project, linter, config, text):
    assert write(project, "a, b.js", "debugger;\n") == ""
    project.write(config, text)
    assert write(project, "a, b.js", "let unused = 1;\n") == ""
    assert f"{linter}: 1 new error\na, b.js:2:1: " in write(project, "a, b.js", "\ndebugger;\n")
    told = write(project, "a, b.js", "let = = 1;\n")
    assert f"{linter}: " in told
    assert "node: " not in told
    assert files(project) == {"a, b.js", config}


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go_says_that_a_build_tag_leaves_a_file_out(project):
    project.write("go.mod", "module shop\n\ngo 1.21\n")
    assert write(project, "a.go", "//go:build !e2e\n\npackage shop\n") == ""
    told = write(project, "b.go", "//go:build e2e\n\npackage shop\n\nvar b int = true\n")
    assert "b.go was not checked by go: a build constraint" in told


@pytest.mark.skipif(not shutil.which("php"), reason="needs PHP")
def test_php_reads_an_xml_declaration_as_text(project):
    assert write(project, "feed.php", '<?xml version="1.0"?>\n<a><?= 1 ?></a>\n') == ""
    assert "feed.php:2: " in write(project, "feed.php", '<?xml version="1.0"?>\n<a><?= ( ?></a>\n')


def test_python_is_silent_on_the_syntax_of_the_projects_newer_version(project):
    project.write("pyproject.toml", '[project]\nrequires-python = ">=3.12"\n')
    assert write(project, "a.py", "type Id = int\n") == ""
    assert "b.py:1: " in write(project, "b.py", "def f(:\n")


def test_ruff_runs_once_it_is_configured_and_fixes_nothing(project):
    assert write(project, "a.py", "import os\n") == ""
    project.write("ruff.toml", 'fix = true\nlint.select = ["F"]\n')
    assert "a.py:1:8: F401" in write(project, "a.py", "import sys\n")
    assert project.read("a.py") == "import sys\n"
    assert "a.py:1:" in write(project, "a.py", "def f(:\n")
    assert write(project, "a.py", "x = 1\n") == ""
    assert files(project) == {"a.py", "ruff.toml"}


def test_mypy_sees_a_changed_signature_from_another_file(project):
    project.write("mypy.ini", "[mypy]\n")
    project.write("app.py", "from lib import total\n\ntotal(1)\n")
    project.write("old.py", "x: int = ''\n")
    told = write(project, "lib.py", "def total(a: int, b: int) -> None: ...\n")
    assert "app.py:3: error: Missing positional argument" in told
    assert "old.py" not in told
    assert files(project) == {"app.py", "lib.py", "old.py", "mypy.ini"}


@pytest.mark.parametrize(
    ("path", "valid", "broken"),
    [
        ("my dir/a.py", "\ufeffx = '\\d'\r\n", "x = 1\ndef f(:\n"),
        ("-a.js", "#!/usr/bin/env node\nmodule.exports = 1;\n", "let a;\nlet = = 1;\n"),
        ("esm.js", "import fs from 'fs';\nawait fs;\n", "import fs from 'fs';\nlet = = 1;\n"),
        ("a.sh", "case a in @(a|b)) ;; esac\n", "true\nfi\n"),
    ],
)
def test_an_interpreter_alone_finds_syntax_errors(project, path, valid, broken):
    assert write(project, path, valid) == ""
    assert f"1 new error\n{path}:2: " in write(project, path, broken)
    assert files(project) == {path}


def test_jsx_is_not_taken_for_an_error(project):
    assert MARK not in write(project, "app.js", "export const app = <p>hi</p>;\n")


def test_an_error_is_in_the_models_next_request(project, host):
    project.write("tsconfig.json", STRICT)
    project.write(".claude/hooks/handlers.lua", 'return { { name = "build-verify", options = { wait = 60 } } }')
    project.mewkit("init", "--no-gates", "--host", host)
    steps = [{"write": "{project}/src/a.ts", "content": "export const a: string = 1;\n"}]
    told = project.session(host, steps).sent[1]
    assert MARK in told
    assert "src/a.ts:1:14: error TS2322" in told


@pytest.mark.parametrize("gate", ["on", "off"])
def test_a_slow_checker_holds_no_edit_and_is_heard_before_the_turn_ends(project, gate):
    project.write("tsconfig.json", STRICT)
    slow = f'#!/bin/sh\nsleep 10\ntouch finished.log\nexec "{shutil.which("tsc")}" "$@"\n'
    project.write("node_modules/.bin/tsc", slow).chmod(0o755)
    project.write(".gitignore", "node_modules\n*.log\n")
    project.write(".meowkit/.env", f"MEOWKIT_PRECOMPLETION={gate}\n")
    project.mewkit("init", "--no-gates", "--host", "claude")
    steps = [
        {"write": "{project}/src/a.ts", "content": "export const a: string = 1;\n"},
        {"shell": "test -e finished.log || echo still-checking"},
    ]
    sent = project.session("claude", steps).sent
    assert "TS2322" not in sent[1]
    assert "still-checking" in sent[2]
    assert "src/a.ts" in sent[3]
    # Claude Code shows a reason twice. More would mean that the gate and build-verify both gave it.
    assert sent[3].count("TS2322") == 2


@pytest.mark.parametrize(("check", "is_sent_back"), [("true", True), ("python3 -m py_compile a.py", False)])
def test_only_an_unverified_stop_is_sent_back(project, host, check, is_sent_back):
    project.mewkit("init", "--no-gates", "--host", host)
    steps = [{"write": "{project}/a.py", "content": "x = 1\n"}, {"shell": check}]
    session = project.session_with_stops(host, steps, 2 if is_sent_back else 1)
    assert sum("since you edited a.py" in request for request in session.sent) == int(is_sent_back)
