//! Each instruction with each signer stripped, and each account swapped for a stranger's.
//!
//! An `ok` is an account that the caller is free to choose: who pays the rent, or whose balance is
//! noted before a trade. `Custom` errors are the token program's.

use dtf::{Guards, LaunchArgs};
use fuin::state::{CAN_LP, CAN_TRADE};
use fuin_sdk::{Instruction, Pubkey};
use fuin_tests::world::*;

use crate::fund::*;
use crate::vault::{cancel, deposit, listed};

fn guarded(index: usize, expected: &str, scene: impl Fn(&World, Fund) -> Vec<Instruction>) {
    World::new().assert_guarded(index, expected, |world| {
        let fund = listed(world);
        fund.holder(usdc(100));
        scene(world, fund)
    });
}

fn filled(fund: &Fund, owner: Pubkey) -> Pubkey {
    (0..2).for_each(|leg| _ = fund.world.run(fund.leg(owner, leg)).assert_ok());
    owner
}

#[test]
fn launch() {
    guarded(
        0,
        "ConstraintSeeds ConstraintSeeds ConstraintAddress ConstraintSeeds ConstraintSeeds
         InvalidProgramId InvalidProgramId",
        |world, _| {
            let args = LaunchArgs { symbol: "OTHER".into(), ..launching(&HALVES) };
            world.client.factory().unwrap().launch(world.key(), args).unwrap().1[..1].to_vec()
        },
    );
}

#[test]
fn open_deposit() {
    guarded(
        0,
        "ConstraintSeeds ok ConstraintSeeds ConstraintSeeds ConstraintSeeds InvalidProgramId
         Custom(4) WrongMint WrongCustody InvalidProgramId InvalidPrice InvalidPrice
         InvalidPrice WrongCustody WrongCustody WrongCustody",
        |world, fund| {
            let owner = world.key();
            world.fund(owner, usdc(10));
            vec![fund.view().open_deposit(owner, usdc(10).units, slipping(100))]
        },
    );
}

#[test]
fn open_redeem() {
    guarded(
        0,
        "ConstraintSeeds ok ConstraintSeeds ConstraintSeeds ConstraintSeeds InvalidProgramId
         Custom(3) WrongMint InvalidProgramId InvalidPrice InvalidPrice InvalidPrice
         WrongCustody WrongCustody WrongCustody",
        |_, fund| {
            let owner = fund.holder(usdc(10));
            vec![fund.view().open_redeem(owner, 1_000_000, slipping(100))]
        },
    );
}

#[test]
fn begin_leg() {
    guarded(
        0,
        "ConstraintHasOne ConstraintHasOne WrongMint WrongCustody InvalidProgramId Custom(1) ok
         SettlementMissing",
        |_, fund| fund.leg(fund.opened(usdc(10)), 0),
    );
}

#[test]
fn settle_leg() {
    guarded(
        2,
        "SettlementMissing Custom(4) Custom(4) WrongMint WrongCustody InvalidProgramId
         ConstraintSeeds InvalidPrice InvalidPrice",
        |_, fund| fund.leg(fund.opened(usdc(10)), 0),
    );
}

#[test]
fn close_deposit() {
    guarded(
        0,
        "ConstraintHasOne ConstraintHasOne ConstraintSeeds ConstraintHasOne ConstraintHasOne
         ConstraintTokenOwner InvalidProgramId AccountNotSigner",
        |world, fund| {
            let owner = filled(&fund, fund.opened(usdc(10)));
            world.open(owner, fund.view().share());
            vec![fund.view().close_deposit(&fund.zap(owner))]
        },
    );
}

#[test]
fn close_redeem_and_refund() {
    let expected =
        "ConstraintHasOne ConstraintHasOne ConstraintHasOne ConstraintAssociated WrongCustody
         InvalidProgramId ConstraintTokenOwner AccountNotSigner";
    guarded(0, expected, |_, fund| {
        let owner = fund.holder(usdc(10));
        fund.open_redeem(owner, 1_000_000).assert_ok();
        vec![fund.view().close_redeem(&fund.zap(filled(&fund, owner)))]
    });
    guarded(0, expected, |_, fund| {
        let owner = fund.opened(usdc(10));
        fund.cancel(owner, owner).assert_ok();
        vec![fund.view().refund(&fund.zap(owner), USDC)]
    });
}

#[test]
fn loosen_and_cancel() {
    guarded(0, "NotZapOwner NotZapOwner", |world, fund| {
        vec![world.client.dtf().loosen(&fund.zap(fund.opened(usdc(10))), 200)]
    });
    guarded(0, "NotZapOwner NotZapOwner", |world, fund| {
        let owner = fund.opened(usdc(10));
        vec![world.client.dtf().cancel(&fund.zap(owner), owner)]
    });
}

#[test]
fn the_managers_instructions() {
    let expected = "NotAdmin NotAdmin ConstraintSeeds";
    guarded(0, expected, |_, fund| vec![fund.view().propose_assets(fund.admin, targets(&HALVES))]);
    guarded(0, expected, |_, fund| vec![fund.view().transfer_admin(fund.admin, None)]);
    guarded(0, expected, |_, fund| {
        vec![fund.view().init_rebalancer(fund.admin, Guards::default())]
    });
}

#[test]
fn accept_admin() {
    guarded(0, "NotPendingAdmin NotPendingAdmin", |world, fund| {
        world.run([fund.view().transfer_admin(fund.admin, Some(fund.cranker))]).assert_ok();
        vec![fund.view().accept_admin(fund.cranker)]
    });
}

