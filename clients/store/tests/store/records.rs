use fuin_store::MAX_BODY_BYTES;

use super::*;

#[test]
fn a_record_comes_back_as_it_was_stored() {
    let (home, mut store) = Home::new();
    let content = Content::new(" Päivä 1 ", &["Q3", " q3 ", "資料"], *b"\0\xff\r\n").unwrap();
    let id = store.insert(Kind::Data, &content).unwrap().id;

    let record = home.open().fetch(Kind::Data, &format!(" {}\n", id.to_uppercase())).unwrap();
    assert_eq!(record.content.label(), "Päivä 1");
    assert_eq!(record.content.tags(), ["Q3", "資料"]);
    assert_eq!(record.content.body(), b"\0\xff\r\n");
    refusal(store.fetch(Kind::Strategy, &id), "RecordNotFound");
}

#[test]
fn limits_hold_exactly() {
    let (_home, mut store) = Home::new();
    let tags: Vec<String> = (10..43).map(|n| format!("{n}{}", "é".repeat(62))).collect();
    let tags: Vec<&str> = tags.iter().map(String::as_str).collect();
    let largest = Content::new("l", &tags[..32], vec![7; MAX_BODY_BYTES]).unwrap();
    let id = store.insert(Kind::Data, &largest).unwrap().id;
    assert_eq!(store.fetch(Kind::Data, &id).unwrap().content, largest);

    refusal(Content::new("l", &[], vec![7; MAX_BODY_BYTES + 1]), "RecordTooLarge");
    let long = "x".repeat(65);
    for (label, tags, message) in [
        ("l", &tags[..], "There are 33 tags, and the limit is 32."),
        ("l", &["a", &long], "Tag 2 has 65 characters, and the limit is 64."),
        ("l", &[" "], "Tag 1 is empty."),
        ("\x1b[2J", &[], "The label holds a line break or a control character."),
    ] {
        assert_eq!(refusal(Content::new(label, tags, ""), "InvalidRecord"), message);
    }
}

#[test]
fn tags_match_in_any_letter_case_and_either_accent_form() {
    let (_home, mut store) = Home::new();
    save(&mut store, "found", &["DeFi", "Straße", "café", "ΟΔΟΣ"]);
    save(&mut store, "other", &["cafe"]);

    for tag in ["defi", " DEFI ", "STRASSE", "CAFE\u{301}", "οδος"] {
        assert_eq!(labels(&mut store, TagQuery::all(&[tag]).unwrap()), ["found"], "{tag}");
    }
}

#[test]
fn a_search_wants_all_tags_or_any() {
    let (_home, mut store) = Home::new();
    save(&mut store, "both", &["a", "b"]);
    save(&mut store, "one", &["b"]);
    save(&mut store, "none", &[]);

    assert_eq!(labels(&mut store, TagQuery::all(&["a", "b"]).unwrap()), ["both"]);
    assert_eq!(labels(&mut store, TagQuery::any(&["a", "b"]).unwrap()), ["one", "both"]);
    assert_eq!(labels(&mut store, TagQuery::any(&[""; 0]).unwrap()), ["none", "one", "both"]);
}

#[test]
fn pages_miss_and_repeat_nothing_while_records_arrive() {
    let (_home, mut store) = Home::new();
    let saved: Vec<String> = (0..6).map(|_| save(&mut store, "note", &[])).collect();

    let (mut seen, mut cursor, mut pages) = (Vec::new(), None::<String>, 0);
    while pages == 0 || cursor.is_some() {
        let page = store.list(Kind::Data, Page::new(Some(2), cursor.as_deref()).unwrap()).unwrap();
        seen.extend(page.items.into_iter().map(|entry| entry.id));
        (cursor, pages) = (page.next, pages + 1);
        save(&mut store, "newer", &[]);
    }
    seen.reverse();
    assert_eq!((seen, pages), (saved, 3));
    refusal(Page::new(Some(0), None), "InvalidRecord");
    refusal(Page::new(None, Some("next")), "InvalidRecord");
}

#[test]
fn an_update_from_a_stale_read_is_refused() {
    let (home, mut store) = Home::new();
    let id = save(&mut store, "first", &[]);
    let seen = store.fetch(Kind::Data, &id).unwrap().entry;

    home.open().update(&seen, &Content::new("l", &[], "winner").unwrap()).unwrap();
    refusal(store.update(&seen, &Content::new("l", &[], "loser").unwrap()), "RecordConflict");
    assert_eq!(body(&mut store, &id), "winner");
}

