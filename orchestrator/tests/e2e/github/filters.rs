//! Which pull requests are run, and how polling finds them.

use super::shop::*;

#[test]
fn a_draft_or_a_label_keeps_a_pull_request_waiting_until_that_changes() {
    let shop =
        Shop::new(UNIT, &format!("{POLLING}\nlabels = ['fleet', 'gpu']\nskip_labels = ['wip']"));
    let heads = ["draft", "bare", "skipped"].map(|name| shop.noting(name));
    let [draft, bare, skipped] = [
        Pull { is_draft: true, labels: vec!["fleet"], ..Pull::of(&heads[0]) },
        Pull { labels: vec!["docs"], ..Pull::of(&heads[1]) },
        Pull { labels: vec!["fleet", "wip"], ..Pull::of(&heads[2]) },
    ]
    .map(|pull| shop.github.open(pull));
    let server = shop.serve();
    [draft, bare, skipped].iter().for_each(|number| _ = server.expect_state(*number, "ignored"));
    shop.settle();
    assert_eq!((shop.rounds(), shop.github.count("POST")), (0, 0));

    shop.github.change(draft, |pull| pull.is_draft = false);
    shop.expect_statuses(&heads[0], "pending success");
    shop.github.change(bare, |pull| pull.labels.push("gpu"));
    shop.expect_statuses(&heads[1], "pending success");
    shop.github.comment(skipped, WRITER, "/muster run");
    shop.expect_statuses(&heads[2], "pending success");

    shop.github.change(draft, |pull| (pull.title, pull.labels) = ("New".into(), vec!["gpu"]));
    shop.settle();
    assert_eq!(shop.project.notes("ran"), ["draft", "bare", "skipped"]);

    let (running, unready) = (shop.holding("unit"), shop.noting("unready"));
    shop.github.push(draft, &running);
    shop.expect_comment(draft, &[&running[..7]]);
    shop.github.change(draft, |pull| pull.is_draft = true);
    shop.github.push(draft, &unready);
    shop.expect_statuses(&running, "pending error");
    shop.expect_comment(draft, &["has no verdict"]);
    assert!(shop.github.statuses(&unready).is_empty());
}

#[test]
fn a_change_outside_the_paths_is_green_without_a_round() {
    let keys = "drafts = true\npaths = ['src/**', '!**/*.md', 'src/prompt.md']";
    let shop = Shop::new(UNIT, &format!("{POLLING}\n{keys}"));
    shop.move_main(&[("src/cart.js", "A cart"), ("src/menu.js", "A menu")]);
    shop.github.set_ref("refs/heads/release", "main");
    let notes = shop.commit(&[("src/notes.md", ""), ("logo.svg", "")]);
    let prompt = shop.commit(&[("src/prompt.md", "")]);
    shop.commit(&[]);
    shop.project.git(&["mv", "src/cart.js", "cart.md"]);
    let moved_out = shop.project.commit(&[]);
    // What the base has changed since is not the pull request's doing.
    shop.move_main(&[("src/till.js", "")]);
    let server = shop.serve();

    let number = shop.github.open(Pull { is_draft: true, ..Pull::of(&notes) });
    shop.expect_statuses(&notes, "success");
    server.expect_state(number, "unaffected");
    assert_eq!(shop.rounds(), 0);

    for head in [&prompt, &moved_out] {
        shop.github.push(number, head);
        shop.expect_statuses(head, "pending success");
    }
    shop.github.change(number, |pull| pull.base = "release");
    shop.expect_statuses(&moved_out, "pending success pending success");
    assert_eq!(
        server.ended(3)["change"]["base"]["commit"],
        shop.project.git(&["rev-parse", "main~"])
    );
}

#[test]
fn polling_reads_every_page_and_costs_nothing_while_nothing_changes() {
    let shop = Shop::new(UNIT, POLLING);
    shop.github.limit_pages_to(2);
    let heads = ["a", "b", "c", "d", "e"].map(|name| shop.noting(name));
    let numbers =
        heads.each_ref().map(|head| shop.github.open(Pull { is_draft: true, ..Pull::of(head) }));
    let server = shop.serve();
    numbers.iter().for_each(|number| _ = server.expect_state(*number, "ignored"));
    shop.settle();

    let before = shop.github.requests().len();
    shop.settle();
    let idle = shop.github.requests().split_off(before);
    assert!(idle.iter().all(|request| request.ends_with(" 304")), "{idle:#?}");

    // The oldest is on the last page, and the first page stays as it was.
    shop.github.change(1, |pull| pull.is_draft = false);
    shop.expect_statuses(&heads[0], "pending success");

    drop(server);
    for body in ["One", "Two", "/muster run", "Three", "Four", "Five"] {
        shop.github.comment(2, WRITER, body);
    }
    shop.github.change(3, |pull| pull.is_closed = true);
    let server = shop.serve();
    shop.expect_statuses(&heads[1], "pending success");
    shop.settle();
    assert_eq!(shop.project.notes("ran"), ["a", "b"]);
    assert_eq!(server.pull_requests().len(), 4);
}
