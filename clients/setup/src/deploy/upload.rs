//! Writing bytecode into a buffer, from wherever an earlier upload stopped.

use std::thread;

use fuin_sdk::{
    Client, Instruction, Plan, Prepared, Pubkey, Signed,
    chain::rpc::{self, Rpc},
    plan::MAX_TRANSACTION_BYTES,
};
use fuin_session::{
    Code, Error, Key, Result,
    loader::{Deployed, LOADER},
};
use serde_json::json;
use solana_loader_v3_interface::{instruction as loader, state::UpgradeableLoaderState as State};
use solana_system_interface::instruction as system;

/// What a write's transaction needs besides the bytecode, at its largest.
const WRITE_OVERHEAD: usize = 307;
pub(super) const CHUNK_BYTES: usize = MAX_TRANSACTION_BYTES - WRITE_OVERHEAD;
/// The loader's fixed cost, and the compute budget's own instructions.
const WRITE_UNITS: u32 = 3_000;
/// Writes in flight at once. They share a blockhash.
const BATCH: usize = 24;
/// Passes over the buffer in a row that may land nothing before the upload gives up.
const IDLE_PASSES: u32 = 3;

/// A buffer at an address that follows from the wallet, so that it needs no key and cannot be lost.
pub(super) struct Buffer {
    pub address: Pubkey,
    seed: String,
}

impl Buffer {
    /// `tag` tells apart the buffers of one wallet.
    pub fn new(wallet: &Pubkey, tag: &str) -> Result<Self> {
        let seed: String = format!("fuin {tag}").chars().take(32).collect();
        let address = Pubkey::create_with_seed(wallet, &seed, &LOADER).map_err(Error::internal)?;
        Ok(Self { address, seed })
    }

    /// Returns once the buffer holds `bytecode`. `progress` is told the chunks written, and their total.
    pub fn fill(
        &self,
        client: &Client,
        rpc: &Rpc,
        wallet: &Key,
        bytecode: &[u8],
        progress: impl Fn(usize, usize),
    ) -> Result<()> {
        let total = bytecode.len().div_ceil(CHUNK_BYTES);
        let (mut fewest, mut idle) = (usize::MAX, 0);
        let mut failure = None;
        while idle < IDLE_PASSES {
            let held = self.open(client, wallet, bytecode.len())?;
            let chunks = bytecode.chunks(CHUNK_BYTES).zip(held.chunks(CHUNK_BYTES)).enumerate();
            let missing: Vec<_> = chunks
                .filter(|(_, (wanted, held))| wanted != held)
                .map(|(index, (wanted, _))| self.write(wallet.address(), index, wanted))
                .collect();
            if missing.is_empty() {
                return Ok(());
            }
            idle = if missing.len() < fewest { 0 } else { idle + 1 };
            fewest = fewest.min(missing.len());
            for (sent, batch) in missing.chunks(BATCH).enumerate() {
                progress(total - missing.len() + sent * BATCH, total);
                failure = send(client, rpc, wallet, batch).err().or(failure);
            }
        }
        let why = failure.map(|error: Error| format!(" The last failure: {error}"));
        Err(Error::new(
            Code::UploadStalled,
            format!(
                "{fewest} of {total} writes do not land. Deploy again to carry on from here.{}",
                why.unwrap_or_default()
            ),
        ))
    }

    /// The buffer's bytes. One of another size is left from another build, and is replaced.
    fn open(&self, client: &Client, wallet: &Key, length: usize) -> Result<Vec<u8>> {
        let (payer, signers) = (wallet.address(), [wallet.signer()]);
        match Deployed::at(client, self.address)? {
            Some(buffer) if buffer.bytes.len() == length => return Ok(buffer.bytes),
            Some(_) => {
                let close = loader::close(&self.address, &payer, &payer);
                client.execute(&Plan::new(payer, [close]), &signers)?;
            }
            None => {}
        }
        let size = State::size_of_buffer(length);
        let rent = client.snapshot([])?.rent.minimum_balance(size);
        let mut create = loader::create_buffer(&payer, &self.address, &payer, rent, length)
            .map_err(Error::internal)?;
        let Self { address, seed } = self;
        let claim = [system::allocate_with_seed(address, &payer, seed, size as u64, &LOADER)];
        create.splice(..1, open_account(client, &payer, address, rent, claim)?);
        client.execute(&Plan::new(payer, create), &signers)?;
        Ok(vec![0; length])
    }

    fn write(&self, wallet: Pubkey, index: usize, chunk: &[u8]) -> Plan {
        let offset = (index * CHUNK_BYTES) as u32;
        Plan::new(wallet, [loader::write(&self.address, &wallet, offset, chunk.into())])
    }
}

/// Pays what `address` lacks of `rent`, and then has `claim` allocate it. Creating an account in one
/// instruction fails if anyone has sent its address lamports.
pub(super) fn open_account(
    client: &Client,
    payer: &Pubkey,
    address: &Pubkey,
    rent: u64,
    claim: impl IntoIterator<Item = Instruction>,
) -> Result<Vec<Instruction>> {
    let held = client.snapshot([*address])?.get(address).map_or(0, |account| account.lamports);
    let pay = system::transfer(payer, address, rent.saturating_sub(held));
    Ok([pay].into_iter().chain(claim).collect())
}

/// A write is harmless to repeat, so these are neither simulated nor journalled. Only the last is
/// waited for: the buffer shows what became of the others, and an endpoint's quota goes further.
fn send(client: &Client, rpc: &Rpc, wallet: &Key, writes: &[Plan]) -> Result<()> {
    let price = client.chain().priority_fee(&[wallet.address()])?;
    let recent = client.chain().recent_blockhash()?;
    let sign = |plan: &Plan| -> Result<Signed> {
        let transaction = plan.compile(WRITE_UNITS, Some(price), recent.blockhash)?;
        Ok(Prepared { transaction, recent }.sign(&[wallet.signer()])?)
    };
    let broadcast = |plan: &Plan| -> Result<()> {
        let options = json!({ "encoding": "base64", "skipPreflight": true, "preflightCommitment": "confirmed" });
        let params = json!([rpc::encode(&sign(plan)?.transaction)?, options]);
        Ok(rpc.call::<String>("sendTransaction", params).map(drop)?)
    };
    let Some((last, others)) = writes.split_last() else { return Ok(()) };
    let sent = thread::scope(|scope| {
        let senders: Vec<_> = others.iter().map(|plan| scope.spawn(|| broadcast(plan))).collect();
        senders.into_iter().try_for_each(|sender| {
            sender.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    client.submit(&sign(last)?)?;
    sent
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_chunk_fits_in_one_transaction() {
        let wallet = Pubkey::new_unique();
        let write = Buffer::new(&wallet, "test").unwrap().write(wallet, 9_000, &[1; CHUNK_BYTES]);
        assert_eq!(
            write.draft().unwrap().message.instructions().last().unwrap().data.len(),
            CHUNK_BYTES + 16
        );
    }
}
