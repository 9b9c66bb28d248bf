//! The tools' JSON Schemas, read into the few kinds of type that both languages have.

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// All that a client is generated from.
pub struct Api {
    pub tools: Vec<Tool>,
    /// Each error's code and cause.
    pub errors: Vec<(String, String)>,
}

pub struct Tool {
    pub name: String,
    pub toolset: String,
    pub description: String,
    pub arguments: Vec<Field>,
    pub reply: Type,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub description: String,
    pub is_required: bool,
    pub kind: Type,
}

#[derive(Debug, PartialEq)]
pub enum Type {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    Text,
    Word(String),
    List(Box<Type>),
    Map(Box<Type>),
    Record(Vec<Field>),
    Union(Vec<Type>),
}

#[derive(Deserialize)]
struct Printed {
    tools: Vec<Definition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    name: String,
    toolset: String,
    description: String,
    input_schema: Value,
    output_schema: Value,
}

impl Api {
    /// `schemas` is what `fuin mcp --schemas` prints.
    pub fn new(schemas: &str, mut errors: Vec<(String, String)>) -> serde_json::Result<Self> {
        // The two programs share some names.
        errors.sort_by(|a, b| a.0.cmp(&b.0));
        errors.dedup_by(|a, b| a.0 == b.0);
        let Printed { tools } = serde_json::from_str(schemas)?;
        Ok(Self { tools: tools.into_iter().map(Tool::new).collect(), errors })
    }

    pub fn toolsets(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.tools.iter().map(|tool| tool.toolset.as_str()).collect();
        names.dedup();
        names
    }
}

impl Tool {
    fn new(
        Definition { name, toolset, description, input_schema, output_schema }: Definition,
    ) -> Self {
        let cluster =
            json!({"properties": {"cluster": {"type": "string"}}, "required": ["cluster"]});
        let reply = Type::of(&merged(&output_schema, &cluster));
        Self { name, toolset, description, arguments: fields(&input_schema), reply }
    }
}

impl Type {
    fn of(schema: &Value) -> Self {
        // What stands beside a choice holds for each of its branches.
        let mut shared = schema.as_object().cloned().unwrap_or_default();
        if let Some(Value::Array(branches)) =
            shared.remove("anyOf").or_else(|| shared.remove("oneOf"))
        {
            let shared = Value::Object(shared);
            return Self::union(branches.iter().map(|branch| Self::of(&merged(&shared, branch))));
        }
        if let Some(words) = schema["enum"].as_array() {
            return Self::union(words.iter().map(Self::constant));
        }
        if let Some(word) = schema.get("const") {
            return Self::constant(word);
        }
        match schema["type"].as_str() {
            Some("null") => Self::Null,
            Some("boolean") => Self::Boolean,
            Some("integer") => Self::Integer,
            Some("number") => Self::Number,
            Some("string") => Self::Text,
            Some("array") => Self::List(Self::of(&schema["items"]).into()),
            Some("object") if schema["properties"].is_object() => Self::Record(fields(schema)),
            Some("object") => Self::Map(Self::of(&schema["additionalProperties"]).into()),
            _ => Self::Any,
        }
    }

    fn constant(value: &Value) -> Self {
        match value {
            Value::String(word) => Self::Word(word.clone()),
            Value::Null => Self::Null,
            _ => Self::Any,
        }
    }

    fn union(branches: impl Iterator<Item = Self>) -> Self {
        let mut kinds = Vec::new();
        for branch in branches {
            for kind in if let Self::Union(inner) = branch { inner } else { vec![branch] } {
                if !kinds.contains(&kind) {
                    kinds.push(kind);
                }
            }
        }
        // The schema of a free value spells out every kind.
        let free = [Self::Text, Self::Boolean, Self::Map(Self::Any.into())];
        if kinds.contains(&Self::Any) || free.iter().all(|kind| kinds.contains(kind)) {
            return Self::Any;
        }
        if kinds.len() == 1 { kinds.remove(0) } else { Self::Union(kinds) }
    }

    /// Whether it is written as a string or as a number, as an amount is.
    pub fn is_amount(&self) -> bool {
        matches!(self, Self::Union(kinds) if kinds.contains(&Self::Text) && kinds.contains(&Self::Number))
    }
}

fn fields(schema: &Value) -> Vec<Field> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let properties = schema["properties"].as_object().into_iter().flatten();
    let each = properties.map(|(name, property)| Field {
        name: name.clone(),
        description: property["description"].as_str().unwrap_or_default().replace('\n', " "),
        is_required: required.iter().any(|it| it == name),
        kind: Type::of(property),
    });
    each.collect()
}

/// A schema with the keywords, properties and required names of both.
fn merged(first: &Value, second: &Value) -> Value {
    let mut both: Map<_, _> = first.as_object().cloned().unwrap_or_default();
    for (keyword, added) in second.as_object().cloned().unwrap_or_default() {
        match (keyword.as_str(), both.get_mut(&keyword), added) {
            ("properties", Some(Value::Object(own)), Value::Object(added)) => own.extend(added),
            ("required", Some(Value::Array(own)), Value::Array(added)) => own.extend(added),
            (_, _, added) => drop(both.insert(keyword, added)),
        }
    }
    both.into()
}

/// `get-balance` as `GetBalance`.
pub fn pascal_case(name: &str) -> String {
    let words = name.split(['-', '_']).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(name: &str, kind: Type) -> Type {
        let (name, description) = (name.into(), String::new());
        Type::Record(vec![Field { name, description, is_required: true, kind }])
    }

    #[test]
    fn an_object_that_may_be_null_keeps_its_fields() {
        let schema = json!({
            "properties": {"untrusted": {"type": "string"}},
            "required": ["untrusted"],
            "anyOf": [{"type": "object"}, {"type": "null"}],
        });
        assert_eq!(
            Type::of(&schema),
            Type::Union(vec![record("untrusted", Type::Text), Type::Null])
        );
    }

    #[test]
    fn nested_choices_are_one_union_and_a_free_value_is_any() {
        let words = json!({"oneOf": [{"enum": ["a", "b"]}, {"const": "b"}]});
        assert_eq!(
            Type::of(&words),
            Type::Union(["a", "b"].map(|it| Type::Word(it.into())).into())
        );
        let kinds =
            ["string", "number", "boolean", "object", "array"].map(|it| json!({"type": it}));
        assert_eq!(Type::of(&json!({"anyOf": kinds})), Type::Any);
    }
}
