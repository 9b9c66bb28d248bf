//! A tour on a throwaway sandbox. It runs this very binary, as the guardian and as the agents' MCP
//! server, and fails if any step turns out otherwise than it says.

mod delegate;
mod stage;
mod swarm;
mod x402;

use fuin_session::Result;
use stage::Stage;

use crate::output::Output;

pub fn run(output: &Output) -> Result<()> {
    let mut stage = Stage::new(output)?;
    stage.say(
        "Fuin lets agents spend from a vault, within limits that a Solana program enforces.",
    )?;
    stage.say("This tour runs that program on a throwaway sandbox. Every result below is real.")?;

    delegate::play(&mut stage)?;
    swarm::play(&mut stage)?;
    x402::play(&mut stage)?;

    stage.finish("Every step went as it should. `fuin init` makes a sandbox of your own.")
}
