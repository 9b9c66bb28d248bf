//! What a hostile tree with `trade` can leak, going by the vault's balances alone. Its agents skim
//! every swap and pass the loss limit around, while prices move.

use std::collections::BTreeSet;

use fuin_sdk::{Amount, Usd};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

use super::action::{ASSETS, USDC_ROW, whole};
use super::state::PRICES;

/// In micro-dollars, as are all values here.
const LOSS_LIMIT: i64 = 30_000_000;
const SLIPPAGE_PERCENT: i64 = 1;

struct Trader<'w> {
    holder: Holder<'w>,
    parent: Option<usize>,
    revoked: bool,
    positions: [u64; 3],
    /// What moves in price have added to its positions.
    gained: i64,
    most_gained: i64,
    most_held: i64,
}

struct Tree<'w> {
    world: &'w World,
    prices: [u64; 3],
    traders: Vec<Trader<'w>>,
    leaked: i64,
}

#[test]
fn a_hostile_tree_leaks_no_more_than_its_loss_limit_and_two_slippages() {
    let (mut seen, mut most_leaked) = (BTreeSet::new(), 0);
    for seed in 0..4 {
        let (world, mut dice) = (World::new(), Dice::new(seed));
        world.open(world.vault, JUP);
        let mut tree = Tree { world: &world, prices: PRICES, traders: Vec::new(), leaked: 0 };
        tree.adopt(world.root(usd(1_000)).trading(dollars_of(LOSS_LIMIT as u64)).sign(), None);
        for step in 0..150 {
            // The bound is tightest where prices stand still.
            match seed % 2 == 1 && dice.one_in(10) {
                true => tree.move_a_price(&mut dice),
                false => _ = seen.insert(tree.act(&mut dice)),
            }
            let (leaked, bound) = (tree.leaked, tree.bound());
            assert!(leaked <= bound, "seed {seed}, step {step}: {leaked} leaked, over {bound}");
        }
        most_leaked = most_leaked.max(tree.leaked);
    }
    assert!(seen.contains("LossLimitReached") && seen.contains("ChildLossTooLarge"), "{seen:?}");
    assert!(most_leaked >= LOSS_LIMIT, "no tree reached its limit: {most_leaked}");
}

impl<'w> Tree<'w> {
    /// Profits can be lost again before the limit is reached.
    fn bound(&self) -> i64 {
        let each = |it: &Trader| it.most_gained + 2 * SLIPPAGE_PERCENT * it.most_held / 100;
        LOSS_LIMIT + self.traders.iter().map(each).sum::<i64>()
    }

    fn act(&mut self, dice: &mut Dice) -> String {
        let live: Vec<usize> = (0..self.traders.len()).filter(|&id| self.is_live(id)).collect();
        let id = dice.pick(&live);
        let (holder, parent) = (self.traders[id].holder.clone(), self.traders[id].parent);
        let limit = dollars_of(dice.pick(&[1, 3_000_000, 10_000_000, LOSS_LIMIT as u64]));
        let outcome = match (dice.index(25), parent.map(|it| self.traders[it].holder.agent)) {
            (0 | 1, _) => {
                let budget = dollars_of(dollars(holder.remaining()).0 / 2 + 1);
                let planned = holder.child(budget).trading(limit).plan();
                let child = planned.as_ref().map(|(child, _)| *child).ok();
                let outcome = self.world.attempt(planned.map(|(_, plan)| plan));
                if let Some(child) = child.filter(|_| outcome.result.is_ok()) {
                    self.adopt(Holder::of(self.world, child), Some(id));
                }
                outcome
            }
            (2, Some(above)) => {
                self.traders[id].revoked = true;
                holder.revoke_by(above)
            }
            (3..6, Some(above)) => holder.update_by(above, |grant| grant.max_loss = Some(limit)),
            _ => self.skim(id, dice),
        };
        outcome.name()
    }

    /// Trades 99.1% and keeps the rest, which with the pool's fee is just above a 1% floor.
    fn skim(&mut self, id: usize, dice: &mut Dice) -> Outcome {
        let Trader { ref holder, positions, .. } = self.traders[id];
        let held = (0..ASSETS.len()).find(|&row| positions[row] > 0).filter(|_| !dice.one_in(8));
        let input = held.unwrap_or(USDC_ROW);
        let fresh = dollars(holder.remaining()).0.min(300_000_000);
        let amount = positions[input] + if held.is_some() { 0 } else { fresh };
        let output = (input + 1 + dice.index(2)) % ASSETS.len();
        let route = trade(holder.agent, ASSETS[input].units(amount / 1_000 * 991), ASSETS[output]);
        let (lent, route) = (ASSETS[input].units(amount), vec![route.instruction()]);

        let before = self.balances();
        let outcome =
            self.world.run(holder.builder(&ASSETS).swap(lent, ASSETS[output], 100, route));
        if outcome.result.is_ok() {
            let (after, prices) = (self.balances(), self.prices);
            self.leaked += worth(before, prices) - worth(after, prices);
            let trader = &mut self.traders[id];
            trader.positions[input] = 0;
            trader.positions[output] += after[output] - before[output];
            trader.most_held = trader.most_held.max(worth(trader.positions, prices));
        }
        outcome
    }

    fn move_a_price(&mut self, dice: &mut Dice) {
        let (row, before) = (dice.pick(&[0, 2]), self.prices);
        self.prices[row] = PRICES[row] * dice.within(980..1_020) / 1_000;
        self.world.set_price(ASSETS[row], dollars_of(self.prices[row]));
        for trader in &mut self.traders {
            let held = worth(trader.positions, self.prices);
            trader.gained += held - worth(trader.positions, before);
            trader.most_gained = trader.most_gained.max(trader.gained);
            trader.most_held = trader.most_held.max(held);
        }
    }

    fn adopt(&mut self, holder: Holder<'w>, parent: Option<usize>) {
        ASSETS.iter().for_each(|&token| _ = self.world.open(holder.agent, token));
        self.traders.push(Trader {
            holder,
            parent,
            revoked: false,
            positions: [0; 3],
            gained: 0,
            most_gained: 0,
            most_held: 0,
        });
    }

    fn is_live(&self, id: usize) -> bool {
        !self.traders[id].revoked && self.traders[id].parent.is_none_or(|it| self.is_live(it))
    }

    fn balances(&self) -> [u64; 3] {
        ASSETS.map(|token| self.world.balance(self.world.vault, token).units)
    }
}

fn worth(units: [u64; 3], prices: [u64; 3]) -> i64 {
    let each = |row: usize| u128::from(units[row]) * u128::from(prices[row]) / whole(row);
    (0..ASSETS.len()).map(each).sum::<u128>() as i64
}

fn dollars_of(micro: u64) -> Amount {
    Amount::Usd(Usd(micro))
}
