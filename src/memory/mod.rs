//! The memory stores and their one write contract.
