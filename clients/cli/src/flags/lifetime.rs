//! When a server stops.

use std::io;

use fuin_session::{Error, Result};

#[derive(clap::Args)]
pub struct Lifetime {
    /// Stop when standard input closes, so as not to outlive the program that started this
    #[arg(long)]
    until_stdin_closes: bool,
}

impl Lifetime {
    /// Holds `server` until it is time to stop. By default that is `until_interrupted`.
    pub fn serve<T>(self, server: T, until_interrupted: fn(T) -> Result<()>) -> Result<()> {
        if !self.until_stdin_closes {
            return until_interrupted(server);
        }
        io::copy(&mut io::stdin(), &mut io::sink()).map(drop).map_err(Error::internal)
    }
}
