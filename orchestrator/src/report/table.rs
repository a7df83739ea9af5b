//! Lines up columns for a terminal.

use console::{Alignment, measure_text_width, pad_str};

pub const GAP: &str = "  ";

/// A line for each row, with no line ends. A cell may have colours and wide characters.
pub fn aligned<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> Vec<String> {
    let (rows, mut widths) = (Vec::from_iter(rows), Vec::new());
    for row in rows.iter().map(Row::as_ref) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    let line = |row: &Row| {
        let cells = row.as_ref().iter().zip(&widths);
        let padded = cells.map(|(cell, &width)| pad_str(cell, width, Alignment::Left, None));
        Vec::from_iter(padded).join(GAP).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The same under a `header`, as one text.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    aligned([header.map(String::from)].into_iter().chain(rows)).join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_take_no_room_and_wide_characters_two_columns() {
        let rows = [["塔", "a"], ["\x1b[1mlaptop\x1b[0m", ""]].map(|row| row.map(String::from));
        let expected = "HOST    DOING\n塔      a\n\x1b[1mlaptop\x1b[0m\n";
        assert_eq!(table(["HOST", "DOING"], rows.into_iter()), expected);
    }
}
