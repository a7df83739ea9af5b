//! When a schedule fires: five cron fields with their ordinary meaning, in a time zone.
//!
//! The `cron` crate numbers weekdays from 1, wants both day fields to match, and skips or doubles a
//! time when the clocks change. So it is asked only about wall-clock times, in its own dialect.

use std::{collections::BTreeSet, str::FromStr};

use chrono::{DateTime, MappedLocalTime, NaiveDateTime, TimeDelta, TimeZone, Utc};
use chrono_tz::{GapInfo, Tz};
use cron::{Schedule, TimeUnitSpec};

const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// More than the clocks go back anywhere.
const MAX_SHIFT: TimeDelta = TimeDelta::hours(3);

#[derive(Clone, Debug)]
pub struct Timetable {
    /// It fires when any of them does.
    alternatives: Vec<Schedule>,
}

/// The error is a clause that can follow a colon.
impl FromStr for Timetable {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = match text.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" => "0 0 1 * *",
            "@yearly" | "@annually" => "0 0 1 1 *",
            text => text,
        };
        let fields: Vec<&str> = text.split_whitespace().collect();
        let [minute, hour, day, month, weekday] = fields[..] else {
            return Err(format!("it has {} fields, and not 5", fields.len()));
        };
        let names = weekdays(weekday).ok_or(format!("`{weekday}` is not a day of the week"))?;
        let parse = |[minute, hour, day, month, weekday]: [&str; 5]| {
            Schedule::from_str(&format!("0 {minute} {hour} {day} {month} {weekday}"))
        };
        // One at a time, so that the error names its field.
        for (index, unit) in
            ["a minute", "an hour", "a day of the month", "a month"].iter().enumerate()
        {
            let mut alone = ["*"; 5];
            alone[index] = fields[index];
            parse(alone).map_err(|_| format!("`{}` is not {unit}", fields[index]))?;
        }

        let days = if day.starts_with(['*', '?']) || weekday.starts_with(['*', '?']) {
            vec![(day, &*names)]
        } else {
            vec![(day, "*"), ("*", &*names)]
        };
        let alternatives =
            days.into_iter().map(|(day, names)| parse([minute, hour, day, month, names]));
        let alternatives =
            alternatives.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        let timetable = Self { alternatives };
        let fires = timetable.next(Tz::UTC, DateTime::UNIX_EPOCH).is_some();
        fires.then_some(timetable).ok_or_else(|| "no year has such a day".into())
    }
}

impl Timetable {
    /// The first firing that is later than `after`.
    pub fn next(&self, zone: Tz, after: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let start = after.with_timezone(&zone).naive_local().checked_sub_signed(MAX_SHIFT)?;
        let firsts = self.alternatives.iter().filter_map(|schedule| {
            let mut first: Option<(DateTime<Utc>, NaiveDateTime)> = None;
            // While the clocks go back, a later wall-clock time can be an earlier instant.
            for time in schedule.after(&start.and_utc()).map(|time| time.naive_utc()) {
                if first.is_some_and(|(_, found)| time > found + MAX_SHIFT) {
                    break;
                }
                let later = instants(zone, time, schedule).into_iter().filter(|at| *at > after);
                first = later.map(|at| (at, time)).chain(first).min();
            }
            first.map(|(at, _)| at)
        });
        firsts.min()
    }
}

/// A time that the clocks skip comes when they have jumped. One that they repeat comes once, unless
/// the schedule is for every hour.
fn instants(zone: Tz, time: NaiveDateTime, schedule: &Schedule) -> Vec<DateTime<Utc>> {
    let instants = match zone.from_local_datetime(&time) {
        MappedLocalTime::Ambiguous(first, second) if schedule.hours().is_all() => {
            vec![first, second]
        }
        MappedLocalTime::Single(only) | MappedLocalTime::Ambiguous(only, _) => vec![only],
        MappedLocalTime::None => {
            GapInfo::new(&time, &zone).and_then(|gap| gap.end).into_iter().collect()
        }
    };
    instants.iter().map(DateTime::to_utc).collect()
}

/// The field as a list of names, which mean the same in every dialect. Both 0 and 7 are Sunday.
fn weekdays(field: &str) -> Option<String> {
    let number = |text: &str| {
        let named = WEEKDAYS.iter().position(|name| name.eq_ignore_ascii_case(text));
        named.or(text.parse().ok().filter(|number| *number <= 7))
    };
    let mut days = BTreeSet::new();
    for item in field.split(',') {
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
            None => (item, None),
        };
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => (number(first)?, number(last)?),
            None if matches!(range, "*" | "?") => (0, 6),
            None => (number(range)?, if step.is_some() { 7 } else { number(range)? }),
        };
        // As in FRI-MON.
        let last = if last < first { last + 7 } else { last };
        days.extend((first..=last).step_by(step.unwrap_or(1)).map(|day| WEEKDAYS[day % 7]));
    }
    Some(Vec::from_iter(days).join(","))
}