#[test]
fn collect_fees() {
    guarded(
        0,
        "ConstraintHasOne ConstraintHasOne ConstraintTokenOwner InvalidProgramId",
        |world, fund| {
            let [open, collect] = fund.view().collect_fees(fund.admin);
            world.run([open]).assert_ok();
            vec![collect]
        },
    );
}

#[test]
fn mark_nav() {
    guarded(
        0,
        "NotRebalancer NotRebalancer ConstraintSeeds InvalidPrice InvalidPrice InvalidPrice",
        |_, fund| {
            fund.guard(100, 100).assert_ok();
            vec![fund.view().mark_nav(fund.admin)]
        },
    );
}

fn rebalancing(_: &World, fund: Fund) -> Vec<Instruction> {
    fund.guard(100, 100).assert_ok();
    fund.rebalancing(tokens(5, JUP), ETH, None)
}

#[test]
fn begin_rebalance() {
    guarded(
        0,
        "SettlementMissing NotRebalancer ConstraintSeeds AssetNotRegistered WrongCustody
         InvalidProgramId Custom(1) ok InvalidPrice InvalidPrice SettlementMissing",
        rebalancing,
    );
}

#[test]
fn settle_rebalance() {
    guarded(
        2,
        "SettlementMissing NotRebalancer Custom(4) WrongMint WrongCustody InvalidProgramId",
        rebalancing,
    );
}

#[test]
fn a_vaults_deposit() {
    guarded(
        0,
        "AgentMismatch VaultMismatch VaultMismatch ConstraintMut BasketNotListed AssetNotListed
         ok ConstraintSeeds ConstraintSeeds InvalidAccount InvalidProgramId InvalidAccount
         InvalidProgramId WrongCustody BrokenAncestorChain InvalidPrice InvalidPrice
         InvalidPrice WrongCustody WrongCustody WrongCustody",
        |world, fund| {
            let agent = world.root(usd(100)).can(CAN_LP).sign().child(usd(50)).derive();
            vec![agent.builder(&[]).basket_deposit(&fund.view(), usdc(10).units, slipping(100))]
        },
    );
}

#[test]
fn a_vaults_redemption() {
    guarded(
        0,
        "AgentMismatch VaultMismatch VaultMismatch ConstraintMut BasketNotListed AssetNotListed
         ok ConstraintSeeds ConstraintSeeds Custom(3) InvalidProgramId InvalidAccount
         InvalidProgramId WrongMint InvalidPrice InvalidPrice InvalidPrice WrongCustody
         WrongCustody WrongCustody",
        |world, fund| {
            let agent = world.root(usd(100)).can(CAN_LP).sign();
            deposit(&agent, &fund, usdc(10), 100).assert_ok();
            fund.finish(world.vault);
            vec![agent.builder(&[]).basket_redeem(
                &fund.view(),
                1_000_000,
                1_000_000,
                slipping(100),
            )]
        },
    );
}

#[test]
fn a_traders_closing() {
    guarded(
        0,
        "VaultMismatch ZapOfAnotherIntent VaultMismatch ConstraintHasOne ConstraintSeeds
         ConstraintHasOne ConstraintHasOne ConstraintTokenOwner InvalidProgramId InvalidAccount",
        |world, fund| {
            let agent = world.root(usd(100)).trading(usd(10)).can(CAN_LP | CAN_TRADE).sign();
            deposit(&agent, &fund, usdc(10), 100).assert_ok();
            let (basket, zap) = (fund.view(), fund.zap(filled(&fund, world.vault)));
            world.run([basket.share().create_account(&world.key(), &world.vault)]).assert_ok();
            vec![world.programs().basket_close(&basket, &zap)]
        },
    );
}

#[test]
fn a_vaults_refund() {
    guarded(
        0,
        "ok VaultMismatch VaultMismatch ConstraintHasOne ConstraintHasOne ConstraintAssociated
         WrongCustody ConstraintTokenOwner InvalidProgramId InvalidAccount",
        |world, fund| {
            let agent = world.root(usd(100)).can(CAN_LP).sign();
            deposit(&agent, &fund, usdc(10), 100).assert_ok();
            cancel(&agent, &fund).assert_ok();
            let (basket, zap) = (fund.view(), fund.zap(world.vault));
            vec![world.programs().basket_refund(&basket, &zap, USDC, fund.cranker)]
        },
    );
}

fn steering(expected: &str, steer: impl Fn(&World, &Holder, Pubkey) -> Instruction) {
    guarded(0, expected, |world, fund| {
        let agent = world.root(usd(100)).can(CAN_LP).sign();
        deposit(&agent, &fund, usdc(10), 50).assert_ok();
        vec![steer(world, &agent, fund.zap(world.vault).address)]
    });
}

#[test]
fn an_agents_loosening_and_cancelling() {
    let expected =
        "AgentMismatch VaultMismatch VaultMismatch ConstraintMut VaultMismatch InvalidAccount";
    steering(expected, |_, agent, zap| agent.builder(&[]).basket_loosen(zap, 100));
    steering(expected, |_, agent, zap| agent.builder(&[]).basket_cancel(zap));
}

#[test]
fn the_guardians_recall() {
    steering("Unauthorized Unauthorized NotZapOwner InvalidAccount", |world, _, zap| {
        world.as_guardian().basket_recall(zap)
    });
}
