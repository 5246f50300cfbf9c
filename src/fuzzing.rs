//! What the targets in `fuzz/` run. An input is a fixture's path on one line, then the bytes that
//! replace that file.

use std::io::sink;
use std::path::Path;

use crate::cli::STACK_BYTES;
use crate::model::{Finding, Severity};
use crate::policy::{CONFIG_NAME, Config, Policy};
use crate::repo::{Changes, Disk, Repo};
use crate::report::{self, Report, Selection, View};
use crate::scan::{self, Progress, Request, Survey};

/// Makes every panic a crash, though a scan would catch it, except those that the YAML parser is
/// known for.
pub fn abort_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        if !panic.location().is_some_and(|place| place.file().contains("libyaml-safer")) {
            eprintln!("{panic}");
            std::process::abort();
        }
    }));
}

/// Runs `work` on one thread with the stack that the command line gives.
pub fn on_large_stack(work: impl FnOnce() + Send) {
    static POOL: std::sync::LazyLock<rayon::ThreadPool> = std::sync::LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap()
    });
    POOL.install(work);
}

/// Renders every report. Returns how many findings there are, and panics on a span outside its
/// file.
pub fn scan(input: &[u8]) -> usize {
    let Some((repo, request, policy)) = open(input) else {
        return 0;
    };
    let survey = scan::survey(&repo, &request, &policy, &Progress::default());
    let judgement = scan::judge(&survey, &policy);
    for place in judgement.findings.iter().map(|finding| &finding.location) {
        assert!(repo.source(place.span.file).text.get(place.span.range()).is_some(), "{place:?}");
    }
    let report = Report::new(&survey, &judgement, Some(Severity::High));
    for verbose in [false, true] {
        let selection =
            Selection { min_severity: Severity::Low, rules: vec![], roles: vec![], verbose };
        let views = [View::new(&report, &selection)];
        for render in [
            report::human::scan,
            report::json::scan,
            report::sarif::scan,
            report::markdown::scan,
            report::html::scan,
        ] {
            render(&mut sink(), &views).unwrap();
        }
    }
    report::inventory::human(&mut sink(), &[report], true).unwrap();
    judgement.findings.len()
}

/// Applies every fix. Returns how many there are, and panics if a second run finds more.
pub fn fix(input: &[u8]) -> usize {
    let Some((repo, request, policy)) = open(input) else {
        return 0;
    };
    let path = request.targets[0].clone();
    let repair =
        |repo: &Repo| crate::fix::repair(repo, true, |repo| findings(repo, &request, &policy));
    let first = repair(&repo);
    assert!(
        repair(&repo.with_changes(first.changes)).changes.is_empty(),
        "a second run changed {path}"
    );
    first.fixed.len()
}

fn findings<'a>(repo: &'a Repo, request: &Request, policy: &Policy) -> (Survey<'a>, Vec<Finding>) {
    let survey = scan::survey(repo, request, policy, &Progress::default());
    let findings = scan::judge(&survey, policy).findings;
    (survey, findings)
}

/// The first folder of the path is the repository.
fn open(input: &[u8]) -> Option<(Repo, Request, Policy)> {
    let (path, content) = input.split_at(memchr::memchr(b'\n', input)?);
    let (project, path) =
        str::from_utf8(path).ok()?.split_once('/').filter(|(project, _)| !project.contains('.'))?;
    let root =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(project).canonicalize().ok()?;
    let fixture = Repo::new(Disk::new(root, Vec::new(), false));
    let repo = fixture.with_changes(Changes::from([(path.to_owned(), content[1..].to_vec())]));
    let target = if path == CONFIG_NAME { "" } else { path };
    let request = Request { targets: vec![target.to_owned()], ..Request::default() };
    let policy = Policy { config: Config::of_root(&repo).ok()?, strict: true, ..Policy::default() };
    Some((repo, request, policy))
}

#[test]
fn the_targets_read_the_input_in_place_of_the_fixture() {
    on_large_stack(|| {
        let input = b"demo/compose.yaml\nservices:\n  a:\n    image: a\n    privileged: true\n";
        assert!(scan(input) > 0 && fix(input) > 0);
        assert_eq!(scan(b"demo/compose.yaml\nservices: {}\n"), 0);
    });
}
