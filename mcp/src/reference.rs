//! The tool reference, written from the definitions that `tools/list` shortens.

use fuin_session::Writes;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::{Tool, Toolset, toolsets};

const INTRODUCTION: &str = "\
# Tool reference

Written by `fuin mcp --reference > docs/tools.md`; a test fails when this page is out of date.
[The MCP server](mcp.md) explains results, refusals and `--writes`, and [Hosting](hosting.md) the tiers.
Mounts and an x402 catalogue add tools of their own.
";

/// Every built-in tool, in Markdown.
pub fn reference() -> String {
    let toolsets = toolsets::built_in();
    let mut page = format!("{INTRODUCTION}\n| Toolset | Loads | For |\n|---|---|---|\n");
    for Toolset { name, about, is_default, .. } in &toolsets {
        let loads = if *is_default { "by default" } else { "on request" };
        page += &format!("| [`{name}`](#{name}) | {loads} | {} |\n", cell(about));
    }
    for toolset in &toolsets {
        page += &format!("\n## {}\n", toolset.name);
        page.extend(toolset.fixed.iter().map(|tool| section(tool)));
    }
    page
}

/// Every built-in tool with its whole schemas, from which the typed clients are generated.
pub fn schemas() -> Value {
    let toolsets = toolsets::built_in();
    let tools = toolsets.iter().flat_map(|toolset| &toolset.fixed).map(|tool| {
        let mut definition = json!(tool.full_definition());
        definition["toolset"] = tool.category.as_str().into();
        definition
    });
    json!({"tools": Value::from_iter(tools)})
}

fn section(tool: &Tool) -> String {
    let definition = tool.full_definition();
    let mut needs = format!("Tier `{}`.", tool.lowest_tier());
    for (applies, need) in [
        (tool.writes != Writes::None, format!(" Needs `--writes {}`.", tool.writes)),
        (tool.sandbox_only, " Sandbox only.".into()),
        (tool.needs_confirmation(), " Asks the human to confirm.".into()),
    ] {
        needs += if applies { &need } else { "" };
    }
    let mut text = format!(
        "\n### `{}`\n\n{}\n\n{needs}\n",
        tool.name,
        definition.description.as_deref().unwrap_or_default()
    );
    let arguments = rows("", &definition.input_schema);
    if !arguments.is_empty() {
        text += &format!("\n| Argument | Type | |\n|---|---|---|\n{arguments}");
    }
    let reply =
        definition.output_schema.as_ref().and_then(|schema| schema.get("properties")?.as_object());
    if let Some(fields) = reply.filter(|fields| !fields.is_empty()) {
        let names: Vec<_> = fields.keys().map(|name| format!("`{name}`")).collect();
        text += &format!("\nReturns {}.\n", names.join(", "));
    }
    text
}

/// A row for each property, and for each of theirs.
fn rows(prefix: &str, schema: &JsonObject) -> String {
    let required = schema.get("required").and_then(Value::as_array);
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let each = properties.map(|(name, property)| {
        let need = if required.is_some_and(|names| names.iter().any(|it| it == name)) {
            ", required"
        } else {
            ""
        };
        let about = cell(property["description"].as_str().unwrap_or_default());
        let (inner, joint) = if property["items"].is_object() {
            (&property["items"], "[].")
        } else {
            (property, ".")
        };
        let nested = inner.as_object().map(|inner| rows(&format!("{prefix}{name}{joint}"), inner));
        format!(
            "| `{prefix}{name}` | {}{need} | {about} |\n{}",
            kind(property),
            nested.unwrap_or_default()
        )
    });
    each.collect()
}

fn kind(schema: &Value) -> String {
    let either = |mut kinds: Vec<String>| {
        kinds.dedup();
        kinds.join(" or ")
    };
    if let Some(branches) = crate::schema::branches(schema) {
        either(branches.iter().map(kind).collect())
    } else if let Some(values) = schema["enum"].as_array() {
        either(values.iter().map(|value| format!("`{value}`")).collect())
    } else if let Some(value) = schema.get("const") {
        format!("`{value}`")
    } else if schema["items"].is_object() {
        format!("list of {}", kind(&schema["items"]))
    } else {
        schema["type"].as_str().unwrap_or("any").into()
    }
}

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}
