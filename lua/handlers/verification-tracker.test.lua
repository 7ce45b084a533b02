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

test("takes no word in a test's name, or in another program's options, for a reason to doubt", function(t)
  local commands = [[
npm run test:server  npm run test:db  npm run test:data  npm run build:server  npm run test:no-watch  make test-server
npm run test:create-user  npm run db:test  pnpm test:deploy  ./gradlew :server:test  ./gradlew :deploy:check
python tests/test_db.py  python tests/test_setup.py -c ci.ini  node test/watch.test.js  ruby test/list_test.rb
./scripts/test-api.sh  cargo test list  cargo test clean  cargo test version  cargo nextest run list  pytest -k version
pytest -k help  go test -run version ./...  vitest run list  npx jest init.test.js  npx jest -t init  nx test add
tox -e py312 -- -l  tox -e list  tox -epy312-all  make -Cinfra test  make -kj4 test  ng test --watch false
docker run --init app npm test  docker run -h box -e A=1 -v .:/app app pytest -d  docker compose run --rm test]]
  t.equal(misjudged(t, commands, true), {})
end)

test("finds a check behind another program", function(t)
  local commands = [[
corepack pnpm test  corepack yarn@4 run lint  npx c8 mocha  npx nyc --reporter text mocha  npx c8 node --test
node node_modules/typescript/bin/tsc -p .  node --experimental-vm-modules node_modules/jest/bin/jest.js
uv tool run mypy  uv tool run --from ruff ruff check  hatch run test:cov  hatch run dev:pytest  pdm run test -k a
fvm flutter test  sail test  vendor/bin/sail artisan test  ddev exec phpunit  doppler run -- npm test
docker compose exec web sh -c 'pytest'  docker exec -it -w /app web bash -lc 'cd api && uv run pytest'
docker run --entrypoint pytest app -q  docker compose -f ci.yml run -T web python -m pytest  mise x node@20 -- npm t
nix-shell --run 'pytest'  nix-shell -p a b --run 'make test'  nix develop .#ci --command bash -c 'cargo test'
coverage run --source app manage.py test  go tool staticcheck ./...  devbox run test  R CMD check .  lake build
julia --project -e 'using Pkg; Pkg.test()'  Rscript -e 'testthat::test_local()'  mix do compile + test
kubectl -n ci exec web -- pytest  hatch run +py=3.12 test:cov  bash tests/run.sh  bash tests/test_install.sh
mix do deps.get, test  pytest; exit $?  pytest | tail; exit ${PIPESTATUS[0]}  pytest > a.log; s=$?; cat a.log; exit $s]]
  t.equal(misjudged(t, commands, true), {})
end)

