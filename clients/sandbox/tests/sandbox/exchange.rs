use anchor_spl::associated_token::get_associated_token_address_with_program_id as token_account;
use anchor_spl::{token, token_2022};
use fuin_sandbox::{ETH, JUP, Price, USDC, Usd};
use mock_amm::AmmError;
use mock_amm::client::{Swap, Token, create_pool, find_pool, house_pool, reserve};

use super::*;

fn classic(mint: Pubkey) -> Token {
    Token { mint, program: token::ID }
}

/// Gives the trader the input, and an account for the output.
fn order(sandbox: &Sandbox, trader: &Keypair, amount_in: u64, input: Token, output: Token) -> Swap {
    let trader = trader.pubkey();
    sandbox.fund(&trader, &input.mint, amount_in).unwrap();
    sandbox.fund(&trader, &output.mint, 0).unwrap();
    Swap {
        pool: house_pool(&input.mint, &output.mint),
        trader,
        input,
        output,
        source: token_account(&trader, &input.mint, &input.program),
        destination: token_account(&trader, &output.mint, &output.program),
        amount_in,
        minimum_out: 0,
    }
}

#[test]
fn pools_quote_the_feeds_price_less_their_fee_and_move_with_it() {
    let sandbox = frozen();
    for (dollars, expected) in [(2_000, 4_997_499), (4_000, 2_498_749)] {
        sandbox.set_price(&ETH, Price::fixed(Usd(dollars * 1_000_000))).unwrap();
        let trader = wallet(&sandbox);
        let swap = order(&sandbox, &trader, 100_000_000, classic(USDC), classic(ETH));

        let greedy = Swap { minimum_out: expected + 1, ..swap }.instruction();
        let refusal = failure(send(&sandbox, &trader, &[greedy]));
        assert_eq!(refusal, custom(0, AmmError::BelowMinimumOut));
        assert_eq!(sandbox.balance(&swap.trader, &USDC).unwrap(), 100_000_000);

        let exact = Swap { minimum_out: expected, ..swap }.instruction();
        assert_landed(send(&sandbox, &trader, &[exact]));
        assert_eq!(sandbox.balance(&swap.trader, &ETH).unwrap(), expected);
        assert_eq!(sandbox.balance(&swap.trader, &USDC).unwrap(), 0);
    }
}

#[test]
fn an_added_token_2022_mint_trades_against_the_others() {
    let sandbox = frozen();
    let added = Token { mint: Pubkey::new_unique(), program: token_2022::ID };
    let listing = fuin_sandbox::Token::new(added.mint, 2, Usd(5_000_000));
    sandbox.add_token(&fuin_sandbox::Token { program: added.program, ..listing }).unwrap();

    let trader = wallet(&sandbox);
    let swap = order(&sandbox, &trader, 100_000_000, classic(JUP), added);
    assert_landed(send(&sandbox, &trader, &[swap.instruction()]));
    assert_eq!(sandbox.balance(&swap.trader, &added.mint).unwrap(), 999);
}

#[test]
fn anyone_can_make_a_pool_but_not_draw_on_anothers() {
    let sandbox = frozen();
    let trader = wallet(&sandbox);
    let (usdc, jup) = (classic(USDC), classic(JUP));
    let steep = create_pool(trader.pubkey(), usdc, jup, 10_000);
    assert_eq!(failure(send(&sandbox, &trader, &steep)), custom(2, AmmError::FeeTooHigh));
    assert_landed(send(&sandbox, &trader, &create_pool(trader.pubkey(), usdc, jup, 0)));

    let (pool, _) = find_pool(&trader.pubkey(), &USDC, &JUP);
    sandbox.fund(&pool, &USDC, 1_000).unwrap();
    sandbox.fund(&pool, &JUP, 1_000).unwrap();
    let swap = Swap { pool, ..order(&sandbox, &trader, 1_000, usdc, jup) };

    let mut mixed = swap.instruction();
    let paying = mixed.accounts.iter_mut().find(|meta| meta.pubkey == reserve(&pool, &jup));
    paying.unwrap().pubkey = reserve(&house_pool(&USDC, &JUP), &jup);
    assert_eq!(failure(send(&sandbox, &trader, &[mixed])), custom(0, AmmError::WrongReserves));

    assert_landed(send(&sandbox, &trader, &[swap.instruction()]));
    assert_eq!(sandbox.balance(&swap.trader, &JUP).unwrap(), 500);
}
