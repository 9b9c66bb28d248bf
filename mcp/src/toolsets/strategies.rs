use crate::{Tier, Tool, Toolset};

const TAGS: &[&str] = &["encrypted", "strategy", "swap"];

pub fn toolset() -> Toolset {
    let tools = [
        Tool::write(
            "agent_create",
            "Save a trading strategy (not an AI agent): dca buys once a period, rebalance keeps \
             weights, yield holds a growing token. It is due at once, and trades from the vault \
             when agent_run, a hosted server or the user's scheduler runs it.",
            fuin_strategies::create,
        ),
        Tool::read(
            "agent_list",
            "List your trading strategies: id, kind and status, without their parameters.",
            fuin_strategies::list,
        ),
        Tool::read(
            "agent_get",
            "Decrypt one trading strategy: its parameters, next turn and last run.",
            fuin_strategies::get,
        ),
        Tool::write(
            "agent_update",
            "Pause or resume a trading strategy, or change some of its parameters.",
            |session, args| fuin_strategies::update(session, args),
        ),
        Tool::write(
            "agent_delete",
            "Delete a trading strategy. What it bought stays in the vault.",
            fuin_strategies::delete,
        )
        .destructive(),
        Tool::spend(
            "agent_run",
            "Return a trading strategy's parameters and, if it is due, make its swaps within the \
             vault's limits. Calling it again in the same period trades nothing. With dry_run it \
             only shows the swaps.",
            |session, args| fuin_strategies::run(session, args),
        ),
    ];
    let tools = tools.map(|tool| tool.tier(Tier::Member).tags(TAGS).private());
    let about = "Saved trading strategies, which the tools' names call agents.";
    Toolset::new("strategies", about, tools.into())
}
