use std::fs;

use fuin_io::files;

#[test]
fn a_new_file_is_private_and_is_never_created_over_another() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys/one");

    assert!(files::create(&path, b"first").unwrap());
    assert!(!files::create(&path, b"second").unwrap());
    assert_eq!(fs::read(&path).unwrap(), b"first");

    files::replace(&path, b"third").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"third");
    assert_eq!(files::exposed_mode(&path).unwrap(), None);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn text_loses_its_byte_order_mark_and_other_bytes_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("text");
    assert_eq!(files::read_text(&path).unwrap(), None);

    fs::write(&path, "\u{feff}hello").unwrap();
    assert_eq!(files::read_text(&path).unwrap().unwrap(), "hello");

    for (content, why) in [(vec![0xff, 0xfe], "UTF-8"), (vec![b' '; 2 << 20], "1 MB")] {
        fs::write(&path, content).unwrap();
        assert!(files::read_text(&path).unwrap_err().to_string().contains(why));
    }
}
