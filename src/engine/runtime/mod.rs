//! Where scripts run: the worker's thread, the Lua state, and the values that go in and out.

pub(super) mod values;
mod vm;
mod worker;

pub use vm::{Vm, current_line};
pub(super) use worker::Lost;
pub use worker::{Runtime, Worker};
