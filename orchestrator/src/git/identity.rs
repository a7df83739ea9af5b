//! What a repository is known by, when it has none of the commits that were tested.

use muster_protocol::{Commit, Digest};

use super::{Error, Repository, is_url, output};

/// Digests, since a URL may be a secret.
#[derive(Default)]
pub struct Marks {
    /// Of where it is fetched from.
    pub origin: Option<Digest>,
    /// Any of these, once seen, is this repository's alone.
    pub telling: Vec<Digest>,
    /// Those and the rest, to remember it by.
    pub all: Vec<Digest>,
}

impl Repository {
    /// Its origin and its folder, each with the first commit of `tip`. A shallow clone does not know
    /// that commit, and goes by the place alone.
    pub fn marks(&self, tip: &Commit) -> Result<Marks, Error> {
        let origin = self.upstream().as_deref().map(place_mark);
        let folder =
            self.local.as_ref().map(|it| place_mark(it.objects.trim_end_matches("/objects")));
        let places = Vec::from_iter(origin.into_iter().chain(folder));
        let telling = if self.is_shallow() {
            Vec::from_iter(origin.or(folder))
        } else {
            let first = ["rev-list", "--first-parent", "--max-parents=0", tip.as_str()];
            let first = output(self.history().args(first))?;
            places.iter().map(|place| Digest::of(format!("{place} {first}"))).collect()
        };
        Ok(Marks { origin, all: [&places[..], &telling].concat(), telling })
    }

    /// Whether any of its remotes is at `url`, however that is reached.
    pub fn is_clone_of(&self, url: &str) -> bool {
        let remotes = output(self.history().args(["config", "--get-regexp", r"^remote\..*\.url$"]));
        let is_there =
            |line: &str| line.split_once(' ').is_some_and(|it| place_mark(it.1) == place_mark(url));
        remotes.is_ok_and(|remotes| remotes.lines().any(is_there))
    }

    /// Whether it is the one that the config names so.
    pub fn is(&self, repo: &str) -> bool {
        self.origin == repo
    }
}

/// The same by HTTPS and by SSH, and with whatever token a CI system has put into the URL.
pub fn place_mark(place: &str) -> Digest {
    let is_scp_style = is_url(place) && !place.contains("://");
    let url =
        if is_scp_style { format!("ssh://{}", place.replacen(':', "/", 1)) } else { place.into() };
    let url = url::Url::parse(&url).ok().or_else(|| url::Url::from_file_path(place).ok());
    let place = url.map_or(place.into(), |url| {
        format!("{}{}", url.host_str().unwrap_or_default(), url.path())
    });
    Digest::of(place.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_the_same_however_it_is_reached() {
        for same in [
            [
                "https://ci:token@git.example/a/b.git",
                "git@git.example:a/b",
                "ssh://git.example:22/a/b/",
            ],
            ["/srv/my repo/.git", "file:///srv/my%20repo", "/srv/my repo/"],
        ] {
            assert_eq!(same.map(place_mark), [place_mark(same[0]); 3]);
        }
        assert_ne!(place_mark("git@git.example:a/b"), place_mark("git@git.example:c/b"));
    }
}
