//! Solana Pay's transfer requests: `solana:RECIPIENT?amount=…&spl-token=…&reference=…&memo=…`.

use fuin_core::{
    recipient::{Recipient, split_override},
    transfer::Order,
};
use fuin_sdk::{Pubkey, Token, memo::Note};
use fuin_session::{Decimal, Error, Quantity, Result};
use url::Url;

const MAX_KEYS: usize = 8;

/// `None` if `destination` is no such URL. `amount` is the caller's own, which must agree with the URL's.
pub fn order(destination: &str, amount: &mut Option<Quantity>) -> Result<Option<Order>> {
    let (text, unchecked) = split_override(destination);
    let Some(url) = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "solana") else {
        return Ok(None);
    };
    if url.path().starts_with("https") {
        return Err(Error::invalid(
            "This Solana Pay URL asks for a transaction from the merchant's server, which no limit could \
             bind. Only a transfer request, solana:ADDRESS?amount=…, can be paid.",
        ));
    }
    let malformed =
        |part: &str| Error::invalid(format!("The Solana Pay URL has a malformed {part}."));
    let all = |name: &'static str| {
        url.query_pairs().filter(move |(key, _)| key == name).map(|(_, value)| value)
    };
    let one =
        |name| if all(name).count() > 1 { Err(malformed(name)) } else { Ok(all(name).next()) };
    let address = |text: &str, part| text.parse::<Pubkey>().map_err(|_| malformed(part));

    let recipient = Recipient { address: address(url.path(), "recipient")?, unchecked };
    let mint = one("spl-token")?.map(|mint| address(&mint, "spl-token")).transpose()?;
    let asset = mint.map_or("SOL".into(), |mint| mint.to_string());
    let asked = one("amount")?.map(|number| {
        let is_plain = number.starts_with(|c: char| c.is_ascii_digit())
            && number.chars().all(|c| c.is_ascii_digit() || c == '.');
        if is_plain {
            Quantity::whole(&Decimal::from(&*number), &[&asset])
        } else {
            Err(malformed("amount"))
        }
    });
    let quantity = match (asked.transpose()?, amount.take()) {
        (Some(asked), Some(given)) if asked.spelling()? != given.spelling()? => {
            let number = one("amount")?.unwrap_or_default();
            let symbol = fuin_sdk::token::symbol(&mint.unwrap_or(Token::SOL.mint));
            let message = format!(
                "The Solana Pay URL asks for {number} {symbol}. Give that amount, or none."
            );
            return Err(Error::invalid(message));
        }
        (None, Some(given)) if !given.is_of(&asset) => {
            return Err(Error::invalid(format!(
                "The Solana Pay URL asks for {asset}, and the amount is of another token."
            )));
        }
        (asked, given) => asked
            .or(given)
            .ok_or_else(|| Error::invalid("The Solana Pay URL has no amount, so give one."))?,
    };
    let keys =
        all("reference").map(|key| address(&key, "reference")).collect::<Result<Vec<_>>>()?;
    if keys.len() > MAX_KEYS {
        return Err(Error::invalid(format!("The Solana Pay URL has over {MAX_KEYS} references.")));
    }
    let note = Note::default().with_memo(&one("memo")?.unwrap_or_default())?.with_keys(keys);
    Ok(Some(Order { note, ..Order::to(recipient, quantity) }))
}
