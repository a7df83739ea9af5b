//! The standard `OTEL_*` variables.

use std::{collections::BTreeMap, env, sync::LazyLock, time::Duration};

use muster_protocol::prose;
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::model::config::web_url;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Also what a timeout of 0 comes to, which the standard takes for none.
const MAX_TIMEOUT: Duration = Duration::from_mins(10);

pub(super) struct Settings {
    pub url: Url,
    pub encoding: Encoding,
    pub headers: HeaderMap,
    pub timeout: Duration,
    pub resource: BTreeMap<String, String>,
    /// Whether prompts, replies, arguments and results go into spans.
    pub captures_content: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encoding {
    Protobuf,
    Json,
}

impl Settings {
    /// None when tracing is off. A mistake turns it off too, since it must not cost a round.
    pub fn of_process() -> Option<&'static Self> {
        static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
            let read = Settings::read(&Environment(&|name| env::var(name).ok()));
            read.inspect_err(|mistake| tracing::warn!("no traces are sent: {mistake}")).ok()?
        });
        SETTINGS.as_ref()
    }

    fn read(environment: &Environment) -> Result<Option<Self>, String> {
        let is_disabled = environment.get("OTEL_SDK_DISABLED").is_some_and(|it| it.is(&["true"]));
        let Some(endpoint) = environment.of_exporter("ENDPOINT").filter(|_| !is_disabled) else {
            return Ok(None);
        };
        match environment.get("OTEL_TRACES_EXPORTER") {
            Some(exporters) if exporters.is(&["none"]) => return Ok(None),
            Some(exporters) if !exporters.is(&["otlp"]) => {
                return Err(exporters.unsupported("otlp or none"));
            }
            _ => {}
        }
        let encoding = match environment.of_exporter("PROTOCOL") {
            Some(protocol) if protocol.is(&["http/json"]) => Encoding::Json,
            Some(protocol) if !protocol.is(&["http/protobuf"]) => {
                let remedy = "http/protobuf or http/json, and name the collector's HTTP port, \
                              which is usually 4318";
                return Err(protocol.unsupported(remedy));
            }
            _ => Encoding::Protobuf,
        };

        let mut resource = BTreeMap::from([
            ("service.name".to_owned(), "muster".to_owned()),
            ("service.version".to_owned(), env!("CARGO_PKG_VERSION").to_owned()),
        ]);
        if let Some(attributes) = environment.get("OTEL_RESOURCE_ATTRIBUTES") {
            resource.extend(attributes.pairs()?);
        }
        if let Some(name) = environment.get("OTEL_SERVICE_NAME") {
            resource.insert("service.name".into(), name.value);
        }
        let (headers, timeout) =
            (environment.of_exporter("HEADERS"), environment.of_exporter("TIMEOUT"));
        let content = environment.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
        Ok(Some(Self {
            url: endpoint.url()?,
            encoding,
            headers: headers.map_or(Ok(HeaderMap::new()), |it| it.headers())?,
            timeout: timeout.map_or(Ok(DEFAULT_TIMEOUT), |it| it.timeout())?,
            resource,
            captures_content: content
                .is_some_and(|it| it.is(&["true", "span_only", "span_and_event"])),
        }))
    }
}

