//! The renderings that can be asked for by name.

use std::io;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Report;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Text,
    #[default]
    Json,
    Markdown,
    Junit,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Text => "text/plain; charset=utf-8",
            Self::Json => "application/json",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Junit => "application/xml",
        }
    }
}

impl Report {
    pub fn render(&self, format: Format) -> io::Result<String> {
        Ok(match format {
            Format::Text => self.to_text(),
            Format::Json => serde_json::to_string_pretty(self)? + "\n",
            Format::Markdown => self.to_markdown(usize::MAX),
            Format::Junit => self.to_junit().map_err(io::Error::other)?,
        })
    }
}
