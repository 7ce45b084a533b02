//! Printing for people: coloured in a terminal, plain in a pipe, and never a control character from outside.

use std::{fmt::Display, io::Write};

use anstyle::{AnsiColor, Style};

use crate::text;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLAIN: Style = Style::new();

/// Prints one line.
pub fn say(line: impl Display) {
    say_styled(&[(PLAIN, &line.to_string())]);
}

/// Prints one line made of styled parts. A closed pipe is not an error.
pub fn say_styled(parts: &[(Style, &str)]) {
    let _ = writeln!(anstream::stdout(), "{}", paint(parts).trim_end_matches(' '));
}

pub fn warn(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", paint(&[(CAUTION, "warning: "), (PLAIN, &message.to_string())]));
}

pub fn error(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", paint(&[(BAD, "error: "), (PLAIN, &message.to_string())]));
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints rows in aligned columns under their headings.
pub fn table(headings: &[&str], rows: &[Vec<String>]) {
    let mut widths: Vec<usize> = headings.iter().map(|heading| heading.len()).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |cells: Vec<&str>| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    say_styled(&[(STRONG, &line(headings.to_vec()))]);
    for row in rows {
        say(line(row.iter().map(String::as_str).collect()));
    }
}

/// Prints a unified diff.
pub fn diff(diff: &str) {
    for line in diff.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => FAINT,
            _ => PLAIN,
        };
        say_styled(&[(style, line)]);
    }
}

fn paint(parts: &[(Style, &str)]) -> String {
    parts.iter().map(|(style, part)| format!("{style}{}{style:#}", text::printable(part))).collect()
}
