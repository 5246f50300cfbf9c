//! Versions and version ranges as the Masterminds library reads them.

use std::cmp::Ordering;

use super::{CallError, Table};
use crate::eval::template::{Object, Value};

const KIND: &str = "*semver.Version";
const OPERATOR_CHARACTERS: [char; 6] = ['=', '!', '<', '>', '~', '^'];

pub const TABLE: Table = &[
    ("semver", |call| {
        let text = call.text(0)?;
        let [major, minor, patch] = Version::parse(&text).ok_or(CallError::Invalid)?.numbers;
        let labels = &text[text.find(['-', '+']).unwrap_or(text.len())..];
        Ok(Value::object(KIND, format!("{major}.{minor}.{patch}{labels}").into()))
    }),
    ("semverCompare", |call| {
        let (range, text) = (call.text(0)?, call.text(1)?);
        let holds = Version::parse(&text).and_then(|version| version.is_in(&range));
        Ok(holds.ok_or(CallError::Invalid)?.into())
    }),
];

pub fn call_method(object: &Object, method: &str, arguments: &[Value]) -> Option<Value> {
    if object.kind != KIND {
        return None;
    }

    let text = object.state.as_str()?;
    let version = Version::parse(text)?;
    let order = || Some(version.compare(&Version::parse(arguments.first()?.plain().as_str()?)?));
    Some(match method {
        "Major" => version.numbers[0].into(),
        "Minor" => version.numbers[1].into(),
        "Patch" => version.numbers[2].into(),
        "Prerelease" => version.prerelease.into(),
        "Metadata" => text.split_once('+').unwrap_or_default().1.into(),
        "Original" | "String" => text.into(),
        "Compare" => (order()? as i64).into(),
        "LessThan" => order()?.is_lt().into(),
        "GreaterThan" => order()?.is_gt().into(),
        "Equal" => order()?.is_eq().into(),
        _ => return None,
    })
}

struct Version<'a> {
    numbers: [i64; 3],
    /// How many of the numbers are written, and not left out or wild.
    given: usize,
    prerelease: &'a str,
}

impl<'a> Version<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let text = text
            .trim_start_matches(['v', 'V'])
            .split('+')
            .next()
            .filter(|text| text.len() < 256)?;
        let (core, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let mut version = Self { numbers: [0; 3], given: 0, prerelease };
        for part in core.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*")) {
            *version.numbers.get_mut(version.given)? = part.parse().ok()?;
            version.given += 1;
        }
        Some(version)
    }

    fn compare(&self, other: &Self) -> Ordering {
        // A release follows its prereleases, and among their parts a number comes before a word.
        let rank = |version: &Self| {
            let part = |part: &'a str| part.parse::<u64>().map_err(|_| part);
            (
                version.numbers,
                version.prerelease.is_empty(),
                version.prerelease.split('.').map(part).collect::<Vec<_>>(),
            )
        };
        rank(self).cmp(&rank(other))
    }

    fn is_in(&self, range: &'a str) -> Option<bool> {
        range
            .split("||")
            .try_fold(false, |so_far, alternative| Some(self.meets_all(alternative)? || so_far))
    }

    fn meets_all(&self, constraints: &'a str) -> Option<bool> {
        let mut bounds: Vec<(&str, Self)> = Vec::new();
        let mut pending = "";
        for word in constraints.split([' ', ',']).filter(|word| !word.is_empty()) {
            let (operator, version) =
                word.split_at(word.len() - word.trim_start_matches(OPERATOR_CHARACTERS).len());
            if word == "-" {
                bounds.last_mut()?.0 = ">=";
                pending = "<=";
            } else if version.is_empty() {
                pending = operator;
            } else {
                bounds.push((
                    if operator.is_empty() { pending } else { operator },
                    Self::parse(version)?,
                ));
                pending = "";
            }
        }

        let admits_prereleases = bounds.iter().any(|(_, bound)| !bound.prerelease.is_empty());
        let is_admitted = self.prerelease.is_empty() || admits_prereleases;
        bounds.iter().try_fold(is_admitted, |so_far, (operator, bound)| {
            Some(self.meets(operator, bound)? && so_far)
        })
    }

    fn meets(&self, operator: &str, bound: &Self) -> Option<bool> {
        let exact = self.compare(bound);
        let leading = |count: usize| self.numbers[..count].cmp(&bound.numbers[..count]);
        let loose = if bound.given == 3 { exact } else { leading(bound.given) };
        let first_nonzero = bound.numbers.iter().position(|number| *number != 0).unwrap_or(2);
        Some(match operator {
            "" | "=" => loose.is_eq(),
            "!=" => loose.is_ne(),
            ">" => loose.is_gt(),
            "<" => exact.is_lt(),
            ">=" | "=>" => exact.is_ge(),
            "<=" | "=<" => loose.is_le(),
            "~" | "~>" => exact.is_ge() && leading(bound.given.min(2)).is_eq(),
            "^" => exact.is_ge() && leading(bound.given.min(first_nonzero + 1)).is_eq(),
            _ => return None,
        })
    }
}
