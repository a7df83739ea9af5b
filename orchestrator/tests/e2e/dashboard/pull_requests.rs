//! The page of pull requests and other changes, against the stand-in for GitHub.

use serde_json::{Value, json};

use crate::github::shop::*;

#[test]
fn trouble_with_github_is_told_for_as_long_as_it_lasts() {
    // From the third on, tries are half a minute apart.
    let refuse = |shop: &Shop, status| {
        (0..12).for_each(|_| shop.github.fail("GET /pulls?", Fault::Refuse(status)));
    };
    let locked_out = Shop::new(UNIT, POLLING);
    refuse(&locked_out, 401);
    let server = locked_out.serve();
    let browser = &mut server.browser();
    browser.open("/pull-requests");
    browser.sees("#trouble:has-text('401')");
    assert!(!browser.text("main").contains("None is open"));
    browser.audit("pull-requests-trouble");

    let shop = Shop::new(UNIT, POLLING);
    shop.github.fail("GET /pulls?", Fault::Refuse(502));
    let server = shop.serve();
    server.expect_state(shop.github.open(Pull::of(&shop.noting("one"))), "judged");
    let trouble = || server.get("/api/v1/pull-requests").json::<Value>()["trouble"].take();
    assert_eq!(trouble(), Value::Null);

    refuse(&shop, 500);
    eventually(|| trouble().as_str()?.contains("500").then_some(()));
    assert_says(server.get("/pull-requests").text(), &["This list may be out of date", "pull-1"]);
}

#[test]
fn a_rerun_counts_for_its_pull_request_and_keeps_its_names() {
    for is_checkout in [false, true] {
        let shop = Shop::new(UNIT, POLLING);
        let head = shop.commit(&[("test.sh", "test -e $TMPDIR/mended")]);
        let number = shop.github.open(Pull::of(&head));
        if is_checkout {
            // One that has never seen the pull request's commit.
            shop.project.git(&[
                "clone",
                "--no-local",
                "--single-branch",
                "--branch=main",
                ".",
                "../own",
            ]);
            shop.configure(UNIT, POLLING, "own");
        }
        let server = shop.serve();
        shop.expect_statuses(&head, "pending failure");
        shop.project.write("tmp/mended", "");

        let rerun = server.rerun(1);

        shop.expect_statuses(&head, "pending failure pending success");
        let pull = server.expect_state(number, "judged");
        assert_eq!((&pull["round"], &pull["verdict"]), (&json!(rerun), &json!("qualified")));
        assert_eq!(server.ended(rerun)["change"], server.ended(1)["change"]);
    }
}

#[test]
fn a_rerun_for_a_head_that_has_been_replaced_does_not_count() {
    let shop = Shop::new(UNIT, POLLING);
    let (old, new) = (shop.noting("old"), shop.commit(&[("test.sh", "false")]));
    let number = shop.github.open(Pull::of(&old));
    let server = shop.serve();
    shop.expect_statuses(&old, "pending success");
    shop.github.push(number, &new);
    shop.expect_statuses(&new, "pending failure");

    assert_eq!(server.ended(server.rerun(1))["verdict"], "qualified");

    shop.settle();
    // As if it had been offered just before the push was seen.
    shop.project.sql("update pull_requests set rerun = (select max(number) from rounds), look_at = now() returning title");
    eventually(|| shop.project.sql("select title from pull_requests where rerun is null").pop());
    shop.settle();
    shop.expect_statuses(&new, "pending failure");
    assert_eq!(server.expect_state(number, "judged")["verdict"], "failed");
}

#[test]
fn every_change_has_its_names_and_its_state_in_words() {
    let shop = Shop::new(UNIT, &format!("{POLLING}\nskip_labels = ['wip']"));
    let clashing = shop.commit(&[("test.sh", "echo theirs")]);
    let (draft, labelled) = (shop.noting("draft"), shop.noting("labelled"));
    let sound = shop.commit(&[("notes.md", "")]);
    shop.move_main(&[("test.sh", "echo ours")]);
    shop.github.set_ref("refs/heads/clash", &clashing);
    shop.github.set_ref("refs/heads/fix-sums", &sound);
    shop.github.open(Pull::of(&clashing));
    shop.github.open(Pull { is_draft: true, ..Pull::of(&draft) });
    shop.github.open(Pull { labels: vec!["WIP"], ..Pull::of(&labelled) });
    let server = shop.serve();
    document(&mut shop.muster(&["qualify", "fix-sums"]), QUALIFIED);
    document(&mut shop.muster(&["qualify", "clash"]), FAILED);
    let browser = &mut server.browser();

    browser.open("/pull-requests");

    browser.sees("#pull-1:has-text('conflicting'):has-text('conflict in test.sh')");
    browser.sees("#pull-2:has-text('ignored'):has-text('It is a draft')");
    browser.sees("#pull-3:has-text('ignored'):has-text('It has the label wip')");
    assert_says(
        &browser.text("#changes li"),
        &["clash does not merge into main", "conflicting", "test.sh"],
    );
    assert_says(
        &browser.text("#changes li + li"),
        &[&format!("fix-sums ({sound:.7}) merged into main"), "qualified"],
    );
    browser.audit("pull-requests-explained");

    shop.github.set_ref("refs/heads/clash", &sound);
    document(&mut shop.muster(&["qualify", "clash"]), QUALIFIED);
    assert!(!server.get("/pull-requests").text().contains("clash does not merge"));
}
