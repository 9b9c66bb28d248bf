//! Exchanges by name, for allow-lists and predicates.

use fuin_markets::route::{Jupiter, Meteora, MockAmm};
use fuin_sdk::Pubkey;

use fuin_session::{Error, Result, text::quoted};

const NAMED: [(&str, Pubkey); 3] =
    [("jupiter", Jupiter::PROGRAM), ("meteora", Meteora::PROGRAM), ("mock-amm", MockAmm::PROGRAM)];

/// A known exchange's name in any letter case, or any program's address.
pub fn parse(text: &str) -> Result<Pubkey> {
    let named = NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    named.map(|(_, program)| *program).or_else(|| text.trim().parse().ok()).ok_or_else(|| {
        let choices = "Give jupiter, meteora, mock-amm (the sandbox's), or a program's address.";
        Error::invalid(format!("{} is not an exchange. {choices}", quoted(text)))
    })
}

/// Its name, or else its whole address, since a shortened one is easy to imitate.
pub fn name(program: &Pubkey) -> String {
    let named = NAMED.iter().find(|(_, known)| known == program);
    named.map_or_else(|| program.to_string(), |(name, _)| (*name).into())
}
