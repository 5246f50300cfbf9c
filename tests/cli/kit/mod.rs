//! Sandbox Kits, `sbxenv.yaml` and `sbx`.

mod allows;
mod diff;
mod findings;
mod formats;
mod launches;
mod properties;
mod resolve;
mod validity;

use crate::support::{Findings, Project};

/// Rules that only a kit's tests hold to their markers.
const KIT_RULES: [&str; 3] = ["open-egress", "host-channel", "invalid-kit"];

/// A v3 mixin with these capabilities, in which `$/` stands for the namespace.
fn mixin(capabilities: &str) -> String {
    kit("kind: mixin", capabilities)
}

fn kit(head: &str, capabilities: &str) -> String {
    let capabilities = capabilities.trim_start_matches('\n').replace("$/", "com.docker.sandbox/");
    format!("schemaVersion: \"3\"\n{}\ncapabilities:\n{capabilities}\n", head.trim_matches('\n'))
}

/// A mixin with this runtime policy, all on line 4.
fn network(policy: &str) -> String {
    mixin(&format!("- {{type: $/network-policy@2, config: {{runtime: {{{policy}}}}}}}"))
}

/// Like [`crate::support::check`], and no finding of [`KIT_RULES`] may go unmarked either.
#[track_caller]
fn check(files: &[(&str, &str)]) -> Findings {
    let findings = Project::new(files).check(&[]);
    for (rule, finding) in KIT_RULES
        .iter()
        .flat_map(|rule| findings.matching(rule).into_iter().map(move |found| (rule, found)))
    {
        let (_, text) = files.iter().find(|(path, _)| finding["path"] == *path).unwrap();
        let number = usize::try_from(finding["line"].as_u64().unwrap()).unwrap();
        let line = text.strip_prefix('\n').unwrap_or(text).lines().nth(number - 1).unwrap();
        assert!(line.contains(rule), "unexpected {rule} on `{line}`: {}", finding["message"]);
    }
    findings
}
