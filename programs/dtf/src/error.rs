use anchor_lang::prelude::*;
use fuin_common::pyth::PriceError;

/// Numbered from 7000, so that one which surfaces through the vault program is not taken for its own.
#[error_code(offset = 7000)]
#[derive(PartialEq, Eq)]
pub enum DtfError {
    #[msg("Only the program's upgrade authority may create the factory")]
    NotUpgradeAuthority,
    #[msg("Only the admin may do this")]
    NotAdmin,
    #[msg("The basket was not offered to this key")]
    NotPendingAdmin,
    #[msg("The registry is full, at 48 tokens")]
    RegistryFull,
    #[msg("The mint has a transfer hook, or scaled amounts, or is USDC without 6 decimals")]
    UnsupportedMint,
    #[msg("A registered token's feed id cannot change")]
    FeedChanged,
    #[msg("The token is not listed in the factory's registry")]
    AssetNotRegistered,
    #[msg("A name has 1 to 32 characters, none of them a control character")]
    InvalidName,
    #[msg("A symbol has 1 to 10 characters, from A-Z, 0-9, _ and -")]
    InvalidSymbol,
    #[msg("A basket has 1 to 15 assets")]
    InvalidAssetCount,
    #[msg("A basket names each asset once")]
    DuplicateAsset,
    #[msg("Weights must each be above zero, and sum to 10,000 bps")]
    InvalidWeights,
    #[msg("New and unsold removed assets together may number 20. Replace fewer at a time")]
    TooManyHoldings,
    #[msg("The management fee is at most 2,000 bps, and the exit fee at most 1,000")]
    FeeTooHigh,
    #[msg("This basket was launched with fees that cannot change")]
    FeesImmutable,
    #[msg("The creation fee is now higher than the launch agreed to")]
    CreationFeeChanged,
    #[msg("No change of assets is proposed")]
    NoProposal,
    #[msg("A change of assets takes effect 24 hours after it is proposed")]
    TimelockActive,
    #[msg("A price account is missing, or is not the one in the registry")]
    InvalidPrice,
    #[msg("A price is too old. Try again once its feed updates, or redeem in kind")]
    StalePrice,
    #[msg("A price's confidence interval is wider than 2%. Try again later, or redeem in kind")]
    UncertainPrice,
    #[msg("Slippage must be from 10 to 1,000 bps")]
    InvalidSlippage,
    #[msg("A zap must expire after 60 to 1,800 seconds")]
    InvalidExpiry,
    #[msg("The first deposit in a basket must be at least 10 USDC")]
    FirstDepositTooSmall,
    #[msg("A deposit must be at least 1 USDC, and lose at most 0.5% to rounding")]
    DepositTooSmall,
    #[msg("These shares would lose over 0.5% to rounding. Redeem more, or redeem in kind")]
    RedemptionTooSmall,
    #[msg("The owner does not hold that much")]
    InsufficientBalance,
    #[msg("This is not the mint that the step moves")]
    WrongMint,
    #[msg("This is not the basket's own token account")]
    WrongCustody,
    #[msg("The zap has expired. Cancel it to get its holdings back")]
    ZapExpired,
    #[msg("The zap has stopped, and can only return its holdings")]
    ZapStopped,
    #[msg("The zap must be cancelled before it returns its holdings")]
    ZapNotStopped,
    #[msg("Only the zap's owner may do this, though anyone may cancel it once it expires")]
    NotZapOwner,
    #[msg("A deposit cannot be closed as a redemption, nor the reverse")]
    WrongMode,
    #[msg("The zap has no such leg left to fill")]
    LegNotOpen,
    #[msg("Some legs are not filled yet")]
    LegsUnfilled,
    #[msg("A zap's slippage can only rise")]
    NotLooser,
    #[msg("The trade returned less than its floor")]
    BelowFloor,
    #[msg("The basket changed, and the deposit would mint too few shares. Loosen it, or cancel it")]
    SharesBelowMinimum,
    #[msg("A loan must be a top-level instruction, with its settlement later in the transaction")]
    SettlementMissing,
    #[msg("A loan is out, and must be settled first")]
    LoanOutstanding,
    #[msg("There is no loan to settle")]
    NoLoan,
    #[msg("Only the key named by init_rebalancer may rebalance")]
    NotRebalancer,
    #[msg("A rebalancer's slippage is at most 300 bps, and its loss at most 200 bps in 30 days")]
    GuardsTooWide,
    #[msg("The basket has too little in it to rebalance")]
    NotSeeded,
    #[msg("The basket's value must be marked within two minutes before a rebalance")]
    StaleMark,
    #[msg("A rebalance sells some of what the basket holds, for another of its target assets")]
    InvalidRebalance,
    #[msg("The trade would push an asset more than 10 points past its target weight")]
    OutsideBand,
    #[msg("Rebalancing would lose more of the basket's value than its guard allows in 30 days")]
    NavLossExceeded,
    #[msg("An amount is too large")]
    Overflow,
    #[msg("The account has a layout that this program does not know")]
    UnknownVersion,
    #[msg("The price account must be the feed's sponsored push account")]
    NotPushAccount,
    #[msg("A price's maximum age is from 1 to 600 seconds")]
    InvalidMaxAge,
    #[msg("At most 24 changes of feed may wait at a time")]
    TooManyFeedChanges,
    #[msg("The zap would return less than the minimum that its owner stated")]
    BelowMinimumOut,
    #[msg("For now, only the key that opened the zap may fill its legs")]
    OwnersTurn,
    #[msg("In 30 days, rebalancing may sell 50% of the basket, or 110% counting removed assets")]
    TurnoverExceeded,
    #[msg("Only a token that cannot move, or whose feed has been silent for 7 days, is auctioned")]
    NotStranded,
    #[msg("The auction is over. The basket's admin can start another")]
    AuctionOver,
    #[msg("The price is above the bid, or the lot is smaller than the bid expects")]
    BidTooLow,
    #[msg("An issuer has stopped one of the zap's tokens from moving. Holders can redeem in kind")]
    TokenImmobile,
    #[msg("Pass the basket's custody accounts, or send inspect_custody within two minutes before")]
    NotInspected,
    #[msg("A vault's zap is closed with basket_close, and refunded with basket_refund")]
    OwnerMustSign,
    #[msg("The basket's shares are worth too little for it to start again. Launch a new one")]
    BasketExhausted,
    #[msg("An auction takes one sighting an hour, and 168 in all")]
    SightingNotDue,
}

impl From<PriceError> for DtfError {
    fn from(error: PriceError) -> Self {
        match error {
            PriceError::Invalid => Self::InvalidPrice,
            PriceError::Stale => Self::StalePrice,
            PriceError::Uncertain => Self::UncertainPrice,
        }
    }
}

/// As `require!`, which builds its error in place and so adds hundreds of bytes at each use.
#[inline(always)]
pub(crate) fn ensure(holds: bool, error: DtfError) -> Result<()> {
    if holds { Ok(()) } else { Err(refusal(error)) }
}

#[cold]
#[inline(never)]
fn refusal(error: DtfError) -> Error {
    error.into()
}

pub(crate) trait OrOverflow<T> {
    fn or_overflow(self) -> Result<T>;
}

impl<T> OrOverflow<T> for Option<T> {
    fn or_overflow(self) -> Result<T> {
        self.ok_or_else(|| refusal(DtfError::Overflow))
    }
}
