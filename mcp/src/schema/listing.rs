//! Schemas as `tools/list` shows them: short, since a model reads them on every turn, and within
//! what VS Code, OpenAI and Gemini all take, since each refuses a whole list for one bad schema.
//! Calls are checked against the full schema, so they may use forms that are left out here.

use rmcp::model::{self, JsonObject};
use schemars::{Schema, transform::transform_subschemas};
use serde_json::{Value, json};

/// Arguments that go without a description: the name says it all, or many tools share the argument
/// and the server's instructions explain it once.
const UNDESCRIBED: [&str; 9] = [
    "intent",
    "as",
    "idempotency_key",
    "name",
    "live_only",
    "spends_only",
    "read_only",
    "requestId",
    "vault",
];

/// Which arguments keep the first sentence of their description.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Described {
    All,
    Only(&'static [&'static str]),
}

pub(crate) fn input(full: &JsonObject, described: Described) -> JsonObject {
    let mut listed = object(full, described);
    listed.entry("properties").or_insert_with(|| json!({}));
    listed
}

fn object(full: &JsonObject, described: Described) -> JsonObject {
    let properties = full.get("properties").and_then(Value::as_object).into_iter().flatten();
    let properties = properties.map(|(name, property)| {
        let is_described = match described {
            Described::All => !UNDESCRIBED.contains(&name.as_str()),
            Described::Only(names) => names.contains(&name.as_str()),
        };
        let about = property["description"].as_str().filter(|_| is_described).map(first_sentence);
        (name.clone(), argument(property, about, described))
    });
    let mut listed =
        model::object(json!({"type": "object", "properties": Value::from_iter(properties)}));
    listed.extend(full.get("required").map(|names| ("required".into(), names.clone())));
    listed
}

fn argument(full: &Value, about: Option<String>, described: Described) -> Value {
    let merged = full.as_object().and_then(super::merged_objects).map(Value::Object);
    let full = merged.as_ref().unwrap_or(full);
    let has_properties = full["properties"].as_object().is_some_and(|listed| !listed.is_empty());
    let mut listed = match (full["type"].as_str(), full.as_object()) {
        (Some("object"), Some(full)) if has_properties => object(full, described).into(),
        (Some("array"), _) => {
            json!({"type": "array", "items": argument(&full["items"], None, described)})
        }
        (Some(name @ ("integer" | "number" | "boolean")), _) => json!({"type": name}),
        // Gemini has no objects with free keys, and no choice of types beside a description.
        _ => json!({"type": "string"}),
    };
    if let Some(words) = words(full) {
        listed["enum"] = words.into();
    }
    let is_json_text = full["type"] == "object" && !has_properties;
    let about = about.into_iter().chain(is_json_text.then(|| "A JSON object, as text.".into()));
    let about = about.collect::<Vec<_>>().join(" ");
    if !about.is_empty() {
        listed["description"] = about.into();
    }
    listed
}

/// The strings that a schema allows, if it allows nothing else.
fn words(schema: &Value) -> Option<Vec<&str>> {
    if let Some(branches) = super::branches(schema) {
        return Some(branches.iter().map(words).collect::<Option<Vec<_>>>()?.concat());
    }
    match schema["enum"].as_array() {
        Some(values) => values.iter().map(Value::as_str).collect(),
        None => Some(vec![schema["const"].as_str()?]),
    }
}

fn first_sentence(text: &str) -> String {
    let text = text.replace('\n', " ");
    text.find(". ").map_or(text.as_str(), |end| &text[..=end]).into()
}

/// The fields of a reply and their types, without what is inside them. Clients check refusals
/// against it too, so no field is required.
pub(crate) fn output(reply: &JsonObject) -> JsonObject {
    let fields = reply.get("properties").and_then(Value::as_object).into_iter().flatten();
    let mut fields: JsonObject = fields.map(|(name, field)| (name.clone(), kind(field))).collect();
    let text = json!({"type": "string"});
    fields.insert("cluster".into(), text.clone());
    let refusal = json!({"type": "object", "properties": {"code": text, "message": text}});
    fields
        .entry("error")
        .and_modify(|own| *own = json!({"anyOf": [own, refusal]}))
        .or_insert(refusal);
    model::object(json!({"type": "object", "properties": fields}))
}

fn kind(schema: &Value) -> Value {
    let Some(branches) = super::branches(schema) else {
        return schema.get("type").map_or(json!({}), |name| json!({"type": name}));
    };
    let mut kinds: Vec<_> = branches.iter().map(kind).collect();
    kinds.dedup();
    if kinds.len() == 1 { kinds.swap_remove(0) } else { json!({"anyOf": kinds}) }
}

/// Mends the faults in another server's schema for which a client would refuse our tools too.
pub(crate) fn foreign(theirs: &JsonObject) -> JsonObject {
    fn mend(schema: &mut Schema) {
        transform_subschemas(&mut mend, schema);
        let is_array = schema.get("type").is_some_and(|names| {
            names == "array"
                || names.as_array().is_some_and(|names| names.contains(&json!("array")))
        });
        if is_array && schema.get("items").is_none() {
            schema.insert("items".into(), json!({}));
        }
    }
    let mut schema = Schema::from(theirs.clone());
    mend(&mut schema);
    let mut root = std::mem::take(schema.ensure_object());
    root.retain(|keyword, _| {
        !["anyOf", "oneOf", "allOf", "not", "enum"].contains(&keyword.as_str())
    });
    root.insert("type".into(), "object".into());
    root.entry("properties").or_insert_with(|| json!({}));
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mounts_bare_array_and_top_level_choice_are_mended() {
        let theirs = json!({"properties": {"ids": {"type": ["array", "null"]}}, "oneOf": [{}]});
        assert_eq!(
            Value::from(foreign(&model::object(theirs))),
            json!({"type": "object", "properties": {"ids": {"type": ["array", "null"], "items": {}}}})
        );
    }
}
