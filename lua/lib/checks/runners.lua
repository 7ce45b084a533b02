-- The programs that test, build, type-check or lint. Every list is one string of words.

---@class (exact) checks.Runner
---@field is? checks.Kind Any use of it is this, unless one of its subcommands says otherwise.
---@field test? string Subcommands that run tests.
---@field check? string Subcommands that build, type-check or lint.
---@field flags? table<string, checks.Kind> Options that make it a check.
---@field tasks? "first"|"any" Which operands may name a task, such as `test:unit`.
---@field bare? checks.Kind What it is with no operand.
---@field skip? string Subcommands to look past, such as `run`.
---@field skip_two? string Subcommands to look past together with their operand.
---@field qualified? boolean A task's name starts after its last colon.
---@field chores? string Tasks that check nothing, whatever their names suggest.
---@field chains? string The subcommand that takes several others.
---@field wraps? boolean Its first operand starts another command.
---@field runs? string Subcommands whose first operand starts another command.
---@field starts? string That command follows one of these words instead.
---@field switches? string That command follows a container's name, and only these options take no value.
---@field line? string Options whose value is a line for a shell.
---@field calls? string A regex for code, given with `-e`, that runs tests.
---@field scripts? boolean Its first operand may be a script, such as `run_tests.py`.
---@field valued? string Options that take the next word.
---@field unless? string With one of these words before any `--`, nothing is checked.
---@field clusters? boolean `-ab` is `-a -b`.
---@field idle? string Subcommands that check nothing; `a/b` is one of two words.

