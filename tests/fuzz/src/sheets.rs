//! Each filled row under a payout sheet's header becomes one order, under the number that a spreadsheet
//! shows for it, with the address and the digits that it holds.

use fuin_books::payout::read_sheet;
use fuin_core::transfer::Order;
use fuin_sdk::Pubkey;

use crate::scene::{self, SHOP};
use crate::{Target, refused};

pub fn target() -> Target {
    let (session, folder) = scene::session();
    let other = Pubkey::default();
    let seeds = [
        format!("recipient,amount\n{SHOP},1.5 SOL\n\nunchecked:{other},20USDC\n"),
        format!("\u{feff}Wallet;Amount;Token;Invoice\r\n{SHOP};1.234,50;USDC;A-1\r\n;;;\r\n"),
        format!("amount\tto\tasset\tmemo\n0,125\t{other}\tSOL\t\"say \"\"hi\"\"\"\n"),
        format!("note,address,amount,currency\n\"a\nb\",{other},\"1,234.50\",USDC\n,{SHOP},7,JUP"),
    ];
    Target::new(seeds, move |input| {
        let _kept = &folder;
        let orders = match read_sheet(&session, input) {
            Ok(orders) => orders,
            Err(error) => return refused(error),
        };
        let text = str::from_utf8(input).unwrap().trim_start_matches('\u{feff}');
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (first, rest) = text.split_once('\n').unwrap();
        let named = first.trim_matches('"').to_ascii_lowercase();
        let named = named.strip_prefix("sep=").and_then(|it| it.chars().next());
        let readings = [',', ';', '\t'].map(|delimiter| (&*text, delimiter)).into_iter();
        let mut readings = readings.chain(named.map(|delimiter| (rest, delimiter)));
        assert!(readings.any(|(text, by)| agrees(&rows(text, by), &orders)), "{orders:#?}");
        true
    })
}

fn agrees(rows: &[Vec<String>], orders: &[(Option<u64>, Order)]) -> bool {
    let filled = (1..).zip(rows).filter(|(_, cells)| cells.iter().any(|it| !it.trim().is_empty()));
    let filled: Vec<_> = filled.collect();
    let Some(header) = filled.len().checked_sub(orders.len() + 1) else { return false };
    let is_heading = |cell: &String| cell.trim().eq_ignore_ascii_case("amount");
    let Some(column) = filled[header].1.iter().position(is_heading) else { return false };
    filled[header + 1..].iter().zip(orders).all(|((number, cells), (row, order))| {
        let (address, amount) = (order.recipient.address, order.quantity.spelling().unwrap());
        *row == Some(*number)
            && cells.iter().any(|cell| cell.contains(&address.to_string()))
            && cells.get(column).is_some_and(|cell| significant(cell) == significant(&amount))
    })
}

/// RFC 4180, where a quote counts only at the start of a cell.
fn rows(text: &str, delimiter: char) -> Vec<Vec<String>> {
    let (mut rows, mut cells, mut cell) = (Vec::new(), Vec::new(), String::new());
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (mut chars, mut quoted, mut at_start) = (text.chars().peekable(), false, true);
    while let Some(c) = chars.next() {
        let ends_cell = !quoted && (c == delimiter || c == '\n');
        match c {
            '"' if quoted && chars.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' if quoted || at_start => quoted = !quoted,
            _ if ends_cell => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(c),
        }
        if ends_cell && c == '\n' {
            rows.push(std::mem::take(&mut cells));
        }
        at_start = ends_cell;
    }
    cells.push(cell);
    rows.push(cells);
    rows
}

/// The digits of the first number in `text`, without the zeros at either end.
fn significant(text: &str) -> String {
    let is_numeric = |c: &char| c.is_ascii_digit() || ".,_".contains(*c);
    let number = text.chars().skip_while(|c| !is_numeric(c)).take_while(is_numeric);
    number.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').into()
}
