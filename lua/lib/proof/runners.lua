-- The programs that test, build, type-check or lint. Every list is one string of words.

---@class (exact) proof.Runner
---@field is? proof.Kind Any use of it is this, unless one of its subcommands says otherwise.
---@field test? string Subcommands that run tests.
---@field check? string Subcommands that build, type-check or lint.
---@field flags? table<string, proof.Kind> Options that make it a check.
---@field tasks? "first"|"any" Which operands may name a task, such as `test:unit`.
---@field bare? proof.Kind What it is with no operand.
---@field skip? string Subcommands to look past, such as `run`.
---@field skip_two? string Subcommands to look past together with their operand.
---@field runs? string Subcommands after which some later word starts another command.
---@field scripts? boolean Its first operand may be a script, such as `run_tests.py`.
---@field valued? string Options that take the next word.
---@field unless? string With one of these words, nothing is checked.

---@type table<string, proof.Runner>
local rows = {
  -- Task runners and build systems
  ["make gmake mingw32-make"] = {
    tasks = "any",
    bare = "check",
    check = "all release debug",
    valued = "-C -f -I -o -W --directory --file",
    unless = "-n -q -t -i -v -p --just-print --recon --question --touch --ignore-errors",
  },
  ninja = { tasks = "any", bare = "check", check = "all", valued = "-C -f -j -k -l", unless = "-n -t" },
  ["just task mage mask invoke inv poe doit moon earthly"] = {
    tasks = "any",
    valued = "-d -f -t --dir --justfile --taskfile --working-directory",
    unless = "-n -l -s --dry --show --summary",
  },
  ["mise pdm hatch rye pixi composer"] = { tasks = "first", skip = "run run-script r", runs = "exec x" },
  rake = { tasks = "any", bare = "test", valued = "-f -C", unless = "-n -T -D -P --tasks" },
  ["bazel bazelisk buck buck2 pants please plz"] = { test = "test coverage", check = "build lint check" },
  cmake = { flags = { ["--build"] = "check", ["--workflow"] = "check" }, unless = "clean" },
  meson = { test = "test", check = "compile" },
  ctest = { is = "test", unless = "-N --show-only" },
  scons = { is = "check", unless = "-n -c --clean" },
  ["docker podman docker-compose podman-compose"] = {
    check = "build",
    skip = "compose buildx",
    runs = "run exec",
    valued = "-f -p --file --profile --project-name --env-file",
    unless = "-d --detach",
  },
  ["nix devbox devenv"] = { check = "build check", test = "test", skip = "flake", runs = "develop shell run" },
  ["pre-commit prek lefthook"] = { check = "run" },

  -- Rust
  ["cargo cross"] = {
    test = "test t nextest tarpaulin llvm-cov",
    check = "build b check c clippy",
    tasks = "first",
    skip = "make xtask miri hack insta",
    valued = "-Z -C --config --color --manifest-path",
    unless = "list clean report",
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
    unless = "--dry --graph generate g add show",
  },
  deno = { test = "test", check = "check lint compile", tasks = "first", skip = "task" },
  ["node tsx ts-node"] = {
    flags = { ["--test"] = "test", ["--check"] = "check", ["-c"] = "check" },
    scripts = true,
    skip = "--run",
    valued = "-r --require --import --loader",
    unless = "-e -p --eval",
  },
  ["jest mocha ava tap tape jasmine uvu qunit cucumber-js testcafe wdio"] = {
    is = "test",
    unless = "--listTests --showConfig --clearCache init",
  },
  vitest = { is = "test", unless = "list init watch dev" },
  ["playwright detox hardhat truffle forge anchor"] = { test = "test", check = "build compile" },
  cypress = { test = "run" },
  karma = { test = "start" },
  ["tsc tsgo vue-tsc svelte-check"] = { is = "check", unless = "-v -w --showConfig --listFilesOnly --clean --noCheck" },
  ["eslint oxlint stylelint standard xo tslint"] = { is = "check", unless = "-v --print-config --env-info" },
  biome = { check = "check lint ci" },
  ["vite next nuxt nuxi astro ng nest gatsby remix parcel rsbuild react-scripts vue-cli-service ember flow"] = {
    tasks = "first",
  },
  ["webpack rollup esbuild tsup rspack"] = { is = "check", unless = "-v -w serve --serve" },

  -- Python
  ["pytest py.test"] = {
    is = "test",
    unless = "-V --co --collect-only --collectonly --fixtures --markers --setup-plan --setup-only --cache-show",
  },
  ["unittest doctest nose2 nosetests behave trial robot"] = { is = "test" },
  ["tox nox"] = { is = "test", unless = "-l -a --listenvs --list-sessions --notest --showconfig list config" },
  ["manage.py django-admin django setup.py"] = { test = "test", check = "check build" },
  coverage = { runs = "run" },
  ["mypy pyright basedpyright pytype pylint flake8 pyflakes pycodestyle bandit py_compile compileall"] = {
    is = "check",
    unless = "-V --generate-rcfile --list-msgs --createstub",
  },
  ["ruff ty pyrefly pyre"] = { check = "check", unless = "--fix-only --show-settings --show-files --add-noqa -e" },
  ["uv poetry flit"] = { check = "build" },
  ["python pypy py"] = { scripts = true, valued = "-W -X", unless = "-c" },

  -- Go
  go = { test = "test", check = "build vet", runs = "tool", valued = "-C", unless = "-n -list" },
  ["gotestsum ginkgo"] = { is = "test", unless = "bootstrap generate" },
  ["golangci-lint"] = { check = "run", unless = "--issues-exit-code=0" },
  ["staticcheck revive errcheck"] = { is = "check" },

  -- The JVM and .NET
  ["gradle gradlew gradlew.bat"] = {
    tasks = "any",
    check = "jar bootJar classes detekt",
    valued = "-x -p -b --exclude-task --project-dir --tests",
    unless = "-m -v",
  },
  ["mvn mvnw mvnd"] = {
    tasks = "any",
    check = "package install",
    valued = "-f -P -s -T -pl -rf --projects",
    unless = "-v -fn --fail-never",
  },
  ["sbt mill ant lein scala-cli clojure clj bb"] = { tasks = "any" },
  ["javac kotlinc scalac ktlint detekt checkstyle clj-kondo"] = { is = "check", unless = "-version" },
  dotnet = { test = "test vstest", check = "build publish msbuild", unless = "-t --list-tests" },
  ["msbuild MSBuild"] = { is = "check", unless = "-t:Clean /t:Clean -version" },

  -- Ruby and PHP
  ["rspec cucumber phpunit pest paratest behat"] = { is = "test", unless = "--list-tests --list-suites" },
  ["rails artisan"] = { tasks = "first" },
  ["rubocop standardrb brakeman psalm phpcs"] = { is = "check", unless = "-V --auto-gen-config --show-cops" },
  ["srb steep phpstan"] = { check = "tc typecheck check analyse analyze" },
  ["ruby perl"] = { flags = { ["-c"] = "check", ["-wc"] = "check" }, scripts = true, valued = "-I -r", unless = "-e" },
  php = { flags = { ["-l"] = "check" }, scripts = true, valued = "-d", unless = "-r" },

  -- C, Swift and the rest
  ["cc c++ gcc g++ clang clang++ gfortran swiftc ghc clang-tidy cppcheck"] = {
    is = "check",
    unless = "-E -M -MM -dumpversion -dumpmachine",
  },
  ["swift zig dart flutter mix cabal stack dune gleam rebar3 crystal nimble dub elm"] = {
    test = "test runtest spec eunit ct",
    check = "build compile check analyze credo dialyzer make",
  },
  xcodebuild = { tasks = "any", bare = "check", valued = "-scheme -project -workspace -destination", unless = "-list" },
  ["swiftlint shellcheck luacheck selene hlint hadolint actionlint yamllint tflint ansible-lint"] = { is = "check" },
  ["bats busted prove shellspec elm-test Invoke-Pester"] = { is = "test" },
  ["sh bash zsh dash"] = { flags = { ["-n"] = "check" }, scripts = true },
  ["lua luajit Rscript julia pwsh"] = { scripts = true, unless = "-e" },
  luac = { flags = { ["-p"] = "check" } },
  ["terraform tofu helm buf dbt sqlfluff"] = { test = "test", check = "validate lint build compile" },
  mewkit = { test = "test", skip = "handlers" },
}

---@type table<string, proof.Runner>
local by_program = {}
for programs, row in pairs(rows) do
  for program in programs:gmatch("%S+") do
    by_program[program] = row
  end
end
return by_program
