//! Which names say what a project is.

use regex::regex;

use super::path;

/// Names that any project could have.
const GENERIC: &str = "playground project projeto app application site website web game jogo \
    public src source build dist assets static css js test tests folder new-project";

/// Names that say what a file does in a project.
const ROLES: &str = "index main app script program tool run util utils helper helpers common lib \
    setup readme conftest config settings constants manage server client cli demo example sample \
    temp tmp scratch";

const TEST_WORDS: &str = "test tests spec";

/// Folders at the root of some host, container or notebook, beside those that begin with `lib`.
const SYSTEM: &str = "bin boot dev etc home media mnt opt proc root run sbin snap srv sys tmp usr \
    var nix private cores net afs users applications system volumes network windows programdata \
    workspace workspaces sandbox data content output outputs";

const PROGRAMS_AND_PAGES: &str =
    "py js mjs cjs ts jsx tsx html htm sh ps1 bat rb php pl lua go rs c cpp cs java kt swift";

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}

pub(super) fn is_generic(name: &str) -> bool {
    is_among(GENERIC, name)
}

pub(super) fn is_system(name: &str) -> bool {
    is_among(SYSTEM, name) || name.to_ascii_lowercase().starts_with("lib")
}

pub(super) fn is_descriptive(name: &str) -> bool {
    let plain = name.replace(['.', '_'], "-");
    let mut ends = [plain.split('-').next(), plain.rsplit('-').next()].into_iter().flatten();
    path::is_part(name)
        && !is_generic(&plain)
        && !is_among(ROLES, &plain)
        && !ends.any(|word| is_among(TEST_WORDS, word))
        && name.chars().filter(char::is_ascii_alphabetic).count() >= 3
}

/// `photo-renamer` for `PhotoRenamer.py`, and nothing for `main.py` or `notes.txt`.
pub(super) fn folder_for(file: &str) -> Option<String> {
    let (stem, extension) = file.rsplit_once('.')?;
    let words = regex!("([a-z0-9])([A-Z])").replace_all(stem, "$1-$2");
    let folder = words.replace(['.', '_'], "-").to_ascii_lowercase();
    (is_among(PROGRAMS_AND_PAGES, extension) && is_descriptive(&folder)).then_some(folder)
}
