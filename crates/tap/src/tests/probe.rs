//! What llama.cpp and Ollama tell of themselves.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use muster_protocol::{Digest, environment::ModelServer};
use serde_json::json;

use super::*;

/// After one call, with a key, to a server whose API is under a prefix.
async fn told_by(routes: Router) -> ModelServer {
    let completion = Json(json!({"model": "smol", "choices": []}));
    let routes = Router::new().nest("/llm", routes.route(CHAT, post(completion)));
    let tap = tap_to(&format!("{}/llm/v1", serve(routes).await)).await;
    let recording = tap.record(observer());
    let call = client(&tap).post(tap.url() + "/chat/completions").bearer_auth("the-agents-key");
    call.body("{}").send().await.unwrap().bytes().await.unwrap();
    recording.finish().await.unwrap().1.unwrap().probe.unwrap().ask().await
}

fn smol() -> ModelServer {
    ModelServer { model: Some("smol".to_owned()), ..ModelServer::default() }
}

#[tokio::test]
async fn llama_cpp_is_asked_with_the_agents_key() {
    let props = async |headers: HeaderMap| {
        let settings = json!({"n_ctx": 4096});
        let props = json!({"build_info": "b1-3c585b3", "chat_template": "T", "default_generation_settings": settings});
        let has_key = headers.get("authorization").is_some_and(|it| it == "Bearer the-agents-key");
        has_key.then_some(Json(props)).ok_or(StatusCode::UNAUTHORIZED)
    };
    let expected = ModelServer {
        build: Some("llama.cpp b1-3c585b3".to_owned()),
        template: Some(Digest::of("T").to_string()[..12].to_owned()),
        context_size: Some(4096),
        ..smol()
    };
    assert_eq!(told_by(Router::new().route("/props", get(props))).await, expected);
}

#[tokio::test]
async fn ollama_tells_of_the_model_as_it_is_loaded() {
    let loaded = |name, digest| json!({"name": name, "digest": digest, "context_length": 4096});
    let running = json!({"models": [loaded("other:latest", "aaa"), loaded("smol:latest", "bbb")]});
    let shown = json!({"template": "T", "details": {"quantization_level": "Q4_K_M"}});
    let routes = Router::new()
        .route("/api/version", get(Json(json!({"version": "0.24.0"}))))
        .route("/api/ps", get(Json(running)))
        .route("/api/show", post(Json(shown)));
    let expected = ModelServer {
        build: Some("Ollama 0.24.0".to_owned()),
        digest: Some("bbb".to_owned()),
        quantisation: Some("Q4_K_M".to_owned()),
        template: Some(Digest::of("T").to_string()[..12].to_owned()),
        context_size: Some(4096),
        ..smol()
    };
    assert_eq!(told_by(routes).await, expected);
}

#[tokio::test]
async fn a_server_that_tells_nothing_or_never_answers_leaves_the_models_name() {
    assert_eq!(told_by(Router::new()).await, smol());
    let hanging = Router::new().route("/props", get(std::future::pending::<()>));
    assert_eq!(told_by(hanging).await, smol());
}
