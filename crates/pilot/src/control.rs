//! Finds the control that a model names.

use muster_inspector::outline::{Item, Outline};

use crate::{
    claim::fold,
    view::{few, quote},
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LookupError {
    #[error("the page has no control {0}")]
    Absent(String),
    #[error("several controls have that name; give the number of one: {0}")]
    Ambiguous(String),
}

/// By its number, or by its name with or without its role. Of namesakes, one that can be used wins.
pub(crate) fn find<'a>(page: &'a Outline, target: &str) -> Result<&'a Item, LookupError> {
    let target = target.trim();
    let digits = target.strip_prefix('[').and_then(|rest| Some(rest.split_once(']')?.0));
    if let Ok(number) = digits.unwrap_or(target).parse::<usize>() {
        let found = number.checked_sub(1).and_then(|index| page.controls().nth(index));
        return found.ok_or_else(|| LookupError::Absent(format!("[{number}]")));
    }

    let bare = |text: &str| fold(&text.replace('"', ""));
    let wanted = bare(target);
    let is_named = |item: &&Item| {
        let (name, role) = (bare(&item.name), &item.role);
        [format!("{role} {name}"), format!("{name} {role}"), name].contains(&wanted)
    };
    let namesakes = page.controls().filter(|item| !item.name.is_empty()).filter(is_named);
    let usable: Vec<&Item> = namesakes.clone().filter(|item| item.is_usable()).collect();
    match usable[..] {
        [only] => Ok(only),
        [] => namesakes
            .min_by_key(|item| item.covered)
            .ok_or_else(|| LookupError::Absent(quote(target))),
        _ => Err(LookupError::Ambiguous(few(page, &usable))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::{button, outline, text};

    #[test]
    fn a_control_is_found_by_number_or_by_name() {
        let covered = Item { covered: true, ..button("Launch") };
        let page = outline([text("Launch"), covered, button("Launch"), button("Cancel")]);
        for target in
            ["2", "[2]", "[2] button \"Launch\"", "launch", "button \"Launch\"", "Launch button"]
        {
            assert_eq!(find(&page, target), Ok(&page.items[2]), "{target}");
        }
        for target in ["0", "4", "Land", ""] {
            assert!(matches!(find(&page, target), Err(LookupError::Absent(_))), "{target}");
        }
    }

    #[test]
    fn namesakes_are_not_guessed_between() {
        let page = outline([button("Remove"), button("Remove")]);
        assert!(matches!(find(&page, "Remove"), Err(LookupError::Ambiguous(_))));
    }
}
