//! Encrypted records in SQLite.
