//! The full JSON Schemas of tools' arguments and replies, with no references, no boolean schemas,
//! one `type` to a node, and no formats of Rust's own.

pub(crate) mod listing;

use rmcp::model::JsonObject;
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::transform_subschemas};
use serde_json::{Value, json};

/// The schema of a tool's arguments. An optional argument is left out rather than set to null.
pub(crate) fn input<Args: JsonSchema>() -> JsonObject {
    let mut schema = generate::<Args>(SchemaSettings::draft2020_12(), Nulls::Drop);
    schema.entry("properties").or_insert_with(|| json!({}));
    schema
}

/// The alternatives of a schema that is a choice.
pub(crate) fn branches(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// The schema of a tool's reply.
pub(crate) fn output<Reply: JsonSchema>() -> JsonObject {
    generate::<Reply>(SchemaSettings::draft2020_12().for_serialize(), Nulls::Keep)
}

/// A choice of objects as one object, which has the fields of each and requires none. The tool judges
/// which belong together.
pub(crate) fn merged_objects(schema: &JsonObject) -> Option<JsonObject> {
    let mut fields = JsonObject::new();
    for branch in schema.get("anyOf")?.as_array()? {
        for (name, field) in branch["properties"].as_object()? {
            fields.entry(name).or_insert_with(|| field.clone());
        }
    }
    let merged = json!({"type": "object", "properties": fields, "additionalProperties": true});
    Some(rmcp::model::object(merged))
}

/// Narrows a reply's schema to what [`outcome::summarize`](crate::outcome::summarize) leaves.
pub(crate) fn summarize(reply: &mut JsonObject, list: &str, fields: &[&str]) {
    fn narrow(schema: &mut Schema, list: &str, fields: &[&str]) {
        let item = format!("/properties/{list}/items");
        if let Some(Value::Object(listed)) = schema.pointer_mut(&format!("{item}/properties")) {
            listed.retain(|name, _| fields.contains(&name.as_str()));
        }
        if let Some(Value::Array(names)) = schema.pointer_mut(&format!("{item}/required")) {
            names.retain(|name| fields.iter().any(|field| name == field));
        }
        transform_subschemas(&mut |child: &mut Schema| narrow(child, list, fields), schema);
    }
    let mut schema = Schema::from(std::mem::take(reply));
    narrow(&mut schema, list, fields);
    *reply = std::mem::take(schema.ensure_object());
}

#[derive(Clone, Copy, PartialEq)]
enum Nulls {
    Keep,
    Drop,
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings, nulls: Nulls) -> JsonObject {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("type".into(), "object".into());
    simplify(&mut schema, nulls);
    let mut root = std::mem::take(schema.ensure_object());
    // These speak of the Rust type; the tool has its own description. Unknown arguments are refused
    // whatever the type allows, and a reply gains the cluster.
    root.retain(|key, value| {
        !matches!(
            (key.as_str(), value),
            ("title" | "description", _) | ("additionalProperties", Value::Bool(false))
        )
    });
    root
}

fn simplify(schema: &mut Schema, nulls: Nulls) {
    if schema.as_bool() == Some(false) {
        return;
    }
    transform_subschemas(&mut |child: &mut Schema| simplify(child, nulls), schema);
    let node = schema.ensure_object();
    if nulls == Nulls::Drop {
        drop_null(node);
    }
    if node.get("format").and_then(Value::as_str).is_some_and(is_rust_number) {
        node.shift_remove("format");
    }
    if node
        .keys()
        .all(|key| matches!(key.as_str(), "title" | "description" | "default" | "examples"))
    {
        node.insert(
            "type".into(),
            json!(["string", "number", "boolean", "object", "array", "null"]),
        );
    }
    if let Some(Value::Array(types)) = node.get("type") {
        let branches = types.iter().map(|name| json!({"type": name})).collect();
        node.shift_remove("type");
        node.entry("anyOf").or_insert(Value::Array(branches));
    }
    hoist_only_branch(node);
}

fn is_rust_number(format: &str) -> bool {
    ["int", "uint", "float", "double"].iter().any(|prefix| format.starts_with(prefix))
}

fn drop_null(node: &mut JsonObject) {
    if node.get("default") == Some(&Value::Null) {
        node.shift_remove("default");
    }
    for (keyword, null) in
        [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))]
    {
        if let Some(Value::Array(choices)) = node.get_mut(keyword) {
            choices.retain(|choice| *choice != null);
        }
    }
}

fn hoist_only_branch(node: &mut JsonObject) {
    let Some([Value::Object(only)]) =
        node.get_mut("anyOf").and_then(Value::as_array_mut).map(Vec::as_mut_slice)
    else {
        return;
    };
    let only = std::mem::take(only);
    node.shift_remove("anyOf");
    for (key, value) in only {
        node.entry(key).or_insert(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Sample {
        /// How many.
        count: Option<u32>,
        anything: Value,
    }

    #[test]
    fn an_optional_argument_has_one_type_and_no_rust_format() {
        let schema = input::<Sample>();
        assert_eq!(
            schema["properties"]["count"],
            json!({"description": "How many.", "type": "integer", "minimum": 0})
        );
        assert_eq!(schema["required"], json!(["anything"]));
    }

    #[test]
    fn a_reply_keeps_its_nulls_and_spells_out_free_values() {
        let fields = &output::<Sample>()["properties"];
        assert_eq!(fields["count"]["anyOf"], json!([{"type": "integer"}, {"type": "null"}]));
        assert_eq!(fields["anything"]["anyOf"].as_array().unwrap().len(), 6);
    }
}
