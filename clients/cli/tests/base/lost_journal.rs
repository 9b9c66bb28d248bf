//! A journal that is not whole stops payments, and never stops the guardian from stopping agents.

use std::{fs, path::Path};

use crate::{delegate, usdc};

const PAY: &str = "send 5USDC --to shop --key bot --idempotency-key";

#[test]
fn every_kind_of_loss_is_noticed_and_a_reset_carries_on() {
    let losses: [fn(&Path); 6] = [
        |home| fs::write(home.join("journal.db"), "").unwrap(),
        |home| fs::write(home.join("journal.db"), [7; 8192]).unwrap(),
        |home| fs::remove_file(home.join("journal.db")).unwrap(),
        |home| fs::rename(home.join("older"), home.join("journal.db")).unwrap(),
        |home| fs::remove_file(home.join("idempotency.key")).unwrap(),
        |home| {
            for name in ["journal.db", "idempotency.key", "idempotency.lock"] {
                fs::remove_file(home.join(name)).unwrap();
            }
        },
    ];
    for lose in losses {
        let fuin = delegate("--budget 100USD");
        fs::copy(fuin.home().join("journal.db"), fuin.home().join("older")).unwrap();
        fuin.json(&format!("{PAY} a"));
        lose(&fuin.home());

        for line in [&format!("{PAY} a"), "vault withdraw 1USDC --to shop", "journal check"] {
            assert!(fuin.refused(line, "JournalLost").contains("fuin journal reset"));
        }
        fuin.refused("journal reset", "ConfirmationNeeded");
        assert_eq!(usdc(&fuin, "shop"), "5");

        assert_eq!(fuin.json("journal reset --yes")["reset"], true);
        assert_eq!(fuin.json("journal reset --yes")["reset"], false);
        for duplicate in [false, true] {
            assert_eq!(fuin.json(&format!("{PAY} b"))["duplicate"], duplicate);
        }
    }
}

#[test]
fn a_journal_that_is_put_back_still_knows_its_keys() {
    let fuin = delegate("--budget 100USD");
    let (home, aside) = (fuin.home(), fuin.folder());
    let shift = |names: &[&str], from: &Path, to: &Path| {
        names.iter().for_each(|name| fs::rename(from.join(name), to.join(name)).unwrap());
    };
    fuin.json(&format!("{PAY} a"));
    for names in [&["journal.db"][..], &["journal.db", "idempotency.key"]] {
        shift(names, &home, aside);
        fuin.refused(&format!("{PAY} a"), "JournalLost");
        shift(names, aside, &home);
    }

    assert_eq!(fuin.json(&format!("{PAY} a"))["duplicate"], true);
}

#[test]
fn stopping_needs_no_journal() {
    let fuin = delegate("--budget 100USD");
    fs::write(fuin.home().join("journal.db"), "").unwrap();

    for line in ["delegate pause bot --key bot", "delegate revoke bot", "vault freeze", "panic"] {
        fuin.json(&format!("{line} --idempotency-key stop"));
    }
    assert_eq!(fuin.field("delegate show bot", "status"), "revoked");
    assert_eq!(fuin.json("vault show")["frozen"], true);
}
