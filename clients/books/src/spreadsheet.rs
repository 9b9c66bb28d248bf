//! CSV as spreadsheets save and open it.

use fuin_session::{
    Error, Result,
    text::{csv_cell, quoted},
};

pub const MAX_BYTES: u64 = 4 << 20;
const MAX_ROWS: usize = 10_000;

/// A column's name, and the other headings that people give it.
pub type Column = (&'static str, &'static [&'static str]);

/// A row that is not blank.
pub struct Line<const N: usize> {
    /// As the spreadsheet shows it: the header is row 1.
    pub number: u64,
    /// In the order of the columns that were asked for, trimmed. Empty where there is no such column.
    pub cells: [String; N],
    /// Otherwise it may come from a locale in which a point groups thousands.
    pub is_comma_separated: bool,
    /// For a cell that may be the start of a number that its comma split, that whole number.
    pub split_numbers: [Option<String>; N],
}

/// No cell can run as a formula. A negative number stays a number.
pub fn write<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Result<String> {
    let is_negative = |cell: &str| {
        let digits = cell.strip_prefix('-').unwrap_or_default();
        digits.starts_with(|c: char| c.is_ascii_digit())
            && digits.bytes().all(|c| c.is_ascii_digit() || c == b'.')
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        let cells = row.map(|cell| if is_negative(&cell) { cell } else { csv_cell(&cell) });
        writer.write_record(cells).map_err(Error::internal)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

/// Reads the named columns, of which the first `required` must be there. Other columns are passed over.
pub fn read<const N: usize>(
    bytes: &[u8],
    columns: [Column; N],
    required: usize,
) -> Result<Vec<Line<N>>> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::invalid(format!("The file is over {} MB. Split it.", MAX_BYTES >> 20)));
    }
    let text =
        std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
            Error::invalid(
                "The file is not UTF-8 text. In the spreadsheet, save it as \"CSV UTF-8\".",
            )
        })?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let header = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter =
        [b'\t', b';', b','].into_iter().max_by_key(|&it| header.matches(char::from(it)).count());
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());

    let (mut lines, mut breaks_in_cells) = (Vec::new(), 0);
    let mut layout: Option<([Option<usize>; N], usize)> = None;
    for record in reader.records() {
        let record =
            record.map_err(|cause| Error::invalid(format!("The file is not CSV: {cause}.")))?;
        let cells: Vec<_> = record.iter().map(str::trim).collect();
        let Some(last) = cells.iter().rposition(|cell| !cell.is_empty()) else { continue };
        let secret = cells.iter().find_map(|cell| fuin_session::secrets::refuse(cell).err());
        let Some((places, width)) = layout else {
            layout = Some((places(&cells, columns, required)?, last + 1));
            continue;
        };
        // The reader's position is before any blank lines that it skipped.
        let skipped = |at: &csv::Position| {
            text[at.byte() as usize..].bytes().take_while(|&it| it == b'\n').count()
        };
        let number =
            record.position().map_or(0, |at| at.line() + skipped(at) as u64) - breaks_in_cells;
        breaks_in_cells += record.as_slice().matches('\n').count() as u64;
        if let Some(Error { code, message, .. }) = secret {
            return Err(Error::new(code, format!("Row {number}: {message}")));
        }
        let is_broken = |place: &&usize| cells.get(**place).is_some_and(|cell| cell.contains('\n'));
        if let Some(place) = places.iter().flatten().find(is_broken) {
            return Err(Error::invalid(format!(
                "Row {number}, column {} holds a line break. Is a closing quote missing?",
                place + 1
            )));
        }
        if last >= width {
            return Err(Error::invalid(format!(
                "Row {number}, column {}: {} has no heading. A number with a comma in it, such as \
                 1,500, splits into two cells: write 1500.",
                last + 1,
                quoted(cells[last])
            )));
        }
        if lines.len() == MAX_ROWS {
            return Err(Error::invalid(format!("The file has over {MAX_ROWS} rows. Split it.")));
        }
        let cell = |place: Option<usize>| {
            place.and_then(|it| cells.get(it)).copied().unwrap_or_default().into()
        };
        let raw =
            record.position().and_then(|at| text[at.byte() as usize..].trim_start().lines().next());
        let split = |place: Option<usize>| {
            let (cell, next) = (cells.get(place?)?, cells.get(place? + 1)?);
            let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
            let joined = format!("{cell},{next}");
            let groups =
                (1..=3).contains(&cell.len()) && digits(cell) == cell.len() && digits(next) == 3;
            let ends = next.get(3..).is_some_and(|rest| !rest.starts_with(['-', '/', '_']));
            (groups && ends && raw?.contains(&joined)).then_some(joined)
        };
        lines.push(Line {
            split_numbers: places.map(split),
            number,
            cells: places.map(cell),
            is_comma_separated: delimiter == Some(b','),
        });
    }
    if lines.is_empty() {
        Err(Error::invalid("The file has no rows under a header."))
    } else {
        Ok(lines)
    }
}

fn places<const N: usize>(
    header: &[&str],
    columns: [Column; N],
    required: usize,
) -> Result<[Option<usize>; N]> {
    let mut places = [None; N];
    for (wanted, (name, others)) in columns.into_iter().enumerate() {
        let headed = |title: &'static str| {
            (0..header.len()).filter(move |&it| header[it].eq_ignore_ascii_case(title))
        };
        let mut found: Vec<_> = headed(name).collect();
        if found.is_empty() {
            found.extend(others.iter().copied().flat_map(headed));
        }
        if let Some(near) = header.iter().find(|title| found.is_empty() && resembles(title, name)) {
            return Err(Error::invalid(format!(
                "The heading {} is close to {name}. Call it {name}, or something else to leave it out.",
                quoted(near)
            )));
        }
        let problem = match found[..] {
            [] if wanted < required => "no column",
            [_, _, ..] => "more than one column",
            _ => {
                places[wanted] = found.pop();
                continue;
            }
        };
        let names = columns.map(|(name, _)| name).join(", ");
        return Err(Error::invalid(format!(
            "The first row has {problem} for {name}. It names the columns: {names}."
        )));
    }
    Ok(places)
}

/// A slip in typing `name`, or `name` with more after it.
fn resembles(title: &str, name: &str) -> bool {
    let title = title.to_lowercase();
    title.starts_with(name) || strsim::damerau_levenshtein(&title, name) <= name.len() / 4
}
