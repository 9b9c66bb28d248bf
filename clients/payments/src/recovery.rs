//! Follows draws and payments to their end, whatever became of the call that made them.

use std::{collections::BTreeSet, path::PathBuf, sync::Mutex, thread, time::Duration};

use fuin_sdk::{Plan, Signature, chain::TransactionStatus};
use fuin_session::{Error, Result, Session, Writes};
use fuin_x402::Settlement;

use crate::{
    ledger::{Draw, DrawStage, Entry, Ledger, Stage, Trace},
    settings::Settings,
    wall_clock,
};

/// Money that goes back to the vault does not go back to the budget, so it first waits this long
/// for a payment that can use it.
const IDLE_SECONDS: i64 = 3_600;
/// A call that has not signed its payment this long after its draw has died.
const ABANDONED_SECONDS: i64 = 120;
const TIDY_PAUSE: Duration = Duration::from_secs(60);

/// One key's payments, under the operator's settings.
pub struct Payer {
    pub ledger: Ledger,
    pub settings: Settings,
}

/// For recovery that is done on the way to something else. If it fails, it is tried again later.
pub fn in_passing<T>(recovery: Result<T>) {
    if let Err(error) = recovery {
        tracing::warn!(code = %error.code, "an x402 payment could not be followed up");
    }
}

/// Takes up, in the background, what earlier processes of the agent and its sub-agents left
/// unfinished. A server calls it as it starts.
pub fn resume_recovery(agent: &Session) {
    if !agent.has_agent() || agent.writes() < Writes::Vault || !Ledger::exists(agent) {
        return;
    }
    let agent = agent.with_progress(drop);
    thread::spawn(move || {
        let resume = || -> Result<()> {
            for key in agent.family()? {
                let is_own = key.address() == agent.agent()?.address();
                let payer = Payer::open(&agent.with_agent(key), &agent)?;
                payer.tidy()?;
                if is_own || payer.has_money_out()? {
                    payer.keep_tidy(&agent);
                }
            }
            Ok(())
        };
        while Ledger::exists(&agent) && resume().is_err() {
            thread::sleep(TIDY_PAUSE);
        }
    });
}

impl Payer {
    pub fn open(session: &Session, agent: &Session) -> Result<Self> {
        Ok(Self { settings: Settings::load(session)?, ledger: Ledger::open(session, agent)? })
    }

    /// A bounded share of the work of recovery, which each payment does on the way.
    pub fn tidy(&self) -> Result<()> {
        let now = self.ledger.now()?;
        for mut entry in self.ledger.some_unfinished()? {
            if !matches!(entry.stage, Stage::Drawing)
                || entry.row.touched_at < now - ABANDONED_SECONDS
            {
                in_passing(self.refresh(&mut entry));
            }
        }
        for mut channel in self.ledger.some_idle_channels()? {
            in_passing(self.close_channel(&mut channel));
        }
        let is_idle = |draw: &Draw| draw.row.touched_at < now - IDLE_SECONDS;
        for mut draw in self.ledger.open_draws()?.into_iter().filter(is_idle).take(3) {
            in_passing(self.give_back(&mut draw));
        }
        Ok(())
    }

    /// Goes on tidying in the background until nothing is left, so that a server returns idle money
    /// and deletes old answers with no further call.
    pub fn keep_tidy(&self, agent: &Session) {
        static RUNNING: Mutex<BTreeSet<(PathBuf, String)>> = Mutex::new(BTreeSet::new());
        let running = || RUNNING.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let name = (agent.folder().to_owned(), self.ledger.owner().to_owned());
        if !running().insert(name.clone()) {
            return;
        }
        // The thread outlives the request, so it lets go of that request's listeners.
        let detached = |session: &Session| session.with_progress(drop).with_delivery().0;
        let [session, agent] = [&self.ledger.session, agent].map(detached);
        let has_more = move || {
            let payer = Self::open(&session, &agent)?;
            payer.tidy()?;
            Ok::<_, Error>(payer.has_money_out()? || payer.ledger.has_answers()?)
        };
        thread::spawn(move || {
            thread::sleep(TIDY_PAUSE);
            while name.0.exists() && has_more().unwrap_or(true) {
                thread::sleep(TIDY_PAUSE);
            }
            running().remove(&name);
        });
    }

    fn has_money_out(&self) -> Result<bool> {
        let ledger = &self.ledger;
        Ok(!(ledger.some_unfinished()?.is_empty()
            && ledger.open_draws()?.is_empty()
            && ledger.open_channels()?.is_empty()))
    }

    /// Moves a payment on as far as the chain gives proof.
    pub fn refresh(&self, entry: &mut Entry) -> Result<()> {
        let next = match (&entry.stage, &entry.draw) {
            (Stage::Drawing, Some(share)) => {
                let mut draw = self.ledger.draw(share.id)?;
                self.refresh_draw(&mut draw, false)?;
                if matches!(draw.stage, DrawStage::Sending(_)) {
                    return Ok(());
                }
                Stage::Closed
            }
            (Stage::Sent { payment, trace: Trace::Channel { total } }, _) => {
                let (payment, total) = (Some(payment.clone()), *total);
                return self.refresh_in_channel(entry, payment, total);
            }
            (Stage::Sent { payment, trace }, _) => match self.settlement(trace)? {
                Some(Settlement::Settled(transaction)) => {
                    Stage::Settled { payment: Some(payment.clone()), transaction }
                }
                Some(Settlement::Open) => return Ok(()),
                Some(Settlement::Lapsed) => Stage::Closed,
                None => Stage::Unknown,
            },
            _ => return Ok(()),
        };
        self.ledger.try_change(entry, |entry| entry.stage = next).map(drop)
    }

