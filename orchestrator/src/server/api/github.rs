//! GitHub's webhook, which proves itself by its signature and not by a token.

use axum::{
    body::to_bytes,
    extract::{Request, State},
    http::StatusCode,
};

use super::{Answer, ApiError, App, auth::text};
use crate::{
    forge::github::webhook::{self, Delivery, MAX_BYTES},
    store::pull_requests,
};

pub async fn receive(app: State<App>, request: Request) -> Answer<StatusCode> {
    let config = app.config()?;
    let Some((github, secret)) =
        config.github.as_ref().and_then(|it| Some((it, it.webhook_secret()?)))
    else {
        return Err(ApiError::not_found("there is no webhook; set github.webhook_secret_env"));
    };
    let refusal = "the signature is missing or wrong; give the webhook the same secret";
    let unsigned = || ApiError::unauthorized(refusal);
    let (head, body) = request.into_parts();
    let signature = text(&head.headers, "x-hub-signature-256").ok_or_else(unsigned)?;
    let too_large = |_| ApiError::too_large(format!("a delivery may hold {} MiB", MAX_BYTES >> 20));
    let body = to_bytes(body, MAX_BYTES).await.map_err(too_large)?;
    if !webhook::is_signed(&secret, &body, signature) {
        return Err(unsigned());
    }

    let delivery =
        Delivery::parse(&body).map_err(|error| ApiError::bad_request(error.to_string()))?;
    if let Some(number) = delivery.pull_request_of(&github.repo) {
        pull_requests::hint(&mut *app.coordinator.db().await?, number).await?;
    }
    Ok(StatusCode::ACCEPTED)
}
