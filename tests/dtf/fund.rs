//! A basket in a test's world, and the people around it.

use dtf::{Guards, LaunchArgs, Target};
use fuin_sdk::dtf::{BasketView, Next, ZapParams, ZapView};
use fuin_sdk::token::units_in;
use fuin_sdk::{Instruction, Pubkey, Token, TokenAmount};
use fuin_tests::world::*;

pub const HALVES: [(Token, u16); 2] = [(ETH, 5_000), (JUP, 5_000)];

pub struct Fund<'w> {
    pub world: &'w World,
    pub address: Pubkey,
    pub admin: Pubkey,
    pub cranker: Pubkey,
    /// Sells any token at any price that a test asks for.
    pub maker: Pubkey,
}

pub fn targets(weights: &[(Token, u16)]) -> Vec<Target> {
    weights.iter().map(|&(token, weight_bps)| Target { mint: token.mint, weight_bps }).collect()
}

/// A launch without fees.
pub fn launching(weights: &[(Token, u16)]) -> LaunchArgs {
    LaunchArgs {
        name: "Test basket".into(),
        symbol: "TEST".into(),
        targets: targets(weights),
        management_fee_bps: 0,
        exit_fee_bps: 0,
        fees_mutable: false,
        max_creation_fee: u64::MAX,
    }
}

/// Leaves the legs to anyone, as the fund's cranker is a stranger.
pub fn slipping(slippage_bps: u16) -> ZapParams {
    ZapParams { slippage_bps, first_turn: false, ..ZapParams::default() }
}

/// Every registered token but USDC, in equal parts.
pub fn fifteen(world: &World) -> Vec<(Token, u16)> {
    world.sandbox.add_sample_tokens().unwrap();
    let factory = world.client.factory().unwrap();
    let mut weights: Vec<_> =
        factory.state.assets[1..16].iter().map(|it| (it.into(), 666)).collect();
    weights[0].1 += 10;
    weights
}

impl<'w> Fund<'w> {
    /// Half ETH and half JUP, without fees.
    pub fn new(world: &'w World) -> Self {
        Self::launch(world, launching(&HALVES))
    }

    pub fn launch(world: &'w World, args: LaunchArgs) -> Self {
        let (address, launch) = world.client.factory().unwrap().launch(world.key(), args).unwrap();
        world.run(launch).assert_ok();
        Self::at(world, address)
    }

    pub fn at(world: &'w World, address: Pubkey) -> Self {
        let admin = world.client.basket(address).unwrap().state.admin;
        Self { world, address, admin, cranker: world.key(), maker: world.key() }
    }

    pub fn view(&self) -> BasketView {
        self.world.client.basket(self.address).unwrap()
    }

    pub fn zap(&self, owner: Pubkey) -> ZapView {
        self.try_zap(owner).expect("a zap is open")
    }

    pub fn try_zap(&self, owner: Pubkey) -> Option<ZapView> {
        self.world.client.zap(&self.address, &owner).unwrap()
    }

    pub fn shares(&self, owner: Pubkey) -> u64 {
        self.world.balance(owner, self.view().share()).units
    }

    pub fn holding(&self, token: Token) -> u64 {
        self.view().holding(&token.mint)
    }

    /// A new wallet that has opened a deposit of all its USDC.
    pub fn opened(&self, amount: TokenAmount) -> Pubkey {
        let owner = self.world.key();
        self.world.fund(owner, amount);
        self.open_deposit(owner, amount, slipping(100)).assert_ok();
        owner
    }

    /// A new wallet that has deposited all its USDC.
    pub fn holder(&self, amount: TokenAmount) -> Pubkey {
        let owner = self.opened(amount);
        self.finish(owner);
        owner
    }

    /// As [`Fund::holder`], where the legs bring exactly these tokens.
    pub fn holder_paying(&self, amount: TokenAmount, legs: &[TokenAmount]) -> Pubkey {
        let owner = self.opened(amount);
        for (leg, tokens) in (0..).zip(legs) {
            self.world.run(self.leg_paying(owner, leg, tokens.units)).assert_ok();
        }
        self.finish(owner);
        owner
    }

    pub fn open_deposit(&self, owner: Pubkey, amount: TokenAmount, params: ZapParams) -> Outcome {
        self.inspect();
        self.world.run([self.view().open_deposit(owner, amount.units, params)])
    }

    pub fn open_redeem(&self, owner: Pubkey, shares: u64) -> Outcome {
        self.inspect();
        self.world.run([self.view().open_redeem(owner, shares, slipping(100))])
    }

    /// What a large basket needs before a zap opens.
    pub fn inspect(&self) {
        self.view().inspections().into_iter().for_each(|it| _ = self.world.run([it]).assert_ok());
    }

    /// Redeems all of `owner`'s shares, and returns the USDC that they then have.
    pub fn leave(&self, owner: Pubkey) -> u64 {
        self.open_redeem(owner, self.shares(owner)).assert_ok();
        self.finish(owner);
        self.world.balance(owner, USDC).units
    }

    /// The loan, a trade in the sandbox's pool, and the settlement. Opens the accounts first.
    pub fn leg(&self, owner: Pubkey, leg: u8) -> Vec<Instruction> {
        self.leg_around(owner, leg, |lent, output| trade(self.cranker, lent, output).instruction())
    }

    /// A leg whose cranker keeps the input and repays exactly `units`.
    pub fn leg_paying(&self, owner: Pubkey, leg: u8, units: u64) -> Vec<Instruction> {
        self.leg_around(owner, leg, |_, output| self.gift(output.units(units), self.cranker))
    }

