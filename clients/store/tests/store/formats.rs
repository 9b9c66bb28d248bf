//! The fixtures' root key is the bytes 0 to 31. Node's WebCrypto made `veilnet-wrapped.json`, and
//! the payer's secret below.

use fuin_store::{KeyExport, MasterKey};

use super::*;

const PAYER: &str = "9ce0af4e37eefdfbc8c67c18a5d44208fbd0b47a4d87b34efefb728a63fb79da";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures/store-v1").join(name)
}

fn stored() -> Home {
    let home = Home::empty();
    for name in ["master.key", "store.db"] {
        home.write_private(name, fs::read(fixture(name)).unwrap());
    }
    home
}

#[test]
fn the_stored_key_and_database_open() {
    let home = stored();
    let mut store = home.open();
    let hits = store.search(Kind::Data, &TagQuery::all(&["FIXTURE"]).unwrap(), Page::default());

    assert_eq!(body(&mut store, &hits.unwrap().items[0].entry.id), "Version 1 of the store.");
    assert_eq!(hex::encode(store.master_key().unwrap().payer_secret()), PAYER);
}

#[test]
fn newer_formats_are_refused() {
    let home = stored();
    home.sql("store.db", "PRAGMA user_version = 2");
    assert!(refusal(Store::open(home.path()), "NewerFormat").contains("Upgrade Fuin"));

    let key = home.write_private("master.key", r#"{"version": 2, "keys": []}"#);
    refusal(MasterKey::open(home.path()), "NewerFormat");
    refusal(KeyExport::read(&key), "NewerFormat");
}

#[test]
fn a_key_wrapped_by_webcrypto_in_veilnets_format_opens() {
    let Ok(KeyExport::Wrapped(wrapped)) = KeyExport::read(&fixture("veilnet-wrapped.json")) else {
        panic!("a wrapped key")
    };
    assert_eq!(
        hex::encode(wrapped.open("pässphrase of the fixture").unwrap().payer_secret()),
        PAYER
    );
}

#[test]
fn a_wrong_passphrase_and_an_endless_iteration_count_are_refused() {
    let text = fs::read_to_string(fixture("veilnet-wrapped.json")).unwrap();
    let home = Home::empty();
    let with = |count| KeyExport::read(&home.write_private("key", text.replace("600000", count)));

    let Ok(KeyExport::Wrapped(wrapped)) = with("10") else { panic!("a wrapped key") };
    refusal(wrapped.open("a guess"), "WrongPassphrase");
    assert!(refusal(with("4000000000"), "MasterKeyMalformed").contains("iterations"));
}

#[test]
fn veilnets_key_file_opens_as_a_windows_editor_saves_it() {
    let root = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
    let home = Home::empty();
    let read = |root: &str| {
        let fields = format!("\"masterKey\": \"{root}\",\r\n\"version\": 1, \"address\": \"0x00\"");
        KeyExport::read(&home.write_private("key", format!("\u{feff}{{\r\n{fields}}}\r\n")))
    };

    let Ok(KeyExport::Plain(key)) = read(root) else { panic!("a plain key") };
    assert_eq!(hex::encode(key.payer_secret()), PAYER);
    assert!(!refusal(read(&root[4..]), "MasterKeyMalformed").contains(&root[4..]));
}

#[test]
fn a_stored_copy_of_a_hosts_stores_is_imported() {
    let home = stored();

    let merged = home.open().import(&fixture("host-copy.db"), None, |it| Ok(it.content)).unwrap();

    let mut user = Store::open(&home.file("users/one")).unwrap();
    assert_eq!((merged.added, labels(&mut user, TagQuery::EVERYTHING)), (1, vec!["note".into()]));
}
