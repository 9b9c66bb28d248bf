//! How much can move into and out of the vault.

use fuin_core::{
    holdings::{Holdings, merged},
    vault::{self, DepositArgs, KeyArgs},
};
use fuin_sdk::{Token, TokenAmount};
use fuin_session::{Code, Error, Operator, Result};
use serde::{Deserialize, Serialize};

use crate::{
    money::{number, spelling},
    visit::Visit,
};

/// What a deposit leaves the guardian, so that they can still pay for a freeze: 0.01 SOL.
pub const FEE_LAMPORTS: u64 = 10_000_000;

#[derive(Deserialize)]
#[serde(tag = "of", rename_all = "lowercase")]
pub enum Source {
    Wallet,
    Vault,
}

#[derive(Serialize)]
pub struct Most {
    symbol: String,
    /// As a form's field takes it.
    amount: String,
}

pub fn most(visit: &Visit, source: Source) -> Result<Vec<Most>> {
    let (client, vault) = (visit.session.client()?, visit.session.vault()?);
    let amounts: Vec<_> = match source {
        Source::Vault => {
            // What is in escrow cannot be withdrawn.
            let holdings =
                Holdings { escrowed: Vec::new(), ..Holdings::of(&visit.session, &vault)? };
            holdings
                .counted()
                .map(|it| it.tokens)
                .chain(holdings.unlisted.iter().copied())
                .collect()
        }
        Source::Wallet => {
            let guardian = &vault.state.guardian;
            let sol = client.balance(guardian, Token::SOL)?.units.saturating_sub(FEE_LAMPORTS);
            // Anyone can send a wallet any token, so only listed ones are offered.
            let tokens = client.token_accounts(guardian)?.into_iter().filter(|(account, it)| {
                let is_listed = !it.token.is_sol() && vault.asset(&it.token.mint).is_some();
                is_listed && *account == it.token.account_of(guardian)
            });
            [Token::SOL.units(sol)].into_iter().chain(merged(tokens.map(|(_, it)| it))).collect()
        }
    };
    let most = |tokens: TokenAmount| Most {
        symbol: tokens.token.symbol(),
        amount: format!("{} {}", number(tokens), spelling(tokens.token)),
    };
    Ok(amounts.into_iter().filter(|it| it.units > 0).map(most).collect())
}

pub fn deposit_notes(session: &Operator, args: &DepositArgs) -> Result<Vec<String>> {
    let token = session.tokens(&args.amount)?.token;
    let note = format!("The vault does not list {}, so no agent can spend it.", token.symbol());
    Ok(session.vault()?.asset(&token.mint).is_none().then_some(note).into_iter().collect())
}

/// The retired key signs this, so the guardian's wallet has no part in it.
pub fn sweep_key(visit: &Visit, args: KeyArgs) -> Result<String> {
    visit.require_local()?;
    if visit.guardian.guardian()? != visit.session.vault()?.state.guardian {
        return Err(Error::new(Code::NotGuardian, "A key is swept only into a vault of your own."));
    }
    let swept = vault::sweep(&visit.session, args)?;
    let moved = match &swept.moved[..] {
        [] => "It held nothing.".into(),
        moved => format!("{} went into the vault.", moved.join(" and ")),
    };
    Ok(Vec::from_iter([moved].into_iter().chain(swept.note)).join(" "))
}
