//! CSV as spreadsheets save and open it.

use std::cmp::Reverse;

use fuin_sdk::Pubkey;
use fuin_session::{
    Error, Result,
    text::{csv_cell, quoted},
};

pub const MAX_BYTES: u64 = 4 << 20;
const MAX_ROWS: usize = 10_000;
/// How far down the header may be, under a title and notes.
const HEADER_ROWS: usize = 20;

/// A column's name, and the other headings that people give it.
pub type Column = (&'static str, &'static [&'static str]);

/// A row that is not blank.
pub struct Line<const N: usize> {
    /// As the spreadsheet shows it: the first is row 1, not counting a `sep=` line.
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

/// Reads the named columns, of which the first `required` must be there. Other columns are passed over,
/// and so is a title above the header.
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
    let (delimiters, text) = delimiters(&text);
    let (delimiter, header_at, header) = header(text, &delimiters, &columns[..required])
        .ok_or_else(|| Error::invalid("The file has no rows under a header."))?;
    let header: Vec<_> = header.iter().map(str::trim).collect();
    let places = places(&header, columns, required)?;
    let width = header.iter().rposition(|title| !title.is_empty()).map_or(0, |last| last + 1);

    let (mut lines, mut breaks_in_cells) = (Vec::new(), 0);
    for (at, record) in records(text, delimiter).enumerate() {
        let record =
            record.map_err(|cause| Error::invalid(format!("The file is not CSV: {cause}.")))?;
        // The reader's position is before any blank lines that it skipped.
        let (start, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line()));
        let rest = text[start..].trim_start_matches('\n');
        let number = line + (text.len() - start - rest.len()) as u64 - breaks_in_cells;
        let breaks = record.as_slice().matches('\n').count();
        breaks_in_cells += breaks as u64;

        let cells: Vec<_> = record.iter().map(str::trim).collect();
        let Some(last) = cells.iter().rposition(|cell| !cell.is_empty()) else { continue };
        let secret = cells.iter().find_map(|cell| fuin_session::secrets::refuse(cell).err());
        if at < header_at && is_data(&cells, &places[..required]) {
            return Err(Error::invalid(format!(
                "Row {number} is above the header, and reads like a row of the table. Move it \
                 below the header, or take it out."
            )));
        }
        if at <= header_at {
            continue;
        }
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
        let is_written = |joined: &str| rest.lines().take(1 + breaks).any(|it| it.contains(joined));
        let split = |place: Option<usize>| {
            let (cell, next) = (cells.get(place?)?, cells.get(place? + 1)?);
            let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
            let joined = format!("{cell},{next}");
            let groups =
                (1..=3).contains(&cell.len()) && digits(cell) == cell.len() && digits(next) == 3;
            let ends = next.get(3..).is_some_and(|rest| !rest.starts_with(['-', '/', '_']));
            (groups && ends && is_written(&joined)).then_some(joined)
        };
        lines.push(Line {
            split_numbers: places.map(split),
            number,
            cells: places.map(cell),
            is_comma_separated: delimiter == b',',
        });
    }
    if lines.is_empty() {
        Err(Error::invalid("The file has no rows under a header."))
    } else {
        Ok(lines)
    }
}

fn records(text: &str, delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    reader.from_reader(text.as_bytes()).into_records()
}

/// The delimiter that Excel's first line `sep=;` names and the text after that line, or else every
/// delimiter that a file may have.
fn delimiters(text: &str) -> (Vec<u8>, &str) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', named, padding @ ..] if padding.iter().all(|it| it == named) => {
            (vec![*named], rest)
        }
        _ => (b",;\t".into(), text),
    }
}

/// The first record to name the most of `wanted`, with its delimiter and its place.
fn header(
    text: &str,
    delimiters: &[u8],
    wanted: &[Column],
) -> Option<(u8, usize, csv::StringRecord)> {
    let candidates = delimiters.iter().flat_map(|&delimiter| {
        let all = records(text, delimiter).map_while(Result::ok).enumerate();
        let filled = all.filter(|(_, record)| record.iter().any(|cell| !cell.trim().is_empty()));
        filled.take(HEADER_ROWS).map(move |(at, record)| (delimiter, at, record))
    });
    candidates.min_by_key(|(_, at, record)| {
        let has = |title: &&str| record.iter().any(|it| it.trim().eq_ignore_ascii_case(title));
        let missing = wanted.iter().filter(|(name, others)| !has(name) && !others.iter().any(has));
        (missing.count(), *at, Reverse(record.len()))
    })
}

