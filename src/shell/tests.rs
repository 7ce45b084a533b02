//! Lines and what they must be understood to do. None of them is ever run.

use std::fs;

use super::*;

struct Place {
    _directory: tempfile::TempDir,
    root: PathBuf,
    home: PathBuf,
}

impl Place {
    fn new() -> Place {
        let directory = tempfile::tempdir().unwrap();
        let (root, home) = (directory.path().join("my [app]"), directory.path().join("home"));
        for file in [".env", ".env.local", ".git/HEAD", "a.txt", "src/a.ts", "src/b.ts", "src/deep/c.ts", "lib/deep/d"]
        {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        fs::write(root.join("fix.diff"), "--- a/src/a.ts\n+++ b/src/a.ts\n@@ -1 +1 @@\n-old\n+new\n").unwrap();
        Place { _directory: directory, root, home }
    }

    fn parse(&self, line: &str) -> Script {
        parse(line, &Start { home: Some(self.home.clone()), ..Start::at(&self.root) })
    }

    /// `<read`, `>written`, `~modified` and `-deleted`, then `?` if the line is opaque.
    fn effects(&self, line: &str) -> String {
        let script = self.parse(line);
        let shown = |path: &Path| paths::from_root(&self.root, path).replace(&paths::slashed(&self.home), "HOME");
        // On Windows, `/tmp` is on the project's drive.
        let drive = paths::slashed(self.root.ancestors().last().unwrap());
        let shown = |path: &Path| shown(path).replacen(&drive, "/", 1);
        let sign = |kind: WriteKind| [">", "~", "-"][kind as usize];
        let reads = script.reads.iter().map(|path| format!("<{}", shown(path)));
        let writes = script.writes.iter().map(|write| format!("{}{}", sign(write.kind), shown(&write.path)));
        reads.chain(writes).chain(script.opaque.then(|| "?".to_owned())).collect::<Vec<_>>().join(" ")
    }
}

/// Checks rows of `line ==> expected`, in which `⏎` is a line break, and reports every wrong one.
#[track_caller]
fn check(table: &str, describe: impl Fn(&Place, &str) -> String) {
    let place = Place::new();
    let rows = table.lines().filter(|row| !row.is_empty() && !row.starts_with("## "));
    let wrong: Vec<String> = rows
        .filter_map(|row| {
            let (line, expected) = row.rsplit_once(" ==>").unwrap();
            let actual = describe(&place, &line.replace('⏎', "\n")).replace('\n', "⏎");
            (actual != expected.trim()).then(|| format!("{row}\n    got {actual}"))
        })
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn finds_the_files_that_a_line_reads_and_writes() {
    check(include_str!("../../tests/fixtures/shell/effects.txt"), Place::effects);
}

#[test]
fn says_what_success_proves_of_each_command() {
    check(include_str!("../../tests/fixtures/shell/statuses.txt"), |place, line| {
        let checks = place.parse(line).commands.into_iter().filter(|command| command.program == "t");
        checks.map(|command| format!("{:?}", command.status).to_lowercase()).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn peels_wrappers_and_expands_arguments() {
    check(include_str!("../../tests/fixtures/shell/commands.txt"), |place, line| {
        let command = place.parse(line).commands.pop().unwrap();
        let wrappers: String = command.wrappers.iter().map(|name| format!("({name}) ")).collect();
        wrappers + &[vec![command.program], command.args].concat().join("|")
    });
}

#[test]
fn knows_the_text_that_is_written() {
    check(include_str!("../../tests/fixtures/shell/added.txt"), |place, line| {
        place.parse(line).writes.remove(0).added.unwrap_or("unknown".to_owned())
    });
}

#[test]
fn each_command_has_its_own_directory_redirects_and_files() {
    let place = Place::new();
    let commands = place.parse("cd src && t -q <<<in 2>&1 >log && sed -i s/a/b/ a.ts").commands;
    let [cd, test, sed] = commands.as_slice() else { panic!("{commands:?}") };
    assert_eq!((&cd.cwd, &test.cwd), (&place.root, &place.root.join("src")));
    let redirects: Vec<_> = test.redirects.iter().map(|r| (r.operator.as_str(), r.target.as_str())).collect();
    assert_eq!((redirects, test.stdin.as_deref()), (vec![("2>&", "1"), (">", "log")], Some("in\n")));
    assert_eq!(test.writes[0].path, place.root.join("src/log"));
    assert_eq!(sed.writes, [Write { path: place.root.join("src/a.ts"), kind: WriteKind::Modify, added: None }]);
}

#[test]
fn a_big_heredoc_is_kept_whole() {
    let body = "const price = `${a}` + \"it's\"; // $x <<b\n".repeat(200_000);
    let script = Place::new().parse(&format!("cat > big.ts <<'EOF'\n{body}EOF\ncat .env"));
    assert!(script.writes[0].added.as_ref() == Some(&body) && script.reads.len() == 1 && !script.opaque);
}

#[test]
fn a_line_that_uses_too_many_files_is_opaque() {
    let line = |hundreds: usize| "rm {a,b,c,d,e,f,g,h,i,j}{0,1,2,3,4,5,6,7,8,9}; ".repeat(hundreds) + "ls";
    let is_opaque = |line: String| parse(&line, &Start::at(Path::new("/app"))).opaque;
    assert!(!is_opaque(line(2)) && is_opaque(line(101)));
}

#[test]
fn a_line_past_a_bound_is_opaque() {
    let nested = |open: &str, close: &str| format!("{}cat x{}", open.repeat(20_000), close.repeat(20_000));
    let lines = [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("{ ", "; }"),
        nested("if a; then ", "; fi"),
        nested("echo \"$(", ")\""),
        nested("cat <<E\n$(", ")"),
        nested("env ", ""),
        nested("eval ", ""),
        nested("true && ", ""),
        nested("a | ", ""),
        format!("cat {}", "{a,b}".repeat(40)),
        "a;".repeat(100_000),
        format!("cat {{{}}}", "a,".repeat(100_000)),
        "cat {1..99999999}".to_owned(),
        format!("a=xx; {} cat $a", "a=$a$a; ".repeat(60)),
        format!("a=(x); {} cat $a", "a=(${a[@]} ${a[@]}); ".repeat(60)),
        "f() { f | f & }; f".to_owned(),
        "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do x=1; done; done; done".to_owned(),
    ];
    let place = Place::new();
    for line in lines {
        assert!(place.parse(&line).opaque, "{}", crate::text::prefix(&line, 60));
    }
}

#[test]
fn any_mixture_of_syntax_gives_absolute_normalised_paths() {
    const PIECES: &str = "cat·rm·cp·find·-exec·xargs·bash -c·eval·cd·printf·git·python -c·pwsh -c·open(·x=·$x·${x%·$(·(·)·{·}·,·..\
        ·[·]·*·~·/·'·\"·`·\\·$'·<<E·\nE\n·<<<·<·>·2>&·|·&&·||·;·&·!·#·\n·é·%·-·for x in·do·done·if·then·fi·f()· · · · · ";
    let (pieces, place): (Vec<&str>, _) = (PIECES.split('·').collect(), Place::new());
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let spaced = random.bool();
        let line = (0..random.usize(1..14)).map(|_| *random.choice(&pieces).unwrap()).collect::<Vec<_>>();
        let line = line.join(if spaced { " " } else { "" });
        let script = place.parse(&line);
        for path in script.reads.iter().chain(script.writes.iter().map(|write| &write.path)) {
            assert!(path.is_absolute() && *path == paths::normalize(path, ""), "{line:?} gave {path:?}");
        }
    }
}
