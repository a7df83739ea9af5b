//! The steps that read texts, fill forms, press keys, reload and measure width.

use muster_inspector::StepErrorCode::{self, *};

use crate::*;

fn title(text: &str) -> Step {
    Step::AssertTitle { expected_text: text.into() }
}

fn select(selector: &str, value: &str) -> Step {
    Step::SelectOption { locator: css(selector), value: value.into() }
}

fn press(selector: Option<&str>, key: &str) -> Step {
    Step::Press { locator: selector.map(css), key: key.into() }
}

fn fits(width: u32) -> Step {
    Step::AssertNoOverflow { width: Some(width) }
}

async fn assert_passes(html: &str, steps: impl IntoIterator<Item = Step>) {
    let receipt = receipt(&page(html), &plan(steps)).await;
    assert_eq!((receipt.failure(), receipt.page_errors), (None, None));
}

/// Each on a page of its own and all at once, since a failure is waited for.
async fn assert_each_fails(cases: &[(&str, Step, StepErrorCode, &str)]) {
    join_all(cases.iter().map(async |(html, step, code, reason)| {
        let receipt = receipt(&page(html), &plan([step.clone()])).await;
        let taken = &receipt.steps[0];
        assert_eq!((taken.error_code, taken.reason.as_deref()), (Some(*code), Some(*reason)));
        assert!(receipt.failure().unwrap().ends_with(reason));
    }))
    .await;
}

#[tokio::test]
async fn a_text_is_read_whole_as_written_or_as_shown() {
    let html = r#"<title> Night
        Garden</title><h1 style="text-transform: uppercase">Große <b>Nacht</b><i hidden>!</i></h1>
        <h2 style="text-transform: capitalize">late s<b>et</b><i style="opacity: 0"> off</i></h2>
        <p>one<br>two</p><input value="typed"><select><option>A<option selected>B</select>"#;
    let steps = [
        title("Night Garden"),
        reads("h1", "Große Nacht"),
        reads("h1", "GROSSE NACHT"),
        reads("h2", "Late Set"),
        reads("p", "one\ntwo"),
        reads("input", "typed"),
        reads("select", "B"),
    ];
    assert_passes(html, steps).await;
}

