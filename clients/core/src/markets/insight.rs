//! What one address or one transaction is.

use std::fmt;

use fuin_markets::route::Pool;
use fuin_sdk::{
    Pubkey, Signature, Token,
    token::{Mint, TokenAccount},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Balances, BalancesArgs,
    activity::{Tally, programs, subject},
    balances, movements,
};
use crate::{exchanges, swap::Quantity};
use fuin_session::{Code, Error, Result, Session, text::timestamp};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct InsightArgs {
    /// A transaction's signature, any address, or a well-known symbol.
    pub entity: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Insight {
    /// The address or signature.
    pub entity: String,
    pub details: Details,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Details {
    Transaction {
        time: String,
        slot: u64,
        fee_payer: String,
        programs: Vec<Tally>,
        transfers: Vec<Transfer>,
    },
    Token {
        supply: Quantity,
        decimals: u8,
        program: String,
        /// Who can make more of it.
        mint_authority: Option<String>,
        /// Who can freeze a holder's account.
        freeze_authority: Option<String>,
        /// False if it has a Token-2022 extension that a vault does not allow, such as a transfer hook.
        listable: bool,
    },
    TokenAccount {
        owner: String,
        balance: Quantity,
    },
    Pool {
        exchange: String,
        mints: [String; 2],
    },
    Program {
        name: Option<String>,
    },
    /// A wallet, a vault or any other account. `owner` is the program that owns it, if it exists.
    Account {
        owner: Option<String>,
        holdings: Balances,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Transfer {
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub quantity: Quantity,
}

pub fn insight(session: &Session, args: InsightArgs) -> Result<Insight> {
    let text = args.entity.trim();
    // A private key reads as a signature too, and must not be sent to a node as one.
    let signature =
        text.parse::<Signature>().ok().filter(|_| fuin_session::Key::parse(text, "").is_err());
    if let Some(signature) = signature {
        return Ok(Insight { entity: text.into(), details: transaction(session, &signature)? });
    }
    let address = subject(session, text)?;
    Ok(Insight { entity: address.to_string(), details: account(session, address)? })
}

fn transaction(session: &Session, signature: &Signature) -> Result<Details> {
    let client = session.client()?;
    let record = client.chain().transaction(signature)?.ok_or_else(|| {
        let message = format!("{} has no successful transaction {signature}.", session.cluster());
        Error::new(Code::NotFound, message)
    })?;
    let records = std::slice::from_ref(&record);
    let transfers = movements::read(&client, records)?.into_iter().flatten().map(|it| Transfer {
        from: it.from.to_string(),
        to: it.to.to_string(),
        quantity: it.tokens.into(),
    });
    Ok(Details::Transaction {
        time: timestamp(record.time),
        slot: record.slot,
        fee_payer: record.fee_payer.to_string(),
        programs: programs(records),
        transfers: transfers.collect(),
    })
}

fn account(session: &Session, address: Pubkey) -> Result<Details> {
    let client = session.client()?;
    let accounts = client.snapshot([address])?;
    let account = accounts.get(&address);
    if let Some(account) = account {
        if account.executable {
            let ours = (address == client.programs().fuin).then(|| "fuin".into());
            let exchange = Some(exchanges::name(&address)).filter(|it| *it != address.to_string());
            return Ok(Details::Program { name: ours.or(exchange) });
        }
        if let Some(mint) = Mint::parse(&account.owner, &account.data) {
            let token = Token::read(address, Some(account))?;
            return Ok(Details::Token {
                supply: token.units(mint.supply()).into(),
                decimals: token.decimals,
                program: token.program.to_string(),
                mint_authority: optional_key(&account.data[0..36]),
                freeze_authority: optional_key(&account.data[46..82]),
                listable: mint.is_plain(),
            });
        }
        if let Some(held) = TokenAccount::parse(&account.owner, &account.data) {
            let balance = client.token(*held.mint())?.units(held.amount()).into();
            return Ok(Details::TokenAccount { owner: held.owner().to_string(), balance });
        }
        if let Some(Pool { exchange, mints }) = Pool::read(&address, account) {
            return Ok(Details::Pool {
                exchange: exchanges::name(&exchange.program()),
                mints: mints.map(|it| it.to_string()),
            });
        }
    }
    let holdings =
        balances(session, BalancesArgs { address: Some(address.to_string()), limit: None })?;
    Ok(Details::Account { owner: account.map(|account| account.owner.to_string()), holdings })
}

/// A four-byte flag, then a key.
fn optional_key(field: &[u8]) -> Option<String> {
    Some(Pubkey::try_from(field.strip_prefix(&[1, 0, 0, 0])?).ok()?.to_string())
}

impl fmt::Display for Insight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entity = &self.entity;
        match &self.details {
            Details::Transaction { time, fee_payer, transfers, .. } => {
                write!(f, "A transaction of {time}, paid for by {fee_payer}.")?;
                transfers
                    .iter()
                    .try_for_each(|it| write!(f, "\n{} from {} to {}", it.quantity, it.from, it.to))
            }
            Details::Token { supply, mint_authority, freeze_authority, .. } => {
                let [mints, freezes] =
                    [mint_authority, freeze_authority].map(|it| it.as_deref().unwrap_or("nobody"));
                write!(f, "{entity} is a token with a supply of {supply}. ")?;
                write!(f, "More can be made by {mints}, and accounts frozen by {freezes}.")
            }
            Details::TokenAccount { owner, balance } => {
                write!(f, "{entity} is a token account of {owner}, holding {balance}.")
            }
            Details::Pool { exchange, mints: [a, b] } => {
                write!(f, "{entity} is a {exchange} pool of {a} and {b}.")
            }
            Details::Program { name } => {
                write!(
                    f,
                    "{entity} is a program: {}.",
                    name.as_deref().unwrap_or("not one that Fuin knows")
                )
            }
            Details::Account { holdings, .. } => holdings.fmt(f),
        }
    }
}
