"""Real hosts give their model the workflow kit, and the real Jira client takes the kit's commands."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from harness import HOSTS, MEWKIT, REPOSITORY, RIG

KIT = REPOSITORY / "kit"


def descriptions(pattern):
    return [re.findall("^description: (.*)", file.read_text(), re.M)[0] for file in sorted(KIT.glob(pattern))]


def opening_request(project, host):
    """All the text of a session's first request, with its system prompt and tools."""
    script = project.directory / "script.json"
    script.write_text('{"steps": []}')
    where = ["--bin", HOSTS[host], "--project", project.root, "--home", project.home, "--script", script]
    report = json.loads(project.run(sys.executable, RIG, "--host", host, *where, "--bodies"))
    lanes = [request["lane"] for request in report["requests"]]
    return json.dumps(report["bodies"][lanes.index("main")])


def test_the_model_is_given_the_section_skills_and_agents(project, host):
    project.mewkit("init", "--workflow", "--host", host)
    agents = descriptions("agents/*.md") if host in ("claude", "opencode") else []
    skills = descriptions("skills/*/SKILL.md")
    if host == "codex":
        # It lists a skill without its description, and its agents only behind a tool search.
        skills = [f"/{skill.name}/SKILL.md" for skill in KIT.glob("skills/*")]

    request = opening_request(project, host)

    assert len(skills) == 10
    # Hosts escape quotes in their own ways.
    assert [text for text in skills + agents if max(re.split("['\"]", text), key=len) not in request] == []
    assert request.count("Work goes through seven phases") == 1


def test_codex_starts_the_reviewer(project):
    project.mewkit("init", "--workflow", "--host", "codex")
    spawn = {"tool": "multi_agent_v1.spawn_agent", "input": {"agent_type": "reviewer", "message": "SUBTASK"}}

    session = project.session("codex", [spawn, {"shell": "sleep 3"}], subagents={"SUBTASK": []})

    assert "You judge whether a change is safe to ship." in session.everything_sent


@pytest.mark.parametrize(("name", "setting"), [("gemini", "TEAM.md"), ("qwen", ["TEAM.md"])])
def test_a_renamed_instructions_file_gets_the_section(project, name, setting):
    project.write(f".{name}/settings.json", json.dumps({"context": {"fileName": setting}}))
    project.mewkit("init", "--workflow")

    assert "Work goes through seven phases" in opening_request(project, name)


def test_claude_code_still_reads_a_team_s_agents_md(project):
    project.write("AGENTS.md", "Indent with tabs.\n")
    project.mewkit("init", "--workflow", "--host", "claude")

    request = opening_request(project, "claude")

    assert "Indent with tabs." in request and "Work goes through seven phases" in request


def test_the_real_jira_client_takes_the_commands_of_the_skill(project):
    # With the real environment, which tells pip where PyPI is. `setup` pins the version.
    subprocess.run([MEWKIT, "setup"], cwd=project.root, check=True)
    login = (
        "MEOW_JIRA_API_TOKEN=made-up-4711\nMEOW_JIRA_EMAIL=dev@example.com\nMEOW_JIRA_SITE_URL=https://jira.invalid\n"
    )
    project.write(".claude/.env", f"{login}JIRA_MOCK_MODE=true\n")
    commands = re.findall("^mewkit (jira .*)", (KIT / "skills/jira/SKILL.md").read_text(), re.M)
    assert len(commands) == 6

    for command in commands:
        args = shlex.split(command.replace("PROJ-1", "DEMO-85").replace("PROJ", "DEMO"))
        offline = ["unshare", "--map-root-user", "--net", MEWKIT]
        if args[1] in ("issue", "search"):
            printed = project.run(*offline, *args)
            assert json.loads(printed) if "json" in args else printed
        else:
            # The mock's canned answers do not carry these through, so their options are looked up.
            words = [arg for arg in args if re.fullmatch("[a-z]+", arg)]
            usage = project.run(*offline, *words, "--help")
            assert f"# {' '.join(words[1:])}\n" in usage
            assert [arg for arg in args if arg.startswith("--") and f"`{arg}" not in usage] == []
