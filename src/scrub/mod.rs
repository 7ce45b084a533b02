//! Redacts secrets from text.
