//! Deliveries that come twice, late, out of order or forged.

use uuid::Uuid;

use super::shop::*;

/// Waits until the first poll is over, so that whatever follows is a delivery's doing.
fn hooked() -> (Shop, Server) {
    let shop = Shop::new(UNIT, HOOKED);
    let draft = shop.github.open(Pull { is_draft: true, ..Pull::of(&shop.noting("draft")) });
    // This must not put that poll off for an hour.
    shop.github.fail("GET /pulls", Fault::Refuse(503));
    let server = shop.serve();
    server.expect_state(draft, "ignored");
    (shop, server)
}

#[test]
fn pushes_in_any_order_of_delivery_end_with_a_status_on_the_head() {
    let (shop, server) = hooked();
    let (a, b, c) = (shop.holding("a"), shop.noting("b"), shop.noting("c"));
    let number = shop.github.open(Pull::of(&a));
    let push = |commit: &str| {
        shop.github.push(number, commit);
        shop.github.pull_event("synchronize", number)
    };

    let opened = shop.github.pull_event("opened", number);
    opened.send(&server);
    opened.send(&server);
    shop.project.wait_until_held("a", 1);
    shop.expect_statuses(&a, "pending");
    let looks = shop.github.count("GET /pulls/2");
    Delivery { id: Uuid::new_v4(), ..opened.clone() }.send(&server);
    eventually(|| (shop.github.count("GET /pulls/2") > looks).then_some(()));

    // Only a delivery tells of `b`: as the head, a look still under way could rightly run it.
    let to_c = push(&c);
    let to_b = Delivery { id: Uuid::new_v4(), body: to_c.body.replace(&c, &b), ..to_c.clone() }
        .signed_with(SECRET);
    for delivery in [to_c, to_b, opened] {
        delivery.send(&server);
    }

    shop.expect_statuses(&c, "pending success");
    shop.expect_statuses(&a, "pending error");
    Census::of(shop.project.holders("a")).assert_ended();
    assert_eq!(server.ended(1)["state"], "cancelled");
    assert!(!shop.expect_qualified(number, &[&c[..7]]).body.contains(&a[..7]));
    assert_eq!((shop.rounds(), shop.project.notes("ran")), (2, vec!["c".into()]));
    assert!(shop.github.statuses(&b).is_empty());

    shop.project.release("a");
    push(&a).form_encoded().send(&server);

    shop.expect_statuses(&a, "pending error pending success");
    shop.expect_qualified(number, &[&a[..7]]);
    assert_eq!((shop.rounds(), shop.github.posted(number).len()), (3, 1));
}

#[test]
fn only_a_signed_delivery_is_heard_and_only_github_is_believed() {
    let (shop, server) = hooked();
    let unheard = shop.github.open(Pull::of(&shop.noting("unheard")));
    let real = shop.github.pull_event("opened", unheard);
    let signed =
        |signature: Option<&str>| Delivery { signature: signature.map(Into::into), ..real.clone() };

    for forged in [
        signed(None),
        signed(Some("sha256=")),
        signed(Some("sha256=xyz")),
        signed(real.signature.as_ref().map(|whole| &whole[..39])),
        real.clone().signed_with("a guess"),
        Delivery { body: format!("{} ", real.body), ..real.clone() },
    ] {
        assert_eq!(forged.offer(&server).status, 401, "{:?}", forged.signature);
    }
    let with_body = |body: String| Delivery { body, ..real.clone() }.signed_with(SECRET);
    assert_eq!(with_body("{".into()).offer(&server).status, 400);
    with_body(real.body.replace("example/shop", "example/other")).send(&server);
    Delivery { event: "star", ..shop.github.ping() }.send(&server);
    shop.github.ping().send(&server);

    let fork = shop.noting("fork");
    let number = shop.github.open(Pull::from_fork(&fork));
    let approval = format!("/muster approve {fork}");
    let mut claim = shop.github.comment_event(shop.github.comment(number, STRANGER, &approval));
    claim.body = claim.body.replace(&format!("\"{STRANGER}\""), &format!("\"{ADMIN}\""));
    claim.signed_with(SECRET).send(&server);
    server.expect_state(number, "held");
    shop.expect_comment(number, &[&approval]);
    assert_eq!(shop.rounds(), 0);

    shop.github.comment_event(shop.github.comment(number, ADMIN, &approval)).send(&server);
    shop.expect_statuses(&fork, "pending pending success");
    assert_eq!(shop.project.notes("ran"), ["fork"]);

    shop.github.change(number, |pull| pull.is_closed = true);
    shop.github.pull_event("closed", number).send(&server);
    eventually(|| (server.pull_requests().len() == 1).then_some(()));
}

#[test]
fn a_delivery_that_was_answered_outlives_a_crash_and_a_ref_that_lags_is_waited_for() {
    let (shop, server) = hooked();
    let (old, new) = (shop.noting("old"), shop.noting("new"));
    let number = shop.github.open(Pull::of(&old));
    shop.github.change(number, |pull| pull.head.clone_from(&new));
    shop.github.pull_event("opened", number).send(&server);
    eventually(|| {
        server.pull_requests().iter().any(|pull| pull["reason"].is_string()).then_some(())
    });
    server.process.crash();

    shop.github.push(number, &new);
    let server = shop.serve();

    shop.expect_statuses(&new, "pending success");
    assert_eq!(shop.project.notes("ran"), ["new"]);
    assert!(server.expect_state(number, "judged")["reason"].is_null());
}
