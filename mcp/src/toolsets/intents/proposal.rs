//! A proposed root as a model hands it to the guardian: a command to paste, and a link to open.

use std::fmt;

use fuin_books::links;
use fuin_core::intent::{self, Preview, ProposeArgs, Proposed, SignArgs};
use fuin_sdk::{Grant, Pubkey};
use fuin_session::{Result, Session, amounts::dollars};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// A root that a model asked for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Proposal {
    /// False when the guardian has still to sign it, with `command` or at `link`.
    pub signed: bool,
    pub address: Option<String>,
    pub signature: Option<String>,
    /// The command line that signs this grant.
    pub command: Option<String>,
    /// The dashboard's form, filled in.
    pub link: Option<String>,
    /// The grant, as the form and the command take it.
    pub grant: Value,
    #[serde(flatten)]
    pub preview: Preview,
}

pub fn propose(session: &Session, args: ProposeArgs) -> Result<Proposal> {
    let Proposed { vault, agent, args, grant, preview, signed } = intent::propose(session, args)?;
    let (is_signed, form) = (signed.is_some(), grant_of(vault, &args));
    let (address, signature) = signed.map(|done| (done.address, done.signature)).unzip();
    Ok(Proposal {
        signed: is_signed,
        address,
        signature: signature.flatten(),
        command: (!is_signed).then(|| command(vault, agent, &grant)),
        link: (!is_signed).then(|| links::issue(session, &vault, &form)).transpose()?,
        grant: form,
        preview,
    })
}

/// The arguments that were given, and the vault.
fn grant_of(vault: Pubkey, args: &SignArgs) -> Value {
    fn without_nulls(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(without_nulls);
        }
    }
    let mut grant = json!(args);
    grant["vault"] = json!(vault.to_string());
    without_nulls(&mut grant);
    grant
}

/// Built from parsed values, never from the model's own text, since a person will paste it in a shell.
fn command(vault: Pubkey, agent: Pubkey, grant: &Grant) -> String {
    let Grant {
        name,
        budget,
        top_up: _,
        expires_in,
        per_action,
        per_day,
        per_week,
        per_month,
        per_period,
        period,
        max_uses,
        approve_above,
        approve_above_daily,
        max_loss,
        permissions,
        levels_below,
        max_slippage_bps,
        read_only,
        price,
        opens_in,
        closes_in,
        exchanges,
        recipients,
        sellers,
        assets,
        revision: _,
    } = grant;
    let amount = |amount: &Option<fuin_sdk::Amount>| match amount.as_ref()? {
        fuin_sdk::Amount::Usd(usd) => Some(format!("{}USD", dollars(*usd))),
        other => Some(other.to_string()),
    };
    let seconds = |span: Option<std::time::Duration>| {
        span.map(|it| humantime::format_duration(it).to_string())
    };
    let addresses = |list: &Option<Vec<Pubkey>>| list.as_ref().map(|it| joined(it));
    let price = price.as_ref();
    let sellers: Option<Vec<_>> =
        sellers.as_ref().map(|sellers| sellers.iter().map(fuin_sdk::text::seller).collect());
    let options = [
        ("vault", Some(vault.to_string())),
        ("agent", Some(agent.to_string())),
        ("name", Some(name.clone()).filter(|name| !name.is_empty())),
        ("budget", amount(budget)),
        ("expires", seconds(*expires_in)),
        ("can", permissions.map(|flags| joined(&flags.names()))),
        ("per-action", amount(per_action)),
        ("per-day", amount(per_day)),
        ("per-week", amount(per_week)),
        ("per-month", amount(per_month)),
        ("per-period", amount(per_period)),
        ("period", seconds(*period)),
        ("uses", max_uses.map(|uses| uses.to_string())),
        ("approve-above", amount(approve_above)),
        ("approve-above-daily", amount(approve_above_daily)),
        ("max-loss", amount(max_loss)),
        ("levels", levels_below.map(|levels| levels.to_string())),
        ("max-slippage-bps", max_slippage_bps.map(|bps| bps.to_string())),
        ("read-only", read_only.map(|set| set.to_string())),
        ("to", addresses(recipients)),
        ("sellers", sellers.map(|sellers| joined(&sellers))),
        ("dex", addresses(exchanges)),
        ("assets", assets.as_ref().map(|assets| joined(assets))),
        ("opens-in", seconds(*opens_in)),
        ("closes-in", seconds(*closes_in)),
        ("price-token", price.map(|bounds| bounds.asset.clone())),
        ("min-price", price.and_then(|bounds| bounds.min).map(dollars)),
        ("max-price", price.and_then(|bounds| bounds.max).map(dollars)),
    ];
    let word =
        |(option, value): (&str, Option<String>)| Some(format!(" --{option}={}", quoted(&value?)));
    options.into_iter().filter_map(word).fold("fuin intent sign".into(), |line, word| line + &word)
}

/// Keeps only what every shell reads as plain text between single quotes.
fn quoted(value: &str) -> String {
    let kept = value.replace(|c: char| !(c.is_alphanumeric() || " ._-,:".contains(c)), "");
    if kept.is_ascii() && !kept.contains(' ') { kept } else { format!("'{kept}'") }
}

fn joined(items: &[impl ToString]) -> String {
    if items.is_empty() {
        "none".into()
    } else {
        items.iter().map(|it| it.to_string()).collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.preview)?;
        if let Some(address) = &self.address {
            return write!(f, "Signed. The root intent is {address}.");
        }
        write!(f, "Nothing is granted yet: only the guardian can sign this.")?;
        self.command.iter().try_for_each(|command| write!(f, " They can run:\n  {command}"))?;
        self.link
            .iter()
            .try_for_each(|link| write!(f, "\nor, with the dashboard running, open:\n  {link}"))
    }
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_name_keeps_its_letters_and_cannot_leave_its_quotes() {
        assert_eq!(
            ["café", "研究 2", "a'; $(b)", "bot"].map(quoted),
            ["'café'", "'研究 2'", "'a b'", "bot"]
        );
    }
}
