//! Scores the real binary against `labels.tsv`.
//!
//! `cargo bench --bench accuracy -- FOLDER`, where `FOLDER/owner+name` holds the files of each
//! repository in `repos.tsv` at its commit.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const LABELS: &str = include_str!("labels.tsv");
/// A grant counts as found by a finding that is this many lines away.
const SLACK: u64 = 2;

struct Label<'a> {
    path: &'a str,
    line: u64,
    rule: &'a str,
    role: &'a str,
}

#[derive(Default)]
struct Score {
    grants: usize,
    found: usize,
    with_role: usize,
    silent: usize,
    lookalikes: usize,
    alarms: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        println!("accuracy: skipped, since no folder of repositories was named");
        return Ok(());
    };

    let mut scans: HashMap<&str, Vec<Value>> = HashMap::new();
    let mut score = Score::default();
    for row in LABELS.lines().skip(1) {
        let [repo, path, line, rule, verdict, _, _, role] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            return Err(format!("bad row: {row}").into());
        };
        if !scans.contains_key(repo) {
            scans.insert(repo, scan(&Path::new(&folder).join(repo.replace('/', "+")))?);
        }

        let label = Label { path, line: line.parse()?, rule, role };
        if verdict == "harmless" {
            score.add_lookalike(&label, &scans[repo]);
        } else {
            score.add_grant(&label, &scans[repo]);
        }
    }

    let Score { grants, found, with_role, silent, lookalikes, alarms } = score;
    println!("found {found} of {grants}, {with_role} with the labelled role; {silent} silent");
    println!("reported {alarms} of {lookalikes} lookalikes");
    Ok(())
}

fn scan(repo: &Path) -> Result<Vec<Value>, Box<dyn Error>> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
    command.args(["scan", ".", "--no-ignore", "--format", "json"]).current_dir(repo);
    let output = command.output().map_err(|error| format!("{}: {error}", repo.display()))?;

    let mut report: Value = serde_json::from_slice(&output.stdout)?;
    Ok(serde_json::from_value(report["findings"].take())?)
}

impl Label<'_> {
    fn is_near(&self, place: &Value, slack: u64) -> bool {
        let line = place["line"].as_u64().unwrap_or_default();
        place["path"] == self.path && line.abs_diff(self.line) <= slack
    }

    fn is_met_by(&self, finding: &Value) -> bool {
        let mut places = finding["related"].as_array().into_iter().flatten().chain([finding]);
        finding["rule"] == self.rule && places.any(|place| self.is_near(place, SLACK))
    }
}

impl Score {
    fn add_grant(&mut self, label: &Label, findings: &[Value]) {
        let hits: Vec<&Value> =
            findings.iter().filter(|finding| label.is_met_by(finding)).collect();
        let warns =
            |finding: &Value| finding["rule"] == "unresolved" && finding["path"] == label.path;

        self.grants += 1;
        self.found += usize::from(!hits.is_empty());
        self.with_role += usize::from(hits.iter().any(|hit| hit["role"] == label.role));
        self.silent += usize::from(hits.is_empty() && !findings.iter().any(warns));
    }

    fn add_lookalike(&mut self, label: &Label, findings: &[Value]) {
        let alarms = |finding: &Value| {
            finding["rule"] == label.rule
                && finding["severity"] != "low"
                && label.is_near(finding, 0)
        };

        self.lookalikes += 1;
        self.alarms += usize::from(findings.iter().any(alarms));
    }
}
