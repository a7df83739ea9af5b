//! Files that the config names. A round keeps their text, as it keeps the rest of its config.

use std::{path::PathBuf, sync::Arc};

use muster_guard::Policy;
use muster_pilot::Journey;

use super::{
    Check, Mistake, Mistakes, Place, Written, document,
    keys::MainFile,
    source::{MAX_BYTES, Source},
};

/// Gives the files that it read.
pub(super) fn read<'a>(
    main: &mut MainFile,
    scenarios: impl Iterator<Item = &'a mut Written>,
    file: &Place,
    mistakes: &mut Mistakes,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut include = |path: &mut String, place: Place, check: Checker| {
        files.push(place.beside(path));
        let read = Source::read_at_most(&place.beside(path), MAX_BYTES).map_err(|unreadable| {
            place.mistake(unreadable.to_string(), "name a UTF-8 file, relative to this one")
        });
        match read.and_then(|source| check(&source, &place).map(|()| source)) {
            Ok(source) => path.clone_from(&source.text),
            Err(mistake) => mistakes.add(|| mistake),
        }
    };

    if let Some(path) = main.pilot.as_mut().and_then(|pilot| pilot.instructions.as_mut()) {
        include(path, file.key("pilot").key("instructions"), instructions);
    }
    if let Some(path) = main.grader.as_mut().and_then(|grader| grader.instructions.as_mut()) {
        include(path, file.key("grader").key("instructions"), instructions);
    }
    for Written { scenario, place } in scenarios {
        for (index, check) in scenario.checks.iter_mut().enumerate() {
            if let Check::Guard { policy: Some(path), .. } = check {
                include(path, place.key("checks").index(index).key("policy"), policy);
            }
        }
    }
    files
}

/// Is given the file, and the place that names it.
type Checker = fn(&Arc<Source>, &Place) -> Result<(), Mistake>;

fn instructions(source: &Arc<Source>, place: &Place) -> Result<(), Mistake> {
    Journey::check_prompt(&source.text)
        .map_err(|invalid| place.mistake(invalid.to_string(), "mend the file that this names"))
}

fn policy(source: &Arc<Source>, _: &Place) -> Result<(), Mistake> {
    document::parse::<Policy>(source).map(drop)
}
