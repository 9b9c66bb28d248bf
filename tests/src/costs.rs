//! What each instruction costs: compute units and bytes of a whole transaction with one signer and
//! no compute-budget instruction. Spends are a period's second, with budget, per-action and daily
//! caps all on.

use fuin::instructions::{Approval, AssetSettings};
use fuin::state::{Ask, CAN_PAY, CAN_SWAP, CAN_TRANSFER, NO_LIMIT};
use fuin_sdk::build::{Control, Guardian};
use fuin_sdk::chain::{Chain, Hash};
use fuin_sdk::{Grant, Instruction, Pubkey, Signature, Token, TokenAmount, VersionedTransaction};
use solana_message::{VersionedMessage, v0};

use crate::dice::Dice;
use crate::world::*;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub name: &'static str,
    pub units: u64,
    pub bytes: usize,
}

struct Meter<'w> {
    world: &'w World,
    costs: Vec<Cost>,
}

impl Meter<'_> {
    /// Measures the instructions, then runs them.
    fn run(
        &mut self,
        name: &'static str,
        payer: Pubkey,
        instructions: impl Into<Vec<Instruction>>,
    ) {
        let instructions = instructions.into();
        let message = VersionedMessage::V0(
            v0::Message::try_compile(&payer, &instructions, &[], Hash::default()).unwrap(),
        );
        let bytes = 1 + size_of::<Signature>() + message.serialize().len();
        let transaction = VersionedTransaction { signatures: vec![Signature::default()], message };
        let simulation = self.world.sandbox.simulate(&transaction, &[]).unwrap();
        assert_eq!(simulation.error, None, "{name}: {:#?}", simulation.logs);
        self.costs.push(Cost { name, units: simulation.compute_units, bytes });
        self.world.run(instructions).assert_ok();
    }

    fn spend(&mut self, name: &'static str, holder: &Holder, build: impl Fn() -> Vec<Instruction>) {
        self.world.run(build()).assert_ok();
        self.run(name, holder.agent, build());
    }

    fn send(&mut self, name: &'static str, holder: &Holder, tokens: TokenAmount) {
        let (client, shop) = (&self.world.client, self.world.shop());
        self.spend(name, holder, || {
            client.transfer(&holder.context(), tokens, shop).unwrap().plan.instructions
        });
    }

    fn swap(&mut self, name: &'static str, holder: &Holder, input: TokenAmount, output: Token) {
        let route = || trade(holder.agent, input, output).instruction();
        self.spend(name, holder, || holder.swap_around(input, output, route()));
    }
}

fn capped<B: Budget + Clone>(world: &World, budget: B, cap: B) -> Holder<'_> {
    world
        .root(budget)
        .per_action(cap.clone())
        .per_day(cap)
        .can(CAN_TRANSFER | CAN_SWAP | CAN_PAY)
        .sign()
}

fn eighth_level<'w>(root: Holder<'w>, budget: impl Budget + Clone) -> Holder<'w> {
    (1..8).fold(root, |parent, _| parent.child(budget.clone()).derive())
}

/// The instructions that agents send all day. These figures are the same in every run.
pub fn spending() -> Vec<Cost> {
    let world = World::new();
    let mut meter = Meter { world: &world, costs: Vec::new() };
    let in_usd = capped(&world, usd(5000), usd(2000));

    meter.send("SOL transfer", &capped(&world, sol(50), sol(10)), sol(1));
    meter.send("SOL transfer, valued in USD", &in_usd, sol(1));
    meter.send(
        "SOL transfer, 7 ancestors",
        &eighth_level(capped(&world, sol(50), sol(10)), sol(5)),
        sol(1),
    );
    let mut dice = Dice::new(0);
    for (name, count) in
        [("SOL transfer, 2 recipients", 2), ("SOL transfer, 1,000 recipients", 1_000)]
    {
        let others = (1..count)
            .map(|_| Pubkey::new_from_array([(); 32].map(|()| dice.within(0..256) as u8)));
        let recipients: Vec<_> = others.chain([world.shop()]).collect();
        let payroll = world.root(sol(50)).per_action(sol(10)).per_day(sol(10)).paying(&recipients);
        meter.send(name, &payroll.sign(), sol(1));
    }
    meter.send("Token transfer", &capped(&world, usdc(500), usdc(100)), usdc(5));
    meter.send("Token transfer, at face value in USD", &in_usd, usdc(5));
    world.fund(world.vault, tokens(1000, JUP));
    meter.send("Token transfer, valued in USD", &in_usd, tokens(5, JUP));

    let agent = in_usd.builder(&[]);
    let shop_tokens = USDC.account_of(&world.shop());
    world.open(in_usd.agent, USDC);
    meter.spend("Verified token transfer", &in_usd, || {
        agent.verified_transfer(usdc(5), world.shop(), shop_tokens).into()
    });
    meter.spend("Draw for a payment", &in_usd, || vec![agent.draw_payment(usdc(5))]);
    meter.spend("Read-only proof", &in_usd, || {
        world.client.prove_live(&in_usd.context()).instructions
    });

    meter.swap("Swap of tokens", &in_usd, tokens(10, JUP), USDC);
    meter.swap("Swap out of SOL", &in_usd, sol(1), USDC);
    meter.swap("Swap into SOL", &in_usd, usdc(10), SOL);
    meter.swap(
        "Swap of tokens, 7 ancestors",
        &eighth_level(in_usd.clone(), usd(100)),
        tokens(10, JUP),
        USDC,
    );
    let trader = world.root(usd(5000)).per_action(usd(2000)).per_day(usd(2000)).trading(usd(100));
    meter.swap("Trade of tokens", &trader.sign(), tokens(10, JUP), USDC);
    world.fund(in_usd.agent, tokens(10, JUP));
    meter.run(
        "The exchange alone",
        in_usd.agent,
        [trade(in_usd.agent, tokens(10, JUP), USDC).instruction()],
    );
    meter.costs
}

