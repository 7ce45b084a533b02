//! What the snapshots record around real commands.
#![cfg(unix)]

mod agent;
#[path = "../common/mod.rs"]
mod common;
mod scans;
mod steps;
mod store;
