//! Carries a Claude Code set-up to another tool.
