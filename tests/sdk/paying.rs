use fuin_sdk::text::short;
use fuin_sdk::{Control, Error, FuinError, Instruction, Plan, Status};
use fuin_tests::world::*;

#[test]
fn a_refusal_names_the_ancestor_what_is_left_and_when_it_resets() {
    let world = World::new();
    let parent = world.root(usd(100)).named("orchestrator").per_day(usd(10)).sign();
    let child = parent.child(usd(50)).derive();
    parent.send(usdc(6), world.shop()).assert_ok();
    world.warp(DAY - 3 * HOUR - 12 * 60 * SECOND);

    let message = child.send(usdc(5), world.shop()).assert_refused(FuinError::DailyLimitExceeded);

    let parent = short(&parent.intent);
    assert_eq!(
        message,
        format!(
            "Refused: 5 USDC ($5.00) is over the daily cap of \"orchestrator\" ({parent}), this intent's parent. \
             $4.00 of $10.00 is left until 00:00 UTC (in 3h 12m). Send less, or wait."
        )
    );
    assert_eq!(world.balance(world.shop(), USDC), usdc(6));
}

#[test]
fn a_token_account_is_credited_and_an_address_that_would_strand_money_is_refused() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let (usdc_account, jup_account) =
        (world.open(world.shop(), USDC), world.open(world.shop(), JUP));

    agent.send(usdc(1), usdc_account).assert_ok();

    let stranding = [
        (usdc(1), jup_account, "a token account for another mint"),
        (usdc(1), USDC.mint, "a mint"),
        (usdc(1), agent.intent, "an intent or a request"),
        (usdc(1), USDC.program, "a program"),
        (sol("0.1"), usdc_account, "a token account"),
    ];
    for (tokens, to, what) in stranding {
        let error = agent.send(tokens, to).result.unwrap_err();
        assert!(error.to_string().starts_with(&format!("{to} is {what}, so")), "{error}");
    }
    assert_eq!(world.balance(world.shop(), USDC), usdc(1));
    assert_eq!(agent.remaining(), usd(99));
}

#[test]
fn wrapped_sol_that_was_sent_to_the_vault_is_spent_as_sol() {
    let world = World::new();
    let wrapped = world.open(world.vault, SOL);
    world.fund(wrapped, sol(5));
    let sync = Instruction::new_with_bytes(
        SOL.program,
        &[17],
        vec![fuin_sdk::AccountMeta::new(wrapped, false)],
    );
    world.run([sync]).assert_ok();
    assert_eq!(world.view().balance(SOL), sol(105));

    world.root(sol(200)).sign().send(sol(104), world.shop()).assert_ok();

    assert_eq!(world.view().balance(SOL), sol(1));
}

#[test]
fn pause_resume_pause_under_one_blockhash_ends_paused() {
    let world = World::new();
    let (agent, guardian) = (world.root(usd(100)).sign(), world.keypair(world.guardian));

    for control in [Control::Pause, Control::Resume, Control::Pause] {
        let plan = world.client.control(control, world.guardian, &agent.context());
        world.client.execute(&plan, &[&guardian]).unwrap();
    }

    assert_eq!(agent.context().status(), Status::Paused);
}

#[test]
fn submitting_the_same_transaction_twice_pays_once() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let plan = world.client.transfer(&agent.context(), usdc(3), world.shop()).unwrap().plan;
    let signed = world.client.sign(&plan, &[&world.keypair(agent.agent)]).unwrap();

    let signatures = [(); 2].map(|()| world.client.submit(&signed).unwrap());

    assert_eq!(signatures, [signed.signature(); 2]);
    assert_eq!(world.balance(world.shop(), USDC), usdc(3));
}

#[test]
fn a_plan_that_cannot_fit_is_refused_before_signing() {
    let world = World::new();
    let plan = Plan::new(
        world.guardian,
        [Instruction::new_with_bytes(mock_amm::ID, &[0; 1200], Vec::new())],
    );

    assert!(matches!(world.client.prepare(&plan), Err(Error::TooLarge { bytes: 1233.., .. })));
}
