//! Dates in their many spellings, and the order of day and month that a column shows.

use chrono::{DateTime, FixedOffset, Month, NaiveDate, NaiveTime, TimeDelta, Utc, Weekday};
use regex::{Captures, regex};

use super::{Fault, cell::fold};

/// What a cell means if its column is day first, month first or year first.
#[derive(Clone, Copy)]
pub(super) struct Readings([Option<DateTime<Utc>>; 3]);

impl Readings {
    pub fn parse(cell: &str) -> Result<Self, Fault> {
        let cell = fold(cell);
        let readings = counted(&cell).map(|moment| [Some(moment); 3]).or_else(|| written(&cell));
        readings.filter(|all| all.iter().any(Option::is_some)).map(Self).ok_or(Fault::UnknownDate)
    }
}

/// For each of the three orders, the first line of a column that rules it out.
#[derive(Default)]
pub(super) struct DateOrder([Option<u64>; 3]);

impl DateOrder {
    pub fn learn(&mut self, readings: Readings, line: u64) -> Result<(), Fault> {
        let mut objection = None;
        for (ruled_out, reading) in self.0.iter_mut().zip(readings.0) {
            match reading {
                Some(_) => objection = objection.max(*ruled_out),
                None => *ruled_out = ruled_out.or(Some(line)),
            }
        }
        match objection {
            Some(line) if self.0.iter().all(Option::is_some) => Err(Fault::MixedDates { line }),
            _ => Ok(()),
        }
    }

    /// The moment on which all orders that are still possible agree.
    pub fn settle(&self, readings: Readings) -> Result<DateTime<Utc>, Fault> {
        let possible = readings.0.into_iter().zip(self.0).filter(|(_, out)| out.is_none());
        let mut moments = possible.filter_map(|(reading, _)| reading);
        let first = moments.next();
        first.filter(|first| moments.all(|other| other == *first)).ok_or(Fault::AmbiguousDate)
    }
}

/// Unix seconds or milliseconds, or a spreadsheet's count of days.
fn counted(cell: &str) -> Option<DateTime<Utc>> {
    /// A spreadsheet's number for 1970-01-01.
    const EPOCH_DAY: f64 = 25_569.0;
    let decimal = regex!(r"^([1-9][0-9]*)(?:[.,][0-9]+)?$");

    let digits = decimal.captures(cell)?[1].len();
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    let milliseconds = match digits {
        5 if number > EPOCH_DAY => ((number - EPOCH_DAY) * 86_400.0).round() * 1000.0,
        10 => (number * 1000.0).round(),
        13 => number,
        _ => return None,
    };
    DateTime::from_timestamp_millis(milliseconds as i64)
}

fn written(cell: &str) -> Option<[Option<DateTime<Utc>>; 3]> {
    let compact_date = regex!(r"^([0-9]{4})([0-9]{2})([0-9]{2})(t| |$)");
    let compact_time = regex!(r"([t ][0-9]{2})([0-9]{2})([0-9]{2})");
    let time_of_day = regex!(
        r"(?x) (?:t|\bat\ |\b) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2})
          (?: : (?<second>[0-9]{2}) (?:[.,](?<fraction>[0-9]+))? )?
          (?: \ ? (?<half>[ap]) \.? m \.? )?
          (?: \ ? (?:z|utc|gmt) )?
          (?: \ ? (?<sign>[+-]) (?<hours>[0-9]{1,2}) (?: :? (?<minutes>[0-9]{2}) )? )?
          (?: \ | , | $ )"
    );

    let cell = compact_date.replace(cell, "$1-$2-$3$4");
    let cell = compact_time.replace(&cell, "$1:$2:$3");
    let (time, offset) = match time_of_day.captures(&cell) {
        Some(clock) => (time(&clock)?, offset(&clock)?),
        None => (NaiveTime::MIN, FixedOffset::east_opt(0)?),
    };
    let moment = |day: NaiveDate| day.and_time(time).and_local_timezone(offset).single();
    Some(days(&time_of_day.replace(&cell, " "))?.map(|day| Some(moment(day?)?.to_utc())))
}

fn part(clock: &Captures, name: &str) -> Option<u32> {
    clock.name(name).map_or(Some(0), |part| part.as_str().parse().ok())
}

fn time(clock: &Captures) -> Option<NaiveTime> {
    let hour = match (part(clock, "hour")?, clock.name("half").map(|half| half.as_str())) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
        _ => return None,
    };
    let fraction = clock.name("fraction").map_or("", |fraction| fraction.as_str());
    let microseconds = TimeDelta::microseconds(format!("{fraction:0<6.6}").parse().ok()?);
    Some(
        NaiveTime::from_hms_opt(hour, part(clock, "minute")?, part(clock, "second")?)?
            + microseconds,
    )
}

fn offset(clock: &Captures) -> Option<FixedOffset> {
    let minutes = part(clock, "minutes").filter(|minutes| *minutes < 60)?;
    let seconds = i32::try_from((part(clock, "hours")? * 60 + minutes) * 60).ok()?;
    match clock.name("sign").map(|sign| sign.as_str()) {
        Some("-") => FixedOffset::west_opt(seconds),
        _ => FixedOffset::east_opt(seconds),
    }
}

/// The day that `text` names in each order.
fn days(text: &str) -> Option<[Option<NaiveDate>; 3]> {
    let words = text.split([' ', ',', '.', '/', '-', '年', '月', '日']);
    let words: Vec<&str> =
        words.filter(|word| !word.is_empty() && word.parse::<Weekday>().is_err()).collect();
    let [first, second, third] = words[..] else { return None };

    let orders = [day(third, second, first), day(third, first, second), day(first, second, third)];
    let is_named = |word: &str| word.starts_with(char::is_alphabetic);
    // A spelling that is only ever used in one order says nothing about the rest of its column.
    Some(if first.len() == 4 && first.bytes().all(|byte| byte.is_ascii_digit()) {
        [orders[2]; 3]
    } else if is_named(first) {
        [orders[1]; 3]
    } else if is_named(second) || text.contains('.') {
        [orders[0]; 3]
    } else {
        orders
    })
}

fn day(year: &str, month: &str, day: &str) -> Option<NaiveDate> {
    // Two digits are a year only from 20 on, which tells most of them from days and months.
    let year = match (year.len(), year.parse().ok()?) {
        (2, year @ 20..) => 2000 + year,
        (4, year @ 1970..) => year,
        _ => return None,
    };
    let month = match month {
        "sept" => 9,
        _ => month.parse().or(month.parse().map(|name: Month| name.number_from_month())).ok()?,
    };
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending));
    NaiveDate::from_ymd_opt(year, month, digits.unwrap_or(day).parse().ok()?)
}
