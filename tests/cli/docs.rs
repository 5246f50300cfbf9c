//! The docs say what the product does.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::run_in;

fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_readme_shows_the_demo_s_real_output() {
    let readme = read(&root().join("README.md"));
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let run = run_in(&root(), &["scan", "fixtures/demo"], b"");
    assert_eq!(run.code, 1);
    for part in shown.split("…\n") {
        assert!(run.stdout.contains(part), "{part}\nis not in\n{}", run.stdout);
    }
}

#[test]
fn the_rule_index_is_current() {
    let file = root().join("docs/rules.md");
    let index = run_in(&root(), &["rules", "--format", "markdown"], b"").stdout;
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let table = Regex::new(r"\| Rule \|.*\n(\|.*\n)*\n").unwrap();
        fs::write(&file, &*table.replace(&read(&file), regex::NoExpand(&index))).unwrap();
    }
    assert!(read(&file).contains(&index), "run `UPDATE_DOCS=1 cargo test`");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.chain([root().join("README.md")]) {
        for found in link.captures_iter(&read(&page)) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.parent().unwrap().join(&found[1])
            };
            let has_heading = |name| {
                read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == name)
            };
            let is_there =
                target.exists() && found.get(2).is_none_or(|name| has_heading(name.as_str()));
            assert!(is_there, "{} links to {}", page.display(), &found[0]);
        }
    }
}