struct Environment<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Environment<'_> {
    /// An empty variable is as good as none.
    fn get(&self, name: &str) -> Option<Variable> {
        let value = self.0(name)?.trim().to_owned();
        (!value.is_empty()).then(|| Variable { name: name.into(), value })
    }

    /// The one for traces, or else the one for all signals.
    fn of_exporter(&self, setting: &str) -> Option<Variable> {
        (self.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{setting}")))
            .or_else(|| self.get(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    }
}

/// No message repeats a value that may hold a secret.
struct Variable {
    name: String,
    value: String,
}

impl Variable {
    /// Whether it is one of these words, or a list with one of them.
    fn is(&self, words: &[&str]) -> bool {
        self.value.to_lowercase().split(',').any(|word| words.contains(&word.trim()))
    }

    fn unsupported(&self, choices: &str) -> String {
        let (name, value) = (&self.name, prose::excerpt(&self.value, 40));
        format!("{name} is `{value}`, which Muster does not support; set it to {choices}")
    }

    fn url(&self) -> Result<Url, String> {
        let mut url = web_url(&self.value).ok_or_else(|| {
            format!("{} is not a URL; write it as http://HOST:PORT or https://HOST", self.name)
        })?;
        if !self.name.contains("TRACES") {
            url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/')));
        }
        Ok(url)
    }

    fn timeout(&self) -> Result<Duration, String> {
        match self.value.parse() {
            Ok(0) => Ok(MAX_TIMEOUT),
            Ok(millis) => Ok(Duration::from_millis(millis).min(MAX_TIMEOUT)),
            Err(_) => Err(self.unsupported("a number of milliseconds")),
        }
    }

    fn headers(&self) -> Result<HeaderMap, String> {
        let header = |(name, value): (String, String)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        };
        let headers: Option<HeaderMap> = self.pairs()?.into_iter().map(header).collect();
        headers
            .ok_or_else(|| format!("{} has a character that no header may; remove it", self.name))
    }

    fn pairs(&self) -> Result<Vec<(String, String)>, String> {
        let decode = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
        let pair = |item: &str| {
            let (key, value) = item.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
            Some((decode(key), decode(value)))
        };
        let items = self.value.split(',').filter(|item| !item.trim().is_empty());
        items.map(pair).collect::<Option<_>>().ok_or_else(|| {
            format!("{} is not a list of pairs; write it as KEY=VALUE,KEY=VALUE", self.name)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENDPOINT: (&str, &str) =
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid/otlp/");

    fn read(variables: &[(&str, &str)]) -> Result<Option<Settings>, String> {
        let variables = BTreeMap::from_iter(variables.iter().copied());
        Settings::read(&Environment(&|name| variables.get(name).map(ToString::to_string)))
    }

    #[test]
    fn tracing_takes_an_endpoint_and_can_be_switched_off() {
        assert!(read(&[("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]).unwrap().is_none());
        for off in
            [(ENDPOINT.0, " "), ("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")]
        {
            assert!(read(&[ENDPOINT, off]).unwrap().is_none(), "{off:?}");
        }
        let on =
            [ENDPOINT, ("OTEL_SDK_DISABLED", "false"), ("OTEL_TRACES_EXPORTER", "console,otlp")];
        assert_eq!(read(&on).unwrap().unwrap().url.path(), "/otlp/v1/traces");
    }

    #[test]
    fn the_narrower_variable_wins() {
        let settings = read(&[
            ENDPOINT,
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://traces.invalid/in?key=1"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "general=1"),
            ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", " Authorization = Basic%20YQ== ,"),
            ("OTEL_EXPORTER_OTLP_TIMEOUT", "1"),
            ("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "2500"),
            ("OTEL_RESOURCE_ATTRIBUTES", "service.name=general,team=a%2Cb"),
            ("OTEL_SERVICE_NAME", "fleet"),
        ]);
        let Settings { url, headers, timeout, resource, .. } = settings.unwrap().unwrap();
        assert_eq!(url.as_str(), "http://traces.invalid/in?key=1");
        assert_eq!(format!("{headers:?}"), r#"{"authorization": "Basic YQ=="}"#);
        assert_eq!(timeout, Duration::from_millis(2500));
        assert_eq!((&*resource["service.name"], &*resource["team"]), ("fleet", "a,b"));
    }

    #[test]
    fn a_mistake_names_its_variable_and_no_secret() {
        for mistake @ (name, _) in [
            (ENDPOINT.0, "user:hunter2@collector:4318"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "hunter2"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "key=hunter2%0A"),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
            ("OTEL_EXPORTER_OTLP_TIMEOUT", "10s"),
            ("OTEL_RESOURCE_ATTRIBUTES", "=a"),
            ("OTEL_TRACES_EXPORTER", "zipkin"),
        ] {
            let message = read(&[ENDPOINT, mistake]).err().unwrap();
            assert!(message.starts_with(name) && !message.contains("hunter2"), "{message}");
        }
    }
}
