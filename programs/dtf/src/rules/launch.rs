use anchor_lang::prelude::*;
use fuin_common::BPS;

use crate::limits::{MAX_NAME_CHARS, MAX_SYMBOL_LEN, MAX_TARGETS};
use crate::{DtfError, Factory, Target};

pub fn check_name(name: &str) -> Result<()> {
    let sized = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    require!(sized && !name.chars().any(char::is_control), DtfError::InvalidName);
    Ok(())
}

pub fn check_symbol(symbol: &str) -> Result<()> {
    let sized = (1..=MAX_SYMBOL_LEN).contains(&symbol.len());
    let plain = symbol.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'));
    require!(sized && plain, DtfError::InvalidSymbol);
    Ok(())
}

pub fn check_targets(targets: &[Target], factory: &Factory) -> Result<()> {
    require!((1..=MAX_TARGETS).contains(&targets.len()), DtfError::InvalidAssetCount);
    for (index, target) in targets.iter().enumerate() {
        let repeated = targets[..index].iter().any(|earlier| earlier.mint == target.mint);
        require!(!repeated, DtfError::DuplicateAsset);
        require!(factory.asset(&target.mint)?.listing.enabled, DtfError::AssetNotRegistered);
        require!(target.weight_bps > 0, DtfError::InvalidWeights);
    }
    let total: u32 = targets.iter().map(|target| u32::from(target.weight_bps)).sum();
    require_eq!(total, u32::from(BPS), DtfError::InvalidWeights);
    Ok(())
}
