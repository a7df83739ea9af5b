//! `[[schedules]]`.

use std::{collections::HashSet, fmt};

use chrono::{DateTime, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mistake, Mistakes, Place, keys::MainFile, timetable::Timetable};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Schedule")]
pub(super) struct Written {
    /// Five crontab fields, or `@hourly`, `@daily`, `@weekly`, `@monthly` or `@yearly`.
    ///
    /// Sunday is 0 or 7. When both day fields are given, either is enough.
    ///
    /// A firing is skipped while the schedule's last round is still open. Firings that were missed
    /// while no coordinator ran start one round, unless the schedule is new or its `cron`,
    /// `timezone` or `suite` changed. Several coordinators fire once between them. If the
    /// repository cannot be read, Muster tries again every 30 seconds.
    cron: String,
    /// An IANA name. Default: `"UTC"`.
    ///
    /// The zones' rules are compiled into Muster. A time that the clocks skip fires after the jump.
    /// A time that they repeat fires once, unless the schedule is for every hour.
    timezone: Option<String>,
    /// Default: every scenario.
    suite: Option<String>,
    /// Skip a commit that this schedule's last round found `qualified` or `failed`.
    #[serde(default)]
    skip_unchanged: bool,
    /// Bisect each new regression, and add the result to the round's report.
    ///
    /// The bisection runs after the verdict, behind other work, from the last commit that passed.
    /// It resumes after a restart, and waits if the repository cannot be read.
    #[serde(default)]
    bisect: bool,
}

#[derive(Debug)]
pub struct Schedule {
    pub cron: String,
    pub timezone: Tz,
    pub suite: Option<String>,
    pub skip_unchanged: bool,
    pub bisect: bool,
    timetable: Timetable,
}

impl Schedule {
    pub fn next(&self, after: DateTime<Utc>) -> Option<DateTime<Utc>> {
        self.timetable.next(self.timezone, after)
    }

    /// What the database knows it by.
    pub fn key(&self) -> String {
        serde_json::json!([self.cron, self.timezone.name(), self.suite]).to_string()
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suite = self.suite.as_deref().unwrap_or("every scenario");
        write!(f, "{suite} at `{}` in {}", self.cron, self.timezone)
    }
}

pub(super) fn read(main: &MainFile, file: &Place, mistakes: &mut Mistakes) -> Vec<Schedule> {
    let mut keys = HashSet::new();
    let mut read = |written: &Written, place: Place| {
        let Written { cron, timezone, suite, skip_unchanged, bisect } = written;
        let timetable = cron.parse().map_err(|cause| {
            place.key("cron").mistake(
                format!("this is not a cron schedule: {cause}"),
                "give a minute, an hour, a day of the month, a month and a day of the week, as in \
                 \"0 2 * * MON-FRI\"",
            )
        })?;
        let zone = timezone.as_deref().unwrap_or("UTC");
        let timezone = zone.parse().map_err(|_| {
            let known = TZ_VARIANTS.iter().map(|known| known.name());
            place.key("timezone").locate(Mistake::unknown("time zone", zone, known))
        })?;
        if let Some(name) = suite.as_ref().filter(|name| !main.suites.contains_key(*name)) {
            let unknown = Mistake::unknown("suite", name, main.suites.keys());
            return Err(place.key("suite").locate(unknown));
        }
        let schedule = Schedule {
            cron: cron.split_whitespace().collect::<Vec<_>>().join(" "),
            timezone,
            suite: suite.clone(),
            skip_unchanged: *skip_unchanged,
            bisect: *bisect,
            timetable,
        };
        let is_new = keys.insert(schedule.key());
        is_new
            .then_some(schedule)
            .ok_or_else(|| place.mistake("this schedule is there twice", "remove one"))
    };
    let list = file.key("schedules");
    let all = main.schedules.iter().enumerate().map(|(index, one)| read(one, list.index(index)));
    all.filter_map(|one| one.map_err(|mistake| mistakes.add(|| mistake)).ok()).collect()
}
