//! Follows payments to their end, whatever became of the call that made them.

use fuin_sdk::{Plan, chain::TransactionStatus};
use fuin_x402::Settlement;

use super::{
    entry::{Entry, Stage, Trace},
    ledger::{Identity, Ledger},
    now,
    settings::Settings,
};
use fuin_session::{Error, Result, Session};

/// Money that goes back to the vault does not go back to the budget, so it first waits this long
/// for a payment that can use it.
const REUSE_SECONDS: i64 = 3_600;

/// One user's ledger, seen by one agent on one cluster.
pub struct PaymentLedger<'a> {
    pub session: &'a Session,
    pub settings: Settings,
    pub ledger: Ledger,
    /// Whose draws these are.
    pub owner: String,
}

/// For recovery that is done on the way to something else. The entry stays open if it fails.
pub fn in_passing(recovery: Result<bool>) {
    if let Err(error) = recovery {
        tracing::warn!(code = %error.code, "an earlier x402 payment could not be followed up");
    }
}

impl<'a> PaymentLedger<'a> {
    pub fn open(session: &'a Session) -> Result<Self> {
        let agent = session.agent().map(|key| key.address().to_string()).unwrap_or_default();
        let (settings, owner) =
            (Settings::load(session)?, format!("{} {agent}", session.genesis()?));
        Ok(Self { session, settings, ledger: Ledger::open(session.folder())?, owner })
    }

    /// A bounded share of the work of recovery, which each payment does on the way.
    pub fn tidy(&self) -> Result<()> {
        let unspent_before = self.session.journal_time()? - REUSE_SECONDS;
        for (identity, mut entry) in self.ledger.some_unfinished(&self.owner, unspent_before)? {
            let overdue = matches!(entry.stage, Stage::Unspent);
            in_passing(self.recover(&identity, &mut entry, overdue));
        }
        Ok(())
    }

    /// Brings an entry up to date, unless a call is at work on it. Returns whether it sent unspent
    /// money back, which it does only if `give_back` is set.
    pub fn recover(&self, identity: &Identity, entry: &mut Entry, give_back: bool) -> Result<bool> {
        let Some(_turn) = self.ledger.try_lock(identity)? else { return Ok(false) };
        self.refresh(entry)?;
        if give_back && matches!(entry.stage, Stage::Unspent) {
            self.give_back(entry)
        } else {
            Ok(false)
        }
    }

    /// Moves an entry on as far as the chain gives proof. The caller holds its lock.
    pub fn refresh(&self, entry: &mut Entry) -> Result<()> {
        let next = match &entry.stage {
            Stage::Drawing(sent) | Stage::Returning(sent) => {
                let (signed, drawing) = (sent.signed(), matches!(entry.stage, Stage::Drawing(_)));
                match self.session.chain()?.status(&signed.signature(), &signed.recent)? {
                    TransactionStatus::Unknown => return Ok(()),
                    // The agent holds the money after a draw that landed, or a return that did not.
                    status if matches!(status, TransactionStatus::Landed { .. }) == drawing => {
                        Stage::Unspent
                    }
                    _ => Stage::Closed,
                }
            }
            Stage::Sent { payment, trace } => match self.settlement(trace)? {
                Some(Settlement::Settled(transaction)) => {
                    Stage::Settled { payment: payment.clone(), transaction }
                }
                Some(Settlement::Open) => return Ok(()),
                Some(Settlement::Lapsed) if entry.draw.is_some() => Stage::Unspent,
                Some(Settlement::Lapsed) => Stage::Closed,
                None => Stage::Unknown,
            },
            _ => return Ok(()),
        };
        self.try_advance(entry, next).map(drop)
    }

    /// `None` when it can no longer settle, and nothing can tell whether it did.
    fn settlement(&self, trace: &Trace) -> Result<Option<Settlement>> {
        let trace = match trace {
            Trace::Solana(trace) => return Ok(Some(trace.settlement(&*self.session.chain()?)?)),
            Trace::Base(trace) => trace,
        };
        let node = self.settings.base_node.as_ref();
        let known = node.map(|node| node.settlement(trace)).transpose()?.flatten();
        Ok(known.or((trace.valid_before > now().unsigned_abs()).then_some(Settlement::Open)))
    }

    /// Sends unspent money back to its vault. Returns false if it is no longer there to send.
    pub fn give_back(&self, entry: &mut Entry) -> Result<bool> {
        let Some(draw) = entry.draw.clone() else { return Ok(false) };
        let (client, agent) = (self.session.client()?, self.session.agent()?.address());
        let tokens = client.token(draw.mint)?.units(entry.price.units);
        if client.balance(&agent, tokens.token)?.units < tokens.units {
            return self.try_advance(entry, Stage::Closed).map(|_| false);
        }
        let [source, destination] =
            [agent, draw.vault].map(|owner| tokens.token.account_of(&owner));
        let plan = Plan::new(agent, [tokens.transfer(&source, &destination, &agent)]);
        let signed = self.session.sign_as_agent(&plan)?;
        if !self.try_advance(entry, Stage::Returning(signed.clone().into()))? {
            return Ok(false);
        }
        client.submit(&signed)?;
        self.try_advance(entry, Stage::Closed).map(|_| true)
    }

    /// Records the next stage of an entry whose lock the caller holds.
    pub fn advance(&self, entry: &mut Entry, stage: Stage) -> Result<()> {
        let saved = self.try_advance(entry, stage)?;
        saved.then_some(()).ok_or_else(|| Error::internal("A payment changed while it was locked."))
    }

    /// Returns false if another process got there first.
    fn try_advance(&self, entry: &mut Entry, stage: Stage) -> Result<bool> {
        let now = self.session.journal_time()?;
        let touched_at = if entry.answer.is_none() { now } else { entry.touched_at };
        let mut next = Entry { stage, touched_at, ..entry.clone() };
        let saved = self.ledger.try_save(&mut next)?;
        if saved {
            *entry = next;
        }
        Ok(saved)
    }
}
