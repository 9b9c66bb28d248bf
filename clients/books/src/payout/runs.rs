//! Sheets that have begun to pay and not finished. A row with no reference is known only by its place
//! in its run, so a run goes on only while nothing else can have paid the rest.

use fuin_session::{Code, Error, Result, Session, Ticket};
use rusqlite::TransactionBehavior;

use super::{Claims, Payment};

/// The step that the journal records before a run's first transaction.
const BEGUN: &str = "begun";

impl Claims {
    /// Refuses a run that the journal says has begun, if the record of its rows is gone.
    pub fn require_record(
        &self,
        session: &Session,
        ticket: &Ticket,
        payments: &[Payment],
    ) -> Result<()> {
        let has_begun =
            ticket.was_delivered() || session.earlier_ticket(ticket.step(BEGUN), None)?.is_some();
        if !has_begun || self.exists("run = ?", ticket)? || self.has_all_rows(payments)? {
            return Ok(());
        }
        Err(Error::new(
            Code::AlreadyPaid,
            "This sheet has been paid, in full or in part, and progress.db has lost which rows. Nothing \
             more was sent. Look at the vault's history, and pay what is missing from a new sheet.",
        ))
    }

    /// Whether another sheet has paid a row like one of this run's since it stopped.
    pub fn is_overtaken(&self, ticket: &Ticket) -> Result<bool> {
        self.exists("run = ? AND overtaken", ticket)
    }

    pub fn begin(&self, session: &Session, ticket: &Ticket, payments: &[Payment]) -> Result<()> {
        {
            let mut connection = self.sql();
            let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (name, payment) in payments.iter().filter_map(|it| Some((it.interim_claim?, it))) {
                sql.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, 0)", (ticket.id(), name))?;
                if !payment.was_paid {
                    sql.execute(
                        "UPDATE runs SET overtaken = 1 WHERE run != ? AND name = ?",
                        (ticket.id(), name),
                    )?;
                }
            }
            sql.commit()?;
        }
        session.ticket(ticket.step(BEGUN), None).map(drop)
    }

    /// The run is over, so a later sheet may hold the same rows.
    pub fn end(&self, ticket: &Ticket, payments: &[Payment]) -> Result<()> {
        let mut connection = self.sql();
        let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for payment in payments {
            // One that another run made stays.
            sql.execute(
                "DELETE FROM claims WHERE name = ? AND signature = (SELECT signature FROM claims WHERE name = ?)",
                (payment.interim_claim, payment.claim),
            )?;
        }
        sql.execute("DELETE FROM runs WHERE run = ?", [ticket.id()])?;
        Ok(sql.commit()?)
    }

    fn exists(&self, condition: &str, ticket: &Ticket) -> Result<bool> {
        let text = format!("SELECT EXISTS (SELECT 1 FROM runs WHERE {condition})");
        Ok(self.sql().query_row(&text, [ticket.id()], |row| row.get(0))?)
    }
}
