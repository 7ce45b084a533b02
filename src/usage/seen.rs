//! The responses already counted: a chained hash table in a file, so that a look-up never loads the others.
//!
//! The file is little-endian 32-bit words: a generation, the position of each chain's newest record, then the records
//! (next, two words of key, row, six counts). What was never written reads as zero, so most of a new file is a hole.

use std::io::{self, Read, Seek, SeekFrom, Write};

use sha2::{Digest, Sha256};

use super::Counts;

const WORD_BYTES: u64 = 4;
const CHAINS: u32 = 1 << 15;
const FIRST_RECORD: u32 = 1 + CHAINS;
const RECORD_WORDS: usize = 10;

pub(super) struct Seen<Store> {
    store: Store,
}

/// Where an id is, or will be.
pub(super) struct Slot {
    /// The row that it was added to, and what was added.
    pub earlier: Option<(usize, Counts)>,
    key: [u32; 2],
    position: u32,
    next: u32,
}

impl<Store: Read + Write + Seek> Seen<Store> {
    pub fn new(store: Store) -> Seen<Store> {
        Seen { store }
    }

    pub fn generation(&mut self) -> io::Result<u32> {
        self.read(0).map(|[generation]| generation)
    }

    pub fn set_generation(&mut self, generation: u32) -> io::Result<()> {
        self.write(0, &[generation])
    }

    pub fn find(&mut self, id: &str) -> io::Result<Slot> {
        let hash = digest(id.as_bytes());
        let key = [hash as u32, (hash >> 32) as u32];
        let [newest] = self.read(chain_of(key))?;
        let mut position = newest;
        while position >= FIRST_RECORD {
            let [next, low, high, row, counts @ ..] = self.read::<RECORD_WORDS>(position)?;
            if [low, high] == key {
                return Ok(Slot { earlier: Some((row as usize, counts.map(u64::from).into())), key, position, next });
            }
            // Links lead only to older records, so even a damaged file has no loop.
            position = if next < position { next } else { 0 };
        }
        let end = u32::try_from(self.store.seek(SeekFrom::End(0))? / WORD_BYTES).map_err(io::Error::other)?;
        Ok(Slot { earlier: None, key, position: end.max(FIRST_RECORD), next: newest })
    }

    /// Each count must fit a word.
    pub fn store(&mut self, slot: Slot, row: usize, counts: Counts) -> io::Result<()> {
        let head = [slot.next, slot.key[0], slot.key[1], row as u32];
        self.write(slot.position, &[&head[..], &counts.each().map(|count| count as u32)].concat())?;
        if slot.earlier.is_none() {
            self.write(chain_of(slot.key), &[slot.position])?;
        }
        Ok(())
    }

    fn read<const N: usize>(&mut self, position: u32) -> io::Result<[u32; N]> {
        let mut words = [[0; WORD_BYTES as usize]; N];
        self.go_to(position)?;
        match self.store.read_exact(words.as_flattened_mut()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok([0; N]),
            read => read.map(|()| words.map(u32::from_le_bytes)),
        }
    }

    fn write(&mut self, position: u32, words: &[u32]) -> io::Result<()> {
        self.go_to(position)?;
        self.store.write_all(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    fn go_to(&mut self, position: u32) -> io::Result<u64> {
        self.store.seek(SeekFrom::Start(u64::from(position) * WORD_BYTES))
    }
}

fn chain_of(key: [u32; 2]) -> u32 {
    1 + key[0] % CHAINS
}

/// A hash that stays the same in every release.
pub(super) fn digest(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}
