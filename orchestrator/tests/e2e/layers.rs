//! Imports point down the layers that the crate's documentation lists.

use std::{fs, path::Path};

use regex::Regex;
use walkdir::WalkDir;

/// From the lowest.
fn layers() -> Vec<&'static str> {
    let rows =
        include_str!("../../src/lib.rs").lines().filter_map(|line| line.strip_prefix("//! | `"));
    rows.filter_map(|row| Some(row.split_once('`')?.0)).collect()
}

/// The first name of each path that starts at the crate's root, in a module this deep.
fn roots(source: &str, depth: usize) -> Vec<&str> {
    let start =
        Regex::new(&format!(r"\bcrate::|(?m:^(?:pub\S* )?use (?:super::){{{depth}}})")).unwrap();
    let mut roots = Vec::new();
    for path in start.find_iter(source).map(|found| &source[found.end()..]) {
        let Some(group) = path.strip_prefix('{') else {
            roots.push(first_name(path));
            continue;
        };
        roots.push(first_name(group));
        let mut nesting = 0;
        for (at, mark) in group.match_indices(['{', '}', ',']) {
            match (mark, nesting) {
                ("}", 0) => break,
                ("}", _) => nesting -= 1,
                ("{", _) => nesting += 1,
                (_, 0) => roots.push(first_name(&group[at + 1..])),
                _ => {}
            }
        }
    }
    roots.retain(|name| !name.is_empty());
    roots
}

fn first_name(path: &str) -> &str {
    path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

#[test]
fn every_way_to_name_a_layer_is_seen() {
    let source = "use crate::{\n    git::{self, cli},\n    ops::Result,\n};\nuse super::super::store;\n\
                  use super::sibling;\nfn f() { crate::server::serve() }";
    assert_eq!(roots(source, 2), ["git", "ops", "store", "server"]);
}

#[test]
fn imports_point_down() {
    let (layers, src) = (layers(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut upward = Vec::new();
    for entry in WalkDir::new(&src).min_depth(2).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let file = entry.path().strip_prefix(&src).unwrap();
        let own = layers.iter().position(|layer| file.starts_with(layer));
        let own = own.unwrap_or_else(|| panic!("{} is in no layer", file.display()));
        let depth = entry.depth() - usize::from(file.ends_with("mod.rs"));
        let source = fs::read_to_string(entry.path()).unwrap();
        let above = roots(&source, depth).into_iter().filter(|root| !layers[..=own].contains(root));
        upward.extend(above.map(|root| format!("{} uses {root}", file.display())));
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
