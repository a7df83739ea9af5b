//! The stand-in's routes. A body with an unknown field gets 422 from its extractor.

use std::{fs, future, io, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{BOOTING, Link, Play, Portal, Turn, play::progress};

const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Id(String);

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let is_valid = (1..=128).contains(&id.len())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        is_valid.then_some(Self(id)).ok_or("invalid id")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ids {
    chat_id: Id,
    request_id: Id,
}

impl Ids {
    fn name(&self, turn: &Turn) -> bool {
        turn.chat_id == self.chat_id.0 && turn.request_id == self.request_id.0
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chat {
    chat_id: Id,
    request_id: Id,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    role: String,
    content: String,
}

pub fn router(portal: Portal) -> Router {
    Router::new()
        .route("/api/pixel/chat/stream", post(chat))
        .route("/api/pixel/chat/result", post(result))
        .route("/api/pixel/chat/cancel", post(cancel))
        .route("/api/pixel/status", get(status))
        .layer(middleware::from_fn_with_state(portal.clone(), admit))
        .with_state(portal)
}

fn refuse(status: StatusCode) -> Response {
    (status, Json(json!({"detail": "the stand-in says no"}))).into_response()
}

async fn admit(State(portal): State<Portal>, request: Request, next: Next) -> Response {
    let refusal = match request.headers().get("authorization") {
        None => Some(StatusCode::UNAUTHORIZED),
        Some(given) if *given != format!("Bearer {}", portal.key) => Some(StatusCode::FORBIDDEN),
        Some(_) => portal.records.borrow().refuse,
    };
    match refusal {
        Some(status) => refuse(status),
        None => next.run(request).await,
    }
}

async fn chat(State(portal): State<Portal>, Json(chat): Json<Chat>) -> Response {
    let Chat { chat_id: Id(chat_id), request_id: Id(request_id), mut messages } = chat;
    let is_valid = (1..=50).contains(&messages.len())
        && messages.iter().all(|message| message.content.chars().count() <= 16_384)
        && messages.iter().map(|message| message.content.len()).sum::<usize>() <= 256 << 10;
    let Some(prompt) = messages.pop().filter(|last| is_valid && last.role == "user") else {
        return refuse(StatusCode::UNPROCESSABLE_ENTITY);
    };
    let conflicts = |turn: &Turn| {
        let is_open = ["active", "unresolved"].contains(&turn.state);
        let is_same = turn.request_id == request_id;
        turn.chat_id == chat_id && if is_same { turn.prompt != prompt.content } else { is_open }
    };
    if portal.records.borrow().turns.iter().any(conflicts) {
        return refuse(StatusCode::LOCKED);
    }
    if portal.state_dir.join(BOOTING).exists() {
        return refuse(StatusCode::CONFLICT);
    }

    let mut index = 0;
    portal.records.send_modify(|records| {
        index = records.turns.len();
        portal.begin(records, chat_id, request_id, prompt.content);
    });
    let Play { link, events, .. } = portal.records.borrow().turns[index].play.clone();
    let rest = match link {
        Link::ProxyGivesUp => return StatusCode::GATEWAY_TIMEOUT.into_response(),
        Link::NeverAnswers => return future::pending().await,
        Link::FallsSilent => stream::pending().boxed(),
        Link::Resets => stream::iter([Err(io::Error::other("reset"))]).boxed(),
        Link::Closes => {
            stream::iter([Ok(events.split_inclusive("\n\n").take(1).collect())]).boxed()
        }
        Link::Sound => {
            stream::unfold(Some(portal.records.subscribe()), move |records| async move {
                let mut records = records?;
                let ended = records.wait_for(|records| records.turns[index].state != "active");
                let events = timeout(KEEP_ALIVE, ended).await.ok();
                Some(
                    match events.map(|records| records.unwrap().turns[index].play.events.clone()) {
                        Some(events) => (Ok(events), None),
                        None => (Ok(": working\n\n".to_owned()), Some(records)),
                    },
                )
            })
            .boxed()
        }
    };
    let body = Body::from_stream(stream::iter([Ok(progress())]).chain(rest));
    ([(CONTENT_TYPE, "text/event-stream")], body).into_response()
}

async fn result(State(portal): State<Portal>, Json(ids): Json<Ids>) -> Json<Value> {
    portal.records.send_modify(|records| records.look_ups += 1);
    let records = portal.records.borrow();
    let turn = records.turns.iter().find(|turn| ids.name(turn));
    let state = turn.map_or("unknown", |turn| turn.state);
    let ended = turn.filter(|_| !["active", "unknown"].contains(&state));
    let events = ended.map(|turn| progress() + &turn.play.events).unwrap_or_default();
    Json(json!({"state": state, "events": events}))
}

async fn cancel(State(portal): State<Portal>, Json(ids): Json<Ids>) -> Json<Value> {
    let mut aborted = false;
    portal.records.send_modify(|records| {
        records.cancels += 1;
        let turn = records.turns.iter_mut().find(|turn| ids.name(turn));
        if let Some(turn) = turn.filter(|turn| ["active", "unresolved"].contains(&turn.state))
            && records.cancels > records.declines
        {
            turn.play = Play::error("cancelled", "Stopped.").logging(super::model("aborted", ""));
            portal.end(turn);
            aborted = true;
        }
    });
    Json(json!({"aborted": aborted}))
}

async fn status(State(portal): State<Portal>) -> Json<Value> {
    let booting = portal.state_dir.join(BOOTING);
    if !booting.exists() {
        return Json(json!({"available": true}));
    }
    portal.records.send_modify(|records| records.probes_while_booting += 1);
    if portal.records.borrow().probes_while_booting.is_multiple_of(3) {
        fs::remove_file(booting).unwrap();
    }
    Json(json!({"available": false, "detail": "the model is loading"}))
}
