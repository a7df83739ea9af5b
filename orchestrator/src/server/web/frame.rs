//! What every page knows of its request.

use std::fmt::Display;

use axum::{
    extract::FromRequestParts,
    http::{Uri, request::Parts},
};
use muster_protocol::Role;
use url::form_urlencoded;

use super::{assets, show};
use crate::server::api::{Answer, ApiError, App, visitor::Visitor};

/// Each as its name, its address, and how the addresses of its other pages start.
const SECTIONS: [(&str, &str, &[&str]); 5] = [
    ("Overview", "/", &["/scenarios/"]),
    ("Rounds", "/rounds", &["/rounds/", "/attempts/", "/jobs/"]),
    ("Hosts", "/hosts", &["/hosts/"]),
    ("Pull requests", "/pull-requests", &[]),
    ("Sessions", "/sessions", &["/sessions/"]),
];

/// The default is for a page that anyone may see.
#[derive(Clone, Default)]
pub(super) struct Frame {
    pub project: Option<String>,
    visitor: Option<Visitor>,
    uri: Uri,
    /// Set on a page of imported results, whose links stay among those.
    pub campaign: Option<String>,
}

impl FromRequestParts<App> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        Self::new(app, parts.extensions.get().cloned(), parts.uri.clone())
    }
}

impl Frame {
    pub fn new(app: &App, visitor: Option<Visitor>, uri: Uri) -> Answer<Self> {
        Ok(Self { project: Some(app.config()?.project.name.clone()), visitor, uri, campaign: None })
    }

    /// Each as its name, its address, and whether this page is in it.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        let path = self.uri.path();
        SECTIONS.into_iter().map(move |(name, address, within)| {
            (name, address, path == address || within.iter().any(|start| path.starts_with(start)))
        })
    }

    pub fn can_act(&self) -> bool {
        self.visitor.as_ref().is_some_and(|visitor| visitor.role == Role::Operator)
    }

    /// Of the token that the visitor logged in with.
    pub fn login(&self) -> Option<&str> {
        Some(&self.visitor.as_ref()?.name)
    }

    pub fn round_address(&self, round: impl Display) -> String {
        show::round_address(self.campaign.as_deref(), round)
    }

    pub fn scenario_address(&self, scenario: &str) -> String {
        show::scenario_address(self.campaign.as_deref(), scenario)
    }

    pub fn asset(&self, name: &str) -> String {
        format!("/assets/{name}?{}", *assets::VERSION)
    }

    pub fn value(&self, key: &str) -> Option<String> {
        self.query().find(|(name, _)| name == key).map(|(_, value)| value.into_owned())
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// This page's address, with one part of its query set.
    pub fn with(&self, key: &str, value: impl Display) -> String {
        let query = self.query_without(key).append_pair(key, &value.to_string()).finish();
        format!("{}?{query}", self.uri.path())
    }

    pub fn without(&self, key: &str) -> String {
        format!("{}?{}", self.uri.path(), self.query_without(key).finish())
    }

    fn query(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
    }

    fn query_without(&self, key: &str) -> form_urlencoded::Serializer<'static, String> {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.query().filter(|(given, _)| given != key));
        query
    }
}
