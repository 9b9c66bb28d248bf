//! A root that a model asks for, and that only the guardian can sign.

use std::fmt;

use fuin_sdk::{Grant, Pubkey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Preview, SignArgs, Terms,
    root::{describe_root, label, resolve, sign},
};
use fuin_session::{Decimal, Done, Operator, Result, Session, amounts::dollars, text::given};

/// A root must expire, and the guardian sees this before signing.
const DEFAULT_EXPIRY: &str = "1d";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ProposeArgs {
    /// The agent's address or key name. By default this agent.
    pub agent: Option<String>,
    /// The lifetime total, with its unit: "100 USD", or "2 SOL" for a tree that spends only SOL.
    pub budget: Decimal,
    /// The vault, when there are several.
    pub vault: Option<String>,
    /// On the sandbox, sign as this sub-agent, if it is the vault's guardian.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
    #[serde(flatten)]
    pub terms: Terms,
}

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

/// Signs a root if the model's own key guards a sandbox vault. Otherwise it only returns the grant.
pub fn propose(session: &Session, args: ProposeArgs) -> Result<Proposal> {
    let agent = match given(args.agent.as_deref()) {
        Some(agent) => session.address(agent)?,
        None => session.agent()?.address(),
    };
    let mut terms = args.terms;
    terms.name = Some(label(&terms, args.agent.as_deref().unwrap_or_default()));
    if given(terms.expires_in.as_deref()).is_none() && terms.expires_in_hours.is_none() {
        terms.expires_in = Some(DEFAULT_EXPIRY.into());
    }
    // The guardian's machine does not know this agent's names for its sub-agents.
    for recipient in terms.predicate.iter_mut().flat_map(|it| it.recipients.iter_mut().flatten()) {
        *recipient = crate::recipient::Recipient::read(session, recipient)?.portable();
    }
    let session =
        session.acting_as(args.sub_agent.as_deref())?.with_vault(given(args.vault.as_deref()));
    let args = SignArgs { agent: agent.to_string(), budget: args.budget, terms };

    let (vault, _, resolved) = resolve(&session, &args)?;
    let preview = describe_root(&vault, agent, &resolved)?;
    let grant = grant_of(vault.address, &args);
    let proposal = Proposal {
        signed: false,
        address: None,
        signature: None,
        command: None,
        link: None,
        grant,
        preview,
    };
    if let Ok(guardian) =
        Operator::for_sandbox_agent(&session.with_vault(Some(&vault.address.to_string())))
        && guardian.guardian() == Ok(vault.state.guardian)
    {
        let Done { address, signature, .. } = sign(&guardian, args)?.done;
        return Ok(Proposal { signed: true, address: Some(address), signature, ..proposal });
    }
    let command = Some(command(vault.address, agent, &resolved));
    let link = Some(crate::dashboard::issue_link(&session, &vault.address, &proposal.grant)?);
    Ok(Proposal { command, link, ..proposal })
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
    let plain = |word: String| {
        word.replace(|c: char| !(c.is_ascii_alphanumeric() || "._-,:".contains(c)), "")
    };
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
    let word = |(option, value): (&str, Option<String>)| {
        // A mint may start with a digit, so the space that parts it from its number has to stay.
        let parts: Vec<_> = value?.split(' ').map(|part| plain(part.into())).collect();
        let quote = if parts.len() > 1 { "'" } else { "" };
        Some(format!(" --{option}={quote}{}{quote}", parts.join(" ")))
    };
    options.into_iter().filter_map(word).fold("fuin intent sign".into(), |line, word| line + &word)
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
