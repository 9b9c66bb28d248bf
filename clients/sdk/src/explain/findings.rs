//! Runs the program's own policy on live state, and lists every rule that fails.

use fuin::FuinError::{self, *};
use fuin::policy::{Action, Prices, Purpose, Rule, Spend, Verdict, liveness};

use super::rules::insufficient;
use crate::text::{below_floor_advice, percent, short, span};
use crate::{IntentContext, IntentView, Refusal, Status, Token, TokenAmount};

impl IntentContext {
    /// Every rule that `action` breaks now, at every level. The program would refuse with the first,
    /// and allows the action if there is none. `approved` says that the guardian approved it.
    pub fn findings(&self, action: Action, approved: bool) -> Vec<Refusal> {
        let (vault, mut findings) = (&self.vault, Vec::new());
        if matches!(action.purpose, Purpose::Transfer { recipient } if *recipient == vault.address)
        {
            findings.push(SelfTransfer.into());
        }
        match self.value(action) {
            Ok(mut spend) => {
                spend.approved = approved;
                findings.extend(self.judged(spend));
                let floor = matches!(action.purpose, Purpose::Swap { .. })
                    .then(|| spend.floor(&vault.state, vault));
                findings
                    .extend(floor.and_then(Result::err).map(|error| self.unpriced(error, action)));
                let (wanted, held) =
                    (self.tokens(&spend), vault.balance(self.tokens(&spend).token));
                // A redemption is charged in USDC, but what leaves is shares.
                let leaves = !matches!(action.purpose, Purpose::Redeem { .. });
                let short = leaves && held.units < wanted.units;
                findings.extend(short.then(|| insufficient(wanted, held)));
            }
            Err(error) => {
                findings.push(self.unpriced(error, action));
                findings.extend(self.liveness_findings(0));
            }
        }
        findings.sort_by_key(|finding| finding.error != VaultFrozen);
        findings
    }

    /// Charges `action` to this copy of the accounts, so that the next one is judged as it would be after it.
    /// The vault's balances stay as they were read.
    pub fn charge(&mut self, action: Action) {
        let Ok(spend) = self.value(action) else { return };
        let _ = spend.charge_vault(&mut self.vault.state);
        for (distance, intent) in (0..).zip(&mut self.lineage) {
            let _ =
                spend.charge_intent(&mut intent.state, distance, &self.vault.state, &self.vault);
        }
    }

    /// What stops anything at all being done `below` levels under this intent.
    pub fn liveness_findings(&self, below: u8) -> Vec<Refusal> {
        let frozen = self.vault.state.is_frozen().then(|| self.frozen());
        let verdict =
            |distance, intent: &IntentView| liveness(&intent.state, distance + below, self.now());
        frozen
            .into_iter()
            .chain(self.by_level(verdict, |error, distance| self.stopped(error, distance)))
            .collect()
    }

    fn judged(&self, spend: Spend) -> Vec<Refusal> {
        let vault = &self.vault;
        let of_vault =
            spend.judge_vault(&vault.state).broken().map(|error| self.vault_rule(error, &spend));
        let verdict = |distance, intent: &IntentView| {
            spend.judge_intent(&intent.state, distance, &vault.state, vault)
        };
        let of_intents =
            self.by_level(verdict, |error, distance| self.intent_rule(error, distance, &spend));
        let mut findings: Vec<_> = of_vault.chain(of_intents).collect();
        findings.sort_by_key(|finding| Rule::rank_of(finding.error));
        findings
    }

    fn by_level(
        &self,
        verdict: impl Fn(u8, &IntentView) -> Verdict,
        word: impl Fn(FuinError, u8) -> String,
    ) -> Vec<Refusal> {
        let mut findings = Vec::new();
        if self.status() == Status::Orphaned {
            let message = format!(
                "An ancestor of {} has been closed, so it can never act again.",
                self.intent()
            );
            findings.push(Refusal {
                error: BrokenAncestorChain,
                intent: Some(self.intent().address),
                message,
            });
        }
        for (distance, intent) in self.levels() {
            let refusal = |error| Refusal {
                error,
                intent: Some(intent.address),
                message: word(error, distance),
            };
            findings.extend(verdict(distance, intent).broken().map(refusal));
        }
        findings.sort_by_key(|finding| Rule::rank_of(finding.error));
        findings
    }

    pub(super) fn tokens(&self, spend: &Spend) -> TokenAmount {
        Token::from(self.vault.state.asset(spend.row)).units(spend.action.amount)
    }

    /// Why `action` cannot be valued, or given a floor.
    pub(crate) fn unpriced(&self, error: FuinError, action: Action) -> Refusal {
        let vault = &self.vault;
        let output = if let Purpose::Swap { output_mint, .. } = action.purpose {
            Some(output_mint)
        } else {
            None
        };
        let mints = || [action.mint].into_iter().chain(output);
        let message = match error {
            AssetNotListed => {
                let mint = mints().find(|mint| vault.asset(mint).is_none_or(|asset| asset.enabled == 0)).unwrap_or(action.mint);
                return vault.not_listed(&crate::presets::by_mint(mint).map_or(mint.to_string(), |preset| preset.symbol.into()));
            }
            ActionExceedsScope => vault.unit_token(self.intent().state.unit).map(|token| {
                format!("The budget of {} is counted in {}, so it can spend no other asset.", self.intent(), token.symbol())
            }),
            PriceSourceMissing => mints().filter_map(|mint| vault.asset(mint)).find(|asset| !asset.has_feed()).map(|asset| {
                format!("{} has no price feed in this vault, and this action needs one. Only the guardian can add it.", Token::from(asset).symbol())
            }),
            UncertainPrice if self.unusable_price(error, action).is_none() => action.slippage_bps().map(|bps| {
                format!("The oracle's confidence interval is wider than this swap's slippage of {}. Wait for the market to settle, or allow more.", percent(bps))
            }),
            _ => self.unusable_price(error, action),
        };
        message.map_or(error.into(), |message| Refusal { message, ..error.into() })
    }

    pub(super) fn unusable_price(&self, error: FuinError, action: Action) -> Option<String> {
        let asset = self
            .priced_assets(&action)
            .into_iter()
            .find(|asset| self.vault.feed_price(asset) == Err(error))?;
        let price = format!(
            "The price of {} (account {})",
            Token::from(asset).symbol(),
            short(&asset.price_account)
        );
        Some(match error {
            StalePrice => format!(
                "{price} is older than the {} that the vault allows. Wait for Pyth's next update.",
                span(asset.max_age_seconds.into())
            ),
            UncertainPrice => {
                format!("{price} is uncertain by more than 2%. Wait for the market to settle.")
            }
            _ => format!(
                "{price} is not a verified, positive Pyth price. The guardian may have to list the asset again."
            ),
        })
    }

    pub(crate) fn below_floor(&self, action: Action) -> Option<Refusal> {
        let spend = self.value(action).ok()?;
        let floor = Token::from(self.vault.state.asset(spend.output))
            .units(spend.floor(&self.vault.state, &self.vault).ok()?);
        let Purpose::Swap { slippage_bps, .. } = action.purpose else { return None };
        let input = self.tokens(&spend);
        let message = format!(
            "The exchange returned less than {floor} for {input}, the floor that the oracle prices and the slippage limit set. {}",
            below_floor_advice(input.units, floor.units, slippage_bps)
        );
        Some(Refusal { message, ..SwapBelowFloor.into() })
    }
}
