//! Reading a vault's books. Contacts are changed only at the terminal.

use fuin_books::{contacts, statement};

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "get-statement",
            "Show a period's opening and closing balances, and spending by agent, payee and day.",
            statement::make,
        )
        .tags(&["activity"]),
        Tool::read("list-contacts", "List the names that work as a destination.", contacts::list)
            .tags(&["payments"]),
    ];
    Toolset::new("books", "Statements and contacts.", tools)
}
