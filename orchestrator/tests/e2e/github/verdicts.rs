//! What a pull request's status and comment say of its round.

use super::shop::*;
use crate::costs::{GATE, PRICED};

const CHAIN: &str = "
    scenarios = [
        { name = 'create', run = 'test ! -e create.bug' },
        { name = 'edit', continues = 'create', run = 'true' },
        { name = 'recall', continues = 'edit', run = 'true' },
        { name = 'legacy', run = 'test ! -e legacy.bug' },
    ]
";

#[test]
fn a_good_change_is_green_and_a_bad_one_red_in_one_comment_that_is_edited() {
    let shop =
        Shop::new(&format!("hosts.tower = {{}}{CHAIN}"), &format!("{POLLING}\ncontext = 'fleet'"));
    let server = shop.serve();
    let _runner = shop.project.runner("tower", &server);
    let good = shop.commit(&[("feature", "")]);
    let number = shop.github.open(Pull::of(&good));

    let status = shop.expect_statuses(&good, "pending success");
    assert_eq!(status.context, "fleet");
    assert_eq!(status.target_url.unwrap(), "https://ci.example/rounds/1");
    let first = shop.expect_qualified(number, &[&good[..7], "https://ci.example/rounds/1"]);
    assert!(first.body.starts_with("<!-- muster"));
    let listed = server.expect_state(number, "judged");
    assert_eq!(
        ["title", "author", "head", "base", "verdict"].map(|field| word(&listed[field])),
        ["Mend the shop", WRITER, &good, "main", "qualified"]
    );

    let bad = shop.commit(&[("create.bug", "")]);
    shop.github.push(number, &bad);

    assert_says(&shop.expect_statuses(&bad, "pending failure").description.unwrap(), &["create"]);
    let second = shop.expect_comment(number, &["failed", &bad[..7]]);
    assert_says(
        &second.body,
        &["| edit | ↳ blocked after create", "| recall | ↳ blocked after create"],
    );
    assert_eq!((second.id, shop.github.posted(number).len()), (first.id, 1));
    shop.expect_statuses(&good, "pending success");
}

#[test]
fn a_change_that_passes_but_costs_more_of_a_gated_measure_is_red_with_the_ratio() {
    let shop = Shop::new(&format!("{GATE}\n{PRICED}"), POLLING);
    let _server = shop.serve();
    let dearer = shop.commit(&[("price", "200")]);
    let number = shop.github.open(Pull::of(&dearer));

    let status = shop.expect_statuses(&dearer, "pending failure");
    assert_says(&status.description.unwrap(), &["joules of unit rose"]);
    shop.expect_comment(number, &["**costlier**", "2 times its earlier level (95% interval 1."]);
}

#[test]
fn an_inherited_failure_does_not_block_but_what_it_hides_is_never_green() {
    let shop = Shop::new(&format!("hosts.here.local = true{CHAIN}"), POLLING);
    let [early, late] = ["early", "late"].map(|name| shop.commit(&[(name, "")]));
    let number = shop.github.open(Pull::of(&early));
    // Only the merge with the base's tip has this, since GitHub still names the old base.
    shop.move_main(&[("legacy.bug", "")]);
    let server = shop.serve();

    shop.expect_statuses(&early, "pending success");
    shop.expect_qualified(number, &["inherited", "legacy"]);

    let rounds = shop.rounds();
    shop.move_main(&[("create.bug", "")]);
    shop.settle();
    assert_eq!(shop.rounds(), rounds, "a move of the base starts nothing");
    shop.github.push(number, &late);

    shop.expect_statuses(&late, "pending error");
    shop.expect_comment(number, &["inconclusive", &late[..7]]);
    assert_eq!(server.expect_state(number, "judged")["verdict"], "inconclusive");
}

#[test]
fn a_conflict_with_the_base_is_red_and_one_with_another_pull_request_is_named() {
    let shop = Shop::new(UNIT, POLLING);
    let stale = shop.commit(&[("prices.txt", "stale")]);
    shop.move_main(&[("prices.txt", "new")]);
    shop.github.set_ref("refs/heads/release", "main");
    let [ours, rival, apart, elsewhere] =
        [("menu.txt", "ours"), ("menu.txt", "rival"), ("hours.txt", ""), ("menu.txt", "release")]
            .map(|file| shop.commit(&[file]));
    let conflicting = shop.github.open(Pull::of(&stale));
    let server = shop.serve();

    shop.expect_statuses(&stale, "failure");
    shop.expect_comment(conflicting, &["conflict", "prices.txt"]);
    server.expect_state(conflicting, "conflicting");
    assert_eq!(shop.rounds(), 0);

    let others = [
        Pull::from_fork(&rival),
        Pull::of(&apart),
        Pull { base: "release", ..Pull::of(&elsewhere) },
    ];
    let others = others.map(|pull| shop.github.open(Pull { is_draft: true, ..pull }));
    let number = shop.github.open(Pull::of(&ours));

    shop.expect_statuses(&ours, "pending success");
    let comment = shop.expect_qualified(number, &[]).body;
    let is_named = |other: usize| comment.contains(&format!("#{other}"));
    assert_eq!(
        (others.map(is_named), is_named(conflicting)),
        ([true, false, false], false),
        "{comment}"
    );
    assert!(comment.contains("menu.txt") && !comment.contains("prices.txt"), "{comment}");
}

#[test]
fn a_head_that_shares_no_history_with_its_base_is_refused_and_not_tried_for_ever() {
    let shop = Shop::new(UNIT, POLLING);
    let orphan = shop.project.git(&["commit-tree", "-m", "Alone", "HEAD^{tree}"]);
    let number = shop.github.open(Pull::of(&orphan));
    let server = shop.serve();

    shop.expect_statuses(&orphan, "error");
    shop.expect_comment(number, &["cannot be run", "unrelated histories"]);
    assert!(server.expect_state(number, "refused")["reason"].is_null());
    assert_eq!(shop.rounds(), 0);
}
