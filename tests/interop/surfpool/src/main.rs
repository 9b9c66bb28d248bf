//! `surfpool [ID FILE]...` starts an offline Surfpool on loopback with each program at its id, and
//! prints the JSON-RPC URL. It runs until standard input closes, so it never outlives its parent.

mod market;

use std::{env, io, process, thread, time::Duration};

use anyhow::{Result, bail};
use surfpool_sdk::{
    BlockProductionMode, SimnetCommand, Surfnet, cheatcodes::builders::DeployProgram,
};

/// Blocks come by the clock, as on a public cluster, so that blockhashes run out.
const SLOT_MILLISECONDS: u64 = 200;
const PRICE_INTERVAL: Duration = Duration::from_secs(10);

fn main() -> Result<()> {
    let slot = env::var("SLOT_MILLISECONDS").map_or(Ok(SLOT_MILLISECONDS), |text| text.parse())?;
    let builder = Surfnet::builder()
        .offline(true)
        .block_production_mode(BlockProductionMode::Clock)
        .slot_time_ms(slot);
    let runtime = tokio::runtime::Runtime::new()?;
    let surfnet = runtime.block_on(builder.start())?;

    // The validator stalls once its queue of events is full.
    let events = surfnet.events().clone();
    thread::spawn(move || events.iter().for_each(drop));

    // Surfpool runs each instruction a second time to profile it, except during a runbook.
    surfnet.send_command(SimnetCommand::StartRunbookExecution("tests".into()))?;

    for program in env::args().skip(1).collect::<Vec<_>>().chunks(2) {
        let [id, file] = program else { bail!("usage: surfpool [ID FILE]...") };
        surfnet.cheatcodes().deploy(DeployProgram::new(id.parse()?).so_path(file))?;
    }
    let has_market = env::var_os("WITHOUT_MARKET").is_none();
    if has_market {
        market::create_mints(&surfnet)?;
        market::publish_prices(&surfnet)?;
    }
    println!("{}", surfnet.rpc_url());

    thread::spawn(|| process::exit(io::copy(&mut io::stdin(), &mut io::sink()).is_err().into()));
    loop {
        thread::sleep(PRICE_INTERVAL);
        if has_market && let Err(error) = market::publish_prices(&surfnet) {
            eprintln!("surfpool: prices were not renewed: {error}");
        }
    }
}
