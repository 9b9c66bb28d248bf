use std::thread;

use fuin_store::{KeyExport, MasterKey, WrappedKey};

use super::*;

#[test]
fn racing_first_uses_agree_on_one_key() {
    let home = Home::empty();
    let ids: Vec<String> = thread::scope(|scope| {
        let racers: Vec<_> =
            (0..8).map(|_| scope.spawn(|| save(&mut home.open(), "note", &[]))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    for id in ids {
        assert_eq!(body(&mut home.open(), &id), "body of note");
    }
}

#[cfg(unix)]
#[test]
fn a_key_that_others_can_read_is_refused_with_the_fix() {
    use std::os::unix::fs::PermissionsExt;

    let (home, _store) = Home::new();
    for name in ["master.key", "store.db"] {
        assert_eq!(home.file(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    fs::set_permissions(home.file("master.key"), fs::Permissions::from_mode(0o640)).unwrap();
    assert!(refusal(Store::open(home.path()), "MasterKeyExposed").contains("chmod 600"));
    refusal(MasterKey::open(home.path()), "MasterKeyExposed");
}

#[test]
fn a_lost_key_is_not_replaced_and_only_the_right_one_restores_it() {
    let (home, mut store) = Home::new();
    let (id, key) = (save(&mut store, "note", &[]), store.master_key().unwrap());
    fs::remove_file(home.file("master.key")).unwrap();

    refusal(Store::open(home.path()), "MasterKeyMissing");
    refusal(MasterKey::open(home.path()), "MasterKeyMissing");
    let stranger = Home::new().1.master_key().unwrap();
    refusal(Store::install_key(home.path(), &stranger, true), "WrongMasterKey");

    Store::install_key(home.path(), &key, false).unwrap();
    assert_eq!(body(&mut home.open(), &id), "body of note");
}

#[test]
fn a_wrong_key_is_refused_and_can_be_put_right() {
    let ((home, mut store), (other, _)) = (Home::new(), Home::new());
    let (id, key) = (save(&mut store, "note", &[]), store.master_key().unwrap());
    fs::copy(other.file("master.key"), home.file("master.key")).unwrap();

    assert!(refusal(Store::open(home.path()), "WrongMasterKey").contains(&key.fingerprint()));
    Store::install_key(home.path(), &key, true).unwrap();
    assert_eq!(body(&mut home.open(), &id), "body of note");
}

#[test]
fn rotation_keeps_the_records_and_the_payer_and_shuts_out_the_old_key() {
    let (home, mut store) = Home::new();
    let (id, before) = (save(&mut store, "note", &["t"]), store.master_key().unwrap());
    let old_file = fs::read(home.file("master.key")).unwrap();
    let mut already_open = home.open();

    assert_eq!((store.rotate().unwrap().records, store.rotate().unwrap().records), (1, 1));

    let after = MasterKey::open(home.path()).unwrap();
    assert_ne!(after.fingerprint(), before.fingerprint());
    assert_eq!(after.payer_secret(), before.payer_secret());
    let later = save(&mut already_open, "later", &[]);
    assert_eq!(body(&mut already_open, &id), "body of note");
    assert_eq!(body(&mut home.open(), &later), "body of later");
    home.write_private("master.key", old_file);
    refusal(Store::open(home.path()), "WrongMasterKey");
}

#[test]
fn replacing_a_key_needs_consent_and_keeps_the_records_and_the_old_payer() {
    let (home, mut store) = Home::new();
    let (id, old) = (save(&mut store, "note", &[]), store.master_key().unwrap());
    let new = Home::new().1.master_key().unwrap();

    refusal(Store::install_key(home.path(), &new, false), "MasterKeyExists");
    let retired = Store::install_key(home.path(), &new, true).unwrap().retired.unwrap();

    assert_eq!(MasterKey::open(home.path()).unwrap().payer_secret(), new.payer_secret());
    assert_eq!(body(&mut home.open(), &id), "body of note");
    let Ok(KeyExport::Plain(kept)) = KeyExport::read(&retired) else { panic!("a plain key") };
    assert_eq!(kept.payer_secret(), old.payer_secret());
}

#[test]
fn a_backup_of_a_rotated_key_brings_back_the_payer() {
    let (home, mut store) = Home::new();
    store.rotate().unwrap();
    let key = store.master_key().unwrap();
    refusal(WrappedKey::new(&key, "short"), "WeakPassphrase");

    let wrapped = WrappedKey::new(&key, "long enough").unwrap();
    wrapped.save(&home.file("backup")).unwrap();
    refusal(wrapped.save(&home.file("backup")), "FileExists");

    let Ok(KeyExport::Wrapped(read)) = KeyExport::read(&home.file("backup")) else { panic!() };
    let restored = read.open("long enough").unwrap();
    assert_eq!(restored.fingerprint(), key.fingerprint());
    assert_eq!(restored.payer_secret(), key.payer_secret());
}

#[cfg(unix)]
#[test]
fn a_linked_key_is_rotated_where_it_lives_and_leaves_no_key_in_the_home() {
    let (stick, (home, mut store)) = (Home::empty(), Home::new());
    let id = save(&mut store, "note", &[]);
    fs::rename(home.file("master.key"), stick.file("usb.key")).unwrap();
    std::os::unix::fs::symlink(stick.file("usb.key"), home.file("master.key")).unwrap();
    store.export(&stick.file("copy")).unwrap();

    let retired = store.rotate().unwrap().retired;

    assert!(home.file("master.key").is_symlink());
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 2);
    assert_eq!(retired.parent().unwrap(), stick.path().canonicalize().unwrap());
    assert_eq!(body(&mut home.open(), &id), "body of note");
    assert_eq!(store.import(&stick.file("copy"), None, |it| Ok(it.content)).unwrap().kept, 1);
}
