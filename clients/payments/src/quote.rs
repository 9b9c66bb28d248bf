//! Which of a seller's offers can be paid, and for how many dollars. Nothing here signs.

use fuin_io::http::{self, Url};
use fuin_sdk::{
    FuinError::{RequiresGuardianCosign, SellerNotAllowed},
    IntentContext, Pubkey, Refusal, Seller, SellerId, Token, Usd,
    chain::Cluster,
    program::{
        policy::{Action, Purpose, Spend},
        state::{Ask, UNIT_USD},
    },
};
use fuin_session::{Code, Error, Result, Session, Writes, text::given};
use fuin_x402::{
    Challenge, Fetched, Network, Offer,
    channel::{self, Kind},
    evm, solana,
};

use crate::{
    direct::can_be_paid_directly,
    ledger::{Draw, Price},
};

/// Where terms came from.
#[derive(Clone)]
pub struct Site {
    /// Without its query. `None` for a program on this machine.
    pub url: Option<String>,
    /// With its port, if that is not the usual one. Empty for a program on this machine.
    pub host: String,
    /// It runs on this machine.
    pub local: bool,
}

/// What the caller knows beyond the terms.
#[derive(Clone, Copy)]
pub struct Buyer<'a> {
    pub session: &'a Session,
    pub intent: Option<&'a str>,
    pub seller: &'a Site,
}

pub struct Quote<'a> {
    pub offer: &'a Offer,
    pub price: Price,
    pub source: Source,
}

pub enum Source {
    Vault(Box<FromVault>, solana::Bill),
    Channel(Box<FromVault>, Box<channel::Bill>),
    Base(evm::Bill),
}

/// The intent that pays, and in which token.
pub struct FromVault {
    pub context: IntentContext,
    pub token: Token,
    /// What each draw declares to the program.
    pub seller: Seller,
    /// Without its query.
    pub url: Option<String>,
}

impl Quote<'_> {
    pub fn channel_kind(&self) -> Option<Kind> {
        match &self.source {
            Source::Channel(_, bill) => Some(bill.kind),
            _ => None,
        }
    }

    /// The lowest is preferred. A deposit is charged to the budget whether or not it is used, so at an
    /// equal price a channel comes first only for `steady` calls.
    fn rank(&self, steady: bool) -> (u8, u64, u8) {
        let last_resort = match &self.source {
            Source::Base(_) => 3,
            Source::Vault(vault, _) | Source::Channel(vault, _)
                if vault.can_only_pay_directly() && !can_be_paid_directly(self.offer) =>
            {
                2
            }
            _ => u8::from(self.channel_kind() == Some(Kind::SellerSignedSession)),
        };
        let way = match self.channel_kind() {
            Some(Kind::Session) if steady => 0,
            None => 1,
            Some(Kind::UpTo) => 2,
            Some(Kind::Session | Kind::SellerSignedSession) => 3,
        };
        (last_resort, self.price.micro_usd, way)
    }
}

impl Site {
    pub fn at(asked: &Fetched) -> Self {
        Self { local: asked.loopback, ..Self::listed_at(Some(asked.request.url())) }
    }

    /// Going by its address alone, with nothing resolved.
    pub fn listed_at(url: Option<&Url>) -> Self {
        Self {
            url: url.map(|url| format!("{}{}", url.origin().ascii_serialization(), url.path())),
            host: url.map(http::host).unwrap_or_default(),
            local: url.is_none_or(http::is_loopback),
        }
    }
}

impl FromVault {
    /// Every rule that a draw of `units` would break now.
    pub fn findings(&self, units: u64, approved: bool) -> Vec<Refusal> {
        self.context.findings(self.action(units), approved)
    }

    /// Whether one action of `units` needs an approval, whatever has been spent today.
    pub fn is_above_threshold(&self, units: u64) -> bool {
        let value = self.context.value(self.action(units)).map_or(u64::MAX, |spend| spend.value);
        self.context.levels().any(|(_, intent)| value > intent.state.limits.approve_above)
    }

