"""The stop gate under the real Claude Code, on its default model and on its smallest."""

import pytest

FINISH = {"text": "Finished."}
MAKEFILE = "lint:\n\t@true\ntest:\n\t@sleep 1; grep -q 42 app.py\n"


def write(content):
    return {"write": "{project}/app.py", "content": content}


@pytest.fixture(params=["default", "haiku"])
def play(project, request):
    project.mewkit("init", "--host", "claude", "--no-gates")
    project.write("Makefile", MAKEFILE)
    return lambda steps: project.session("claude", steps, model=request.param)


def test_a_broken_edit_is_sent_back(play):
    lint = {"shell": "make lint"}
    session = play([write("def f(:\n"), lint, FINISH, write("answer = 42\n"), lint, FINISH])
    assert "@@BUILD_VERIFY_ERROR@@" in session.sent[1] + session.sent[2]
    assert "The work is broken:\napp.py:1" in session.sent[3]
    assert len(session.sent) == 6


def test_a_failing_test_after_a_passing_lint_is_sent_back(play):
    test = {"shell": "make test"}
    session = play([write("answer = 4\n"), {"shell": "make lint"}, test, FINISH, write("answer = 42\n"), test, FINISH])
    assert "`make test` failed" in session.sent[4]
    assert len(session.sent) == 7


@pytest.mark.parametrize("answer", [42, 4])
def test_a_background_test_counts(play, answer):
    test = {"tool": "Bash", "input": {"command": "make test", "run_in_background": True}}
    session = play([write(f"answer = {answer}\n"), test, FINISH, FINISH])
    assert "<task-notification>" in session.sent[3]
    assert "since you edited" not in session.everything_sent
    assert ["`make test` failed" in sent for sent in session.sent[4:]] == ([] if answer == 42 else [True] * 3)
