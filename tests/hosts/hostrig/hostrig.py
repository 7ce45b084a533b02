#!/usr/bin/env python3
"""Run a real coding agent against a scripted model, offline, and print what the model was sent."""

from __future__ import annotations

import argparse
import ctypes
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from mockmodel import Json, MockModel

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4
KEY = "dummy-key-for-the-mock"
MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro"}


def enter_namespace() -> None:
    """Re-run this program with an empty environment in new network and PID namespaces."""
    userns = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = ["unshare", *userns, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    os.execvp("env", ["env", "-i", f"PATH={os.environ['PATH']}", *unshare, sys.executable, "-B", *sys.argv, "--inside"])


def raise_loopback() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("hostrig: refusing to run: loopback is not the only network interface")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # The host must not inherit the capabilities that were kept only to raise the interface.
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)


def seed(path: Path, text: str) -> None:
    """Write a user-level config file unless a reused home already has one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(text)


def prepare(host: str, home: Path, project: Path, url: str, model: str) -> tuple[Json, list[str], list[str]]:
    """Return the host's environment, its fixed arguments and the arguments a script may replace."""
    if host == "claude":
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        fixed = ["--model", model, "--output-format", "stream-json", "--verbose", "-p"]
        return env, fixed, ["--permission-mode", "default", "--allowedTools=Bash,Read,Write,Edit,Grep,Glob,Agent"]
    if host == "codex":
        seed(
            home / ".codex/config.toml",
            "check_for_update_on_startup = false\n[analytics]\nenabled = false\n"
            f'[projects.{json.dumps(str(project))}]\ntrust_level = "trusted"\n',
        )
        provider = f'model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}'
        fixed = ["exec", "--skip-git-repo-check", "-m", model, "-c", provider, "-c", "model_provider=mock"]
        return {"MOCK_KEY": KEY}, fixed, ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
    seed(
        home / ".gemini/settings.json",
        json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "telemetry": {"enabled": False},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            }
        ),
    )
    seed(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}
    return env, ["-m", model], ["--approval-mode", "yolo"]


def run(options: argparse.Namespace, home: Path) -> Json:
    project = options.project.resolve()
    script = json.loads(options.script.read_text().replace("{project}", json.dumps(str(project))[1:-1]))
    mock = MockModel(options.host, script)
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{mock.server_port}"
    env, fixed, default = prepare(options.host, home, project, url, script.get("model", MODELS[options.host]))
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    env = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.environ["PATH"],
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        **env,
        **script.get("env", {}),
    }
    argv = [str(options.bin.absolute()), *fixed, *script.get("args", default), *script.get("extra_args", [])]
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        try:
            status: int | None = subprocess.run(
                argv,
                cwd=project,
                env=env,
                input=script.get("prompt", "Do the task."),
                text=True,
                stdout=out,
                stderr=err,
                timeout=options.timeout,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            status = None
        out.seek(0)
        err.seek(0)
        report = {
            "host": options.host,
            "exit": status,
            "timed_out": status is None,
            "requests": mock.requests,
            "stdout": out.read(),
            "stderr": err.read(),
        }
    return {**report, "bodies": mock.bodies} if options.bodies else report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", required=True, choices=sorted(MODELS))
    parser.add_argument("--bin", required=True, type=Path, help="the host's executable")
    parser.add_argument("--project", required=True, type=Path, help="scratch project, with its hook config")
    parser.add_argument("--script", required=True, type=Path, help="JSON file of model steps")
    parser.add_argument("--home", type=Path, help="scratch HOME to keep (default: a temporary one)")
    parser.add_argument("--timeout", type=float, default=120, help="seconds before the host is killed")
    parser.add_argument("--bodies", action="store_true", help="also print every raw request body")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        enter_namespace()
    raise_loopback()
    with tempfile.TemporaryDirectory(prefix="hostrig-", ignore_cleanup_errors=True) as scratch:
        print(json.dumps(run(options, (options.home or Path(scratch)).resolve()), indent=1))


if __name__ == "__main__":
    main()
