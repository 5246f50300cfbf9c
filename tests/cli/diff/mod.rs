//! `cagelint diff`

mod approval;
mod authority;
mod git;
mod policy;
mod renames;

use crate::support::{Project, Run};

type Files<'a> = &'a [(&'a str, &'a str)];

fn sides(old: Files, new: Files) -> Project {
    let project = Project::new(&[("old/README", ""), ("new/README", "")]);
    for (side, files) in [("old", old), ("new", new)] {
        files.iter().for_each(|(path, text)| project.write(&format!("{side}/{path}"), text));
    }
    project
}

/// The messages of the changes that widen, which must also be what the exit code says.
#[track_caller]
fn widenings(run: &Run) -> Vec<String> {
    let changes = run.json()["changes"].as_array().unwrap().clone();
    let widening = changes.iter().filter(|change| change["direction"] == "widens");
    let messages: Vec<String> =
        widening.map(|change| change["message"].as_str().unwrap().to_owned()).collect();
    assert_eq!(run.code, i32::from(!messages.is_empty()));
    messages
}

#[track_caller]
fn between(old: Files, new: Files) -> Vec<String> {
    widenings(&sides(old, new).run(&["diff", "old", "new", "--format", "json"]))
}

#[track_caller]
fn assert_widens(messages: &[String], part: &str) {
    assert!(messages.iter().any(|message| message.contains(part)), "no `{part}` in {messages:#?}");
}

#[track_caller]
fn assert_passes(messages: &[String]) {
    assert!(messages.is_empty(), "{messages:#?}");
}

#[test]
fn every_format_shows_the_change_and_no_secret() {
    let new = "services: {sandbox: {pid: host, environment: {API_TOKEN: k7Qw93zPxT41mv}, volumes: [\"./a|\\e[2J:/a\"]}}";
    let project = sides(
        &[("compose.yaml", "services: {sandbox: {privileged: true}}")],
        &[("compose.yaml", new)],
    );
    for format in ["human", "json", "sarif", "markdown"] {
        let run = project.run(&["diff", "old", "new", "--format", format]);
        assert_eq!(run.code, 1);
        assert!(
            run.stdout.contains("API_TOKEN") && run.stdout.contains("pid namespace"),
            "{}",
            run.stdout
        );
        assert!(
            !run.stdout.contains("k7Qw93zPxT41mv") && !run.stdout.contains('\u{1b}'),
            "{}",
            run.stdout
        );
        assert_eq!(run.stdout.contains("gives up privileged mode"), format != "sarif");
    }
    let summary =
        project.run(&["diff", "old", "new", "--format", "json"]).json()["summary"].clone();
    assert_eq!([&summary["widening"], &summary["narrowing"]], [3, 1]);
}
