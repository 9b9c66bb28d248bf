//! Codex's `config.toml`.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::Server;

/// Sets the server's own fields. What else the user put in its table stays.
pub fn merge(text: &str, server: &Server) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|cause: TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {} is not TOML", before.split('\n').count())
    })?;
    let entry = table(table(document.as_table_mut(), "mcp_servers")?, &server.name)?;
    if entry.contains_key("url") {
        return Err(format!("`{}` is a remote server. Choose another --name", server.name));
    }
    set(entry, "command", server.command.as_str().into());
    set(entry, "args", Array::from_iter(&server.args).into());
    let env = table(entry, "env")?;
    for (name, value) in &server.env {
        set(env, name, value.into());
    }
    Ok(document.to_string())
}

fn table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(name) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    let found = parent.get_mut(name).and_then(Item::as_table_like_mut);
    found.ok_or_else(|| format!("`{name}` is not a table"))
}

/// Keeps the comments above and beside a value that is there already.
fn set(table: &mut dyn TableLike, name: &str, mut value: Value) {
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(name, Item::Value(value))),
    }
}
