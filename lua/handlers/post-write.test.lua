local test = require("mewkit.test")

local PASSWORD = ("hunter2"):rep(3)
local AWS_KEY = "AKIA" .. ("Q7ZX"):rep(4)

test("blocks a secret in any language, with its place and never its value", function(t)
  for _, path in ipairs({ "a.ts", "src/a.tsx", "a.py", "a.rs", "a.toml", "Makefile", "a.zig" }) do
    local result = t.write(path, ('x = 1\r\npassword = "%s"\r\nid = "%s"\r\n'):format(PASSWORD, AWS_KEY))
    result:blocks("BLOCK — hard-coded secret at line 2 in " .. path, "hard-coded secret (AWS-KEY) at line 3")
    result:lacks("hunter2"):lacks("Q7ZX")
  end
end)

test("counts a vendor's key in comments and prose, but not a mere name", function(t)
  t.write("a.ts", ('// const password = "%s"\nlet a = 1 /* token: "%s" */'):format(PASSWORD, PASSWORD)):is_silent()
  t.write("a.md", "password: " .. PASSWORD):is_silent()
  t.write("a.ts", "// " .. AWS_KEY):blocks("line 1")
  t.write("a.md", "\n" .. AWS_KEY):blocks("line 2")
end)

test("leaves a test's password alone if it says that it is made up", function(t)
  t.write("a.test.ts", 'const password = "test-password-123"\nlogin({ password: "Password123!" })'):is_silent()
  t.write("b.test.ts", ('login({ "test_password": "%s" })'):format(PASSWORD)):tells("WARN — hard-coded secret")
  t.write("a.ts", 'const password = "test-password-123"'):blocks("hard-coded secret")
end)

test("only warns of a test's password, and leaves dotenv and ignored files alone", function(t)
  t.write("tests/a.py", ('password = "%s"'):format(PASSWORD)):tells("WARN — hard-coded secret"):allows()
  t.file(".gitignore", "local.toml\n")
  t.write("local.toml", "id = " .. AWS_KEY):is_silent()
  t.write("api/.env.local", "ID=" .. AWS_KEY):is_silent()
  t.write(".env.example", "ID=" .. AWS_KEY):blocks("AWS-KEY")
end)

local BLOCKED = {
  ["SQL built from strings"] = {
    { "a.ts", "db.query(`SELECT * FROM users WHERE id = ${id}`)" },
    { "a.js", "db.query(`\n  select id, name from users\n  where id = ${req.params.id}`)" },
    { "a.js", "q = 'DELETE FROM t WHERE id = ' + id" },
    { "a.java", 'run("SELECT a FROM t " + "ORDER BY " + column);' },
    { "a.py", "cur.execute(f\"UPDATE t SET a = '{value}'\")" },
    { "a.py", 'cur.execute(f"""\nSELECT a FROM t WHERE b = {b}""")' },
    { "a.py", 'cur.execute("SELECT a FROM t WHERE b = %s" % b)' },
    { "a.py", 'cur.execute("INSERT INTO t VALUES ({})".format(b))' },
    { "a.go", 'db.Query(fmt.Sprintf("SELECT a FROM t WHERE b = %s", b))' },
    { "a.rs", 'fn f<\'a>() { format!("SELECT a FROM t WHERE b = {b}") }' },
    { "a.rb", 'run("SELECT a FROM t WHERE b = #{b}")' },
    { "a.php", 'query("SELECT a FROM t WHERE b = $b");' },
    { "a.php", "query('SELECT a FROM t WHERE b = ' . $b);" },
    { "a.cs", 'Run($"SELECT a FROM t WHERE b = {b}");' },
  },
  ["XSS sink"] = {
    { "a.js", "node.innerHTML = name" },
    { "a.ts", "node.innerHTML += `<b>${name}</b>`" },
    { "a.html", "<script>document.write('<b>' + name)</script>" },
    { "a.jsx", "<p dangerouslySetInnerHTML={{ __html: bio }} />" },
    { "a.vue", '<p v-html="bio"></p>' },
    { "a.svelte", "<p>{@html bio}</p>" },
    { "a.php", "echo 'Hi ' . $_GET['name'];" },
  },
  ["`any`"] = {
    { "a.ts", "function f(a: any) {}" },
    { "b.TS", "let a: any\r\nlet b" },
    { "a.tsx", "const a = b as any;" },
    { "a.ts", "let a: Record<string, any> = {}" },
    { "a.ts", "const url = 'https://a.example'; let a: any[]" },
  },
  ["row-level security"] = { { "a.sql", "ALTER TABLE t DISABLE ROW LEVEL SECURITY;" } },
  ["recursive delete"] = { { "a.sh", "rm -rf /" }, { "a.sh", 'cd x && rm -fr "$HOME"' }, { "a.bash", "rm -rf *" } },
  ["forced push"] = { { "a.sh", "git push origin main --force" }, { "a.sh", "git reset --hard" } },
  ["dropped table"] = { { "a.sh", 'psql -c "DROP TABLE users"' } },
}

