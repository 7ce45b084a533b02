//! What a shell command line runs, reads and writes.
