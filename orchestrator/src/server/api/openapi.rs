//! The OpenAPI document, which is derived from the routes' own signatures.

use aide::{
    axum::{ApiRouter, routing::ApiMethodRouter},
    generate,
    openapi::{OpenApi, SecurityScheme},
    transform::{TransformOpenApi, TransformOperation},
    util::iter_operations_mut,
};
use axum::{Json, Router, routing::get};
use schemars::{JsonSchema, generate::SchemaSettings};

use super::{ApiError, App};

const DESCRIPTION: &str = "Reading takes a viewer's token, and anything else an operator's. \
    A list comes in pages: pass its `next` as `cursor`, until that is null. \
    Later releases may add fields, and values of enums.";

/// The routes, with one more that describes them. They must be built in here, where their types are
/// recorded.
pub(super) fn documented(routes: fn() -> Vec<ApiRouter<App>>) -> Router<App> {
    generate::in_context(|context| {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        context.schema = settings
            .with(|it| it.definitions_path = "#/components/schemas/".into())
            .into_generator();
    });
    let mut document = OpenApi::default();
    let routes = routes().into_iter().fold(ApiRouter::new(), ApiRouter::merge);
    let routes = routes.finish_api_with(&mut document, describe);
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

/// One method at a path below `/api/v1`.
pub(super) struct Route(pub &'static str, pub ApiMethodRouter<App>);

impl Route {
    /// Its id, which generated clients take as its name, and what it does.
    pub fn named(self, id: &str, summary: &str) -> ApiRouter<App> {
        let Self(path, method) = self;
        ApiRouter::new().api_route_with(&format!("/api/v1{path}"), method, |mut item| {
            for (_, operation) in iter_operations_mut(item.inner_mut()) {
                operation.operation_id = Some(id.into());
                operation.summary = Some(summary.into());
            }
            item
        })
    }
}

pub(super) fn creates<T: JsonSchema>(operation: TransformOperation) -> TransformOperation {
    operation.response::<201, Json<T>>()
}

/// For an answer that is not JSON.
pub(super) fn gives<'a>(
    operation: TransformOperation<'a>,
    media_types: &[&str],
) -> TransformOperation<'a> {
    operation.response_with::<200, String, _>(|mut response| {
        let content = media_types.iter().map(|&kind| (kind.to_owned(), Default::default()));
        response.inner().content = content.collect();
        response
    })
}
