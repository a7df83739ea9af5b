//! What a terminal would show of a program's output.

use std::borrow::Cow;

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

/// So that a few bytes cannot ask for gigabytes of spaces.
const MAX_JUMP: usize = 256;

/// The text as it stands on a screen of any width, with all that has scrolled by. Colours, titles
/// and links' targets are gone, and so is what was written over or erased.
pub fn shown(printed: &str) -> Cow<'_, str> {
    if !printed.contains(is_obeyed) {
        return Cow::Borrowed(printed);
    }
    let mut screen = Screen { lines: vec![Vec::new()], row: 0, column: 0, spaces: printed.len() };
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    printed.bytes().for_each(|byte| parser.advance(&mut screen, byte));
    Cow::Owned(Vec::from_iter(screen.lines.iter().map(String::from_iter)).join("\n"))
}

/// Whether a terminal acts on the character, in place of showing it.
pub fn is_obeyed(c: char) -> bool {
    c.is_ascii_control() && !matches!(c, '\n' | '\t')
}

struct Screen {
    lines: Vec<Vec<char>>,
    row: usize,
    column: usize,
    /// How many more may be filled in where the cursor has jumped.
    spaces: usize,
}

impl Screen {
    fn erase_in_line(&mut self, extent: usize) {
        let line = &mut self.lines[self.row];
        match extent {
            0 => line.truncate(self.column),
            1 => line.iter_mut().take(self.column.min(MAX_JUMP) + 1).for_each(|c| *c = ' '),
            _ => line.clear(),
        }
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        let line = &mut self.lines[self.row];
        let gap = self.column.saturating_sub(line.len()).min(self.spaces + 1);
        self.spaces = self.spaces.saturating_sub(gap);
        line.resize(line.len() + gap, ' ');
        self.column = self.column.min(line.len());
        match line.get_mut(self.column) {
            Some(old) => *old = c,
            None => line.push(c),
        }
        self.column += 1;
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\n' => {
                (self.row, self.column) = (self.row + 1, 0);
                self.lines.resize(self.lines.len().max(self.row + 1), Vec::new());
            }
            b'\r' => self.column = 0,
            b'\x08' => self.column = self.column.saturating_sub(1),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: u8) {
        let given = params.iter().flatten().next().map_or(0, |number| usize::from(*number));
        let count = given.clamp(1, MAX_JUMP);
        match action {
            _ if !intermediates.is_empty() => {}
            b'A' | b'F' => self.row = self.row.saturating_sub(count),
            b'B' | b'E' => self.row = (self.row + count).min(self.lines.len() - 1),
            b'C' => self.column += count,
            b'D' => self.column = self.column.saturating_sub(given.max(1)),
            b'G' => self.column = count - 1,
            b'K' => self.erase_in_line(given),
            // To clear the whole screen only scrolls it away.
            b'J' if given == 0 => {
                self.erase_in_line(0);
                self.lines.truncate(self.row + 1);
            }
            _ => {}
        }
        if matches!(action, b'E' | b'F') {
            self.column = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_stays_on_the_screen_is_shown() {
        for (printed, expected) in [
            ("\x1b[1;32mGÖÖD\x1b[0m basket\r\n", "GÖÖD basket\n"),
            ("\x1b[38:5:1mred\x1b(B\x1b[m\tend\x07", "red\tend"),
            ("\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            (" 10% waiting\r100% done\x1b[K\n", "100% done\n"),
            ("abc\rX", "Xbc"),
            ("b\x08bo\x08ol\x08ld\x08d", "bold"),
            ("one\nFAIL?\n\x1b[1A\x1b[2K\x1b[Gtwo\n", "one\ntwo\n"),
            ("a\nb\nc\x1b[2F\x1b[Jz", "z"),
            ("kept\n\x1b[2J\x1b[H\x1b[?25lnext", "kept\nnext"),
            ("a\x1b[2Cb", "a  b"),
            ("w\0i\0d\0e\0", "wide"),
        ] {
            assert_eq!(shown(printed), expected, "{printed:?}");
        }
    }

    proptest! {
        #[test]
        fn nothing_is_left_to_obey_and_the_text_stays_in_proportion(
            printed in "(\x1b\\[[0-9]{0,5}[A-K]|[a\n\r\x08é\x1b]){0,60}",
        ) {
            let shown = shown(&printed);
            prop_assert!(!shown.contains(is_obeyed) && shown.len() <= 3 * printed.len());
        }
    }
}
