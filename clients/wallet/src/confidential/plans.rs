//! The transactions that move tokens into and out of a confidential balance.

use std::num::NonZeroI8;

use bytemuck::{Pod, Zeroable};
use fuin_sdk::{
    Client, Instruction, Plan, Pubkey, Token, TokenAmount, chain::Account,
    token::TOKEN_2022_PROGRAM,
};
use solana_program_error::ProgramError;
use solana_system_interface::instruction::create_account_with_seed;
use solana_zk_sdk::{
    encryption::pedersen::Pedersen,
    zk_elgamal_proof_program::{
        ID as PROOF_PROGRAM,
        instruction::{ContextStateInfo, ProofInstruction, close_context_state},
        proof_data::{
            BatchedRangeProofContext, BatchedRangeProofU64Data,
            CiphertextCommitmentEqualityProofData, PubkeyValidityProofData,
        },
        state::ProofContextState,
    },
};
use spl_token_2022_interface::{
    extension::{
        BaseStateWithExtensions, BaseStateWithExtensionsMut, ExtensionType, StateWithExtensions,
        StateWithExtensionsMut,
        confidential_transfer::{
            ConfidentialTransferMint, DEFAULT_MAXIMUM_PENDING_BALANCE_CREDIT_COUNTER,
            DecryptableBalance, MAXIMUM_DEPOSIT_TRANSFER_AMOUNT, instruction as confidential,
        },
    },
    instruction::reallocate,
    state::Mint,
};
use spl_token_confidential_transfer_proof_extraction::instruction::ProofLocation;

use super::{Balance, Owner};
use fuin_session::{Code, Error, Result};

const PROGRAM: &Pubkey = &TOKEN_2022_PROGRAM;
/// Anyone can take over a proof account between its creation and its use, so there are spares.
const PROOF_ACCOUNTS: usize = 16;

/// A range proof fills a transaction, so it is verified ahead, into an account of its own.
pub struct Withdrawal {
    pub preparation: Vec<Plan>,
    /// Withdraws, and closes the proof's account for its rent.
    pub last: Plan,
}

impl Owner {
    /// Gives an existing token account its confidential balance.
    pub fn configure(&self, token: Token, mint: Option<&Account>) -> Result<Plan> {
        let issued = mint.and_then(|mint| StateWithExtensions::<Mint>::unpack(&mint.data).ok());
        let has = issued.and_then(|mint| mint.get_extension_types().ok()).unwrap_or_default();
        if !has.contains(&ExtensionType::ConfidentialTransferMint) {
            return Err(not_confidential(token));
        }
        let mut room = vec![ExtensionType::ConfidentialTransferAccount];
        if has.contains(&ExtensionType::TransferFeeConfig) {
            room.push(ExtensionType::ConfidentialTransferFeeAmount);
        }

        let (owner, account) = (&self.address, &token.account_of(&self.address));
        let proof = PubkeyValidityProofData::new(&self.elgamal).map_err(Error::internal)?;
        let configure = confidential::inner_configure_account(
            PROGRAM,
            account,
            &token.mint,
            &self.note(0),
            DEFAULT_MAXIMUM_PENDING_BALANCE_CREDIT_COUNTER,
            owner,
            &[],
            in_next_instruction(&Zeroable::zeroed()),
        );
        self.plan([
            reallocate(PROGRAM, account, owner, owner, &[], &room),
            configure,
            Ok(ProofInstruction::VerifyPubkeyValidity.encode_verify_proof(None, &proof)),
        ])
    }

    /// Moves public tokens in, and makes them available along with anything that was pending.
    pub fn deposit(
        &self,
        balance: &Balance,
        TokenAmount { token, units }: TokenAmount,
    ) -> Result<Plan> {
        if units > MAXIMUM_DEPOSIT_TRANSFER_AMOUNT {
            let most = token.units(MAXIMUM_DEPOSIT_TRANSFER_AMOUNT);
            return Err(Error::invalid(format!("Token-2022 shields at most {most} at a time.")));
        }
        let (owner, account) = (&self.address, &token.account_of(&self.address));
        let total = self.note(balance.total().saturating_add(units));
        self.plan([
            confidential::deposit(PROGRAM, account, &token.mint, units, token.decimals, owner, &[]),
            confidential::apply_pending_balance(
                PROGRAM,
                account,
                balance.credits + 1,
                &total,
                owner,
                &[],
            ),
        ])
    }

    pub fn apply_pending(&self, balance: &Balance, token: Token) -> Result<Plan> {
        let (owner, account) = (&self.address, &token.account_of(&self.address));
        let total = self.note(balance.total());
        self.plan([confidential::apply_pending_balance(
            PROGRAM,
            account,
            balance.credits,
            &total,
            owner,
            &[],
        )])
    }

