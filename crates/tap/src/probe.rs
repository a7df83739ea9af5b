//! Asks a model server what it is, and what it has loaded.

use std::{sync::Arc, time::Duration};

use hyper::{HeaderMap, header::AUTHORIZATION};
use muster_chat::{http, loaded_in_ollama};
use muster_protocol::{Digest, environment::ModelServer};
use muster_transcript::redact::Redactor;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{Upstream, dialect::items, secrets::Secrets};

/// For all of its requests together.
const TIMEOUT: Duration = Duration::from_secs(2);
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_TEXT_CHARS: usize = 120;

pub struct Probe {
    pub(crate) upstream: Arc<Upstream>,
    /// The one that answered.
    pub(crate) model: Option<String>,
    pub(crate) secrets: Secrets,
}

impl Probe {
    /// For a server that was reached without a tap.
    pub fn new(upstream: Upstream, model: String, token: Option<&str>, redactor: Redactor) -> Self {
        let bearer = token.and_then(|token| format!("Bearer {token}").try_into().ok());
        let mut secrets = Secrets::new(redactor);
        secrets.learn(HeaderMap::from_iter(bearer.map(|bearer| (AUTHORIZATION, bearer))));
        Self { upstream: upstream.into(), model: Some(model), secrets }
    }

    /// With whatever the server has told in time.
    pub async fn ask(self) -> ModelServer {
        let model = self.model.clone().filter(|name| !name.is_empty());
        let mut server = ModelServer { model, ..ModelServer::default() };
        let asking = async {
            if self.ask_llama_cpp(&mut server).await.is_none()
                && self.ask_ollama(&mut server).await.is_none()
            {
                server.context_size = self.listed_context_size().await;
            }
        };
        let _ = timeout(TIMEOUT, asking).await;
        let ModelServer { build, model, digest, quantisation, .. } = &mut server;
        for text in [build, model, digest, quantisation].into_iter().flatten() {
            *text = self.secrets.quote(text, MAX_TEXT_CHARS);
        }
        server
    }

    async fn ask_llama_cpp(&self, server: &mut ModelServer) -> Option<()> {
        let props = self.get("/props").await?;
        server.build = told(&props["build_info"]).map(|build| format!("llama.cpp {build}"));
        server.template = template(&props["chat_template"]);
        server.context_size = props["default_generation_settings"]["n_ctx"].as_u64();
        if server.context_size.is_none() {
            server.context_size = self.listed_context_size().await;
        }
        server.build.as_ref().map(drop)
    }

    async fn ask_ollama(&self, server: &mut ModelServer) -> Option<()> {
        let version = told(&self.get("/api/version").await?["version"])?;
        server.build = Some(format!("Ollama {version}"));
        let Some(model) = &self.model else { return Some(()) };

        let running = self.get("/api/ps").await.unwrap_or_default();
        let loaded = loaded_in_ollama(&running, model).unwrap_or_default();
        server.digest = told(&loaded["digest"]);
        server.quantisation = told(&loaded["details"]["quantization_level"]);
        server.context_size = loaded["context_length"].as_u64();

        let show = self.upstream.client.post(self.upstream.beside("/api/show"));
        let shown = self.send(show.json(&json!({"model": model}))).await.unwrap_or_default();
        server.template = template(&shown["template"]);
        server.quantisation =
            told(&shown["details"]["quantization_level"]).or(server.quantisation.take());
        Some(())
    }

    /// As llama.cpp and vLLM list it.
    async fn listed_context_size(&self) -> Option<u64> {
        let list = self.get("/v1/models").await?;
        let model =
            items(&list["data"]).find(|model| model["id"].as_str() == self.model.as_deref())?;
        model["meta"]["n_ctx"].as_u64().or(model["max_model_len"].as_u64())
    }

    async fn get(&self, route: &str) -> Option<Value> {
        self.send(self.upstream.client.get(self.upstream.beside(route))).await
    }

    async fn send(&self, request: RequestBuilder) -> Option<Value> {
        let response = request.headers(self.secrets.credentials.clone()).send().await.ok()?;
        let body = http::body(response.error_for_status().ok()?, MAX_ANSWER_BYTES).await.ok()?;
        serde_json::from_slice(&body).ok()
    }
}

fn told(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn template(text: &Value) -> Option<String> {
    told(text).map(|text| format!("{:.12}", Digest::of(text)))
}
