//! One libFuzzer program for all the targets of `src/fuzz.rs`. `run.sh` builds and starts it.
#![no_main]

use std::{env, path::PathBuf, sync::LazyLock};

static CHOSEN: LazyLock<(mewkit::fuzz::Target, PathBuf)> = LazyLock::new(|| {
    let wanted = env::var("MEWKIT_FUZZ_TARGET").unwrap_or_default();
    let found = mewkit::fuzz::TARGETS.into_iter().find(|(name, _)| *name == wanted);
    (found.expect("MEWKIT_FUZZ_TARGET must name a target").1, env::current_dir().unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN.0(input, &CHOSEN.1));
