//! Servers of a test's own, for Muster to call.

use axum::{Router, response::Html};
use muster_chat::scripted::{Move, Request, ScriptedModel};
use tokio::{net::TcpListener, runtime::Runtime};

/// It serves until it is dropped.
pub struct Loopback {
    pub url: String,
    _model: Option<ScriptedModel>,
    _runtime: Runtime,
}

impl Loopback {
    pub fn model(script: impl FnMut(&Request) -> Move + Send + 'static) -> Self {
        let runtime = Runtime::new().unwrap();
        let model = runtime.block_on(ScriptedModel::start(script)).unwrap();
        Self { url: model.url().to_owned(), _model: Some(model), _runtime: runtime }
    }

    /// Gives this page at every path.
    pub fn site(page: &'static str) -> Self {
        Self::serve(Router::new().fallback(async move || Html(page)))
    }

    pub fn serve(routes: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, _model: None, _runtime: runtime }
    }
}
