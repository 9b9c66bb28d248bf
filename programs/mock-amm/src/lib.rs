//! The exchange of Fuin's sandbox.
