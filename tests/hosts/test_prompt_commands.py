"""The `##` commands under each real host."""


def test_help_is_shown_without_a_request_to_the_model(project, host):
    project.mewkit("init", "--host", host)
    session = project.session(host, [{"text": "Finished."}], prompt="##help")
    assert session.sent == []
    if host == "qwen":
        # Headless, it prints nothing about a refused prompt.
        assert "##approve review" in project.mewkit("log")
        return
    # `codex exec` prints a hook's outcome, and never its message.
    assert ("UserPromptSubmit Stopped" if host == "codex" else "##approve review") in session.printed
