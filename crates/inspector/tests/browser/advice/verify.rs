//! A requirement with no selectors, on the many pages that an agent might write for it.

use muster_protocol::browser::Viewport;

use super::*;

/// `$` in the handler finds an element, and the class `off` hides one.
fn written(body: &str, on_click: &str) -> Snapshot {
    page(&format!(
        r#"<style>.off {{ display: none }}</style>
        <script>const $ = (selector) => document.querySelector(selector)</script>
        <h1>Events</h1>{body}<button onclick="{on_click}">Show sold out</button>"#
    ))
}

async fn verify(site: &Snapshot, requirement: &Requirement) -> Advised {
    inspector().verify(Site::snapshot(site), requirement, Viewport::default()).await.unwrap()
}

fn target(advised: &Advised) -> String {
    let Some(Locator::Css(selector)) = advised.receipt.as_ref().unwrap().steps[0].locator() else {
        panic!("{}", advised.text())
    };
    selector.clone()
}

const UNHIDE: &str = "$('.off').classList.remove('off')";

#[tokio::test]
async fn the_item_is_found_however_it_is_written_and_hidden() {
    let requirement = asked(Some(Starts::Hidden));
    let cases = [
        (
            "<ul><li class=gig><h3>Dawn</h3><li class='gig late off'><h3>🎸 MIDNIGHT <i>Concert</i></h3></ul>",
            UNHIDE,
            ".gig.late",
        ),
        (
            "<div class=all><div class=gig><h2>Dawn</h2></div><div class='gig off'><h2>Midnight concert</h2></div></div>",
            UNHIDE,
            ".all > div:nth-of-type(2)",
        ),
        (
            "<style>.secret { visibility: hidden }</style><article class='late secret'><h2>Midnight concert (full)</h2><h3>Tickets</h3></article><ol><li>Midnight concert</ol>",
            "$('.secret').classList.remove('secret')",
            ".late",
        ),
        (
            "<p>Ask about the <b>Midnight concert</b>.</p><div data-gig=late class=off>Tonight: a midnight concert in the barn</div>",
            UNHIDE,
            "[data-gig=\"late\"]",
        ),
        (
            "<div id=midnightConcertCard class=off>The last act</div>",
            UNHIDE,
            "#midnightConcertCard",
        ),
        (
            "<div id=fold style='max-height: 0; overflow: hidden'><article><h2>Midnight concert</h2></article></div>",
            "fold.style.maxHeight = '9em'",
            "#fold",
        ),
        (
            "<section id=late style='opacity: 0; transition: 0.6s 0.3s'><h2>Midnight concert</h2></section>",
            "setTimeout(() => late.style.opacity = 1, 300)",
            "#late",
        ),
        (
            "<section id=full><h2>Sold out</h2><article id=a:b class=off><h2>Midnight concert</h2></article></section>",
            UNHIDE,
            "#a\\:b",
        ),
        (
            "<p>Midnight concert tickets are gone.</p><div id=list></div>",
            "list.innerHTML = '<article id=late><h2>Midnight concert</h2></article>'",
            "#late, html:not(:has(#late)) > head",
        ),
        (
            "<article class='late off'><h2>Midnight concert</h2></article><script>$('.late').id = 'n' + crypto.randomUUID()</script>",
            UNHIDE,
            ".late",
        ),
        (
            "<form class=off id=late><h2>Midnight concert</h2><input name=parentElement><input name=id></form>",
            UNHIDE,
            "#late",
        ),
    ];
    let wrong = join_all(cases.map(async |(body, on_click, expected)| {
        let advised = verify(&written(body, on_click), &requirement).await;
        (!advised.proves() || target(&advised) != expected)
            .then(|| format!("{body}\n  {}\n  {}", target(&advised), advised.text()))
    }));
    let wrong: Vec<_> = wrong.await.into_iter().flatten().collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn an_item_may_hold_its_control_or_share_its_words() {
    let dismiss = "A \"Dismiss\" button hides the cookie banner.";

    for (request, html) in [
        (
            dismiss,
            "<div class=cookie-banner><p>We track you.</p><button onclick='parentNode.hidden = true'>Dismiss</button></div>",
        ),
        (
            dismiss,
            "<aside>This site uses cookies. <button onclick='parentNode.remove()'>Dismiss</button></aside>",
        ),
        (
            "Clicking \"Show details\" toggles the details.",
            "<div id=details><button onclick=\"more.hidden = false; textContent = 'Less'\">Show details</button><p id=more hidden>At noon.</p></div>",
        ),
        (
            "A \"More\" button reveals the \"Encore\" text.",
            "<div><button>More</button></div><div><button onclick='e.hidden = false'>More</button><p id=e hidden>Encore</p></div>",
        ),
        (
            "A \"More\" control reveals \"Encore\".",
            "<details><summary>More</summary><p>Encore</p></details>",
        ),
    ] {
        let advised = verify(&page(html), &Requirement::from_request(request).unwrap()).await;
        assert!(advised.proves(), "{html}: {}", advised.text());
    }
}

#[tokio::test]
async fn each_way_of_being_broken_has_its_code_and_its_clause() {
    let requirement = asked(Some(Starts::Hidden));
    let edited =
        |on_click: &str, old: &str, new: &str| page(&events_html(on_click).replace(old, new));
    let both = format!("{SHOW_CARD}{SHOW_NOTE}");

    let cases = [
        (
            written("<p class=off>Later</p>", UNHIDE),
            "no_item",
            "nothing called \"Midnight concert\"",
        ),
        (
            written("<p class=off role=status>Midnight concert shown</p>", UNHIDE),
            "no_item",
            "at load or after the click",
        ),
        (
            edited(SHOW_CARD, "<button", "<a href=#>Home</a><button aria-label=Expand"),
            "no_control",
            "the nearest is named \"Expand\"",
        ),
        (edited(SHOW_CARD, "<button", "<button disabled"), "unclickable", "it is disabled"),
        (
            edited(&both, "card hidden", "card"),
            "visible_at_load",
            "(`#midnight-card`) is visible at load",
        ),
        (
            written(
                "<article id=late><h2 class=off>Midnight concert</h2><p>At twelve.</p></article>",
                UNHIDE,
            ),
            "visible_at_load",
            "`#late`",
        ),
        (events(SHOW_NOTE), "no_change", "(`#midnight-card`) hidden (it has display: none)"),
        (
            written(
                "<section class=off><p>Full</p><article hidden><h2>Midnight concert</h2></article></section>",
                UNHIDE,
            ),
            "no_change",
            "hidden attribute",
        ),
        (events("nothing()"), "page_error", "nothing is not defined"),
        (events("location.reload()"), "no_change", "leaves"),
    ];
    join_all(cases.map(async |(site, code, clause)| {
        let advised = verify(&site, &requirement).await;
        assert_eq!(advised.code(), Some(code), "{}", advised.text());
        assert!(advised.failure().unwrap().contains(clause), "{}", advised.text());
        assert!(matches!(advised.next, Some(Next::Repair { .. })));
    }))
    .await;

    let advised = verify(&events(TOGGLE_CARD), &asked(Some(Starts::Visible))).await;
    assert_eq!(advised.code(), Some("hidden_at_load"));
}
