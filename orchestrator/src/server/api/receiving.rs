//! Bodies that are too large to hold in memory.

use std::io::Write;

use aide::{OperationInput, generate::GenContext, openapi::Operation};
use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, Request},
};
use futures_util::TryStreamExt;
use muster_protocol::blob::MAX_EVIDENCE_BYTES;
use tempfile::NamedTempFile;

use super::{Answer, ApiError};

/// Compression adds a little to content that it cannot shrink.
const MAX_PACKED_BYTES: u64 = MAX_EVIDENCE_BYTES + (4 << 20);

/// The request's body, in a file.
pub struct Received(pub NamedTempFile);

impl<S: Send + Sync> FromRequest<S> for Received {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let mut file = NamedTempFile::new().map_err(ApiError::unavailable)?;
        receive(request.into_body(), &mut file).await.map(|()| Self(file))
    }
}

impl OperationInput for Received {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Bytes::operation_input(context, operation);
    }
}

pub(super) async fn receive(body: Body, into: &mut impl Write) -> Answer<()> {
    let (mut body, mut received) = (body.into_data_stream(), 0);
    while let Some(bytes) = body.try_next().await.map_err(ApiError::unavailable)? {
        received += bytes.len() as u64;
        if received > MAX_PACKED_BYTES {
            return Err(too_large());
        }
        into.write_all(&bytes).map_err(ApiError::unavailable)?;
    }
    Ok(())
}

pub(super) fn too_large() -> ApiError {
    ApiError::too_large(format!("a blob may hold {} MiB", MAX_EVIDENCE_BYTES >> 20))
}
