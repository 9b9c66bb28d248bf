//! Swapping one of a vault's assets for another, as an agent.

mod reply;

use fuin_markets::{
    route::{Exchange, Jupiter, MockAmm, Pool, RouteError},
    trade::{self, Trade},
};
use fuin_sdk::{
    Client, IntentContext, SwapOrder, Token,
    chain::Cluster,
    history::{Entry, Operation},
    presets,
};
pub use reply::{Preview, Quantity, Swapped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use fuin_session::{Acting, Code, Decimal, Draft, Error, Receipt, Result, Session, text::given};

/// What to trade.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SwapTerms {
    /// The asset to sell: a listed symbol such as USDC, or its mint.
    pub input_mint: String,
    /// The asset to buy. With `pool_address`, it is the pool's other token by default.
    pub output_mint: Option<String>,
    /// A Meteora DLMM or sandbox pool to trade in. Without one, Jupiter finds the route.
    pub pool_address: Option<String>,
    /// How much to sell, such as "250 USDC"; a bare number is base units. Give this or `amount_ui`.
    pub amount_in: Option<Decimal>,
    /// How much to sell, in whole tokens, such as "1.5".
    pub amount_ui: Option<Decimal>,
    /// How far under the oracle's rate it may fill; 100 is 1%. By default, the intent's own limit.
    pub max_slippage_bps: Option<u16>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    pub terms: SwapTerms,
    #[serde(flatten)]
    pub acting: Acting,
}

impl SwapTerms {
    fn quantity(&self) -> Result<fuin_session::Quantity> {
        let base_units = ("amount_in", self.amount_in.as_ref());
        fuin_session::Quantity::either(base_units, self.amount_ui.as_ref(), &self.input_mint)
    }

    /// What is sold and what is bought, each by its mint if it is a preset.
    fn pair(&self) -> [String; 2] {
        let mint =
            |text: &str| presets::by_symbol(text).map_or(text.into(), |it| it.mint.to_string());
        [self.input_mint.trim(), given(self.output_mint.as_deref()).unwrap_or_default()].map(mint)
    }

    /// One spelling for each swap, so that a retry is known however it is written.
    fn spelling(&self) -> Result<impl Serialize> {
        let output = given(self.output_mint.as_deref())
            .map(|text| presets::by_symbol(text).map_or(text.into(), |it| it.mint.to_string()));
        let sold = self.quantity()?.spelling()?;
        Ok((sold, output, given(self.pool_address.as_deref()), self.max_slippage_bps))
    }
}

pub fn execute(session: &Session, args: Args) -> Result<Receipt<Swapped>> {
    let (session, call) = args.acting.begin(session, "swap", &args.terms.spelling()?)?;
    let (client, mut pair) = (session.client()?, args.terms.pair());
    let call = call.direction(&pair);
    // Buying back is a new swap, and so is selling again after that.
    pair.sort();
    let call = call.about(&(session.agent()?.address(), pair));
    let mut drafted = None;
    let mut receipt = session.once(call, || {
        let (context, order, exchange) = resolve(&session, &args)?;
        // Asked first, so that a refused swap costs no quote and no lookup table.
        if let Some(refusal) = trade::refusal(&client, &context, &order, &exchange.program())? {
            return Err(fuin_sdk::Error::Refused(refusal).into());
        }
        let mut trade = Trade::plan(&client, &context, order, &*exchange)?;
        trade.open_table(|plan| {
            session.progress(0, None, "Opening a lookup table, so that the swap fits");
            session.as_agent(plan).map(drop)
        })?;
        let swapped = Swapped::new(&context, &trade, &exchange.program(), trade.rehearse()?);
        Ok(Draft::new(trade.spending.plan, swapped).under(drafted.insert(context).intent().address))
    })?;
    drafted
        .inspect(|context| crate::transfer::note_paid(&session, context, &receipt.signature, &[]));
    // The money has moved, so a cluster that cannot say how much arrived is no reason to fail.
    if let Some(received) = received(&client, &receipt) {
        (receipt.details.received, receipt.details.estimated) = (received, false);
    }
    Ok(receipt)
}

