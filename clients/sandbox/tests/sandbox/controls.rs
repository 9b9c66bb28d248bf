use std::time::Duration;

use anchor_spl::associated_token::get_associated_token_address;
use anchor_spl::token;
use fuin_common::pyth::{PriceError, Update};
use fuin_sandbox::{Error, JUP, Price, USDC, Usd};
use fuin_sdk::chain::{Account, Filter, Page};
use fuin_sdk::presets;

use super::*;

const WEEK: Duration = Duration::from_secs(7 * 86_400);

fn price_account(sandbox: &Sandbox) -> Account {
    sandbox.accounts(&[presets::SOL.price_account()]).unwrap().remove(0).unwrap()
}

fn sol_price(sandbox: &Sandbox) -> Result<Price, PriceError> {
    let Account { owner, data, .. } = price_account(sandbox);
    Update::parse(&owner, &data, &presets::SOL.feed_id)?.usable(60, sandbox.now().unwrap())
}

#[test]
fn prices_follow_the_clock_until_their_account_is_set_by_hand() {
    let sandbox = frozen();
    assert_eq!(sandbox.warp(WEEK).unwrap(), NOW + WEEK.as_secs() as i64);
    assert_eq!(sol_price(&sandbox), Ok(Price::fixed(Usd(100_000_000))));

    sandbox.set_account(&presets::SOL.price_account(), &price_account(&sandbox)).unwrap();
    sandbox.warp(WEEK).unwrap();
    assert_eq!(sol_price(&sandbox), Err(PriceError::Stale));

    let price = Price { mid: 15_000_000_000, confidence: 7_000_000, exponent: -8 };
    sandbox.set_price(&SOL, price).unwrap();
    sandbox.warp(WEEK).unwrap();
    assert_eq!(sol_price(&sandbox), Ok(price));
}

#[test]
fn a_running_clock_is_wall_time_plus_every_warp() {
    let wall = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    let (before, sandbox) = (wall(), Sandbox::in_memory().unwrap());
    sandbox.warp(WEEK).unwrap();
    sandbox.warp(WEEK).unwrap();
    let unwarped = sandbox.now().unwrap() - 2 * WEEK.as_secs() as i64;
    assert!((before..=wall()).contains(&unwarped));
}

#[test]
fn impossible_requests_are_named_and_change_nothing() {
    let sandbox = frozen();
    let (owner, nowhere) = (Pubkey::new_unique(), Pubkey::new_unique());
    let tokens = sandbox.tokens().unwrap();
    let price = |micros| Price::fixed(Usd(micros));

    assert!(matches!(sandbox.set_price(&SOL, price(0)), Err(Error::PriceOutOfRange)));
    assert!(matches!(sandbox.set_price(&JUP, price(u64::MAX / 2)), Err(Error::PriceOutOfRange)));
    assert!(matches!(sandbox.set_price(&nowhere, price(1)), Err(Error::UnknownToken(_))));
    assert!(matches!(sandbox.warp(Duration::MAX), Err(Error::TooLate)));
    assert!(matches!(sandbox.fund(&owner, &SOL, 1), Err(Error::BelowRent(890_880))));
    assert!(matches!(sandbox.fund(&owner, &USDC, u64::MAX), Err(Error::Overflow)));
    assert!(matches!(sandbox.fund(&owner, &nowhere, 1), Err(Error::UnknownToken(_))));
    assert!(matches!(sandbox.fund(&JUP, &USDC, 1), Err(Error::CannotHold { .. })));
    assert!(matches!(sandbox.add_program(&token::ID, &[1]), Err(Error::BuiltIn(_))));

    assert_eq!((sandbox.tokens().unwrap(), sandbox.now().unwrap()), (tokens, NOW));
    assert_eq!(sandbox.balance(&owner, &USDC).unwrap(), 0);
}

#[test]
fn funding_a_token_account_credits_that_account() {
    let sandbox = frozen();
    let owner = Pubkey::new_unique();
    sandbox.fund(&owner, &USDC, 5).unwrap();
    let account = get_associated_token_address(&owner, &USDC);
    assert_eq!(sandbox.fund(&account, &USDC, 2).unwrap(), 7);
    assert!(matches!(sandbox.fund(&account, &JUP, 2), Err(Error::CannotHold { .. })));
    assert_eq!(sandbox.balance(&owner, &USDC).unwrap(), 7);
}

#[test]
fn a_scan_applies_every_filter_and_sees_later_writes() {
    let sandbox = frozen();
    let owner = Pubkey::new_unique();
    let found = |filters: &[Filter]| -> Vec<Pubkey> {
        sandbox.scan(&token::ID, filters).unwrap().into_iter().map(|found| found.0).collect()
    };
    sandbox.fund(&owner, &USDC, 1).unwrap();
    assert_eq!(found(&[Filter::at(32, owner)]).len(), 1);
    sandbox.fund(&owner, &JUP, 1).unwrap();
    assert_eq!(found(&[Filter::at(32, owner)]).len(), 2);

    let jup = get_associated_token_address(&owner, &JUP);
    assert_eq!(found(&[Filter::at(0, JUP), Filter::at(32, owner)]), [jup]);
    assert_eq!(found(&[Filter::at(32, owner), Filter::at(164, [0, 0])]), []);
    assert_eq!(sandbox.scan(&mock_amm::ID, &[]).unwrap().len(), 6);
    assert!(sandbox.scan(&token::ID, &[]).unwrap_err().to_string().contains("offset 32"));
}

#[test]
fn a_reset_reaches_other_handles_and_voids_what_was_signed() {
    let folder = tempfile::tempdir().unwrap();
    let [sandbox, other] = [(); 2].map(|()| Sandbox::open(folder.path().join("chain")).unwrap());
    let (payer, shop) = (wallet(&other), Pubkey::new_unique());
    let (paid, recent) = payment(&other, &payer, &shop);
    assert_landed(other.send(&paid, &recent).unwrap());
    other.set_price(&SOL, Price::fixed(Usd(1_000_000))).unwrap();
    let (genesis, warped) = (other.genesis_hash().unwrap(), other.warp(WEEK).unwrap());

    sandbox.reset().unwrap();

    assert_ne!(other.genesis_hash().unwrap(), genesis);
    assert!(other.now().unwrap() < warped);
    assert_eq!(sol_price(&other), Ok(Price::fixed(Usd(100_000_000))));
    assert_eq!(other.transactions(&shop, &Page::newest(1)).unwrap(), []);
    other.fund(&payer.pubkey(), &SOL, 5 * ONE_SOL).unwrap();
    assert_eq!(other.send(&paid, &recent).unwrap(), TransactionStatus::Expired);
    assert_eq!(other.balance(&shop, &SOL).unwrap(), 0);
}
