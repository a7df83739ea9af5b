//! Takes a model's reasoning out of its answer, where the server has left it in.

use std::{borrow::Cow, ops::Range};

use regex::{Regex, regex};

fn tags() -> &'static Regex {
    regex!(
        r"(?x) (?<opening> (?i-u: < (?: think | thinking | thought | reasoning | seed:think ) > )
            | \[THINK\] | ◁think▷ | <\|channel>thought | (?: <\|start\|>assistant )? <\|channel\|>analysis )
          | (?i-u: </ (?: think | thinking | thought | reasoning | seed:think ) > )
          | \[/THINK\] | ◁/think▷ | <channel\|> | <\|channel\|>final<\|message\|>
          | \n \.\.\.done\ thinking\."
    )
}

pub fn has_reasoning_tag(text: &str) -> bool {
    tags().is_match(text)
}

/// The text without what stands between the tags of reasoning.
///
/// A chat template may supply the opening tag, so a closing one alone ends reasoning that began
/// with the text. An opening tag that starts a line and is never closed begins reasoning that was
/// cut off. A tag in backticks, or one alone amid a sentence, is being talked about, and stays.
pub fn without_reasoning(text: &str) -> Cow<'_, str> {
    if !has_reasoning_tag(text) {
        return Cow::Borrowed(text);
    }
    let (mut answer, mut kept_from, mut has_pairs) = (String::new(), 0, false);
    let (mut opened, mut code) = (None, Code { last_fence: text.rfind("```"), ..Code::default() });
    for found in tags().captures_iter(text) {
        let (tag, is_opening) = (found.get_match(), found.name("opening").is_some());
        let reasoning_from = match opened {
            Some(start) if !is_opening => start,
            Some(_) => continue,
            None if code.covers(text, tag.start()) => continue,
            None if is_opening => {
                (opened, has_pairs) = (Some(tag.start()), true);
                continue;
            }
            None if is_amid_a_sentence(text, tag.range()) => continue,
            // Some models close their reasoning twice.
            None if has_pairs => tag.start(),
            None => kept_from,
        };
        answer += &text[kept_from..reasoning_from];
        kept_from = text.len() - text[tag.end()..].trim_start().len();
        (opened, code) = (None, Code { read_to: kept_from, is_in_span: false, ..code });
    }
    let starts_a_line = |&start: &usize| {
        start == kept_from
            || text[..start].rsplit('\n').next().is_none_or(|it| it.trim().is_empty())
    };
    let rest = &text[kept_from..opened.filter(starts_a_line).unwrap_or(text.len())];
    if answer.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(answer + rest) }
}

fn is_amid_a_sentence(text: &str, tag: Range<usize>) -> bool {
    regex!(r"\w $")
        .is_match(&text[text.floor_char_boundary(tag.start.saturating_sub(5))..tag.start])
        && regex!(r"^(?: \p{Ll}|[.,;)])").is_match(&text[tag.end..])
}

/// Follows Markdown's fences and code spans through a text.
#[derive(Default)]
struct Code {
    read_to: usize,
    last_fence: Option<usize>,
    is_fenced: bool,
    is_in_span: bool,
}

impl Code {
    /// Tags must come in order. A fence or span that is never closed may be the reasoning's own.
    fn covers(&mut self, text: &str, tag: usize) -> bool {
        for mark in regex!("```|`|\n").find_iter(&text[self.read_to..tag]) {
            self.is_fenced ^= mark.len() == 3;
            self.is_in_span = mark.as_str() == "`" && !self.is_in_span;
        }
        self.read_to = tag;
        (self.is_in_span && regex!(r"^[^`\n]{0,200}`").is_match(&text[tag..]))
            || (self.is_fenced && self.last_fence > Some(tag))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_goes_however_it_is_marked() {
        for text in [
            "<think>It may be 42.</think>\n\n41",
            "It may be 42.\n</think>\n\n41",
            "It may be `42`</think>41",
            "<THINKING>42, or ```43</THINKING>41",
            "<think>42</think><think>43</think>41",
            "<think>42 <think> 43</think></think>41",
            "It may be 42, by the ` key</think>41",
            "42</think>or 42</think>41",
            "It may be 42 </think> 41",
            "Thinking...\nIt may be 42\n...done thinking.\n\n41",
            "[THINK]42[/THINK]41",
            "◁think▷42◁/think▷41",
            "<|channel>thought\n42<channel|>41",
            "<|channel|>analysis<|message|>42<|end|><|start|>assistant<|channel|>final<|message|>41",
        ] {
            assert_eq!(without_reasoning(text), "41", "{text}");
        }
        assert_eq!(without_reasoning("One.\n<think>42</think>\nTwo."), "One.\nTwo.");
        assert_eq!(without_reasoning("<think>It may be 42, or"), "");
        assert_eq!(without_reasoning("41\n<think>Or 42"), "41\n");
    }

    #[test]
    fn an_answer_about_the_tags_stays_whole() {
        for text in [
            "Qwen opens its reasoning with <think>, as a rule.",
            "It ends in `</think>`.",
            "Sorry. It ends with </think> as usual.",
            "Write `<think>why</think>` first.",
            "So:\n```\n<think>why</think>\n```\n",
            "a < b, and [1]",
        ] {
            assert_eq!(without_reasoning(text), text);
        }
    }
}
