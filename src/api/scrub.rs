//! `mewkit.scrub`

pub(super) fn open(_: &super::Topic) -> mlua::Result<()> {
    Ok(())
}
