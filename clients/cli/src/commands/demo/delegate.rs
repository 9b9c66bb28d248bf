use std::time::SystemTime;

use fuin_session::Result;
use serde_json::json;

use super::stage::{Stage, text};

const DAY: u64 = 86_400;

pub fn play(stage: &mut Stage) -> Result<()> {
    stage.act("One agent, with a budget")?;

    stage.step("You make a vault, and keys for an agent and a shop.")?;
    let vault = stage.run("init")?;
    // The daily cap below must not reset between two steps.
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    if time % DAY > DAY - 600 {
        stage.quietly("sandbox warp 10m")?;
    }
    stage.run("key new bot")?;
    stage.run("key new shop")?;
    stage.show("balance")?;

    stage.step("One signature sets the agent's limits.")?;
    let issued =
        stage.run("delegate issue --agent bot --budget 100USD --per-day 10USD --expires 30d")?;
    stage.result(text(&issued, "worst_case")?)?;

    stage.step("The agent connects over MCP, and pays.")?;
    let bot = &mut stage.agent("--key bot")?;
    let pay = |amount| json!({ "mint": "USDC", "destination": "shop", "amount_ui": amount });
    stage.allowed(bot, "transfer-spl", pay("6"))?;

    stage.step("Its reply gets lost, so it calls again. It is not charged twice.")?;
    stage.allowed(bot, "transfer-spl", pay("6"))?;

    stage.step("It goes over its daily cap, then tries what it has no permission for.")?;
    stage.refused(bot, "transfer-spl", pay("5"), "DailyLimitExceeded")?;
    let swap = json!({ "input_mint": "USDC", "output_mint": "SOL", "amount_ui": "1" });
    stage.refused(bot, "swap", swap, "PermissionDenied")?;

    stage.step("You pause it. The server that is already running is refused at once.")?;
    stage.run("delegate pause bot")?;
    stage.refused(bot, "transfer-spl", pay("1"), "DelegateInactive")?;

    stage.holds("shop", "6", "USDC")?;
    stage.holds(text(&vault, "vault")?, "9994", "USDC")?;
    stage.step("The chain shows that 6 USDC left the vault, and no more.")
}
