//! Config, keys, the journal, and each operation that a front end offers.
