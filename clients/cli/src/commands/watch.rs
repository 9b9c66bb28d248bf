use std::{thread, time::Duration};

use fuin_books::{
    Kind,
    watch::{Event, Secret, Watcher, Webhook},
};
use fuin_session::{Code, Result};
use serde_json::json;

use crate::{
    context::Context,
    output::{Outage, Output},
};

#[derive(clap::Args)]
#[command(
    after_help = "It runs until stopped, and the next run goes on from there. With --json it prints a value on
each line.

Examples:
  fuin watch
  fuin watch --webhook https://hooks.example.com/T0/B0/SECRET --kinds request,repeated-refusals"
)]
pub struct Args {
    /// Also POST each spend, request and alert here, as JSON
    #[arg(long, value_name = "URL", env = "FUIN_WEBHOOK_URL", hide_env_values = true)]
    webhook: Option<String>,

    /// POST these kinds of event instead, such as request,deposit,budget-low
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "webhook")]
    kinds: Vec<String>,

    /// Print the secret that signs the posts, and stop
    #[arg(long)]
    show_secret: bool,

    /// Start just after this transaction [default: where the last run stopped, or else now]
    #[arg(long, value_name = "SIGNATURE")]
    since: Option<String>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let (session, since) = (&cx.session, self.since.as_deref());
        if self.show_secret {
            let secret = Secret::of(session)?.reveal();
            return cx.print_as(&json!({ "secret": secret }), &secret);
        }
        let pause =
            Duration::from_millis(if session.capabilities().simulated { 250 } else { 2_000 });
        let kinds = self.kinds.iter().map(|kind| kind.parse()).collect::<Result<Vec<Kind>>>()?;
        if let Some(url) = &self.webhook {
            let webhook = Webhook::new(url, Secret::of(session)?, kinds)?;
            let (watchers, output) =
                (Watcher::all(session, &webhook.reader(), since)?, cx.output.clone());
            // An endpoint that is down must not hold up what is printed.
            thread::spawn(move || post(&webhook, watchers, &output, pause));
        }
        let mut watchers = Watcher::all(session, "output", since)?;
        let vaults: Vec<_> = watchers.iter().map(|it| it.vault().to_string()).collect();
        cx.print_as(&json!({ "watching": vaults }), format!("Watching {}.", vaults.join(", ")))?;

        let mut outages: Vec<_> = watchers.iter().map(|_| Outage::default()).collect();
        while cx.output.is_read() {
            for (watcher, outage) in watchers.iter_mut().zip(&mut outages) {
                let print = |event: &Event| print(&cx.output, event, vaults.len() > 1);
                match outage.filter(watcher.refresh().and_then(|()| watcher.report(print))) {
                    _ if !cx.output.is_read() => break,
                    Some(Err(error)) => {
                        cx.output.note(format!("Still watching, but the last look failed: {error}"))
                    }
                    _ => {}
                }
            }
            thread::sleep(pause);
        }
        Ok(())
    }
}

/// Fails if nobody read the line, so that the next run prints it.
fn print(output: &Output, event: &Event, name_vault: bool) -> Result<()> {
    let line = match (output.json, name_vault) {
        (true, _) => fuin_session::text::escaped(&json!(event).to_string()),
        (false, true) => format!("{event} in {}", event.vault),
        (false, false) => event.to_string(),
    };
    output.raw(&(line + "\n")).inspect_err(|error| output.note(error))?;
    if output.lost_a_write() {
        Err(fuin_session::Error::new(Code::Io, "The output has no reader."))
    } else {
        Ok(())
    }
}

fn post(webhook: &Webhook, mut watchers: Vec<Watcher>, output: &Output, pause: Duration) {
    let mut outages: Vec<_> = watchers.iter().map(|_| Outage::default()).collect();
    loop {
        for (watcher, outage) in watchers.iter_mut().zip(&mut outages) {
            let post = |event: &Event| {
                webhook.post(event, |trouble| output.note(trouble));
                Ok(())
            };
            let round = watcher.reread_vault().and_then(|()| watcher.report(post));
            if let Some(Err(error)) = outage.filter(round) {
                output.note(format!("The webhook's events could not be read: {error}"));
            }
        }
        thread::sleep(pause);
    }
}
