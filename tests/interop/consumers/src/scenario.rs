//! A guardian grants $100. The agent hands $30 on, both spend, and one revocation stops them both.

use anchor_lang::{
    InstructionData, ToAccountMetas,
    prelude::{AccountMeta, Clock, Pubkey},
    solana_program::{instruction::Instruction, system_instruction, sysvar::SysvarId},
    system_program,
};
use anyhow::{Context, Result};
use solana_keypair::Keypair;
use solana_signer::Signer;
use spl_associated_token_account_interface::{
    address::get_associated_token_address as token_account,
    instruction::create_associated_token_account,
};
use spl_token_interface::{ID as TOKEN, instruction as token, native_mint};

use crate::fuin::{
    self,
    accounts::Intent,
    client::{accounts, args},
    constants::{CAN_TRANSFER, INTENT_SEED, NO_LIMIT, UNIT_USD, VAULT_SEED},
    error::FuinError,
    types::{AssetSettings, GoalPredicate, PeriodCap, RootGrant, Terms},
};
use crate::{Runtime, refusal};

const DOLLAR: u64 = 1_000_000;
const SOL: u64 = 1_000_000_000;

pub fn run(chain: &impl Runtime) -> Result<()> {
    let [guardian, agent, helper] = [(); 3].map(|()| Keypair::new());
    let (payer, shop, system_program) =
        (chain.payer(), Keypair::new().pubkey(), system_program::ID);
    let vault = address(&[VAULT_SEED, guardian.pubkey().as_ref()]);
    let [root, child] = [&agent, &helper]
        .map(|key| address(&[INTENT_SEED, guardian.pubkey().as_ref(), key.pubkey().as_ref()]));
    let mint = dollar_token(chain, [vault, shop])?;
    let clock = chain.lamports_and_data(Clock::id())?.1;
    let expires_at = i64::from_le_bytes(*clock.last_chunk().context("no clock")?) + 3600;
    let terms = |dollars, levels_below| Terms {
        budget: dollars * DOLLAR,
        per_action: 25 * DOLLAR,
        caps: [PeriodCap { amount: NO_LIMIT, period_seconds: 86_400 }; 2],
        max_uses: NO_LIMIT,
        approve_above: NO_LIMIT,
        approve_above_daily: NO_LIMIT,
        max_loss: 0,
        expires_at,
        permissions: CAN_TRANSFER,
        levels_below,
        predicate: GoalPredicate {
            flags: 0,
            max_slippage_bps: 0,
            price_asset: 0,
            min_price: 0,
            max_price: 0,
            opens_at: 0,
            closes_at: 0,
            assets: 0,
            exchanges: Vec::new(),
            sellers: Vec::new(),
            recipients: Vec::new(),
        },
    };

    let list = |mint, dollars| {
        let settings =
            AssetSettings { feed: None, fixed_price: Some(dollars * DOLLAR), daily_cap: NO_LIMIT };
        call(
            accounts::SetAsset {
                guardian: guardian.pubkey(),
                vault,
                mint,
                price_account: None,
                payer,
                system_program,
            },
            args::SetAsset { settings },
        )
    };
    let grant = RootGrant { name: "agent".into(), unit: UNIT_USD, terms: terms(100, 1) };
    let set_up = [
        call(
            accounts::CreateVault { guardian: guardian.pubkey(), payer, vault, system_program },
            args::CreateVault { nonce: 0 },
        ),
        system_instruction::transfer(&payer, &vault, 5 * SOL),
        list(native_mint::ID, 100),
        list(mint, 1),
        call(
            accounts::SignRootIntent {
                guardian: guardian.pubkey(),
                payer,
                vault,
                agent: agent.pubkey(),
                intent: root,
                system_program,
            },
            args::SignRootIntent { nonce: 0, grant },
        ),
    ];
    chain.send(&set_up, &guardian)?;

    let derive = |dollars| {
        let accounts = accounts::DeriveChildIntent {
            agent: agent.pubkey(),
            payer,
            vault,
            guardian: guardian.pubkey(),
            parent: root,
            child_agent: helper.pubkey(),
            child,
            system_program,
        };
        let args =
            args::DeriveChildIntent { nonce: 0, name: "helper".into(), terms: terms(dollars, 0) };
        chain.send(&[call(accounts, args)], &agent)
    };
    assert_eq!(refusal(derive(101)), Some(FuinError::ChildBudgetTooLarge.into()));
    derive(30)?;

    let spender = |key: &Keypair, intent| accounts::Spender {
        agent: key.pubkey(),
        vault,
        intent,
        approval: None,
    };
    let helper_pays = |amount| {
        let accounts =
            accounts::ExecuteTransfer { spender: spender(&helper, child), recipient: shop };
        let mut transfer = call(accounts, args::ExecuteTransfer { amount, request_id: [0; 16] });
        transfer.accounts.push(AccountMeta::new(root, false));
        chain.send(&[transfer], &helper)
    };
    let agent_pays = |amount| {
        let [vault_tokens, destination] = [vault, shop].map(|owner| token_account(&owner, &mint));
        let tokens = accounts::Tokens { mint, vault_tokens, destination, token_program: TOKEN };
        let accounts = accounts::ExecuteSplTransfer {
            spender: spender(&agent, root),
            tokens,
            recipient: shop,
        };
        chain.send(
            &[call(accounts, args::ExecuteSplTransfer { amount, request_id: [0; 16] })],
            &agent,
        )
    };
    helper_pays(SOL / 5)?;
    assert_eq!(refusal(helper_pays(SOL / 8)), Some(FuinError::IntentBudgetExceeded.into()));
    agent_pays(25 * DOLLAR)?;
    assert_eq!(refusal(agent_pays(26 * DOLLAR)), Some(FuinError::PerTxLimitExceeded.into()));

    let accounts = accounts::RevokeIntent { authority: guardian.pubkey(), vault, intent: root };
    chain.send(&[call(accounts, args::RevokeIntent)], &guardian)?;
    assert_eq!(refusal(helper_pays(SOL / 100)), Some(FuinError::IntentRevoked.into()));
    assert_eq!(refusal(agent_pays(DOLLAR)), Some(FuinError::IntentRevoked.into()));

    assert_eq!(chain.account::<Intent>(root)?.spent, 45 * DOLLAR);
    assert_eq!(chain.lamports_and_data(shop)?.0, SOL / 5);
    assert_eq!(
        chain.lamports_and_data(token_account(&shop, &mint))?.1[64..72],
        (25 * DOLLAR).to_le_bytes()
    );
    Ok(())
}

