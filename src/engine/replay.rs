//! Passes a past session through today's guards and handlers.
