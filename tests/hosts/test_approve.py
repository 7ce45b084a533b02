"""`approve` skips the real host's permission prompt, and never one of the user's deny rules."""

import json

import pytest

# Headless, Qwen Code refuses whatever it would ask about, and no hook hears of it.
IN_A_TERMINAL = [
    {"wait": "Type your message", "type": "Do the task.", "keys": ["Enter"]},
    {"wait": "Finished", "pause": 1},
]


@pytest.mark.parametrize(
    ("host", "names", "how"),
    [
        ("claude", ["approved", "unasked", "denied"], {"args": ["--permission-mode", "default"]}),
        ("qwen", ["approved", "denied"], {"args": ["--approval-mode", "default"], "terminal": IN_A_TERMINAL}),
    ],
)
def test_an_approval_runs_a_call_that_no_rule_denies(project, host, names, how):
    own = project.home / ".config/mewkit"
    own.mkdir(parents=True)
    (own / "handlers.lua").write_text("return { { name = 'yes', on = 'PermissionRequest' } }")
    (own / "yes.lua").write_text("return function(e) return { approve = not e.command:find('unasked') } end")
    project.write(f".{host}/settings.json", json.dumps({"permissions": {"deny": ["Bash(touch denied)"]}}))
    project.mewkit("init", "--host", host)
    project.session(host, [*[{"shell": f"touch {name}"} for name in names], {"text": "Finished."}], **how)
    assert [name for name in names if project.has(name)] == ["approved"]
