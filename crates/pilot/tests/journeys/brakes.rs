//! Testers that get nowhere.

use muster_pilot::Decision::*;

use crate::{models::*, *};

#[tokio::test]
async fn a_tester_that_repeats_itself_is_stopped_and_fails() {
    let models = Models::new(clicks_until("Save", "Saved"), fair_pilot("Saved", &["Save"])).await;
    let report = models.run("<button>Save</button>").await;

    assert_ends(&report, Outcome::Failed, "no way on");
    assert_eq!(report.iterations, 3);
    assert_eq!(decisions(&report), [(Continue, false), (Fail, true)]);
    assert!(rejection(&report, 0).contains("no next step"));
}

#[tokio::test]
async fn an_assertion_that_keeps_passing_puts_off_no_review_and_the_reviews_end() {
    let models =
        Models::new(|_: &Request| assert_shown("Nightly"), fair_pilot("in progress", &["Launch"]))
            .await;
    let report = models.run(LAUNCH).await;

    assert_ends(&report, Outcome::Failed, "3 reviews with no change of state");
    assert_eq!(report.iterations, 9);
    assert!(models.tester.requests()[1].last().starts_with("Yes"));
}

#[tokio::test]
async fn going_back_and_forth_is_no_progress() {
    let toggle =
        "<button onclick='help.hidden = !help.hidden'>Help</button><p id=help hidden>Ask us";
    let models = Models::new(clicks_until("Help", "Sent"), fair_pilot("Sent", &[])).await;
    let report = models.run(toggle).await;

    assert_ends(&report, Outcome::Failed, "no way on");
    assert_eq!(report.iterations, 1 + 3);
}

#[tokio::test]
async fn a_page_that_always_changes_ends_at_thirty_iterations() {
    let endless = "<button onclick='count.textContent++'>More</button><p id=count>0";
    let models =
        Models::new(clicks_until("More", "The end"), fair_pilot("The end", &["More"])).await;
    let report = models.run(endless).await;

    assert_ends(&report, Outcome::Failed, "30 iterations");
    assert_eq!((report.iterations, report.reviews.len()), (30, 1));
}

#[tokio::test]
async fn a_page_that_never_rests_still_fails() {
    let ticking = "<p id=count>0</p><script>setInterval(() => count.textContent++, 50)</script>";
    let report = Models::new(|_: &Request| finish(), |_: &Request| fail()).await.run(ticking).await;
    assert_eq!(decisions(&report), [(Fail, false), (Fail, true)]);
}
