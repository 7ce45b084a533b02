"""A scratch project that mewkit and a real host can be run in."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parents[2]
RIG = Path(__file__).with_name("hostrig") / "hostrig.py"
MEWKIT = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve() / "debug" / "mewkit"
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
NODE_MODULES = Path(os.environ.get("MEWKIT_CI_CACHE") or USER_CACHE / "mewkit-ci") / "hosts" / "node_modules"
HOSTS = {
    # Claude Code's launcher needs an install script; the binary behind it does not.
    "claude": NODE_MODULES / "@anthropic-ai/claude-code-linux-x64/claude",
    "codex": NODE_MODULES / ".bin/codex",
    "gemini": NODE_MODULES / ".bin/gemini",
    "copilot": NODE_MODULES / "@github/copilot-linux-x64/copilot",
    "qwen": NODE_MODULES / ".bin/qwen",
    "opencode": NODE_MODULES / "opencode-linux-x64/bin/opencode",
}


@dataclass
class Session:
    """The rig's report of one run of a host."""

    report: Json

    @property
    def sent(self) -> list[str]:
        """What each request newly told the model: `sent[0]` opens the session, `sent[n]` follows step n."""
        requests = [request for request in self.report["requests"] if request["lane"] == "main"]
        return ["\n".join(item["text"] for item in request["new"]) for request in requests]

    @property
    def everything_sent(self) -> str:
        return "\n".join(item["text"] for request in self.report["requests"] for item in request["new"])

    @property
    def printed(self) -> str:
        return f"{self.report['stdout']}{self.report['stderr']}"


class Project:
    """A git repository and a home directory, both under `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.root = directory / "my app"
        self.home = directory / "home"
        self.search_path = f"{MEWKIT.parent}{os.pathsep}{os.environ['PATH']}"
        self.root.mkdir()
        self.home.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def write(self, path: str, content: str) -> Path:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return file

    def read(self, path: str) -> str:
        return (self.root / path).read_text()

    def has(self, path: str) -> bool:
        return (self.root / path).exists()

    def run(self, *argv: str | Path, status: int = 0) -> str:
        """Runs a program in the project with a cleared environment, checks its status and returns its output."""
        environment = {"PATH": self.search_path, "HOME": str(self.home)}
        done = subprocess.run(argv, cwd=self.root, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def git(self, *args: str) -> str:
        return self.run("git", *args)

    def mewkit(self, *args: str, status: int = 0) -> str:
        return self.run(MEWKIT, *args, status=status)

    def session_with_stops(self, host: str, steps: list[Json], stops: int) -> Session:
        """A session whose model ends its turn `stops` times. OpenCode can be sent back only in its terminal UI."""
        if host != "opencode":
            return self.session(host, steps)
        prompt = {"wait": "Ask anything", "type": "Do the task.", "keys": ["Enter"]}
        end = {"wait": f"(?s)(Finished.*){{{stops}}}", "pause": 3}
        return self.session(host, [*steps, *[{"text": "Finished."}] * stops], terminal=[prompt, end])

    def session(self, host: str, steps: list[Json], **script: Any) -> Session:
        """Runs a real host, offline, against a model that takes `steps`. See hostrig/README.md for the keys."""
        # Copilot's tool creates a file only in a directory that is there.
        for path in [step["write"] for step in steps if "write" in step and host == "copilot"]:
            (self.root / path.removeprefix("{project}/")).parent.mkdir(parents=True, exist_ok=True)
        file = self.directory / "script.json"
        file.write_text(json.dumps({"steps": steps, **script}))
        where: list[str | Path] = ["--bin", HOSTS[host], "--project", self.root, "--home", self.home]
        report = json.loads(self.run(sys.executable, RIG, "--host", host, *where, "--script", file))
        assert not report["timed_out"], report
        return Session(report)
