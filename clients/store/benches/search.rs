//! Times a tag search against decrypting every record, and reports the peak memory.
//!
//! `cargo xtask bench search`
//!
//! Records hold 10 KB each, so it needs 1 GB in the temporary folder.

use std::error::Error;
use std::time::{Duration, Instant};

use fuin_store::{Content, Kind, Page, Store, TagQuery};

const BODY_BYTES: usize = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    println!("| Records | Search | Decrypt all | Ratio | Rotate | Peak memory |");
    println!("|---|---|---|---|---|---|");
    for records in [10_000, 100_000] {
        measure(records)?;
    }
    Ok(())
}

fn measure(records: usize) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let note = |n: usize| {
        let tags = ["research", &format!("batch-{}", n % 100), &format!("note-{n}")];
        Content::new(&format!("Note {n}"), &tags, vec![b'x'; BODY_BYTES]).expect("within limits")
    };
    Store::open(folder.path())?.insert_all(Kind::Data, (0..records).map(note))?;

    // Only the oldest record matches, so the search has to look at all of them. Like `data_search`,
    // it opens the store afresh.
    let query = TagQuery::all(&["Research", "note-0"])?;
    let search = median(|| {
        let found = Store::open(folder.path())?.search(Kind::Data, &query, Page::default())?;
        assert_eq!(found.items.len(), 1);
        Ok(())
    })?;
    // Likewise one pass in one transaction, which is the fastest way to read everything.
    let decrypt = median(|| {
        let mut bytes = 0;
        Store::open(folder.path())?.for_each(|record| bytes += record.content.body().len())?;
        assert_eq!(bytes, records * BODY_BYTES);
        Ok(())
    })?;
    let rotate = median(|| Store::open(folder.path())?.rotate().map(drop))?;

    let ratio = decrypt.div_duration_f64(search);
    let memory = peak_memory().unwrap_or("unknown".into());
    println!(
        "| {records} | {search:.1?} | {decrypt:.1?} | {ratio:.1}× | {rotate:.1?} | {memory} |"
    );
    Ok(())
}

fn median(mut work: impl FnMut() -> fuin_store::Result<()>) -> fuin_store::Result<Duration> {
    let mut times = [Duration::ZERO; 3];
    for time in &mut times {
        let start = Instant::now();
        work()?;
        *time = start.elapsed();
    }
    times.sort();
    Ok(times[1])
}

/// The most that this process has held so far. Only Linux tells.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().into())
}
