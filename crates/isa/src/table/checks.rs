//! Checks that every table must pass.
