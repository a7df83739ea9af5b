//! Lets the coordinator's queries give these types, from the text or number that is stored.

use sqlx::{
    Decode, Postgres, Type,
    error::BoxDynError,
    postgres::{PgTypeInfo, PgValueRef},
};

use crate::{
    BisectionState, Commit, Digest, Outcome, PullState, Role, RoundNumber, RoundState, Trigger,
    Verdict,
};

macro_rules! stored_as {
    ($stored:ty, $read:expr; $($name:ident),+) => {$(
        impl Type<Postgres> for $name {
            fn type_info() -> PgTypeInfo {
                <$stored as Type<Postgres>>::type_info()
            }
        }

        impl Decode<'_, Postgres> for $name {
            fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                Ok($read(<$stored as Decode<Postgres>>::decode(value)?)?)
            }
        }
    )+};
}

stored_as!(i64, TryFrom::try_from; RoundNumber);
stored_as!(&str, str::parse; Commit, Digest);
stored_as!(&str, str::parse; BisectionState, Outcome, PullState, Role, RoundState, Trigger, Verdict);
