//! Times a tag search, in the store and over MCP, against decrypting every record.
//!
//! Records hold 10 KB each, so it needs 1 GB in the temporary folder.

use fuin_session::{Home, Session};
use fuin_store::{Content, Kind, Page, Store, TagQuery};
use fuin_tests::agent::Agent;
use fuin_tests::bench::{median_time, peak_memory, row, table};
use serde_json::json;

const BODY_BYTES: usize = 10_000;
const SAMPLES: usize = 3;
/// Only the oldest record has both, so a search has to look at all of them.
const RARE: [&str; 2] = ["Research", "note-0"];

fn main() {
    table(
        "Records | Search | `data_search` | `data_search`, a common tag | The server's peak memory \
         | Decrypt all | Rotate",
    );
    [10_000, 100_000].into_iter().for_each(measure);
}

fn measure(records: usize) {
    let fuin = fuin_tests::cli!();
    fuin.json("key new bot");
    let session = Session::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let open = || Store::open(session.folder()).unwrap();
    let note = |n: usize| {
        let tags = ["research", &format!("batch-{}", n % 100), &format!("note-{n}")];
        Content::new(&format!("Note {n}"), &tags, vec![b'x'; BODY_BYTES]).unwrap()
    };
    open().insert_all(Kind::Data, (0..records).map(note)).unwrap();

    let query = TagQuery::all(&RARE).unwrap();
    let search = median_time(SAMPLES, || {
        assert_eq!(open().search(Kind::Data, &query, Page::default()).unwrap().items.len(), 1);
    });
    let mut bot = Agent::new(&fuin, "bot");
    let [rare, common] = [(&RARE[..], 1), (&["batch-7"], 50)].map(|(tags, hits)| {
        median_time(SAMPLES, || {
            let found = bot.ok("data_search", json!({"tags": tags}));
            assert_eq!(found["records"].as_array().unwrap().len(), hits);
        })
    });
    // One pass in one transaction, which is the fastest way to read everything.
    let decrypt = median_time(SAMPLES, || {
        let mut bytes = 0;
        open().for_each(|record| bytes += record.content.body().len()).unwrap();
        assert_eq!(bytes, records * BODY_BYTES);
    });
    let rotate = median_time(SAMPLES, || open().rotate().unwrap());

    let memory = peak_memory(bot.0.pid());
    row(records, [&search as &dyn std::fmt::Display, &rare, &common, &memory, &decrypt, &rotate]);
}
