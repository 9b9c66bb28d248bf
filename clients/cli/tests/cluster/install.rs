use std::fs;

use fuin_tests::{cli, cli::Cli};
use serde_json::{Value, json};

fn with_bot() -> Cli {
    let fuin = cli!();
    fuin.json("key new bot");
    fuin
}

fn read(fuin: &Cli, file: &str) -> String {
    fs::read_to_string(fuin.folder().join(file)).unwrap()
}

#[test]
fn each_json_client_gets_an_entry_that_names_the_key() {
    let fuin = with_bot();
    for (client, file, section) in [
        ("claude-code", ".mcp.json", "mcpServers"),
        ("'Claude Desktop'", "claude_desktop_config.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("VS-Code", ".vscode/mcp.json", "servers"),
        ("cline", ".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    ] {
        let line = format!("install {client} --key bot --tools vault --writes none");
        let written = fuin.field(&line, "file");
        assert!(written.ends_with(file), "{written}");

        let config: Value = serde_json::from_str(&read(&fuin, &written)).unwrap();
        let entry = &config[section]["fuin"];
        let args = json!(["mcp", "--key", "bot", "--tools", "vault", "--writes", "none"]);
        assert_eq!(entry["args"], args);
        assert_eq!(entry["env"], json!({ "FUIN_HOME": fuin.home() }));
        assert!(fs::exists(entry["command"].as_str().unwrap()).unwrap());
        assert_eq!(fuin.json(&line)["changed"], false);
    }
}

#[test]
fn other_entries_comments_and_line_ends_stay() {
    let fuin = with_bot();
    let kept = ["// My servers", r#""other": { "command": "x" }, /* why */"#, r#""MINE": "1""#];
    let [first, other, mine] = kept;
    let ours = format!(r#""fuin": {{ "command": "old", "env": {{ {mine} }}, }},"#);
    let text = format!("\u{feff}{first}\r\n{{ \"servers\": {{\r\n{other}\r\n{ours}\r\n}} }}\r\n");
    fuin.write(".vscode/mcp.json", text);

    fuin.json("install vscode --key bot");

    let after = read(&fuin, ".vscode/mcp.json");
    assert!(kept.iter().all(|part| after.contains(part)), "{after}");
    assert!(after.contains(r#"["mcp", "--key", "bot"]"#) && !after.contains(r#""old""#), "{after}");
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
}

#[test]
fn codex_keeps_its_settings_and_comments() {
    let fuin = with_bot();
    let before = "# Mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\" # why\n";
    fuin.write(".codex/config.toml", before);
    fuin.json("install codex");
    let noted = read(&fuin, ".codex/config.toml").replace("[\"mcp\"]", "[\"mcp\"] # note");
    fuin.write(".codex/config.toml", noted);

    fuin.json("install codex --key bot");

    let after = read(&fuin, ".codex/config.toml");
    assert!(after.starts_with(&format!("{before}\n[mcp_servers.fuin]\ncommand = ")), "{after}");
    assert!(after.contains("args = [\"mcp\", \"--key\", \"bot\"] # note\n"), "{after}");
    assert!(after.contains("[mcp_servers.fuin.env]\nFUIN_HOME = "), "{after}");
}

#[test]
fn continue_keeps_what_the_user_added() {
    let (fuin, file) = (with_bot(), ".continue/mcpServers/fuin.yaml");
    fuin.json("install continue");
    let edited = read(&fuin, file).replace("[\"mcp\"]", "[\"mcp\"] # note")
        + "    cwd: /work\n  - name: other\n    args: [\"x\"]\n";
    fuin.write(file, &edited);

    fuin.json("install continue --key bot");

    assert!(edited.starts_with("name: \"fuin\"\nversion: 0.0.1\nschema: v1\nmcpServers:\n"));
    assert_eq!(read(&fuin, file), edited.replace("[\"mcp\"]", r#"["mcp","--key","bot"]"#));
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_other_entry() {
    let fuin = with_bot();
    let before = r#"{"mcpServers": {"other": {"env": {"TOKEN": "hunter2"}}}}"#;
    fuin.write(".mcp.json", before);

    let shown = fuin.text("install claude-code --key bot --dry-run");

    assert!(shown.contains("\"bot\"") && !shown.contains("hunter2"), "{shown}");
    assert_eq!(read(&fuin, ".mcp.json"), before);
}

#[test]
fn a_file_that_cannot_be_edited_is_left_as_it_was() {
    let fuin = with_bot();
    for (client, before, why) in [
        ("cursor", "{\n\"token\": hunter2 !", "line 2 is not JSON"),
        ("cursor", r#"{"mcpServers": ["hunter2"]}"#, "`mcpServers` is not an object"),
        ("cursor", r#"{"mcpServers": {"fuin": {"url": "hunter2"}}}"#, "is a remote server"),
        ("codex", "a = 1\ntoken = hunter2", "line 2 is not TOML"),
        ("continue", "name: hunter2\n", "Fuin did not write this entry"),
    ] {
        fuin.write("config", before);
        let message =
            fuin.refused(&format!("install {client} --file config"), "InvalidClientConfig");
        assert!(message.contains(why) && !message.contains("hunter2"), "{message}");
        assert_eq!(read(&fuin, "config"), before);
    }
}

#[test]
fn a_url_with_a_key_and_a_missing_key_are_refused() {
    let mut fuin = with_bot();
    fuin.refused("install cursor --key nobody", "KeyNotFound");
    fuin.refused("install cursor --url https://rpc.invalid/?api-key=hunter2", "SecretInUrl");
    assert!(!fuin.folder().join(".cursor").exists());

    let args = &fuin.json("install cursor --url devnet")["server"]["args"];
    assert_eq!(*args, json!(["mcp", "--url", "devnet"]));

    fuin.set_env("FUIN_RELAYER_URL", "https://me:hunter2@relay.invalid");
    fuin.refused("install cursor", "SecretInUrl");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_the_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let fuin = with_bot();
    let real = fuin.write("dotfiles/mcp.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, fuin.folder().join(".mcp.json")).unwrap();

    fuin.json("install claude-code");

    assert!(fuin.folder().join(".mcp.json").is_symlink());
    assert!(read(&fuin, "dotfiles/mcp.json").contains("mcpServers"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
