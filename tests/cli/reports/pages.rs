//! `rules`, `explain` and `completions`.

use super::assert_in_order;
use crate::support::Project;

#[test]
fn every_listed_rule_can_be_explained() {
    let project = Project::new(&[]);
    let (index, document) =
        (project.run(&["rules"]).stdout, project.run(&["rules", "--format", "json"]).json());
    // A long title wraps.
    let index = index.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(document["rules"][0]["severity"]["sandbox"], "critical");
    for rule in document["rules"].as_array().unwrap() {
        let (id, title) = (rule["id"].as_str().unwrap(), rule["title"].as_str().unwrap());
        assert_in_order(&index, &[id, title]);
        assert_in_order(
            &project.run(&["explain", id]).stdout,
            &[id, title, "ASI10", "CWE-", "Bad", "Good", "Fix"],
        );
    }
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    let run = Project::new(&[]).run(&["explain", "docker-sock"]);
    assert!(run.code == 2 && run.stderr.contains("'docker-socket'"), "{}", run.stderr);
}

#[test]
fn completions_know_options_and_their_values() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(project.run(&["completions", shell]).stdout.contains("min-severity"), "{shell}");
    }
    let script = project.run(&["completions", "zsh"]).stdout;
    assert!(script.contains("mermaid") && script.contains("docker-socket"));
}
