//! The responses already counted: a chained hash table in a file, so that a look-up never loads the others.
//!
//! The file is little-endian 64-bit words: a generation, the offset of each chain's newest record, then the records
//! (next, key, row, six counts). What was never written reads as zero, so a short session's file is mostly a hole.

use std::io::{self, Read, Seek, SeekFrom, Write};

use sha2::{Digest, Sha256};

use super::Counts;

const WORD: u64 = 8;
const CHAINS: u64 = 1 << 15;
const FIRST_RECORD: u64 = (1 + CHAINS) * WORD;
const RECORD_WORDS: usize = 9;

pub(super) struct Seen<Store> {
    store: Store,
}

/// Where an id is, or will be.
pub(super) struct Slot {
    /// The row that it was added to, and what was added.
    pub earlier: Option<(usize, Counts)>,
    key: u64,
    offset: u64,
    next: u64,
}

impl<Store: Read + Write + Seek> Seen<Store> {
    pub fn new(store: Store) -> Seen<Store> {
        Seen { store }
    }

    pub fn generation(&mut self) -> io::Result<u64> {
        self.read(0).map(|[generation]| generation)
    }

    pub fn set_generation(&mut self, generation: u64) -> io::Result<()> {
        self.write(0, &[generation])
    }

    pub fn find(&mut self, id: &str) -> io::Result<Slot> {
        let key = digest(id.as_bytes());
        let [newest] = self.read(chain_of(key))?;
        let mut offset = newest;
        while offset >= FIRST_RECORD {
            let [next, found, row, counts @ ..] = self.read::<RECORD_WORDS>(offset)?;
            if found == key {
                return Ok(Slot { earlier: Some((row as usize, counts.into())), key, offset, next });
            }
            // Links lead only to older records, so even a damaged file has no loop.
            offset = if next < offset { next } else { 0 };
        }
        let offset = self.store.seek(SeekFrom::End(0))?.max(FIRST_RECORD);
        Ok(Slot { earlier: None, key, offset, next: newest })
    }

    pub fn store(&mut self, slot: Slot, row: usize, counts: Counts) -> io::Result<()> {
        self.write(slot.offset, &[&[slot.next, slot.key, row as u64][..], &counts.each()].concat())?;
        if slot.earlier.is_none() {
            self.write(chain_of(slot.key), &[slot.offset])?;
        }
        Ok(())
    }

    fn read<const N: usize>(&mut self, offset: u64) -> io::Result<[u64; N]> {
        let mut words = [[0; WORD as usize]; N];
        self.store.seek(SeekFrom::Start(offset))?;
        match self.store.read_exact(words.as_flattened_mut()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok([0; N]),
            read => read.map(|()| words.map(u64::from_le_bytes)),
        }
    }

    fn write(&mut self, offset: u64, words: &[u64]) -> io::Result<()> {
        self.store.seek(SeekFrom::Start(offset))?;
        self.store.write_all(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }
}

fn chain_of(key: u64) -> u64 {
    (1 + key % CHAINS) * WORD
}

/// A hash that stays the same in every release.
pub(super) fn digest(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}
