//! The loan, the settlement and the oracle floor, with honest and hostile exchanges.

use anchor_spl::token::spl_token::instruction::{self as token, AuthorityType};
use fuin::FuinError::*;
use fuin::state::{CAN_SWAP, CAN_TRANSFER};
use fuin_sdk::{Instruction, Token, TokenAmount};
use fuin_tests::world::*;
use hostile_exchange::Trick;
use mock_amm::client::{Swap, create_pool, find_pool};
use solana_system_interface::instruction::transfer;

use crate::verified::NOT_THE_OWNER;

fn trader(world: &World) -> Holder<'_> {
    world.allow_hostile_exchange();
    world.root(usd(1_000)).can(CAN_SWAP | CAN_TRANSFER).sign()
}

/// The three instructions of a swap of 100 USDC for JUP, which is worth 200 JUP.
fn around(agent: &Holder, route: Instruction) -> [Instruction; 3] {
    agent.swap_around(usdc(100), JUP, route).try_into().unwrap()
}

fn honest(agent: &Holder) -> Instruction {
    trade(agent.agent, usdc(100), JUP).instruction()
}

fn hostile(agent: &Holder, calls: impl IntoIterator<Item = Instruction>) -> Instruction {
    hostile_exchange::instruction(&agent.agent, calls.into_iter().map(Trick::Call))
}

/// An exchange that keeps the input, and pays exactly `tokens`.
fn paying(world: &World, agent: &Holder, tokens: TokenAmount) -> Instruction {
    let (house, token) = (hostile_exchange::authority().0, tokens.token);
    world.fund(house, tokens);
    hostile(
        agent,
        [tokens.transfer(&token.account_of(&house), &token.account_of(&agent.agent), &house)],
    )
}

fn wrapped(world: &World, agent: &Holder) -> TokenAmount {
    SOL.units(fuin_sdk::token::units_in(world.account(SOL.account_of(&agent.agent)).as_ref()))
}

#[track_caller]
fn assert_untouched(world: &World, agent: &Holder) {
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
    assert_eq!(agent.remaining(), usd(1_000));
}

#[test]
fn the_floor_is_the_oracles_rate_less_the_slippage_to_the_last_unit() {
    let world = World::new();
    let agent = trader(&world);

    let short = paying(&world, &agent, tokens("197.999999", JUP));
    world.run(around(&agent, short)).assert_refused(SwapBelowFloor);
    assert_untouched(&world, &agent);

    world.run(around(&agent, paying(&world, &agent, tokens(198, JUP)))).assert_ok();
    assert_eq!(world.balance(world.vault, JUP), tokens(198, JUP));
    assert_eq!(agent.remaining(), usd(900));
}

#[test]
fn the_agents_own_pool_cannot_fill_below_the_floor() {
    let world = World::new();
    let agent = trader(&world);
    let (pool, _) = find_pool(&agent.agent, &USDC.mint, &JUP.mint);
    world.run(create_pool(agent.agent, pool_token(USDC), pool_token(JUP), 0)).assert_ok();
    world.fund(pool, usdc(1_000));
    world.fund(pool, tokens(1, JUP));

    let route = Swap { pool, minimum_out: 0, ..trade(agent.agent, usdc(100), JUP) };
    world.run(around(&agent, route.instruction())).assert_refused(SwapBelowFloor);

    assert_untouched(&world, &agent);
}

#[test]
fn a_loan_needs_exactly_one_settlement_of_its_own_at_the_top_level() {
    let world = World::new();
    let agent = trader(&world);
    let [lend, route, settle] = around(&agent, honest(&agent));
    let [.., neighbours] = around(&trader(&world.neighbour()), route.clone());
    let inner_settle = hostile(&agent, [route.clone(), settle.clone()]);
    let inner_lend = hostile(&agent, [lend.clone()]);
    let inner_spend = hostile(&agent, [agent.builder(&[SOL]).execute_transfer(1, world.shop())]);

    let attempts: [(&[&Instruction], _); 10] = [
        (&[&lend, &route], SettlementMissing),
        (&[&lend, &route, &neighbours], SettlementMissing),
        (&[&lend, &inner_settle], SettlementMissing),
        (&[&lend, &lend, &route, &route, &settle, &settle], SettlementMissing),
        (&[&lend, &settle, &route], ActionUnsupported),
        (&[&settle], NoLoan),
        (&[&lend, &route, &settle, &settle], NoLoan),
        (&[&lend, &inner_settle, &settle], NotTopLevel),
        (&[&lend, &inner_lend, &settle], NotTopLevel),
        (&[&lend, &inner_spend, &settle], LoanOutstanding),
    ];
    for (instructions, error) in attempts {
        world.run(instructions.iter().copied().cloned()).assert_refused(error);
    }
    assert_untouched(&world, &agent);
}

#[test]
fn neither_the_vaults_tokens_nor_earlier_holdings_count_as_repayment() {
    let world = World::new();
    let agent = trader(&world);
    world.fund(world.vault, tokens(500, JUP));
    world.fund(agent.agent, tokens(500, JUP));
    let (own, vaults) = (JUP.account_of(&agent.agent), JUP.account_of(&world.vault));
    let idle = around(&agent, hostile(&agent, []));

    world.run(idle.clone()).assert_refused(SwapBelowFloor);
    for spoiled in [&[0, 2][..], &[2]] {
        let mut instructions = idle.clone();
        for &index in spoiled {
            let proceeds = instructions[index].accounts.iter_mut().find(|meta| meta.pubkey == own);
            proceeds.unwrap().pubkey = vaults;
        }
        world.run(instructions).assert_refused(InvalidAccount);
    }

    assert_untouched(&world, &agent);
    assert_eq!(world.balance(world.vault, JUP), tokens(500, JUP));
}

