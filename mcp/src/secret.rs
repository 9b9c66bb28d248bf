//! Unguessable strings.

/// 256 random bits, in hexadecimal.
pub(crate) fn random() -> String {
    hex::encode(fuin_io::random::<32>())
}
