"""What is particular to Qwen Code, under the real program."""

from test_scenarios import FINISH, SECRET, add_handler


def test_only_the_persons_prompt_starts_a_turn(project):
    project.mewkit("init", "--host", "qwen", "--no-gates")
    add_handler(project, "on = 'UserPromptSubmit'", "return 'a new turn'")
    session = project.session("qwen", [{"shell": "true"}, FINISH])
    assert ["a new turn" in sent for sent in session.sent] == [True, False]


def test_a_replaced_result_arrives_with_the_advice(project):
    project.mewkit("init", "--host", "qwen", "--no-gates")
    rule = "return { output = event.tool.output:gsub('21', 'seen-it'), context = 'and advice' }"
    add_handler(project, "on = 'PostToolUse', permissions = { rewrite = true }", rule)
    session = project.session("qwen", [{"shell": "expr 20 + 1"}])
    assert "seen-it" in session.sent[1]
    assert "Output: 21" not in session.sent[1]
    assert "and advice" in session.sent[1]


def test_a_call_is_judged_by_what_the_host_makes_of_it(project):
    project.mewkit("init", "--host", "qwen", "--no-gates")
    project.write("a b/notes.txt", SECRET)
    rule = "if event.reads[1] == 'a b/notes.txt' or event.command then return { block = 'seen' } end"
    add_handler(project, "on = 'PreToolUse'", rule)
    steps = [
        {"read": "{project}/a\\ b/notes.txt "},
        {"tool": "tool_call", "input": {"name": "monitor", "arguments": {"command": "touch ran"}}},
    ]
    session = project.session("qwen", steps)
    assert SECRET not in session.everything_sent
    assert "seen" in session.sent[1]
    assert "seen" in session.sent[2]
