//! A stand-in for solana-foundation/payment-channels, for the sample shop and tests. It is never
//! deployed.
//!
//! It has that program's id, account lists and account layout, for the instructions that Fuin uses.
//! It differs in two ways. It checks no voucher's signature, since the sandbox cannot. And a channel has
//! at most one split, which takes everything.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::{invoke, invoke_signed};
use anchor_lang::solana_program::system_instruction::create_account;
use solana_sha256_hasher::hash;

declare_id!("CHNLxYvVA28MJP9PrFuDXccuoGXAx7jBacfLEkahyGsX");

const ACCOUNT_BYTES: usize = 256;
const RECLAIM_SLOTS: u64 = 1_500;
const TRANSFER_CHECKED: u8 = 12;
const CLOSE_ACCOUNT: u8 = 9;
const DECIMALS_AT: usize = 44;
const OWNER_AT: usize = 32;
const SPLITS_AT: usize = 28;
const VOUCHER_MARK: [u8; 2] = [0x56, 0x01];

type Outcome<T = ()> = std::result::Result<T, ProgramError>;

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, PartialEq)]
enum Status {
    Open,
    Sealed,
    Closing,
    Distributed,
}

#[derive(AnchorSerialize, AnchorDeserialize)]
struct Channel {
    tag_and_version: [u8; 2],
    bump: u8,
    status: Status,
    salt: u64,
    deposit: u64,
    settled: u64,
    paid_out: u64,
    closing_since: i64,
    refunded_at: i64,
    grace_secs: u32,
    splits_hash: [u8; 32],
    payer: Pubkey,
    payee: Pubkey,
    voucher_signer: Pubkey,
    mint: Pubkey,
    rent_payer: Pubkey,
    open_slot: u64,
}

#[cfg(target_os = "solana")]
anchor_lang::solana_program::entrypoint!(process);

pub fn process(_program: &Pubkey, accounts: &[AccountInfo], data: &[u8]) -> Outcome {
    let now = Clock::get()?;
    match (data.split_first(), accounts) {
        (Some((1, arguments)), _) => open(accounts, arguments, now.slot),
        (Some((4, _)), [payee, channel, instructions]) => update(channel, |it| {
            let total = voucher_total(channel.key, &instructions.try_borrow_data()?);
            require(payee.is_signer && *payee.key == it.payee && total <= it.deposit)?;
            it.settled = total;
            it.advance(&[Status::Open, Status::Closing], Status::Sealed)
        }),
        (Some((5, _)), [payer, channel]) => update(channel, |it| {
            require(payer.is_signer && *payer.key == it.payer)?;
            it.closing_since = now.unix_timestamp;
            it.advance(&[Status::Open], Status::Closing)
        }),
        (Some((6, _)), [channel]) => update(channel, |it| {
            require(now.unix_timestamp >= it.closing_since + i64::from(it.grace_secs))?;
            it.advance(&[Status::Closing], Status::Sealed)
        }),
        (Some((7, splits)), _) => distribute(accounts, splits, &now),
        (Some((8, _)), [payer, channel, escrow, own, _mint, _token]) => update(channel, |it| {
            require(payer.is_signer && *payer.key == it.payer && it.refunded_at == 0)?;
            it.advance(&[Status::Sealed], Status::Sealed)?;
            it.refunded_at = now.unix_timestamp;
            it.pay(accounts, [channel, escrow, own], it.payer, it.deposit - it.settled)
        }),
        (Some((9, _)), [channel, rent_payer]) => {
            let it = Channel::read(channel)?;
            require(it.status == Status::Distributed && now.slot > it.open_slot + RECLAIM_SLOTS)?;
            it.remove(channel, rent_payer)
        }
        _ => Err(ProgramError::InvalidInstructionData),
    }
}

fn open(accounts: &[AccountInfo], arguments: &[u8], slot: u64) -> Outcome {
    let [payer, rent_payer, payee, mint, signer, channel, own, escrow, token, system, _, ata, _, _] =
        accounts
    else {
        return Err(ProgramError::NotEnoughAccountKeys);
    };
    let (salt, deposit, grace_secs, open_slot, splits): (u64, u64, u32, u64, Vec<(Pubkey, u16)>) =
        parse(arguments)?;
    require(deposit > 0 && slot.checked_sub(open_slot).is_some_and(|age| age <= RECLAIM_SLOTS))?;
    require(matches!(splits[..], [] | [(_, 10_000)]))?;
    let mut it = Channel {
        tag_and_version: [1, 1],
        bump: 0,
        status: Status::Open,
        salt,
        deposit,
        settled: 0,
        paid_out: 0,
        closing_since: 0,
        refunded_at: 0,
        grace_secs,
        splits_hash: hash(&arguments[SPLITS_AT..]).to_bytes(),
        payer: *payer.key,
        payee: *payee.key,
        voucher_signer: *signer.key,
        mint: *mint.key,
        rent_payer: *rent_payer.key,
        open_slot,
    };
    it.bump = it.with_seeds(|seeds| Pubkey::find_program_address(&seeds[..7], &ID).1);
    let rent = Rent::get()?.minimum_balance(ACCOUNT_BYTES);
    it.sign(
        &create_account(rent_payer.key, channel.key, rent, ACCOUNT_BYTES as u64, &ID),
        accounts,
    )?;
    let opened = [rent_payer, escrow, channel, mint, system, token];
    let metas = opened.iter().flat_map(|account| account.to_account_metas(None)).collect();
    invoke(&Instruction { program_id: *ata.key, accounts: metas, data: vec![1] }, accounts)?;
    invoke(&transfer(mint, [payer, own, escrow], deposit)?, accounts)?;
    it.write(channel)
}

