//! What every `Chain` must do. Each test runs on the sandbox, and on a validator over JSON-RPC.

use std::sync::Arc;
use std::time::Duration;

use fuin_sandbox::Sandbox;
use fuin_sdk::chain::{
    Chain, Filter, Hash, Page, RecentBlockhash, TransactionError, TransactionStatus,
};
use fuin_sdk::presets::{SOL, USDC};
use fuin_sdk::{
    Client, Grant, Keypair, Listing, Plan, Prepared, Pubkey, Signature, Signed, Signer, Token,
};
use fuin_tests::validator::Validator;

macro_rules! on_both_chains {
    ($($name:ident),* $(,)?) => {
        mod sandbox {
            $(#[test]
            fn $name() {
                super::$name(&super::Net::sandbox());
            })*
        }
        mod rpc {
            $(#[test]
            #[ignore = "needs a validator: cargo xtask interop cluster"]
            fn $name() {
                super::$name(&super::Net::validator());
            })*
        }
    };
}

on_both_chains!(
    accounts_come_back_in_order_with_gaps,
    a_simulation_shows_the_result_and_keeps_nothing,
    the_same_bytes_land_once,
    a_failed_transaction_stays_failed,
    a_forged_signature_moves_nothing,
    an_unsent_transaction_is_unknown_until_it_expires,
    a_scan_applies_every_filter,
    history_is_paged_and_holds_only_successes,
    a_record_holds_inner_instructions_and_looked_up_accounts,
    an_agent_pays_within_its_limits_and_no_further,
);

const ONE_SOL: u64 = 1_000_000_000;

/// Gives an address that holds none some of a token, or SOL.
type Fund = Box<dyn Fn(&Pubkey, &Pubkey, u64)>;

struct Net {
    client: Client,
    payer: Keypair,
    fund: Fund,
}

impl Net {
    fn sandbox() -> Self {
        let sandbox = Arc::new(Sandbox::in_memory().unwrap());
        Self::new(
            sandbox.clone(),
            Box::new(move |to, mint, units| {
                sandbox.fund(to, mint, units).unwrap();
            }),
        )
    }

    fn validator() -> Self {
        let validator = Validator::start();
        let chain = Arc::new(validator.chain());
        Self::new(chain, Box::new(move |to, mint, units| validator.set_balance(to, mint, units)))
    }

    fn new(chain: Arc<dyn Chain>, fund: Fund) -> Self {
        let payer = Keypair::new();
        fund(&payer.pubkey(), &SOL.mint, 10 * ONE_SOL);
        Self { client: Client::new(chain), payer, fund }
    }

    fn chain(&self) -> &dyn Chain {
        self.client.chain()
    }

    fn pay(&self, to: Pubkey, lamports: u64) -> Plan {
        self.client.deposit(self.payer.pubkey(), to, Token::SOL.units(lamports))
    }

    /// Signs without simulating, so that the plan may be one that fails.
    fn sign(&self, plan: &Plan) -> Signed {
        let recent = self.chain().recent_blockhash().unwrap();
        let transaction = plan.compile(200_000, None, recent.blockhash).unwrap();
        Prepared { transaction, recent }.sign(&[&self.payer]).unwrap()
    }

    fn send(&self, signed: &Signed) -> TransactionStatus {
        self.chain().send(&signed.transaction, &signed.recent).unwrap()
    }

    fn run(&self, plan: &Plan) -> Signature {
        self.client.execute(plan, &[&self.payer]).unwrap()
    }

    fn lamports(&self, address: Pubkey) -> u64 {
        self.client.balance(&address, Token::SOL).unwrap().units
    }
}

/// Whether it holds within five seconds.
fn soon(holds: impl Fn() -> bool) -> bool {
    (0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        holds()
    })
}

fn stranger() -> Pubkey {
    Keypair::new().pubkey()
}

fn accounts_come_back_in_order_with_gaps(net: &Net) {
    let mut addresses: Vec<_> = (0..120).map(|_| stranger()).collect();
    addresses[110] = net.payer.pubkey();
    let accounts = net.chain().accounts(&addresses).unwrap();
    let found: Vec<_> = accounts
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, it.as_ref()?.lamports)))
        .collect();
    assert_eq!((accounts.len(), found), (120, vec![(110, 10 * ONE_SOL)]));
    assert!(net.client.snapshot([]).unwrap().rent.minimum_balance(0) > 0);
}

