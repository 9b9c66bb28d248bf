use fuin_core::intent::{Predicate, Terms};

/// The limits of a delegate or an intent, but for its budget.
#[derive(clap::Args)]
pub struct TermsFlags {
    /// How long it lasts, such as 90m or 7d
    #[arg(long, value_name = "DUR")]
    expires: Option<String>,
    /// A label [default: the key's name]
    #[arg(long)]
    name: Option<String>,
    /// Any of transfer, swap, trade, lp and pay, or none [a new root's default: transfer]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    can: Option<Vec<String>>,

    /// The most for one action
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    per_action: Option<String>,
    /// The most in one UTC day
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    per_day: Option<String>,
    /// The most in one week, from Monday
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    per_week: Option<String>,
    /// The most in one calendar month. Any two period caps go together
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    per_month: Option<String>,
    /// The most in one --period
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    per_period: Option<String>,
    /// The period of --per-period. 1month is the calendar month [default: the first cap's, or 1d]
    #[arg(long, value_name = "DUR", help_heading = CAPS)]
    period: Option<String>,
    /// How many actions in all
    #[arg(long, value_name = "N", help_heading = CAPS)]
    uses: Option<u64>,
    /// An action worth more than this needs your approval
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    approve_above: Option<String>,
    /// Past this total in a UTC day, each action needs your approval
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    approve_above_daily: Option<String>,
    /// Needed with --can trade: the loss from which it can only sell
    #[arg(long, value_name = "AMT", help_heading = CAPS)]
    max_loss: Option<String>,
    /// How far under the oracle's rate a swap may fill [a new root's default: 100, which is 1%]
    #[arg(long, value_name = "BPS", help_heading = CAPS, alias = "slippage-bps")]
    max_slippage_bps: Option<u16>,

    /// Pay only these addresses, up to 1,000. Repeat it, or separate them with commas
    #[arg(long, value_name = "ADDR", value_delimiter = ',', help_heading = CONDITIONS)]
    to: Option<Vec<String>>,
    /// Pay for x402 calls only to these hosts or payees' addresses
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = CONDITIONS)]
    sellers: Option<Vec<String>>,
    /// Swap only on these: jupiter, meteora, mock-amm or a program's address
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = CONDITIONS)]
    dex: Option<Vec<String>>,
    /// Spend and buy only these assets
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = CONDITIONS, alias = "asset")]
    assets: Option<Vec<String>>,
    /// Move nothing at all. --read-only=false lifts it
    #[arg(long, value_name = "BOOL", help_heading = CONDITIONS, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", hide_possible_values = true)]
    read_only: Option<bool>,
    /// Act only after this long
    #[arg(long, value_name = "DUR", help_heading = CONDITIONS)]
    opens_in: Option<String>,
    /// Act only for this long
    #[arg(long, value_name = "DUR", help_heading = CONDITIONS, alias = "time-window")]
    closes_in: Option<String>,
    /// Act only while this asset's price is within --min-price and --max-price
    #[arg(long, value_name = "ASSET", help_heading = CONDITIONS)]
    price_token: Option<String>,
    /// The least that --price-token may cost
    #[arg(long, value_name = "USD", help_heading = CONDITIONS, requires = "price_token")]
    min_price: Option<String>,
    /// The most that --price-token may cost
    #[arg(long, value_name = "USD", help_heading = CONDITIONS, requires = "price_token")]
    max_price: Option<String>,
}

/// Reads a pasted file too. With nothing but blanks the list stays as it is, to be refused.
fn one_to_a_line(items: Vec<String>) -> Vec<String> {
    let lines = items.iter().flat_map(|item| item.lines());
    let lines = lines.map(|line| line.trim_start_matches('\u{feff}').trim());
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).map(String::from).collect();
    if lines.is_empty() { items } else { lines }
}

const CAPS: &str = "Caps, in the budget's unit (`unlimited` lifts one)";
const CONDITIONS: &str = "Conditions";

impl TermsFlags {
    /// An empty flag is most likely an unset shell variable, and must not pass for "no limit".
    pub fn terms(self, levels_below: Option<u8>) -> fuin_session::Result<Terms> {
        let texts = [
            &self.expires,
            &self.per_action,
            &self.per_day,
            &self.per_week,
            &self.per_month,
            &self.per_period,
            &self.period,
            &self.approve_above,
            &self.approve_above_daily,
            &self.max_loss,
            &self.opens_in,
            &self.closes_in,
            &self.price_token,
            &self.min_price,
            &self.max_price,
        ];
        if texts.into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err(fuin_session::Error::invalid(
                "A limit was given an empty value. Fill it in, or leave its flag out.",
            ));
        }
        let list = |items: Option<Vec<String>>| match items.as_deref() {
            Some([only]) if only.trim().eq_ignore_ascii_case("none") => Some(Vec::new()),
            _ => items,
        };
        let predicate = Predicate {
            dex: list(self.dex),
            time_window_hours: None,
            opens_in: self.opens_in,
            closes_in: self.closes_in,
            read_only: self.read_only,
            price_token: self.price_token,
            min_price_usd: self.min_price.map(Into::into),
            max_price_usd: self.max_price.map(Into::into),
            recipients: list(self.to.map(one_to_a_line)),
            sellers: list(self.sellers),
            assets: list(self.assets),
        };
        Ok(Terms {
            name: self.name,
            expires_in: self.expires,
            expires_in_hours: None,
            permissions: self.can,
            per_action: self.per_action.map(Into::into),
            per_day: self.per_day.map(Into::into),
            per_week: self.per_week.map(Into::into),
            per_month: self.per_month.map(Into::into),
            per_period: self.per_period.map(Into::into),
            period: self.period,
            uses: self.uses,
            approve_above: self.approve_above.map(Into::into),
            approve_above_daily: self.approve_above_daily.map(Into::into),
            max_loss: self.max_loss.map(Into::into),
            levels_below,
            max_slippage_bps: self.max_slippage_bps,
            predicate: Some(predicate),
        })
    }
}
