use fuin_session::{Error, Session};
use fuin_wallet::NoArgs;

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "x402_payer_info",
            "Shows which addresses pay for APIs, the operator's ceilings, what is spent today, and \
             any unfinished payment.",
            |session, _: NoArgs| fuin_payments::payer_info(session),
        )
        .tags(&["x402"]),
        Tool::spend(
            "pay_x402",
            "Calls a URL and, if it answers 402, pays once and returns its answer. On Solana the \
             vault pays, within the intent's limits. Base needs a server with --writes all.",
            fuin_payments::pay,
        )
        .tags(&["x402", "payment"]),
        Tool::write(
            "x402_recover",
            "Follows up unfinished payments, and returns to the vault any money that was drawn and \
             never collected. The budget is not refunded, so retry a failed call first.",
            |session, _: NoArgs| fuin_payments::recover(session),
        )
        .tags(&["x402"]),
    ];
    let about =
        "Pay for APIs that answer 402. Each resource of a configured catalogue adds a tool.";
    Toolset::new("x402", about, tools).dynamic(catalogue)
}

fn catalogue(session: &Session) -> Result<Vec<Tool>, Error> {
    let tools = fuin_payments::catalogue(session)?.into_iter().map(|listed| {
        let fuin_payments::Listed { name, description, writes, .. } = listed.clone();
        Tool::spend(name, description, move |session, args| listed.call(session, args))
            .writes(writes)
            .tags(&["x402", "payment", "catalogue"])
    });
    Ok(tools.collect())
}