    /// Whether each call must be a draw of its own, for the program to count.
    pub fn counts_uses(&self) -> bool {
        self.context
            .levels()
            .any(|(_, intent)| !fuin_sdk::Limit::new(intent.state.limits.max_uses).is_unlimited())
    }

    /// Whether `draw` is this intent's, in this token, for the seller that asks `price`.
    pub fn is_source_of(&self, draw: &Draw, price: &Price) -> bool {
        (draw.intent, draw.mint, &draw.price.pay_to)
            == (self.context.intent().address, self.token.mint, &price.pay_to)
    }

    /// Everyone who gets a share must be on each seller list, unless the host is. A draw declares
    /// only the first, so the program never sees the others.
    fn require_listed(&self, payees: impl Iterator<Item = Pubkey>) -> Result<()> {
        for payee in payees {
            let seller = Seller { payee, ..self.seller.clone() };
            let action =
                Action { purpose: Purpose::Payment { seller: Some(&seller) }, ..self.action(1) };
            let mut findings = self.context.findings(action, true).into_iter();
            if let Some(refusal) = findings.find(|it| it.error == SellerNotAllowed) {
                return Err(fuin_sdk::Error::Refused(refusal).into());
            }
        }
        Ok(())
    }

    fn action(&self, amount: u64) -> Action<'_> {
        Action {
            mint: &self.token.mint,
            amount,
            purpose: Purpose::Payment { seller: Some(&self.seller) },
        }
    }
}

