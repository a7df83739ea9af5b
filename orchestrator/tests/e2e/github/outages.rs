//! Whatever fails, a status or a comment comes late at worst, and never twice.
//!
//! The stand-in itself fails a test in which a request comes during a rate limit.

use super::shop::*;

#[test]
fn rate_limits_are_waited_out_even_across_a_restart() {
    let shop = Shop::new(UNIT, POLLING);
    let head = shop.noting("limited");
    let number = shop.github.open(Pull::of(&head));
    shop.github.fail("GET /pulls", Fault::Exhausted { status: 429, seconds: 2 });
    shop.github.fail("GET /collaborators", Fault::SlowDown { status: 403, seconds: 2 });
    shop.github.fail("POST /statuses", Fault::SlowDown { status: 429, seconds: 2 });
    let server = shop.serve();
    shop.expect_statuses(&head, "pending success");
    shop.expect_qualified(number, &[]);

    shop.github.fail("POST /statuses", Fault::Exhausted { status: 403, seconds: 8 });
    shop.github.comment(number, WRITER, "/muster run");
    eventually(|| (server.process.stderr().matches("rate limit").count() >= 4).then_some(()));
    server.ended(2);
    server.process.crash();
    let _server = shop.serve();

    shop.expect_statuses(&head, "pending success pending success");
    shop.settle();
    assert_eq!((shop.rounds(), shop.github.posted(number).len()), (2, 1));
}

#[test]
fn a_write_that_fails_before_or_after_it_took_effect_is_made_once() {
    let shop = Shop::new(UNIT, POLLING);
    shop.github.limit_pages_to(2);
    let head = shop.holding("unit");
    let number = shop.github.open(Pull::of(&head));
    for body in ["One", "Two", "Three"] {
        shop.github.comment(number, STRANGER, body);
    }
    for (request, fault) in [
        ("GET /pulls", Fault::Refuse(503)),
        ("GET /collaborators", Fault::Refuse(500)),
        ("POST /statuses", Fault::Refuse(502)),
        ("POST /statuses", Fault::RefuseAfterwards(504)),
        ("GET /commits", Fault::Refuse(500)),
        ("POST /issues", Fault::RefuseAfterwards(502)),
        ("PATCH", Fault::Refuse(500)),
    ] {
        shop.github.fail(request, fault);
    }
    let _server = shop.serve();
    shop.expect_comment(number, &[]);
    shop.project.release("unit");

    shop.expect_qualified(number, &[]);
    shop.settle();
    shop.github.wait_until_faults_are_spent();
    shop.expect_statuses(&head, "pending success");
    assert_eq!((shop.rounds(), shop.github.posted(number).len()), (1, 1));
}

#[test]
fn a_crash_in_the_middle_of_a_write_neither_loses_nor_doubles_it() {
    let shop = Shop::new(UNIT, POLLING);
    let head = shop.noting("fork");
    let number = shop.github.open(Pull::from_fork(&head));
    shop.github.fail("POST /statuses", Fault::HangAfterwards);
    shop.github.fail("POST /issues", Fault::HangAfterwards);

    let server = shop.serve();
    shop.expect_statuses(&head, "pending");
    server.process.crash();
    let server = shop.serve();
    shop.expect_comment(number, &["approve"]);
    server.process.crash();
    shop.github.comment(number, WRITER, &format!("/muster approve {head}"));
    let _server = shop.serve();

    shop.expect_qualified(number, &[]);
    shop.settle();
    shop.expect_statuses(&head, "pending pending success");
    assert_eq!((shop.rounds(), shop.github.posted(number).len()), (1, 1));
}

#[test]
fn of_two_coordinators_one_writes_and_the_other_takes_over() {
    let shop = Shop::new(
        "hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'sh test.sh' }]",
        &format!("{POLLING}\nwebhook_secret_env = 'HOOK_SECRET'"),
    );
    let first = shop.serve();
    shop.settle();
    let second = shop.serve();
    let _runner = shop.project.runner("tower", &second);
    let head = shop.holding("unit");
    let number = shop.github.open(Pull::of(&head));
    let opened = shop.github.pull_event("opened", number);
    opened.send(&first);
    opened.send(&second);
    shop.project.wait_until_held("unit", 1);
    shop.settle();

    first.process.crash();
    shop.project.release("unit");

    shop.expect_qualified(number, &[]);
    shop.settle();
    shop.expect_statuses(&head, "pending success");
    assert_eq!((shop.rounds(), shop.github.posted(number).len()), (1, 1));
}

#[test]
fn a_deleted_comment_is_made_anew_and_a_strangers_copy_is_left_alone() {
    let shop = Shop::new(UNIT, POLLING);
    let head = shop.holding("unit");
    let number = shop.github.open(Pull::of(&head));
    let _server = shop.serve();
    let first = shop.expect_comment(number, &[]);
    shop.drain();

    shop.github.comment(number, STRANGER, &first.body);
    shop.github.delete_comment(first.id);
    shop.github.fail("POST /issues", Fault::Refuse(502));
    shop.project.release("unit");

    shop.settle();
    shop.expect_qualified(number, &[]);
    assert_eq!(shop.github.posted(number).len(), 1);
}