#[cfg(test)]
mod tests {
    use std::iter::successors;

    use super::*;

    /// Each is found from the one before by a timetable that is read anew, as after a restart.
    fn firings(cron: &str, after: &str, count: usize) -> Vec<String> {
        let zone = Tz::America__New_York;
        let next = |after: &DateTime<Utc>| cron.parse::<Timetable>().unwrap().next(zone, *after);
        let shown =
            |at: DateTime<Utc>| at.with_timezone(&zone).format("%a %m-%d %H:%M %Z").to_string();
        successors(after.parse().ok(), next).skip(1).take(count).map(shown).collect()
    }

    fn days(cron: &str, count: usize) -> String {
        let firings = firings(cron, "2026-11-08T04:00:00Z", count);
        firings.iter().map(|firing| &firing[..9]).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_time_that_spring_skips_fires_once_the_clocks_have_jumped() {
        assert_eq!(
            firings("30 2 * * *", "2026-03-07T00:00:00Z", 3),
            ["Sat 03-07 02:30 EST", "Sun 03-08 03:00 EDT", "Mon 03-09 02:30 EDT"]
        );
        assert_eq!(
            firings("*/30 * * * *", "2026-03-08T06:15:00Z", 3),
            ["Sun 03-08 01:30 EST", "Sun 03-08 03:00 EDT", "Sun 03-08 03:30 EDT"]
        );
    }

    #[test]
    fn a_time_that_autumn_repeats_fires_once_even_after_a_restart_in_between() {
        assert_eq!(
            firings("30 1 * * *", "2026-10-31T12:00:00Z", 2),
            ["Sun 11-01 01:30 EDT", "Mon 11-02 01:30 EST"]
        );
        // At 01:10 for the second time.
        assert_eq!(firings("30 1 * * *", "2026-11-01T06:10:00Z", 1), ["Mon 11-02 01:30 EST"]);
    }

    #[test]
    fn a_schedule_for_every_hour_keeps_its_pace_through_the_repeated_one() {
        let times = ["01:00 EDT", "01:30 EDT", "01:00 EST", "01:30 EST", "02:00 EST"];
        assert_eq!(
            firings("*/30 * * * *", "2026-11-01T04:45:00Z", 5),
            times.map(|time| format!("Sun 11-01 {time}"))
        );
    }

    #[test]
    fn weekdays_count_from_sunday_which_is_0_or_7() {
        assert_eq!(days("0 2 * * 1-5", 6), days("0 2 * * mon-FRI", 6));
        assert_eq!(days("0 2 * * 1-5", 1), "Mon 11-09");
        assert_eq!(days("0 2 * * 5-7", 3), "Sun 11-08, Fri 11-13, Sat 11-14");
        assert_eq!(days("0 2 * * SAT-MON", 3), "Sun 11-08, Mon 11-09, Sat 11-14");
        assert_eq!(days("0 2 * * */3", 3), "Sun 11-08, Wed 11-11, Sat 11-14");
        for sundays in ["0 2 * * 0", "0 2 * * 7", "@weekly"] {
            assert_eq!(days(sundays, 2), "Sun 11-08, Sun 11-15");
        }
    }

    #[test]
    fn either_day_field_is_enough_when_both_are_given() {
        assert_eq!(days("0 2 10 * FRI", 3), "Tue 11-10, Fri 11-13, Fri 11-20");
        assert_eq!(days("0 2 13 * FRI", 2), "Fri 11-13, Fri 11-20");
        assert_eq!(days("0 2 10 * *", 2), "Tue 11-10, Thu 12-10");
    }

    #[test]
    fn a_mistake_names_its_field() {
        for (cron, error) in [
            ("0 0 2 * * *", "it has 6 fields, and not 5"),
            ("60 2 * * *", "`60` is not a minute"),
            ("*/0 2 * * *", "`*/0` is not a minute"),
            ("0 24 * * *", "`24` is not an hour"),
            ("0 2 0 * *", "`0` is not a day of the month"),
            ("0 2 * 13 *", "`13` is not a month"),
            ("0 2 * * 8", "`8` is not a day of the week"),
            ("0 2 * * */0", "`*/0` is not a day of the week"),
            ("0 2 30 2 *", "no year has such a day"),
        ] {
            assert_eq!(cron.parse::<Timetable>().unwrap_err(), error);
        }
    }
}
