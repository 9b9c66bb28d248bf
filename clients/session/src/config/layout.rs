//! Where each setting belongs. A setting in the wrong place would silently not apply.
//!
//! The feature that reads a section refuses the keys in it that it does not know.

use toml::Table;

const TOP_LEVEL: [&str; 2] = ["version", "cluster"];

const SECTIONS: &[&str] =
    &["authorities", "dashboard", "guardians", "mcp", "programs", "rpc", "sandbox", "x402"];

/// Sections whose keys are the names of clusters.
const BY_CLUSTER: [&str; 3] = ["authorities", "guardians", "programs"];

/// Settings that bound money, each with its section. A line added at the end of the file lands in
/// the last section, which the command at hand may never read.
const SAFETY_SETTINGS: [(&str, &str); 4] = [
    ("cluster", ""),
    ("max_per_call", "x402"),
    ("max_per_day", "x402"),
    ("max_priority_fee", "rpc"),
];

pub(super) fn check(config: &Table) -> Result<(), String> {
    for (name, value) in config.iter().filter(|(name, _)| !TOP_LEVEL.contains(&name.as_str())) {
        let Some(section) = value.as_table() else {
            return Err(format!(
                "`{name}` is not a setting. Only `version` and `cluster` stand above the sections."
            ));
        };
        if !SECTIONS.contains(&name.as_str()) {
            let known = SECTIONS.join(", ");
            return Err(format!("[{name}] is not a section. They are, in lower case: {known}."));
        }
        let miscased = section.keys().find(|key| key.contains(char::is_uppercase));
        if let Some(key) = miscased.filter(|_| BY_CLUSTER.contains(&name.as_str())) {
            return Err(format!("in `{name}`: write the cluster `{key}` in lower case."));
        }
        check_places(name, section)?;
    }
    Ok(())
}

fn check_places(path: &str, section: &Table) -> Result<(), String> {
    for (key, value) in section {
        let setting = SAFETY_SETTINGS.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        match (value.as_table(), setting) {
            // A mounted server's variables have names of their own.
            (Some(_), _) if key == "env" => {}
            (Some(inner), _) => check_places(&format!("{path}.{key}"), inner)?,
            (None, Some(&(name, home))) if (name, home) != (key, path) => {
                let place = if home.is_empty() {
                    "above the sections".into()
                } else {
                    format!("under [{home}]")
                };
                return Err(format!(
                    "`{key}` under [{path}] has no effect. Write `{name}` {place}."
                ));
            }
            (None, _) => {}
        }
    }
    Ok(())
}
