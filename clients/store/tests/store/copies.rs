use super::*;
use fuin_store::{Merged, Record};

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
    assert_eq!(store.export(&remote.file("monday")).unwrap(), 2);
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
fn a_copy_from_before_a_rotation_opens_with_the_old_key_and_mends_a_record() {
    let (home, mut store) = Home::new();
    let (id, old) = (save(&mut store, "note", &[]), store.master_key().unwrap());
    store.export(&home.file("copy")).unwrap();
    store.rotate().unwrap();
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
