//! Requests, and what an approval does and does not lift.

use fuin::FuinError::*;
use fuin::state::{Ask, CAN_PAY, CAN_SWAP};
use fuin_sdk::build::Agent;
use fuin_sdk::chain::Account;
use fuin_sdk::{Pubkey, TokenAmount};
use fuin_tests::world::*;

pub fn to_shop(world: &World, tokens: TokenAmount) -> Ask {
    Ask::Transfer { mint: tokens.token.mint, amount: tokens.units, recipient: world.shop() }
}

fn cautious(world: &World) -> Holder<'_> {
    world.root(usd(10_000)).approve_above(usd(50)).sign()
}

/// Pays with `request` whether or not it fits, which the SDK would not do.
fn pay_with(
    world: &World,
    agent: &Holder,
    request: Pubkey,
    tokens: TokenAmount,
    to: Pubkey,
) -> Outcome {
    let builder = Agent { approval: Some(request), ..agent.builder(&[]) };
    world.run([builder.execute_spl_transfer(tokens, to, world.open(to, tokens.token))])
}

#[test]
fn an_approval_pays_for_one_exact_action_once() {
    let world = World::new();
    let (agent, other, shop) = (cautious(&world), cautious(&world), world.shop());
    agent.send(usdc(60), shop).assert_refused(RequiresGuardianCosign);
    let request = agent.ask(to_shop(&world, usdc(60)));
    pay_with(&world, &agent, request, usdc(60), shop).assert_refused(RequestNotApproved);

    world.approve(request).assert_ok();
    pay_with(&world, &agent, request, usdc(61), shop).assert_refused(RequestMismatch);
    pay_with(&world, &agent, request, usdc(60), agent.agent).assert_refused(RequestMismatch);
    pay_with(&world, &other, request, usdc(60), shop).assert_refused(RequestMismatch);
    agent.send(usdc(60), shop).assert_ok();
    pay_with(&world, &agent, request, usdc(60), shop).assert_refused(RequestNotApproved);
    world.approve(request).assert_refused(RequestAlreadyDecided);

    assert_eq!(world.balance(world.vault, USDC), usdc(9_940));
}

#[test]
fn an_approved_draw_is_for_its_own_token_and_amount() {
    let world = World::new();
    let agent = world.root(usd(1_000)).can(CAN_PAY).approve_above(usd(1)).sign();
    let request = agent.ask(Ask::Payment { mint: USDC.mint, amount: usdc(5).units });
    world.approve(request).assert_ok();
    world.fund(world.vault, tokens(5, JUP));
    let builder = Agent { approval: Some(request), ..agent.builder(&[JUP]) };

    for other in [usdc(500), JUP.units(usdc(5).units)] {
        world.open(agent.agent, other.token);
        world.run([builder.draw_payment(other)]).assert_refused(RequestMismatch);
    }
    agent.draw(usdc(5)).assert_ok();

    assert_eq!((world.balance(agent.agent, USDC), agent.remaining()), (usdc(5), usd(995)));
}