fn a_simulation_shows_the_result_and_keeps_nothing(net: &Net) {
    let shop = stranger();
    let simulate = |lamports| {
        net.chain().simulate(&net.pay(shop, lamports).draft().unwrap(), &[shop]).unwrap()
    };

    let fine = simulate(ONE_SOL);
    assert_eq!((fine.error, fine.accounts[0].as_ref().unwrap().lamports), (None, ONE_SOL));
    assert!(fine.compute_units > 0 && !fine.logs.is_empty());

    let short = simulate(11 * ONE_SOL);
    assert!(matches!(short.error, Some(TransactionError::InstructionError(2, _))));
    assert_eq!((short.accounts.len(), net.lamports(shop)), (0, 0));
}

fn the_same_bytes_land_once(net: &Net) {
    let shop = stranger();
    let signed = net.sign(&net.pay(shop, ONE_SOL));
    let first = net.send(&signed);
    assert!(matches!(first, TransactionStatus::Landed { .. }), "{first:?}");
    assert_eq!(net.send(&signed), first);
    assert_eq!(net.chain().status(&signed.signature(), &signed.recent).unwrap(), first);
    assert_eq!(net.lamports(shop), ONE_SOL);
}

fn a_failed_transaction_stays_failed(net: &Net) {
    let shop = stranger();
    let signed = net.sign(&net.pay(shop, 11 * ONE_SOL));
    let failed = net.send(&signed);
    let TransactionStatus::Failed { error: TransactionError::InstructionError(1, _), logs } =
        &failed
    else {
        panic!("{failed:?}");
    };
    assert!(logs.iter().any(|line| line.contains("insufficient lamports")), "{logs:?}");

    (net.fund)(&net.payer.pubkey(), &SOL.mint, 20 * ONE_SOL);
    assert_eq!(net.send(&signed), failed);
    assert_eq!(
        (net.chain().transaction(&signed.signature()).unwrap(), net.lamports(shop)),
        (None, 0)
    );
}

fn a_forged_signature_moves_nothing(net: &Net) {
    let mut signed = net.sign(&net.pay(stranger(), ONE_SOL));
    signed.transaction.signatures[0] = Keypair::new().sign_message(b"something else");
    let status = net.send(&signed);
    assert!(
        matches!(
            status,
            TransactionStatus::Failed { error: TransactionError::SignatureFailure, .. }
        ),
        "{status:?}"
    );
    assert_eq!(net.lamports(net.payer.pubkey()), 10 * ONE_SOL);
}

fn an_unsent_transaction_is_unknown_until_it_expires(net: &Net) {
    let signed = net.sign(&net.pay(stranger(), ONE_SOL));
    let status = |recent| net.chain().status(&signed.signature(), recent).unwrap();
    assert_eq!(status(&signed.recent), TransactionStatus::Unknown);
    let long_gone = RecentBlockhash { blockhash: Hash::default(), last_valid_height: 0 };
    assert!(soon(|| status(&long_gone) == TransactionStatus::Expired));
}

fn a_scan_applies_every_filter(net: &Net) {
    let (owner, usdc) = (net.payer.pubkey(), net.client.token(USDC.mint).unwrap());
    (net.fund)(&owner, &USDC.mint, 7);
    (net.fund)(&stranger(), &USDC.mint, 7);
    let scan = |program, filters: &[Filter]| -> Vec<Pubkey> {
        net.chain()
            .scan(program, filters)
            .unwrap()
            .into_iter()
            .map(|(address, _)| address)
            .collect()
    };
    let holding = |units: u64| [Filter::at(64, units.to_le_bytes()), Filter::at(32, owner)];
    assert_eq!(scan(&usdc.program, &holding(7)), [usdc.account_of(&owner)]);
    assert_eq!(scan(&usdc.program, &holding(8)), []);

    let (vault, plan) = net.client.create_vault(owner, &[]).unwrap();
    net.run(&plan);
    let program = net.client.programs().fuin;
    let mut filters = vec![Filter::at(16, owner); 5];
    assert_eq!(scan(&program, &filters), [vault]);
    filters.push(Filter::at(16, stranger()));
    assert_eq!(scan(&program, &filters), []);
}

