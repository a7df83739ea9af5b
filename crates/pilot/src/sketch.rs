//! Outlines for tests that need no browser.

use muster_inspector::outline::{Item, Kind, Outline};

pub fn outline(items: impl IntoIterator<Item = Item>) -> Outline {
    Outline { items: items.into_iter().collect(), complete: true, ..Outline::default() }
}

pub fn text(name: &str) -> Item {
    item(Kind::Content, "text", name)
}

pub fn button(name: &str) -> Item {
    item(Kind::Clickable, "button", name)
}

pub fn dialog(name: &str) -> Item {
    item(Kind::Dialog, "dialog", name)
}

pub fn within(holder: usize, item: Item) -> Item {
    Item { within: Some(holder), selector: format!("#in-{holder} {}", item.selector), ..item }
}

fn item(kind: Kind, role: &str, name: &str) -> Item {
    let selector = format!("#{}", name.replace(' ', "-"));
    Item { kind, role: role.into(), name: name.into(), selector, ..Item::default() }
}