impl Buyer<'_> {
    /// The cheapest offer that the vault can pay, or else the cheapest on Base.
    ///
    /// The vault's rules are not consulted here. Were they, an agent that its guardian had paused
    /// would carry on from the Base key.
    pub fn choose<'a>(&self, challenge: &'a Challenge, steady: bool) -> Result<Quote<'a>> {
        let (mut quotes, mut refusals, mut unlisted) = (Vec::new(), Vec::new(), None);
        for offer in &challenge.offers {
            match self.quote(offer) {
                Ok(quote) => quotes.push(quote),
                Err(error) if rules_out_only_its_offer(&error) => refusals.push(error),
                Err(error) if is_unlisted(&error) => unlisted = unlisted.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        // Another offer's payee may be listed, but no list binds the Base key.
        if let Some(refusal) = unlisted {
            quotes.retain(|quote| !matches!(quote.source, Source::Base(_)));
            if quotes.is_empty() {
                return Err(refusal);
            }
        }
        quotes.into_iter().min_by_key(|quote| quote.rank(steady)).ok_or_else(|| {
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
        // A name that is mistyped, or an intent that is closed, must not send the call to this key.
        if given(self.intent).is_some() {
            self.session.intent(self.intent)?;
        } else if self.session.selected_vault().is_some() {
            self.session.vault()?;
        }
        let price = price(offer, Usd::DECIMALS, "USDC".into(), Usd(bill.amount));
        Ok(Quote { offer, price, source: Source::Base(bill) })
    }

    fn on_solana<'a>(&self, offer: &'a Offer) -> Result<Quote<'a>> {
        let session = self.session;
        self.require_network(&offer.network, session.chain()?.cluster()?)?;
        let agent = session.agent()?.address();
        if let Some(bill) = channel::Bill::read(offer, &agent)? {
            let (vault, price) = self.vault_price(offer, bill.pay_to)?;
            vault.require_listed(bill.payees())?;
            self.require_shares_approved(&vault, offer, bill.payees())?;
            self.require_accounts(&vault, bill.payees().collect())?;
            return Ok(Quote {
                offer,
                price,
                source: Source::Channel(Box::new(vault), bill.into()),
            });
        }
        let bill = solana::Bill::read(offer, &agent)?;
        let (vault, price) = self.vault_price(offer, bill.pay_to)?;
        vault.require_listed(bill.payees())?;
        self.require_shares_approved(&vault, offer, bill.payees())?;
        bill.require_fits(&vault.token, &agent)?;
        let unopened = bill.splits.iter().filter(|split| !split.opens_account);
        let payees = [bill.pay_to].into_iter().chain(unopened.map(|split| split.recipient));
        self.require_accounts(&vault, payees.collect())?;
        Ok(Quote { offer, price, source: Source::Vault(Box::new(vault), bill) })
    }

    fn vault_price(&self, offer: &Offer, payee: Pubkey) -> Result<(FromVault, Price)> {
        let context = self.session.intent_to_pay(self.intent, payee)?;
        let from = FromVault {
            token: context.vault.token(&offer.asset)?,
            context,
            seller: Seller { payee, host: self.seller.host.clone() },
            url: self.seller.url.clone(),
        };
        let (vault, token) = (&from.context.vault, from.token);
        if token.is_sol() || vault.after_fee(token.units(offer.amount)).units != offer.amount {
            return Err(unpayable("the asset is SOL or has a transfer fee".into()));
        }
        // The ceilings are in dollars even where the intent's budget is not.
        let usd =
            Spend::value(from.action(offer.amount), &vault.state, UNIT_USD, vault.now(), vault)
                .map_err(|error| fuin_sdk::Error::Refused(error.into()))?
                .value;
        Ok((from, price(offer, token.decimals, token.symbol(), Usd(usd))))
    }

    /// An approval that names the payee does not cover shares for others, which the program never sees.
    fn require_shares_approved(
        &self,
        from: &FromVault,
        offer: &Offer,
        mut payees: impl Iterator<Item = Pubkey>,
    ) -> Result<()> {
        if payees.all(|payee| payee == from.seller.payee) {
            return Ok(());
        }
        let mut findings = from.findings(offer.amount, false).into_iter();
        let Some(refusal) = findings.find(|it| it.error == RequiresGuardianCosign) else {
            return Ok(());
        };
        let client = self.session.client()?;
        let approval = client.approval_for(&from.context, from.action(offer.amount))?;
        match approval.map(|address| client.request(address)).transpose()?.map(|it| it.state.ask) {
            None | Some(Ask::PaymentTo { seller: SellerId::Payee(_), .. }) => {
                let mut refusal = Error::from(fuin_sdk::Error::Refused(refusal));
                refusal.message += " This payment is split, so its approval must name the host.";
                Err(refusal)
            }
            Some(_) => Ok(()),
        }
    }

    /// Refuses to hand over a payment that was signed before the guardian stopped the intent, or took
    /// its seller off the list. Any other obstacle is one to a new payment only.
    pub fn require_still_allowed(&self, offer: &Offer) -> Result<()> {
        let stopped = match self.quote(offer).map(|quote| quote.source) {
            Ok(Source::Vault(from, _) | Source::Channel(from, _)) => {
                from.context.liveness_findings(0)
            }
            Err(error) if is_unlisted(&error) => return Err(error),
            _ => Vec::new(),
        };
        stopped.into_iter().next().map_or(Ok(()), |it| Err(fuin_sdk::Error::Refused(it).into()))
    }

    fn require_accounts(&self, from: &FromVault, payees: Vec<Pubkey>) -> Result<()> {
        let (token, mut found) = (from.token, from.context.vault.accounts.clone());
        found.load(&*self.session.chain()?, payees.iter().map(|it| token.account_of(it)))?;
        let lacks_one = |payee: &&Pubkey| {
            found.get(&token.account_of(payee)).is_none_or(|it| it.owner != token.program)
        };
        payees.iter().find(lacks_one).map_or(Ok(()), |payee| {
            Err(unpayable(format!("the payee {payee} has no {} account", token.symbol())))
        })
    }

    /// The official facilitator knows only the public clusters' names, so a seller on this machine
    /// may use one for a test cluster. The payment's blockhash keeps it to the cluster that we are on.
    pub fn require_network(&self, asked: &Network, cluster: Cluster) -> Result<()> {
        let (ours, testing) =
            (Network::of(cluster), matches!(cluster, Cluster::Sandbox | Cluster::Other(_)));
        if *asked == ours || (testing && self.seller.local) {
            return Ok(());
        }
        Err(unpayable(format!("the seller wants payment on {asked}, and the vault is on {ours}")))
    }
}

fn is_unlisted(error: &Error) -> bool {
    error.code == Code::named(SellerNotAllowed.name())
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
