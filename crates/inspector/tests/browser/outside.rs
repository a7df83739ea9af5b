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
      draw(words, await (await fetch("https://cdn.invalid/bill.json")).json());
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
async fn a_local_copy_never_becomes_a_document() {
    let page = page("<h1>Home</h1><a href='https://cdn.invalid/away'>Away</a>");
    let copies = Outside::Tolerated(vec![copy("https://cdn.invalid/*", "a.html", "<h1>Away</h1>")]);
    let plan = plan([click(css("a")), reads("h1", "Home")]);

    let receipt = receipt_at(Site::snapshot(&page).with_outside(&copies), &plan).await;

    assert_eq!(receipt.failure(), None);
    assert_eq!(receipt.requests.blocked_requests, ["https://cdn.invalid/away"]);
}
