//! A home in the first stored format still opens, and a newer one is refused.

use std::path::Path;

use fuin_sdk::{Keypair, Signer};
use fuin_session::{Home, Key, Network, config::Config, files, keys::Keys};
use fuin_tests::cli;

fn fixture() -> Home {
    Home::at(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures/home-v1"))
}

#[test]
fn a_config_of_the_first_format_opens() {
    let (config, devnet) =
        (Config::load(&fixture()).unwrap(), "devnet".parse::<Network>().unwrap());
    assert_eq!(config.network().unwrap(), devnet);
    let ids = config.programs(&devnet).unwrap();
    assert_eq!((ids.fuin, ids.dtf), (Some([1; 32].into()), Some([2; 32].into())));
}

/// No private key is committed, so the fixture's two key files are written here.
#[test]
fn keys_of_the_first_format_open() {
    let (fuin, bot, scout) = (cli!(), Keypair::new(), Keypair::new());
    fuin.write("fuin/keys/version", std::fs::read(fixture().join("keys/version")).unwrap());
    for (file, key) in
        [("bot.json".into(), &bot), (format!("made-by/{}/scout.json", bot.pubkey()), &scout)]
    {
        let content = format!("{:?}", key.to_bytes());
        files::create(&fuin.home().join("keys").join(file), content.as_bytes()).unwrap();
    }

    let found = Keys::under(&fuin.home()).find_sub_agent(&bot.pubkey(), "scout").unwrap();
    assert_eq!(found.as_ref().map(Key::address), Some(scout.pubkey()));
    assert_eq!(fuin.json("key list")["keys"][0]["address"], bot.pubkey().to_string());

    fuin.write("fuin/keys/version", "2\n");
    fuin.refused("key list", "NewerFormat");
    fuin.refused("key new other", "NewerFormat");
}