    pub fn fill_at_floors(&self, owner: Pubkey) {
        while let Next::Trade(legs) = self.zap(owner).next(&self.view()).unwrap() {
            self.world.run(self.leg_paying(owner, legs[0].0, legs[0].1.floor.units)).assert_ok();
        }
    }

    pub fn close(&self, owner: Pubkey) -> Outcome {
        self.world.attempt(self.world.client.close_zap(
            &self.view(),
            &self.zap(owner),
            self.cranker,
        ))
    }

    pub fn cancel(&self, owner: Pubkey, by: Pubkey) -> Outcome {
        self.world.run([self.world.client.dtf().cancel(&self.zap(owner), by)])
    }

    pub fn loosen(&self, owner: Pubkey, slippage_bps: u16) -> Outcome {
        self.world.run([self.world.client.dtf().loosen(&self.zap(owner), slippage_bps)])
    }

    pub fn refund(&self, owner: Pubkey, token: Token) -> Outcome {
        let (basket, zap) = (self.view(), self.zap(owner));
        self.world.attempt(self.world.client.refund(&basket, &zap, token, self.cranker))
    }

    /// Does what an honest keeper would, until the zap is gone.
    pub fn finish(&self, owner: Pubkey) {
        while let Some(zap) = self.try_zap(owner) {
            let outcome = match zap.next(&self.view()).unwrap() {
                Next::Trade(legs) => self.world.run(self.leg(owner, legs[0].0)),
                Next::Close => self.close(owner),
                Next::Cancel => self.cancel(owner, self.cranker),
                Next::Refund(held) => self.refund(owner, held[0].token),
            };
            outcome.assert_ok();
        }
        self.assert_solvent();
    }

    pub fn replace(&self, weights: &[(Token, u16)]) {
        self.world.run([self.view().propose_assets(self.admin, targets(weights))]).assert_ok();
        self.world.warp(DAY);
        self.world.run([self.view().apply_assets()]).assert_ok();
    }

    pub fn guard(&self, max_slippage_bps: u16, max_loss_bps: u16) -> Outcome {
        let guards = Guards { authority: self.admin, max_slippage_bps, max_loss_bps };
        self.world.run([self.view().init_rebalancer(self.admin, guards)])
    }

    /// Marks the basket, and returns a rebalance through the pool, or one that repays `paying`.
    pub fn rebalancing(
        &self,
        input: TokenAmount,
        output: Token,
        paying: Option<u64>,
    ) -> Vec<Instruction> {
        self.world.run([self.view().mark_nav(self.admin)]).assert_ok();
        self.open_accounts(input.token, output, self.admin);
        let route = match paying {
            Some(units) => self.gift(output.units(units), self.admin),
            None => trade(self.admin, input, output).instruction(),
        };
        self.view().rebalance(self.admin, input, output, vec![route]).unwrap()
    }

    /// Sets the basket's token account as the token's issuer could.
    pub fn set_frozen(&self, token: Token, frozen: bool) {
        let custody = token.account_of(&self.address);
        let mut account = self.world.account(custody).unwrap();
        account.data[108] = if frozen { 2 } else { 1 };
        self.world.sandbox.set_account(&custody, &account).unwrap();
    }

    /// A transfer to `to`'s associated account of tokens that come from nowhere.
    pub fn gift(&self, tokens: TokenAmount, to: Pubkey) -> Instruction {
        self.world.fund(self.maker, tokens);
        let token = tokens.token;
        tokens.transfer(&token.account_of(&self.maker), &token.account_of(&to), &self.maker)
    }

    /// The basket's token accounts cover its own books and those of all its zaps.
    #[track_caller]
    pub fn assert_solvent(&self) {
        let basket = self.view();
        let zaps = self.world.client.zaps(None).unwrap();
        let ours = zaps.iter().filter(|zap| zap.state.basket == self.address);
        let escrowed: Vec<_> = ours.flat_map(|zap| zap.holdings(&basket).unwrap()).collect();
        for token in basket.factory.state.assets.iter().map(Token::from) {
            let in_zaps = escrowed.iter().filter(|tokens| tokens.token == token).map(|it| it.units);
            let held = basket.state.holdings.iter().filter(|holding| holding.mint == token.mint);
            let owed: u64 = in_zaps.chain(held.map(|holding| holding.amount)).sum();
            let custody = self.world.account(token.account_of(&self.address));
            assert!(units_in(custody.as_ref()) >= owed, "{} is short", token.symbol());
        }
    }

    fn leg_around(
        &self,
        owner: Pubkey,
        leg: u8,
        route: impl FnOnce(TokenAmount, Token) -> Instruction,
    ) -> Vec<Instruction> {
        let (basket, zap) = (self.view(), self.zap(owner));
        let trade = zap.trade(&basket, leg).unwrap();
        let (open, lent) = self.world.client.prepare_trade(&basket, &trade, self.cranker).unwrap();
        if !open.is_empty() {
            self.world.run(open).assert_ok();
        }
        basket
            .fill_leg(&zap, leg, &trade, self.cranker, vec![route(lent, trade.floor.token)])
            .unwrap()
    }

    fn open_accounts(&self, input: Token, output: Token, trader: Pubkey) {
        self.world.open(trader, input);
        self.world.open(trader, output);
        self.world.open(self.address, output);
    }
}
