//! An exchange that attacks its callers, for tests.
