use fuin_session::{Home, Result, Session};
use serde_json::json;

use super::stage::{Stage, text};
use fuin_demo::shop::Serving;

pub fn play(stage: &mut Stage) -> Result<()> {
    stage.act("An agent pays for an API")?;

    let shop = Serving::start(
        &Session::open(Home::at(stage.home()), Some("sandbox"))?,
        0,
        Default::default(),
    )?;
    let call = |item| json!({ "url": format!("{}/{item}", shop.url) });

    stage.step(
        "A weather service on this machine answers 402. You give an agent a little to pay with.",
    )?;
    stage.run("key new reader")?;
    stage.run(
        "delegate issue --agent reader --budget 1USD --per-action 0.05USD --expires 1d --can pay",
    )?;
    let reader = &mut stage.agent("--key reader")?;

    stage.step("It asks the price, and buys one call.")?;
    stage.allowed(reader, "discover_payment_challenge", call("weather"))?;
    let bought = stage.allowed(reader, "pay_x402", call("weather"))?;

    stage.step("It wants a dearer one, and sets its own cap at $1,000. The program decides.")?;
    let mut dearer = call("forecast");
    dearer["maxUsd"] = json!(1000);
    stage.refused(reader, "pay_x402", dearer, "PerTxLimitExceeded")?;

    stage.holds(text(&bought["payment"], "payTo")?, "0.01", "USDC")?;
    stage.step("The chain shows that the service got one cent.")
}
