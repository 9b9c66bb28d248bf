//! What a basket's cycle costs on chain, and how long it takes from the CLI.

use std::sync::Arc;

use fuin_sdk::chain::Chain;
use fuin_sdk::dtf::program::{Guards, LaunchArgs};
use fuin_sdk::dtf::{BasketView, Next, Target, ZapParams};
use fuin_sdk::program::state::CAN_LP;
use fuin_sdk::{Instruction, Plan, Pubkey};
use fuin_tests::bench::{median_time, row, table, time};
use fuin_tests::cli::Cli;
use fuin_tests::world::{World, trade, usd, usdc};

const ASSETS: [usize; 2] = [2, 15];
/// Baskets on the cluster, each with one open escrow.
const BASKETS: [usize; 2] = [20, 200];
const SAMPLES: usize = 5;

fn main() {
    let [few, many] = ASSETS.map(costs);
    table("Transaction | Units, 2 assets | Bytes | Units, 15 assets | Bytes");
    for ((name, units, bytes), (_, more_units, more_bytes)) in few.into_iter().zip(many) {
        row(name, [units, bytes as u64, more_units, more_bytes as u64]);
    }

    let fuin = fuin_tests::cli!();
    for line in
        ["init", "key new alice", "sandbox fund alice 100000USDC", "dtf tokens --add-samples"]
    {
        fuin.json(line);
    }
    let median = |line: &str| median_time(SAMPLES, || fuin.json(line));
    table("CLI | Deposit | Redeem");
    for count in ASSETS {
        let basket = launch(&fuin, &format!("OF{count}"), count);
        let deposit = median(&format!("dtf deposit {basket} 12USDC --key alice --again"));
        let redeem = median(&format!("dtf redeem {basket} 5shares --key alice --again"));
        row(format!("{count} assets"), [deposit, redeem]);
    }

    table("CLI | List | Portfolio | A keeper's round");
    fuin.json("sandbox fund alice 100SOL");
    let mut baskets = Vec::new();
    for count in BASKETS {
        baskets
            .extend((baskets.len()..count).map(|number| launch(&fuin, &format!("B{number}"), 2)));
        for basket in &baskets {
            fuin.json(&format!(
                "dtf deposit {basket} 12USDC --open-only --expires 30m --key alice --again"
            ));
        }
        let round = time(|| fuin.json("dtf crank --once --key alice"));
        let [list, held] = ["dtf list", "dtf portfolio --key alice"].map(median);
        row(format!("{count} baskets and escrows"), [list, held, round]);
    }
}

fn equal_parts(client: &fuin_sdk::Client, count: usize) -> Vec<Target> {
    let (factory, part) = (client.factory().unwrap(), 10_000 / count as u16);
    let assets = factory.state.assets[1..=count].iter();
    let mut targets: Vec<_> = assets.map(|it| Target { mint: it.mint, weight_bps: part }).collect();
    targets[0].weight_bps += 10_000 % count as u16;
    targets
}

fn launch(fuin: &Cli, symbol: &str, count: usize) -> String {
    let sandbox = fuin_sandbox::Sandbox::open(fuin.home().join("sandbox.db")).unwrap();
    let targets = equal_parts(&fuin_sdk::Client::new(Arc::new(sandbox)), count);
    let assets: String =
        targets.iter().map(|it| format!("{}={}bps ", it.mint, it.weight_bps)).collect();
    fuin.field(&format!("dtf launch {symbol} {assets} --key alice"), "address")
}

