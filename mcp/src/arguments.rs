//! Reading a call's arguments as its client meant them.

use fuin_session::{Error, text::quoted};
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{message::Allowance, schema::merged_objects};

/// n8n adds these fields of its own workflow to every call.
const BOOKKEEPING: [&str; 5] = ["toolCallId", "sessionId", "action", "chatInput", "tool"];

/// Gives each value the type that `schema` names, and refuses an argument that it does not list: a
/// misspelt limit or idempotency key must not be dropped in silence.
pub(crate) fn normalize(
    tool: &str,
    schema: &JsonObject,
    mut arguments: JsonObject,
    is_foreign: bool,
) -> Result<JsonObject, Error> {
    if let Some(listed) = listed(schema) {
        // n8n's `action` must also give way where a tool has an argument of that name.
        let is_from_n8n = arguments.contains_key("chatInput");
        arguments.retain(|name, value| match listed.contains_key(name) {
            true => !(is_from_n8n && name == "action" && value == "sendMessage"),
            false => !BOOKKEEPING.contains(&name.as_str()),
        });
    }
    Reader { allowance: Allowance::full(), is_foreign }.object(tool, "", schema, &mut arguments)?;
    Ok(arguments)
}

pub(crate) fn parse<Args: DeserializeOwned>(arguments: JsonObject) -> Result<Args, Error> {
    let arguments = Value::Object(arguments);
    serde_path_to_error::deserialize(&arguments).map_err(|error| {
        let unnamed = error.path().iter().next().is_none();
        let name =
            unnamed.then(|| faulty_argument::<Args>(&arguments, &error.to_string())).flatten();
        let name = name.map(|name| format!("{name}: ")).unwrap_or_default();
        Error::invalid(format!("Invalid arguments: {name}{error}."))
    })
}

/// Serde loses the path to a field of a flattened struct. The faulty one is that whose removal ends
/// `error`: for good if it is optional, or else until it is missed.
fn faulty_argument<T: DeserializeOwned>(arguments: &Value, error: &str) -> Option<String> {
    let all = arguments.as_object().filter(|_| !error.starts_with("missing field"))?;
    let without = |name: &String| {
        let mut rest = all.clone();
        rest.remove(name);
        serde_json::from_value::<T>(Value::Object(rest)).err().map(|other| other.to_string())
    };
    let optional = all.keys().find(|name| without(name).is_none());
    optional.or_else(|| all.keys().find(|name| without(name).as_deref() != Some(error))).cloned()
}

/// The properties of an object that takes no others.
fn listed(schema: &JsonObject) -> Option<&JsonObject> {
    let is_open = schema.get("additionalProperties").is_some_and(|extra| *extra != false)
        || ["anyOf", "oneOf", "allOf"].iter().any(|choice| schema.contains_key(*choice));
    schema.get("properties")?.as_object().filter(|_| !is_open)
}

struct Reader {
    allowance: Allowance,
    /// Another server judges what its own nested objects may hold.
    is_foreign: bool,
}

impl Reader {
    fn object(
        &mut self,
        owner: &str,
        prefix: &str,
        schema: &JsonObject,
        object: &mut JsonObject,
    ) -> Result<(), Error> {
        let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
            return Ok(());
        };
        for (name, value) in object.iter_mut() {
            if let Some(schema) = properties.get(name).and_then(Value::as_object) {
                self.value(&format!("{prefix}{name}"), schema, value)?;
            }
        }
        let Some(listed) = listed(schema).filter(|_| prefix.is_empty() || !self.is_foreign) else {
            return Ok(());
        };
        // Null stands for an optional argument left out.
        let required =
            schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        object
            .retain(|name, value| !value.is_null() || required.iter().any(|needed| needed == name));
        let Some(unknown) = object.keys().find(|name| !listed.contains_key(*name)) else {
            return Ok(());
        };
        let names: Vec<_> = listed.keys().map(String::as_str).collect();
        let takes = if names.is_empty() { "none".into() } else { names.join(", ") };
        let unknown = quoted(unknown);
        Err(Error::invalid(format!("{unknown} is not an argument of {owner}. It takes: {takes}.")))
    }

    fn value(&mut self, path: &str, schema: &JsonObject, value: &mut Value) -> Result<(), Error> {
        // Branches of another server's schema may give one name two types.
        let merged = merged_objects(schema).filter(|_| !self.is_foreign);
        let schema = merged.as_ref().unwrap_or(schema);
        let Some(wanted) = schema.get("type").and_then(Value::as_str) else { return Ok(()) };
        if wanted != "string"
            && let Some(read) =
                value.as_str().and_then(|text| unquote(text.trim(), &mut self.allowance))
        {
            *value = read;
        }
        // Protobuf, and so Gemini, has no integers and writes 5 as 5.0.
        if wanted == "integer"
            && value.is_f64()
            && let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e15)
        {
            *value = (whole as i64).into();
        }
        // Such as an invoice number or an idempotency key. Its client may have rounded a longer one.
        if wanted == "string"
            && let Some(whole) = value.as_i64().filter(|it| it.unsigned_abs() < 1 << 53)
        {
            *value = whole.to_string().into();
        }
        match (wanted, value) {
            ("object", Value::Object(object)) => {
                self.object(path, &format!("{path}."), schema, object)
            }
            ("array", Value::Array(items)) => {
                let Some(schema) = schema.get("items").and_then(Value::as_object) else {
                    return Ok(());
                };
                let path = format!("{path}[]");
                items.iter_mut().try_for_each(|item| self.value(&path, schema, item))
            }
            ("integer", Value::Number(number)) if !number.is_f64() => Ok(()),
            ("number", Value::Number(_))
            | ("string", Value::String(_))
            | ("boolean", Value::Bool(_))
            | (_, Value::Null) => Ok(()),
            // Serde cannot name a field of a flattened struct, so it is named here.
            _ => Err(Error::invalid(format!("{path} must be a JSON {wanted}."))),
        }
    }
}

