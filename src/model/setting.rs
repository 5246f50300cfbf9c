//! A setting is known, absent or unknown, and never guessed.

use super::Origin;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Setting<T> {
    #[default]
    Absent,
    Known(T, Origin),
    Unknown(Origin),
}

impl<T> Setting<T> {
    pub fn new(value: Option<T>, origin: Origin) -> Self {
        match value {
            Some(value) => Self::Known(value, origin),
            None => Self::Unknown(origin),
        }
    }

    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Known(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Known(_, origin) | Self::Unknown(origin) => Some(origin),
            Self::Absent => None,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

impl Setting<bool> {
    /// Where the setting is turned on.
    pub fn enabled(&self) -> Option<&Origin> {
        match self {
            Self::Known(true, origin) => Some(origin),
            _ => None,
        }
    }

    /// Where the setting is turned off.
    pub fn disabled(&self) -> Option<&Origin> {
        match self {
            Self::Known(false, origin) => Some(origin),
            _ => None,
        }
    }
}
