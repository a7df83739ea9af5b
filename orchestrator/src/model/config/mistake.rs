//! Mistakes in what a user wrote, shown with their place and a remedy.

use std::{ops::Range, sync::Arc};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use muster_protocol::prose;

use super::source::{Place, Source};

const MAX_QUOTED_CHARS: usize = 1000;

#[derive(Debug)]
pub struct Mistake {
    message: String,
    remedy: String,
    place: Option<(Arc<Source>, Range<usize>)>,
}

impl Mistake {
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into(), place: None }
    }

    /// For a `name` that is none of the `known` ones.
    pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let name = &prose::clip(name.chars(), MAX_QUOTED_CHARS);
        Self::new(format!("unknown {what} `{name}`"), choose_from(name, known))
    }

    /// Offers another remedy after its own.
    pub fn or(self, remedy: &str) -> Self {
        Self { remedy: format!("{}; or {remedy}", self.remedy).replace("?; or", "? Or"), ..self }
    }

    pub(super) fn at(self, source: &Arc<Source>, span: Range<usize>) -> Self {
        Self { place: Some((Arc::clone(source), span)), ..self }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let snippet = self.place.as_ref().map(|(source, span)| {
            Snippet::source(&source.text)
                .path(source.path.to_string_lossy())
                .annotation(AnnotationKind::Primary.span(span.clone()))
        });
        let group = Level::ERROR.primary_title(&self.message).elements(snippet);
        renderer.render(&[group.element(Level::HELP.message(&self.remedy))])
    }
}

/// The remedy for a name that is none of `known`: the nearest, or else all of them.
pub fn choose_from(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    const MAX_LISTED: usize = 16;
    const NEAR: f64 = 0.85;

    let known = Vec::from_iter(known);
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "the config has none to choose from; leave it out".to_owned(),
        Some(nearest) if likeness(nearest) >= NEAR || known.len() > MAX_LISTED => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => {
            format!("choose from {}", prose::list(known.iter().map(|name| format!("`{name}`"))))
        }
    }
}

/// Everything that is wrong, so that one run is enough to mend it all.
#[derive(Debug, Default, thiserror::Error)]
#[error("{}", self.render(&Renderer::plain()))]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    /// Finding a mistake's line parses its file again, so the search for more stops here.
    const MAX: usize = 20;

    pub fn add(&mut self, mistake: impl FnOnce() -> Mistake) {
        if self.0.len() < Self::MAX {
            self.0.push(mistake());
        }
    }

    pub fn add_at(&mut self, place: &Place, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(|| place.mistake(message, remedy));
    }

    /// Stops here if there are any, because the checks that follow rely on the ones before.
    pub fn none(&mut self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(std::mem::take(self)) }
    }

    /// On one line, without the text of the file.
    pub fn brief(&self) -> String {
        let each = self.0.iter().map(|one| format!("{}; {}", one.message, one.remedy));
        each.collect::<Vec<_>>().join(". ")
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        self.0.iter().map(|mistake| mistake.render(renderer)).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Mistake> for Mistakes {
    fn from(mistake: Mistake) -> Self {
        Self(vec![mistake])
    }
}
