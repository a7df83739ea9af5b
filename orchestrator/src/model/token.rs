//! Bearer tokens.

use uuid::Uuid;

/// 244 bits from the operating system's generator. The prefix lets secret scanners know it.
pub fn generate() -> String {
    format!("muster_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}
