//! Continue's YAML, a file for each server.
//!
//! Fuin writes each value as JSON on one line, which YAML reads as it is. An update rewrites just
//! those lines, so the user's comments and other settings stay.

use serde_json::{Map, Value, json};

use super::Server;

pub fn merge(text: &str, server: &Server) -> Result<String, String> {
    let name = json!(server.name);
    let heading = format!("  - name: {name}");
    let blank = format!(
        "name: {name}\nversion: 0.0.1\nschema: v1\nmcpServers:\n{heading}\n    command: \"\"\n    \
         args: []\n    env: {{}}\n"
    );
    let text = if text.trim().is_empty() { &blank } else { text };
    let mut lines: Vec<String> = text.lines().map(Into::into).collect();

    let foreign = "Fuin did not write this entry. Delete the file, or choose another --name";
    let start = lines.iter().position(|line| line.starts_with(&heading)).ok_or(foreign)? + 1;
    let inside = |line: &&String| {
        line.starts_with("    ") || line.trim().is_empty() || line.trim().starts_with('#')
    };
    let length = lines[start..].iter().take_while(inside).count();
    let entry = &mut lines[start..start + length];

    update(entry, "command", |_| json!(server.command)).ok_or(foreign)?;
    update(entry, "args", |_| json!(server.args)).ok_or(foreign)?;
    update(entry, "env", |old| {
        let mut env = old.as_object().cloned().unwrap_or_else(Map::new);
        env.extend(server.env.iter().map(|(name, value)| (name.clone(), json!(value))));
        env.into()
    })
    .ok_or(foreign)?;
    Ok(lines.join("\n") + "\n")
}

/// Replaces the JSON value of `field`, and keeps any comment after it.
fn update(entry: &mut [String], field: &str, new: impl FnOnce(Value) -> Value) -> Option<()> {
    let prefix = format!("    {field}: ");
    let line = entry.iter_mut().find(|line| line.starts_with(&prefix))?;
    let rest = &line[prefix.len()..];
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let old = values.next()?.ok()?;
    *line = format!("{prefix}{}{}", new(old), &rest[values.byte_offset()..]);
    Some(())
}
