//! Turns the text of a command line into a tree.

mod heredoc;
mod lower;
mod tree;
mod word;

pub use self::{lower::parse, tree::*};