/// All the others. One that creates an account costs 1,500 more for each bump seed that it tries.
pub fn management() -> Vec<Cost> {
    let world = World::new();
    let mut meter = Meter { world: &world, costs: Vec::new() };
    let (programs, guardian, key, vault) =
        (world.programs(), world.as_guardian(), world.guardian, world.vault);

    let second = Guardian { vault: programs.vault_address(&key, 1), ..guardian };
    let settings = AssetSettings { feed: None, fixed_price: Some(1), daily_cap: NO_LIMIT };
    meter.run("create_vault", key, [second.create_vault(1)]);
    meter.run("set_asset", key, [second.set_asset(USDC.mint, None, settings)]);
    meter.run("disable_asset", key, [second.disable_asset(USDC.mint)]);
    meter.run("set_program", key, [second.set_program(mock_amm::ID, true)]);
    meter.run("set_basket", key, [second.set_basket(world.shop(), true)]);
    meter.run("set_freezer", key, [second.set_freezer(Some(world.shop()))]);
    meter.run("freeze_vault", key, [programs.freeze(key, second.vault)]);
    meter.run("unfreeze_vault", key, [second.unfreeze()]);
    meter.run("withdraw_sol", key, [guardian.withdraw_sol(1, key)]);
    meter.run("withdraw_tokens", key, [guardian.withdraw_tokens(usdc(1), world.open(key, USDC))]);
    world.open(vault, SOL);
    meter.run("unwrap_sol", key, [programs.unwrap_sol(vault)]);

    let grant = Grant::new("agent", usd(100), DAY);
    let (_, plan) = world.client.issue_delegate(&world.view(), world.key(), &grant).unwrap();
    meter.run("issue_delegate", key, plan.instructions);
    let (root, plan) = world.root(usd(100)).plan().unwrap();
    meter.run("sign_root_intent", key, plan.instructions);
    let root = Holder::of(&world, root);
    let (child, plan) = root.child(usd(10)).expires_in(HOUR).plan().unwrap();
    meter.run("derive_child_intent", root.agent, plan.instructions);
    let child = Holder::of(&world, child);
    meter.run("update_intent", key, [root.set_terms(root.state().terms())]);

    let rotation = world.client.rotate(key, &child.context(), world.key());
    meter.run("rotate_intent", key, rotation.instructions);
    meter.run("set_banned", key, [guardian.set_banned(world.key(), true)]);

    meter.run("advance_sequence", root.agent, [root.builder(&[]).advance_sequence(0, 1)]);

    let ask = Ask::Payment { mint: USDC.mint, amount: 1 };
    let (request, file) = root.builder(&[]).file_request(0, ask.clone(), "An API call".into());
    meter.run("file_request", root.agent, [file]);
    let serial = world.client.request(request).unwrap().state.serial;
    let approval = Approval { ask, serial, valid_seconds: 60 };
    meter.run("approve_request", key, [guardian.approve_request(request, approval)]);
    meter.run("reject_request", key, [guardian.reject_request(request)]);
    meter.run(
        "close_request",
        root.agent,
        [programs.close_request(root.agent, request, root.agent)],
    );

    world.warp(HOUR);
    meter.run("sweep_intent", key, [programs.sweep_intent(&child.path)]);
    meter.run("close_intent", key, [programs.close_intent(&child.path, root.agent)]);
    for (name, control) in [
        ("pause_intent", Control::Pause),
        ("resume_intent", Control::Resume),
        ("revoke_intent", Control::Revoke),
    ] {
        meter.run(name, key, [programs.control(control, key, &root.path)]);
    }
    meter.costs
}
