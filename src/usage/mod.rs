//! Token counts and the cost log.
