//! Findings that a change adds to the baseline, or that a rename takes out of it.

use std::collections::HashMap;

use super::{Category, Change, Side};
use crate::model::Finding;
use crate::policy::{Approved, Baseline, BaselineEntry, Lineage};

/// An entry that a renamed finding needs in place of its old one is not new.
pub fn changes(old: &Side, new: &Side, findings: &[Finding], lineage: &Lineage) -> Vec<Change> {
    let Some((source, baseline)) = new.baseline else {
        return Vec::new();
    };
    let before = old.baseline.map(|(_, baseline)| Approved::from(baseline)).unwrap_or_default();
    let held_before = before.held(findings, &new.survey.containers, lineage);

    let is_new = |entry: &&BaselineEntry| {
        !held_before.contains(&entry.fingerprint)
            && !before.covers(&entry.fingerprint, entry.severity, &entry.restraints)
    };

    // What an entry says of itself is not compared, so its real finding describes it.
    let real = Baseline::new(findings.iter(), &new.survey.containers, &str::to_owned);
    let real: HashMap<&String, &BaselineEntry> =
        real.entries.iter().map(|entry| (&entry.fingerprint, entry)).collect();

    let change = |entry: &BaselineEntry| {
        let sentence = sentence(real.get(&entry.fingerprint).unwrap_or(&entry));
        let offset = source.text.find(&entry.fingerprint).unwrap_or_default();
        let place = source.locate(source.span(offset..offset));
        Change::new(Some(entry.severity), Category::Policy, sentence, place)
            .detailed(&format!("{} {:?}", entry.fingerprint, entry.restraints))
    };
    let mut changes: Vec<Change> = baseline.entries.iter().filter(is_new).map(change).collect();

    let after = Approved::from(baseline);
    let held = |lineage: &Lineage| after.held(findings, &new.survey.containers, lineage).len();
    if held(lineage) > held(&Lineage::default()) {
        let sentence = "holds findings under their names from before a rename; write it again in \
                        this change";
        let place = source.locate(source.span(0..0));
        changes.push(Change::narrowing(Category::Policy, sentence.to_owned(), place));
    }
    changes
}

fn sentence(entry: &BaselineEntry) -> String {
    let mut sentence = format!("now leaves out `{}`", entry.rule);
    if !entry.subject.is_empty() {
        sentence += &format!(" of `{}`", entry.subject);
    }
    if let Some(workload) = &entry.workload {
        sentence += &format!(" for `{workload}`");
    }
    sentence + &format!(" in `{}`", entry.path)
}
