//! What can be learned about JSON text in one pass and constant memory, before it is parsed.

use serde_json::Value;

/// Room for a message's top-level members, once their contents are left out.
const MAX_TOP_LEVEL_BYTES: usize = 4096;

/// Takes text in pieces of any size. The text need not be valid.
#[derive(Default)]
pub(crate) struct Outline {
    pub bytes: usize,
    /// Commas and opening brackets outside strings: one for each value inside another.
    pub values: usize,
    pub max_depth: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The text with every nested object and array emptied.
    top_level: Vec<u8>,
}

impl Outline {
    pub fn of(text: &[u8]) -> Self {
        let mut outline = Self::default();
        outline.extend(text);
        outline
    }

    pub fn extend(&mut self, text: &[u8]) {
        self.bytes += text.len();
        for &byte in text {
            let depth_before = self.depth;
            match (self.in_string, byte) {
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (_, b'"') => self.in_string = !self.in_string,
                (false, b',') => self.values += 1,
                (false, b'{' | b'[') => {
                    self.values += 1;
                    self.depth += 1;
                    self.max_depth = self.max_depth.max(self.depth);
                }
                (false, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if self.depth.min(depth_before) <= 1 && self.top_level.len() < MAX_TOP_LEVEL_BYTES {
                self.top_level.push(byte);
            }
        }
    }

    /// The message's top-level members, or null. They hold its `id`, which may come before or
    /// after parameters that are too large or too broken to parse.
    pub fn envelope(&self) -> Value {
        serde_json::from_slice(super::without_bom(&self.top_level)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_id_is_found_behind_broken_parameters_however_the_text_is_cut() {
        let text = br#"{"method":"m","params":{"a":["\ud83d}],\"\\",NaN]},"id":7}"#;
        for cut in 0..text.len() {
            let mut outline = Outline::of(&text[..cut]);
            outline.extend(&text[cut..]);
            assert_eq!(outline.envelope(), json!({"method": "m", "params": {}, "id": 7}));
            assert_eq!((outline.values, outline.max_depth), (6, 3));
        }
    }
}
