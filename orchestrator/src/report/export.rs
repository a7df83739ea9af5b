//! An attempt as a flat row, in JSON Lines or CSV.

use std::{borrow::Cow, io};

use chrono::SecondsFormat;
use clap::ValueEnum;
use csv::{QuoteStyle, WriterBuilder};
use indexmap::IndexMap;
use muster_protocol::{measure, prose};
use muster_verdict::Labels;
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    model::config::{Case, runner_of, variant_of},
    store::export,
};

const COLUMNS: [&str; 15] = [
    "attempt",
    "round",
    "purpose",
    "commit",
    "scenario",
    "case",
    "host",
    "variant",
    "outcome",
    "counted",
    "rerun",
    "started_at",
    "model",
    "signature",
    "reason",
];
const OF_LABEL: &str = "label_";
const OF_MEASURE: &str = "measure_";
/// Without it, Excel does not take the file for UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[default]
    Jsonl,
    Csv,
}

/// Its values by their columns. It lacks those of labels and measures that it does not have.
pub struct Row(IndexMap<Cow<'static, str>, Value>);

impl Row {
    pub fn new(stored: export::Row, labels: Option<&Labels>) -> Self {
        let (scenario, case) = Case::split_name(&stored.scenario);
        let values: [Value; COLUMNS.len()] = [
            json!(stored.attempt),
            json!(stored.round),
            json!(stored.purpose),
            json!(stored.commit),
            json!(scenario),
            json!(case),
            json!(runner_of(&stored.host)),
            json!(variant_of(&stored.host)),
            json!(stored.outcome),
            json!(stored.counted),
            json!(stored.rerun),
            json!(stored.started_at.to_rfc3339_opts(SecondsFormat::Millis, true)),
            json!(stored.model),
            json!(stored.signature),
            json!(stored.reason),
        ];
        let mut measures = stored.measures.unwrap_or_default().0;
        let took = stored.duration.and_then(|it| humantime::parse_duration(&it).ok());
        if let Some(took) = took.filter(|took| !took.is_zero()) {
            measures.entry(measure::SECONDS.into()).or_insert(took.as_millis() as f64 / 1000.0);
        }
        let labels = labels.into_iter().flatten().map(|(name, it)| (label_column(name), json!(it)));
        let measures = measures.iter().map(|(name, it)| (measure_column(name), json!(it)));
        let more = labels.chain(measures).map(|(column, value)| (column.into(), value));
        Self(COLUMNS.map(Cow::from).into_iter().zip(values).chain(more).collect())
    }
}

pub enum Encoder {
    Jsonl,
    Csv { columns: Vec<String> },
}

impl Encoder {
    /// With a column for each of these names.
    pub fn csv(mut labels: Vec<String>, mut measures: Vec<String>) -> Self {
        labels.sort();
        measures.retain(|name| !measure::BUILT_IN.contains(&name.as_str()));
        measures.sort();
        let measures = measure::BUILT_IN.into_iter().chain(measures.iter().map(String::as_str));
        let more = labels.iter().map(|name| label_column(name)).chain(measures.map(measure_column));
        Self::Csv { columns: COLUMNS.map(String::from).into_iter().chain(more).collect() }
    }

    pub fn header(&self) -> io::Result<Vec<u8>> {
        let Self::Csv { columns } = self else { return Ok(Vec::new()) };
        let mut writer = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
        writer.write_record(columns)?;
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    pub fn encode(&self, rows: impl Iterator<Item = Row>) -> io::Result<Vec<u8>> {
        let mut lines = Vec::new();
        let Self::Csv { columns } = self else {
            for Row(row) in rows {
                serde_json::to_writer(&mut lines, &row)?;
                lines.push(b'\n');
            }
            return Ok(lines);
        };
        let mut writer =
            WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(lines);
        for Row(row) in rows {
            writer.write_record(columns.iter().map(|column| match row.get(column.as_str()) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => as_text(text),
                Some(other) => other.to_string(),
            }))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

fn label_column(name: &str) -> String {
    format!("{OF_LABEL}{name}")
}

/// Its own name, unless another column could have that.
fn measure_column(name: &str) -> String {
    let is_taken =
        COLUMNS.contains(&name) || [OF_LABEL, OF_MEASURE].iter().any(|it| name.starts_with(it));
    if is_taken { format!("{OF_MEASURE}{name}") } else { name.to_owned() }
}

/// With an apostrophe before what a spreadsheet would run as a formula, or turn into a date or into
/// a number that reads otherwise.
fn as_text(text: &str) -> String {
    let is_formula = regex!(r"^(?:'|\s*[=+\-@＝＋－＠])").is_match(text);
    let is_figure = regex!(r"(?i)^(?:\.?[0-9][0-9.,:/-]*(?:e[+-]?[0-9]+|%)?|true|false)$").is_match(text)
        || regex!(r"(?i)^(?:[0-9]+[-/ ]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[-/ ]?[0-9]*$").is_match(text) && text.contains(|c: char| c.is_ascii_digit());
    let stays = text.len() <= 11 && text.parse::<f64>().is_ok_and(|it| it.to_string() == text);
    let mark = if is_formula || is_figure && !stays { "'" } else { "" };
    format!("{mark}{}", prose::plain(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_a_spreadsheet_would_alter_is_marked() {
        for text in [
            "=1+1",
            " @SUM(A1)",
            "-x",
            "+1",
            "'quoted",
            "007",
            "1e5",
            "1.10",
            "3-4",
            "1/2",
            ".5",
            "true",
            "Mar-1",
            "2-Sep",
        ] {
            assert_eq!(as_text(text), format!("'{text}"));
        }
        for text in
            ["7", "7.5", "9b", "may", "market-1", "a=b", "é", "", "2026-01-02T03:04:05.000Z"]
        {
            assert_eq!(as_text(text), text);
        }
    }

    #[test]
    fn no_measure_takes_another_column() {
        let names = ["rows", "round", "label_os", "measure_round"].map(measure_column);
        assert_eq!(names, ["rows", "measure_round", "measure_label_os", "measure_measure_round"]);
    }
}
