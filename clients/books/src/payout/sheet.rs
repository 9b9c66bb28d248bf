//! Reading a spreadsheet of payments.

use fuin_core::{recipient::Recipient, transfer::Order};
use fuin_sdk::memo::Note;
use fuin_session::{Code, Decimal, Error, Quantity, Result, Session, text::quoted};

use super::all_or_problems;
use crate::spreadsheet::{self, Column, Line};

const COLUMNS: [Column; 5] = [
    ("recipient", &["address", "to", "wallet", "destination"]),
    ("amount", &[]),
    ("asset", &["token", "currency"]),
    ("reference", &["invoice"]),
    ("memo", &[]),
];

pub fn read(session: &Session, file: &[u8]) -> Result<Vec<(Option<u64>, Order)>> {
    let lines = spreadsheet::read(file, COLUMNS, 2)?;
    let has_decimal_comma =
        |Line { cells: [_, amount, ..], .. }: &Line<5>| amount.rfind(',') > amount.rfind('.');
    let points_may_group =
        lines.iter().any(|line| !line.is_comma_separated || has_decimal_comma(line));
    let order = |Line {
                     number,
                     cells: [recipient, amount, asset, reference, memo],
                     split_numbers,
                     ..
                 }| {
        let at = |column: &'static str| {
            move |cause: Error| {
                Error::new(cause.code.clone(), format!("Row {number}, column {column}: {cause}"))
            }
        };
        let recipient = Recipient::read(session, &recipient).map_err(at("recipient"))?;
        if let [_, Some(joined), ..] = split_numbers {
            let (joined, whole) = (quoted(&joined), quoted(&joined.replace(',', "")));
            let message =
                format!("{joined} may be one number or two cells. Write {whole} or {amount}.00.");
            return Err(at("amount")(Error::new(Code::AmbiguousAmount, message)));
        }
        let quantity = quantity(&amount, &asset, points_may_group).map_err(at("amount"))?;
        for (column, text) in [("reference", &reference), ("memo", &memo)] {
            require_all_digits_kept(text).map_err(at(column))?;
        }
        let note = Note::default()
            .with_reference(&reference)
            .map_err(Error::from)
            .map_err(at("reference"))?;
        let note = note.with_memo(&memo).map_err(Error::from).map_err(at("memo"))?;
        Ok((Some(number), Order { note, ..Order::to(recipient, quantity) }))
    };
    all_or_problems(lines.into_iter().map(order))
}

/// Whole tokens, with the asset in its own column or after the number.
fn quantity(amount: &str, asset: &str, points_may_group: bool) -> Result<Quantity> {
    let end =
        amount.find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(amount.len());
    let (number, unit) = (plain_number(&amount[..end], points_may_group)?, &amount[end..]);
    let quantity = match asset {
        "" => Quantity::named(&format!("{number}{unit}"))?,
        _ => Quantity::whole(&Decimal::from(format!("{number}{unit}").as_str()), &[asset])?,
    };
    quantity.spelling().map(|_| quantity)
}

/// With a decimal point and no grouping. A mark is read only where it has one meaning.
fn plain_number(number: &str, points_may_group: bool) -> Result<String> {
    let marks: Vec<_> = number.match_indices(['.', ',']).collect();
    let Some(&(last, mark)) = marks.last().filter(|_| points_may_group || number.contains(','))
    else {
        return Ok(number.into());
    };
    let is_grouped = |whole: &str, by: &str| {
        let mut groups = whole.split(by);
        let first = groups.next().unwrap_or_default();
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups.all(|group| group.len() == 3)
    };
    let (whole, fraction, first) = (&number[..last], &number[last + 1..], marks[0].1);
    match marks.len() {
        1 if !is_grouped(number, mark) => Ok(format!("{whole}.{fraction}")),
        2.. if first != mark && is_grouped(whole, first) && !whole.contains(mark) => {
            Ok(format!("{}.{fraction}", whole.replace(first, "")))
        }
        2.. if marks.iter().all(|it| it.1 == mark) && is_grouped(number, mark) => {
            Ok(number.replace(mark, ""))
        }
        1 => {
            let message = format!(
                "{} has two readings. Write {whole}{fraction} or {whole}{mark}{fraction}0, whichever is meant.",
                quoted(number)
            );
            Err(Error::new(Code::AmbiguousAmount, message))
        }
        _ => Err(Error::new(
            Code::InvalidAmount,
            format!("{} is no number. Write it like 1234.50.", quoted(number)),
        )),
    }
}

/// A spreadsheet saves a long number as 1.23457E+11, which would name another invoice or account.
fn require_all_digits_kept(text: &str) -> Result<()> {
    let is_rounded = text.split_once("E+").is_some_and(|(digits, power)| {
        digits.replace(',', ".").parse::<f64>().is_ok() && power.parse::<u8>().is_ok()
    });
    if is_rounded {
        let text = quoted(text);
        return Err(Error::invalid(format!(
            "{text} is a number that the spreadsheet has rounded. Format the column as text."
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use fuin_session::Home;

    use super::*;

    #[test]
    fn a_split_numbers_refusal_cannot_steer_a_terminal() {
        let folder = tempfile::tempdir().unwrap();
        let session = Session::open(Home::at(folder.path()), Some("sandbox")).unwrap();
        let to = fuin_sdk::Pubkey::default();
        let file = format!("recipient,amount,memo\nunchecked:{to},1,500\u{1b}[2J\n");

        let Error { code, message, .. } = read(&session, file.as_bytes()).unwrap_err();

        assert_eq!(code, Code::AmbiguousAmount);
        assert!(message.contains("Write \"1500") && !message.contains('\u{1b}'), "{message:?}");
    }

    #[test]
    fn a_comma_is_read_only_where_it_has_one_meaning() {
        for (written, read) in [
            ("1.500", "1.500"),
            ("12,50", "12.50"),
            ("0,125", "0.125"),
            ("1,234.50", "1234.50"),
            ("1.234,50", "1234.50"),
            ("1,234,567", "1234567"),
        ] {
            assert_eq!(plain_number(written, false).unwrap(), read);
        }
        assert_eq!(plain_number("1.500", true).unwrap_err().code, Code::AmbiguousAmount);
        assert_eq!(plain_number("1,500", false).unwrap_err().code, Code::AmbiguousAmount);
        assert_eq!(plain_number("1,23.5", false).unwrap_err().code, Code::InvalidAmount);
    }
}
