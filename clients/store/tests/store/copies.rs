use super::*;
use fuin_store::{MasterKey, Merged, Record};

fn as_it_is(record: Record) -> fuin_store::Result<Content> {
    Ok(record.content)
}

fn twin(store: &mut Store) -> (Home, Store) {
    let home = Home::empty();
    Store::install_key(home.path(), &store.master_key().unwrap(), false).unwrap();
    let store = home.open();
    (home, store)
}

#[test]
fn a_copy_holds_only_ciphertext_and_merges_by_revision() {
    let (remote, (_home, mut store)) = (Home::empty(), Home::new());
    let (_other, mut other) = twin(&mut store);
    let [doomed, _] = ["doomed", "lasting"].map(|label| save(&mut store, label, &["secret-tag"]));
    assert_eq!(store.export(&remote.file("monday")).unwrap().records, 2);
    store.delete(Kind::Data, &doomed).unwrap();
    store.export(&remote.file("tuesday")).unwrap();

    assert!(!remote.holds(b"lasting") && !remote.holds(b"secret-tag"));
    refusal(store.export(&remote.file("monday")), "FileExists");
    let mut import = |name| other.import(&remote.file(name), None, as_it_is).unwrap();
    assert_eq!(import("monday"), Merged { added: 2, replaced: 0, kept: 0 });
    assert_eq!(import("tuesday"), Merged { added: 0, replaced: 1, kept: 1 });
    assert_eq!(import("monday"), Merged { added: 0, replaced: 0, kept: 2 });
    assert_eq!(labels(&mut other, TagQuery::EVERYTHING), ["lasting"]);
}

#[test]
fn once_a_retired_key_is_removed_its_copy_needs_that_key_to_mend_a_record() {
    let (home, mut store) = Home::new();
    let (id, old) = (save(&mut store, "note", &[]), store.master_key().unwrap());
    store.export(&home.file("copy")).unwrap();
    fs::remove_file(store.rotate().unwrap().retired).unwrap();
    home.sql("store.db", "DELETE FROM bodies");
    refusal(store.fetch(Kind::Data, &id), "DecryptionFailed");

    refusal(store.import(&home.file("copy"), None, as_it_is), "WrongMasterKey");
    assert_eq!(store.import(&home.file("copy"), Some(old), as_it_is).unwrap().replaced, 1);
    assert_eq!(body(&mut store, &id), "body of note");
}

#[test]
fn a_changed_copy_imports_nothing() {
    let (home, mut store) = Home::new();
    let (_other, mut other) = twin(&mut store);
    let [_, second] = ["first", "second"].map(|label| save(&mut store, label, &[]));
    store.export(&home.file("copy")).unwrap();
    home.sql("copy", "UPDATE records SET deleted = 1 WHERE seq = 2");

    assert!(
        refusal(other.import(&home.file("copy"), None, as_it_is), "DecryptionFailed")
            .contains(&second)
    );
    assert_eq!(other.counts().unwrap().data, 0);
    refusal(other.import(&home.file("master.key"), None, as_it_is), "NotAStore");
    refusal(store.import(&home.file("store.db"), None, as_it_is), "InvalidRecord");
}

#[test]
fn a_copy_opens_after_any_number_of_rotations() {
    let (home, mut store) = Home::new();
    let id = save(&mut store, "note", &[]);
    store.export(&home.file("copy")).unwrap();
    store.delete(Kind::Data, &id).unwrap();
    store.purge().unwrap();
    (0..3).for_each(|_| drop(store.rotate().unwrap()));

    assert_eq!(store.import(&home.file("copy"), None, as_it_is).unwrap().added, 1);
    assert_eq!(body(&mut store, &id), "body of note");
}

#[test]
fn a_hosts_copy_brings_back_each_users_records_and_payer() {
    let (remote, (home, mut host)) = (Home::empty(), Home::new());
    let mut ana = Store::open(&home.file("users/ana")).unwrap();
    let id = save(&mut ana, "private", &[]);
    let only_pays = MasterKey::open(&home.file("users/bo")).unwrap();
    let exported = host.export(&remote.file("copy")).unwrap();
    assert_eq!((exported.records, exported.nested), (1, 2));
    assert!(!remote.holds(b"private") && !remote.holds(&*only_pays.payer_secret()));

    let (other, mut restored) = twin(&mut host);
    assert_eq!(restored.import(&remote.file("copy"), None, as_it_is).unwrap().added, 1);

    assert_eq!(restored.counts().unwrap().data, 0);
    assert_eq!(body(&mut Store::open(&other.file("users/ana")).unwrap(), &id), "body of private");
    let payer = MasterKey::open(&other.file("users/bo")).unwrap().payer_secret();
    assert_eq!(payer, only_pays.payer_secret());
}

#[test]
fn damage_to_a_users_part_of_a_copy_imports_nothing() {
    let (home, mut host) = Home::new();
    save(&mut host, "the host's", &[]);
    save(&mut Store::open(&home.file("users/ana")).unwrap(), "ana's", &[]);
    let (other, mut restored) = twin(&mut host);

    for (file, change) in [
        ("record", "UPDATE nested_records SET revision = 9"),
        ("name", "UPDATE nested_stores SET name = 'eve'"),
    ] {
        host.export(&home.file(file)).unwrap();
        home.sql(file, change);
        refusal(restored.import(&home.file(file), None, as_it_is), "DecryptionFailed");
    }
    assert_eq!(restored.counts().unwrap().data, 0);
    assert!(!other.file("users").exists());
}

#[test]
fn a_failed_import_leaves_an_empty_folder_without_a_master_key() {
    let (empty, (home, mut store)) = (Home::empty(), Home::new());
    save(&mut store, "note", &[]);
    let (copy, key) = (home.file("copy"), store.master_key().unwrap());
    store.export(&copy).unwrap();
    home.sql("copy", "UPDATE records SET revision = 9");

    refusal(Store::open_to_import(empty.path(), &copy, None), "MasterKeyMissing");
    refusal(Store::open_to_import(empty.path(), &copy, Some(&key)), "DecryptionFailed");
    refusal(Store::open_to_import(empty.path(), &home.file("master.key"), None), "NotAStore");

    assert_eq!(fs::read_dir(empty.path()).unwrap().count(), 0);
}
