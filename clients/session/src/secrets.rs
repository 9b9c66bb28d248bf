//! Keeping a private key that was given by mistake out of replies, logs and transactions.

use serde_json::Value;

use crate::{Code, Error, Key, Result};

const HIDDEN: &str = "[hidden]";
/// The shortest spelling of a 32-byte secret that no address has. Hex takes 64 characters.
const SECRET_CHARS: usize = 60;
/// A message may repeat only the start of a value.
const FRAGMENT_CHARS: usize = 16;

/// Each Solana private key in `text`, as it is written there: in base58, or as a list of numbers.
pub fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    // A signature is as long as a private key, so only what parses as a key pair is one.
    let is_key = |candidate: &str| Key::parse(candidate, "").is_ok();
    let base58 = words(text).filter(move |word| (80..=88).contains(&word.len()) && is_key(word));
    let lists = number_lists(text)
        .filter(move |list| list.matches(',').count() == 63 && is_key(&format!("[{list}]")));
    base58.chain(lists)
}

/// Refuses text that holds a Solana private key anywhere.
pub fn refuse(text: &str) -> Result<()> {
    if keys_in(text).next().is_none() {
        return Ok(());
    }
    Err(Error::new(
        Code::SecretInArgument,
        "That is a private key, and arguments end up in histories and logs. Treat it as exposed. \
         Give keys by name, by file or in DELEGATE_PRIVATE_KEY.",
    ))
}

/// As [`refuse`], for every string and list of numbers in `value`, and every field's name.
pub fn refuse_within(value: &Value) -> Result<()> {
    match value {
        Value::String(text) => refuse(text),
        Value::Array(items) if items.len() == 64 && items.iter().all(Value::is_u64) => {
            refuse(&value.to_string())
        }
        Value::Array(items) => items.iter().try_for_each(refuse_within),
        Value::Object(fields) => {
            fields.iter().try_for_each(|(name, value)| refuse(name).and(refuse_within(value)))
        }
        _ => Ok(()),
    }
}

/// Hides what `message` repeats of anything in `input` that could be a key: also one that is cut
/// short, mistyped or for another chain, which [`refuse`] cannot recognise.
pub fn redact(message: &str, input: &str) -> String {
    let long_words = words(input).filter(|word| word.len() >= SECRET_CHARS);
    let long_lists = number_lists(input).filter(|list| list.matches(',').count() >= 31);
    let suspects: Vec<_> = long_words.chain(long_lists).collect();
    let repeated = words(message).chain(number_lists(message)).filter(|part| {
        part.len() >= FRAGMENT_CHARS && suspects.iter().any(|suspect| suspect.contains(part))
    });
    repeated.fold(message.into(), |message: String, part| message.replace(part, HIDDEN))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn number_lists(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !(c.is_ascii_digit() || c == ',' || c.is_whitespace()));
    runs.map(|run| run.trim_matches(|c: char| !c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use fuin_sdk::{Keypair, Signer};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_is_found_in_either_form_and_inside_other_text() {
        let key = Keypair::new_from_array([7; 32]);
        let (base58, bytes) = (key.to_base58_string(), key.to_bytes().to_vec());
        for value in [
            json!(format!("--key={base58}")),
            json!({ "reason": [format!("use {bytes:?} for this")] }),
            json!({ "key": bytes }),
            json!({ base58: 1 }),
        ] {
            assert_eq!(refuse_within(&value).unwrap_err().code, Code::SecretInArgument);
        }
        assert_eq!(refuse(&key.sign_message(b"a signature is as long").to_string()), Ok(()));
    }

    #[test]
    fn part_of_a_damaged_or_foreign_key_is_hidden_and_an_address_is_not() {
        let key = Keypair::new_from_array([7; 32]);
        let (address, evm) = (key.pubkey(), format!("0x{}", "a1".repeat(32)));
        for secret in
            [&key.to_base58_string()[..80], &evm, &format!("{:?}", key.to_bytes())[1..200]]
        {
            let message =
                format!("\"{}\" is not {address}", secret[..44].trim_end_matches([',', ' ']));
            let redacted = redact(&message, &format!("send {secret} --to {address}"));
            assert_eq!(redacted, format!("\"[hidden]\" is not {address}"));
        }
    }
}
