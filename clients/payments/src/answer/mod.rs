//! What a seller answered: shown in a reply, passed on as it arrives, or saved.

mod compressed;
mod head;
mod sealed;
mod sink;
mod view;

use fuin_session::Result;

pub use self::{
    compressed::CompressedCopy,
    head::Head,
    sealed::{SealedReader, SealedWriter},
    sink::{FileSink, Sink},
    view::{Answer, INLINE_BYTES},
};

/// A body that was read to its end.
pub struct Received {
    /// An error if the body could be neither passed on nor kept for the reply to name.
    pub answer: Result<Answer>,
    pub saved: bool,
}

/// Reads a body to its end, into `sink` if that takes it and else into the reply.
///
/// It is also saved with `save`: always if `paid`, and otherwise only when it is too large for a
/// reply. A failure of the sink does not stop the saving, nor the reverse, so that either is enough
/// for what was paid for to arrive.
pub fn receive(
    head: Head,
    mut read: impl FnMut(&mut [u8]) -> Result<usize>,
    mut sink: Option<&mut (dyn Sink + '_)>,
    paid: bool,
    save: impl Fn(&Head) -> Result<SealedWriter>,
) -> Result<Received> {
    if let Some(sink) = sink.as_mut().filter(|_| !paid) {
        sink.mark_free();
    }
    let mut sink = begin(sink, &head).transpose();
    let mut inline = sink.is_none().then(Vec::new);
    let mut file = paid.then(|| save(&head));
    let (mut size, mut buffer) = (0, vec![0; 64 << 10]);
    while let count @ 1.. = read(&mut buffer)? {
        let chunk = &buffer[..count];
        size += count as u64;
        if let Some(so_far) = inline.take_if(|_| size > INLINE_BYTES as u64) {
            let start = || save(&head).and_then(|mut file| file.write(&so_far).map(|()| file));
            file = file.or_else(|| Some(start()));
        }
        inline.iter_mut().for_each(|inline| inline.extend_from_slice(chunk));
        file = file.map(|file| file.and_then(|mut file| file.write(chunk).map(|()| file)));
        sink = sink.map(|sink| sink.and_then(|sink| sink.write(chunk).map(|()| sink)));
        if inline.is_none() && !matches!(file, Some(Ok(_))) && !matches!(sink, Some(Ok(_))) {
            break;
        }
    }
    let saving = file.map(|file| file.and_then(SealedWriter::finish));
    let saved = matches!(saving, Some(Ok(())));
    let arrived = match (sink, &inline, saving) {
        (Some(sink), ..) => sink.and_then(|sink| sink.finish()),
        (None, None, Some(saving)) => saving,
        _ => Ok(()),
    };
    Ok(Received { answer: arrived.map(|()| Answer::new(&head, size, inline)), saved })
}

/// Gives a saved answer again, in the same way.
pub fn replay(mut saved: SealedReader, mut sink: Option<&mut (dyn Sink + '_)>) -> Result<Answer> {
    if let Some(sink) = &mut sink {
        sink.mark_duplicate();
    }
    let inline = match begin(sink, &saved.head)? {
        Some(sink) => {
            saved.for_each(|frame| sink.write(frame))?;
            sink.finish()?;
            None
        }
        None if saved.size > INLINE_BYTES as u64 => None,
        None => Some(saved.read_at(0, INLINE_BYTES)?),
    };
    Ok(Answer::new(&saved.head, saved.size, inline))
}

/// The sink, if it takes this answer.
fn begin<'a, 'b>(
    sink: Option<&'a mut (dyn Sink + 'b)>,
    head: &Head,
) -> Result<Option<&'a mut (dyn Sink + 'b)>> {
    let Some(sink) = sink else { return Ok(None) };
    Ok(sink.begin(head)?.then_some(sink))
}
