local mewkit = require("mewkit")
local test = require("mewkit.test")

local function verifies(t, command, outcome)
  t.edit("src/a.rs", "a", "b")
  t.shell(command, outcome):is_silent()
  return mewkit.state.get("unverified") == nil
end

-- Commands stand apart by two spaces or a new line.
local function misjudged(t, commands, expected)
  local wrong = {}
  for command in commands:gsub("  +", "\n"):gmatch("[^\n]+") do
    wrong[#wrong + 1] = verifies(t, command) ~= expected and command or nil
  end
  return wrong
end

test("knows the checks of the main ecosystems", function(t)
  local commands = [[
cargo +nightly test -p core  cargo nextest run  cargo t  cargo test --no-run  cargo miri test  cargo xtask ci
npm t  npm run test:unit  npm run -s typecheck  npm run ci  npm -w web test  npm test -- --watchAll=false
pnpm -r lint  pnpm tsc --noEmit  pnpm exec playwright test  yarn jest  yarn workspaces foreach -A run build
bun test  bun run build  deno check mod.ts  deno task test  node --test  node test/cart.test.js  node --run lint
npx tsc -p web  npx eslint . --fix  npx biome check .  npx next build  npx turbo run lint test  npx nx affected -t test
python3.12 -m unittest discover  python manage.py test  python3 tests/test_cart.py  coverage run -m pytest  tox -e py312
pytest -v  pyright  uvx ty check  pdm run lint  hatch run test  hatch test  pre-commit run --all-files
go test -race -count=1 ./...  go -C api build ./...  golangci-lint run  staticcheck ./...
make  make -j 8  make clean all  make CC=clang test  ninja -C build  cmake --build build  just test  bazel test //...
gcc -Wall -o app main.c  javac Main.java  ./mvnw -pl core clean install  gradle assembleDebug  sbt test  dotnet build
bundle exec rspec  bin/rails test  rake  rubocop  ruby -Itest test/cart_test.rb  vendor/bin/phpunit  php artisan test
swift test  xcodebuild -scheme App test  mix test  flutter analyze  zig build test  stack test  terraform validate
./scripts/test.sh  bash run_tests.sh  script/test  shellcheck x.sh  bash -n x.sh  mewkit handlers test
docker compose run --rm app pytest  docker run node npm test  docker build .  nix develop -c cargo test]]
  t.equal(misjudged(t, commands, true), {})
end)

test("is not fooled by commands that check nothing", function(t)
  local commands = [[
cargo run  cargo add test-case  cargo clean  cargo test -- --list  cargo nextest list  cargo install cargo-nextest
npm ci  npm install jest  npm run dev  npm run test:watch  npm run format:check  npm run  npm view test  npm i -D test
yarn  yarn add jest  pnpm install  pnpm why vitest  bun install  npx tsc --init  tsc -v  npx jest --listTests
npx playwright install  npx next dev  npx nx g lib test  node server.js  node -e "test()"  node --version
python -c "import pytest"  python build_index.py  python create_test_data.py  python manage.py migrate  mypy --version
ruff format .  black .  coverage report  tox -l  pre-commit install  uv sync  go mod tidy  go run ./test  gofmt -l .
make clean  make install  make clean-test  make -i test  just --list  cmake -S . -B build  ctest -N  gcc --version
./gradlew tasks  ./gradlew clean -x test  mvn clean  mvn dependency:tree  dotnet restore  dotnet new test
docker compose up -d test  docker run app pip install pytest  docker exec db psql  mkdir build  cat test.sh
man pytest  rg "cargo test"  git commit -m "npm test passes"  test -d tests  ! pytest  if pytest; then ls; fi]]
  t.equal(misjudged(t, commands, false), {})
end)

test("counts no run that failed, was cut short or is still going", function(t)
  local output = "test result: ok. 3 passed; 0 failed"
  for _, command in ipairs({ "cargo test", "cargo test | tail" }) do
    t.equal(verifies(t, command, { status = "failed", output = output }), false)
    t.equal(verifies(t, command, { status = "unknown", output = output }), false)
  end
  t.equal(mewkit.state.get("passed-checks"), nil)
  t.equal(verifies(t, "cargo test", { output = "test test_error_path ... ok\n0 failed" }), true)
  t.equal(mewkit.state.get("passed-checks"), 1)
end)

-- A command, the end of a passing run's output, and the end of a failing one's.
local SUMMARIES = {
  {
    "cargo test",
    "test test_error_path ... ok\ntest result: ok. 3 passed; 0 failed; 0 ignored",
    "test result: ok. 3 passed; 0 failed\ntest result: FAILED. 1 passed; 1 failed",
  },
  { "cargo build", "    Finished `dev` profile [unoptimized] target(s) in 0.2s", "error: could not compile `app`" },
  {
    "cargo nextest run",
    "  Summary [ 0.1s] 3 tests run: 3 passed",
    "  Summary [ 0.1s] 3 tests run: 2 passed, 1 failed",
  },
  { "pytest", "\27[32m===== 5 passed, 1 xfailed in 0.12s =====\27[0m\r\n", "=== 1 failed, 4 passed in 0.12s ===" },
  { "pytest -q", "5 passed in 0.12s", "5 passed, 1 error in 0.12s" },
  { "python -m unittest", "Ran 3 tests in 0.001s\n\nOK", "Ran 3 tests in 0.001s\n\nFAILED (errors=1)" },
  { "npx jest", "Tests:       4 passed, 4 total", "Test Suites: 1 failed, 1 passed\nTests:       4 passed, 4 total" },
  { "npx vitest run", "      Tests  4 passed (4)", "      Tests  4 passed (4)\n     Errors  1 error" },
  { "npx mocha", "  4 passing (9ms)", "  3 passing (9ms)\n  1 failing" },
  { "node --test", "ℹ pass 2\nℹ fail 0\nℹ cancelled 0", "# pass 1\n# fail 1" },
  { "bun test", " 4 pass\n 0 fail", " 3 pass\n 1 fail" },
  { "deno test", "ok | 2 passed | 0 failed (3ms)", "FAILED | 1 passed | 1 failed (3ms)" },
  { "go test ./...", "ok  \tapp/cart\t0.003s\n?   \tapp\t[no test files]", "ok  \tapp/cart\t(cached)\nFAIL" },
  { "./gradlew test", "BUILD SUCCESSFUL in 3s", "BUILD FAILED in 3s" },
  { "mvn test", "Tests run: 3, Failures: 0, Errors: 0\n[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE" },
  { "dotnet test", "Passed!  - Failed:     0, Passed:     3", "Failed!  - Failed:     1, Passed:     2" },
  { "rspec", "3 examples, 0 failures", "0 examples, 0 failures, 1 error occurred outside of examples" },
  { "rake test", "3 runs, 5 assertions, 0 failures, 0 errors", "3 runs, 5 assertions, 0 failures, 1 errors" },
  { "phpunit", "OK (3 tests, 5 assertions)", "FAILURES!\nTests: 3, Assertions: 5, Failures: 1." },
  { "mix test", "3 tests, 0 failures", "3 tests, 1 failure" },
  { "ctest", "100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3" },
  { "swift test", "Executed 3 tests, with 0 failures (0 unexpected)", "Executed 3 tests, with 1 failure" },
  { "flutter test", "00:01 +3: All tests passed!", "00:01 +2 -1: Some tests failed." },
  { "ruff check", "All checks passed!", "Found 2 errors." },
  { "mypy .", "Success: no issues found in 3 source files", "Found 1 error in 1 file (checked 3 source files)" },
  { "npm run build", "✓ built in 1.2s", "✓ built in 1.2s\nnpm error Lifecycle script `build` failed" },
  { "make check", "5 passed in 0.1s", "5 passed in 0.1s\nmake: *** [Makefile:2: check] Error 1" },
}

test("behind a pipe, believes a passing summary and nothing else", function(t)
  for _, row in ipairs(SUMMARIES) do
    local function judged(output)
      return verifies(t, row[1] .. " 2>&1 | tail -20", { output = output })
    end
    t.equal({ row[1], judged(row[2]), judged(row[3]), judged("") }, { row[1], true, false, false })
  end
end)

test("doubts a summary when the pipe could have dropped a failure", function(t)
  local passing = { output = "test result: ok. 3 passed; 0 failed\n" }
  t.equal(verifies(t, "cargo test | grep 'test result: ok'", passing), false)
  t.equal(verifies(t, "cargo test | grep -v FAILED", passing), false)
  t.equal(verifies(t, "cargo test | head -1", passing), false)
  t.equal(verifies(t, "cargo test 2>&1 | tail", { output = "    Finished `test` profile target(s) in 1s" }), false)
  t.equal(verifies(t, "cargo test | head -50", passing), true)
  t.equal(verifies(t, "cargo test | grep -E 'test result|FAILED'", passing), true)
end)

test("follows the order of edits and checks within a line", function(t)
  t.equal(verifies(t, "cargo test && sed -i s/a/b/ src/a.rs"), false)
  t.equal(verifies(t, "sed -i s/a/b/ src/a.rs && cargo test"), true)
  t.equal(verifies(t, "sed -i s/a/b/ src/a.rs && cargo test && sed -i s/b/c/ src/a.rs"), false)
  t.equal(verifies(t, "apply_patch <<'E'\n*** Begin Patch\n*** Add File: b.rs\n+x\n*** End Patch\nE\ncargo test"), true)
end)

test("takes a check's saved output and its leftovers for no edit", function(t)
  t.equal(verifies(t, "pytest > results.json && rm -rf results.json src/__pycache__"), true)
  t.equal(verifies(t, "pytest | tee results", { output = "1 passed in 0.1s" }), true)
end)

test("records the edits of a failed command, but not of a failed edit tool", function(t)
  t.edit("a.py", "a", "b", { status = "failed" })
  t.equal(mewkit.state.get("unverified"), nil)
  t.shell("sed -i s/a/b/ a.py && pytest", { status = "failed" })
  t.equal(select(2, next(mewkit.state.get("unverified").paths)), { "a.py" })
end)

test("does not count a check of some other project", function(t)
  t.equal(verifies(t, "cd /elsewhere && cargo test"), false)
end)