fn history_is_paged_and_holds_only_successes(net: &Net) {
    let shop = stranger();
    let mut paid = Vec::new();
    for _ in 0..4 {
        paid.insert(0, net.run(&net.pay(shop, ONE_SOL)));
        assert!(matches!(
            net.send(&net.sign(&net.pay(shop, 11 * ONE_SOL))),
            TransactionStatus::Failed { .. }
        ));
    }
    let page = |before, until, limit| -> Vec<Signature> {
        let records = net.chain().transactions(&shop, &Page { before, until, limit }).unwrap();
        records.iter().map(|record| record.signature).collect()
    };
    assert_eq!(page(None, None, 10), paid);
    assert_eq!(page(None, None, 1), paid[..1]);
    assert_eq!(page(Some(paid[0]), None, 2), paid[1..3]);
    assert_eq!(page(Some(paid[0]), Some(paid[3]), 10), paid[1..3]);
    assert_eq!(page(None, Some(paid[0]), 10), []);
}

fn a_record_holds_inner_instructions_and_looked_up_accounts(net: &Net) {
    let (payer, shop, usdc) =
        (net.payer.pubkey(), stranger(), net.client.token(USDC.mint).unwrap());
    let (table, plan) =
        net.client.create_lookup_table(payer, &[shop, usdc.account_of(&shop)]).unwrap();
    net.run(&plan);
    let open = usdc.create_account(&payer, &shop);
    let tables = || net.client.lookup_tables(&[table]).unwrap();
    assert!(soon(|| tables()[0].addresses.len() == 2), "usable from the next slot");

    let signature = net.run(&Plan { lookup_tables: tables(), ..Plan::new(payer, [open.clone()]) });

    let record = net.chain().transaction(&signature).unwrap().unwrap();
    let budget = record.instructions.iter().take_while(|it| it.program != open.program_id).count();
    let [top, inner @ ..] = &record.instructions[budget..] else { panic!("{record:?}") };
    assert!(top.accounts.iter().eq(open.accounts.iter().map(|meta| &meta.pubkey)));
    assert_eq!((top.program, top.stack_height, record.fee_payer), (open.program_id, 1, payer));
    assert!(inner.iter().all(|it| it.stack_height == 2));
    assert_eq!(inner.last().unwrap().program, usdc.program);
    assert!(net.client.now().unwrap().abs_diff(record.time) < 60);
}

fn an_agent_pays_within_its_limits_and_no_further(net: &Net) {
    let (client, agent, shop) = (&net.client, Keypair::new(), stranger());
    let cluster = net.chain().cluster().unwrap();
    let listings = [SOL, USDC].map(|preset| Listing::preset(&preset, cluster).unwrap());
    let (vault, plan) = client.create_vault(net.payer.pubkey(), &listings).unwrap();
    net.run(&plan);
    net.run(&net.pay(vault, 2 * ONE_SOL));
    (net.fund)(&vault, &USDC.mint, 500_000_000);
    (net.fund)(&agent.pubkey(), &SOL.mint, ONE_SOL);
    let grant = Grant::new("bot", "100USD".parse().unwrap(), Duration::from_secs(3600));
    net.run(
        &client.issue_delegate(&client.vault(vault).unwrap(), agent.pubkey(), &grant).unwrap().1,
    );
    let send = |amount: &str| {
        let context = client.select(agent.pubkey())?;
        let tokens = context.vault.tokens(&amount.parse()?)?;
        client.execute(&client.transfer(&context, tokens, shop)?.plan, &[&agent])
    };

    send("0.6SOL").unwrap();
    assert_eq!(send("50USDC").unwrap_err().code(), "IntentBudgetExceeded");
    send("40USDC").unwrap();

    let usdc = client.balance(&shop, client.token(USDC.mint).unwrap()).unwrap();
    assert_eq!((net.lamports(shop), usdc.units), (600_000_000, 40_000_000));
}
