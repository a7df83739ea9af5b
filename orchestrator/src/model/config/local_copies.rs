//! Reads the files that pages get in place of addresses outside their site.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use muster_inspector::{AddressPattern, LocalCopy};
use muster_protocol::Digest;
use serde::{Deserialize, Serialize};

use super::{Mistakes, Place};

/// Of all the files together, since each check holds them in memory.
pub const MAX_BYTES: u64 = 32 << 20;

/// A [`LocalCopy`] as a round keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredCopy {
    pub address: AddressPattern,
    pub file_name: String,
    pub digest: Digest,
}

impl From<&LocalCopy> for StoredCopy {
    fn from(LocalCopy { address, file_name, content }: &LocalCopy) -> Self {
        Self { address: address.clone(), file_name: file_name.clone(), digest: Digest::of(content) }
    }
}

/// Adds the paths that it read to `files`.
pub(super) fn read(
    written: &IndexMap<String, String>,
    file: &Place,
    files: &mut Vec<PathBuf>,
    mistakes: &mut Mistakes,
) -> Vec<LocalCopy> {
    let (mut copies, mut room) = (Vec::new(), MAX_BYTES);
    for (address, path) in written {
        let place = file.key("project").key("local_copies").key(address);
        let Ok(address) = AddressPattern::try_from(address.clone()) else {
            let remedy =
                "write the whole address as the key, such as \"https://cdn.example/ui.js\"";
            mistakes.add_at(&place, format!("`{address}` is not an HTTP URL"), remedy);
            continue;
        };
        let path = files.push_mut(place.beside(path));
        match content_of(path, room) {
            Ok(content) => {
                room -= content.len() as u64;
                let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                copies.push(LocalCopy { address, file_name, content: content.into() });
            }
            Err(cause) => mistakes.add_at(
                &place,
                format!("cannot use {}: {cause}", path.display()),
                "name a downloaded copy of what is at that address, relative to this file",
            ),
        }
    }
    copies
}

fn content_of(path: &Path, room: u64) -> io::Result<Vec<u8>> {
    // A pipe would never open.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut content = Vec::new();
    if File::open(path)?.take(room + 1).read_to_end(&mut content)? as u64 > room {
        let limit = MAX_BYTES >> 20;
        return Err(io::Error::other(format!("all local copies together may hold {limit} MiB")));
    }
    Ok(content)
}