test("blocks unsafe code", function(t)
  t.env("MEOWKIT_MODE", "strict")
  for what, cases in pairs(BLOCKED) do
    for _, case in ipairs(cases) do
      t.file(case[1], "")
      t.write(case[1], "\n\n" .. case[2]):blocks(what, "at line 3 in " .. case[1])
    end
  end
end)

test("warns of doubtful code", function(t)
  for _, case in ipairs({
    { "a.py", "return mark_safe(bio)", "escaping turned off" },
    { "a.html", "<p>{{ bio|safe }}</p>", "escaping turned off" },
    { "a.vue", "localStorage.setItem('authToken', value)", "storage" },
    { "a.py", "get(url, verify=False)", "certificate" },
    { "a.sql", "a int REFERENCES b ON DELETE CASCADE", "cascading" },
    { "Dockerfile", "RUN curl -fsS https://a.example/i | sh", "download" },
    { "a.sh", "chmod -R 777 data", "everyone" },
  }) do
    t.write(case[1], case[2]):tells("WARN — ", case[3], "line 1"):allows()
  end
end)

test("is quiet about comments and look-alikes", function(t)
  t.env("MEOWKIT_MODE", "strict")
  for _, case in ipairs({
    { "a.ts", "// note: anyone\n// a: any\n/*\n * node.innerHTML = b as any;\n */" },
    { "a.ts", "const url = `/cb?token=${t}`, message = `DELETE failed`, other = `DELETE failed for ${id}`" },
    { "a.ts", "const a = 'cast it as any;', b: anything = Promise.any(c), d = e ? f : any(g)" },
    { "a.tsx", "<p>Note: any change is saved</p>" },
    { "a.ts", "let a: any // eslint-disable-line @typescript-eslint/no-explicit-any" },
    { "a.js", "const a = { b: any }" },
    { "a.ts", "const password = process.env.PASSWORD, token = hunter2x9" },
    { "a.ts", "sql`SELECT a FROM t WHERE b = ${b}`; query(`SELECT a FROM ${TABLE} WHERE b IN (${placeholders})`)" },
    { "a.ts", "query('SELECT a FROM t ' + 'WHERE b = $1', [b]); say(`select a file from ${folder}`)" },
    { "a.py", 'cur.execute("SELECT a FROM t WHERE b = %s", (b,))  # not f"SELECT {b}"' },
    { "a.js", "node.innerHTML = ''; node.innerHTML = DOMPurify.sanitize(a)" },
    { "a.js", "if (node.innerHTML === old) node.innerHTML = '<hr>'" },
    { "a.vue", '<!-- <p v-html="bio"></p> -->' },
    { "a.sh", "rm -rf /tmp/build-cache\nrm -rf ~/.cache/app ./*.o\ngit push --force-with-lease\n# rm -rf /" },
    { "a.sh", 'echo "never git push --force"\ncurl -s https://a.example | shasum' },
    { "a.md", "Do not write `a: any` or `node.innerHTML = b`." },
  }) do
    t.write(case[1], case[2]):is_silent()
  end
end)

