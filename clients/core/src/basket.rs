//! Finding a basket.

use fuin_sdk::dtf::BasketView;
use fuin_session::{Code, Error, Result, Session, text::quoted};

/// A basket by its address, or by a symbol that no other basket has.
pub fn find(session: &Session, text: &str) -> Result<BasketView> {
    let client = session.client()?;
    if let Ok(address) = text.trim().parse() {
        return Ok(client.basket(address)?);
    }
    let mut named = client.baskets()?;
    named.retain(|basket| basket.state.symbol.eq_ignore_ascii_case(text.trim()));
    match named.len() {
        0 => Err(Error::new(
            Code::NotFound,
            format!("{} is no basket's address or symbol.", quoted(text)),
        )),
        1 => Ok(named.remove(0)),
        count => {
            let choices: Vec<_> = named.iter().take(10).map(|it| it.address.to_string()).collect();
            let message = format!(
                "{count} baskets are called {}, and anyone can launch another. Give an address: {}.",
                quoted(text),
                choices.join(", ")
            );
            Err(Error::new(Code::AmbiguousBasket, message))
        }
    }
}
