//! Build, sign and send Fuin's instructions, and read its accounts.
//!
//! [`Client`] works on any [`Chain`](chain::Chain): the sandbox, or a cluster through
//! [`Rpc`](chain::rpc::Rpc). [`build`] makes bare instructions for people who sign elsewhere.
//!
//! The features `rpc` and `dtf` are on by default. The builders need neither, so with
//! `default-features = false` no HTTP client, TLS or asynchronous runtime is compiled.
//!
//! ```
//! use std::{sync::Arc, time::Duration};
//! use fuin_sdk::{Client, FuinError, Grant, Keypair, Listing, Signer, Token, chain::Cluster, presets::SOL};
//!
//! let sandbox = Arc::new(fuin_sandbox::Sandbox::in_memory()?);
//! let client = Client::new(sandbox.clone());
//! let (guardian, agent, shop) = (Keypair::new(), Keypair::new(), Keypair::new().pubkey());
//! let (vault, plan) = client.create_vault(guardian.pubkey(), &[Listing::preset(&SOL, Cluster::Sandbox)?])?;
//! for owner in [guardian.pubkey(), agent.pubkey(), vault] {
//!     sandbox.fund(&owner, &SOL.mint, 10_000_000_000)?;
//! }
//! client.execute(&plan, &[&guardian])?;
//!
//! let grant = Grant::new("shopper", "$100".parse()?, Duration::from_secs(3600));
//! let (_, plan) = client.issue_delegate(&client.vault(vault)?, agent.pubkey(), &grant)?;
//! client.execute(&plan, &[&guardian])?;
//!
//! // At $100 for a SOL, the first payment leaves $40, and the program refuses the second.
//! let pay = || client.transfer(&client.select(agent.pubkey())?, Token::SOL.whole("0.6")?, shop);
//! client.execute(&pay()?.plan, &[&agent])?;
//! let refused = client.execute(&pay()?.plan, &[&agent]).unwrap_err();
//! assert_eq!(refused.refusal(), Some(FuinError::IntentBudgetExceeded));
//! assert_eq!(client.balance(&shop, Token::SOL)?.to_string(), "0.6 SOL");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That example needs the crates `fuin-sdk` and `fuin-sandbox`. Calls block, and may be made inside
//! any asynchronous runtime.
//!
//! # On a cluster
//!
//! Give the ids that `fuin deploy` printed. To pay exactly once, sign, store, and only then submit:
//! after [`Error::Unknown`] the same bytes are safe to submit again, and a new `execute` is not.
//!
//! ```no_run
//! # #[cfg(feature = "rpc")]
//! # fn pay(programs: fuin_sdk::Programs, agent: fuin_sdk::Keypair, shop: fuin_sdk::Pubkey,
//! #     store: fn(&fuin_sdk::Signed)) -> Result<(), Box<dyn std::error::Error>> {
//! use std::sync::Arc;
//! use fuin_sdk::{Client, Signer, Token, chain::rpc::Rpc};
//!
//! let client = Client::new(Arc::new(Rpc::new("https://api.devnet.solana.com")?)).with_programs(programs);
//! let payment = client.transfer(&client.select(agent.pubkey())?, Token::SOL.whole("0.01")?, shop)?;
//! let signed = client.sign(&payment.plan, &[&agent])?;
//! store(&signed);
//! client.submit(&signed)?;
//! # Ok(()) }
//! ```
//!
//! # Builders alone
//!
//! ```
//! use fuin_sdk::build::{Agent, IntentPath};
//! use fuin_sdk::{Programs, Pubkey};
//!
//! let [guardian, agent, shop, sol_price] = [(); 4].map(|()| Pubkey::new_unique());
//! let programs = Programs::default();
//! let vault = programs.vault_address(&guardian, 0);
//! let path = IntentPath { vault, intent: programs.intent_address(&guardian, &agent, 7), ancestors: vec![] };
//! // A budget in dollars needs the `price_account` that the vault lists for the asset.
//! let builder = Agent { programs, agent, path, prices: vec![sol_price], approval: None };
//! assert_eq!(builder.execute_transfer(1_000_000, shop).program_id, programs.fuin);
//! ```

pub mod amount;
pub mod build;
pub mod chain;
mod client;
#[cfg(feature = "dtf")]
pub mod dtf;
mod error;
mod explain;
mod grant;
pub mod history;
mod limit;
pub mod memo;
mod permissions;
pub mod plan;
pub mod presets;
mod printable;
pub mod text;
pub mod token;
mod view;

pub use amount::Amount;
pub use anchor_lang::prelude::Pubkey;
pub use anchor_lang::solana_program::instruction::{AccountMeta, Instruction};
pub use build::{Control, Programs};
pub use client::{Client, Listing, OwnedTable, Selector, Spending, SwapOrder, TableStage};
pub use error::{Error, Refusal, Result};
/// The vault program's own crate: its accounts, instructions and policy.
pub use fuin as program;
pub use fuin::FuinError;
pub use fuin::instructions::Feed;
pub use fuin::policy::{Action, Purpose};
pub use fuin::state::{Ask, Seller, SellerId, Terms};
pub use fuin_common::{Price, Rounding, Usd};
pub use grant::{DEFAULT_SLIPPAGE_BPS, Grant, PriceBounds};
pub use limit::Limit;
pub use permissions::Permissions;
pub use plan::{LookupTable, Plan, Prepared, Signed};
pub use solana_keypair::Keypair;
pub use solana_signature::Signature;
pub use solana_signer::Signer;
pub use solana_transaction::versioned::VersionedTransaction;
pub use token::{Token, TokenAmount};
pub use view::{
    Holding, IntentContext, IntentView, Node, PositionView, RequestView, Snapshot, Status, Tree,
    VaultView,
};
