//! Recipient lists of up to 1,000.

use fuin::FuinError::*;
use fuin_sdk::{Grant, Pubkey};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

fn staff(count: usize) -> Vec<Pubkey> {
    let mut dice = Dice::new(count as u64);
    (0..count)
        .map(|_| Pubkey::new_from_array([(); 32].map(|()| dice.within(0..256) as u8)))
        .collect()
}

#[test]
fn a_list_of_1000_pays_its_members_and_nobody_else_through_any_update() {
    let world = World::new();
    let staff = staff(1_000);
    let payroll = world.root(usd(1_000)).paying(&staff).sign();
    payroll.update(|it| (it.per_day, it.per_month) = (Some(usd(50)), Some(usd(90)))).assert_ok();

    for &member in staff.iter().step_by(111) {
        payroll.send(usdc(1), member).assert_ok();
    }
    let message = payroll.send(usdc(1), world.shop()).assert_refused(AddressNotWhitelisted);
    let one_more =
        world.client.edit_recipients(world.guardian, &payroll.context(), &[world.shop()], &[]);
    world.execute(&one_more[0]).assert_refused(ListFull);

    assert!(message.contains("and 992 more"), "{message}");
    assert_eq!(payroll.context().recipients().unwrap().len(), 1_000);
    assert_eq!(world.balance(world.vault, USDC), usdc(9_990));
}

#[test]
fn a_child_inherits_a_long_list_without_a_copy_and_lists_only_from_it() {
    let world = World::new();
    let staff = staff(100);
    let child = world.root(usd(100)).paying(&staff).sign().child(usd(50)).derive();
    assert_eq!(world.account(child.intent).unwrap().data.len(), 400);

    child.send(usdc(1), staff[99]).assert_ok();
    child.send(usdc(1), world.shop()).assert_refused(AddressNotWhitelisted);
    child
        .child(usd(1))
        .paying(&[staff[0], world.shop()])
        .attempt()
        .assert_refused(PredicateNotSubset);
    let team = child.child(usd(10)).paying(&staff[..40]).derive();
    team.send(usdc(1), staff[39]).assert_ok();
    team.send(usdc(1), staff[40]).assert_refused(AddressNotWhitelisted);
    let stranger = world.client.edit_recipients(child.agent, &team.context(), &[world.shop()], &[]);
    world.execute(&stranger[0]).assert_refused(PredicateNotSubset);

    assert_eq!(world.balance(world.vault, USDC), usdc(9_998));
}

#[test]
fn while_a_list_is_replaced_it_holds_nobody_from_outside_the_old_and_the_new() {
    let world = World::new();
    let staff = staff(90);
    let payroll = world.root(usd(100)).paying(&staff[..60]).sign();
    let grant = Grant { recipients: Some(staff[30..].to_vec()), ..Grant::default() };

    for step in world.client.update_in_steps(world.guardian, &payroll.context(), &grant).unwrap() {
        world.execute(&step).assert_ok();
        payroll.send(usdc(1), staff[45]).assert_ok();
        payroll.send(usdc(1), world.shop()).assert_refused(AddressNotWhitelisted);
    }

    payroll.send(usdc(1), staff[0]).assert_refused(AddressNotWhitelisted);
    payroll.send(usdc(1), staff[89]).assert_ok();
    assert_eq!(payroll.state().recipients().len(), 60);
}

#[test]
fn twenty_recipients_fit_in_one_transaction_and_more_are_never_cut_short() {
    let world = World::new();
    let sign = |count| {
        let grant = Grant { recipients: Some(staff(count)), ..Grant::new("payroll", usd(1), DAY) };
        world.client.issue_delegate(&world.view(), world.key(), &grant).map(|(_, plan)| plan)
    };

    world.attempt(sign(20)).assert_ok();
    assert!(sign(40).unwrap_err().to_string().contains("3 transactions"));
    assert!(sign(1_001).unwrap_err().to_string().contains("at most 1000"));
}
