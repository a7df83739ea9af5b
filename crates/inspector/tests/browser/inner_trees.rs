//! Steps reach into open shadow roots, and into the site's own frames.

use crate::*;

const FORM: &str = r#"<label id=name>Name <input></label><select><option>Tea<option>Coffee</select>
    <input id=agree type=checkbox style="position: absolute; clip: rect(0, 0, 0, 0)"><label for=agree>Agree</label>
    <output></output>
    <button onclick="const [a, b, c, out] = getRootNode().querySelectorAll('input, select, output');
      setTimeout(() => out.value = [a.value, b.value, c.checked], 300)">Order</button>"#;

#[tokio::test]
async fn a_form_is_filled_in_wherever_it_is() {
    let nested = "<iframe src=form.html style='margin-top: 900px; scale: 0.7'></iframe>";
    let hosts = [
        format!("<x-form><template shadowrootmode=open>{FORM}</template></x-form>"),
        "<p style='height: 9000px'></p><iframe src=nested.html loading=lazy></iframe>".to_owned(),
    ];
    let plan = plan([
        Step::Fill { locator: role("textbox", "Name"), value: "Ada".into() },
        Step::SelectOption { locator: css("select"), value: "Coffee".into() },
        click(role("checkbox", "Agree")),
        Step::Press { locator: Some(role("button", "Order")), key: "Enter".into() },
        reads("output", "Ada,Coffee,true"),
    ]);

    for host in hosts {
        let site = site(&[("index.html", &host), ("nested.html", nested), ("form.html", FORM)]);
        assert_eq!(receipt(&site, &plan).await.failure(), None, "{host}");
    }
}

#[tokio::test]
async fn a_selector_goes_through_a_host_and_prefers_the_page_to_what_is_inside() {
    let card = |id: &str, text: &str| {
        format!(
            r#"<x-card id={id}><template shadowrootmode=open><p title="a > b, c">{text}</p><p><slot></slot></p>
            </template><p>Light {id}</p></x-card>"#
        )
    };
    let frame = "<iframe srcdoc='<h1>Framed</h1>'></iframe>";
    let page =
        page(&format!("<h1>Own</h1>{}{}{frame}", card("one", "First"), card("two", "Second")));
    let plan = plan([
        reads("h1", "Own"),
        reads("iframe h1", "Framed"),
        reads("#one", "First Light one"),
        reads("#two > p", "Light two"),
        reads(r#"#absent, #one + #two>[title="a > b, c"]"#, "Second"),
        reads("body #one p:first-child:not(* > *)", "First"),
        visible(css(":root:has(#two slot)")),
        hidden(css("#two slot b, html:not(:has(#two slot b)) > head")),
        visible(css("body:has(slot)")),
        visible(css("html:not(:has(#two slot)):not(:has(ol))")),
    ]);

    let failure = receipt(&page, &plan).await.failure().unwrap();
    assert!(
        failure.starts_with("step 10 ") && failure.ends_with("nothing matches it"),
        "{failure}"
    );
}

#[tokio::test]
async fn the_right_one_of_several_like_components_is_proven() {
    let script = r#"<script>customElements.define("x-gig", class extends HTMLElement {
        connectedCallback() {
          const root = this.attachShadow({ mode: "open" });
          root.innerHTML = `<button>${this.dataset.button}</button><div></div>`;
          root.firstChild.onclick = () => root.lastChild.innerHTML = `<h2>${this.title}</h2>`;
        }
      })</script>"#;
    let gigs = "<x-gig title='Dawn choir' data-button=More></x-gig><x-gig title='Late set' data-button='Show encore'></x-gig>";
    let page = page(&format!("{script}{gigs}"));

    let verified =
        inspector().verify(Site::snapshot(&page), &encore(), Viewport::default()).await.unwrap();

    assert!(verified.proves(), "{}", verified.text());
}

#[tokio::test]
async fn a_hidden_namesake_in_the_page_does_not_stand_in_for_what_a_component_shows() {
    let page = page(
        "<h2 hidden>Late set</h2><x-card><template shadowrootmode=open><h2>Late set</h2></template></x-card>",
    );
    let plan = plan([visible(role("heading", "Late set")), hidden(role("heading", "Late set"))]);

    let failure = receipt(&page, &plan).await.failure().unwrap();
    assert!(failure.starts_with("step 2 ") && failure.ends_with("it is visible"), "{failure}");
}
