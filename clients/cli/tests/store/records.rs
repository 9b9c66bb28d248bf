use super::*;

#[test]
fn an_agent_stores_finds_and_fetches_a_note_that_no_list_reveals() {
    let desk = Desk::with_budget("1USD");
    let mut bot = Agent::new(&desk.fuin, "bot");
    let text = "line one\r\n\u{1b}[2Jline two";
    let id = bot.ok("data_store", json!({"label": "Thesis", "data": text, "tags": ["DeFi", "q3"]}))
        ["id"]
        .clone();
    bot.ok("data_store", json!({"label": "Other", "data": "x", "tags": ["q3"]}));

    assert_eq!(bot.ok("data_fetch", json!({"id": id}))["data"], text);
    let mut found = |query| bot.ok("data_search", query)["records"].as_array().unwrap().len();
    assert_eq!(found(json!({"tags": ["defi", "Q3"]})), 1);
    assert_eq!(found(json!({"tags": ["defi", "Q3"], "matchAll": false})), 2);

    let first = bot.ok("data_list", json!({"limit": 1}));
    let second =
        bot.0.call("data_list", json!({"limit": 1, "cursor": first["nextCursor"]})).unwrap();
    assert_eq!((&second.data["records"][0]["id"], &second.data["nextCursor"]), (&id, &Value::Null));
    assert!(!format!("{second:?}").contains("Thesis") && !format!("{second:?}").contains("DeFi"));

    bot.ok("data_delete", json!({"id": id}));
    bot.refused("data_fetch", json!({"id": id}), "RecordNotFound");
    bot.refused(
        "data_store",
        json!({"label": "l", "data": "x".repeat((1 << 20) + 1)}),
        "RecordTooLarge",
    );
    bot.ok("data_store", json!({"label": "l", "data": "x".repeat(1 << 20)}));
}

#[test]
fn no_label_tag_or_parameter_reaches_the_disk_or_the_log() {
    let desk = Desk::with_budget("100USD");
    let mut server = desk.fuin.command("mcp --key bot --tools all");
    let log = fs::File::create(desk.fuin.home().join("server.log")).unwrap();
    server.env("FUIN_LOG", "trace").stderr(log);
    let mut bot = Agent(fuin_mcp::Client::spawn(&mut server).unwrap());

    bot.ok("data_store", json!({"label": "Quokka plan", "data": "Numbat", "tags": ["Wombat"]}));
    bot.ok("data_search", json!({"tags": ["wombat"]}));
    let params = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": "37.191919", "cadence": "weekly", "expiresAt": "2098-07-06"});
    let id = bot.ok("agent_create", json!({"kind": "dca", "params": params}))["id"].clone();
    assert_eq!(bot.ok("agent_run", json!({"id": id}))["outcome"], "traded");
    bot.refused(
        "agent_update",
        json!({"id": id, "params": {"toAsset": "Bilby"}}),
        "AssetNotListed",
    );

    assert!(!files_with(&desk.fuin.home(), id.as_str().unwrap()).is_empty());
    for secret in
        ["Quokka", "Numbat", "Wombat", "Bilby", "191919", "amountPerRun", "weekly", "2098-07"]
    {
        assert_eq!(files_with(&desk.fuin.home(), secret), [""; 0], "{secret}");
    }
}

#[test]
fn a_backup_and_a_copy_bring_everything_to_another_machine() {
    let (mut old, new) = (fuin_tests::cli!(), fuin_tests::cli!());
    let text = "\u{feff}Dear diary,\r\n";
    old.write("note.txt", text);
    let id = old.field("store put Diary note.txt --tag private", "id");
    let payer = |fuin: &Cli| fuin_payments::base_payer(&session(fuin)).unwrap().address;
    let address = payer(&old);
    old.json("store rotate");
    old.refused("store backup key.json", "NoPassphrase");
    old.set_env("FUIN_PASSPHRASE", "correct horse");
    old.json("store backup key.json");
    old.json("store export copy.fuin");

    let [key, copy] =
        ["key.json", "copy.fuin"].map(|name| old.folder().join(name).display().to_string());
    new.refused(&format!("store import '{copy}'"), "MasterKeyMissing");
    let typed = fs::File::open(new.write("passphrase", "\u{feff}correct horse\r\n")).unwrap();
    let import = new.command(&format!("store import-key '{key}' --replace")).stdin(typed).output();
    assert!(import.unwrap().status.success());
    assert_eq!(new.json(&format!("store import '{copy}'"))["added"], 1);

    new.json(&format!("store get {id} --out back.txt"));
    assert_eq!(fs::read_to_string(new.folder().join("back.txt")).unwrap(), text);
    assert_eq!(payer(&new), address);
    assert_eq!(new.json("store check")["intact"], 1);
}

#[test]
fn a_record_is_deleted_softly_and_purged_on_request() {
    let fuin = fuin_tests::cli!();
    fuin.write("binary", b"\xff\xfe");
    assert!(fuin.refused("store put Note binary", "Io").contains("base64"));
    let id = fuin.field("store put Note", "id");

    fuin.json(&format!("store delete {id}"));
    assert_eq!(fuin.json("store list --deleted")["records"][0]["id"], id);
    fuin.json(&format!("store restore {id}"));
    assert_eq!(fuin.json("store purge")["purged"], 0);
    fuin.json(&format!("store delete {id}"));
    assert_eq!(fuin.json("store purge")["purged"], 1);
    fuin.refused(&format!("store restore {id}"), "RecordNotFound");
}
