//! Finds prompt injection in text.
