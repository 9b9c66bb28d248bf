use std::{fs, path::PathBuf};

use fuin_io::sqlite::{self, Fault, Migration, Schema};
use rusqlite::Connection;
use tempfile::TempDir;

const CREATE: Migration = Migration::Sql("CREATE TABLE rows (n INTEGER)");
const DOUBLE: Migration = Migration::Code(|sql| sql.execute_batch("UPDATE rows SET n = n * 2"));
const FIRST: Schema = Schema::new(&[CREATE]);
const THIRD: Schema = Schema::new(&[CREATE, DOUBLE, Migration::Sql("UPDATE rows SET n = n + 1")]);

fn holding_five() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.db");
    let opened = sqlite::open(&path, &FIRST).unwrap();
    opened.connection.execute("INSERT INTO rows VALUES (5)", []).unwrap();
    (folder, path)
}

fn total(connection: &Connection) -> i64 {
    connection.query_row("SELECT ifnull(sum(n), 0) FROM rows", [], |row| row.get(0)).unwrap()
}

#[test]
fn many_first_openers_make_one_database() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/rows.db");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let opened = sqlite::open(&path, &FIRST).unwrap();
                let row = [if opened.created { 100 } else { 1 }];
                opened.connection.execute("INSERT INTO rows VALUES (?)", row).unwrap();
            });
        }
    });
    assert_eq!(total(&sqlite::open(&path, &FIRST).unwrap().connection), 107);
}

#[test]
fn missing_migrations_run_once_and_in_order() {
    let (_folder, path) = holding_five();
    for _ in 0..2 {
        assert_eq!(total(&sqlite::open(&path, &THIRD).unwrap().connection), 11);
    }
    let refused = sqlite::open(&path, &FIRST).unwrap_err();
    assert!(matches!(refused.fault, Fault::Newer { found: 3, known: 1 }), "{refused}");
}

#[test]
fn a_failed_migration_leaves_the_older_version_whole() {
    const BROKEN: Schema = Schema::new(&[CREATE, DOUBLE, Migration::Sql("DROP TABLE absent")]);
    let (_folder, path) = holding_five();
    assert!(matches!(sqlite::open(&path, &BROKEN).unwrap_err().fault, Fault::Sqlite(_)));
    assert_eq!(total(&sqlite::open(&path, &FIRST).unwrap().connection), 5);
}

#[test]
fn an_emptied_file_is_refused_unless_it_is_a_cache() {
    let (_folder, path) = holding_five();
    fs::write(&path, "").unwrap();
    for _ in 0..2 {
        assert!(matches!(sqlite::open(&path, &FIRST).unwrap_err().fault, Fault::Emptied));
    }
    assert!(sqlite::open_cache(&path, &FIRST).unwrap().created);
}

#[test]
fn another_applications_database_is_refused() {
    let (_folder, path) = holding_five();
    let refused = sqlite::open(&path, &FIRST.with_application_id(*b"Mine")).unwrap_err();
    assert!(matches!(refused.fault, Fault::Foreign), "{refused}");
}

#[test]
fn the_integrity_check_finds_an_overwritten_page() {
    let (_folder, path) = holding_five();
    let check = || sqlite::check_integrity(&sqlite::open(&path, &FIRST).unwrap().connection);
    check().unwrap();

    let mut bytes = fs::read(&path).unwrap();
    bytes[4096..].fill(0xff);
    fs::write(&path, bytes).unwrap();
    assert!(matches!(check(), Err(Fault::Damaged(_))));
}
