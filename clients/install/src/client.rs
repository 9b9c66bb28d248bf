//! The MCP clients, and where and how each keeps its servers.

use std::{env, path::PathBuf, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Server, codex, json, yaml};
use fuin_session::{Code, Error, Result, text::quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Cline,
    Continue,
}

impl Client {
    pub const ALL: [Self; 7] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Vscode,
        Self::Codex,
        Self::Cline,
        Self::Continue,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Cline => "Cline",
            Self::Continue => "Continue",
        }
    }

    /// A whole config file that holds this server alone, for a person to paste.
    pub fn config(self, server: &Server) -> Result<String> {
        self.merge("", server).map_err(Error::internal)
    }

    /// `text` with the server added or updated. An error never quotes the file.
    pub(super) fn merge(self, text: &str, server: &Server) -> Result<String, String> {
        match self {
            Self::ClaudeCode => json::merge(text, "mcpServers", Some("stdio"), server),
            Self::Vscode => json::merge(text, "servers", Some("stdio"), server),
            Self::ClaudeDesktop | Self::Cursor | Self::Cline => {
                json::merge(text, "mcpServers", None, server)
            }
            Self::Codex => codex::merge(text, server),
            Self::Continue => yaml::merge(text, server),
        }
    }

    /// The project's file, for a client that has one, and otherwise the user's.
    pub(super) fn file(self, server: &str, global: bool) -> Result<PathBuf> {
        let under = |folder: Option<PathBuf>, path: &str| {
            let missing = || Error::new(Code::NoHome, "There is no home folder. Pass --file.");
            Ok(folder.ok_or_else(missing)?.join(path))
        };
        let either =
            |path: &str| if global { under(dirs::home_dir(), path) } else { Ok(path.into()) };
        match self {
            Self::ClaudeCode if global => Err(Error::invalid(
                "Claude Code keeps rewriting its user-wide file, so Fuin leaves it alone. Leave out \
                 --global, or give the entry from --dry-run to `claude mcp add-json --scope user`.",
            )),
            Self::ClaudeCode => Ok(".mcp.json".into()),
            Self::ClaudeDesktop => {
                let packaged = dirs::data_local_dir().and_then(|local| packaged_claude(&local));
                under(packaged.or_else(dirs::config_dir), "Claude/claude_desktop_config.json")
            }
            Self::Cursor => either(".cursor/mcp.json"),
            Self::Vscode if global => under(dirs::config_dir(), "Code/User/mcp.json"),
            Self::Vscode => Ok(".vscode/mcp.json".into()),
            Self::Codex => match env::var_os("CODEX_HOME").filter(|path| !path.is_empty()) {
                Some(folder) => under(Some(folder.into()), "config.toml"),
                None => under(dirs::home_dir(), ".codex/config.toml"),
            },
            Self::Cline => under(dirs::home_dir(), ".cline/data/settings/cline_mcp_settings.json"),
            Self::Continue => either(&format!(".continue/mcpServers/{server}.yaml")),
        }
    }
}

/// What Claude Desktop sees as its roaming folder when Windows installed it as an MSIX package.
fn packaged_claude(local: &std::path::Path) -> Option<PathBuf> {
    let roaming = local.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming");
    roaming.join("Claude").is_dir().then_some(roaming)
}

/// `vscode`, `vs-code` and `VS Code` are one client.
impl FromStr for Client {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = |text: &str| text.replace([' ', '-', '_'], "").to_ascii_lowercase();
        let found = Self::ALL.into_iter().find(|it| letters(it.title()) == letters(text.trim()));
        found.ok_or_else(|| {
            let known = "claude-code, claude-desktop, cursor, vscode, codex, cline or continue";
            Error::invalid(format!("{} is not a client. Choose {known}.", quoted(text)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packaged_claude_desktop_has_a_config_folder_of_its_own() {
        let local = tempfile::tempdir().unwrap();
        assert_eq!(packaged_claude(local.path()), None);

        let roaming = local.path().join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming");
        std::fs::create_dir_all(roaming.join("Claude")).unwrap();
        assert_eq!(packaged_claude(local.path()), Some(roaming));
    }
}
