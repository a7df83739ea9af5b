//! Finds what the failing hosts have in common that the passing ones lack.

use crate::round::Labels;

/// Every label that, alone, tells the two groups apart.
pub(crate) fn split(failing: &[&Labels], passing: &[&Labels]) -> Option<Labels> {
    if passing.is_empty() {
        return None;
    }
    let mut labels = (*failing.first()?).clone();
    labels.retain(|name, value| {
        let has_it = |host: &&Labels| host.get(name) == Some(value);
        failing.iter().all(has_it) && !passing.iter().any(has_it)
    });
    (!labels.is_empty()).then_some(labels)
}
