//! What the outline makes of a page.

use muster_inspector::{
    Page, Setup,
    outline::{Item, Kind, Outline},
};
use muster_protocol::browser::{Locator, Step};

use crate::*;

async fn open(html: &str) -> (Page, Outline) {
    let snapshot = site(&format!("<!doctype html>{html}"));
    let mut page = inspector().open(Site::snapshot(&snapshot), Viewport::default()).await.unwrap();
    let outline = page.outline().await.unwrap();
    (page, outline)
}

fn item<'a>(outline: &'a Outline, name: &str) -> &'a Item {
    outline.items.iter().find(|item| item.name == name).expect(name)
}

fn names(outline: &Outline, wanted: impl Fn(&Item) -> bool) -> Vec<&str> {
    outline.items.iter().filter(|item| wanted(item)).map(|item| &*item.name).collect()
}

const EVERYTHING: &str = r#"
    <h1>Pre<em>fer</em>ences</h1><p>One <b>run</b> of text, <a href="/more">a link</a> and its tail
    <p hidden>Hidden<p style="opacity: 0">Clear<p style="visibility: hidden">Invisible
    <div style="height: 0; overflow: hidden">Clipped <button>Clipped</button><form><input type=checkbox></form></div>
    <details><summary>More</summary>Folded</details>
    <form aria-label="Profile">
      <label>Name <input name=children value=Ada></label><input name=parentElement placeholder=City>
      <label>Password <input type=password value=opensesame></label>
      <label>Size <select><option>S<option selected>M<option disabled>L</select></label>
      <label><input type=checkbox checked style="display: none"> Styled</label>
      <fieldset disabled><button>In fieldset</button></fieldset>
    </form>
    <button aria-disabled=true>By ARIA</button><div inert><button>Inert</button></div>
    <button role=tab aria-selected=true>Tab</button><div style="cursor: pointer"><span>Card</span></div>
    <table><tr><td>Row<td><button>Same</button><tr><td id="row-20417">Row<td><button>Same</button></table>
    <img alt="Logo" width=9 height=9><svg height=30><text y=20>Drawn</text></svg>
    <x-box><template shadowrootmode=open><p>Shadowed <slot></slot></p><button>Same</button></template><b>and slotted</b></x-box>
    <iframe srcdoc="<p>Framed</p><button>Same</button><button>In frame</button>"></iframe>
    <p id=far style="margin-top: 2000px; opacity: 0">Fades in</p>
    <script>new IntersectionObserver(([it]) => it.isIntersecting && (far.style.opacity = 1)).observe(far)</script>"#;

#[tokio::test]
async fn it_has_the_visible_text_and_each_control_with_its_state() {
    let (_, outline) = open(EVERYTHING).await;

    assert_eq!(
        names(&outline, |item| item.kind == Kind::Content),
        [
            "Preferences",
            "One run of text,",
            "and its tail",
            "Row",
            "Row",
            "Logo",
            "Drawn",
            "Shadowed and slotted",
            "Framed",
            "Fades in"
        ]
    );
    assert!(outline.text.contains("Framed") && !format!("{outline:?}").contains("Clipped"));
    assert_eq!(names(&outline, |item| item.disabled), ["In fieldset", "By ARIA", "Inert"]);
    assert_eq!(
        names(&outline, |item| item.within.is_some()),
        ["Name", "City", "Password", "Size", "Styled", "In fieldset"]
    );
    assert_eq!(item(&outline, "Preferences").role, "heading");
    assert_eq!(item(&outline, "Name").value.as_deref(), Some("Ada"));
    assert_eq!(item(&outline, "Styled").checked, Some(true));
    assert_eq!(item(&outline, "More").expanded, Some(false));
    assert!(item(&outline, "Tab").selected && item(&outline, "Card").is_usable());

    let size = item(&outline, "Size");
    assert_eq!((size.value.as_deref(), size.options.len()), (Some("M"), 2));
    assert!(!format!("{outline:?}").contains("opensesame"));
}

