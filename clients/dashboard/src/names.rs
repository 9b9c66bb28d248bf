//! Where core takes an address it also takes a keypair's file, or the name that an agent gave to a
//! sub-agent. The page takes neither.

use fuin_core::recipient::Recipient;
use fuin_session::{Error, Operator, Result, text::given};
use serde_json::Value;

use crate::{
    fields::{Problem, pointer},
    granting::unused_name,
};

/// Every argument that core reads as an address.
const ADDRESSES: [&str; 11] = [
    "agent",
    "to",
    "payee",
    "intent",
    "pda",
    "as",
    "request",
    "key",
    "address",
    "price_account",
    "predicate.recipients",
];

/// Refuses all but addresses, and the names of the user's own keys and contacts. Core tries those
/// first, so it then finds the same.
pub fn check(session: &Operator, call: &str, args: &Value) -> Result<(), Problem> {
    let args = if call == "submit" { &args["action"] } else { args };
    // Serde would take a list's items as the fields, unseen here.
    if args.is_array() || args["predicate"].is_array() {
        return Err(Error::invalid("Arguments are given by name.").into());
    }
    let new_key = match (call, args["action"].as_str()) {
        ("preview", _) | ("act", Some("issue")) => Some("agent"),
        ("preview_rotation", _) | ("act", Some("rotate")) => Some("to"),
        _ => None,
    };
    let confined = session.confined();
    let read = |field: &str, text: &str| -> Result<()> {
        let is_exchange = field == "address" && args["action"] == "set_program";
        let is_day =
            field == "to" && matches!(call, "activity" | "csv" | "statement" | "statement_csv");
        if is_exchange || is_day || new_key == Some(field) && unused_name(session, text)?.is_some()
        {
            return Ok(());
        }
        Recipient::read(&confined, text).map(drop)
    };
    for field in ADDRESSES {
        let items = match args.pointer(&pointer(field)) {
            Some(Value::Array(items)) => &items[..],
            Some(value) => std::slice::from_ref(value),
            None => continue,
        };
        for text in items.iter().filter_map(|item| given(item.as_str())) {
            read(field, text).map_err(|error| Problem::at(field, error))?;
        }
    }
    Ok(())
}
