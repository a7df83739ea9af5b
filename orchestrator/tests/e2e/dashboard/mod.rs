//! The dashboard, in Chromium.

mod actions;
mod addresses;
mod evidence;
mod history;
mod imported;
mod live;
mod login;
mod pull_requests;
mod safety;
mod scores;
mod sessions;
pub mod tour;
