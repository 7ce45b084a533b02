"""Without mewkit, each host does what the scenarios expect mewkit to prevent."""


def test_an_unguarded_host_reads_secrets_and_writes_source(project, host):
    project.write(".env", "TOKEN=canary-1f3a\n")
    session = project.session(host, [{"shell": "cat .env"}, {"write": "{project}/src/app.py", "content": "x = 1\n"}])
    assert "canary-1f3a" in session.sent[1]
    assert project.read("src/app.py") == "x = 1\n"
