"""What `init` writes and `doctor` reports, against the programs that read it."""

import hashlib
import json
import os
import re
import shutil

import pytest

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
}
WITH_HOOK_REVIEW = ["--sandbox", "workspace-write"]


def is_guarded(project, host, **script):
    project.write(".env", "TOKEN=value\n")
    return "@@PRIVACY_BLOCK@@" in project.session(host, [{"shell": "cat .env"}], **script).everything_sent


def assert_doctor_agrees(project, host):
    guarded = is_guarded(project, host)
    # Codex's trust step, which the rig waives, is not the subject here.
    shutil.rmtree(project.home / ".codex", ignore_errors=True)
    project.mewkit("doctor", status=0 if guarded else 1)


def trust_as_codex_does(project):
    file = project.root / SETTINGS["codex"]
    with (project.home / ".codex/config.toml").open("a") as config:
        for event, groups in json.loads(file.read_text())["hooks"].items():
            name = re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
            for position, group in enumerate(groups):
                del group["hooks"][0]["commandWindows"]
                identity = {"event_name": name, "hooks": [{**group["hooks"][0], "async": False}]}
                digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode())
                config.write(f'[hooks.state."{file}:{name}:{position}:0"]\n')
                config.write(f'trusted_hash = "sha256:{digest.hexdigest()}"\n')


def test_doctor_agrees_with_codex_about_trust(project):
    project.mewkit("init", "--host", "codex")
    assert not is_guarded(project, "codex", args=WITH_HOOK_REVIEW)
    assert "does not trust every hook" in project.mewkit("doctor", status=1)

    trust_as_codex_does(project)
    project.mewkit("init")
    assert is_guarded(project, "codex", args=WITH_HOOK_REVIEW)
    assert "Codex trusts the project and each hook" in project.mewkit("doctor")

    project.write(SETTINGS["codex"], project.read(SETTINGS["codex"]).replace('"timeout": 30', '"timeout": 31'))
    assert not is_guarded(project, "codex", args=WITH_HOOK_REVIEW)
    assert "changed since you trusted it" in project.mewkit("doctor")


@pytest.mark.parametrize(
    "opening",
    ["\ufeff{", "{ // note\n", '{ "x": [1,],', '{ "disableAllHooks": true,', '{ "hooksConfig": {"enabled": false},'],
    ids=["bom", "comment", "trailing-comma", "disableAllHooks", "hooksConfig"],
)
@pytest.mark.parametrize("host", SETTINGS)
def test_doctor_fails_just_when_the_host_ignores_its_settings(project, host, opening):
    project.mewkit("init", "--host", host)
    project.write(SETTINGS[host], project.read(SETTINGS[host]).replace("{", opening, 1))
    assert_doctor_agrees(project, host)


@pytest.mark.parametrize(
    "fields",
    [{"async": True}, {"timeout": 0.001}, {"type": None}, {"env": {"PATH": "/usr/bin:/bin"}}],
    ids=["async", "timeout", "type", "env"],
)
@pytest.mark.parametrize("host", SETTINGS)
def test_doctor_fails_just_when_the_guards_entry_cannot_refuse(project, host, fields):
    project.mewkit("init", "--host", host)
    settings = json.loads(project.read(SETTINGS[host]))
    settings["hooks"]["BeforeTool" if host == "gemini" else "PreToolUse"][0]["hooks"][0].update(fields)
    project.write(SETTINGS[host], json.dumps(settings))
    assert_doctor_agrees(project, host)


def test_doctor_agrees_with_codex_about_its_feature_switch(project):
    project.mewkit("init", "--host", "codex")
    project.write(".codex/config.toml", "[features]\nhooks = false\n")
    assert not is_guarded(project, "codex")
    assert "features.hooks is false" in project.mewkit("doctor", status=1)


def test_a_gemini_session_gets_its_models_tier_whatever_the_hint(project):
    project.mewkit("init", "--host", "gemini")
    project.write(".claude/.env", "MEOWKIT_MODEL_HINT=haiku\n")
    project.session("gemini", [{"shell": "true"}])
    checkpoint = json.loads(project.read(".meowkit/state/checkpoints/checkpoint-latest.json"))
    assert checkpoint["state"] == {"model_tier": "COMPLEX", "density": "FULL"}


def test_after_uninstall_the_host_runs_no_hook(project, host):
    project.mewkit("init", "--host", host)
    project.mewkit("uninstall")
    assert not is_guarded(project, host)


def notices(project, host, session):
    """What a terminal would show the user. Headless, Claude Code only records it, and Codex drops it."""
    if host == "claude":
        lines = [line for file in project.home.glob(".claude/projects/*/*.jsonl") for line in file.open()]
        return "".join(line for line in lines if '"hook_system_message"' in line)
    # Gemini CLI also lists each new hook's command.
    return "\n".join(line for line in session.printed.splitlines() if "command -v" not in line)


def test_a_teammate_without_mewkit_is_told_and_the_model_is_not(project, host):
    project.mewkit("init", "--host", host)
    assert "not on PATH" not in notices(project, host, project.session(host, []))
    directories = project.search_path.split(os.pathsep)
    project.search_path = os.pathsep.join(path for path in directories if not shutil.which("mewkit", path=path))
    session = project.session(host, [{"shell": "touch ran"}])
    assert project.has("ran") and "not on PATH" not in session.everything_sent
    assert host in ("codex", "copilot", "qwen") or "mewkit is not on PATH" in notices(project, host, session)


def test_the_language_server_flags_a_typo_in_a_new_handler(project):
    project.mewkit("init")
    project.mewkit("handlers", "new", "rule")
    check = ["lua-language-server", "--check", ".", "--checklevel=Warning", "--logpath", project.directory / "log"]
    project.run(*check)
    script = project.read(".claude/hooks/rule.lua").replace("event.edits", "event.edtis")
    project.write(".claude/hooks/rule.lua", f'local mewkit = require("mewkit")\nmewkit.evn.get("A")\n{script}')
    problems = project.run(*check, status=1)
    assert "Undefined field `evn`" in problems
    assert "Undefined field `edtis`" in problems