#[tokio::test]
async fn a_wrong_text_or_title_is_quoted() {
    let negated = "<title>Home</title><p>Not sold out</p>";
    assert_each_fails(&[
        (negated, reads("p", "sold out"), TextMismatch, r#"it reads "Not sold out""#),
        (negated, reads("p", "not sold out"), TextMismatch, r#"it reads "Not sold out""#),
        (negated, title("Shop"), TitleMismatch, r#"it is "Home""#),
        ("<p hidden>Hi</p>", reads("p", "Hi"), VisibilityMismatch, "it has the hidden attribute"),
        (
            "<input type=password value=a>",
            reads("input", "b"),
            TextMismatch,
            "it holds something else",
        ),
    ])
    .await;
}

#[tokio::test]
async fn filling_replaces_the_value_in_a_way_that_frameworks_notice() {
    // As React does, this ignores an event whose value came through the element's own setter.
    let html = r#"<input id="line" value="old"><textarea id="lines">old</textarea>
        <div id="rich" contenteditable><p>old</p><p>words</p></div>
        <input id="day" type="date"><input id="level" type="range"><input id="seats" type="number" value="1">
        <label>Password <input type="password"></label><output id="seen"></output><output id="keys"></output>
        <script>
          const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
          for (const input of document.querySelectorAll("input")) {
            input.known = input.value;
            Object.defineProperty(input, "value", {
              get: native.get,
              set(value) { native.set.call(this, this.known = value); },
            });
          }
          addEventListener("input", ({ target }) => {
            const value = target.value ?? target.innerText.trim();
            if (value !== target.known) seen.value = JSON.stringify(target.known = value);
          });
          line.onkeyup = (event) => keys.value += event.isTrusted ? event.key : "";
        </script>"#;
    let long = "a few words ".repeat(20) + "end";
    let mut steps = vec![fill("#line", "Zoë 🎻"), reads("#keys", "Zoë 🎻")];
    for (field, value) in [
        ("#line", &*long),
        ("#line", ""),
        ("#lines", "one\n\ttwo"),
        ("#rich", "new"),
        ("#rich", ""),
        ("#day", "2031-02-28"),
        ("#day", ""),
        ("#level", "7"),
        ("#seats", "-2.5"),
    ] {
        steps.extend([fill(field, value), reads("#seen", &json!(value).to_string())]);
    }
    steps.push(Step::Fill { locator: role("textbox", "Password"), value: "x".into() });
    assert_passes(html, steps).await;
}

#[tokio::test]
async fn a_field_that_a_person_could_not_fill_fails() {
    let covered = r#"<input><div id="veil" style="position: fixed; inset: 0"></div>"#;
    let cases = [
        (covered, "it is covered by `div#veil`"),
        ("<input disabled>", "it is disabled"),
        ("<input readonly>", "it is read-only"),
        ("<input type=checkbox>", "a checkbox input is not editable"),
        ("<input type=date>", "a date input takes a value like 2030-12-31"),
        ("<input type=number>", "a number input takes a number"),
        ("<input maxlength=3>", "it takes at most 3 characters"),
        (r#"<input onkeydown="return false">"#, "it ignores typing"),
        (r#"<input onfocus="this.blur()">"#, "it does not keep the focus"),
    ];
    let mut cases =
        cases.map(|(html, why)| (html, fill("input", "soon"), FillFailed, why)).to_vec();
    cases.push(("<p>Hi</p>", fill("p", "soon"), FillFailed, "`p` is not editable"));
    assert_each_fails(&cases).await;
}

const DRINKS: &str = r#"<select onchange="chosen.value = this.value"><option value="t">Tea
    <option value="c">Coffee<option disabled>Cocoa</select><output id="chosen"></output><p>Hi</p>"#;

#[tokio::test]
async fn an_option_is_chosen_by_value_or_by_label() {
    let steps = [
        select("select", "c"),
        reads("output", "c"),
        select("select", "Tea"),
        reads("output", "t"),
    ];
    assert_passes(DRINKS, steps).await;

    let offered = r#"it has no such option, only "Tea", "Coffee", "Cocoa""#;
    assert_each_fails(&[
        (DRINKS, select("select", "Milk"), SelectFailed, offered),
        (DRINKS, select("select", "Cocoa"), SelectFailed, "that option is disabled"),
        (DRINKS, select("p", "Tea"), SelectFailed, "`p` is not a select"),
        (DRINKS, press(Some("p"), "Enter"), PressFailed, "it cannot take the focus"),
    ])
    .await;
}

#[tokio::test]
async fn keys_do_what_a_keyboard_would() {
    let html = r#"<form onsubmit="ask.showModal(); return false"><input id="a" value="old"></form>
        <input id="b" type="checkbox"><select id="c"><option>Tea<option>Coffee</select>
        <dialog id="ask">Sure?</dialog><output id="last"></output>
        <script>onkeydown = (e) => last.value = [e.key, e.code, e.keyCode, e.altKey]</script>"#;
    let steps = [
        press(Some("#a"), "Control+a"),
        press(None, "Shift+n"),
        press(None, "."),
        reads("#a", "N."),
        press(None, "Enter"),
        visible(css("dialog")),
        press(None, "Escape"),
        hidden(css("dialog")),
        press(Some("#a"), "Tab"),
        press(None, "Space"),
        visible(css("#b:checked")),
        press(Some("#c"), "ArrowDown"),
        reads("#c", "Coffee"),
        press(Some("#a"), "Alt+1"),
        reads("#last", "1,Digit1,49,true"),
        reads("#a", "N."),
    ];
    assert_passes(html, steps).await;
}

#[tokio::test]
async fn a_long_plan_may_reload_more_often_than_a_page_may() {
    let html = r#"<input><p></p><script>
        document.querySelector("p").append(localStorage.loads = Number(localStorage.loads ?? 0) + 1);
        onbeforeunload = (event) => event.preventDefault();
        </script>"#;
    let steps = [vec![fill("input", "unsaved")], vec![Step::Reload; 30], vec![reads("p", "31")]];
    assert_passes(html, steps.concat()).await;
}

#[tokio::test]
async fn a_page_fits_unless_it_scrolls_sideways_and_gets_its_viewport_back() {
    let html = r#"<style>body { overflow-x: hidden } @media (width: 375px) { p { display: none } }</style>
        <p>Not at 375</p><div style="overflow: auto"><pre style="width: 900px">scrolls</pre></div>
        <div style="width: 2000px; height: 9px; background: teal"></div>
        <nav style="position: absolute; left: 100%">drawer</nav>"#;
    let steps = [fits(240), hidden(css("p")), fits(1920), Step::AssertNoOverflow { width: None }];
    assert_passes(html, steps).await;
}

#[tokio::test]
async fn an_overflow_names_the_widest_element_and_the_excess() {
    let wide = r#"<body style="margin: 0"><div style="overflow: auto"><hr style="width: 900px"></div>
        <p style="width: 350px">a</p><div id="map" style="width: 360px">b</div>"#;
    let mirrored = wide.replace("<body", "<body dir=rtl");
    let cut =
        r#"<body style="margin: 0; overflow-x: hidden"><button style="width: 360px">Go</button>"#;
    assert_each_fails(&[
        (wide, fits(320), HorizontalOverflow, "`div#map` sticks out by 40 px"),
        (&mirrored, fits(320), HorizontalOverflow, "`div#map` sticks out by 40 px"),
        (cut, fits(320), HorizontalOverflow, "`button` is cut off by 40 px"),
    ])
    .await;
    assert_passes(wide, [Step::AssertNoOverflow { width: None }]).await;
}