/// A name, compute units and bytes, with room for a priority fee. Token accounts exist already.
type Cost = (&'static str, u64, usize);

struct Meter {
    world: World,
    payer: Pubkey,
    basket: Pubkey,
}

fn costs(count: usize) -> Vec<Cost> {
    let world = World::new();
    world.sandbox.add_sample_tokens().unwrap();
    let (payer, terms) = (world.key(), ZapParams::default());
    world.fund(payer, usdc(100));
    let args = LaunchArgs {
        name: "Benchmark".into(),
        symbol: "BENCH".into(),
        targets: equal_parts(&world.client, count),
        management_fee_bps: 100,
        exit_fee_bps: 100,
        fees_mutable: false,
        max_creation_fee: u64::MAX,
    };
    let (basket, launch) = world.client.factory().unwrap().launch(payer, args).unwrap();
    let meter = Meter { world, payer, basket };
    let mut costs = vec![meter.run("Launch", payer, launch.into())];

    meter.view().inspections().into_iter().for_each(|it| _ = meter.run("", payer, vec![it]));
    // Only later deposits are measured, since the first has less to work out.
    meter.run("", payer, vec![meter.view().open_deposit(payer, 12_000_000, terms)]);
    meter.finish([""; 2]);
    let open = meter.view().open_deposit(payer, 12_000_000, terms);
    costs.push(meter.run("Open a deposit", payer, vec![open]));
    costs.extend(meter.finish(["A deposit's dearest leg", "Close a deposit"]));
    let open = meter.view().open_redeem(payer, 12_000_000, terms);
    costs.push(meter.run("Open a redemption", payer, vec![open]));
    costs.extend(meter.finish(["A redemption's dearest leg", "Close a redemption"]));

    let (world, basket) = (&meter.world, meter.view());
    let guards = Guards { authority: payer, max_slippage_bps: 100, max_loss_bps: 100 };
    let listing = world.as_guardian().set_basket(basket.address, true);
    world.run([basket.init_rebalancer(payer, guards), listing]).assert_ok();
    costs.push(meter.run("Mark the value", payer, vec![basket.mark_nav(payer)]));
    let [sold, bought] =
        [1, 0].map(|at| basket.factory.token(&basket.state.holdings[at].mint).unwrap());
    let sold = sold.units(basket.state.holdings[1].amount / 10);
    let route = vec![trade(payer, sold, bought).instruction()];
    costs.push(meter.run(
        "Rebalance",
        payer,
        basket.rebalance(payer, sold, bought, route).unwrap(),
    ));

    let agent = world.root(usd(100)).can(CAN_LP).sign();
    let open = agent.builder(&[]).basket_deposit(&basket, 12_000_000, terms);
    costs.push(meter.run("Open a vault's deposit", agent.agent, vec![open]));
    costs
}

impl Meter {
    fn view(&self) -> BasketView {
        self.world.client.basket(self.basket).unwrap()
    }

    fn run(&self, name: &'static str, payer: Pubkey, instructions: Vec<Instruction>) -> Cost {
        let plan = Plan::new(payer, instructions);
        let draft = plan.draft().unwrap();
        let units = self.world.sandbox.simulate(&draft, &[]).unwrap().compute_units;
        self.world.execute(&plan).assert_ok();
        (name, units, 1 + 64 + draft.message.serialize().len())
    }

    fn finish(&self, [leg, close]: [&'static str; 2]) -> [Cost; 2] {
        let (Self { world, payer, .. }, basket) = (self, self.view());
        let zap = world.client.zap(&basket.address, payer).unwrap().unwrap();
        let Next::Trade(legs) = zap.next(&basket).unwrap() else { panic!("it has just opened") };
        let fill = |(index, order)| {
            let (open, lent) = world.client.prepare_trade(&basket, &order, *payer).unwrap();
            open.into_iter().for_each(|open| _ = world.run([open]).assert_ok());
            let route = vec![trade(*payer, lent, order.floor.token).instruction()];
            self.run(leg, *payer, basket.fill_leg(&zap, index, &order, *payer, route).unwrap())
        };
        let dearest = legs.into_iter().map(fill).max().unwrap();
        let closing = world.client.close_zap(&basket, &zap, *payer).unwrap();
        [dearest, self.run(close, *payer, closing.instructions)]
    }
}
