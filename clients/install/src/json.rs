//! Config files in JSON, with or without comments.

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};

use super::Server;

/// Sets the server's own fields under `section`. What else the user put in the entry stays.
pub fn merge(
    text: &str,
    section: &str,
    transport: Option<&str>,
    server: &Server,
) -> Result<String, String> {
    let root = CstRootNode::parse(text, &ParseOptions::default())
        .map_err(|cause| format!("line {} is not JSON", cause.line_display()))?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let entry = object(&object(&top, section)?, &server.name)?;
    if entry.get("url").is_some() {
        return Err(format!("`{}` is a remote server. Choose another --name", server.name));
    }
    if let Some(transport) = transport {
        set(&entry, "type", transport.into());
    }
    set(&entry, "command", server.command.as_str().into());
    set(&entry, "args", server.args.clone().into());
    let env = object(&entry, "env")?;
    for (name, value) in &server.env {
        set(&env, name, value.as_str().into());
    }
    Ok(root.to_string())
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(name).ok_or_else(|| format!("`{name}` is not an object"))
}

fn set(object: &CstObject, name: &str, value: CstInputValue) {
    match object.get(name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    }
}
