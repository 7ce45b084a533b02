//! The pipeline in a world that is faked: past sessions played again, and handlers' tests.

pub mod replay;
pub mod testing;
