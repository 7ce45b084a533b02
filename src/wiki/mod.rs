//! The wiki: agents propose, people approve.