/// Whether a row fills the required columns, one of them with an address or an amount. Sorting a whole
/// sheet leaves such rows above its header, and passing over them would lose them.
fn is_data(cells: &[&str], required: &[Option<usize>]) -> bool {
    let values = required.iter().map(|place| cells.get((*place)?).filter(|it| !it.is_empty()));
    values.clone().all(|value| value.is_some())
        && (values.clone().flatten().any(|it| it.parse::<Pubkey>().is_ok())
            || values.flatten().skip(1).any(|it| may_be_amount(it)))
}

/// Anything with a digit in it, however it is spelt, unless it is a date or a time.
fn may_be_amount(cell: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let cell = cell.to_lowercase();
    let words: Vec<_> = cell.split(|c: char| !c.is_alphanumeric()).collect();
    let is_month =
        |word: &&str| word.len() >= 3 && MONTHS.split(' ').any(|it| it.starts_with(*word));
    let is_year = |word: &&str| word.parse().is_ok_and(|it: u16| (2000..2100).contains(&it));
    let joins_digits = |three: &[u8]| {
        three[0].is_ascii_digit() && b"-/:".contains(&three[1]) && three[2].is_ascii_digit()
    };
    let is_date = cell.as_bytes().windows(3).any(joins_digits)
        || (words.iter().any(is_year)
            && (words.iter().any(is_month) || cell.matches('.').count() == 2));
    cell.contains(|c: char| c.is_ascii_digit()) && !is_date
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
            "The header has {problem} for {name}. A row at the top must name the columns: {names}."
        )));
    }
    Ok(places)
}

/// A slip in typing `name`, or `name` with more after it.
fn resembles(title: &str, name: &str) -> bool {
    let title = title.to_lowercase();
    title.starts_with(name) || strsim::damerau_levenshtein(&title, name) <= name.len() / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] = [("recipient", &["to"]), ("amount", &[])];

    #[test]
    fn a_sep_line_and_titles_are_passed_over_and_rows_keep_their_numbers() {
        for (file, number) in [
            ("sep=;\r\nrecipient;amount\r\nshop;1\r\n", 2),
            ("\u{feff}\"SEP=|\"\nrecipient|amount\nshop|1\n", 2),
            ("sep=\t\nrecipient\tamount\nshop\t1\n", 2),
            ("Payroll, January, 2027\n\nTo;Amount\nshop;1\n", 4),
            ("\"Two\nlines\",\nExported,2027-01-04\n,\nrecipient,amount\nshop,1\n", 5),
            ("Payroll,January 2027\nDate,4 Jan 2027\nAt,04.01.2027\nto,amount\nshop,1\n", 5),
            ("2027 payroll,Acme Ltd\nrecipient,amount\nshop,1\n", 3),
            ("sep=,\nAmount\nrecipient,amount\nshop,1\n", 3),
        ] {
            let lines = read(file.as_bytes(), COLUMNS, 2).unwrap();
            let lines: Vec<_> = lines.iter().map(|it| (it.number, it.cells.join(" "))).collect();
            assert_eq!(lines, [(number, "shop 1".into())], "{file}");
        }
    }

    #[test]
    fn a_line_break_in_a_cell_moves_no_row_and_hides_no_split_number() {
        let file = "note,recipient,amount,memo\n\"\n\",,,\n\"two\nlines\",shop,1,500\n,shop,2,x\n";

        let lines = read(file.as_bytes(), COLUMNS, 2).unwrap();

        let lines: Vec<_> =
            lines.iter().map(|it| (it.number, it.split_numbers[1].as_deref())).collect();
        assert_eq!(lines, [(3, Some("1,500")), (4, None)]);
    }

    #[test]
    fn a_payment_above_the_header_is_refused_however_its_amount_is_spelt() {
        for amount in [".5 SOL", ",50", "$50", "USDC 50", "-5", "2027", "2027.50", "1.234.567"] {
            let file = format!("acme;{amount}\nrecipient;amount\nshop;1\n");
            let message = read(file.as_bytes(), COLUMNS, 2).err().unwrap().message;
            assert!(message.starts_with("Row 1 is above the header"), "{amount}: {message}");
        }
    }

    #[test]
    fn no_row_is_lost_above_the_header_and_a_faulty_header_is_named_under_its_title() {
        for (file, says) in [
            ("acme,2 USDC\nrecipient,amount\nshop,1\n", "Row 1 is above the header"),
            ("Payroll\nrecipient;sum\nshop;1\n", "no column for amount"),
            ("Payroll\nrecipient;amounts\nshop;1\n", "is close to amount"),
            ("sep=;\n", "no rows under a header"),
        ] {
            let message = read(file.as_bytes(), COLUMNS, 2).err().unwrap().message;
            assert!(message.contains(says), "{file}: {message}");
        }
    }
}
