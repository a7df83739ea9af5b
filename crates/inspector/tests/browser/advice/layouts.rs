//! Pages whose layout, or whose own doings, could be mistaken for the answer.

use muster_protocol::browser::Viewport;

use super::*;

const CARD: &str = "<h2>Midnight concert</h2><p>Full.</p>";

/// Each `.card` below it fades in when it is scrolled to.
const FOLD: &str = "<style>.card { opacity: 0; transition: 0.2s } .card.in { opacity: 1 }</style>
    <script type=module>
      const fadeIn = (entries) => entries.forEach((it) => it.isIntersecting && it.target.classList.add('in'));
      document.querySelectorAll('.card').forEach((card) => new IntersectionObserver(fadeIn).observe(card));
    </script><h1 style='height: 3000px'>Events</h1>";

fn button(on_click: &str) -> String {
    format!(r#"<button onclick="{on_click}">Show sold out</button>"#)
}

/// Every page gets the defect beside it, or else a proof.
async fn assert_verdicts(starts: Starts, pages: &[(String, Option<&str>)]) {
    let requirement = asked(Some(starts));
    let wrong = join_all(pages.iter().map(async |(html, code)| {
        let site = page(html);
        let verified = inspector().verify(Site::snapshot(&site), &requirement, Viewport::default());
        let verified = verified.await.unwrap();
        (verified.code() != *code).then(|| format!("{html}\n  {}", verified.text()))
    }));
    let wrong: Vec<_> = wrong.await.into_iter().flatten().collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn a_wrapper_with_no_size_hides_its_item_only_if_it_clips() {
    let unhide = button("late.hidden = false");
    let folded = "<div id=fold style='height: 0; overflow: hidden'><h2>Sold out</h2>";
    let pages = [
        (button("late.showModal()") + &format!("<div><dialog id=late>{CARD}</dialog></div>"), None),
        (format!("{unhide}<div id=late hidden><div style='float: left'>{CARD}</div></div>"), None),
        (
            button("late.style.display = 'contents'")
                + &format!("<div id=late style='display: none'><div>{CARD}</div></div>"),
            None,
        ),
        (button("fold.style.height = 'auto'") + &format!("{folded}<article>{CARD}"), None),
        (format!("{unhide}{folded}<article id=late hidden>{CARD}"), Some("no_change")),
    ];
    assert_verdicts(Starts::Hidden, &pages).await;
}

#[tokio::test]
async fn an_item_that_shows_once_it_is_scrolled_to_is_visible() {
    let unhide = button("late.hidden = false");
    let lazy = "<h1 style='height: 9000px'>Events</h1><div style='content-visibility: auto'>";
    let pages = [
        (format!("{unhide}{FOLD}<div class=card id=late hidden>{CARD}</div>"), None),
        (format!("{unhide}{lazy}<h2>All</h2><article id=late hidden>{CARD}"), None),
        (format!("{FOLD}<div class=card>{CARD}</div>{}", button("")), Some("visible_at_load")),
    ];
    assert_verdicts(Starts::Hidden, &pages).await;
}

#[tokio::test]
async fn an_item_that_a_timer_reveals_is_not_the_work_of_a_dead_button() {
    let timer = "<script>setTimeout(() => late.hidden = false, 1500)</script>";
    let html = format!("{}<article id=late hidden>{CARD}</article>{timer}", button(""));
    assert_verdicts(Starts::Hidden, &[(html, Some("visible_at_load"))]).await;
}

#[tokio::test]
async fn a_label_stands_for_its_hidden_checkbox() {
    let html = format!(
        "<style>input, article {{ display: none }} :checked ~ article {{ display: block }}</style>
        <input type=checkbox id=all><label for=all>Show sold out</label><article>{CARD}</article>"
    );
    assert_verdicts(Starts::Hidden, &[(html, None)]).await;
}

#[tokio::test]
async fn an_item_that_is_taken_out_is_not_mistaken_for_the_next_in_its_list() {
    let list = format!("<ul id=list><li>{CARD}<li><h2>Dawn jazz</h2></ul>");
    let pages = [
        (button("list.firstChild.remove()") + &list, None),
        (button("list.firstChild.innerHTML = '<h2>Noon</h2>'") + &list, Some("unsteady")),
    ];
    assert_verdicts(Starts::Visible, &pages).await;
}

#[tokio::test]
async fn leaving_the_page_does_not_hide_its_item() {
    let site = page(&format!("<a href=absent.html>Show sold out</a><div id=late>{CARD}</div>"));
    let session = Session::new(Some(asked(Some(Starts::Visible))));
    let late = || css("#late, html:not(:has(#late)) > head");

    let advised = session.send(&site, [visible(late()), click(css("a")), hidden(late())]).await;

    repair(&advised, "only leaves the page, for \"/absent.html\"");
}
