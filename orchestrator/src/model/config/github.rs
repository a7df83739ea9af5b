//! `[github]`: the repository whose pull requests are qualified.

use std::{env, ops::RangeInclusive, time::Duration};

use muster_chat::http;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mistakes, Place, file_pattern, keys::MainFile};

const POLLS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_hours(24);
const MAX_CONTEXT_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GitHub {
    /// Required, as `owner/name`.
    pub repo: String,
    /// For Enterprise Server, `https://HOST/api/v3`.
    pub api_url: String,
    /// The variable that holds the token.
    ///
    /// The token is also used to fetch pull requests, from `project.repo` if that is a URL, or else
    /// from GitHub. Git sends it only to GitHub's host. Everything else that reads `project.repo`
    /// uses git's own credentials.
    pub token_env: String,
    /// The variable that holds the secret of GitHub's webhook.
    ///
    /// A delivery is checked against its signature, and stored before it is answered. It only
    /// starts a sync of the pull request, so repeated, late or reordered deliveries do no harm.
    pub webhook_secret_env: Option<String>,
    /// How often to ask for changes.
    ///
    /// Polls use ETags, so one that finds nothing does not count towards the rate limit.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub poll: Duration,
    /// Default: every scenario.
    pub suite: Option<String>,
    /// The name of the commit status.
    pub context: String,
    /// Run draft pull requests too.
    drafts: bool,
    /// Run only pull requests with one of these labels.
    labels: Vec<String>,
    /// Skip pull requests with one of these labels.
    skip_labels: Vec<String>,
    /// Run only if a changed file matches. `!` excludes, and the last match decides.
    paths: Vec<String>,
    /// Post a receipt instead of the report.
    pub sanitize: bool,
}

impl Default for GitHub {
    fn default() -> Self {
        Self {
            repo: String::new(),
            api_url: "https://api.github.com".into(),
            token_env: "GITHUB_TOKEN".into(),
            webhook_secret_env: None,
            poll: Duration::from_mins(1),
            suite: None,
            context: "muster".into(),
            drafts: false,
            labels: Vec::new(),
            skip_labels: Vec::new(),
            paths: Vec::new(),
            sanitize: false,
        }
    }
}

impl GitHub {
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        [&self.token_env].into_iter().chain(&self.webhook_secret_env).map(String::as_str)
    }

    pub fn token(&self) -> Option<String> {
        secret(&self.token_env)
    }

    pub fn webhook_secret(&self) -> Option<String> {
        secret(self.webhook_secret_env.as_ref()?)
    }

    /// Why the filters keep such a pull request out, if they do. GitHub ignores the case of a label.
    pub fn objection(&self, is_draft: bool, labels: &[String]) -> Option<String> {
        let has =
            |name: &&String| labels.iter().any(|label| label.to_lowercase() == name.to_lowercase());
        if is_draft && !self.drafts {
            Some("it is a draft".into())
        } else if !self.labels.is_empty() && !self.labels.iter().any(|name| has(&name)) {
            Some(format!("it needs the label {}", self.labels.join(" or ")))
        } else {
            self.skip_labels.iter().find(has).map(|name| format!("it has the label {name}"))
        }
    }

    pub fn watches_any(&self, files: &[String]) -> bool {
        let rules: Vec<_> = (self.paths.iter().map(|rule| split(rule)))
            .filter_map(|(is_wanted, pattern)| {
                Some((is_wanted, file_pattern(pattern).ok()?.compile_matcher()))
            })
            .collect();
        // A list that starts by leaving something out starts from everything.
        let Some((starts_wanted, _)) = rules.first() else { return true };
        files.iter().any(|file| {
            let last = rules.iter().rfind(|(_, pattern)| pattern.is_match(file));
            last.map_or(!starts_wanted, |(is_wanted, _)| *is_wanted)
        })
    }
}

fn split(rule: &str) -> (bool, &str) {
    rule.strip_prefix('!').map_or((true, rule), |pattern| (false, pattern))
}

/// A blank one is as good as none.
pub(super) fn secret(variable: &str) -> Option<String> {
    env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn validate(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    let (Some(github), place) = (&main.github, file.key("github")) else { return };
    let is_part = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    mistakes.require(
        github.repo.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name)),
        &place.key("repo"),
        "this names no repository on GitHub",
        "set `repo` to its owner and name, such as \"example/shop\"",
    );
    if let Err(cause) = http::base_url(&github.api_url) {
        let remedy = "for Enterprise Server, give https://HOST/api/v3";
        let message = format!("this is not a usable URL: {cause}");
        mistakes.add_at(&place.key("api_url"), message, remedy);
    }
    mistakes.require_variable(&github.token_env, &place.key("token_env"));
    if let Some(variable) = &github.webhook_secret_env {
        mistakes.require_variable(variable, &place.key("webhook_secret_env"));
    }
    mistakes.require_within(&POLLS, github.poll, &place.key("poll"));
    mistakes.require(
        (1..=MAX_CONTEXT_BYTES).contains(&github.context.len())
            && github.context.chars().all(|c| c.is_ascii_graphic() || c == ' '),
        &place.key("context"),
        "this cannot name a commit status",
        "use up to 100 ASCII characters",
    );
    if let Some(suite) = github.suite.as_ref().filter(|suite| !main.suites.contains_key(*suite)) {
        mistakes.unknown("suite", suite, main.suites.keys(), &place.key("suite"));
    }
    for (index, rule) in github.paths.iter().enumerate() {
        if let Err(error) = file_pattern(split(rule).1) {
            let remedy = "give a pattern such as \"src/**\" or \"!docs/**\"";
            mistakes.add_at(&place.key("paths").index(index), error.to_string(), remedy);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pattern_that_matches_a_file_decides() {
        for (paths, file, is_watched) in [
            (&[][..], "a.md", true),
            (&["src/**"], "src/a/b.rs", true),
            (&["*.rs"], "src/b.rs", false),
            (&["!docs/**"], "src/b.rs", true),
            (&["!docs/**"], "docs/a.md", false),
            (&["src/**", "!**/*.md"], "src/a.md", false),
            (&["!**/*.md", "prompts/**"], "prompts/a.md", true),
        ] {
            let github =
                GitHub { paths: paths.iter().map(|&it| it.into()).collect(), ..GitHub::default() };
            assert_eq!(github.watches_any(&[file.into()]), is_watched, "{paths:?} and {file}");
        }
    }
}
