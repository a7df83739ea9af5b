//! The OpenAPI document, which is derived from the routes' own signatures.

use aide::{
    axum::ApiRouter,
    generate,
    openapi::{OpenApi, SecurityScheme},
    transform::{TransformOpenApi, TransformOperation},
};
use axum::{Json, Router, routing::get};
use schemars::generate::SchemaSettings;

use super::{ApiError, App};

const DESCRIPTION: &str = "Reading takes a viewer's token, and anything else an operator's. \
    A list comes in pages: pass its `next` as `cursor`, until that is null. \
    Later releases may add fields, and values of enums.";

/// The routes, with one more that describes them. They must be built in here, where their types are
/// recorded.
pub(super) fn documented(routes: impl FnOnce() -> ApiRouter<App>) -> Router<App> {
    generate::in_context(|context| {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        context.schema = settings
            .with(|it| it.definitions_path = "#/components/schemas/".into())
            .into_generator();
    });
    let mut document = OpenApi::default();
    let routes = routes().finish_api_with(&mut document, describe);
    routes.route("/api/v1/openapi.json", get(Json(document)))
}

fn describe(api: TransformOpenApi) -> TransformOpenApi {
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some("From `muster token issue`.".into()),
        extensions: Default::default(),
    };
    api.title("Muster")
        .version(env!("CARGO_PKG_VERSION"))
        .description(DESCRIPTION)
        .security_scheme("token", bearer)
        .security_requirement("token")
        .default_response::<ApiError>()
}

/// An operation's id, which generated clients take as its name, and what it does.
pub(super) fn named(
    id: &'static str,
    summary: &'static str,
) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |operation| operation.id(id).summary(summary)
}
