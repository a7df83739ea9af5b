//! The ways in which pages hide and show a card, each in a working and a broken form.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use muster_inspector::Page;
use serde::Deserialize;

use crate::*;

const VIEWPORT: Viewport = Viewport { width: 480, height: 400 };
const BUTTON: &str =
    r#"<button id=show onclick="document.body.classList.toggle('on')">Show encore</button>"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Way {
    html: String,
    mistake: (String, String),
    shows: Option<String>,
    stays: Option<String>,
}

struct Form {
    name: String,
    html: String,
    /// The failure's code, the index of its step in a plan, and some words of its reason.
    defect: Option<(&'static str, usize, String)>,
}

fn forms() -> Vec<Form> {
    let ways: BTreeMap<String, Way> =
        toml::from_str(include_str!("visibility/pages.toml")).unwrap();
    assert!(ways.len() >= 40);
    let whole = |html: &str| {
        let button = if html.contains("Show encore") { "" } else { BUTTON };
        format!("<h1>Quay concerts</h1>{button}{html}")
            .replace("CARD", "<article id=late>TEXT</article>")
            .replace("TEXT", "<h2>Late set</h2><p>Doors at eleven.</p>")
    };
    let both = ways.into_iter().flat_map(|(name, Way { html, mistake, shows, stays })| {
        assert_eq!(html.matches(&mistake.0).count(), 1, "{name}");
        let defect = shows.map(|words| ("visible_at_load", 0, words));
        let defect = defect.xor(stays.map(|words| ("no_change", 2, words)));
        let broken = whole(&html.replace(&mistake.0, &mistake.1));
        [
            Form { name: format!("{name}, broken"), html: broken, defect: Some(defect.unwrap()) },
            Form { name, html: whole(&html), defect: None },
        ]
    });
    both.collect()
}

/// `judge` says what is wrong with Muster's answer for a form, if anything is.
async fn assert_each(judge: impl AsyncFn(&Inspector, &Form) -> Option<String>) {
    // Most of the time goes in waiting for what stays hidden, so more pages are open than one allows.
    let (forms, other) = (forms(), Inspector::new());
    let judge = &judge;
    let judged = forms.iter().zip([inspector(), &other].into_iter().cycle()).map(
        |(form, inspector)| async move {
            judge(inspector, form).await.map(|wrong| format!("{}: {wrong}", form.name))
        },
    );
    let in_turn = stream::iter(judged).buffer_unordered(2 * Inspector::MAX_CONCURRENT_CHECKS);
    let wrong = Vec::from_iter(in_turn.collect::<Vec<_>>().await.into_iter().flatten());
    other.close().await;
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn the_requirement_alone_tells_each_working_page_from_its_broken_form() {
    let requirement = encore();
    assert_each(async |inspector, Form { html, defect, .. }| {
        let site = page(html);
        let verified =
            inspector.verify(Site::snapshot(&site), &requirement, VIEWPORT).await.unwrap();
        (verified.code() != defect.as_ref().map(|it| it.0)).then(|| verified.text())
    })
    .await;
}

/// One test for both, since most of its time goes in loading the pages.
#[tokio::test]
async fn a_plan_is_right_about_each_page_and_hidden_means_that_no_screenshot_shows_its_paint() {
    let steps = [hidden(css("#late")), click(css("#show")), visible(css("#late"))];
    assert_each(async |inspector, Form { html, defect, .. }| {
        let site = page(&format!("<script>{}</script>{html}", include_str!("visibility/paint.js")));
        let mut page = inspector.open(Site::snapshot(&site), VIEWPORT).await.unwrap();
        for (index, step) in steps.iter().enumerate() {
            let taken = page.take(step).await.unwrap();
            let failure = taken.failure().map(|failure| page.requests().explaining(failure));
            let expected = defect.as_ref().filter(|defect| defect.1 == index);
            match (&failure, expected) {
                (None, None) => {}
                (Some(failure), Some((.., words))) if failure.contains(words) => {}
                _ => return failure.or(Some(format!("step {} passed", index + 1))),
            }

            let is_visible = taken.before.unwrap().element.unwrap().visible;
            if step.action().is_assertion() && has_paint(&mut page).await != is_visible {
                return Some(format!("visible is {is_visible}, and the pixels say otherwise"));
            }
            if failure.is_some() {
                break;
            }
        }
        None
    })
    .await;
}

/// Whether the card's paint is in a screenshot at any place that a person can scroll to.
async fn has_paint(page: &mut Page) -> bool {
    let press = async |page: &mut Page, key: &str| {
        assert!(page.take(&Step::Press { locator: None, key: key.into() }).await.unwrap().passed());
    };
    loop {
        press(page, "F3").await;
        let is_last = page.outline().await.unwrap().title == "end";
        let with = page.screenshot().await.unwrap().unwrap();
        press(page, "F2").await;
        if page.screenshot().await.unwrap().unwrap() != with {
            return true;
        }
        press(page, "F2").await;
        if is_last {
            return false;
        }
    }
}

#[tokio::test]
async fn a_box_that_opens_on_none_of_its_text_proves_no_requirement() {
    let page = page(&format!(
        "<style>#late {{ display: none; max-height: 0; padding-top: 1em; overflow: hidden; background: wheat }}
        .on #late {{ display: block }}</style>{BUTTON}<div id=late>Late set</div>"
    ));
    let verified = inspector().verify(Site::snapshot(&page), &encore(), VIEWPORT).await.unwrap();
    let failure = verified.failure().unwrap();
    assert!(failure.contains("none of its text (it has max-height: 0px and"), "{failure}");
}

#[tokio::test]
async fn a_box_whose_text_comes_late_or_is_for_screen_readers_proves_its_requirement() {
    let contents = [
        "<p style='animation: fade .3s .9s both'>Doors at eleven</p>",
        "<p style='position: absolute; width: 1px; height: 1px; overflow: hidden'>Loading</p>",
    ];
    join_all(contents.map(async |content| {
        let page = page(&format!(
            "<style>@keyframes fade {{ from {{ opacity: 0 }} }} body:not(.on) div {{ display: none }}</style>
            {BUTTON}<div id=late-set style='padding: 1em; background: wheat'>{content}</div>"
        ));
        let verified = inspector().verify(Site::snapshot(&page), &encore(), VIEWPORT).await.unwrap();
        assert_eq!(verified.failure(), None, "{content}");
    }))
    .await;
}

#[tokio::test]
async fn rarer_parts_of_a_page_are_seen_as_a_person_sees_them() {
    let filler = "<p style='height: 200vh'></p>";
    let fades_in = "<script>for (const it of document.querySelectorAll('[style*=opacity]'))
        new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && (it.style.opacity = 1)).observe(it)</script>";
    let cases = [
        ("<select size=2><option>Tea<option id=a>Coffee</select>".to_owned(), vec![reads("#a", "Coffee")]),
        (
            "<svg><defs><text id=a y=9>Draft</text></defs><line id=b x2=90 y1=9 y2=9 stroke=navy /></svg>".into(),
            vec![hidden(css("#a")), visible(css("#b"))],
        ),
        (
            "<p style='width: 9em; line-height: 1'><b id=a>Note:</b> <mark style='position: relative; padding: 4px 0'>doors open at eleven on the quay</mark>".into(),
            vec![visible(css("#a"))],
        ),
        ("<p id=a style='color: transparent; background-clip: text'>Ink</p>".into(), vec![hidden(css("#a"))]),
        (
            "<div style='height: 0; overflow: clip; overflow-clip-margin: 5em'><p id=a>Spilt</p></div>".into(),
            vec![visible(css("#a"))],
        ),
        (
            "<div style='display: flex; flex-wrap: wrap-reverse; height: 2em; overflow: auto'>
            <p style='width: 100%; height: 9em'>First</p><p id=a>Second</p></div>".into(),
            vec![visible(css("#a"))],
        ),
        (
            format!("<div id=a>Doors{filler}<p style='opacity: 0'>at eleven</p></div>{filler}<button style='opacity: 0'>Book</button>{fades_in}"),
            vec![reads("#a", "Doors at eleven"), click(css("button"))],
        ),
        (
            format!("<div onclick='onscroll = () => a.remove()'>Menu</div>{filler}<div style='display: grid'>
            <p style='grid-area: 1 / 1; background: wheat'>Under</p><p id=a style='grid-area: 1 / 1'>Over</p></div>"),
            vec![click(css("[onclick]")), visible(css("#a")), visible(css("#a"))],
        ),
    ];
    join_all(cases.map(async |(html, steps)| {
        assert_eq!(receipt(&page(&html), &plan(steps)).await.failure(), None, "{html}");
    }))
    .await;

    let no_doctype =
        format!("<style>html, body {{ overflow-x: hidden }}</style>{filler}<button>Book</button>");
    let clicked =
        receipt(&site(&[("index.html", &no_doctype)]), &plan([click(css("button"))])).await;
    assert_eq!(clicked.failure(), None);
}
