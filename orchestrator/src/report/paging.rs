//! Which part of a list is wanted.

use schemars::JsonSchema;
use serde::Deserialize;

const USUAL_LIMIT: u16 = 50;
pub const MAX_LIMIT: u16 = 200;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<i64>,
    /// How many items at most: 50, unless given.
    #[schemars(with = "Option<u16>", range(min = 1, max = MAX_LIMIT))]
    limit: Option<Limit>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
struct Limit(u16);

impl TryFrom<i64> for Limit {
    type Error = String;

    fn try_from(limit: i64) -> Result<Self, String> {
        let limit = u16::try_from(limit).ok().filter(|limit| (1..=MAX_LIMIT).contains(limit));
        limit.map(Self).ok_or_else(|| format!("give 1 to {MAX_LIMIT}, and follow `next` for more"))
    }
}

impl Paging {
    pub fn at(cursor: Option<i64>) -> Self {
        Self { cursor, limit: None }
    }

    /// With this limit, unless one was asked for.
    pub fn usually(self, limit: u16) -> Self {
        Self { limit: self.limit.or(Some(Limit(limit))), ..self }
    }

    pub fn limit(self) -> usize {
        self.limit.map_or(USUAL_LIMIT, |limit| limit.0).into()
    }

    /// One more than fit, which shows whether another page follows.
    pub fn to_fetch(self) -> i64 {
        self.limit() as i64 + 1
    }

    /// In a list that runs from the highest number down.
    pub fn highest(self) -> i64 {
        self.cursor.unwrap_or(i64::MAX)
    }

    /// In a list that is counted from its start.
    pub fn offset(self) -> i64 {
        self.cursor.unwrap_or(0).clamp(0, i32::MAX.into())
    }

    /// Leaves what fits, and gives the cursor of the rest.
    pub fn cut<T>(self, items: &mut Vec<T>, cursor_of: impl FnOnce(&T) -> i64) -> Option<i64> {
        let next = items.get(self.limit()).map(cursor_of);
        items.truncate(self.limit());
        next
    }
}
