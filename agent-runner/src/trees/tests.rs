//! Whatever a job does to its tree, the next one finds none of it.

use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    sync::Arc,
};

use fastrand::Rng;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{
    Checkout, Image, Layer,
    layer::{Owner, mode_of},
    watcher::Watcher,
};
use crate::files;

/// Each path's mode, and its content or its target.
type Picture = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn picture(root: &Path) -> Picture {
    let entry = |entry: walkdir::DirEntry| {
        let (path, found) = (entry.path(), entry.metadata().unwrap());
        let held = match found.file_type() {
            kind if kind.is_dir() => b"a folder".to_vec(),
            kind if kind.is_file() => fs::read(path).unwrap(),
            _ => fs::read_link(path).unwrap().into_os_string().into_encoded_bytes(),
        };
        (path.strip_prefix(root).unwrap().to_owned(), (mode_of(&found), held))
    };
    WalkDir::new(root).follow_root_links(false).into_iter().map(Result::unwrap).map(entry).collect()
}

struct Bench {
    folder: TempDir,
    commit: Image,
    clean: Picture,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("source");
        for path in ["source/a/a/a", "source/a/a/b", "source/a/b", "source/b", "outside/a/b"] {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "0000").unwrap();
        }
        symlink("b", source.join("c")).unwrap();
        let clean = picture(&source);
        let paths = clean.keys().cloned().collect();
        let commit = Layer::save(&source, paths, Owner::Host, tempfile::tempfile().unwrap());
        Self { folder, commit: Image::of(commit.unwrap()), clean }
    }

    fn checkout(&self, name: &str, watcher: Option<Watcher>) -> Checkout {
        let mut checkout = Checkout::new(self.folder.path().join(name), watcher);
        checkout.restore(self.commit.clone(), || false).unwrap();
        checkout
    }

    /// One of the things that a job may do. Many fail, as they would for it.
    fn meddle(&self, root: &Path, rng: &mut Rng) -> io::Result<()> {
        let mut any = || -> io::Result<PathBuf> {
            let parts = rng.usize(1..=3);
            let path =
                root.join(PathBuf::from_iter((0..parts).map(|_| ["a", "b", "c"][rng.usize(..3)])));
            // What a job does outside its tree is not under test.
            let mut within = path.ancestors().take(parts).skip(1);
            if within.any(Path::is_symlink) { Err(io::ErrorKind::Other.into()) } else { Ok(path) }
        };
        let (path, other) = (any()?, any()?);
        let text = rng.u32(1000..10_000).to_string();
        match rng.u8(..10) {
            _ if path.is_symlink() => fs::remove_file(path),
            0 => fs::write(path, text),
            1 => {
                let time = path.metadata()?.modified()?;
                fs::write(&path, text).and_then(|()| File::open(path)?.set_modified(time))
            }
            2 => files::remove(&path),
            3 => fs::rename(path, other),
            4 => files::remove(&path).and_then(|()| fs::create_dir_all(path.join("a"))),
            5 => files::remove(&path)
                .and_then(|()| symlink(self.folder.path().join("outside"), path)),
            6 => fs::set_permissions(path, Permissions::from_mode(0o700)),
            7 => fs::hard_link(path, other),
            8 => {
                let elsewhere = self.folder.path().join(&text);
                fs::hard_link(path, &elsewhere).and_then(|()| fs::write(elsewhere, text))
            }
            _ => files::remove(&path).and_then(|()| fs::write(path, text)),
        }
    }
}

#[test]
fn a_restore_undoes_anything_and_a_layer_does_it_again_elsewhere() {
    for (seed, watcher) in [(1, Watcher::new as fn() -> _), (2, || None)] {
        let (bench, mut rng) = (Bench::new(), Rng::with_seed(seed));
        let outside = picture(&bench.folder.path().join("outside"));
        let (mut own, mut other) =
            (bench.checkout("own", watcher()), bench.checkout("other", watcher()));
        let mut changed = 0;

        for job in 0..150 {
            let (mut image, mut left) = (bench.commit.clone(), bench.clean.clone());
            for _step in 0..rng.u8(1..3) {
                (0..rng.u8(..8)).for_each(|_| drop(bench.meddle(own.root(), &mut rng)));
                if rng.bool() {
                    left = picture(own.root());
                    image = image.with([own.save(tempfile::tempfile().unwrap(), false).unwrap()]);
                }
            }
            changed += usize::from(picture(own.root()) != bench.clean);

            other.restore(image, || false).unwrap();
            assert_eq!(picture(other.root()), left, "seed {seed}, job {job}");
            own.restore(bench.commit.clone(), || false).unwrap();
            assert_eq!(picture(own.root()), bench.clean, "seed {seed}, job {job}");
        }
        assert!(changed > 100, "{changed}");
        assert_eq!(picture(&bench.folder.path().join("outside")), outside);
    }
}

#[test]
fn a_tree_that_is_gone_or_was_flooded_with_writes_is_restored() {
    let bench = Bench::new();
    let mut checkout = bench.checkout("own", Watcher::new());
    let root = checkout.root().to_owned();
    let harms: [&dyn Fn(); 3] = [
        &|| fs::remove_dir_all(&root).unwrap(),
        &|| {
            // More events than the kernel's queue holds, and then one that is lost.
            (0..10_000).for_each(|at| fs::write(root.join(["b", "a/b"][at % 2]), "1").unwrap());
            fs::write(root.join("a/a/a"), "1111").unwrap();
        },
        &|| fs::write(root.join("a/a/b"), "2222").unwrap(),
    ];
    for harm in harms {
        harm();
        assert!(!checkout.surely_matches(&bench.commit));
        checkout.restore(bench.commit.clone(), || false).unwrap();
        assert_eq!(picture(&root), bench.clean);
    }
}

#[test]
fn a_restore_writes_only_what_differs() {
    let bench = Bench::new();
    let mut checkout = bench.checkout("own", Watcher::new());
    let stamp = |root: &Path| crate::listing::Stamp::from(root.join("a/b").metadata().unwrap());
    let before = stamp(checkout.root());

    fs::write(checkout.root().join("a/new"), "").unwrap();
    let layer: Arc<Layer> = checkout.save(tempfile::tempfile().unwrap(), false).unwrap();
    checkout.restore(bench.commit.clone(), || false).unwrap();

    assert_eq!(Vec::from_iter(layer.nodes.keys()), [Path::new("a/new")]);
    assert!(stamp(checkout.root()) == before);
}
