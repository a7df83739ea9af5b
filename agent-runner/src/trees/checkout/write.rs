//! Makes one path on the disk what its node says. What is right already is not written again.

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown, symlink},
    path::Path,
    time::SystemTime,
};

use rustix::process::{getegid, geteuid};

use crate::{
    files,
    trees::layer::{Layer, Node, mode_of},
};

const BUFFER_BYTES: u64 = 256 << 10;

/// Which time a file is given.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Times {
    /// Its layer's, so that no job can tell what an earlier one touched.
    #[default]
    Recorded,
    /// The present if its content changes, or a build tool would trust a cache of the old content.
    OfWriting,
}

/// `found` is what is at `path` now, and the result is what is there afterwards.
pub fn node(
    root: &Path,
    path: &Path,
    found: Option<Metadata>,
    layer: &Layer,
    node: &Node,
    times: Times,
) -> io::Result<Metadata> {
    let clear = || if found.is_some() { files::remove(path) } else { Ok(()) };
    if found.as_ref().is_some_and(|found| found.uid() != geteuid().as_raw()) {
        lchown(path, Some(geteuid().as_raw()), Some(getegid().as_raw()))?;
    }
    match *node {
        Node::Folder { mode } => {
            if !found.as_ref().is_some_and(Metadata::is_dir) {
                clear().and_then(|()| fs::create_dir(path))?;
            }
            if mode_of(&path.metadata()?) != mode {
                fs::set_permissions(path, Permissions::from_mode(mode))?;
            }
        }
        Node::File { mode, modified, offset, size } => {
            let content = || layer.read(offset, size, root);
            // Through another link to it, it could be changed from outside the tree.
            let candidate = found.as_ref().filter(|it| it.is_file() && it.nlink() == 1);
            let file = match candidate.and_then(|it| if_same(path, it.len(), content().ok()?)) {
                Some(file) => file,
                None => clear().and_then(|()| create(path, mode, content()?))?,
            };
            let time = SystemTime::UNIX_EPOCH.checked_add(modified);
            return stamp(&file, mode, time.filter(|_| times == Times::Recorded));
        }
        Node::Link(ref target) => {
            if !fs::read_link(path).is_ok_and(|old| old.as_os_str() == target) {
                clear().and_then(|()| symlink(target, path))?;
            }
        }
        Node::Removed => clear()?,
    }
    path.symlink_metadata()
}

/// The file, if it holds this content.
fn if_same(path: &Path, length: u64, (content, size): (impl Read, u64)) -> Option<File> {
    let mut file = (length == size).then(|| files::open_plain(path).ok())??;
    let (mut content, mut found) = (buffered(content, size), Vec::new());
    while let wanted @ [_, ..] = content.fill_buf().ok()? {
        found.resize(wanted.len(), 0);
        file.read_exact(&mut found).ok().filter(|()| found == wanted)?;
        content.consume(found.len());
    }
    Some(file)
}

fn create(path: &Path, mode: u32, (content, size): (impl Read, u64)) -> io::Result<File> {
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    io::copy(&mut buffered(content, size), &mut file)?;
    Ok(file)
}

fn buffered<R: Read>(content: R, size: u64) -> BufReader<R> {
    BufReader::with_capacity(size.clamp(1, BUFFER_BYTES) as usize, content)
}

fn stamp(file: &File, mode: u32, time: Option<SystemTime>) -> io::Result<Metadata> {
    let found = file.metadata()?;
    let time = time.filter(|time| found.modified().ok() != Some(*time));
    if time.is_none() && mode_of(&found) == mode {
        return Ok(found);
    }
    if mode_of(&found) != mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    time.map_or(Ok(()), |time| file.set_modified(time))?;
    file.metadata()
}
