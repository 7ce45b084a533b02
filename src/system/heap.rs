//! Memory for a process that lives for milliseconds, on Linux with glibc.
//!
//! A hook call makes thousands of small blocks, for which `malloc` and the faults on fresh pages would take a
//! fifth of its time.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    ptr,
    sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed},
};

const HUGE_PAGE: usize = 2 << 20;
/// Small blocks are cut from this much memory, which is never taken back. After that they come from `malloc` too.
const ARENA_BYTES: usize = 1 << 20;
/// A thread takes so much of it at a time, so that two cores share no counter and no cache line.
const SHARE_BYTES: usize = ARENA_BYTES / 64;
const LARGEST_SMALL_BLOCK: usize = 1024;
const ALIGNMENT: usize = 16;

#[global_allocator]
pub static HEAP: Heap = Heap::unprepared();

thread_local! {
    /// What is left of this thread's share, as offsets into the arena.
    static SHARE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

pub struct Heap {
    arena: AtomicPtr<u8>,
    used: AtomicUsize,
}

impl Heap {
    /// It leaves everything to `malloc` until `prepare` is called.
    const fn unprepared() -> Heap {
        Heap { arena: AtomicPtr::new(ptr::null_mut()), used: AtomicUsize::new(ARENA_BYTES) }
    }

    pub fn prepare(&self) {
        // SAFETY: `room` is ours until it is cut down, and the advice changes no content.
        let arena = unsafe {
            // glibc would give each thread a heap of its own, and grow that by one system call for each page.
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_TOP_PAD, 1 << 20);
            // Any such option stops glibc from raising these by itself, so they get the most that it would give them.
            libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
            let room = libc::malloc(2 * HUGE_PAGE).cast::<u8>();
            if room.is_null() {
                return;
            }
            // One fault then brings in the arena and the next megabyte of `malloc`, where the kernel has huge pages.
            let before_page = room.align_offset(HUGE_PAGE);
            libc::madvise(room.add(before_page).cast(), HUGE_PAGE, libc::MADV_HUGEPAGE);
            let kept = libc::realloc(room.cast(), before_page + ARENA_BYTES).cast::<u8>();
            if kept.is_null() {
                return;
            }
            kept.add(before_page)
        };
        if arena.addr() % ALIGNMENT == 0 {
            self.arena.store(arena, Relaxed);
            self.used.store(0, Relaxed);
        }
    }

    /// Where in the arena a new block starts.
    fn cut(&self, size: usize) -> Option<usize> {
        let (mut start, mut end) = SHARE.get();
        if start + size > end || self.arena.load(Relaxed).is_null() {
            let take = |used| (used < ARENA_BYTES).then_some(used + SHARE_BYTES);
            start = self.used.try_update(Relaxed, Relaxed, take).ok()?;
            end = start + SHARE_BYTES;
        }
        SHARE.set((start + size, end));
        Some(start)
    }

    fn is_in_arena(&self, block: *mut u8) -> bool {
        let arena = self.arena.load(Relaxed);
        !arena.is_null() && block.addr().wrapping_sub(arena.addr()) < ARENA_BYTES
    }
}

// SAFETY: each part of the arena is handed out once, aligned, and all other blocks are the system's.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_small = layout.size() <= LARGEST_SMALL_BLOCK && layout.align() <= ALIGNMENT;
        match is_small.then(|| self.cut(layout.size().next_multiple_of(ALIGNMENT))).flatten() {
            Some(start) => unsafe { self.arena.load(Relaxed).add(start) },
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !self.is_in_arena(block) {
            unsafe { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !self.is_in_arena(block) {
            return unsafe { System.realloc(block, layout, size) };
        }
        if size <= layout.size().next_multiple_of(ALIGNMENT) {
            return block;
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !moved.is_null() {
            unsafe { ptr::copy_nonoverlapping(block, moved, layout.size()) };
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_content_as_they_grow_shrink_and_outlast_the_arena() {
        let (heap, mut random) = (Heap::unprepared(), fastrand::Rng::with_seed(1));
        heap.prepare();
        let mut blocks: Vec<(*mut u8, Layout, u8)> = Vec::new();
        let holds = |block: *mut u8, size, byte| unsafe { std::slice::from_raw_parts(block, size) } == vec![byte; size];
        for round in 0..10_000 {
            let size = random.usize(1..2 * LARGEST_SMALL_BLOCK);
            let (block, layout) = if round % 3 == 2 {
                let (old, layout, byte) = blocks.swap_remove(random.usize(..blocks.len()));
                let block = unsafe { heap.realloc(old, layout, size) };
                assert!(holds(block, size.min(layout.size()), byte));
                (block, Layout::from_size_align(size, layout.align()).unwrap())
            } else {
                let layout = Layout::from_size_align(size, 1 << random.u8(..7)).unwrap();
                (unsafe { heap.alloc(layout) }, layout)
            };
            assert_eq!(block.addr() % layout.align(), 0);
            unsafe { block.write_bytes(round as u8, size) };
            blocks.push((block, layout, round as u8));
        }
        assert!(heap.used.load(Relaxed) >= ARENA_BYTES && blocks.iter().any(|(block, ..)| heap.is_in_arena(*block)));
        for (block, layout, byte) in blocks {
            assert!(holds(block, layout.size(), byte));
            unsafe { heap.dealloc(block, layout) };
        }
    }
}
