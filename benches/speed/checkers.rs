//! How long twenty edits wait for the real tsc and the real cargo.

use std::{env, fs, path::Path, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    common::{BINARY, Scratch, copy_tree},
    measure::{Bench, Job},
};

const EDITS: usize = 20;
/// The model's time between two edits.
const PAUSE: Duration = Duration::from_millis(500);

/// These run at once and in order, since each edit finds the checker as the last one left it.
pub fn twenty_edits(_: &mut Bench) {
    println!("\n| Twenty edits | In all | Longest | Then the stop |\n| --- | --: | --: | --: |");
    for (name, project, file, line) in [
        ("TypeScript", typescript(), "src/v4/core/util.ts", "export const addedN: number = 1;"),
        ("Rust", rust(), "src/hir/mod.rs", "const _: usize = N;"),
    ] {
        let Some(project) = project else {
            println!("| {name} | skipped | | |");
            continue;
        };
        let edit = |number: usize| {
            let content = format!("{}{}\n", project.read(file), line.replace('N', &number.to_string()));
            project.write(file, &content);
            let waited = hook(&project, &project.after("Write", json!({ "file_path": file, "content": content })));
            thread::sleep(PAUSE);
            waited
        };
        let waits: Vec<f64> = (0..EDITS).map(edit).collect();
        let stop = hook(&project, &project.payload("Stop", json!({})));
        let (total, longest) = (waits.iter().sum::<f64>(), waits.iter().copied().fold(0.0, f64::max));
        println!("| {name} | {total:.1} s | {longest:.1} s | {stop:.1} s |");
    }
}

fn hook(project: &Scratch, payload: &Value) -> f64 {
    let mut command = project.program(env::var_os("MEWKIT_BENCH_BINARY").unwrap_or(BINARY.into()));
    command.args(["run", payload["hook_event_name"].as_str().unwrap()]);
    let check = |output: crate::common::Output| {
        let reply = output.ok();
        // Release 0.1 leaves edits unchecked while a slow checker rests.
        assert!(reply.is_empty() || reply.contains("skips some edits"), "{reply}");
    };
    Job { command, input: payload.to_string(), check }.run().as_secs_f64()
}

/// With the real tools, and no other handler that has something to say.
fn with_tools() -> Scratch {
    let mut project = Scratch::new();
    project.set("PATH", &env::var("PATH").unwrap());
    project.set("MEOWKIT_PRECOMPLETION", "off").set("MEOWKIT_LOOP_DETECT", "off");
    project.write(".gitignore", "/target\n").manifest(r#"{ name = "post-write", enabled = false }"#);
    project
}

/// The sources of zod, which `.ci/tools.sh` installs.
fn typescript() -> Option<Scratch> {
    let sources = Path::new(&env::var_os("MEWKIT_CI_CACHE")?).join("javascript/node_modules/zod/src");
    let project = sources.is_dir().then(with_tools)?;
    for version in ["v3", "v4"] {
        copy_tree(&sources.join(version), &project.path("src").join(version));
    }
    let options =
        json!({ "strict": true, "module": "preserve", "target": "es2022", "types": [], "skipLibCheck": true });
    let config = json!({ "compilerOptions": options, "exclude": ["**/tests", "**/benchmarks"] });
    project.write("tsconfig.json", config.to_string()).commit_all();
    assert!(project.program("tsc").arg("--noEmit").status().unwrap().success());
    Some(project)
}

/// The sources of regex-syntax, which mewkit depends on, checked once as in a checkout that is in use.
fn rust() -> Option<Scratch> {
    let (mut project, home) = (with_tools(), env::home_dir()?);
    let place = |name: &str, usual: &str| env::var_os(name).map_or(home.join(usual), Into::into);
    project.set("RUSTUP_HOME", place("RUSTUP_HOME", ".rustup").to_str()?);
    let registries = fs::read_dir(place("CARGO_HOME", ".cargo").join("registry/src")).ok()?.flatten();
    let crates = registries.flat_map(|registry| fs::read_dir(registry.path()).into_iter().flatten().flatten());
    let sources =
        crates.map(|entry| entry.path()).filter(|path| path.to_string_lossy().contains("regex-syntax-")).max()?;
    copy_tree(&sources.join("src"), &project.path("src"));
    let manifest = "[package]\nname = \"syntax\"\nedition = \"2021\"\n[features]\ndefault = [\"std\"]\nstd = []\n";
    project.write("Cargo.toml", manifest);
    assert!(project.program("cargo").args(["check", "--offline", "--all-targets"]).output().unwrap().status.success());
    project.commit_all();
    Some(project)
}
