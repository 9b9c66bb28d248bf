use fuin_payments::{Answer, Listed, PayReply};
use fuin_session::{Error, NoArgs, Session};

use crate::{Attachment, Resource, Tool, Toolset};

const ANSWERS: &str = "fuin://answers/";
/// The most that one `resources/read` returns.
const RESOURCE_BYTES: usize = 4_000_000;
/// Clients cut longer text before a model sees it, so a saved answer this long also gets a link.
const LONG_ANSWER_BYTES: u64 = 48 << 10;
/// A model chooses badly among more tools, so a larger catalogue is searched.
const MAX_LISTED: usize = 32;

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "x402_payer_info",
            "Shows who pays for APIs, the operator's ceilings, today's total and unfinished payments.",
            |session, _: NoArgs| fuin_payments::payer_info(session),
        )
        .tags(&["x402"]),
        Tool::spend_with(
            "pay_x402",
            "Calls a URL and, if it answers 402, pays once from the vault and returns its answer.",
            fuin_payments::pay,
            attachments,
        )
        .tags(&["x402", "payment"]),
        Tool::read(
            "x402_read_answer",
            "Reads one part of a long answer that pay_x402 saved, at no charge.",
            fuin_payments::read_answer,
        )
        .tags(&["x402"]),
        Tool::write(
            "x402_recover",
            "Closes all of this key's channels. Returns uncollected draws to the vault, not to the budget.",
            |session, _: NoArgs| fuin_payments::recover(session),
        )
        .tags(&["x402"]),
    ];
    let about = "Pay for APIs that answer 402. A configured catalogue adds tools.";
    Toolset::new("x402", about, tools).dynamic(catalogue).resources(ANSWERS, read_part)
}

fn catalogue(session: &Session) -> Result<Vec<Tool>, Error> {
    let resources = fuin_payments::catalogue(session)?;
    if resources.len() > MAX_LISTED {
        let about = "Searches the operator's catalogue of paid APIs, to call with pay_x402.";
        let search = move |_: &Session, args| Ok(fuin_payments::search(&resources, &args));
        return Ok(vec![Tool::read("x402_search", about, search).tags(&["x402", "catalogue"])]);
    }
    let tools = resources.into_iter().map(|listed| {
        let Listed { name, description, writes, .. } = listed.clone();
        let call = move |session: &Session, args| listed.call(session, args);
        Tool::spend_with(name, description, call, attachments).writes(writes).tags(&[
            "x402",
            "payment",
            "catalogue",
        ])
    });
    Ok(tools.collect())
}

/// What the reply's text cannot hold: binary content, and a link to a long answer.
fn attachments(_: &Session, reply: &PayReply) -> Result<Vec<Attachment>, Error> {
    let Answer { body, bytes, media_type, saved_as, size, .. } = &reply.answer;
    let media = (bytes.clone().filter(|bytes| body.is_none() && !bytes.is_empty()))
        .map(|bytes| Attachment::Media { mime: media_type.clone(), bytes });
    let link = saved_as.as_ref().filter(|_| *size > LONG_ANSWER_BYTES).map(|id| Attachment::Link {
        uri: format!("{ANSWERS}{id}"),
        name: "answer".into(),
        mime: Some(media_type.clone()),
        size: *size,
    });
    Ok(media.into_iter().chain(link).collect())
}

/// `place` is an answer's id, with `?offset=N` for each part after the first.
fn read_part(session: &Session, place: &str) -> Result<Resource, Error> {
    let (id, offset) = place.split_once("?offset=").unwrap_or((place, "0"));
    let offset = offset.parse().map_err(|_| Error::invalid("offset is a number of bytes."))?;
    let (media_type, bytes, next) = fuin_payments::read_bytes(session, id, offset, RESOURCE_BYTES)?;
    let next = next.map(|offset| format!("{ANSWERS}{id}?offset={offset}"));
    Ok(Resource { mime: Some(media_type), bytes, next })
}