    /// `tokens` must be at most what is available.
    pub fn withdraw(
        &self,
        client: &Client,
        balance: &Balance,
        tokens: TokenAmount,
    ) -> Result<Withdrawal> {
        let TokenAmount { token, units } = tokens;
        let left = balance.available.checked_sub(units);
        let left =
            left.ok_or_else(|| Error::internal("The shielded balance changed meanwhile."))?;
        // One proof ties what is left to a fresh commitment, and the other shows it is not negative.
        let (commitment, opening) = Pedersen::new(left);
        let equality = CiphertextCommitmentEqualityProofData::new(
            &self.elgamal,
            &balance.ciphertext.subtract_amount(units),
            &commitment,
            &opening,
            left,
        );
        let range =
            BatchedRangeProofU64Data::new(vec![&commitment], vec![left], vec![64], vec![&opening]);
        let (equality, range) =
            (equality.map_err(Error::internal)?, range.map_err(Error::internal)?);

        let (proof_account, open) = self.proof_account(client)?;
        let context = self.context(&proof_account);
        let verify = ProofInstruction::VerifyBatchedRangeProofU64;
        // The proof is random, and leaves no room for anything else that is.
        let verify =
            Plan::unique(self.address, [verify.encode_verify_proof(Some(context), &range)]);
        let withdraw = confidential::inner_withdraw(
            PROGRAM,
            &token.account_of(&self.address),
            &token.mint,
            units,
            token.decimals,
            &self.note(left),
            &self.address,
            &[],
            in_next_instruction(&Zeroable::zeroed()),
            ProofLocation::ContextStateAccount(&proof_account),
        );
        let last = self.plan([
            withdraw,
            Ok(ProofInstruction::VerifyCiphertextCommitmentEquality
                .encode_verify_proof(None, &equality)),
            Ok(close_context_state(context, &self.address)),
        ])?;
        Ok(Withdrawal { preparation: open.into_iter().chain([verify]).collect(), last })
    }

    /// A place for a range proof, and what makes it ready. The addresses are fixed, so that the rent
    /// of an interrupted withdrawal is recovered by the next.
    fn proof_account(&self, client: &Client) -> Result<(Pubkey, Option<Plan>)> {
        let owner = &self.address;
        let seeds = (0..PROOF_ACCOUNTS).map(|number| format!("fuin-range-proof-{number}"));
        let places = seeds.filter_map(|seed| {
            Some((Pubkey::create_with_seed(owner, &seed, &PROOF_PROGRAM).ok()?, seed))
        });
        let places: Vec<_> = places.collect();
        let accounts = client.snapshot(places.iter().map(|(address, _)| *address))?;
        let size = size_of::<ProofContextState<BatchedRangeProofContext>>();
        let rent = accounts.rent.minimum_balance(size);

        for (address, seed) in places {
            let create = create_account_with_seed(
                owner,
                &address,
                owner,
                &seed,
                rent,
                size as u64,
                &PROOF_PROGRAM,
            );
            let steps = match accounts.get(&address) {
                None => vec![create],
                Some(Account { data, .. }) if *data == vec![0; size] => return Ok((address, None)),
                Some(Account { data, .. }) if data.starts_with(owner.as_ref()) => {
                    vec![close_context_state(self.context(&address), owner), create]
                }
                Some(_) => continue,
            };
            return Ok((address, Some(Plan::new(*owner, steps))));
        }
        Err(Error::new(
            Code::ProofAccountsTaken,
            "Others have taken every address for this key's proofs.",
        ))
    }

    fn context<'a>(&'a self, account: &'a Pubkey) -> ContextStateInfo<'a> {
        ContextStateInfo { context_state_account: account, context_state_authority: &self.address }
    }

    /// The balance under AES, which only the owner reads, and reads at once.
    fn note(&self, units: u64) -> DecryptableBalance {
        bytemuck::cast(self.aes.encrypt(units).to_bytes())
    }

    fn plan<const N: usize>(
        &self,
        instructions: [Result<Instruction, ProgramError>; N],
    ) -> Result<Plan> {
        let instructions: Result<Vec<_>, _> = instructions.into_iter().collect();
        Ok(Plan::new(self.address, instructions.map_err(Error::internal)?))
    }
}

pub fn not_confidential(token: Token) -> Error {
    let why = "that takes a Token-2022 mint with confidential transfers";
    Error::new(Code::NotConfidential, format!("{} cannot be shielded: {why}.", token.symbol()))
}

/// The builders take the proof only for its type.
fn in_next_instruction<Proof: Pod>(unused: &Proof) -> ProofLocation<'_, Proof> {
    ProofLocation::InstructionOffset(const { NonZeroI8::new(1).unwrap() }, unused)
}

/// The data of a mint that lets anyone shield, for the sandbox.
pub fn test_mint(decimals: u8) -> Result<Vec<u8>, ProgramError> {
    let extensions = [ExtensionType::ConfidentialTransferMint];
    let mut data = vec![0; ExtensionType::try_calculate_account_len::<Mint>(&extensions)?];
    let mut mint = StateWithExtensionsMut::<Mint>::unpack_uninitialized(&mut data)?;
    mint.init_extension::<ConfidentialTransferMint>(true)?.auto_approve_new_accounts = true.into();
    mint.base = Mint { decimals, is_initialized: true, ..Mint::default() };
    mint.pack_base();
    mint.init_account_type()?;
    Ok(data)
}