#[tokio::test]
async fn each_items_locator_finds_it_alone() {
    let (mut page, outline) = open(EVERYTHING).await;
    for item in &outline.items {
        let receipt = page.take(&Step::AssertVisible { locator: item.locator() }).await.unwrap();
        assert_eq!(receipt.failure(), None, "{item:?}");
    }
    assert!(matches!(item(&outline, "Name").locator(), Locator::Role { .. }));
    assert!(matches!(item(&outline, "Same").locator(), Locator::Css(_)));
    assert!(outline.items.iter().all(|item| !item.selector.contains("20417")));
}

#[tokio::test]
async fn a_modal_of_any_make_covers_the_page() {
    let layer = "position: fixed; inset: 0; background: #0008";
    for modal in [
        "<dialog id=box><button>Yes</button></dialog><script>box.showModal()</script>".to_owned(),
        format!("<div style='{layer}'><div><button>Yes</button></div></div>"),
        format!(
            "<div style='{layer}'></div><div role=dialog style='position: fixed; top: 50%'><button>Yes</button></div>"
        ),
    ] {
        let page = format!(
            "<button>Top</button><p style='height: 3000px'></p><button>Far</button>{modal}"
        );
        let (_, outline) = open(&page).await;
        assert_eq!(names(&outline, |item| item.covered), ["Top", "Far"], "{modal}");
        assert_eq!(outline.around(item(&outline, "Yes")).next().unwrap().kind, Kind::Dialog);
    }

    let shell = format!(
        "<main style='{layer}'><button>Top</button><dialog open><button>Yes</button></dialog></main>"
    );
    let (_, outline) = open(&shell).await;
    assert_eq!(names(&outline, Item::is_usable), ["Top", "Yes"]);

    let skip = "<a href=#main style='position: absolute; left: -999px'>Skip</a>";
    let shell = format!("{skip}<main style='{layer}'><button>Top</button></main>");
    let (_, outline) = open(&shell).await;
    assert_eq!(names(&outline, |item| item.is_usable() && item.within.is_none()), ["Top"]);
}

#[tokio::test]
async fn a_huge_page_is_cut_short_but_not_its_dialog() {
    let rows: String = (0..1200).map(|row| format!("<li><a href='/{row}'>Row {row}</a>")).collect();
    let html = format!("<ul>{rows}</ul><dialog open><form><button>Yes</button></form></dialog>");
    let (_, outline) = open(&html).await;

    assert!(!outline.complete && outline.items.len() < 1010);
    assert!(item(&outline, "Yes").is_usable() && outline.text.contains("Row 1199"));
}

#[tokio::test]
async fn the_state_follows_what_a_person_would_see() {
    let (mut page, start) = open("<button>Idle</button><input type=checkbox aria-label=Box>").await;
    let mut states = Vec::new();
    for name in ["Idle", "Box", "Box"] {
        page.take(&Step::Click { locator: item(&start, name).locator() }).await.unwrap();
        states.push(page.outline().await.unwrap().state() == start.state());
    }
    assert_eq!(states, [true, false, true]);
}

#[tokio::test]
async fn a_control_whose_id_and_name_spell_a_secret_can_still_be_used() {
    let snapshot = site("<p>Hello</p><button id=admin>Admin area</button>");
    let setup = Setup { steps: Vec::new(), secrets: vec!["admin".into()] };
    let mut page = inspector()
        .open(Site::snapshot(&snapshot).after(&setup), Viewport::default())
        .await
        .unwrap();

    let outline = page.outline().await.unwrap();
    assert!(!format!("{outline:?}").to_lowercase().contains("admin"));
    let click = Step::Click { locator: item(&outline, "[redacted] area").locator() };
    assert_eq!(page.take(&click).await.unwrap().failure(), None);
}
