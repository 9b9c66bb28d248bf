//! `agave ACCOUNTS [ID FILE]...` starts Agave's test validator, with the accounts in that folder and
//! each program at its id, and prints the JSON-RPC URL. It runs until standard input closes.
//!
//! Agave's RPC listens on every interface, so run it in a network namespace.

use std::error::Error;
use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;
use std::{env, io, process, thread};

use solana_faucet::faucet::run_local_faucet_for_tests;
use solana_keypair::Keypair;
use solana_net_utils::{SocketAddrSpace, VALIDATOR_PORT_RANGE, find_available_port_in_range};
use solana_rpc::rpc::JsonRpcConfig;
use solana_signer::Signer;
use solana_test_validator::{TestValidatorGenesis, UpgradeableProgramInfo};

const USAGE: &str = "usage: agave ACCOUNTS [ID FILE]...";

/// About 200 ms.
const TICKS_PER_SLOT: u64 = 32;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (accounts, programs) = arguments.split_first().ok_or(USAGE)?;
    let faucet = Keypair::new();
    let owner = faucet.pubkey();

    let mut genesis = TestValidatorGenesis::default();
    genesis
        .ledger_path(Path::new(accounts).join("ledger"))
        .ticks_per_slot(TICKS_PER_SLOT)
        .gossip_port(find_available_port_in_range(
            Ipv4Addr::LOCALHOST.into(),
            VALIDATOR_PORT_RANGE,
        )?)
        .rpc_config(JsonRpcConfig {
            enable_rpc_transaction_history: true,
            enable_extended_tx_metadata_storage: true,
            faucet_addr: Some(run_local_faucet_for_tests(faucet, None, 0)),
            ..JsonRpcConfig::default_for_test()
        })
        .add_accounts_from_directories([accounts])?;
    for program in programs.chunks(2) {
        let [id, file] = program else { return Err(USAGE.into()) };
        genesis.add_upgradeable_programs_with_path(&[UpgradeableProgramInfo {
            program_id: id.parse()?,
            loader: solana_sdk_ids::bpf_loader_upgradeable::ID,
            upgrade_authority: owner,
            program_path: file.into(),
        }]);
    }
    let validator = genesis.start_with_mint_address(owner, SocketAddrSpace::Unspecified)?;
    // Slot 0 has no SlotHashes sysvar, so a v0 transaction cannot be simulated on it.
    while validator.get_rpc_client().get_slot_with_commitment("confirmed".parse()?)? == 0 {
        thread::sleep(Duration::from_millis(100));
    }
    println!("{}", validator.rpc_url());

    // An orderly shutdown takes seconds, and nothing here is kept.
    process::exit(io::copy(&mut io::stdin(), &mut io::sink()).is_err().into())
}
