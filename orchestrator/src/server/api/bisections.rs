//! The routes that order a search between two commits, and follow it.

use axum::{Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Answer, ApiError, App,
    extract::{Body, Path, Query},
};
use crate::{
    engine,
    ops::bisect::{BisectionRequest, Question},
    report::Paging,
    store::{
        self, Db,
        bisection_orders::{self, BisectionOrder, End},
    },
};

/// Newest first.
#[derive(Serialize, JsonSchema)]
pub struct BisectionOrders {
    bisections: Vec<BisectionOrder>,
    next: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfBisection {
    bisection: i64,
}

pub async fn create(
    app: State<App>,
    Body(request): Body<BisectionRequest>,
) -> Answer<(StatusCode, Json<BisectionOrder>)> {
    let question = Question::new(app.project()?.snapshot().await?, request)?;
    let (Question { scenario, hosts, measure, .. }, mut db) =
        (&question, app.coordinator.db().await?);
    let id =
        bisection_orders::insert(&mut db, scenario, question.ends(), hosts, measure.as_deref())
            .await?;
    Ok((StatusCode::CREATED, Json(order(&mut db, id).await?)))
}

pub async fn list(app: State<App>, Query(paging): Query<Paging>) -> Answer<Json<BisectionOrders>> {
    let mut db = app.coordinator.db().await?;
    let mut bisections =
        bisection_orders::up_to(&mut db, paging.highest(), paging.to_fetch()).await?;
    let next = paging.cut(&mut bisections, |order| order.id);
    Ok(Json(BisectionOrders { bisections, next }))
}

pub async fn get(app: State<App>, Path(of): Path<OfBisection>) -> Answer<Json<BisectionOrder>> {
    order(&mut *app.coordinator.db().await?, of.bisection).await.map(Json)
}

pub async fn cancel(app: State<App>, Path(of): Path<OfBisection>) -> Answer<Json<BisectionOrder>> {
    let mut tx = store::begin(app.pool()).await?;
    bisection_orders::end(&mut tx, of.bisection, End::Cancelled).await?;
    let order = order(&mut tx, of.bisection).await?;
    if let Some(probe) = order.probe {
        engine::cancel_in(&mut tx, probe).await?;
    }
    tx.commit().await?;
    Ok(Json(order))
}

async fn order(db: &mut Db, id: i64) -> Answer<BisectionOrder> {
    let order = bisection_orders::get(db, id).await?;
    order.ok_or_else(|| ApiError::not_found(format!("there is no bisection {id}")))
}
