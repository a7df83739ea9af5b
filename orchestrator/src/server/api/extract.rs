//! What a request carries. Unlike axum's own extractors, these refuse in the shape of every other error.

use std::mem;

use aide::{OperationInput, generate::GenContext, openapi::Operation};
use axum::{
    extract::{self, FromRequest, FromRequestParts, Request},
    http::request::Parts,
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;

use super::{Answer, ApiError};

pub struct Path<T>(pub T);
pub struct Query<T>(pub T);
/// As JSON.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        Ok(Self(extract::Path::from_request_parts(parts, state).await?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(extract::Query::try_from_uri(&parts.uri)?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        Ok(Self(axum::Json::from_request(request, state).await?.0))
    }
}

impl<T: JsonSchema> OperationInput for Path<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_as::<extract::Path<T>>(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_as::<extract::Query<T>>(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_as::<axum::Json<T>>(context, operation);
    }
}

/// By the rules for reading, under which a field with a default may be left out.
fn describe_as<T: OperationInput>(context: &mut GenContext, operation: &mut Operation) {
    let for_reading = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let for_writing = mem::replace(&mut context.schema, for_reading.into_generator());
    T::operation_input(context, operation);
    context.schema = for_writing;
}
