//! The ways in which one path is written on Windows. This is plain text work, so every system tests it.

use std::borrow::Cow;

/// `C:/x` for `c:/x`, the kernel's `\\?\C:\x`, Git Bash's `/c/x`, Cygwin's `/cygdrive/c/x` and an editor's `/C:/x`.
pub fn usual_spelling(path: &str) -> Cow<'_, str> {
    let verbatim = [r"\\?\", "//?/"].iter().find_map(|mark| path.strip_prefix(mark));
    if let Some(share) = verbatim.and_then(|rest| rest.strip_prefix("UNC")) {
        return format!(r"\{share}").into();
    }
    let mounted = path.strip_prefix("/cygdrive/").or(path.strip_prefix('/'));
    let text = verbatim.or(mounted).unwrap_or(path);
    let rest = match text.as_bytes() {
        [drive, ..] if !drive.is_ascii_alphabetic() => return path.into(),
        [_, b':', ..] => &text[2..],
        [_, b'/', ..] if mounted.is_some() => &text[1..],
        [_] if mounted.is_some() => "/",
        _ => return path.into(),
    };
    format!("{}:{rest}", text[..1].to_ascii_uppercase()).into()
}

/// Whether a path ends in a name that means a device in every directory.
pub fn is_device(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(':');
    ["nul", "con", "conin$", "conout$", "prn", "aux"].iter().any(|device| name.eq_ignore_ascii_case(device))
}

#[test]
fn every_spelling_becomes_the_usual_one() {
    for (given, usual) in [
        (r"\\?\C:\app\a", r"C:\app\a"),
        ("//?/c:/app", "C:/app"),
        (r"\\?\UNC\server\share\a", r"\\server\share\a"),
        ("/c/Users/é", "C:/Users/é"),
        ("/d", "D:/"),
        ("/cygdrive/e/a", "E:/a"),
        ("/c:/app", "C:/app"),
        (r"c:\app", r"C:\app"),
    ] {
        assert_eq!(usual_spelling(given), usual);
    }
    for same in ["", "/", "c", "c/a", "/tmp/a", "/é/a", "/1/a", "//s/share", r"\\?\Volume{1}\a", "src/a.ts"] {
        assert_eq!(usual_spelling(same), same);
    }
}

#[test]
fn devices_are_known_by_name() {
    assert!(["NUL", "nul:", r"C:\app\Nul", "src/con"].into_iter().all(is_device));
    assert!(!["null", "nul/a", "aux.c", ""].into_iter().any(is_device));
}