fn call(accounts: impl ToAccountMetas, args: impl InstructionData) -> Instruction {
    Instruction {
        program_id: fuin::ID,
        accounts: accounts.to_account_metas(None),
        data: args.data(),
    }
}

/// The address with these seeds and nonce 0.
fn address(seeds: &[&[u8]]) -> Pubkey {
    Pubkey::find_program_address(&[seeds, &[&[0; 8]]].concat(), &fuin::ID).0
}

/// A new mint with an account for each owner, of whom the first holds 500.
fn dollar_token(chain: &impl Runtime, owners: [Pubkey; 2]) -> Result<Pubkey> {
    let (key, payer) = (Keypair::new(), chain.payer());
    let mint = key.pubkey();
    let [first, second] =
        owners.map(|owner| create_associated_token_account(&payer, &owner, &mint, &TOKEN));
    let instructions = [
        system_instruction::create_account(&payer, &mint, SOL, 82, &TOKEN),
        token::initialize_mint2(&TOKEN, &mint, &payer, None, 6)?,
        first,
        second,
        token::mint_to(
            &TOKEN,
            &mint,
            &token_account(&owners[0], &mint),
            &payer,
            &[],
            500 * DOLLAR,
        )?,
    ];
    chain.send(&instructions, &key)?;
    Ok(mint)
}
