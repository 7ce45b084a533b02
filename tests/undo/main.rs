//! `mewkit undo` and `##undo`, on turns that are played through real hook calls in scratch projects.
#![cfg(unix)]

mod agent;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod others;
mod random;
mod restore;
