//! Caps that follow the calendar, two at a time, and the daily approval threshold.

use fuin::FuinError::*;
use fuin::state::{PERIOD_MONTH, PERIOD_WEEK, period_end};
use fuin_tests::world::*;
use jiff::civil::{Date, Weekday, date};

use crate::approvals::to_shop;

fn midnight(day: Date) -> i64 {
    day.duration_since(date(1970, 1, 1)).as_secs()
}

#[test]
fn weeks_and_months_end_where_the_calendar_says_through_2400() {
    let mut day = date(1970, 1, 1);
    while day.year() <= 2400 {
        let month_end = midnight(day.last_of_month().tomorrow().unwrap());
        let week_end = midnight(day.nth_weekday(1, Weekday::Monday).unwrap());
        for time in [midnight(day), midnight(day) + 86_399] {
            assert_eq!(period_end(time, PERIOD_MONTH), month_end, "{day}");
            assert_eq!(period_end(time, PERIOD_WEEK), week_end, "{day}");
        }
        day = day.tomorrow().unwrap();
    }
}

#[test]
fn a_monthly_cap_resets_on_the_first_and_no_sooner() {
    let world = World::new();
    assert_eq!(START, midnight(date(2027, 1, 16)));
    let agent = world.root(usd(100)).per_month(usd(10)).sign();

    agent.send(usdc(10), world.shop()).assert_ok();
    world.warp(16 * DAY - SECOND);
    let message = agent.send(usdc(1), world.shop()).assert_refused(DailyLimitExceeded);
    world.warp(SECOND);
    agent.send(usdc(10), world.shop()).assert_ok();

    assert!(message.contains("monthly cap") && message.contains("00:00 UTC (in 1s)"), "{message}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(20));
}

#[test]
fn two_caps_both_bind_and_the_refusal_names_the_one_that_does() {
    let world = World::new();
    // It is Saturday.
    let agent = world.root(usd(100)).per_day(usd(10)).per_week(usd(15)).sign();

    agent.send(usdc(10), world.shop()).assert_ok();
    let daily = agent.send(usdc(1), world.shop()).assert_refused(DailyLimitExceeded);
    world.warp(DAY);
    let weekly = agent.send(usdc(6), world.shop()).assert_refused(DailyLimitExceeded);
    agent.send(usdc(5), world.shop()).assert_ok();
    world.warp(DAY);
    agent.send(usdc(10), world.shop()).assert_ok();

    assert!(daily.contains("daily cap") && weekly.contains("weekly cap"), "{daily}\n{weekly}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(25));
}

#[test]
fn a_child_may_have_another_period_and_its_parents_still_binds() {
    let world = World::new();
    let parent = world.root(usd(100)).per_month(usd(15)).sign();
    let child = parent.child(usd(50)).per_day(usd(10)).per_week(usd(40)).derive();
    parent.child(usd(1)).per_month(usd(16)).attempt().assert_refused(ChildCapTooWide);

    child.send(usdc(10), world.shop()).assert_ok();
    world.warp(DAY);
    let message = child.send(usdc(6), world.shop()).assert_refused(DailyLimitExceeded);

    assert!(message.contains("monthly cap") && message.contains("parent"), "{message}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(10));
}

#[test]
fn adding_a_second_cap_keeps_what_the_first_has_counted() {
    let world = World::new();
    let agent = world.root(usd(100)).per_month(usd(10)).sign();
    agent.send(usdc(8), world.shop()).assert_ok();

    agent.update(|it| it.per_day = Some(usd(5))).assert_ok();
    agent.send(usdc(3), world.shop()).assert_refused(DailyLimitExceeded);
    let third = agent.update(|it| it.per_week = Some(usd(7))).assert_failed("unsent");

    assert!(third.contains("at most two period caps"), "{third}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(8));
}

#[test]
fn splitting_a_payment_does_not_get_past_the_daily_threshold() {
    let world = World::new();
    let root = world.root(usd(500)).with(|it| it.approve_above_daily = Some(usd(50))).sign();
    let child = root.child(usd(300)).derive();

    root.send(usdc(30), world.shop()).assert_ok();
    let message = child.send(usdc(21), world.shop()).assert_refused(RequiresGuardianCosign);
    world.approve(child.ask(to_shop(&world, usdc(100)))).assert_ok();
    child.send(usdc(100), world.shop()).assert_ok();
    // What was approved does not count.
    child.send(usdc(20), world.shop()).assert_ok();
    root.send(usdc(1), world.shop()).assert_refused(RequiresGuardianCosign);
    world.warp(DAY);
    root.send(usdc(50), world.shop()).assert_ok();

    assert!(message.contains("$20.00 of $50.00 is left"), "{message}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(200));
}
