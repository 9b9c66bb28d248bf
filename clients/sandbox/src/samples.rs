//! More tokens than a new sandbox has, for trying baskets.

use fuin_common::Usd;
use fuin_sdk::Pubkey;
use fuin_sdk::presets::{self, Preset};

use crate::error::Result;
use crate::{Sandbox, Token, factory, market};

/// The presets that a new sandbox lacks, with a price in micro-dollars.
const MORE_PRESETS: [(&Preset, u64); 5] = [
    (&presets::USDT, 1_000_000),
    (&presets::BTC, 100_000_000_000),
    (&presets::BONK, 20),
    (&presets::RAY, 2_000_000),
    (&presets::WIF, 800_000),
];
const MADE_UP: u8 = 7;

impl Sandbox {
    /// Adds the other presets and `TEST1` to `TEST7`, which makes 15 tokens besides USDC: enough for
    /// the largest basket. One that is here already keeps its price.
    pub fn add_sample_tokens(&self) -> Result<()> {
        let presets = MORE_PRESETS.map(|(preset, price)| (Token::preset(preset, Usd(price)), None));
        let made_up = (1..=MADE_UP).map(|number| {
            let mint = Pubkey::find_program_address(&[b"sample", &[number]], &mock_amm::ID).0;
            let price = Usd(u64::from(number) * 1_000_000);
            (Token::new(mint, 6, price), Some(format!("TEST{number}")))
        });
        let samples: Vec<_> = presets.into_iter().chain(made_up).collect();
        self.database.write(|ledger| {
            let known = market::tokens(ledger)?;
            let is_new = |token: &Token| known.iter().all(|other| other.mint != token.mint);
            samples.iter().filter(|(token, _)| is_new(token)).try_for_each(|(token, symbol)| {
                factory::register(ledger, token, symbol.clone())?;
                market::list(ledger, token)
            })
        })
    }
}
