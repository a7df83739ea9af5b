//! The dashboard, in Chromium.

mod live;
mod login;
mod safety;
mod sessions;
pub mod tour;
