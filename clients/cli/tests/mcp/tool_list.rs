//! The tool list: its size, and the rules under which clients and model providers accept it.

use serde_json::{Value, json};

use crate::{agent, sandbox};

/// The fields of Gemini's `Schema` that OpenAI also takes, and that VS Code does not strip.
const KEYWORDS: [&str; 6] = ["type", "description", "enum", "items", "properties", "required"];
const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

/// Gemini wants a letter or underscore first, and Gemini and OpenAI at most 64 characters.
fn is_name(name: &str, punctuation: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || punctuation.contains(it))
}

fn check(path: &str, schema: &Value, depth: usize) {
    let rule = |holds: bool, rule: &str| assert!(holds, "{path}: {rule}: {schema}");
    let mut keywords = schema.as_object().unwrap().keys();
    rule(keywords.all(|it| KEYWORDS.contains(&it.as_str())), "Gemini refuses other keywords");
    rule(TYPES.iter().any(|name| schema["type"] == *name), "Gemini wants exactly one type");
    rule(depth <= 5, "OpenAI limits nesting");
    let description = schema["description"].as_str().unwrap_or_default();
    rule(description.len() <= 1024, "VS Code cuts longer descriptions");
    if let Some(words) = schema["enum"].as_array() {
        let are_words = words.iter().all(|it| it.as_str().is_some_and(|word| !word.is_empty()));
        rule(schema["type"] == "string" && are_words, "Gemini's enums are strings");
    }
    if schema["type"] == "array" {
        rule(schema["items"].is_object(), "all three want an array's items");
        check(&format!("{path}[]"), &schema["items"], depth + 1);
    }
    if schema["type"] == "object" {
        rule(schema["properties"].is_object(), "VS Code and OpenAI want an object's properties");
        let properties = schema["properties"].as_object().unwrap();
        rule(depth == 0 || !properties.is_empty(), "Gemini wants a nested object to have some");
        let mut required = schema["required"].as_array().into_iter().flatten();
        let are_listed = required.all(|name| properties.contains_key(name.as_str().unwrap()));
        rule(are_listed, "all three want required properties to be listed");
        for (name, property) in properties {
            rule(is_name(name, "_"), "Gemini limits an argument's name");
            check(&format!("{path}.{name}"), property, depth + 1);
        }
    }
}

#[test]
fn every_schema_keeps_the_rules_of_vs_code_openai_and_gemini() {
    let tools = agent(&sandbox(), "--key bot --tools all --writes all").tools().unwrap();
    assert!(tools.len() <= 128, "VS Code and OpenAI take 128 tools");
    for tool in tools {
        let name = tool["name"].as_str().unwrap();
        assert!(is_name(name, "_-"), "{name}");
        assert!((20..=1024).contains(&tool["description"].as_str().unwrap().len()), "{name}");
        assert_eq!(tool["inputSchema"]["type"], "object", "{name}");
        check(name, &tool["inputSchema"], 0);
    }
}

#[test]
fn the_default_list_is_short() {
    let tools = agent(&sandbox(), "--key bot").tools().unwrap();
    let for_model = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    let whole = json!(tools).to_string().len();
    let read = Value::from_iter(tools.iter().map(for_model)).to_string().len();
    assert!(whole < 48_000, "the list is {whole} bytes");
    assert!(read < 15_000, "a model reads {read} bytes of the list on every turn");
}
