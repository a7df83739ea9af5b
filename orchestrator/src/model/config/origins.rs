//! The servers that the coordinator's browser may be sent to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::web_url;

/// Each is a scheme, a host and a port, such as `http://127.0.0.1:3000`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Origins(pub(super) Vec<String>);

impl Origins {
    /// The URL, or else a cause and a remedy.
    pub fn admit(&self, text: &str) -> Result<Url, (String, String)> {
        let url = web_url(text).ok_or_else(|| {
            let remedy = "give an address such as http://127.0.0.1:3000/";
            (format!("`{text}` is not an HTTP URL"), remedy.to_owned())
        })?;
        if self.0.iter().filter_map(|origin| web_url(origin)).any(|ok| ok.origin() == url.origin())
        {
            return Ok(url);
        }
        let origin = url.origin().ascii_serialization();
        Err((
            format!("the config does not let the browser go to {origin}"),
            format!("add \"{origin}\" to `project.origins`"),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_scheme_host_and_port_are_admitted() {
        let origins = Origins(vec!["https://shop.example".into()]);
        assert!(origins.admit("https://SHOP.example:443/cart?a=1").is_ok());
        for other in [
            "http://shop.example",
            "https://shop.example:8443",
            "https://shop.example.other.example",
            "https://shop.example@other.example",
            "file:///shop.example",
        ] {
            assert!(origins.admit(other).is_err(), "{other}");
        }
    }
}
