//! Refusing a recipient that is probably a mistake. Every path that names one comes through here.

mod paid;

use fuin_sdk::{IntentContext, Pubkey, VaultView, program::state::FLAG_RECIPIENT};
use fuin_session::{Code, Error, Result, Session};
use paid::Paid;

/// Written before an address, it turns these checks off for that address.
pub const UNCHECKED: &str = "unchecked:";

/// People compare a few characters at each end of an address, so that is what a poisoner copies.
const END_CHARS: usize = 3;
/// With this many characters in common at the ends, one is a slip in copying the other.
const SHARED_CHARS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Recipient {
    pub address: Pubkey,
    /// The caller vouches for it.
    pub unchecked: bool,
}

impl Recipient {
    /// An address or a name, perhaps after [`UNCHECKED`].
    pub fn read(session: &Session, text: &str) -> Result<Self> {
        let (text, unchecked) = split_override(text);
        Ok(Self { address: session.beneficiary(text)?, unchecked })
    }

    /// For a payment under an intent. One that has a list of recipients can pay no other, and its
    /// list was checked when it was signed.
    pub fn check_for(self, session: &Session, context: &IntentContext) -> Result<Pubkey> {
        check_all_for(session, &[self], context).map(|()| self.address)
    }

    pub fn check(self, session: &Session, vault: &VaultView) -> Result<Pubkey> {
        check_all(session, &[self], Some(vault), None).map(|()| self.address)
    }

    /// For an approval, whose caller names the request and so can vouch only for that.
    pub fn check_in_request(
        self,
        session: &Session,
        vault: &VaultView,
        request: Pubkey,
    ) -> Result<()> {
        check_all(session, &[self], Some(vault), Some(request))
    }

    /// Notes that it was paid, so that its lookalikes are refused from now on.
    pub fn remember(self, session: &Session) {
        // The money has moved, so a full disk here must not make the payment look failed.
        let _ = Paid::create(session.folder()).and_then(|paid| paid.add(&self.address));
    }

    /// As another home, which lacks this one's names, can read it.
    pub fn portable(self) -> String {
        format!("{}{}", if self.unchecked { UNCHECKED } else { "" }, self.address)
    }
}

/// As [`Recipient::check_for`], for many payments.
pub fn check_all_for(
    session: &Session,
    recipients: &[Recipient],
    context: &IntentContext,
) -> Result<()> {
    if context.lineage.iter().any(|intent| intent.state.limits.has(FLAG_RECIPIENT)) {
        return Ok(());
    }
    check_all(session, recipients, Some(&context.vault), None)
}

/// Reads and checks a grant's list of recipients.
pub fn list(session: &Session, texts: &[String]) -> Result<Vec<Pubkey>> {
    let recipients: Vec<_> =
        texts.iter().map(|text| Recipient::read(session, text)).collect::<Result<_>>()?;
    check_all(session, &recipients, None, None)?;
    Ok(recipients.iter().map(|it| it.address).collect())
}

/// The text after [`UNCHECKED`], and whether that was there.
pub fn split_override(text: &str) -> (&str, bool) {
    match text.trim().split_at_checked(UNCHECKED.len()) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case(UNCHECKED) => (rest, true),
        _ => (text, false),
    }
}

fn check_all(
    session: &Session,
    recipients: &[Recipient],
    vault: Option<&VaultView>,
    request: Option<Pubkey>,
) -> Result<()> {
    let addresses: Vec<_> =
        recipients.iter().filter(|it| !it.unchecked).map(|it| it.address).collect();
    if addresses.is_empty() {
        return Ok(());
    }
    let doubt = match lookalike(session, &addresses, vault)? {
        None => keyless(session, &addresses, vault)?,
        found => found,
    };
    doubt.map_or(Ok(()), |Doubt { code, address, why }| {
        let named = request.unwrap_or(address);
        let next = format!("Only if its owner has confirmed it, write {UNCHECKED}{named}.");
        Err(Error::new(code, format!("Refused: {address} {why} {next}")))
    })
}

struct Doubt {
    code: Code,
    address: Pubkey,
    why: String,
}

fn lookalike(
    session: &Session,
    addresses: &[Pubkey],
    vault: Option<&VaultView>,
) -> Result<Option<Doubt>> {
    let mut own = session.own_addresses();
    own.extend(vault.iter().flat_map(|vault| {
        [(vault.address, "the vault".into()), (vault.state.guardian, "the guardian".into())]
    }));
    let paid = Paid::existing(session.folder())?;
    for &address in addresses {
        let earlier = paid.as_ref().map_or(Ok(Vec::new()), |paid| paid.sharing_an_end(&address))?;
        let known = own.iter().map(|(known, what)| (known, what.as_str()));
        let mut known = known.chain(earlier.iter().map(|known| (known, "an earlier recipient")));
        if known.clone().any(|(known, _)| *known == address) {
            continue;
        }
        let text = address.to_string();
        if let Some((known, what)) = known.find(|(known, _)| resembles(&text, &known.to_string())) {
            let why = format!(
                "is not {known}, {what}, but looks like it. It may be cut short, mistyped or \
                 planted. Compare both in full."
            );
            return Ok(Some(Doubt { code: Code::LookalikeRecipient, address, why }));
        }
    }
    Ok(None)
}

/// An address off the curve has no private key, and with no account nothing shows that a program owns it.
fn keyless(
    session: &Session,
    addresses: &[Pubkey],
    vault: Option<&VaultView>,
) -> Result<Option<Doubt>> {
    let off_curve: Vec<_> = addresses.iter().filter(|it| !it.is_on_curve()).copied().collect();
    if off_curve.is_empty() {
        return Ok(None);
    }
    let client = session.client()?;
    let mut accounts = vault.map_or_else(|| client.snapshot([]), |it| Ok(it.accounts.clone()))?;
    accounts.load(client.chain(), off_curve.iter().copied())?;
    let why = "has no account, and no key can sign for it, so what it is sent may be lost. It may be \
               mistyped, or a token account that is closed or was never opened. Give the owner's \
               wallet address.";
    let absent = off_curve.into_iter().find(|it| accounts.get(it).is_none());
    Ok(absent.map(|address| Doubt { code: Code::KeylessRecipient, address, why: why.into() }))
}

fn resembles(one: &str, other: &str) -> bool {
    let alike = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = one.bytes().zip(other.bytes()).take_while(alike).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(alike).count();
    start.min(end) >= END_CHARS || start + end >= SHARED_CHARS
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: &str = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU";

    #[test]
    fn any_one_slip_in_copying_resembles_the_address() {
        for place in 0..KNOWN.len() {
            let (before, after) = (&KNOWN[..place], &KNOWN[place + 1..]);
            assert!(resembles(&format!("{before}{after}"), KNOWN));
            assert!(resembles(&format!("{before}z{after}"), KNOWN));
        }
        assert!(resembles(&KNOWN.to_lowercase(), KNOWN));
    }

    #[test]
    fn both_ends_resemble_it_and_one_end_does_not() {
        assert!(resembles("7xK9m1Bq4Ew8ZrN2cVfLh6YpHa3dGu5oMtRi1WnPeAsU", KNOWN));
        assert!(!resembles("7xKXtg9m1Bq4Ew8ZrN2cVfLh6YpHa3dGu5oMtRi1WnPe", KNOWN));
    }
}
