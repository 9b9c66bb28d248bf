//! Random bytes and accounts into the raw entrypoint.

use anchor_lang::Discriminator;
use fuin::instruction as ix;
use fuin::state::{CAN_PAY, CAN_SWAP, CAN_TRANSFER};
use fuin_sdk::{AccountMeta, Instruction, Pubkey};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

const SERVED_WITHOUT_ANCHOR: [&[u8]; 6] = [
    ix::ExecuteTransfer::DISCRIMINATOR,
    ix::ExecuteSplTransfer::DISCRIMINATOR,
    ix::DrawPayment::DISCRIMINATOR,
    ix::VerifyAuthorizes::DISCRIMINATOR,
    ix::SettleSwap::DISCRIMINATOR,
    ix::UnwrapSol::DISCRIMINATOR,
];

/// What the runtime says of a program that panicked or touched memory that is not its own.
const CRASHES: [&str; 2] = ["ProgramFailedToComplete", "ComputationalBudgetExceeded"];

/// Spoils sound transactions, since noise alone would never get past the first check.
#[test]
fn damaged_instructions_never_crash_the_program_or_take_money_uncharged() {
    let world = World::new();
    let root = world.root(usd(5_000)).can(CAN_TRANSFER | CAN_SWAP | CAN_PAY).sign();
    let agent = root.child(usd(5_000)).derive();
    let (builder, shop) = (agent.builder(&[SOL]), world.shop());
    let till = world.open(shop, USDC);
    world.open(world.vault, SOL);
    let sound: [Vec<Instruction>; 7] = [
        vec![builder.execute_transfer(1_000, shop)],
        vec![builder.execute_spl_transfer(usdc(1), shop, till)],
        vec![builder.draw_payment(usdc(1))],
        vec![builder.verify_read_only()],
        builder.verified_transfer(usdc(1), shop, till).into(),
        agent.swap_around(usdc(1), JUP, trade(agent.agent, usdc(1), JUP).instruction()),
        vec![world.programs().unwrap_sol(world.vault)],
    ];
    let metas = sound.iter().flatten().flat_map(|instruction| &instruction.accounts);
    let addresses: Vec<Pubkey> = metas.map(|meta| meta.pubkey).collect();
    let micro_dollars =
        || world.balance(world.vault, SOL).units / 10 + world.balance(world.vault, USDC).units;
    let (start, mut dice, mut landed) = (micro_dollars(), Dice::new(0), 0);

    for _ in 0..3_000 {
        let mut instructions = sound[dice.index(sound.len())].clone();
        let target = if dice.one_in(4) { instructions.len() - 1 } else { 0 };
        for _ in 0..dice.within(1..4) {
            damage(&mut dice, &mut instructions[target], &addresses);
        }
        let outcome = world.run(instructions.clone());
        assert!(!CRASHES.contains(&&*outcome.name()), "{instructions:?}\n{outcome:#?}");
        if outcome.result.is_ok() {
            landed += 1;
            assert!(start - micro_dollars() <= root.state().spent, "{instructions:?}");
        }
    }
    assert!(landed > 100, "only {landed} got past the checks");
}

#[test]
fn a_host_that_claims_more_bytes_than_it_has_is_refused_by_name() {
    let world = World::new();
    let agent = world.root(usd(100)).can(CAN_PAY).sign();
    world.open(agent.agent, USDC);
    let seller = fuin_sdk::Seller { payee: world.shop(), host: "shop.example".into() };
    let sound = agent.builder(&[]).draw_payment_to(usdc(1), seller);
    let at = sound.data.windows(12).position(|it| it == b"shop.example").unwrap() - 4;

    for claimed in [1_000, 10_240, 40_000, u32::MAX] {
        let mut draw = sound.clone();
        draw.data[at..at + 4].copy_from_slice(&claimed.to_le_bytes());
        world.run([draw]).assert_refused(fuin::FuinError::InvalidInstruction);
    }
    world.run([sound]).assert_ok();
}

fn damage(dice: &mut Dice, instruction: &mut Instruction, addresses: &[Pubkey]) {
    let Instruction { accounts, data, .. } = instruction;
    let (byte, account) = (dice.index(data.len() + 1), dice.index(accounts.len() + 1));
    let other = AccountMeta::new(dice.pick(addresses), false);
    match (dice.index(9), data.get_mut(byte), accounts.get_mut(account)) {
        (0, Some(byte), _) => *byte = dice.within(0..256) as u8,
        (1, ..) => data.truncate(byte),
        (2, ..) => data.extend((0..dice.index(40)).map(|_| dice.pick(&[0, 1, 2, 0xff]))),
        (3, ..) => {
            drop(data.splice(..data.len().min(8), dice.pick(&SERVED_WITHOUT_ANCHOR).to_vec()))
        }
        (4, ..) => accounts.truncate(account),
        (5, _, Some(meta)) => meta.is_writable ^= true,
        (6, ..) => accounts.extend(vec![other; dice.index(120)]),
        (7, _, Some(meta)) => *meta = other,
        _ => accounts.insert(account, other),
    }
}
