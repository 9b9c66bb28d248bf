use std::time::Duration;

use anchor_lang::system_program;
use anchor_spl::associated_token::spl_associated_token_account::instruction::create_associated_token_account;
use anchor_spl::{associated_token, token};
use fuin_sandbox::USDC;
use fuin_sdk::Signature;
use fuin_sdk::chain::Page;
use solana_address_lookup_table_interface::instruction::{
    create_lookup_table, extend_lookup_table,
};

use super::*;

#[test]
fn the_same_bytes_land_once_even_after_their_blockhash_expires() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    let (transaction, recent) = payment(&sandbox, &payer, &shop);
    assert_eq!(
        sandbox.status(&transaction.signatures[0], &recent).unwrap(),
        TransactionStatus::Unknown
    );

    let first = sandbox.send(&transaction, &recent).unwrap();
    assert_eq!(sandbox.send(&transaction, &recent).unwrap(), first);
    sandbox.warp(Duration::from_secs(3_600)).unwrap();
    assert_eq!(sandbox.send(&transaction, &recent).unwrap(), first);
    assert_eq!(sandbox.status(&transaction.signatures[0], &recent).unwrap(), first);

    assert_eq!(sandbox.balance(&shop, &SOL).unwrap(), ONE_SOL);
    assert_eq!(sandbox.balance(&payer.pubkey(), &SOL).unwrap(), 999 * ONE_SOL - FEE);
}

#[test]
fn repeating_an_action_under_a_frozen_clock_is_a_new_transaction() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    for _ in 0..2 {
        assert_landed(send(&sandbox, &payer, &[transfer(&payer.pubkey(), &shop, ONE_SOL)]));
    }
    assert_eq!(sandbox.balance(&shop, &SOL).unwrap(), 2 * ONE_SOL);
}

#[test]
fn a_blockhash_lasts_ninety_seconds_and_only_on_its_own_chain() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    let (in_time, recent) = payment(&sandbox, &payer, &Pubkey::new_unique());
    let (late, _) = payment(&sandbox, &payer, &shop);
    let (foreign, foreign_blockhash) = payment(&frozen(), &payer, &shop);
    assert_eq!(sandbox.send(&foreign, &foreign_blockhash).unwrap(), TransactionStatus::Expired);

    sandbox.warp(Duration::from_secs(90)).unwrap();
    assert_landed(sandbox.send(&in_time, &recent).unwrap());
    sandbox.warp(Duration::from_secs(1)).unwrap();
    assert_eq!(sandbox.status(&late.signatures[0], &recent).unwrap(), TransactionStatus::Expired);
    assert_eq!(sandbox.send(&late, &recent).unwrap(), TransactionStatus::Expired);
    assert_eq!(sandbox.balance(&shop, &SOL).unwrap(), 0);
}

#[test]
fn a_forgery_is_refused_and_does_not_block_the_real_transaction() {
    let sandbox = frozen();
    let (payer, shop, thief) = (wallet(&sandbox), Pubkey::new_unique(), Pubkey::new_unique());
    let (real, recent) = payment(&sandbox, &payer, &shop);
    let (mut forged, _) = payment(&sandbox, &payer, &thief);
    forged.signatures = real.signatures.clone();

    let refusal = failure(sandbox.send(&forged, &recent).unwrap());
    assert_eq!(refusal, TransactionError::SignatureFailure);
    assert_landed(sandbox.send(&real, &recent).unwrap());
    assert_eq!(sandbox.balance(&thief, &SOL).unwrap(), 0);
}

#[test]
fn a_failure_changes_nothing_and_its_bytes_never_land() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    let both = [1, 1_000].map(|sol| transfer(&payer.pubkey(), &shop, sol * ONE_SOL));
    let (transaction, recent) = sign(&sandbox, &payer, &both, &[]);

    let first = sandbox.send(&transaction, &recent).unwrap();
    assert_eq!(failure(first.clone()), custom(1, 1u32));
    assert_eq!(sandbox.balance(&payer.pubkey(), &SOL).unwrap(), 1_000 * ONE_SOL);

    sandbox.fund(&payer.pubkey(), &SOL, 1_000 * ONE_SOL).unwrap();
    assert_eq!(sandbox.send(&transaction, &recent).unwrap(), first);
    assert_eq!(sandbox.balance(&shop, &SOL).unwrap(), 0);
    assert_eq!(sandbox.transaction(&transaction.signatures[0]).unwrap(), None);
    assert_eq!(sandbox.transactions(&shop, &Page::newest(10)).unwrap(), []);
}

