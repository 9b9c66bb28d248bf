//! The guardian's web page.