#[test]
fn only_one_allowed_exchange_runs_inside_the_loan() {
    let world = World::new();
    let agent = trader(&world);
    let [lend, route, settle] = around(&agent, honest(&agent));

    for extra in [hostile(&agent, []), transfer(&agent.agent, &world.shop(), 1)] {
        let instructions = [lend.clone(), route.clone(), extra, settle.clone()];
        world.run(instructions).assert_refused(ProgramNotAllowed);
    }
    world.run([world.as_guardian().set_program(mock_amm::ID, false)]).assert_ok();
    world.run([lend, route, settle]).assert_refused(ProgramNotAllowed);

    assert_untouched(&world, &agent);
}

#[test]
fn an_exchange_can_neither_spend_nor_derive_with_the_agents_signature() {
    let world = World::new();
    let agent = trader(&world);
    let thief = hostile_exchange::authority().0;
    let spend = agent.builder(&[SOL]).execute_transfer(sol(1).units, thief);
    let derive = agent.child(usd(500)).held_by(thief).plan().unwrap().1.instructions.remove(0);

    for attack in [spend, derive] {
        let route = hostile(&agent, [attack]);
        world.run(around(&agent, route)).assert_refused(LoanOutstanding);
    }

    assert_untouched(&world, &agent);
}

#[test]
fn a_hostile_exchange_gets_no_hold_on_the_vaults_accounts() {
    let world = World::new();
    let agent = trader(&world);
    let (program, thief) = (&USDC.program, &hostile_exchange::authority().0);
    let (full, empty) = (&USDC.account_of(&world.vault), &world.open(world.vault, ETH));
    let loot = world.open(*thief, USDC);
    let before = [full, empty].map(|address| world.account(*address));

    for (signer, failure) in [(&world.vault, "PrivilegeEscalation"), (&agent.agent, NOT_THE_OWNER)]
    {
        for attack in [
            token::set_authority(
                program,
                full,
                Some(thief),
                AuthorityType::AccountOwner,
                signer,
                &[],
            ),
            token::approve(program, full, thief, signer, &[], u64::MAX),
            token::close_account(program, empty, thief, signer, &[]),
            Ok(usdc(1).transfer(full, &loot, signer)),
        ] {
            let route = hostile(&agent, [honest(&agent), attack.unwrap()]);
            world.run(around(&agent, route)).assert_failed(failure);
        }
    }

    assert_eq!([full, empty].map(|address| world.account(*address)), before);
    world.run(around(&agent, hostile(&agent, [honest(&agent)]))).assert_ok();
}

#[test]
fn a_token_is_not_swapped_for_itself() {
    let world = World::new();
    let agent = trader(&world);

    let route = paying(&world, &agent, usdc(100));
    world.run(agent.swap_around(usdc(100), USDC, route)).assert_refused(ActionUnsupported);

    assert_untouched(&world, &agent);
}

#[test]
fn sol_swaps_both_ways_leave_the_agents_own_wrapped_sol_alone() {
    let world = World::new();
    let agent = trader(&world);
    let account = world.open(agent.agent, SOL);
    let sync = token::sync_native(&SOL.program, &account).unwrap();
    world.run([transfer(&agent.agent, &account, sol(3).units), sync]).assert_ok();

    agent.swap(sol(1), USDC).assert_ok();
    assert_eq!((wrapped(&world, &agent), world.view().balance(SOL)), (sol(3), sol(99)));
    assert_eq!(world.balance(world.vault, USDC), usdc("10099.949999"));

    agent.swap(usdc(200), SOL).assert_ok();
    assert_eq!(wrapped(&world, &agent), sol(3));
    assert_eq!(world.view().spare_lamports(), sol("100.999").units);
    assert_eq!(agent.remaining(), usd(700));
}

#[test]
fn a_transfer_fee_on_the_output_counts_against_the_floor() {
    let world = World::new();
    let taxed: Token = world.token_with_fee(100);
    let agent = trader(&world);

    // The fee is taken twice: from the pool to the agent, and from the agent to the vault.
    agent.swap(usdc(100), taxed).assert_refused(SwapBelowFloor);
    assert_untouched(&world, &agent);

    agent.update(|grant| grant.max_slippage_bps = Some(250)).assert_ok();
    agent.swap(usdc(100), taxed).assert_ok();
    assert_eq!(world.balance(world.vault, taxed), tokens("1097.960994", taxed));
}

#[test]
fn the_agent_cannot_ask_for_more_slippage_than_its_limit() {
    let world = World::new();
    let agent = trader(&world);
    around(&agent, honest(&agent));

    let loose = agent.builder(&[USDC, JUP]).swap(usdc(100), JUP, 101, vec![honest(&agent)]);
    world.run(loose).assert_refused(SlippageTooHigh);

    assert_untouched(&world, &agent);
}
