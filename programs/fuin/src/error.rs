use anchor_lang::prelude::*;
use fuin_common::pyth::PriceError;

/// What the rules return. It is one word wide, where Anchor's error is large and allocates.
pub type Checked<T = ()> = core::result::Result<T, FuinError>;

/// Declares the errors and, from the same list, the table that clients decode them with.
macro_rules! errors {
    ($($name:ident: $message:tt,)*) => {
        /// Codes are public, so new errors go last.
        #[cfg(not(all(target_os = "solana", with_entrypoint)))]
        #[error_code]
        #[derive(PartialEq, Eq)]
        pub enum FuinError {
            $(#[msg($message)] $name,)*
        }

        /// The same errors in the bytecode, where Anchor's code for their names would take 18 KB.
        #[cfg(all(target_os = "solana", with_entrypoint))]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum FuinError {
            $($name,)*
        }

        #[cfg(all(target_os = "solana", with_entrypoint))]
        impl From<FuinError> for Error {
            #[inline(never)]
            fn from(error: FuinError) -> Self {
                const WORDS: &[(&str, &str)] = &[$((stringify!($name), $message),)*];
                let (name, message) = WORDS[error as usize];
                Self::from(anchor_lang::error::AnchorError {
                    error_name: name.into(),
                    error_code_number: anchor_lang::error::ERROR_CODE_OFFSET + error as u32,
                    error_msg: message.into(),
                    error_origin: None,
                    compared_values: None,
                })
            }
        }

        impl FuinError {
            /// Every error, in the order of their codes.
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

errors! {
    VaultFrozen: "The vault is frozen",
    BrokenAncestorChain: "The ancestors passed are not this intent's, in order, or one has been closed",
    IntentRevoked: "The intent, or one above it, is revoked",
    IntentExpired: "The intent, or one above it, has expired",
    DelegateInactive: "The intent, or one above it, is paused",
    DepthLimitExceeded: "No more levels may hang under this intent",
    ReadOnlyViolation: "The intent is read-only",
    PermissionDenied: "The intent lacks the permission for this action",
    AssetNotListed: "The vault does not list this asset, or has disabled it",
    ActionExceedsScope: "The action uses an asset or amount outside what was authorised",
    ProgramNotAllowed: "The exchange is not allowed",
    BasketNotListed: "The vault does not list this basket",
    AddressNotWhitelisted: "The recipient is not allowed",
    OutsideAllowedTime: "The intent's time window is not open",
    PriceOutOfBounds: "The price is outside the intent's bounds",
    SlippageTooHigh: "The slippage is above the intent's limit",
    MaxUsesExceeded: "The intent has no uses left",
    PerTxLimitExceeded: "The amount is over the cap for one action",
    IntentBudgetExceeded: "The amount is over what is left of the budget",
    DailyLimitExceeded: "The amount is over what is left of this period's cap",
    AssetDailyCapExceeded: "The amount is over what is left of the vault's daily cap for this asset",
    RequiresGuardianCosign: "The amount needs the guardian's approval",

    InvalidPrice: "The price account is missing, is not the listed one, or holds no verified positive price",
    StalePrice: "The price is older than the vault allows",
    UncertainPrice: "The price's confidence interval is wider than 2%, or than the swap's slippage",
    PriceSourceMissing: "The asset has no price source for this action",
    MathOverflow: "The amount is too large to value",

    MissingSignature: "The agent did not sign",
    InvalidAccount: "An account is not the one that the instruction needs",
    InvalidInstruction: "The instruction's data or number of accounts is wrong",
    NotGuardian: "Only the vault's guardian may do this",
    AgentMismatch: "The signer is not the intent's agent",
    VaultMismatch: "The account belongs to another vault",
    Unauthorized: "The signer has no authority over this account",

    ZeroAmount: "The amount is zero",
    SelfTransfer: "The vault cannot pay itself",
    InsufficientFunds: "The vault holds too little; it always keeps its rent",

    ChildBudgetTooLarge: "The child's budget is more than its parent has left",
    ChildExpiresAfterParent: "The child would outlive its parent",
    ChildCapTooWide: "A cap of the child is wider than its parent's",
    PermissionsNotSubset: "The child asks for a permission that its parent lacks",
    PredicateNotSubset: "The child's predicate is wider than its parent's",
    UnknownBits: "A permission or predicate flag is unknown",
    InvalidTerms: "The terms contradict themselves, or a period, slippage or text is out of range",
    NotRoot: "Not raised any more",
    PausedFromAbove: "The pause was set from higher up",
    IntentStillLive: "The intent is neither revoked nor expired",
    BudgetNotReturned: "Sweep the expired intent first, so that its parent gets the budget back",

    NotTopLevel: "This instruction cannot be called by another program",
    ActionUnsupported: "The next instructions are not an action that can be verified",
    SettlementMissing: "No settle_swap for this vault follows the swap",
    LoanOutstanding: "A swap of this vault is not settled yet",
    NoLoan: "There is no swap to settle",
    SwapBelowFloor: "The swap returned less than the oracle floor",

    RequestMismatch: "The request is for something else",
    RequestNotApproved: "The request is not approved, or its approval is used up",
    RequestExpired: "The request or its approval has expired",
    RequestAlreadyDecided: "The request has already been decided",

    ListFull: "The list is full",
    UnsupportedMint: "The mint has a transfer hook, scaled or interest-bearing amounts, or another extension that is not known to be safe",

    ZapOfAnotherIntent: "Another intent opened this zap, and only it or the guardian may change it",
    WorthMoreThanDeclared: "The shares are now worth more than the redemption was charged. Try again",

    AccountOutdated: "The account has an older layout. Put upgrade_accounts first",
    UnknownVersion: "The account has a layout that this program does not know",
    StaleRevision: "The intent has changed since it was read. Read it again, and repeat the change",
    AgentBanned: "The key is banned from this vault",
    SellerNotAllowed: "The seller is not allowed",
    LossLimitReached: "The loss limit is reached, so the intent may only sell into its home asset",
    ChildLossTooLarge: "The child's loss limit is more than its parent has left",
    TooManyPositions: "The intent holds seven positions besides its home asset. Sell all of one first",
    NotAPosition: "Unwinding sells only the intent's own position, into its home asset",
    NotPushOracle: "The price account is not the feed's push account",
    StaleSequence: "The vault has paid a reference since its history was read. Read it again, and repeat the payment",
}

impl From<PriceError> for FuinError {
    fn from(error: PriceError) -> Self {
        match error {
            PriceError::Invalid => Self::InvalidPrice,
            PriceError::Stale => Self::StalePrice,
            PriceError::Uncertain => Self::UncertainPrice,
        }
    }
}

#[inline(always)]
pub(crate) fn ensure(condition: bool, otherwise: FuinError) -> Checked {
    if condition { Ok(()) } else { Err(otherwise) }
}
