//! A session as text: each turn's prompt, calls and ending.

use std::io::{self, BufWriter, Write};

use console::style;
use muster_protocol::prose::{count, excerpt, plain};
use muster_transcript::{Call, CallResult, Stop, Turn};

use super::Shown;
use crate::store::journeys::JourneyRecord;

const TEXT_CHARS: usize = 160;
const ARGUMENT_CHARS: usize = 100;

pub(super) fn write(out: &mut dyn Write, shown: &Shown) -> io::Result<()> {
    let Shown { id, source, journey, session } = shown;
    let mut out = BufWriter::new(out);
    let calls = || session.turns.iter().flat_map(|turn| &turn.calls);
    let tokens = session.tokens();

    let title = style(format!("Session {id:.10}")).bold();
    writeln!(out, "{title} ({}) from {}", session.format.as_str(), source.describe())?;
    writeln!(
        out,
        "{}, {}, {} failed; {} tokens in, {} out",
        count(session.turns.len(), "turn"),
        count(calls().count(), "call"),
        calls().filter_map(Call::failure).count(),
        tokens.input,
        tokens.output,
    )?;
    if session.damaged_lines > 0 {
        let lines = style(count(session.damaged_lines, "damaged line")).yellow();
        writeln!(out, "{lines} could not be read in full.")?;
    }
    if source.cut {
        let warning = "The file's compression is cut or damaged: its end is missing or wrong.";
        writeln!(out, "{}", style(warning).yellow())?;
    }
    (1..).zip(&session.turns).try_for_each(|(number, one)| turn(&mut out, number, one))?;
    if let Some(JourneyRecord { outcome, screenshots }) = journey {
        let digests = screenshots.iter().map(|digest| format!(" {digest:.10}"));
        writeln!(out, "\nThe journey ended as {outcome}.")?;
        if !screenshots.is_empty() {
            writeln!(out, "Screenshots, for `muster evidence`:{}", digests.collect::<String>())?;
        }
    }
    out.flush()
}

fn turn(out: &mut impl Write, number: usize, turn: &Turn) -> io::Result<()> {
    let title = style(format!("Turn {number}:")).bold();
    writeln!(out, "\n{title} {}", excerpt(&turn.prompt, TEXT_CHARS))?;
    for (number, Call { tool, wrapped, arguments, result, subagent, .. }) in (1..).zip(&turn.calls)
    {
        let mark = match result {
            Some(CallResult::Succeeded) => style('✓').green(),
            Some(CallResult::Failed { .. } | CallResult::Refused { .. }) => style('✗').red(),
            Some(CallResult::Cancelled { .. }) => style('∅').yellow(),
            Some(CallResult::Unknown) | None => style('?').dim(),
        };
        let wrapped = if *wrapped { " (wrapped)" } else { "" };
        let arguments = style(excerpt(arguments, ARGUMENT_CHARS)).dim();
        let by = subagent.as_ref().map(|name| format!(" (subagent {})", plain(name)));
        writeln!(
            out,
            "{number:5} {mark} {}{wrapped}{} {arguments}",
            plain(tool),
            by.unwrap_or_default()
        )?;
        match result.as_ref().map(|result| (result.as_str(), result.reason())) {
            Some((word, Some(reason))) => {
                writeln!(out, "        {word}: {}", excerpt(reason, TEXT_CHARS))?;
            }
            Some(_) => {}
            None => writeln!(out, "        no result was logged")?,
        }
    }

    if let Some(model) = &turn.model {
        let asked =
            turn.asked_model.as_ref().map(|it| format!(", though the agent asked for {it}"));
        writeln!(out, "      {}", plain(&format!("model: {model}{}", asked.unwrap_or_default())))?;
    }
    let ending = match &turn.stop {
        Some(Stop::ToolUse) => "broke off at a tool call",
        Some(Stop::Length) => "ran out of tokens",
        Some(stop) => stop.as_str(),
        None => "no ending was logged",
    };
    let said = match &turn.stop {
        Some(Stop::Error { message }) => message,
        _ => &turn.answer,
    };
    let said =
        if said.is_empty() { String::new() } else { format!(": {}", excerpt(said, TEXT_CHARS)) };
    writeln!(out, "      {ending} after {}{said}", count(turn.model_rounds, "model round"))
}
