//! Mistakes in `[[known]]`.

use indexmap::IndexMap;
use muster_protocol::DEPLOY;

use crate::model::config::{Mistakes, Place, Written, keys::MainFile};

pub(in crate::model::config) fn known(
    main: &MainFile,
    scenarios: &IndexMap<String, Written>,
    file: &Place,
    mistakes: &mut Mistakes,
) {
    for (index, known) in main.known.iter().enumerate() {
        let place = file.key("known").index(index);
        if known.scenario != DEPLOY && !scenarios.contains_key(&known.scenario) {
            mistakes.unknown("scenario", &known.scenario, scenarios.keys(), &place.key("scenario"));
        }
        for (index, host) in known.hosts.iter().enumerate() {
            mistakes.require_host(host, main, &place.key("hosts").index(index));
        }
        mistakes.require(
            known.signature.len() == 12
                && known.signature.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
            &place.key("signature"),
            "this is not a failure's signature",
            "copy its twelve digits from `muster report`",
        );
        mistakes.require(
            !known.reason.trim().is_empty(),
            &place.key("reason"),
            "the reason is empty",
            "say why this failure is accepted",
        );
    }
}