    /// Marks a transfer as settled if the chain shows it in the transaction that a receipt names.
    pub fn check_receipt(&self, entry: &mut Entry, id: &Signature) -> Result<()> {
        if let Stage::Sent { payment, trace: Trace::Solana(trace) } = &entry.stage
            && trace.settled_in(&*self.ledger.session.chain()?, id)?
        {
            let (payment, transaction) = (Some(payment.clone()), Some(id.to_string()));
            self.ledger
                .try_change(entry, |it| it.stage = Stage::Settled { payment, transaction })?;
        }
        Ok(())
    }

    /// Sees through the draw of a call that died, and frees the money for its retry to take.
    pub fn finish_drawing(&self, entry: &mut Entry) -> Result<()> {
        if let Some(share) = &entry.draw {
            self.refresh_draw(&mut self.ledger.draw(share.id)?, true)?;
        }
        self.refresh(entry)
    }

    /// A voucher that was answered is settled too. The copy in hand is marked even if the ledger cannot
    /// be written.
    pub fn mark_answered(&self, entry: &mut Entry) -> Result<()> {
        let mut saved = Ok(true);
        while !entry.answered && saved.is_ok() {
            saved = self.ledger.try_change(entry, |entry| {
                entry.answered = true;
                if entry.voucher().is_some() {
                    entry.stage = Stage::Settled { payment: None, transaction: None };
                }
            });
        }
        entry.answered = true;
        saved.map(drop)
    }

    /// `None` when it can no longer settle, and nothing can tell whether it did.
    fn settlement(&self, trace: &Trace) -> Result<Option<Settlement>> {
        let trace = match trace {
            Trace::Solana(trace) => {
                return Ok(Some(trace.settlement(&*self.ledger.session.chain()?)?));
            }
            Trace::Base(trace) => trace,
            Trace::Channel { .. } => return Ok(Some(Settlement::Open)),
        };
        let node = self.settings.base_node.as_ref();
        let known = node.map(|node| node.settlement(trace)).transpose()?.flatten();
        let may_settle = trace.valid_before > wall_clock().unsigned_abs();
        Ok(known.or(may_settle.then_some(Settlement::Open)))
    }

    /// Records the status of a draw's transaction. With `send` it is sent first, since the process that
    /// signed it may have died before doing so.
    pub fn refresh_draw(&self, draw: &mut Draw, send: bool) -> Result<()> {
        let (DrawStage::Sending(sent) | DrawStage::Returning { sent, .. }) = &draw.stage else {
            return Ok(());
        };
        let (signed, chain) = (sent.signed(), self.ledger.session.chain()?);
        let status = match send {
            true => chain.send(&signed.transaction, &signed.recent)?,
            false => chain.status(&signed.signature(), &signed.recent)?,
        };
        match status {
            TransactionStatus::Unknown => Ok(()),
            status => self.record_status(draw, matches!(status, TransactionStatus::Landed { .. })),
        }
    }

    pub fn record_status(&self, draw: &mut Draw, landed: bool) -> Result<()> {
        let (stage, returned) = match draw.stage {
            DrawStage::Sending(_) if !landed => (DrawStage::Failed, 0),
            DrawStage::Returning { units, .. } if landed => (DrawStage::Held, units),
            _ => (DrawStage::Held, 0),
        };
        let unspent = draw.unspent - returned;
        self.ledger.try_save_draw(draw, stage, unspent).map(drop)
    }

    /// Sends what a draw has unspent back to its vault. Returns whether it did.
    pub fn give_back(&self, draw: &mut Draw) -> Result<bool> {
        let was_returning = matches!(draw.stage, DrawStage::Returning { .. });
        self.refresh_draw(draw, was_returning)?;
        if !matches!(draw.stage, DrawStage::Held) || draw.unspent == 0 {
            return Ok(was_returning && draw.unspent == 0);
        }
        let session = &self.ledger.session;
        let (client, agent) = (session.client()?, session.agent()?.address());
        let token = client.token(draw.mint)?;
        let (unspent, units) =
            (draw.unspent, draw.unspent.min(client.balance(&agent, token)?.units));
        if units == 0 {
            return self.ledger.try_save_draw(draw, DrawStage::Held, 0).map(|_| false);
        }
        let [source, destination] = [agent, draw.vault].map(|owner| token.account_of(&owner));
        let transfer = token.units(units).transfer(&source, &destination, &agent);
        let signed = session.sign_as_agent(&Plan::unique(agent, [transfer]))?;
        let returning = DrawStage::Returning { sent: signed.clone().into(), units: unspent };
        if !self.ledger.try_save_draw(draw, returning, unspent)? {
            return Ok(false);
        }
        client.submit(&signed)?;
        self.record_status(draw, true).map(|()| true)
    }
}