#[test]
fn another_programs_copy_of_an_approval_approves_nothing() {
    let world = World::new();
    let (agent, copy) = (cautious(&world), Pubkey::new_unique());
    let request = agent.ask(to_shop(&world, usdc(60)));
    world.approve(request).assert_ok();
    let forged = Account { owner: hostile_exchange::ID, ..world.account(request).unwrap() };
    world.sandbox.set_account(&copy, &forged).unwrap();

    pay_with(&world, &agent, copy, usdc(60), world.shop()).assert_refused(InvalidAccount);

    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn a_payment_that_needs_no_approval_uses_none_up() {
    let world = World::new();
    let agent = cautious(&world);
    world.approve(agent.ask(to_shop(&world, usdc(50)))).assert_ok();

    agent.send(usdc(50), world.shop()).assert_ok();
    agent.update(|grant| grant.approve_above = Some(usd(49))).assert_ok();
    agent.send(usdc(50), world.shop()).assert_ok();
    agent.send(usdc(50), world.shop()).assert_refused(RequiresGuardianCosign);

    assert_eq!(world.balance(world.shop(), USDC), usdc(100));
}

#[test]
fn a_request_that_is_swapped_before_the_approval_lands_is_not_approved() {
    let world = World::new();
    let agent = cautious(&world);
    let file = |tokens| agent.builder(&[]).file_request(1, to_shop(&world, tokens), "".into());
    let (request, modest) = file(usdc(60));
    world.run([modest]).assert_ok();
    let shown = world.client.request(request).unwrap();
    let approval = world.client.approve(&world.view(), &shown, HOUR).unwrap();

    let withdraw = world.programs().close_request(agent.agent, request, agent.agent);
    world.run([withdraw, file(usdc(5_000)).1]).assert_ok();
    world.execute(&approval).assert_refused(RequestMismatch);

    pay_with(&world, &agent, request, usdc(5_000), world.shop()).assert_refused(RequestNotApproved);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn an_approval_expires_and_can_be_taken_back() {
    let world = World::new();
    let agent = cautious(&world);
    let [lapsing, withdrawn, ignored] = [(); 3].map(|()| agent.ask(to_shop(&world, usdc(60))));
    let pay = |request| pay_with(&world, &agent, request, usdc(60), world.shop());
    world.approve(lapsing).assert_ok();
    world.approve(withdrawn).assert_ok();

    world.run([world.as_guardian().reject_request(withdrawn)]).assert_ok();
    pay(withdrawn).assert_refused(RequestNotApproved);
    world.warp(HOUR);
    pay(lapsing).assert_refused(RequestExpired);
    world.warp(7 * DAY);
    world.approve(ignored).assert_refused(RequestExpired);

    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn an_approval_lifts_the_threshold_and_no_other_limit() {
    let world = World::new();
    let root = world.root(usd(1_000)).approve_above(usd(50)).per_action(usd(70)).sign();
    let child = root.child(usd(500)).derive();
    for tokens in [usdc(70), usdc(71)] {
        world.approve(child.ask(to_shop(&world, tokens))).assert_ok();
    }

    child.send(usdc(71), world.shop()).assert_refused(PerTxLimitExceeded);
    root.pause_by(world.guardian).assert_ok();
    child.send(usdc(70), world.shop()).assert_refused(DelegateInactive);
    root.resume_by(world.guardian).assert_ok();
    child.send(usdc(70), world.shop()).assert_ok();

    assert_eq!(world.balance(world.shop(), USDC), usdc(70));
}

#[test]
fn approving_a_program_request_allows_that_exchange() {
    let world = World::new();
    world.run([world.as_guardian().set_program(mock_amm::ID, false)]).assert_ok();
    let agent = world.root(usd(100)).can(CAN_SWAP).sign();
    let request = agent.ask(Ask::Program { program: mock_amm::ID });
    agent.swap(usdc(10), JUP).assert_refused(ProgramNotAllowed);

    world.approve(request).assert_ok();
    agent.swap(usdc(10), JUP).assert_ok();

    assert_eq!(world.balance(world.vault, USDC), usdc(9_990));
}

#[test]
fn an_approval_that_is_sent_again_does_not_approve_a_second_filing() {
    let world = World::new();
    let agent = cautious(&world);
    let (request, file) = agent.builder(&[]).file_request(1, to_shop(&world, usdc(60)), "".into());
    world.run([file.clone()]).assert_ok();
    let approval =
        world.client.approve(&world.view(), &world.client.request(request).unwrap(), HOUR).unwrap();
    world.execute(&approval).assert_ok();
    agent.send(usdc(60), world.shop()).assert_ok();

    world
        .run([world.programs().close_request(agent.agent, request, agent.agent), file])
        .assert_ok();
    world.execute(&approval).assert_refused(RequestMismatch);

    agent.send(usdc(60), world.shop()).assert_refused(RequiresGuardianCosign);
    assert_eq!(world.balance(world.shop(), USDC), usdc(60));
}
