//! The list of rounds.

use askama::Template;
use axum::extract::State;

use crate::{
    report::{Paging, rounds::Rounds},
    server::{
        api::{
            App,
            extract::Query,
            rounds::{self, Filter, Only},
        },
        web::{Frame, Page, html, show},
    },
    store::imported_files,
};

/// Each is judged as it is listed.
const IMPORTED_ROUNDS: u16 = 20;

#[derive(Template)]
#[template(path = "rounds.html")]
struct ListPage {
    frame: Frame,
    list: Rounds,
    has_imports: bool,
    shows_imports: bool,
}

pub async fn page(
    app: State<App>,
    frame: Frame,
    filter: Query<Filter>,
    Query(paging): Query<Paging>,
) -> Page {
    let shows_imports = filter.0.only == Some(Only::Imported);
    let paging = if shows_imports { paging.usually(IMPORTED_ROUNDS) } else { paging };
    let list = rounds::list(app.clone(), filter, Query(paging)).await?.0;
    let has_imports = imported_files::has_any(&mut *app.coordinator.db().await?).await?;
    html(&ListPage { frame, list, has_imports, shows_imports })
}
