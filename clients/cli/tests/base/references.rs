//! What counts as the payment of a reference.

use fuin_sdk::{Seller, memo::Note};
use fuin_session::{Home, Operator};

use crate::{delegate, usdc};

const PAY: &str = "send 25USDC --to shop --key bot --reference INV-1";

#[test]
fn a_draw_that_declares_the_payee_does_not_pay_its_reference() {
    let fuin = delegate("--budget 100USD --can transfer,pay");
    let operator = Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let session = operator.with_key(Some("bot")).unwrap();
    let (client, context) = (session.client().unwrap(), session.intent(None).unwrap());
    let seller = Seller { payee: session.address("shop").unwrap(), host: "shop.example".into() };
    let tokens = client.token(fuin_sandbox::USDC).unwrap().units(25_000_000);
    let draw = client.draw_payment_to(&context, tokens, &seller).unwrap();
    let note = Note::default().with_reference("INV-1").unwrap();
    session.as_agent(&note.attach(draw.plan)).unwrap();

    assert_eq!(fuin.json(PAY)["duplicate"], false);

    assert_eq!([usdc(&fuin, "shop"), usdc(&fuin, "bot")], ["25", "25"]);
}

#[test]
fn a_reference_that_was_underpaid_names_its_payer_and_one_for_the_rest() {
    let fuin = delegate("--budget 100USD");
    fuin.json("key new clerk");
    let clerk = fuin.field("delegate issue --agent clerk --budget 9USD --expires 1d", "address");
    fuin.json("send 0.01USDC --to shop --key clerk --reference INV-1");

    let message = fuin.refused(PAY, "ReferenceAlreadyPaid");

    assert!(message.contains(&format!("by the intent {clerk}")), "{message}");
    assert!(message.contains("such as \"INV-1/2\""), "{message}");
    let rest = "send 24.99USDC --to shop --key bot --reference INV-1/2 --memo INV-1 --again";
    assert_eq!([&fuin.json(rest)["duplicate"], &fuin.json(rest)["duplicate"]], [false, true]);
    assert_eq!(usdc(&fuin, "shop"), "25");
}
