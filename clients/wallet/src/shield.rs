//! Moving an agent's own tokens into and out of its confidential balance.
//!
//! No vault is involved, so no limit applies, and only the person at the terminal gets these.

use std::fmt;

use fuin_sdk::{
    Client, Plan, Pubkey, Snapshot, Token, TokenAmount, Usd,
    chain::Account,
    token::{TOKEN_2022_PROGRAM, units_in},
};
use serde::{Deserialize, Serialize};

use super::confidential::{Balance, Owner, test_mint};
use fuin_session::{Call, Code, Error, Receipt, Result, Session, Writes, files};

/// The sandbox's confidential token, worth $1. Nobody has a key for this address.
const TEST_MINT: Pubkey = Pubkey::from_str_const("Shie1dedTestDo11ar1111111111111111111111111");
const TEST_DECIMALS: u8 = 6;
const TEST_GIFT: u64 = 1_000_000_000;

#[derive(Debug)]
pub struct MoveArgs {
    /// A number and a mint: `25 <mint>`.
    pub amount: String,
    pub idempotency_key: Option<String>,
}

/// Amounts are in whole tokens.
#[derive(Debug, Serialize, Deserialize)]
pub struct Moved {
    pub mint: String,
    pub amount: String,
    /// The balances afterwards.
    pub public: String,
    pub shielded: String,
}

#[derive(Debug, Serialize)]
pub struct Gift {
    pub mint: String,
    pub amount: String,
}

pub fn shield(session: &Session, args: MoveArgs) -> Result<Receipt<Moved>> {
    once(session, "shield", args, |purse, tokens| {
        let public = units_in(purse.account());
        require("public", tokens, public)?;
        if purse.balance()?.is_none() {
            session.progress(1, Some(2), "Setting up the confidential balance");
            purse.send(
                &purse.owner.configure(tokens.token, purse.accounts.get(&tokens.token.mint))?,
            )?;
        }
        let balance = purse.usable_balance()?;
        let plan = purse.owner.deposit(&balance, tokens)?;
        Ok((plan, Moved::new(tokens, public - tokens.units, balance.total() + tokens.units)))
    })
}

pub fn unshield(session: &Session, args: MoveArgs) -> Result<Receipt<Moved>> {
    once(session, "unshield", args, |purse, tokens| {
        require("shielded", tokens, purse.balance()?.as_ref().map_or(0, Balance::total))?;
        let mut balance = purse.usable_balance()?;
        if balance.available < tokens.units {
            purse.send(&purse.owner.apply_pending(&balance, tokens.token)?)?;
            balance = purse.usable_balance()?;
        }
        session.progress(1, Some(2), "Proving that the balance covers it");
        let withdrawal = purse.owner.withdraw(&purse.client, &balance, tokens)?;
        withdrawal.preparation.iter().try_for_each(|plan| purse.send(plan))?;
        let public = units_in(purse.account()) + tokens.units;
        Ok((withdrawal.last, Moved::new(tokens, public, balance.total() - tokens.units)))
    })
}

/// Gives the agent 1,000 of the sandbox's confidential token, making its mint on first use.
pub fn test_tokens(session: &Session) -> Result<Gift> {
    let (sandbox, agent) = (session.sandbox()?, session.agent()?.address());
    let accounts = session.client()?.snapshot([TEST_MINT])?;
    if accounts.get(&TEST_MINT).is_none() {
        let data = test_mint(TEST_DECIMALS).map_err(Error::internal)?;
        let lamports = accounts.rent.minimum_balance(data.len());
        let mint = Account { lamports, data, owner: TOKEN_2022_PROGRAM, ..Account::default() };
        sandbox.set_account(&TEST_MINT, &mint)?;
        let token = fuin_sandbox::Token::new(TEST_MINT, TEST_DECIMALS, Usd(1_000_000));
        sandbox.add_token(&fuin_sandbox::Token { program: TOKEN_2022_PROGRAM, ..token })?;
    }
    sandbox.fund(&agent, &TEST_MINT, TEST_GIFT)?;
    let amount = fuin_sdk::amount::format_units(TEST_GIFT, TEST_DECIMALS);
    Ok(Gift { mint: TEST_MINT.to_string(), amount })
}

