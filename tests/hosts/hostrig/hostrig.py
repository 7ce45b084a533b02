#!/usr/bin/env python3
"""Run a real coding agent against a scripted model, offline, and print what the model was sent."""

from __future__ import annotations

import argparse
import ctypes
import fcntl
import json
import os
import re
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from mockmodel import Json, MockModel

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4
KEY = "dummy-key-for-the-mock"
MODELS = {
    "claude": "claude-sonnet-4-6",
    "codex": "gpt-5.5",
    "gemini": "gemini-2.5-pro",
    "copilot": "claude-sonnet-4-6",
    "opencode": "claude-sonnet-4-6",
    "qwen": "claude-sonnet-4-6",
}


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


@dataclass
class Launch:
    env: dict[str, str]
    fixed: list[str]
    headless: list[str]  # left out in a terminal run
    default: list[str]  # a script's `args` replaces these


def prepare(host: str, program: Path, home: Path, project: Path, url: str, model: str) -> Launch:
    """Point the host at the mock, trust the project, and turn off updates and telemetry."""
    if host == "claude":
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return Launch(
            env,
            ["--model", model],
            ["--output-format", "stream-json", "--verbose", "-p"],
            ["--permission-mode", "default", "--allowedTools=Bash,Read,Write,Edit,Grep,Glob,Agent"],
        )
    if host == "codex":
        seed(
            home / ".codex/config.toml",
            "check_for_update_on_startup = false\n[analytics]\nenabled = false\n"
            f'[projects.{json.dumps(str(project))}]\ntrust_level = "trusted"\n',
        )
        provider = f'model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}'
        return Launch(
            {"MOCK_KEY": KEY},
            ["-m", model, "-c", provider, "-c", "model_provider=mock"],
            ["exec", "--skip-git-repo-check"],
            ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
        )
    if host == "copilot":
        seed(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(project)]}))
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": model,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",  # or it compacts, which takes steps of the script
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_CACHE_HOME": str(program.resolve().parent / "unpacked"),
        }  # unpack itself once, not per home
        return Launch(env, [], [], ["--allow-all-tools", "--allow-all-paths"])
    if host == "opencode":
        config = {
            "autoupdate": False,
            "share": "disabled",
            "model": f"anthropic/{model}",
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}, "models": {model: {}}}},
        }
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_MODELS_FETCH": "true",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "true",
            "npm_config_offline": "true",
        }  # or it retries an npm install for a minute before loading plugins
        return Launch(env, [], ["run"], [])
    quiet = {
        "telemetry": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    if host == "qwen":
        seed(
            home / ".qwen/settings.json",
            json.dumps(
                {
                    "security": {"auth": {"selectedType": "anthropic"}},
                    "ui": {"enableFollowupSuggestions": False},
                    **quiet,
                    "memory": {
                        "enableManagedAutoMemory": False,
                        "enableManagedAutoDream": False,
                        "enableAutoSkill": False,
                    },
                }
            ),
        )
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_MODEL": model,
            "QWEN_CODE_NO_RELAUNCH": "true",
        }
        return Launch(env, ["-m", model], [], ["--approval-mode", "yolo"])
    seed(
        home / ".gemini/settings.json", json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}, **quiet})
    )
    seed(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}
    return Launch(env, ["-m", model], [], ["--approval-mode", "yolo"])


def run_headless(argv: list[str], cwd: Path, env: dict[str, str], prompt: str, timeout: float) -> Json:
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        try:
            status: int | None = subprocess.run(
                argv, cwd=cwd, env=env, input=prompt, text=True, stdout=out, stderr=err, timeout=timeout, check=False
            ).returncode
        except subprocess.TimeoutExpired:
            status = None
        out.seek(0)
        err.seek(0)
        return {"exit": status, "timed_out": status is None, "stdout": out.read(), "stderr": err.read()}


def run_terminal(argv: list[str], cwd: Path, env: dict[str, str], actions: list[Json], timeout: float) -> Json:
    """Play the user in the host's terminal UI, through a private tmux server that dies with the namespace."""

    def tmux(*args: str) -> str:
        return subprocess.run(
            ["tmux", "-S", "tmux.sock", "-f", "/dev/null", *args],
            cwd=env["TMPDIR"],
            env=env,
            capture_output=True,
            text=True,
            check=False,
        ).stdout

    tmux("new-session", "-d", "-x", "150", "-y", "60", "-c", str(cwd), f"{shlex.join(argv)}; sleep infinity")
    deadline, screens, late = time.monotonic() + timeout, [], False
    for action in actions:
        while not (late or re.search(action.get("wait", ""), tmux("capture-pane", "-p"))):
            late = time.monotonic() > deadline
            time.sleep(0.2)
        time.sleep(action.get("pause", 1))
        screens.append(tmux("capture-pane", "-p").rstrip())
        if late:
            break
        if "type" in action:
            tmux("send-keys", "-l", action["type"])
        for key in action.get("keys", []):
            time.sleep(0.7)  # a key that follows text at once is taken for part of a paste
            tmux("send-keys", key)
    return {"exit": None, "timed_out": late, "stdout": "", "stderr": "", "screens": screens}


def run(options: argparse.Namespace, home: Path) -> Json:
    project = options.project.resolve()
    script = json.loads(options.script.read_text().replace("{project}", json.dumps(str(project))[1:-1]))
    mock = MockModel(options.host, script)
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{mock.server_port}"
    launch = prepare(options.host, options.bin, home, project, url, script.get("model", MODELS[options.host]))
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    env = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.environ["PATH"],
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        **launch.env,
        **script.get("env", {}),
    }
    program, cwd = str(options.bin.absolute()), project / script.get("cwd", "")
    args = [*launch.fixed, *script.get("args", launch.default), *script.get("extra_args", [])]
    for command in script.get("setup", []):
        subprocess.run(
            ["sh", "-c", command],
            cwd=cwd,
            env={**env, "HOST": program},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            timeout=options.timeout,
            check=True,
        )
    if "terminal" in script:
        if options.host == "claude":  # the first-run questions, which a headless run never asks
            seed(
                home / ".claude.json",
                json.dumps(
                    {
                        "hasCompletedOnboarding": True,
                        "customApiKeyResponses": {"approved": [KEY[-20:]]},
                        "projects": {str(project): {"hasTrustDialogAccepted": True}},
                    }
                ),
            )
        outcome = run_terminal([program, *args], cwd, env, script["terminal"], options.timeout)
    else:
        prompt = script.get("prompt", "Do the task.")
        outcome = run_headless([program, *launch.headless, *args], cwd, env, prompt, options.timeout)
    report = {"host": options.host, "requests": mock.requests, **outcome}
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
