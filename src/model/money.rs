//! Amounts of money.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// US dollars in millionths, so that sums are exact. Settings and JSON hold plain dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Usd(pub u64);

impl TryFrom<f64> for Usd {
    type Error = &'static str;
    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        if !(0.0..=1e6).contains(&dollars) {
            return Err("expected dollars from 0 to a million");
        }
        Ok(Self((dollars * 1e6).round() as u64))
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / 1e6
    }
}

impl Add for Usd {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self(0), Add::add)
    }
}

/// In cents, or finer where that would look like nothing.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            1..100 => f.write_str("<$0.0001"),
            100..10_000 => write!(f, "${:.4}", f64::from(*self)),
            _ => write!(f, "${:.2}", f64::from(*self)),
        }
    }
}