#[test]
fn unsigned_and_oversized_transactions_are_refused() {
    let sandbox = frozen();
    let payer = wallet(&sandbox);
    let (mut bare, recent) = payment(&sandbox, &payer, &Pubkey::new_unique());
    bare.signatures.clear();
    assert_eq!(failure(sandbox.send(&bare, &recent).unwrap()), TransactionError::SanitizeFailure);

    let many = [(); 30].map(|()| transfer(&payer.pubkey(), &Pubkey::new_unique(), ONE_SOL));
    assert_eq!(failure(send(&sandbox, &payer, &many)), TransactionError::SanitizeFailure);
    assert_eq!(sandbox.balance(&payer.pubkey(), &SOL).unwrap(), 1_000 * ONE_SOL);
}

#[test]
fn a_simulation_needs_no_signature_and_keeps_nothing() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    let (mut transaction, _) = payment(&frozen(), &payer, &shop);
    transaction.signatures.clear();

    let simulation = sandbox.simulate(&transaction, &[shop, USDC, Pubkey::new_unique()]).unwrap();
    assert_eq!((simulation.error, simulation.compute_units), (None, 150));
    let [paid, mint, empty] = &simulation.accounts[..] else { panic!("three were watched") };
    assert_eq!(paid.as_ref().unwrap().lamports, ONE_SOL);
    assert_eq!(mint.as_ref().unwrap().owner, token::ID);
    assert_eq!(*empty, None);
    assert_eq!(sandbox.balance(&shop, &SOL).unwrap(), 0);
}

#[test]
fn records_list_inner_instructions_after_their_caller() {
    let sandbox = frozen();
    let payer = wallet(&sandbox);
    let me = payer.pubkey();
    let open = create_associated_token_account(&me, &me, &USDC, &token::ID);
    assert_landed(send(&sandbox, &payer, &[open, transfer(&me, &Pubkey::new_unique(), ONE_SOL)]));

    let [record] = &sandbox.transactions(&me, &Page::newest(5)).unwrap()[..] else { panic!() };
    let ran: Vec<_> = record.instructions.iter().map(|i| (i.program, i.stack_height)).collect();
    assert_eq!(ran.first(), Some(&(associated_token::ID, 1)));
    assert!(ran.contains(&(system_program::ID, 2)) && ran.contains(&(token::ID, 2)));
    assert_eq!(ran.last(), Some(&(system_program::ID, 1)));
    assert_eq!((record.fee_payer, record.time), (me, NOW));
    assert_eq!(sandbox.transaction(&record.signature).unwrap().as_ref(), Some(record));
}

#[test]
fn history_pages_exclude_both_bounds() {
    let sandbox = frozen();
    let (payer, shop) = (wallet(&sandbox), Pubkey::new_unique());
    let sent = [(); 5].map(|()| {
        let (transaction, recent) = payment(&sandbox, &payer, &shop);
        assert_landed(sandbox.send(&transaction, &recent).unwrap());
        transaction.signatures[0]
    });
    let page = |before, until, limit| -> Vec<Signature> {
        let records = sandbox.transactions(&shop, &Page { before, until, limit }).unwrap();
        records.iter().map(|record| record.signature).collect()
    };
    assert_eq!(page(None, None, 2), [sent[4], sent[3]]);
    assert_eq!(page(Some(sent[3]), Some(sent[0]), usize::MAX), [sent[2], sent[1]]);
    assert_eq!(page(Some(Signature::default()), None, 10), []);
}

#[test]
fn a_lookup_table_made_on_chain_resolves_in_the_next_transaction() {
    let sandbox = frozen();
    let payer = wallet(&sandbox);
    let (me, shop) = (payer.pubkey(), Pubkey::new_unique());
    let clock = sandbox
        .accounts(&[anchor_lang::prelude::pubkey!("SysvarC1ock11111111111111111111111111111111")]);
    let slot = u64::from_le_bytes(*clock.unwrap()[0].as_ref().unwrap().data.first_chunk().unwrap());
    let (create, key) = create_lookup_table(me, me, slot);
    let table = [AddressLookupTableAccount { key, addresses: vec![shop] }];
    let pay = [transfer(&me, &shop, ONE_SOL)];

    let (early, recent) = sign(&sandbox, &payer, &pay, &table);
    let refusal = failure(sandbox.send(&early, &recent).unwrap());
    assert_eq!(refusal, TransactionError::AddressLookupTableNotFound);

    let extend = extend_lookup_table(key, me, Some(me), vec![shop]);
    assert_landed(send(&sandbox, &payer, &[create, extend]));
    let (transaction, recent) = sign(&sandbox, &payer, &pay, &table);
    assert!(!transaction.message.static_account_keys().contains(&shop));
    assert_landed(sandbox.send(&transaction, &recent).unwrap());

    let newest = sandbox.transactions(&shop, &Page::newest(1)).unwrap();
    assert_eq!(newest[0].instructions[0].accounts, [me, shop]);
}