/// Reads a value that a client has turned into a string. A form's empty field is no value.
fn unquote(text: &str, allowance: &mut Allowance) -> Option<Value> {
    match text {
        "" => Some(Value::Null),
        _ if text.eq_ignore_ascii_case("true") => Some(true.into()),
        _ if text.eq_ignore_ascii_case("false") => Some(false.into()),
        _ => allowance.parse(text),
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::object;
    use serde_json::json;

    use super::*;

    fn read(arguments: Value) -> Result<Value, String> {
        let schema = json!({"properties": {
            "label": {"type": "string"},
            "action": {"type": "string"},
            "uses": {"type": "integer"},
            "rules": {"type": "object", "properties": {
                "strict": {"type": "boolean"},
                "hours": {"type": "array", "items": {"type": "integer"}},
            }},
        }});
        let read = normalize("grant", &object(schema), object(arguments), false);
        read.map(Value::Object).map_err(|error| error.message)
    }

    #[test]
    fn strings_are_read_as_the_schemas_type_at_every_depth() {
        let rules = json!({"strict": "True", "hours": r#"[1, "2", 3.0]"#}).to_string();
        assert_eq!(
            read(json!({"label": "[5]", "uses": " 5 ", "rules": rules})),
            Ok(json!({"label": "[5]", "uses": 5, "rules": {"strict": true, "hours": [1, 2, 3]}}))
        );
        assert_eq!(read(json!({"uses": "", "rules": "null"})), Ok(json!({})));
    }

    #[test]
    fn a_whole_number_is_read_as_text() {
        assert_eq!(read(json!({"label": 1042})), Ok(json!({"label": "1042"})));
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        for (arguments, message) in [
            (json!({"uses": "five"}), "uses must be a JSON integer."),
            (json!({"uses": "2.5"}), "uses must be a JSON integer."),
            (json!({"label": 7.5}), "label must be a JSON string."),
            (json!({"label": 1_u64 << 53}), "label must be a JSON string."),
            (json!({"rules": {"hours": ["x"]}}), "rules.hours[] must be a JSON integer."),
            (
                json!({"rules": r#"{"strcit": true}"#}),
                r#""strcit" is not an argument of rules. It takes: strict, hours."#,
            ),
        ] {
            assert_eq!(read(arguments), Err(message.into()));
        }
    }

    #[test]
    fn a_string_cannot_carry_more_values_than_a_request() {
        let hours = json!(vec![0; 60_000]).to_string();
        let refusal = "rules.hours must be a JSON array.";
        assert_eq!(read(json!({"rules": {"hours": hours}})), Err(refusal.into()));
    }

    #[test]
    fn n8ns_fields_are_dropped_and_a_tools_own_action_is_kept() {
        let mut call = json!({"toolCallId": "1", "chatInput": "Hi", "action": "sendMessage"});
        assert_eq!(read(call.clone()), Ok(json!({})));
        call["action"] = "overspend".into();
        assert_eq!(read(call), Ok(json!({"action": "overspend"})));
    }
}
