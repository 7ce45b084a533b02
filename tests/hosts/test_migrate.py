"""The real Codex and the real OpenCode load what `mewkit migrate` writes."""

import json
import shlex
import sys

import pytest

from harness import HOSTS, NODE_MODULES, RIG

# OpenCode's launcher needs an install script; the binary behind it does not.
OPENCODE = NODE_MODULES / "opencode-linux-x64/bin/opencode"
PROMPT = 'Say "hi", \'\'\'so\'\'\' and """so""".\n\tC:\\new\\u0041 $1 {env:HOME} {file:none} é 🙂\n---\nThe end\\'
DESCRIPTION = 'Use when: a diff needs "review"'
SKILLS = {
    "strict": "---\nname: strict\ndescription: Ships the release\n---\nDo it.\n",
    "nameless": "---\ndescription: Use when: imports are untidy\nargument-hint: [a] [b]\n---\nDo it.\n",
    "windows": "\ufeff---\r\nname: windows\r\ndescription: Builds the installer\r\n---\r\nDo it.\r\n",
    "bare": "# Rotates the logs\n",
}
SKILL_DESCRIPTIONS = ["Ships the release", "Use when: imports are untidy", "Builds the installer", "Rotates the logs"]
EXPECTED = ["Indent with tabs.", "Keep lines short.", "The last rule.", *(f"/{name}/SKILL.md" for name in SKILLS)]


@pytest.fixture
def claude_project(project):
    front_matter = f"name: reviewer\ndescription: {DESCRIPTION}\nmodel: opus\ntools: Read, Grep"
    project.write(".claude/agents/reviewer.md", f"---\n{front_matter}\n---\n{PROMPT}\n")
    project.write("CLAUDE.md", "Indent with tabs. See @docs/style.md\n")
    project.write("docs/style.md", "Keep lines short.\n")
    # More than Codex reads by default.
    project.write(".claude/rules/long.md", "A rule.\n" * 5000 + "The last rule.\n")
    for name, text in SKILLS.items():
        project.write(f".claude/skills/{name}/SKILL.md", text)
    return project


def migrate(project, target, default, heavy):
    providers = {target: {"default": default, "tiers": {"heavy": heavy}}}
    project.write(".meowkit.config.json", json.dumps({"modelRouting": {"providers": providers}}))
    project.mewkit("migrate", target)
    # So that only the migrated files can be what is loaded.
    project.run("rm", "-r", ".claude", "CLAUDE.md", "docs")


def requests(project, wire_format, launcher, steps, **script):
    """Runs a shell script in the rig, in a host's place. Returns the main and the subagent's first requests."""
    program, file = project.directory / "launcher", project.directory / "script.json"
    program.write_text(f"#!/bin/sh\n{launcher}\n")
    program.chmod(0o755)
    file.write_text(json.dumps({"steps": steps, "subagents": {"SUBTASK": []}, **script}))
    where = ["--bin", program, "--project", project.root, "--home", project.home, "--script", file]
    report = json.loads(project.run(sys.executable, RIG, "--host", wire_format, *where, "--bodies"))
    assert report["exit"] == 0, report["stderr"]
    lanes = [request["lane"] for request in report["requests"]]
    assert "SUBTASK" in lanes, report["stderr"]
    return report["bodies"][lanes.index("main")], report["bodies"][lanes.index("SUBTASK")]


def missing(body, texts):
    return [text for text in texts if json.dumps(text)[1:-1] not in json.dumps(body)]


def test_codex_loads_the_agents_instructions_skills_and_hooks(claude_project):
    project = claude_project
    default, heavy = {"model": "everyday", "reasoningEffort": "low"}, {"model": "large", "reasoningEffort": "xhigh"}
    user_only = "---\nname: deploy\ndescription: Goes live\ndisable-model-invocation: true\n---\nDo it.\n"
    project.write(".claude/skills/deploy/SKILL.md", user_only)
    migrate(project, "codex", default, heavy)
    project.write("tasks/wikis/eng/pages/a.md", "A page, for a hook to mention.\n")
    # Without the rig's `-m MODEL`, which would hide the migrated default.
    launcher = f'[ "$3" = -m ] && shift 4 && exec {shlex.quote(str(HOSTS["codex"]))} exec "$@"'
    spawn = {"tool": "multi_agent_v1.spawn_agent", "input": {"agent_type": "reviewer", "message": "SUBTASK"}}

    main, subagent = requests(project, "codex", launcher, [spawn, {"shell": "sleep 3"}])

    assert missing(main, [*EXPECTED, DESCRIPTION, "mewkit wiki search"]) == []
    assert project.has(".agents/skills/deploy/SKILL.md") and missing(main, ["Goes live"]) == ["Goes live"]
    assert (main["model"], main["reasoning"]["effort"]) == ("everyday", "low")
    assert missing(subagent, [PROMPT]) == []
    assert (subagent["model"], subagent["reasoning"]["effort"]) == ("large", "xhigh")


def test_opencode_loads_the_agents_instructions_and_skills(claude_project):
    project = claude_project
    migrate(project, "opencode", {"model": "mock/everyday"}, {"model": "mock/large", "reasoningEffort": "high"})
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": "{env:ANTHROPIC_BASE_URL}/v1", "apiKey": "{env:ANTHROPIC_API_KEY}"},
        "models": {"other": {}, "everyday": {}, "large": {}},
    }
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"]}
    env |= {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}}), "npm_config_offline": "true"}
    opencode = shlex.quote(str(OPENCODE))
    launcher = f"{opencode} debug agent reviewer >../agent.json </dev/null && exec {opencode} run"
    task = {"tool": "task", "input": {"subagent_type": "reviewer", "description": "Review", "prompt": "SUBTASK"}}

    main, subagent = requests(project, "claude", launcher, [task], env=env)

    assert missing(main, [*EXPECTED, *SKILL_DESCRIPTIONS, DESCRIPTION]) == []
    assert missing(subagent, [PROMPT]) == []
    assert (main["model"], subagent["model"]) == ("everyday", "large")
    assert sorted(tool["name"] for tool in subagent["tools"]) == ["grep", "read"]
    assert json.loads(project.read("../agent.json"))["options"]["reasoningEffort"] == "high"