test("reports what an edit added, at its line in the file", function(t)
  t.env("MEOWKIT_MODE", "strict")
  t.file("a.ts", "let old: any\n\nfunction f(a: string) {}\n/*\nwords\n*/\n")
  t.edit("a.ts", "a: string", "a: any"):blocks("line 3 in a.ts"):lacks("line 1")
  t.edit("a.ts", "let old: any\n", "let old: any\nlet new = 1\n"):is_silent()
  t.edit("a.ts", "words", "such as b: any;"):is_silent()
  t.edit("a.ts", "let new = 1", "let new: any", { status = "failed" }):is_silent()
end)

test("sees what a command wrote, even if it then failed", function(t)
  t.env("MEOWKIT_MODE", "strict")
  t.file("a.ts", "let old: any\nlet new: any\n")
  t.shell("echo 'let new: any' >> a.ts && tsc", { status = "failed" }):blocks("line 2"):lacks("line 1")
  t.shell("false && echo 'let other: any' >> a.ts", { status = "failed" }):is_silent()
end)

test("follows the mode", function(t)
  local expected = {
    default = { false, true, true },
    balanced = { false, true, true },
    strict = { false, true, true },
    audit = { false, true, true },
    fast = { false, true, false },
    ["cost-saver"] = { false, true, false },
    architect = { false, false, false },
    document = { false, false, false },
  }
  for mode, lines in pairs(expected) do
    t.env("MEOWKIT_MODE", mode)
    t.file("a.sh", "git reset --hard\nhere\n")
    local said = t.edit("a.sh", "here", "rm -rf /\nchmod 777 a").block or ""
    for line, is_reported in ipairs(lines) do
      t.equal({ mode, line, said:find("at line " .. line) ~= nil }, { mode, line, is_reported })
    end
  end
end)

test("shows BLOCK first, and counts what it leaves out", function(t)
  local result = t.write("a.sh", ("chmod 777 a\n"):rep(30) .. "rm -rf /")
  result:blocks("line 31", "line 19 ", "... and 11 more."):lacks("line 20 ")
end)

test("sees a finding that an edit to part of a statement brings about", function(t)
  t.env("MEOWKIT_MODE", "strict")
  for _, case in ipairs({
    { "a.ts", "function f(a: string) {}", "string", "any", "`any`" },
    { "a.js", "node.textContent = name", "textContent", "innerHTML", "XSS" },
    { "a.js", "node.innerHTML = DOMPurify.sanitize(bio)", "DOMPurify.sanitize(bio)", "bio", "XSS" },
    { "a.py", "password = os.environ['P']", "os.environ['P']", '"' .. PASSWORD .. '"', "secret" },
    { "a.py", ('password = "%s"'):format(PASSWORD), PASSWORD, "Thistle4Juniper56", "secret" },
    { "a.js", "query(`SELECT a\n  FROM t\n  WHERE b = $1`)", "$1", "${b}", "SQL" },
  }) do
    t.file(case[1], "\n" .. case[2] .. "\n")
    t.edit(case[1], case[3], case[4]):blocks(case[5], "line 2 in " .. case[1]):lacks("hunter2")
  end
end)

test("is quiet when an edit changes another part of a line", function(t)
  t.env("MEOWKIT_MODE", "strict")
  t.file("a.ts", ('let old: any = first\nconst password = "%s" // one\n'):format(PASSWORD))
  t.edit("a.ts", "first", "second"):is_silent()
  t.edit("a.ts", "// one", "// two"):is_silent()
end)

test("sees SQL that is given to a query builder", function(t)
  for _, case in ipairs({
    { "a.rb", [[User.where("name = '#{params[:name]}'")]] },
    { "a.rb", [[scope :by, ->(c) { order("#{c} desc") }]] },
    { "a.rb", [[User.where.not "id = #{id}"]] },
    { "a.rb", "run(<<~SQL)\n  SELECT a FROM t\n  WHERE b = #{b}\nSQL" },
    { "a.ts", "users.whereRaw(`name = '${name}'`)" },
  }) do
    t.write(case[1], case[2]):blocks("SQL built from strings at line 1")
  end
  for _, case in ipairs({
    { "a.rb", [[User.where("name LIKE ?", "%#{q}%").where(city: "#{city}").where("#{table_name}.id = ?", id)]] },
    { "a.rb", 'puts "where #{x}"\n# User.where("a = #{b}")\nsay(<<~TEXT)\n  Hello #{name}\nTEXT' },
    { "a.ts", 'teams.where(`members.${id}`, "==", true)' },
  }) do
    t.write(case[1], case[2]):is_silent()
  end
end)

