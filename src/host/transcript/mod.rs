//! Reads the hosts' transcripts.
