//! What a page asks for from outside its site: listed, forbidden, or answered with a local copy.

use muster_inspector::{LocalCopy, Outside, advice::Next};

use crate::*;

const ORNAMENTS: &str = r#"<link rel=stylesheet href="https://fonts.invalid/quay.css">
    <img src="https://pictures.invalid/quay.png"><iframe src="https://maps.invalid/"></iframe>
    <script>
      navigator.sendBeacon("https://counter.invalid/beacon");
      fetch("https://counter.invalid/visit", { method: "POST" });
      new FontFace("Quay", "url(https://fonts.invalid/quay.woff2)").load();
      document.querySelector("img").decode();
    </script>"#;

#[tokio::test]
async fn what_is_blocked_is_listed_and_fails_only_a_page_that_must_be_self_contained() {
    let (page, plan) = (card_page(REVEAL, ORNAMENTS), reveals_the_card());
    let site = Site::snapshot(&page);

    for advised in by_plan_and_by_requirement(site, &plan).await {
        assert!(advised.proves(), "{}", advised.text());
        assert_eq!(advised.receipt.unwrap().requests.blocked_requests.len(), 6);
    }
    let quiet = card_page(REVEAL, "<img src='https://pictures.invalid/quay.png'>");
    let alone = Site::snapshot(&quiet).with_outside(&Outside::Forbidden);
    for advised in by_plan_and_by_requirement(alone, &plan).await {
        assert_eq!(advised.code(), Some("blocked_request"));
        assert!(
            matches!(advised.next, Some(Next::Repair { text, .. }) if text.contains("copy it into the site"))
        );
    }
}

#[tokio::test]
async fn a_blocked_image_does_not_stand_in_the_way_of_a_real_defect() {
    let page = card_page("", "<img src='https://pictures.invalid/quay.png'>");
    let [by_plan, by_requirement] =
        by_plan_and_by_requirement(Site::snapshot(&page), &reveals_the_card()).await;
    assert!(by_plan.failure().unwrap().starts_with("step 3 expected"));
    assert_eq!(by_requirement.code(), Some("no_change"));
}

const ON_A_CDN: &str = r#"<link rel=stylesheet href="https://cdn.invalid/look?v=2">
    <script crossorigin src="https://cdn.invalid/ui@18.2/ui.js"></script>
    <script type=module>
      import { words } from "https://cdn.invalid/words.mjs";
      draw(words, await (await fetch("https://cdn.invalid/bill.json", { credentials: "include", headers: { Key: 1 } })).json());
    </script>"#;

fn copy(address: &str, file_name: &str, content: &str) -> LocalCopy {
    let address = address.to_owned().try_into().unwrap();
    LocalCopy { address, file_name: file_name.into(), content: content.as_bytes().into() }
}

#[tokio::test]
async fn a_page_on_a_cdn_blames_its_blocked_script_first_and_works_with_local_copies() {
    let (page, plan) = (page(ON_A_CDN), reveals_the_card());
    let draw = r#"function draw(words, [act]) {
        document.body.innerHTML = `<button onclick="card.className = ''">${words}</button><h2 id=card class=off>${act}</h2>`
    }"#;
    let copies = Outside::Tolerated(vec![
        copy("https://cdn.invalid/look", "look", ".off { display: none }"),
        copy("https://cdn.invalid/ui@*/ui.js", "ui.txt", draw),
        copy("https://cdn.invalid/*.mjs", "words.mjs", "export const words = 'Show encore'"),
        copy("https://cdn.invalid/*", "bill.json", r#"["Late set"]"#),
    ]);

    for advised in by_plan_and_by_requirement(Site::snapshot(&page), &plan).await {
        let failure = advised.failure().unwrap();
        let cause = "the script https://cdn.invalid/ui@18.2/ui.js and 2 more were blocked, which may be why";
        assert!(failure.starts_with(cause), "{failure}");
        assert!(advised.text().contains("change nothing else"), "{}", advised.text());
    }
    for advised in
        by_plan_and_by_requirement(Site::snapshot(&page).with_outside(&copies), &plan).await
    {
        assert!(advised.proves(), "{}", advised.text());
        let requests = advised.receipt.unwrap().requests;
        assert_eq!((requests.blocked_requests.len(), requests.local_copies.len()), (0, 4));
    }
}

#[tokio::test]
async fn a_copy_that_the_page_refuses_for_its_hash_is_named_as_the_cause() {
    let hash = "A".repeat(43);
    let page = page(&format!(
        "<script crossorigin integrity='sha256-{hash}=' src='https://cdn.invalid/ui.js'></script>"
    ));
    let copies = Outside::Tolerated(vec![copy(
        "https://cdn.invalid/*",
        "ui.js",
        "document.write('<h1>Hi</h1>')",
    )]);

    let receipt = receipt_at(Site::snapshot(&page).with_outside(&copies), &sees("h1")).await;

    let failure = receipt.failure().unwrap();
    assert!(
        failure.starts_with("the script https://cdn.invalid/ui.js (its local copy fails"),
        "{failure}"
    );
}

#[tokio::test]
async fn blocked_data_is_named_first_and_excuses_only_the_error_that_it_causes() {
    let page = page("<script>fetch('https://api.invalid/bill'); new Image().decode()</script>");
    let receipt = receipt(&page, &sees("h1")).await;

    assert!(
        receipt
            .failure()
            .unwrap()
            .starts_with("the request for https://api.invalid/bill was blocked")
    );
    assert_eq!(
        receipt.page_errors.unwrap().messages,
        ["EncodingError: The source image cannot be decoded."]
    );
}

#[tokio::test]
async fn a_click_that_leads_away_proves_nothing_and_gets_no_local_copy() {
    let page = card_page(&format!("{REVEAL}; location = 'https://cdn.invalid/away'"), "");
    let copies = Outside::Tolerated(vec![copy("https://cdn.invalid/*", "a.html", "<h1>Away</h1>")]);
    let site = Site::snapshot(&page).with_outside(&copies);

    for advised in by_plan_and_by_requirement(site, &reveals_the_card()).await {
        assert_eq!(advised.code(), Some("blocked_request"));
        assert!(advised.failure().unwrap().starts_with("the page tried to leave for"));
        assert_eq!(
            advised.receipt.unwrap().requests.blocked_requests,
            ["https://cdn.invalid/away"]
        );
    }
}
