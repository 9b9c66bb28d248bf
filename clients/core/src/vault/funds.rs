//! Money into and out of a vault, signed by its guardian.

use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{Code, Done, Error, Result, Session, text::given};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DepositArgs {
    /// With its token, such as "100 USDC".
    pub amount: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    /// With its token, such as "100 USDC" or "all USDC".
    pub amount: String,
    /// By default the guardian's own wallet.
    pub to: Option<String>,
}

/// From the guardian's wallet. Anyone else funds a vault with a plain transfer to its address.
pub fn deposit(session: &Session, args: DepositArgs) -> Result<Done> {
    let (client, tokens, vault) =
        (session.client()?, session.tokens(&args.amount)?, session.vault()?);
    let guardian = vault.state.guardian;
    let held = client.balance(&guardian, tokens.token)?;
    if tokens.units == 0 {
        return Err(Error::new(Code::ZeroAmount, "The amount is zero."));
    }
    if held.units < tokens.units {
        let faucet = if session.is_sandbox() { " `fuin sandbox fund` makes more." } else { "" };
        let message = format!("The guardian's wallet {guardian} holds only {held}.{faucet}");
        return Err(Error::new(Code::InsufficientFunds, message));
    }
    let action = format!("deposit {tokens} into vault {}", vault.address);
    session.as_guardian(action, vault.address, &client.deposit(guardian, vault.address, tokens))
}

/// Any token, listed or not, frozen or not.
pub fn withdraw(session: &Session, args: WithdrawArgs) -> Result<Done> {
    let (client, vault) = (session.client()?, session.vault()?);
    let tokens = match args.amount.trim().split_once(char::is_whitespace) {
        Some((all, asset)) if all.eq_ignore_ascii_case("all") => match session.token(asset)? {
            sol if sol.is_sol() => vault.balance(sol),
            token => client.balance(&vault.address, token)?,
        },
        _ => session.tokens(&args.amount)?,
    };
    let to =
        given(args.to.as_deref()).map_or(Ok(vault.state.guardian), |to| session.address(to))?;
    session.as_guardian(
        format!("withdraw {tokens} to {to}"),
        vault.address,
        &client.withdraw(&vault, tokens, to)?,
    )
}
