//! Where Muster cannot look, it says so, and asks for no repair.

use muster_inspector::advice::Next;

use crate::*;

const WORKING: &str = "<button onclick='nextElementSibling.hidden = false'>Show encore</button><h2 hidden>Late set</h2>";

#[tokio::test]
async fn a_page_that_may_work_out_of_sight_is_undecided() {
    let closed = "Muster cannot look into the closed shadow root of `x-encore`";
    let cases = [
        (format!("<x-encore><template shadowrootmode=closed>{WORKING}</template></x-encore>"), closed),
        (
            format!(
                "<p>Ask about the Late set.</p><x-encore></x-encore><script>
                document.querySelector('x-encore').attachShadow({{ mode: 'closed' }}).innerHTML = `{WORKING}`</script>"
            ),
            closed,
        ),
        (
            "<button onclick='fold.className = `on`'>Show encore</button><x-encore id=fold><template shadowrootmode=closed>
            <style>div { height: 0; overflow: hidden } :host(.on) div { height: 2em; overflow: auto }</style><div><p style='height: 9em'></p><slot></slot></div></template>
            <h2>Late set</h2></x-encore>".to_owned(),
            "closed shadow root of `x-encore#fold`",
        ),
        (format!(r#"<iframe sandbox=allow-scripts srcdoc="{WORKING}"></iframe>"#), "into the frame `iframe`"),
        (
            "<button onclick='stage.getContext(`2d`).fillText(`Late set`, 9, 9)'>Show encore</button><canvas id=stage></canvas>".to_owned(),
            "into the canvas `canvas#stage`",
        ),
        (
            "<canvas style='position: fixed; inset: 0; width: 100%; height: 100%'></canvas>
            <div style='position: absolute; inset: 0'><button>Show encore</button></div>".to_owned(),
            "into the canvas",
        ),
        (WORKING.replace("onclick='", "onclick='prompt(`Name?`).trim(); "), "cannot answer the prompt \"Name?\""),
        (format!("<script>if (prompt(`Name?`)) document.write(`{WORKING}`)</script>"), "cannot answer the prompt"),
    ];
    join_all(cases.map(async |(html, doubt)| {
        for advised in
            by_plan_and_by_requirement(Site::snapshot(&page(&html)), &reveals_the_card()).await
        {
            let text = advised.text();
            assert!(
                advised.is_undecided() && advised.failure().unwrap().contains(doubt),
                "{html}: {text}"
            );
            assert!(
                matches!(advised.next, Some(Next::Answer { .. })) && text.contains("do not change")
            );
            assert_eq!(
                (advised.code(), &json!(advised)["errorCode"]),
                (Some("cannot_look"), &json!("cannot_look"))
            );
        }
    }))
    .await;
}

#[tokio::test]
async fn a_blind_spot_excuses_no_defect_that_is_in_plain_sight() {
    let confetti = "<canvas style='position: fixed; pointer-events: none'></canvas>";
    let cases = [
        (
            card_page(
                "",
                "<canvas></canvas><x-clock><template shadowrootmode=closed>12:00</template></x-clock>",
            ),
            "no_change",
        ),
        (
            page(&format!("<button>Show encore</button><input><video controls></video>{confetti}")),
            "no_item",
        ),
        (
            page(&format!(
                "<canvas style='position: fixed; inset: 0; width: 100%; height: 100%'></canvas>
                <main style='position: relative; height: 99vh'>{}<button>Show encore</button></main>",
                "<p>Concerts on the quay, all summer.</p>".repeat(4),
            )),
            "no_item",
        ),
        (page("<button onclick='draw()'>Show encore</button><canvas></canvas>"), "page_error"),
    ];
    join_all(cases.map(async |(site, code)| {
        let both = by_plan_and_by_requirement(Site::snapshot(&site), &reveals_the_card()).await;
        assert_eq!(both[1].code(), Some(code));
        // A plan that stops before the click has not seen the error.
        for advised in both.into_iter().skip(usize::from(code == "page_error")) {
            assert!(
                !advised.is_undecided() && !advised.text().contains("Muster cannot"),
                "{}",
                advised.text()
            );
        }
    }))
    .await;
}

#[tokio::test]
async fn a_selector_can_match_nothing_on_a_canvas_so_its_step_has_failed() {
    let (page, plan) = (page("<canvas></canvas>"), sees("#score"));
    let advised =
        inspector().advise_on(Site::snapshot(&page), &plan, Caller::default()).await.unwrap();

    assert_eq!((advised.code(), advised.is_undecided()), (Some("no_match"), false));
    assert!(matches!(advised.next, Some(Next::Answer { text }) if text.contains("the canvas")));
}

#[tokio::test]
async fn what_is_slotted_into_a_closed_shadow_root_is_seen_to_change() {
    join_all(["height: 0; overflow: hidden", "opacity: 0"].map(async |hiding| {
        let page = page(&format!(
            "<button onclick='fold.className = `on`'>Show encore</button><x-encore id=fold><template shadowrootmode=closed>
            <style>:host(:not(.on)) div {{ {hiding} }}</style><div><slot></slot></div></template><h2>Late set</h2></x-encore>"
        ));
        for advised in by_plan_and_by_requirement(Site::snapshot(&page), &reveals_the_card()).await {
            assert!(advised.proves(), "{hiding}: {}", advised.text());
        }
    }))
    .await;
}

#[tokio::test]
async fn what_could_not_have_changed_a_step_is_not_its_blind_spot() {
    let cases = [
        ("<canvas hidden></canvas>", visible(role("heading", "Late set"))),
        ("<canvas hidden></canvas>", hidden(role("heading", "Late set"))),
        ("<script>prompt(`Name?`)</script><p>One<p>Two", visible(css("p"))),
    ];
    join_all(cases.map(async |(html, step)| {
        let step = receipt(&page(html), &plan([step])).await.steps.remove(0);
        assert_eq!((step.passed(), step.blind_spot), (false, None), "{html}");
    }))
    .await;
}
