use fuin_session::{Home, Result};

use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin use devnet --program ADDR
  fuin use 'https://rpc.example.com/?api-key=KEY' --fallback mainnet
  fuin use sandbox
  fuin use                  Show the current choice")]
pub struct Args {
    /// sandbox, devnet, mainnet, testnet, localhost or a URL
    cluster: Option<String>,

    /// A second endpoint of the same cluster, for what the first fails or refuses; or none
    #[arg(long, value_name = "URL")]
    fallback: Option<String>,

    /// Where the fuin program is deployed on that cluster
    #[arg(long, value_name = "ADDR")]
    program: Option<String>,

    /// Where the dtf program is deployed on that cluster
    #[arg(long, value_name = "ADDR")]
    dtf_program: Option<String>,
}

impl Args {
    /// `url` is the global `--url`, which here means the same as naming the cluster.
    pub fn run(&self, url: Option<String>, output: &Output) -> Result<()> {
        let args = fuin_setup::ChooseArgs {
            cluster: self.cluster.clone().or(url),
            fallback: self.fallback.clone(),
            program: self.program.clone(),
            dtf_program: self.dtf_program.clone(),
        };
        let chosen = fuin_setup::choose(&Home::locate()?, args)?;
        output.reply(&chosen, &chosen)
    }
}