fn distribute(accounts: &[AccountInfo], arguments: &[u8], now: &Clock) -> Outcome {
    let [channel, _, rent_payer, escrow, own, payees, _, _, token, _, _, splits @ ..] = accounts
    else {
        return Err(ProgramError::NotEnoughAccountKeys);
    };
    let mut it = Channel::read(channel)?;
    it.advance(&[Status::Sealed], Status::Distributed)?;
    let refund = if it.refunded_at == 0 { it.deposit - it.settled } else { 0 };
    require(hash(arguments).to_bytes() == it.splits_hash)?;
    let recipient = parse::<Vec<(Pubkey, u16)>>(arguments)?.first().map_or(it.payee, |it| it.0);
    it.pay(accounts, [channel, escrow, splits.first().unwrap_or(payees)], recipient, it.settled)?;
    it.pay(accounts, [channel, escrow, own], it.payer, refund)?;
    require(*rent_payer.key == it.rent_payer)?;
    let metas = vec![
        AccountMeta::new(*escrow.key, false),
        AccountMeta::new(*rent_payer.key, false),
        AccountMeta::new_readonly(*channel.key, true),
    ];
    let close = Instruction { program_id: *token.key, accounts: metas, data: vec![CLOSE_ACCOUNT] };
    it.sign(&close, accounts)?;
    match now.slot > it.open_slot + RECLAIM_SLOTS {
        true => it.remove(channel, rent_payer),
        false => it.write(channel),
    }
}

/// The total of this channel's voucher, wherever in the transaction that is. Zero if there is none.
fn voucher_total(channel: &Pubkey, instructions: &[u8]) -> u64 {
    let start = [&VOUCHER_MARK, channel.as_ref()].concat();
    let total = |at: usize| instructions[at..].strip_prefix(&start[..])?.first_chunk().copied();
    let marks = (0..instructions.len()).filter(|&at| instructions[at] == VOUCHER_MARK[0]);
    marks.filter_map(total).next().map_or(0, u64::from_le_bytes)
}

impl Channel {
    fn read(account: &AccountInfo) -> Outcome<Self> {
        require(*account.owner == ID)?;
        parse(&account.try_borrow_data()?)
    }

    fn write(&self, account: &AccountInfo) -> Outcome {
        let mut data = account.try_borrow_mut_data()?;
        self.serialize(&mut &mut data[..]).or(Err(ProgramError::AccountDataTooSmall))
    }

    fn advance(&mut self, from: &[Status], to: Status) -> Outcome {
        require(from.contains(&self.status)).map(|()| self.status = to)
    }

    /// Pays out of the escrow, to a token account that must be `owner`'s.
    fn pay(
        &self,
        accounts: &[AccountInfo],
        [channel, escrow, to]: [&AccountInfo; 3],
        owner: Pubkey,
        units: u64,
    ) -> Outcome {
        require(to.try_borrow_data()?.get(OWNER_AT..OWNER_AT + 32) == Some(owner.as_ref()))?;
        let mint = accounts.iter().find(|account| *account.key == self.mint);
        let mint = mint.ok_or(ProgramError::NotEnoughAccountKeys)?;
        self.sign(&transfer(mint, [channel, escrow, to], units)?, accounts)
    }

    fn remove(&self, channel: &AccountInfo, rent_payer: &AccountInfo) -> Outcome {
        require(*rent_payer.key == self.rent_payer)?;
        let rent = std::mem::take(&mut **channel.try_borrow_mut_lamports()?);
        **rent_payer.try_borrow_mut_lamports()? += rent;
        channel.assign(&System::id());
        channel.resize(0)
    }

    fn sign(&self, instruction: &Instruction, accounts: &[AccountInfo]) -> Outcome {
        self.with_seeds(|seeds| invoke_signed(instruction, accounts, &[seeds]))
    }

    fn with_seeds<T>(&self, using: impl FnOnce(&[&[u8]]) -> T) -> T {
        let [payer, payee, mint, signer] =
            [&self.payer, &self.payee, &self.mint, &self.voucher_signer].map(Pubkey::as_ref);
        let (salt, slot) = (self.salt.to_le_bytes(), self.open_slot.to_le_bytes());
        using(&[b"channel", payer, payee, mint, signer, &salt, &slot, &[self.bump]])
    }
}

fn update(account: &AccountInfo, change: impl FnOnce(&mut Channel) -> Outcome) -> Outcome {
    let mut channel = Channel::read(account)?;
    change(&mut channel)?;
    channel.write(account)
}

fn transfer(
    mint: &AccountInfo,
    [authority, from, to]: [&AccountInfo; 3],
    units: u64,
) -> Outcome<Instruction> {
    let decimals = mint.try_borrow_data()?.get(DECIMALS_AT).copied();
    let decimals = decimals.ok_or(ProgramError::InvalidAccountData)?;
    let accounts = vec![
        AccountMeta::new(*from.key, false),
        AccountMeta::new_readonly(*mint.key, false),
        AccountMeta::new(*to.key, false),
        AccountMeta::new_readonly(*authority.key, true),
    ];
    let data = [&[TRANSFER_CHECKED][..], &units.to_le_bytes(), &[decimals]].concat();
    Ok(Instruction { program_id: *mint.owner, accounts, data })
}

fn parse<T: AnchorDeserialize>(mut bytes: &[u8]) -> Outcome<T> {
    T::deserialize(&mut bytes).or(Err(ProgramError::InvalidInstructionData))
}

fn require(holds: bool) -> Outcome {
    holds.then_some(()).ok_or(ProgramError::InvalidArgument)
}
