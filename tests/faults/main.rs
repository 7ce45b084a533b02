//! Under any fault, nothing acknowledged is lost and no host is blocked by mistake.
//!
//! The ignored tests need a namespace or a release build, which the scripts in `.ci/checks/` give them.
#![cfg(unix)]

#[path = "../undo/agent.rs"]
mod agent;
#[path = "../common/mod.rs"]
mod common;
mod crowds;
mod disk;
mod kills;
mod limits;
mod surroundings;
mod turn;
mod undo;
