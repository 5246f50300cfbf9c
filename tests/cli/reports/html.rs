//! The page to send.

use regex::Regex;

use super::{assert_in_order, project};
use crate::support::Project;

#[test]
fn the_page_opens_with_a_drawn_verdict_and_its_findings_unfold() {
    let run = project().run(&["scan", "--format", "html"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    let verdict = ["Failed:", "How far each agent gets", "<svg", "class=\"route\"", "Change first"];
    let findings = ["<h2>Findings", "<details class=\"finding\">", "<mark>/var/run/docker.sock"];
    assert_in_order(&run.stdout, &[&verdict[..], &findings].concat());
}

#[test]
fn the_page_loads_nothing_whatever_is_scanned() {
    let compose = r#"
services:
  sandbox:
    image: example/box
    container_name: '"><script>'
    volumes: ['/etc/<img src=x>:/x', '/etc/</code><link href=x>&lt;:/y']
"#;
    let page = Project::new(&[("compose.yaml", compose)]).run(&["scan", "--format", "html"]).stdout;
    assert_in_order(&page, &["default-src 'none'", "&lt;img src=x&gt;"]);
    assert!(page.contains("&amp;lt;"), "{page}");

    let loads = Regex::new(r"<(script|img|link|iframe)|<[^>]* (src|href)=|url\(|@import").unwrap();
    assert_eq!(loads.find(&page), None);
}
