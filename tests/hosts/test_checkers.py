"""build-verify with the real tools, and its feedback and the stop gate under the real hosts."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import MEWKIT

MARK = "@@BUILD_VERIFY_ERROR@@"
CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
STRICT = '{"compilerOptions": {"strict": true, "target": "es2022", "types": [], "composite": true}, "include": ["src"]}'


def write(project, path, content):
    """Writes a file as an agent does, and returns what the model is told."""
    file = project.write(path, content)
    payload = {
        "session_id": "s1",
        "cwd": str(project.root),
        "tool_name": "Write",
        "tool_input": {"file_path": str(file), "content": content},
        "tool_response": {},
    }
    environment = {
        "PATH": project.search_path,
        "HOME": str(project.home),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "MEOWKIT_LOOP_DETECT": "off",
    }
    argv = [MEWKIT, "run", "PostToolUse", "--host", "claude"]
    done = subprocess.run(argv, env=environment, input=json.dumps(payload), capture_output=True, text=True, check=True)
    reply = json.loads(done.stdout or "{}")
    assert "systemMessage" not in reply
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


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
    project.mewkit("init", "--no-gates", "--host", host)
    steps = [{"write": "{project}/src/a.ts", "content": "export const a: string = 1;\n"}]
    told = project.session(host, steps).sent[1]
    assert MARK in told
    assert "src/a.ts:1:14: error TS2322" in told


@pytest.mark.parametrize(("check", "is_sent_back"), [("true", True), ("python3 -m py_compile a.py", False)])
def test_only_an_unverified_stop_is_sent_back(project, host, check, is_sent_back):
    project.mewkit("init", "--no-gates", "--host", host)
    session = project.session(host, [{"write": "{project}/a.py", "content": "x = 1\n"}, {"shell": check}])
    assert sum("since you edited a.py" in request for request in session.sent) == (3 if is_sent_back else 0)