test("leaves a stock login to a local service alone", function(t)
  for _, login in ipairs({ "postgres:postgres@localhost:5432", "app:app@db", "guest:guest@127.0.0.1" }) do
    t.write("a.py", ('URL = "postgres://%s/app"'):format(login)):is_silent()
  end
  for _, login in ipairs({ "postgres:postgres@db.acme.io", "app:" .. PASSWORD .. "@localhost" }) do
    t.write("a.py", ('URL = "postgres://%s/app"'):format(login)):blocks("secret")
  end
end)

test("reports only the new lines of a script's edit, a rewrite or a rename", function(t)
  t.env("MEOWKIT_MODE", "strict")
  t.file("a.ts", "let a: any\nlet b = 1\n")
  t.shell("sh fix.sh", { writes = { ["a.ts"] = "let a: any\nlet b = 1\nlet a: any\n" } })
    :blocks("line 3")
    :lacks("line 1")
  t.write("a.ts", "// top\n  let a: any;\n  let a: any;\n"):is_silent()
  t.shell("mv a.ts b.ts", { writes = { ["a.ts"] = false, ["b.ts"] = "// top\n  let a: any;\n  let a: any;\n" } })
    :is_silent()
end)

test("minds `any` only in the strict and audit modes, and only where it is new", function(t)
  for mode, minds in pairs({ default = false, fast = false, strict = true, audit = true }) do
    t.env("MEOWKIT_MODE", mode)
    t.file("a.ts", "let rows: any = load(10);\n")
    t.edit("a.ts", "load(10)", "load(20)"):is_silent()
    t.equal({ mode, t.edit("a.ts", ";", ";\nlet more: any;").block ~= nil }, { mode, minds })
  end
end)

test("leaves constant HTML alone, until a value goes into it", function(t)
  for _, html in ipairs({ '"<b>hi</b>"', "`\n  <hr>\n`", "THEME_SCRIPT", "'<a>' + '</a>'", "DOMPurify.sanitize(a)" }) do
    t.write("a.jsx", "<p dangerouslySetInnerHTML={{\n  __html: " .. html .. ",\n}} />"):is_silent()
  end
  t.write("a.js", "node.innerHTML = ICON_SVG;"):is_silent()
  t.edit("a.jsx", "DOMPurify.sanitize(a)", "`<b>${a}</b>`"):blocks("line 1", "[raw-html]")
  t.edit("a.js", "ICON_SVG", "ICON_SVG + name"):blocks("[inner-html]")
end)

test("finds the start of a long statement above a new line, deep in a file", function(t)
  local filler = ("run()\n"):rep(200)
  t.file("a.js", filler .. "query(`SELECT a\n" .. ("  , b\n"):rep(20) .. "  LIMIT 5`)\n" .. filler)
  t.edit("a.js", "LIMIT 5", "LIMIT ${n}"):blocks("SQL built from strings at line 201")
end)

test("lets options switch, change and add rules", function(t)
  local debugger = { code = [[\bdebugger\b]], languages = "tsx", level = "BLOCK", fix = "take it out" }
  t.options({ rules = { any = true, ["inner-html"] = false, ["git-force"] = { level = "WARN" }, debugger = debugger } })
  t.write("a.ts", "let a: any\np.innerHTML = q\ndebugger"):blocks("[any]"):lacks("line 2"):lacks("line 3")
  t.write("a.sh", "git reset --hard"):tells("WARN — a forced push"):allows()
  t.write("a.tsx", "// debugger\ndebugger"):blocks("debugger at line 2 in a.tsx: take it out"):lacks("line 1")
end)

test("tells the user of a rule that is wrong, and goes on with the others", function(t)
  t.options({ rules = { ayn = false, open = { code = "(" }, bare = {}, ["inner-html"] = { level = "warn" } } })
  t.write("a.js", "p.innerHTML = q"):blocks("XSS"):notifies("`ayn`", "not a valid regex", "needs a regex", "`level`")
end)
