use std::{fs, io::Write, process::Stdio};

use fuin_sdk::{Keypair, Signer};
use fuin_tests::cli;

fn json_array(keypair: &Keypair) -> String {
    format!("{:?}", keypair.to_bytes()).replace(' ', "")
}

#[test]
fn a_new_key_is_listed_and_its_secret_is_never_printed() {
    let fuin = cli!();
    let made = fuin.text("key new Bot");
    let listed = fuin.json("key list");

    let saved = fs::read(fuin.home().join("keys/bot.json")).unwrap();
    let keypair =
        Keypair::try_from(&serde_json::from_slice::<Vec<u8>>(&saved).unwrap()[..]).unwrap();
    assert_eq!(listed["keys"][0]["address"], keypair.pubkey().to_string());
    assert!(made.contains(&keypair.pubkey().to_string()));
    assert!(!format!("{made}{listed}").contains(&keypair.to_base58_string()));
}

#[test]
fn a_name_is_never_reused_and_never_a_path() {
    let fuin = cli!();
    let address = fuin.field("key new bot", "address");

    assert!(fuin.refused("key new BOT", "KeyExists").contains(&address));
    for name in ["../bot", "a/b", ".bot", "'two words'", "''"] {
        fuin.refused(&format!("key new {name}"), "InvalidKeyName");
    }
    assert_eq!(fuin.json("key list")["keys"].as_array().unwrap().len(), 1);
}

#[test]
fn a_key_file_reads_the_same_however_it_was_saved() {
    let (fuin, keypair) = (cli!(), Keypair::new());
    let (array, base58) = (json_array(&keypair), keypair.to_base58_string());
    for saved in [
        array.clone(),
        format!("\u{feff}{array}\r\n"),
        array.replace(',', ",\r\n  "),
        format!("  {base58}\n\n"),
        format!("\"{base58}\""),
    ] {
        fuin.write("my key.json", &saved);
        let address = fuin.field("key import bot 'my key.json'", "address");
        assert_eq!(address, keypair.pubkey().to_string());
    }
}

#[test]
fn a_key_can_be_piped_in() {
    let (fuin, keypair) = (cli!(), Keypair::new());
    let mut command = fuin.command("key import bot");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(keypair.to_base58_string().as_bytes()).unwrap();

    assert!(child.wait().unwrap().success());
    assert_eq!(fuin.json("key list")["keys"][0]["address"], keypair.pubkey().to_string());
}

#[test]
fn a_bad_key_file_is_refused_with_its_cause_and_without_its_content() {
    let (fuin, keypair) = (cli!(), Keypair::new());
    let mismatched = [&keypair.to_bytes()[..32], &[9; 32]].concat();
    for (saved, cause) in [
        (keypair.pubkey().to_string(), "an address or a bare seed"),
        (format!("{mismatched:?}"), "two halves"),
        (format!("{:?}", &keypair.to_bytes()[..63]), "63 bytes"),
        (json_array(&keypair).replace(']', ""), "at line 1, column"),
    ] {
        fuin.write("key.json", &saved);
        let message = fuin.refused("key import bot key.json", "InvalidKey");
        assert!(message.contains(cause) && !message.contains(&saved[..20]), "{message}");
    }
    fuin.write("key.json", [0xff, 0xfe, b'[', 0]);
    assert!(fuin.refused("key import bot key.json", "Io").contains("UTF-8"));
}

#[test]
fn a_private_key_given_as_an_argument_is_refused_and_not_repeated() {
    let secret = Keypair::new().to_base58_string();
    let message = cli!().refused(&format!("key import bot {secret}"), "SecretInArgument");
    assert!(!message.contains(&secret));
}

#[cfg(unix)]
#[test]
fn a_saved_key_is_private_and_is_refused_once_it_is_not() {
    use std::os::unix::fs::PermissionsExt;
    let fuin = cli!();
    fuin.json("key new bot");
    let path = fuin.home().join("keys/bot.json");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    assert!(fuin.refused("key list", "KeyExposed").contains("chmod 600"));
}
