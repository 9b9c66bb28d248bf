//! Which of a seller's offers can be paid, and for how many dollars. Nothing here signs.

use fuin_sdk::{
    IntentContext, TokenAmount, Usd,
    chain::Cluster,
    program::{
        policy::{Action, Purpose, Spend},
        state::UNIT_USD,
    },
};
use fuin_x402::{Challenge, Network, Offer, evm, solana};

use super::entry::Price;
use fuin_session::{Code, Error, Result, Session, Writes};

/// What the caller knows beyond the terms.
#[derive(Clone, Copy)]
pub struct Buyer<'a> {
    pub session: &'a Session,
    pub intent: Option<&'a str>,
    /// The seller runs on this machine.
    pub local_seller: bool,
}

pub struct Quote<'a> {
    pub offer: &'a Offer,
    pub price: Price,
    pub source: Source,
}

pub enum Source {
    Vault { bill: solana::Bill, context: Box<IntentContext>, tokens: TokenAmount },
    Base(evm::Bill),
}

pub fn draw_action(tokens: &TokenAmount) -> Action<'_> {
    Action { mint: &tokens.token.mint, amount: tokens.units, purpose: Purpose::Payment }
}

impl Buyer<'_> {
    /// The cheapest offer that the vault can pay, or else the cheapest on Base.
    ///
    /// The vault's rules are not consulted here. Were they, an agent that its guardian had paused
    /// would carry on from the Base key.
    pub fn choose<'a>(&self, challenge: &'a Challenge) -> Result<Quote<'a>> {
        let (mut quotes, mut refusals) = (Vec::new(), Vec::new());
        for offer in &challenge.offers {
            match self.quote(offer) {
                Ok(quote) => quotes.push(quote),
                Err(error) if rules_out_only_its_offer(&error) => refusals.push(error),
                Err(error) => return Err(error),
            }
        }
        let rank = |quote: &Quote| (matches!(quote.source, Source::Base(_)), quote.price.micro_usd);
        quotes.into_iter().min_by_key(rank).ok_or_else(|| {
            // What the caller can mend says more than an offer that Fuin could never pay.
            refusals.sort_by_key(|refusal| refusal.code == Code::UnsupportedPaymentTerms);
            refusals.dedup();
            let messages: Vec<_> = refusals.iter().take(4).map(|it| it.message.as_str()).collect();
            Error::new(refusals[0].code.clone(), messages.join("\n"))
        })
    }

    pub fn quote<'a>(&self, offer: &'a Offer) -> Result<Quote<'a>> {
        if offer.network.is_solana() { self.on_solana(offer) } else { self.on_base(offer) }
    }

    fn on_base<'a>(&self, offer: &'a Offer) -> Result<Quote<'a>> {
        let bill = evm::Bill::read(offer)?;
        self.session.require_writes(Writes::All).map_err(|refusal| {
            let why = "is paid from a key outside the vault, where the chain sets no limit";
            Error::new(
                refusal.code.clone(),
                format!("A seller on {} {why}. {refusal}", offer.network),
            )
        })?;
        let price = price(offer, Usd::DECIMALS, "USDC".into(), Usd(bill.amount));
        Ok(Quote { offer, price, source: Source::Base(bill) })
    }

    fn on_solana<'a>(&self, offer: &'a Offer) -> Result<Quote<'a>> {
        let (session, client) = (self.session, self.session.client()?);
        self.require_network(&offer.network, client.chain().cluster()?)?;
        let bill = solana::Bill::read(offer, &session.agent()?.address())?;
        let context = Box::new(session.intent(self.intent)?);
        let vault = &context.vault;
        let tokens = vault.token(&offer.asset)?.units(bill.amount);
        if tokens.token.is_sol() || vault.after_fee(tokens) != tokens {
            return Err(unpayable("the asset is wrapped SOL or has a transfer fee".into()));
        }
        // The ceilings are in dollars even where the intent's budget is not.
        let usd = Spend::value(draw_action(&tokens), &vault.state, UNIT_USD, vault.now(), vault)
            .map_err(|error| fuin_sdk::Error::Refused(error.into()))?;
        let account = tokens.token.account_of(&bill.pay_to);
        let payee = client.snapshot([account])?;
        if payee.get(&account).is_none_or(|account| account.owner != tokens.token.program) {
            let (pay_to, symbol) = (bill.pay_to, tokens.token.symbol());
            return Err(unpayable(format!("the payee {pay_to} has no {symbol} account")));
        }
        let price = price(offer, tokens.token.decimals, tokens.token.symbol(), Usd(usd.value));
        Ok(Quote { offer, price, source: Source::Vault { bill, context, tokens } })
    }

    /// The official facilitator knows only the public clusters' names, so a seller on this machine
    /// may use one for a test cluster. The payment's blockhash keeps it to the cluster that we are on.
    pub fn require_network(&self, asked: &Network, cluster: Cluster) -> Result<()> {
        let (ours, testing) =
            (Network::of(cluster), matches!(cluster, Cluster::Sandbox | Cluster::Other(_)));
        if *asked == ours || (testing && self.local_seller) {
            return Ok(());
        }
        Err(unpayable(format!("the seller wants payment on {asked}, and the vault is on {ours}")))
    }
}

/// Other failures, such as a node that is down, must not send the payment to another chain.
fn rules_out_only_its_offer(error: &Error) -> bool {
    [
        Code::UnsupportedPaymentTerms,
        Code::WritesDisabled,
        Code::NoKey,
        Code::NotFound,
        Code::named(fuin_sdk::FuinError::AssetNotListed.name()),
    ]
    .contains(&error.code)
}

fn price(offer: &Offer, decimals: u8, symbol: String, usd: Usd) -> Price {
    Price {
        network: offer.network.id().to_owned(),
        asset: offer.asset.clone(),
        pay_to: offer.pay_to.clone(),
        units: offer.amount,
        decimals,
        symbol,
        micro_usd: usd.0,
    }
}

fn unpayable(why: String) -> Error {
    fuin_x402::Error::Unpayable(why).into()
}
