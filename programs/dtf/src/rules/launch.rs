use anchor_lang::prelude::*;
use fuin_common::BPS;

use crate::error::ensure;
use crate::limits::{MAX_NAME_CHARS, MAX_SYMBOL_LEN, MAX_TARGETS};
use crate::{DtfError, Factory, Holding, Target};

pub fn check_name(name: &str) -> Result<()> {
    let sized = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    ensure(sized && !name.chars().any(char::is_control), DtfError::InvalidName)
}

pub fn check_symbol(symbol: &str) -> Result<()> {
    let sized = (1..=MAX_SYMBOL_LEN).contains(&symbol.len());
    let plain = symbol.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'));
    ensure(sized && plain, DtfError::InvalidSymbol)
}

/// A token that the factory has disabled may be among them only if it is `held` already.
pub fn check_targets(targets: &[Target], held: &[Holding], factory: &Factory) -> Result<()> {
    ensure((1..=MAX_TARGETS).contains(&targets.len()), DtfError::InvalidAssetCount)?;
    for (index, target) in targets.iter().enumerate() {
        let repeated = targets[..index].iter().any(|earlier| earlier.mint == target.mint);
        ensure(!repeated, DtfError::DuplicateAsset)?;
        let allowed = factory.asset(&target.mint)?.listing.enabled
            || held.iter().any(|holding| holding.mint == target.mint);
        ensure(allowed, DtfError::AssetNotRegistered)?;
        ensure(target.weight_bps > 0, DtfError::InvalidWeights)?;
    }
    let total: u32 = targets.iter().map(|target| u32::from(target.weight_bps)).sum();
    ensure(total == u32::from(BPS), DtfError::InvalidWeights)
}