#[test]
fn a_deleted_record_can_be_restored_until_a_purge_wipes_it() {
    let (home, mut store) = Home::new();
    let (kept, id) = (save(&mut store, "kept", &[]), save(&mut store, "gone", &[]));

    store.delete(Kind::Data, &id).unwrap();
    refusal(store.fetch(Kind::Data, &id), "RecordNotFound");
    assert_eq!(labels(&mut store, TagQuery::EVERYTHING), ["kept"]);
    store.restore(Kind::Data, &id).unwrap();
    assert_eq!(body(&mut store, &id), "body of gone");

    store.delete(Kind::Data, &id).unwrap();
    let db = rusqlite::Connection::open(home.file("store.db")).unwrap();
    let head: Vec<u8> =
        db.query_row("SELECT head FROM records WHERE deleted", [], |row| row.get(0)).unwrap();
    assert!(home.holds(&head));
    assert_eq!(store.purge().unwrap(), 1);
    assert!(!home.holds(&head[..32]));
    refusal(store.restore(Kind::Data, &id), "RecordNotFound");
    assert_eq!(body(&mut store, &kept), "body of kept");
}

#[test]
fn the_disk_does_not_show_which_records_share_a_tag() {
    let (home, mut store) = Home::new();
    save(&mut store, "same-label", &["shared-tag"]);
    save(&mut store, "same-label", &["shared-tag"]);
    save(&mut store, "x", &["another", "set", "of", "tags"]);

    assert!(!home.holds(b"shared-tag") && !home.holds(b"same-label"));
    let db = rusqlite::Connection::open(home.file("store.db")).unwrap();
    let mut select = db.prepare("SELECT head FROM records").unwrap();
    let heads: Vec<Vec<u8>> =
        select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!(heads.iter().all(|head| head.len() == heads[0].len()));
    assert!(heads[0].windows(8).all(|run| heads[1].windows(8).all(|other| run != other)));
}

#[test]
fn swapped_ciphertexts_fail_to_decrypt_and_name_the_record() {
    let heads = "UPDATE records SET head = (SELECT head FROM old WHERE old.seq = 3 - records.seq);";
    let bodies = "UPDATE bodies SET body = (SELECT body FROM old WHERE old.seq = 3 - bodies.seq);";
    for swap in [heads, bodies, &format!("{heads}{bodies}")] {
        let (home, mut store) = Home::new();
        let ids = [save(&mut store, "one", &[]), save(&mut store, "two", &[])];
        let keep = "CREATE TEMP TABLE old AS SELECT * FROM records JOIN bodies USING (seq);";
        home.sql("store.db", &format!("{keep}{swap}"));

        for id in ids {
            assert!(refusal(store.fetch(Kind::Data, &id), "DecryptionFailed").contains(&id));
        }
    }
}

#[test]
fn a_ciphertext_is_bound_to_its_kind_and_revision() {
    for (change, kind) in [("kind = 2", Kind::Strategy), ("revision = 2", Kind::Data)] {
        let (home, mut store) = Home::new();
        let id = save(&mut store, "note", &[]);
        home.sql("store.db", &format!("UPDATE records SET {change}"));
        refusal(store.fetch(kind, &id), "DecryptionFailed");
    }
}

#[test]
fn a_damaged_record_is_reported_hides_no_other_and_can_be_removed() {
    let (home, mut store) = Home::new();
    let (bad, good) = (save(&mut store, "bad", &["t"]), save(&mut store, "good", &["t"]));
    home.sql("store.db", "UPDATE records SET head = x'00' WHERE seq = 1");

    let found = store.search(Kind::Data, &TagQuery::all(&["t"]).unwrap(), Page::default()).unwrap();
    assert_eq!((found.items.len(), found.damaged), (1, vec![bad.clone()]));
    assert!(refusal(store.rotate(), "DecryptionFailed").contains(&bad));

    store.delete(Kind::Data, &bad).unwrap();
    store.purge().unwrap();
    assert_eq!(store.rotate().unwrap().records, 1);
    assert_eq!(body(&mut store, &good), "body of good");
}
