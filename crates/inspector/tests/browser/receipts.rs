//! What a receipt says of the page, and which screenshots come with it.

use muster_inspector::{Screenshot, Status};

use crate::*;

#[tokio::test]
async fn the_controls_at_load_are_listed_with_the_source_of_each_name() {
    let page = page(
        r#"<button style="text-transform: uppercase" onclick="this.remove()">Buy now</button>
        <a href="/" aria-label="Close" hidden>×</a><input type="submit" value="Send">"#,
    );

    let receipt = receipt(&page, &plan([click(css("button"))])).await;
    assert_eq!(
        json!(receipt)["controls"],
        json!({"count": 3, "items": [
            {"role": "button", "name": "Buy now", "visible": true, "source": "content"},
            {"role": "link", "name": "Close", "visible": false, "source": "aria-label", "text": "×"},
            {"role": "button", "name": "Send", "visible": true, "source": "value"},
        ]})
    );
}

#[tokio::test]
async fn a_receipt_sheds_details_to_keep_within_its_limit() {
    let page = page(
        r#"<h1>Hi</h1><script>
          const wide = "語".repeat(300);
          for (let n = 0; n < 99; n++) {
            document.write(`<button>${wide}</button><img src="http://a.invalid/${n}/${wide}">`);
            setTimeout(() => { throw Error(n + wide) });
          }
        </script>"#,
    );
    let mut steps = vec![visible(css(&format!("h1:not(.{})", "a".repeat(190)))); 63];
    steps.push(reads("button:first-of-type", "Hi"));

    let receipt = receipt(&page, &plan(steps)).await;

    assert!(json!(receipt).to_string().len() <= Receipt::MAX_BYTES);
    assert_eq!(
        (receipt.status, receipt.truncated, receipt.steps.len()),
        (Status::Failed, true, 64)
    );
    assert_eq!(receipt.controls.as_ref().unwrap().count, 99);
    assert!(!receipt.requests.blocked_requests.is_empty() && receipt.steps[63].before.is_some());
}

#[tokio::test]
async fn screenshots_are_taken_around_each_click_and_at_any_other_end() {
    let site = card_page(REVEAL, "");
    let around = ["step-01-before", "step-01-after"];

    for (steps, names) in [
        (vec![click(css("#show"))], around.to_vec()),
        (vec![click(css("#show")), click(css("#absent"))], [&around[..], &["end"]].concat()),
        (vec![hidden(css("#card"))], vec!["end"]),
    ] {
        let inspection = inspector().inspect(Site::snapshot(&site), &plan(steps)).await.unwrap();
        let taken: Vec<_> = inspection.screenshots.iter().map(Screenshot::name).collect();
        assert_eq!(taken, names);
    }
}
