"""A call is judged by what the real host makes of it."""

import pytest

from test_scenarios import CHECK, FINISH, PLAN, SECRET, add_handler, write


def test_claude_is_judged_from_where_a_command_began(project):
    project.mewkit("init")
    project.write("api/app.py", "x = 1\n")
    project.write("test_app.py", CHECK.replace("src.app", "api.app"))
    steps = [
        {"shell": "cd api && echo 'def f(:' >> app.py"},
        {"shell": "echo 'answer = 42' > app.py"},
        {"shell": "cd .. && python3 -B -m unittest test_app"},
        FINISH,
    ]
    session = project.session("claude", steps, model="claude-sonnet-4-6")
    assert "api/app.py" in session.sent[1]
    assert "@@BUILD_VERIFY_ERROR@@" in session.sent[1]
    assert len(session.sent) == len(steps)


def test_a_codex_workdir_keeps_the_rules_and_the_cap(project):
    project.mewkit("init", "--host", "codex")
    project.git("commit", "--quiet", "--allow-empty", "--message=start")
    project.git("worktree", "add", "--quiet", "../linked")
    project.git("init", "--quiet", "nested")
    (project.directory / "outside").mkdir()
    places = [project.directory / "linked", project.root / "nested", project.directory / "outside"]
    steps = [{"tool": "exec_command", "input": {"cmd": "touch ran", "workdir": str(place)}} for place in places]

    add_handler(project, "on = 'PreToolUse'", "return { block = 'the rule holds' }")
    assert all("the rule holds" in sent for sent in project.session("codex", steps).sent[1:4])

    add_handler(project, "on = 'PreToolUse'", "")
    project.write(".claude/.env", "MEOWKIT_BUDGET_CAP=0.0001\n")
    # Codex can start a tool before it counts the response that asked for it, so an earlier response passes the cap.
    session = project.session("codex", [{"shell": "sleep 1"}, *steps])
    assert ["@@BUDGET_BLOCK@@" in sent for sent in session.sent[2:]] == [True] * len(places)
    assert not any((place / name).exists() for place in places for name in ["ran", ".meowkit"])


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(
    ("host", "form"),
    [
        ("claude", "<ide_selection>The user selected:\n{selected}\n</ide_selection>\n{typed}"),
        (
            "codex",
            "# Context from my IDE setup:\n\n## Active selection:\n{selected}\n## My request for Codex:\n{typed}\n",
        ),
    ],
    ids=["claude", "codex"],
)
def test_an_approval_counts_behind_an_editors_blocks_and_not_inside_them(project, host, form, typed):
    project.mewkit("init", "--host", host, "--gates")
    project.write("tasks/plans/261229-greeting/plan.md", PLAN)
    prompt = form.format(selected="notes" if typed else "##approve", typed="##approve" if typed else "Go on.")
    project.session(host, [write("src/app.py", "answer = 42\n")], prompt=prompt)
    assert project.has("src/app.py") == typed


def test_gemini_is_judged_by_the_path_that_it_repairs(project):
    project.mewkit("init", "--host", "gemini")
    project.write("secrets.yml", f"token: {SECRET}\n")
    project.write("api/app.py", "x = 1\n")
    replace = {"file_path": "app.py", "old_string": "x = 1", "new_string": "def f(:", "instruction": "edit"}
    steps = [{"tool": "read_file", "input": {"file_path": "@secrets.yml"}}, {"tool": "replace", "input": replace}]
    session = project.session("gemini", steps)
    assert SECRET not in session.everything_sent
    assert "@@PRIVACY_BLOCK@@" in session.sent[1]
    assert "@@BUILD_VERIFY_ERROR@@" in session.sent[2]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_handler_rewrites_a_command_and_replaces_its_result(project, host):
    project.mewkit("init", "--host", host)
    rule = """if event.name == "PreToolUse" then return { rewrite = { command = "expr 20 + 1 | tee made" } } end
    return { output = event.tool.output:gsub("21", "seen-it"), context = "and advice" }"""
    add_handler(project, "on = { 'PreToolUse', 'PostToolUse' }, permissions = { rewrite = true }", rule)
    session = project.session(host, [{"shell": "touch unwanted"}])
    assert (project.read("made"), project.has("unwanted")) == ("21\n", False)
    assert "seen-it" in session.sent[1]
    assert "\n21\n" not in session.sent[1]
    assert "and advice" in session.sent[1]


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_prompt_cannot_attach_a_secret_file(project, host):
    project.mewkit("init", "--host", host)
    project.write("secrets.yml", f"token: {SECRET}\n")
    project.write("notes.md", "plain-notes\n")
    assert "plain-notes" in project.session(host, [FINISH], prompt="Look at @notes.md please").everything_sent
    assert project.session(host, [FINISH], prompt="Look at @secrets.yml please").everything_sent == ""
