//! Reading intents: one, a list, or a vault's whole tree.

use std::{collections::HashSet, fmt};

use fuin_sdk::{IntentContext, Node, Pubkey, Tree, VaultView, text::span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Binding, IntentInfo, Trading, rules::rules, tree_text, worst_case::worst_case};
use crate::request;

use fuin_session::{
    Key, Result, Session,
    text::{given, timestamp},
};

use crate::unit::{Exposure, exposure, exposure_in_words};

/// The most intents that a model is given at once.
const MODEL_LIMIT: usize = 100;
/// How many of a swarm's keys are always searched for.
const SEARCHED_KEYS: usize = 16;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GetArgs {
    /// The intent's address, or the name of the key that holds it.
    pub pda: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct OwnArgs {
    /// The delegate or intent, by address or name. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Look at this sub-agent's instead.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ListArgs {
    /// Leave out those that are revoked or expired.
    #[serde(default)]
    pub live_only: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct TreeArgs {
    /// Show only this intent and its descendants.
    pub pda: Option<String>,
    /// Leave out those that are revoked or expired.
    #[serde(default)]
    pub live_only: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    pub intent: IntentInfo,
    pub worst_case: String,
    pub rules: Vec<String>,
    /// The limit that its next action would meet first, its ancestors' included.
    pub binding: Option<Binding>,
    /// The most that its next action can be without approval. Null if it has no threshold.
    pub without_approval: Option<fuin_session::Money>,
    #[serde(flatten)]
    pub trading: Trading,
    /// Parent first. Each one's limits bind this intent too.
    pub ancestors: Vec<IntentInfo>,
    /// What it has asked the guardian.
    pub requests: Vec<request::RequestInfo>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct IntentList {
    pub intents: Vec<IntentInfo>,
    /// How many more there are than are shown. The live ones are shown first.
    pub omitted: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct IntentTree {
    pub vault: String,
    pub frozen: bool,
    pub now: String,
    /// The most that the vault's agents could still spend, or "unlimited". Null if a budget's token has
    /// no price.
    pub exposure_usd: Exposure,
    /// Each parent is followed by its descendants.
    pub intents: Vec<IntentInfo>,
    /// How many more there are than are shown.
    pub omitted: usize,
}

pub fn get(session: &Session, args: GetArgs) -> Result<Detail> {
    detail(session, session.any_intent(&args.pda)?)
}

/// The intent that the agent would spend under. With no key, the one that `intent` names.
pub fn own(session: &Session, args: OwnArgs) -> Result<Detail> {
    match given(args.intent.as_deref()) {
        Some(intent) if !session.has_agent() => detail(session, session.any_intent(intent)?),
        intent => detail(session, session.acting_as(args.sub_agent.as_deref())?.intent(intent)?),
    }
}

/// What the agent key holds, in any vault. With no key, the vault's roots.
pub fn delegates(session: &Session, args: ListArgs) -> Result<IntentList> {
    if session.has_agent() {
        return held_by(session, std::slice::from_ref(session.agent()?), args);
    }
    let vault = session.vault()?;
    let tree = session.client()?.tree(&vault)?;
    let roots = tree.nodes.iter().filter(|node| node.intent.state.is_root());
    Ok(list(session, roots.map(|node| (&vault, &tree, node)).collect(), args))
}

/// What the agent key and its sub-agents hold, in any vault.
pub fn mine(session: &Session, args: ListArgs) -> Result<IntentList> {
    held_by(session, &session.family()?, args)
}

pub fn tree(session: &Session, args: TreeArgs) -> Result<IntentTree> {
    let top = given(args.pda.as_deref()).map(|text| session.any_intent(text)).transpose()?;
    let vault = top.as_ref().map_or_else(|| session.vault(), |top| Ok(top.vault.clone()))?;
    let tree = session.client()?.tree(&vault)?;
    Ok(shown_tree(session, &vault, &tree, top.map(|top| top.intent().address), args.live_only))
}

pub fn shown_tree(
    session: &Session,
    vault: &VaultView,
    tree: &Tree,
    top: Option<Pubkey>,
    live_only: bool,
) -> IntentTree {
    let mut inside = Vec::with_capacity(tree.nodes.len());
    for node in &tree.nodes {
        let is_top = top.is_none_or(|top| top == node.intent.address);
        inside.push(is_top || node.parent.is_some_and(|parent| inside[parent]));
    }
    let shown = tree
        .nodes
        .iter()
        .zip(inside)
        .filter(|(node, inside)| *inside && !(live_only && node.status.is_dead()));
    let (intents, omitted) = describe(session, shown.map(|(node, _)| (vault, tree, node)));
    IntentTree {
        vault: vault.address.to_string(),
        frozen: vault.state.is_frozen(),
        now: timestamp(vault.now()),
        exposure_usd: exposure(vault, tree),
        omitted,
        intents,
    }
}

fn detail(session: &Session, context: IntentContext) -> Result<Detail> {
    let vault = &context.vault;
    let above = (1..context.lineage.len()).map(|from| {
        IntentInfo::of(&IntentContext {
            vault: vault.clone(),
            lineage: context.lineage[from..].into(),
        })
    });
    Ok(Detail {
        intent: IntentInfo::of(&context),
        worst_case: match context.status() {
            status if status.is_dead() => format!("It is {status}, and can never spend again."),
            _ => worst_case(&context),
        },
        rules: rules(&context),
        binding: Binding::of(&context),
        without_approval: super::binding::without_approval(&context),
        trading: Trading::named(&session.client()?, &context),
        ancestors: above.collect(),
        requests: request::of_intent(session, &context)?,
    })
}

fn held_by(session: &Session, keys: &[Key], args: ListArgs) -> Result<IntentList> {
    let selected = session.selected_vault().map(|text| session.address(text)).transpose()?;
    let holders: HashSet<_> = keys.iter().map(Key::address).collect();
    let (trees, mut intents) = (trees_of(session, keys)?, Vec::new());
    for (vault, tree) in &trees {
        let held = tree.nodes.iter().filter(|node| holders.contains(&node.intent.state.agent));
        if selected.is_none_or(|address| address == vault.address) {
            intents.extend(held.map(|node| (vault, tree, node)));
        }
    }
    Ok(list(session, intents, args))
}

/// The vaults in which `keys` hold intents. In a large swarm, a sub-agent that has turned up in one
/// vault is not searched for in others, since each search scans the whole program.
pub fn trees_of(session: &Session, keys: &[Key]) -> Result<Vec<(VaultView, Tree)>> {
    let client = session.client()?;
    let (mut trees, mut vaults, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
    for (index, key) in keys.iter().enumerate() {
        if index >= SEARCHED_KEYS && seen.contains(&key.address()) {
            continue;
        }
        for intent in client.intents_of(&key.address())? {
            if vaults.insert(intent.state.vault) {
                let vault = client.vault(intent.state.vault)?;
                let tree = client.tree(&vault)?;
                seen.extend(tree.nodes.iter().map(|node| node.intent.state.agent));
                trees.push((vault, tree));
            }
        }
    }
    Ok(trees)
}

/// An intent, with what it takes to describe it.
type Found<'a> = (&'a VaultView, &'a Tree, &'a Node);

fn list(session: &Session, mut found: Vec<Found>, args: ListArgs) -> IntentList {
    found.retain(|(.., node)| !(args.live_only && node.status.is_dead()));
    found.sort_by_key(|(.., node)| node.status.is_dead());
    let (intents, omitted) = describe(session, found.into_iter());
    IntentList { intents, omitted }
}

/// As many as the session may be shown, and how many that leaves out.
fn describe<'a>(
    session: &Session,
    mut found: impl Iterator<Item = Found<'a>>,
) -> (Vec<IntentInfo>, usize) {
    let limit = if session.is_confined() { MODEL_LIMIT } else { usize::MAX };
    let shown = found.by_ref().take(limit);
    let intents = shown.map(|(vault, tree, node)| IntentInfo::new(vault, tree, node)).collect();
    (intents, found.count())
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let it = &self.intent;
        let frozen = if it.vault_frozen { " (frozen)" } else { "" };
        writeln!(f, "{} {} is {}, with {} left.", it.name, it.address, it.standing(), it.left())?;
        write!(f, "Agent {} on vault {}{frozen}\n{}", it.agent, it.vault, self.worst_case)?;
        self.rules.iter().try_for_each(|rule| write!(f, "\n  - {rule}"))?;
        for cap in &it.caps {
            write!(
                f,
                "\n{} is left of this {}'s cap, until {}.",
                cap.left, cap.period, cap.resets_at
            )?;
        }
        // What is left of its budget says nothing of the sales that are all it may make.
        let only_sells = it.loss_limit_reached && it.permissions.len() == 1;
        if let Some(binding) = self.binding.as_ref().filter(|_| !only_sells) {
            write!(f, "\n{binding}")?;
        }
        if let Some(most) = self.without_approval {
            write!(f, "\nAbove {most}, its next action needs approval.")?;
        }
        write!(f, "{}", self.trading)?;
        if it.loss_limit_reached && !it.status.is_dead() {
            write!(f, "\nIt has reached a loss limit, and can only sell its positions.")?;
        }
        for above in &self.ancestors {
            write!(f, "\nUnder {} {}, whose limits bind it too.", above.name, above.address)?;
        }
        self.requests.iter().try_for_each(|request| write!(f, "\n{request}"))
    }
}

impl fmt::Display for IntentList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Delegates and intents: {}.", self.intents.len() + self.omitted)?;
        self.intents.iter().try_for_each(|it| {
            let (left, can, expiry) = (it.left(), it.can(), span(it.expires_in_seconds));
            write!(
                f,
                "\n{} {}: {}, {left} left, can {can}, expires in {expiry}.",
                it.name,
                it.address,
                it.standing()
            )
        })
    }
}

impl fmt::Display for IntentTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Vault {}{}", self.vault, if self.frozen { " (frozen)" } else { "" })?;
        tree_text::draw(f, &self.intents)?;
        if self.omitted > 0 {
            writeln!(f, "… and {} more. Name an intent to see its subtree.", self.omitted)?;
        }
        write!(f, "{}", exposure_in_words(self.exposure_usd, self.frozen))
    }
}
