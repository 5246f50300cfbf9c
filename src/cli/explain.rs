//! `cagelint explain`

use clap::builder::PossibleValuesParser;

use super::output::to_standard_output;
use super::{Failure, Outcome, Verdict};
use crate::model::RuleId;
use crate::{report, rules};

#[derive(clap::Args)]
pub struct Args {
    /// A rule's id, as `cagelint rules` lists it
    #[arg(ignore_case = true, hide_possible_values = true, value_parser = ids())]
    rule: String,
}

pub fn run(arguments: &Args) -> Outcome {
    let id = arguments.rule.to_ascii_lowercase();
    let rule = RuleId::parse(&id).ok_or_else(|| Failure::of(&id, "no such rule"))?;
    to_standard_output(|out| report::pages::explain(out, rules::page(rule)))?;
    Ok(Verdict::Pass)
}

/// Lets clap complete an id, and suggest the nearest one.
fn ids() -> PossibleValuesParser {
    PossibleValuesParser::new(RuleId::ALL.iter().map(|rule| rule.as_str()))
}
