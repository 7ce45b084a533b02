//! What a file or a directory keeps when it is moved or written to, and a copy does not have.

use std::{fs::Metadata, num::NonZeroU64, time::UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::State;
use crate::system::entry;

const SERIAL_BITS: u32 = 20;

/// When it was made, in milliseconds, above some bits that tell it from others of that moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Birth(NonZeroU64);

pub(super) fn directory_birth(state: Option<State>) -> Option<Birth> {
    state.filter(State::is_directory)?.birth
}

impl Birth {
    /// `None` where the file system does not say.
    pub(super) fn of(metadata: &Metadata) -> Option<Birth> {
        let made = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|made| !made.is_zero())?;
        // Some file systems round down, by up to two seconds.
        let latest = made.as_millis() as u64 + if made.subsec_nanos() == 0 { 2_000 } else { 0 };
        let serial = entry::inode(metadata).unwrap_or(made.subsec_nanos().into());
        NonZeroU64::new((latest << SERIAL_BITS) | (serial % (1 << SERIAL_BITS))).map(Birth)
    }

    /// `time` is a step's.
    pub(super) fn is_before(self, time: i64) -> bool {
        ((self.0.get() >> SERIAL_BITS) as i64) < time
    }

    pub(super) fn encode(self) -> [u8; 8] {
        self.0.get().to_le_bytes()
    }

    pub(super) fn decode(bytes: [u8; 8]) -> Option<Birth> {
        NonZeroU64::new(u64::from_le_bytes(bytes)).map(Birth)
    }
}