---@type table<string, checks.Runner>
local rows = {
  -- Task runners and build systems
  ["make gmake mingw32-make"] = {
    tasks = "any",
    bare = "check",
    check = "all release debug",
    valued = "-C -f -I -o -O -W --directory --file",
    clusters = true,
    unless = "-n -q -t -i -v -p --just-print --print-data-base --recon --question --touch --ignore-errors",
  },
  ninja = { tasks = "any", bare = "check", check = "all", valued = "-C -f -j -k -l", unless = "-n -t", clusters = true },
  ["just task mage mask invoke inv poe doit moon earthly"] = {
    tasks = "any",
    valued = "-d -f -t --dir --justfile --taskfile --working-directory",
    unless = "-n -l -s --dry --show --summary --evaluate --dump --status",
    idle = "list info",
  },
  ["pdm hatch rye pixi composer"] = {
    tasks = "first",
    skip = "run run-script r",
    runs = "exec",
    idle = "check-platform-reqs",
  },
  mise = { tasks = "first", skip = "run r" },
  rake = { tasks = "any", bare = "test", valued = "-f -C", unless = "-n -T -D -P -W --tasks", clusters = true },
  ["bazel bazelisk buck buck2 pants please plz"] = { test = "test coverage", check = "build lint check" },
  cmake = { flags = { ["--build"] = "check", ["--workflow"] = "check" }, unless = "clean help" },
  meson = { test = "test", check = "compile" },
  ctest = { is = "test", unless = "-N --show-only --print-labels" },
  scons = { is = "check", unless = "-n -c --clean" },
  ["docker podman docker-compose podman-compose"] = {
    check = "build",
    skip = "compose buildx container",
    runs = "run exec",
    valued = "-f -p -e -u -v -w -H --file --profile --project-name --project-directory --env-file --context",
    switches = "-T -P -q --rm --init --interactive --tty --no-TTY --no-tty --privileged --read-only --no-deps --build "
      .. "--service-ports --use-aliases --remove-orphans --quiet --quiet-pull --publish-all --no-healthcheck --detach",
    unless = "-d --detach",
    clusters = true,
  },
  ["sail ddev lando"] = { tasks = "first", runs = "exec run bin", idle = "build" },
  nix = { check = "build check", skip = "flake", runs = "develop shell", starts = "-c --command" },
  ["kubectl oc"] = { runs = "exec", starts = "--", valued = "-n --namespace --context" },
  ["nix-shell"] = { line = "--run --command" },
  ["devbox devenv"] = { test = "test", check = "build", runs = "shell run" },
  ["doppler op infisical"] = { runs = "run exec", starts = "--" },
  ["corepack fvm spring xcrun valgrind dbus-run-session"] = { wraps = true, skip = "exec", valued = "-sdk --sdk" },
  ["pre-commit prek lefthook"] = { check = "run" },

  -- Rust
  ["cargo cross"] = {
    test = "test t nextest tarpaulin llvm-cov",
    check = "build b check c clippy",
    tasks = "first",
    skip = "make xtask miri hack insta",
    valued = "-Z -C --config --color --manifest-path",
    unless = "--explain -V --unit-graph --build-plan",
    idle = "nextest/list nextest/show-config nextest/self llvm-cov/clean llvm-cov/report llvm-cov/show-env verify-project",
  },
  ["wasm-pack trunk maturin"] = { test = "test", check = "build check" },
  rustc = { is = "check", unless = "-V -vV --print --explain" },

  -- JavaScript and TypeScript
  npm = {
    test = "test t tst",
    tasks = "first",
    skip = "run run-script",
    valued = "-w -C --prefix --workspace --loglevel",
  },
  ["pnpm yarn bun"] = {
    test = "t",
    tasks = "first",
    skip = "run workspaces foreach recursive",
    skip_two = "workspace",
    valued = "-C -F --dir --cwd --filter --reporter --from --include",
  },
  ["turbo lerna nx rush rushx gulp grunt run-s run-p npm-run-all"] = {
    tasks = "any",
    valued = "-F -p --filter --scope --projects",
    unless = "--dry --graph",
    idle = "generate g add show graph prune",
  },
  ["vp vpr"] = { tasks = "first", check = "pack", skip = "run", valued = "-C -F --filter" },
  deno = { test = "test", check = "check lint compile", tasks = "first", skip = "task" },
  ["node tsx ts-node"] = {
    flags = { ["--test"] = "test", ["--check"] = "check", ["-c"] = "check" },
    scripts = true,
    skip = "--run",
    valued = "-r --require --import --loader",
    unless = "-e -p --eval",
  },
  ["mocha _mocha ava tap tape jasmine uvu qunit cucumber-js testcafe wdio"] = {
    is = "test",
    valued = "-t -g -f --testNamePattern --grep",
    unless = "-V --clearCache",
    idle = "init",
  },
  jest = { is = "test", unless = "-v --clearCache" },
  vitest = { is = "test", valued = "-t --project", unless = "-v -w --standalone", idle = "list init watch dev" },
  ["c8 nyc"] = {
    wraps = true,
    valued = "-r -x -n -o -e -i -c --reporter --exclude --include --reports-dir --report-dir --extension --require --config --src",
    idle = "report check-coverage merge instrument",
  },
  volta = { runs = "run", valued = "--node --npm --yarn --pnpm" },
  ["playwright detox hardhat truffle forge anchor"] = { test = "test", check = "build compile" },
  cypress = { test = "run" },
  karma = { test = "start" },
  ["tsc tsgo vue-tsc svelte-check"] = {
    is = "check",
    unless = "-v -w -? --all --dry --listFilesOnly --clean --noCheck",
  },
  ["eslint oxlint stylelint standard xo tslint"] = {
    is = "check",
    unless = "-v --print-config --inspect-config --env-info",
  },
  biome = { check = "check lint ci" },
  ["vite next nuxt nuxi astro ng nest gatsby remix parcel rsbuild react-scripts vue-cli-service ember flow"] = {
    tasks = "first",
  },
  ["webpack rollup esbuild tsup rspack"] = { is = "check", unless = "-v -w --serve", idle = "serve watch info init" },

  -- Python
  ["pytest py.test"] = {
    is = "test",
    unless = "-V -VV --co --collectonly --fixtures --fixtures-per-test --funcargs --markers --setup-plan --setup-only --cache-show",
  },
  ["unittest doctest nose2 nosetests behave trial robot"] = { is = "test" },
  ["tox nox"] = {
    is = "test",
    valued = "-e -c -f -m -s -k -t -x --session",
    unless = "-l -a --listenvs --listenvs-all --notest --showconfig --install-only --devenv",
    clusters = true,
    idle = "list l config c devenv d depends de quickstart q exec e",
  },
  ["manage.py django-admin django setup.py"] = { test = "test", check = "check build" },
  coverage = { runs = "run", valued = "--source --include --omit --rcfile --data-file --context --concurrency" },
  ["mypy pyright basedpyright pytype pylint flake8 pyflakes pycodestyle bandit py_compile compileall"] = {
    is = "check",
    unless = "-V --long-help --generate-rcfile --createstub",
  },
  ["ruff ty pyrefly pyre"] = { check = "check", unless = "--fix-only --show-settings --show-files --add-noqa -e" },
  ["poetry flit"] = { check = "build" },
  uv = { check = "build", skip = "tool", runs = "run", valued = "-p -w --from --with --python --index" },
  ["python pypy py"] = { scripts = true, valued = "-W -X", unless = "-c" },

  -- Go
  go = { test = "test", check = "build vet", runs = "tool", valued = "-C", unless = "-n -list" },
  ["gotestsum ginkgo"] = { is = "test", idle = "bootstrap generate" },
  ["golangci-lint"] = { check = "run", unless = "--issues-exit-code=0" },
  ["staticcheck revive errcheck"] = { is = "check" },

  -- The JVM and .NET
  ["gradle gradlew gradlew.bat"] = {
    tasks = "any",
    check = "jar bootJar classes detekt",
    valued = "-x -p -b --exclude-task --project-dir --tests",
    qualified = true,
    chores = "buildEnvironment",
    unless = "-m -v --task --group --configuration",
  },
  ["mvn mvnw mvnd"] = {
    tasks = "any",
    check = "package install",
    qualified = true,
    chores = "validate build-classpath analyze",
    valued = "-f -P -s -T -pl -rf --projects",
    unless = "-v -fn --fail-never",
  },
  ["sbt mill ant lein scala-cli clojure clj bb"] = { tasks = "any" },
  ["javac kotlinc scalac ktlint detekt checkstyle clj-kondo"] = { is = "check", unless = "-version" },
  dotnet = { test = "test vstest", check = "build publish msbuild", unless = "-t" },
  ["msbuild MSBuild"] = { is = "check", unless = "-t:Clean /t:Clean -version" },

  -- Ruby and PHP
  ["cucumber phpunit pest paratest behat"] = {
    is = "test",
    unless = "--generate-configuration --migrate-configuration",
  },
  rspec = { is = "test", unless = "-v" },
  ["rails artisan"] = { tasks = "first" },
  ["rubocop standardrb brakeman psalm phpcs"] = { is = "check", unless = "-V -L --auto-gen-config --show-cops" },
  ["srb steep phpstan"] = { check = "tc typecheck check analyse analyze" },
  ["ruby perl"] = { flags = { ["-c"] = "check", ["-wc"] = "check" }, scripts = true, valued = "-I -r", unless = "-e" },
  php = { flags = { ["-l"] = "check" }, scripts = true, valued = "-d", unless = "-r" },

  -- C, Swift and the rest
  ["cc c++ gcc g++ clang clang++ gfortran swiftc ghc clang-tidy cppcheck"] = {
    is = "check",
    unless = "-E -M -MM -dumpversion -dumpmachine",
  },
  ["swift zig dart flutter cabal stack dune gleam rebar3 crystal nimble dub elm lake spago fpm scarb odin"] = {
    test = "test runtest spec eunit ct",
    check = "build compile check analyze dialyzer make lint",
    unless = "-l --show-bin-path",
    idle = "test/list",
  },
  mix = {
    test = "test test.all test.unit test.integration coveralls",
    check = "compile check credo dialyzer",
    chains = "do",
  },
  ["R Rscript r rscript"] = {
    check = "check build INSTALL",
    skip = "CMD",
    scripts = true,
    -- devtools::test() ends with status 0 when tests fail.
    calls = [[\b(test_(dir|local|check|package)|rcmdcheck|devtools::check)\(|stop_on_failure *= *T]],
  },
  julia = { scripts = true, calls = [[\bPkg\.test\(|runtests\.jl]] },
  xcodebuild = {
    tasks = "any",
    bare = "check",
    valued = "-scheme -project -workspace -destination",
    unless = "-list -version -showsdks -showBuildSettings -showdestinations",
  },
  ["swiftlint shellcheck luacheck selene hlint hadolint actionlint yamllint tflint ansible-lint"] = { is = "check" },
  ["bats busted prove shellspec elm-test Invoke-Pester"] = { is = "test" },
  ["sh bash zsh dash"] = { flags = { ["-n"] = "check" }, scripts = true },
  ["lua luajit pwsh"] = { scripts = true, unless = "-e" },
  luac = { flags = { ["-p"] = "check" } },
  ["terraform tofu helm buf dbt sqlfluff"] = { test = "test", check = "validate lint build compile" },
  mewkit = { test = "test", skip = "handlers" },
}

---@type table<string, checks.Runner>
local by_program = {}
for programs, row in pairs(rows) do
  for program in programs:gmatch("%S+") do
    by_program[program] = row
  end
end
return by_program
