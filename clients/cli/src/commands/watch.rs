use std::{thread::sleep, time::Duration};

use fuin_core::watch::{Watcher, Webhook};
use fuin_session::Result;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "It runs until stopped. With --json it prints a value on each line.

Examples:
  fuin watch
  fuin watch --webhook https://hooks.example.com/T0/B0/SECRET")]
pub struct Args {
    /// Also POST each spend and request here, as JSON
    #[arg(long, value_name = "URL", env = "FUIN_WEBHOOK_URL", hide_env_values = true)]
    webhook: Option<String>,

    /// Start just after this transaction, to catch up after a stop [default: now]
    #[arg(long, value_name = "SIGNATURE")]
    since: Option<String>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let output = cx.output.clone();
        let webhook = self.webhook.map(|url| Webhook::start(&url, move |text| output.note(text)));
        let webhook = webhook.transpose()?;
        let mut watchers = Watcher::all(&cx.session, self.since.as_deref())?;
        let vaults: Vec<_> = watchers.iter().map(|it| it.vault().to_string()).collect();
        cx.print_as(&json!({ "watching": vaults }), format!("Watching {}.", vaults.join(", ")))?;

        let pause =
            Duration::from_millis(if cx.session.capabilities().simulated { 250 } else { 2_000 });
        while cx.output.is_read() {
            for watcher in &mut watchers {
                let events = watcher.poll().unwrap_or_else(|error| {
                    cx.output.note(format!("Still watching, but the last look failed: {error}"));
                    Vec::new()
                });
                for event in events {
                    let place = if vaults.len() > 1 {
                        format!(" in {}", event.vault)
                    } else {
                        String::new()
                    };
                    let line = if cx.output.json {
                        json!(event).to_string()
                    } else {
                        format!("{event}{place}")
                    };
                    cx.output.raw(&(line + "\n"))?;
                    if let Some(webhook) = webhook.as_ref().filter(|_| event.notable) {
                        webhook.post(event)?;
                    }
                }
            }
            sleep(pause);
        }
        Ok(())
    }
}
