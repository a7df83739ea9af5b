//! Keeps the job's secrets, and the credentials that its agent sends, out of all that the tap tells.

use hyper::{HeaderMap, header::HeaderName};
use muster_protocol::prose;
use muster_transcript::redact::Redactor;

const CREDENTIALS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

pub(crate) fn credentials(headers: &HeaderMap) -> HeaderMap {
    let sent = |name| Some((HeaderName::from_static(name), headers.get(name)?.clone()));
    CREDENTIALS.into_iter().filter_map(sent).collect()
}

#[derive(Clone)]
pub(crate) struct Secrets {
    of_job: Redactor,
    /// The latest that were sent. A server may quote them, and a tool may print them.
    pub credentials: HeaderMap,
    of_agent: Option<Redactor>,
}

impl Secrets {
    pub fn new(of_job: Redactor) -> Self {
        Self { of_job, credentials: HeaderMap::new(), of_agent: None }
    }

    pub fn learn(&mut self, credentials: HeaderMap) {
        if credentials.is_empty() || credentials == self.credentials {
            return;
        }
        // The last word, since a scheme such as `Bearer` may come before it.
        let keys = credentials.values().filter_map(|value| value.to_str().ok()?.rsplit(' ').next());
        self.of_agent = Some(Redactor::new(keys.map(str::to_owned)));
        self.credentials = credentials;
    }

    pub fn redact(&self, text: &str) -> String {
        let text = self.of_job.text(text);
        self.of_agent.as_ref().map(|redactor| redactor.text(&text)).unwrap_or(text)
    }

    /// One line. It is redacted first, since a secret that is cut can no longer be found.
    pub fn quote(&self, text: &str, max_chars: usize) -> String {
        prose::excerpt(&self.redact(text), max_chars)
    }
}