test("is not fooled by a check's name in another command, or by an option that turns it off", function(t)
  local commands = [[
docker compose run web pip show pytest  docker exec web pgrep jest  docker exec web cat pytest  docker run -dit app jest
docker exec web sh -c 'pytest || true'  docker exec web pytest --version  docker run gcc ls  docker run --help app jest
nix-shell -p pytest  nix shell nixpkgs#jest -c which jest  mise exec -- which pytest  uv tool install mypy  c8 report
corepack enable  fvm use stable  sail up  hatch run test:pip list  hatch run lint:fmt  mix do deps.get + clean
make -nB test  make -kn  gradlew tasks --group build  gradle -q help --task test  ./gradlew :test-utils:clean
gradle buildEnvironment  mvn validate  mvn dependency:build-classpath  tox -av  tox -q list  tsc --all  tsc -b --dry
pytest --fixtures-per-test  jest --watchAll=true  jest -v  npm test -- --listTests  tox -- --collect-only
phpunit --list-groups  cargo llvm-cov clean  gcc -print-search-dirs  julia -e 'using Pkg; Pkg.status()'
npm run test:db:setup  npm run test:seed-db  npm run test:watch:unit  npm run start:test  rails db:test:prepare
php artisan make:test CartTest  bash deploy.sh -n  node server.js -c app.json  bun scripts/build-index.ts
swift test list  swift build --show-bin-path  xcodebuild -showBuildSettings  cmake --build b --target help
./setup_tests.sh  trap 'exit 0' EXIT; pytest  pytest; echo done; exit $?  pytest | tail; exit $?]]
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

test("behind a pipe, believes no run that stopped short", function(t)
  local suite = "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed\n\n"
  for _, row in ipairs({
    { "timeout 3 cargo test | tail", suite .. "running 2 tests\ntest b ... ok\n", false },
    { "cargo test | tail", suite .. "running 1 test\n", false },
    { "timeout 3 cargo test 2>&1 | tail", suite .. "   Doc-tests app\n", false },
    { "timeout 3 cargo test | grep 'test result'", "test result: ok. 1 passed; 0 failed", false },
    { "timeout 3 go test ./... | tail", "ok  \tapp/cart\t0.003s", false },
    { "timeout 3 npm test -ws | tail", "  4 passing (9ms)\n\n> b@1.0.0 test\n> mocha\n", false },
    { "node --test | tail", "# pass 1\n# fail 0\n# cancelled 1", false },
    { "node --test | tail", "ℹ pass 1\nℹ fail 0\nℹ cancelled 2", false },
    { "pytest | tail", "!!!!! _pytest.outcomes.Exit: stop !!!!!\n=== 1 passed in 3.0s ===", false },
    { "playwright test | tail", "  1 interrupted\n  2 did not run\n  3 passed (9s)", false },
    { "cargo nextest run 2>&1 | tail", "  Summary [ 9s] 3 tests run: 2 passed, 1 timed out", false },
    { "timeout 60 cargo test 2>&1 | tail", suite .. "   Doc-tests app\n\n" .. suite, true },
    { "timeout 60 cargo test | tail", suite .. "     Running unittests src/lib.rs\n", true },
    { "timeout 60 go test ./cart | tail", "ok  \tapp/cart\t0.003s", true },
    { "timeout 60 pytest | grep passed", "=== 1 passed in 3.0s ===", true },
  }) do
    t.equal({ row[1], row[2], verifies(t, row[1], { output = row[2] }) }, row)
  end
end)

test("behind a pipe, takes neither a test's name nor its log for a failure", function(t)
  for _, line in ipairs({
    "    ✔ 3 failed attempts",
    "    ✓ reports (2 errors)",
    "  3 failed attempts",
    "  locks the account after 3 failures",
    "  2 errors are merged",
    "ok 1 - prints Build failed",
    "test_a.py::test_exit[KeyboardInterrupt] PASSED [ 50%]",
    "ERROR:root:Found 2 errors",
    "ERROR    app.db:db.py:12 retries: 3 failed",
    "2030-01-31 09:00:00 worker exited with code 1",
    "ERROR: connection refused",
    "fatal: not a git repository",
    "[error] timeout",
    "Killed the worker",
  }) do
    local judged = verifies(t, "npm test 2>&1 | tail -40", { output = line .. "\n\n  4 passing (9ms)\n" })
    t.equal({ line, judged }, { line, true })
  end
  for _, line in ipairs({
    "ERROR: Coverage failure: total of 50 is less than fail-under=90",
    "error: could not compile `b` (lib test)",
    'error: script "lint" exited with code 1',
    "[error] Total time: 3 s",
    "  py311: FAIL code 1 (0.5 seconds)",
    " Test Files  1 failed | 2 passed (3)",
    "src/a.ts(1,1): error TS2322: no",
  }) do
    t.equal({ line, verifies(t, "make test | tail", { output = "5 passed in 0.1s\n" .. line }) }, { line, false })
  end
  t.equal(verifies(t, "npm run build | tail", { output = "✓ built in 1s\nerror: no such file" }), false)
end)

test("counts no check of other code than the edits", function(t)
  t.equal(verifies(t, "git stash && cargo test && git stash pop"), false)
  t.equal(verifies(t, "git stash push -u -m x; cargo test && git stash apply"), false)
  t.equal(verifies(t, "git switch main && cargo test && git switch -"), false)
  t.equal(verifies(t, "git stash && cargo test && git stash pop && cargo test"), true)
  t.equal(verifies(t, "git stash && git pull && git stash pop && cargo test"), true)
  t.equal(verifies(t, "git checkout -b fix && cargo test && git stash list"), true)
  t.shell("git stash && cargo test && git stash pop")
  t.equal(mewkit.state.get("unverified"), nil)
  verifies(t, "git stash")
  t.shell("cargo test")
  t.shell("git stash pop")
  t.equal(select(2, next(mewkit.state.get("unverified").paths)), { "src/a.rs" })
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

test("takes what is written after a check, but not from its output, for an edit", function(t)
  local edits = [[
pytest && grep x a > b.c  pytest && grep -c x a > b.c  pytest && head -5 a.c > b.c  pytest && { echo x; } > b.c
pytest && tee b.c <<< x  pytest && > b.c  set -o pipefail; pytest | tail && tail -n +2 a.c > b.c]]
  t.equal(misjudged(t, edits, false), {})
  local logs = "set -o pipefail; pytest | grep -v x | tee out.json  pytest > out.json && tail out.json > end.json"
  t.equal(misjudged(t, logs, true), {})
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
