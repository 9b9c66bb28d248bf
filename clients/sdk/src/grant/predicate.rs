//! A grant's conditions, laid over those that are there.

use std::collections::HashSet;
use std::hash::Hash;

use fuin::state::*;
use fuin_common::BPS;

use super::{Grant, after, invalid, row};
use crate::text::printable;
use crate::{Result, VaultView};

impl Grant {
    pub(super) fn predicate_over(
        &self,
        mut predicate: GoalPredicate,
        vault: &VaultView,
    ) -> Result<GoalPredicate> {
        predicate.max_slippage_bps = self.max_slippage_bps.unwrap_or(predicate.max_slippage_bps);
        if predicate.max_slippage_bps >= BPS {
            return Err(invalid("Slippage is in basis points, below 10000. 100 is 1%."));
        }
        if let Some(read_only) = self.read_only {
            predicate.flags =
                predicate.flags & !FLAG_READ_ONLY | if read_only { FLAG_READ_ONLY } else { 0 };
        }
        if let Some(bounds) = &self.price {
            let asset = row(vault, &bounds.asset)?;
            if predicate.flags & FLAG_PRICE == 0 || predicate.price_asset != asset {
                (predicate.price_asset, predicate.min_price, predicate.max_price) =
                    (asset, 0, NO_LIMIT);
            }
            predicate.flags |= FLAG_PRICE;
            predicate.min_price = bounds.min.map_or(predicate.min_price, |min| min.0);
            predicate.max_price = bounds.max.map_or(predicate.max_price, |max| max.0);
        }
        if self.opens_in.or(self.closes_in).is_some() {
            if predicate.flags & FLAG_TIME == 0 {
                (predicate.opens_at, predicate.closes_at) = (0, i64::MAX);
            }
            predicate.flags |= FLAG_TIME;
            predicate.opens_at = after(vault, self.opens_in).unwrap_or(predicate.opens_at);
            predicate.closes_at = after(vault, self.closes_in).unwrap_or(predicate.closes_at);
        }
        if let Some(exchanges) = &self.exchanges {
            predicate.flags |= FLAG_DEX;
            predicate.exchanges = distinct(exchanges, MAX_ADDRESSES, "exchanges")?;
        }
        if let Some(recipients) = &self.recipients {
            predicate.flags = predicate.flags & !FLAG_PARENT_RECIPIENTS | FLAG_RECIPIENT;
            predicate.recipients = distinct(recipients, sorted::MAX_SET_LEN, "recipients")?;
        }
        if let Some(sellers) = &self.sellers {
            let sellers = sellers.iter().map(normal).collect::<Result<Vec<_>>>()?;
            predicate.flags |= FLAG_SELLER;
            predicate.sellers = distinct(&sellers, MAX_SELLERS, "sellers")?;
        }
        if let Some(assets) = &self.assets {
            predicate.flags |= FLAG_ASSET;
            predicate.assets = assets
                .iter()
                .try_fold(0, |mask, asset| row(vault, asset).map(|row| mask | 1 << row))?;
        }
        Ok(predicate)
    }
}

/// Each item once, in the order given.
fn distinct<T: Clone + Eq + Hash>(items: &[T], most: usize, kind: &str) -> Result<Vec<T>> {
    let mut seen = HashSet::new();
    let items: Vec<_> = items.iter().filter(|item| seen.insert(*item)).cloned().collect();
    match items.len() {
        len if len > most => {
            Err(invalid(format!("An intent lists at most {most} {kind}, and these are {len}.")))
        }
        _ => Ok(items),
    }
}

/// The program compares hosts byte for byte, and draws declare them in lower case.
fn normal(seller: &SellerId) -> Result<SellerId> {
    let SellerId::Host(host) = seller else { return Ok(seller.clone()) };
    let normal = SellerId::Host(host.trim().to_ascii_lowercase());
    if normal.stored().is_err() || host.contains(['/', '@', '*']) {
        return Err(invalid(format!(
            "\"{}\" is not a host such as api.example.com, of at most {MAX_HOST_LEN} ASCII \
             characters. Give that, or the seller's address.",
            printable(host, 2 * MAX_HOST_LEN)
        )));
    }
    Ok(normal)
}
