//! Where and how each host registers hooks.
