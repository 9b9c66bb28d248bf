use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use fuin_store::MasterKey;

use super::*;

const FOLDER: &str = "FUIN_CRASH_TEST_FOLDER";

/// Writes or rotates without end, and reports each step once it is done.
#[test]
#[ignore = "the process that the other tests here kill"]
fn victim() {
    let Ok(folder) = env::var(FOLDER) else { return };
    let mut store = Store::open(folder.as_ref()).unwrap();
    loop {
        if env::var_os("ROTATE").is_some() {
            store.rotate().unwrap();
            println!("\ndone");
        } else {
            let content = Content::new("note", &["t"], vec![7; 20_000]).unwrap();
            println!("\ndone {}", store.insert(Kind::Data, &content).unwrap().id);
        }
    }
}

/// Sends SIGKILL a little after the first step, and returns what the victim had reported by then.
fn kill(home: &Home, mode: &str, round: u64) -> Vec<String> {
    let mut victim = Command::new(env::current_exe().unwrap())
        .args(["--exact", "crashes::victim", "--ignored", "--nocapture"])
        .env(FOLDER, home.path())
        .env(mode, "1")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut done = lines.filter_map(|line| Some(line.strip_prefix("done")?.trim().to_owned()));
    let first = done.next().expect("the victim works");
    thread::sleep(Duration::from_micros(round * 700));
    victim.kill().unwrap();
    victim.wait().unwrap();
    std::iter::once(first).chain(done).collect()
}

fn assert_whole(store: &mut Store) -> usize {
    let entries = store.list(Kind::Data, Page::new(Some(500), None).unwrap()).unwrap().items;
    entries.iter().map(|entry| store.fetch(Kind::Data, &entry.id).unwrap()).count()
}

#[test]
fn a_kill_during_a_write_loses_nothing_that_was_confirmed() {
    let home = Home::empty();
    for round in 0..15 {
        for id in kill(&home, "WRITE", round) {
            assert_eq!(body(&mut home.open(), &id).len(), 20_000);
        }
    }
    assert!(assert_whole(&mut home.open()) >= 15);
}

#[test]
fn a_kill_during_a_rotation_keeps_every_record_and_the_payer() {
    let (home, mut store) = Home::new();
    let note = Content::new("note", &["t"], "body").unwrap();
    store.insert_all(Kind::Data, [&note; 10]).unwrap();
    let payer = store.master_key().unwrap().payer_secret();

    for round in 0..30 {
        kill(&home, "ROTATE", round);
        assert_eq!(MasterKey::open(home.path()).unwrap().payer_secret(), payer);
        assert_eq!(assert_whole(&mut home.open()), 10);
        assert!(!fs::read_to_string(home.file("master.key")).unwrap().contains("\"next\""));
    }
    store.rotate().unwrap();
    let files = fs::read_dir(home.path()).unwrap().map(|file| file.unwrap().path());
    let others = files.filter(|file| file.extension().is_none_or(|it| it != "retired"));
    assert_eq!(others.count(), 2, "no draft is left");
}

#[test]
fn a_rotation_cut_short_on_either_side_of_its_commit_is_finished_by_the_next_opener() {
    let (home, mut store) = Home::new();
    let id = save(&mut store, "note", &[]);
    let snapshot = || ["master.key", "store.db"].map(|name| fs::read(home.file(name)).unwrap());
    let before = snapshot();
    store.rotate().unwrap();
    let after = snapshot();
    let mut both: serde_json::Value = serde_json::from_slice(&before[0]).unwrap();
    both["next"] = serde_json::from_slice(&after[0]).unwrap();

    for [key, database] in [before, after] {
        let crashed = Home::empty();
        crashed.write_private("master.key", both.to_string());
        crashed.write_private("store.db", database);

        assert_eq!(body(&mut crashed.open(), &id), "body of note");
        assert_eq!(fs::read(crashed.file("master.key")).unwrap(), key);
    }
}

#[test]
fn writers_and_rotations_at_once_lose_nothing() {
    let (home, _) = Home::new();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..5).for_each(|_| drop(save(&mut home.open(), "note", &[]))));
            scope.spawn(|| (0..3).for_each(|_| _ = home.open().rotate().unwrap()));
        }
    });
    assert_eq!(assert_whole(&mut home.open()), 15);
}
