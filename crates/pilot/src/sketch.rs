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
    let path = [&[holder][..], &item.path].concat();
    Item { within: Some(holder), selector: format!("#in-{holder} {}", item.selector), path, ..item }
}

pub fn form(name: &str) -> Item {
    item(Kind::Form, "form", name)
}

fn item(kind: Kind, role: &str, name: &str) -> Item {
    let selector = format!("#{}", name.replace(' ', "-"));
    let path = name.bytes().map(usize::from).collect();
    Item { kind, role: role.into(), name: name.into(), selector, path, ..Item::default() }
}