/// Only the last transaction moves tokens, so only it is journalled. The others are safe to repeat.
fn once(
    session: &Session,
    operation: &str,
    args: MoveArgs,
    prepare: impl Fn(&mut Purse, TokenAmount) -> Result<(Plan, Moved)>,
) -> Result<Receipt<Moved>> {
    session.require_writes(Writes::All)?;
    let tokens = session.tokens(&args.amount)?;
    if tokens.units == 0 {
        return Err(Error::new(Code::ZeroAmount, "The amount must be more than zero."));
    }
    if tokens.token.program != TOKEN_2022_PROGRAM {
        return Err(super::confidential::not_confidential(tokens.token));
    }
    // Each transaction states the new balance, so two at once would state it wrongly.
    let _lock = files::lock(&session.folder().join("shielded.lock"))?;
    let call = Call::new(operation, &(tokens.token.mint.to_string(), tokens.units));
    let call = call.about(&(session.agent()?.address(), tokens.token.mint)).direction(&operation);
    session.once(call.key(args.idempotency_key.as_deref()), || {
        prepare(&mut Purse::open(session, tokens.token)?, tokens)
    })
}

/// The agent's associated account for one token.
struct Purse<'a> {
    session: &'a Session,
    client: Client,
    owner: Owner,
    token: Token,
    address: Pubkey,
    accounts: Snapshot,
}

impl<'a> Purse<'a> {
    fn open(session: &'a Session, token: Token) -> Result<Self> {
        let (client, agent) = (session.client()?, session.agent()?);
        let (owner, address) = (Owner::new(agent.signer())?, token.account_of(&agent.address()));
        let accounts = client.snapshot([address, token.mint])?;
        Ok(Self { session, client, owner, token, address, accounts })
    }

    fn account(&self) -> Option<&Account> {
        self.accounts.get(&self.address)
    }

    fn balance(&self) -> Result<Option<Balance>> {
        self.owner.balance(&self.address, self.account())
    }

    fn usable_balance(&self) -> Result<Balance> {
        self.balance()?.filter(|balance| balance.approved).ok_or_else(|| {
            let message = format!(
                "This token's issuer must approve the account {} for confidential transfers. No \
                 tokens moved.",
                self.address
            );
            Error::new(Code::AwaitingIssuerApproval, message)
        })
    }

    fn send(&mut self, plan: &Plan) -> Result<()> {
        self.session.as_agent(plan)?;
        self.accounts = self.client.snapshot([self.address, self.token.mint])?;
        Ok(())
    }
}

fn require(side: &str, tokens: TokenAmount, held: u64) -> Result<()> {
    if tokens.units <= held {
        return Ok(());
    }
    let held = tokens.token.units(held);
    Err(Error::new(
        Code::InsufficientFunds,
        format!("The key's {side} balance is {held}, less than {tokens}."),
    ))
}

impl Moved {
    fn new(tokens: TokenAmount, public: u64, shielded: u64) -> Self {
        let [public, shielded] = [public, shielded].map(|units| tokens.token.units(units).number());
        Self { mint: tokens.token.mint.to_string(), amount: tokens.number(), public, shielded }
    }
}

impl fmt::Display for Moved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mint, amount, public, shielded } = self;
        write!(f, "Moved {amount} of {mint}. Now {shielded} is shielded and {public} is public.")
    }
}

impl fmt::Display for Gift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mint, amount } = self;
        writeln!(f, "Gave the key {amount} of a confidential test token, worth $1 each. Next:")?;
        write!(f, "  fuin wallet shield 25 {mint} --key KEY")
    }
}
