//! Other people's words, made safe to show.

/// Whether a character could control a terminal, reorder the text around it, or hide.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// The first `max_chars` printable characters of someone else's text.
pub fn printable(text: &str, max_chars: usize) -> String {
    text.chars().filter(|&c| !is_unprintable(c)).take(max_chars).collect()
}