/// What a swap would give, and whether it would be allowed. Nothing is signed.
pub fn preview(session: &Session, args: Args) -> Result<Preview> {
    let session = session.acting_as(args.acting.sub_agent.as_deref())?;
    let client = session.client()?;
    let (context, order, exchange) = resolve(&session, &args)?;
    let mut preview = Preview::new(&context, &order, &exchange.program());
    let refusal = trade::refusal(&client, &context, &order, &exchange.program())?;
    preview.refusal = refusal.map(|refusal| fuin_sdk::Error::Refused(refusal).into());

    let mut quote = || {
        let trade = Trade::plan(&client, &context, order, &*exchange)?;
        preview.charge = trade.spending.value.map(|value| context.show(value));
        preview.expected = trade.quote.map(Quantity::from);
        preview.opens_lookup_table = trade.needs_table();
        if preview.refusal.is_none() && !trade.needs_table() {
            preview.expected = Some(trade.rehearse()?.into());
        }
        Ok(())
    };
    match quote() {
        Ok(()) => {}
        Err(_) if preview.refusal.is_some() => {}
        Err(RouteError::Sdk(refused @ fuin_sdk::Error::Refused(_))) => {
            preview.refusal = Some(refused.into());
        }
        Err(failure) => return Err(failure.into()),
    }
    preview.allowed = preview.refusal.is_none();
    Ok(preview)
}

/// The exchange for a trade that names no pool: the sandbox's own, or else Jupiter.
pub fn default_exchange(session: &Session) -> Result<Box<dyn Exchange>> {
    match session.chain()?.cluster()? {
        Cluster::Sandbox => Ok(Box::new(MockAmm::default())),
        Cluster::Mainnet | Cluster::Other(_) => Ok(Box::new(Jupiter::from_env())),
        Cluster::Devnet | Cluster::Testnet => Err(Error::new(
            Code::NoRoute,
            "Jupiter routes only on mainnet. Name a Meteora DLMM pool to trade in.",
        )),
    }
}

fn resolve(
    session: &Session,
    args: &Args,
) -> Result<(IntentContext, SwapOrder, Box<dyn Exchange>)> {
    let terms = &args.terms;
    let context = session.intent(args.acting.intent.as_deref())?;
    let tokens = terms.quantity()?.of(&context.vault)?;

    let named = given(terms.output_mint.as_deref()).map(str::to_owned);
    let (exchange, output) = match given(terms.pool_address.as_deref()) {
        Some(address) => {
            let pool = session.address(address)?;
            let Pool { exchange, mints } = Pool::open(&*session.chain()?, &pool)?;
            let side = mints.iter().position(|mint| *mint == tokens.token.mint);
            let other = mints[1 - side.ok_or(RouteError::WrongPool { pool, mints })?];
            (exchange, named.or(Some(other.to_string())))
        }
        None => (default_exchange(session)?, named),
    };
    let output = output.ok_or_else(|| Error::invalid("Name the asset to buy, or a pool."))?;
    let order =
        context.swap_order(tokens, context.vault.token(&output)?, terms.max_slippage_bps)?;
    Ok((context, order, exchange))
}

/// What the vault gained, going by the transaction that landed.
fn received(client: &Client, receipt: &Receipt<Swapped>) -> Option<Quantity> {
    let record = client.chain().transaction(&receipt.signature.parse().ok()?).ok()??;
    let entries = Entry::all_in(&client.programs(), receipt.details.vault.parse().ok()?, &record);
    let (mint, units) = entries.into_iter().find_map(|entry| match entry.operation {
        Operation::Swap { output_mint, returned, .. } => Some((output_mint, returned?)),
        _ => None,
    })?;
    let accounts = client.snapshot([mint]).ok()?;
    let sent = Token::read(mint, accounts.get(&mint)).ok()?.units(units);
    Some(sent.after_fee(accounts.get(&mint), accounts.clock.epoch).into())
}
