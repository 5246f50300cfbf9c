//! The config's strings that are checked as they are read, so that an error has their line.

use std::borrow::Cow;

use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::model::{HostPath, RuleId, path};

/// The least Jaro similarity, from 0 to 1, at which a name is suggested for a typo.
const MIN_SIMILARITY: f64 = 0.7;

/// Text that is not blank.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "\\S"))]
pub struct Prose(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct RuleName(pub RuleId);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct HostPlace(pub HostPath);

/// A normalised repository path that does not leave the repository.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct InnerPath(pub String);

/// A TOML date, or one in quotes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Expiry(pub Date);

/// `; did you mean ...?`, if one of the names is near.
pub fn suggestion<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let scored = names.map(|name| (strsim::jaro(&written.to_lowercase(), name), name));
    let (similarity, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (similarity >= MIN_SIMILARITY).then(|| format!("; did you mean `{nearest}`?"))
}

impl TryFrom<String> for Prose {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("it is empty; fill it in") } else { Ok(Self(text)) }
    }
}

impl TryFrom<String> for RuleName {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        RuleId::parse(&id).map(Self).ok_or_else(|| {
            let advice = suggestion(&id, RuleId::ALL.iter().map(|rule| rule.as_str()));
            format!(
                "unknown rule `{id}`{}",
                advice.as_deref().unwrap_or("; `cagelint rules` lists them")
            )
        })
    }
}

impl TryFrom<String> for HostPlace {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        if written.starts_with('$') || written.contains("${") {
            return Err(
                "variables are not expanded; write `~`, or use `container` for a run-time source",
            );
        }
        if written.contains('*') {
            return Err("it is not a glob; a folder already covers what is below it");
        }
        Ok(Self(HostPath::literal(&Prose::try_from(written)?.0, "")))
    }
}

impl TryFrom<String> for InnerPath {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let normal = path::join("", &written.replace('\\', "/"));
        let leaves =
            normal.starts_with('/') || normal.contains(':') || path::is_within(&normal, "..");
        if normal.is_empty() || leaves {
            return Err("expected a file inside the repository, as a path from its root");
        }
        Ok(Self(normal))
    }
}

impl TryFrom<toml::Value> for Expiry {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let written = value
            .as_datetime()
            .map(ToString::to_string)
            .or_else(|| value.as_str().map(str::to_owned));
        written
            .and_then(|written| written.parse().ok())
            .map(Self)
            .ok_or("expected a date such as 2027-06-30")
    }
}

impl JsonSchema for RuleName {
    fn schema_name() -> Cow<'static, str> {
        "RuleId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let ids: Vec<_> = RuleId::ALL.iter().map(|rule| rule.as_str()).collect();
        json_schema!({"type": "string", "enum": ids})
    }
}

impl JsonSchema for Expiry {
    fn schema_name() -> Cow<'static, str> {
        "Date".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date"})
    }
}
