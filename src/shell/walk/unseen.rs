//! Content that passes through filters and is then counted, discarded or loaded is never shown, so it is no read.

use crate::shell::{
    Command,
    expand::Value,
    options::{Options, listed},
};

/// Programs that send what they read nowhere but to their output.
const FILTERS: &str = "cat grep egrep fgrep rg sed awk cut tr sort uniq head tail jq xargs";
const SUMMARISERS: &str = "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum";

/// For a pipe whose last command shows nothing of its input: `cat a | wc -l`, `wc < a`, `grep x a > /dev/null`.
pub fn settle_pipe(commands: &mut [Command]) {
    let Some((last, earlier)) = commands.split_last() else { return };
    // `xargs` turns the content into arguments, which error messages repeat.
    let is_fed = !last.wrappers.iter().any(|wrapper| wrapper == "xargs");
    if is_fed && last.writes.is_empty() && shows_nothing(last) && earlier.iter().all(only_filters) {
        commands.iter_mut().for_each(|command| command.reads.clear());
    }
}

/// For the substitutions in `export $(cat a)` and `source <(cat a)`.
pub fn settle_loaded(commands: &mut [Command]) {
    if commands.iter().all(only_filters) {
        commands.iter_mut().for_each(|command| command.reads.clear());
    }
}

fn shows_nothing(command: &Command) -> bool {
    let is_quiet_search = || {
        let args: Vec<Value> = command.args.iter().map(Value::known).collect();
        Options::parse(&args, "-e -f -g -t").has("-q -c --quiet --count")
    };
    let is_discarded = || outputs(command).next().is_some() && outputs(command).all(|target| target == "/dev/null");
    listed(SUMMARISERS, &command.program)
        || (listed("grep egrep fgrep rg", &command.program) && is_quiet_search())
        || (listed(FILTERS, &command.program) && is_discarded())
}

fn only_filters(command: &Command) -> bool {
    listed(FILTERS, &command.program) && command.writes.is_empty() && outputs(command).next().is_none()
}

/// Where standard output is redirected to.
fn outputs(command: &Command) -> impl Iterator<Item = &str> {
    let redirects = command.redirects.iter();
    redirects.filter(|redirect| !redirect.operator.starts_with(['<', '2'])).map(|redirect| redirect.target.as_str())
}
