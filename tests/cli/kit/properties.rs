//! What must hold for any network policy.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{diff::diff, kit, network};
use crate::support::{Project, seeded};

/// Few enough that rules and requests often meet.
const HOSTS: &[&str] =
    &["a.test", "a.test:443", "x.a.test", "*.a.test", "**.a.test", "*.test", "**", "localhost"];
const METHODS: &[&str] = &["GET", "POST", "GET, POST", "ANY"];
const PATHS: &[&str] = &["/v1", "/v1/*", "/v1/**", "/v1/keys/**", "/**"];
const REQUESTS: &[&str] = &[
    "GET https://a.test/v1",
    "POST https://a.test/v1/keys/7",
    "GET http://a.test/v1/users",
    "PUT https://x.a.test/other",
    "POST https://x.a.test/v1/keys",
    "TCP a.test:22",
    "GET https://b.example/v1/x",
    "GET http://localhost/v1/x",
];

#[derive(Clone, Debug)]
struct Entry {
    denies: bool,
    written: String,
}

fn entry() -> impl Strategy<Value = Entry> {
    let limits = proptest::option::of((select(METHODS), subsequence(PATHS, 0..=2)));
    (proptest::bool::weighted(0.3), select(HOSTS), limits).prop_map(|(denies, host, limits)| {
        let written = match limits {
            None => format!("'{host}'"),
            Some((methods, paths)) if paths.is_empty() => {
                format!("{{hosts: ['{host}'], methods: [{methods}]}}")
            }
            Some((methods, paths)) => {
                format!("{{hosts: ['{host}'], methods: [{methods}], paths: {paths:?}}}")
            }
        };
        Entry { denies, written }
    })
}

fn entries() -> impl Strategy<Value = Vec<Entry>> {
    proptest::collection::vec(entry(), 1..6)
}

fn descriptor(entries: &[Entry]) -> String {
    let list = |denies| {
        let listed = entries
            .iter()
            .filter(|entry| entry.denies == denies)
            .map(|entry| entry.written.as_str());
        listed.collect::<Vec<_>>().join(", ")
    };
    network(&format!("allow: [{}], deny: [{}]", list(false), list(true)))
}

/// The answer to each request, from 0 for refused to 2 for allowed, with one kit for each list.
fn answers(kits: &[&[Entry]]) -> Vec<usize> {
    let project = Project::new(&[]);
    let names: Vec<String> = (0..kits.len()).map(|at| format!("{at}.yaml")).collect();
    names.iter().zip(kits).for_each(|(name, entries)| project.write(name, descriptor(entries)));
    let answer = |request: &&str| {
        let arguments = ["kit", "allows", "--request", request]
            .into_iter()
            .chain(names.iter().map(String::as_str));
        let run = project.run(&arguments.collect::<Vec<_>>());
        ["refused", "unknown", "allowed"]
            .iter()
            .position(|word| run.stdout.starts_with(word))
            .expect(&run.stderr)
    };
    REQUESTS.iter().map(answer).collect()
}

/// Kits that each provide one name and require some others, in two orders.
fn graphs() -> impl Strategy<Value = (Vec<Vec<usize>>, Vec<usize>)> {
    let kits: Vec<usize> = (0..4).collect();
    (proptest::collection::vec(subsequence(kits.clone(), 0..=1), 4), Just(kits).prop_shuffle())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_order_of_rules_and_kits_never_matters(
        (entries, shuffled) in entries().prop_flat_map(|entries| (Just(entries.clone()), Just(entries).prop_shuffle())),
    ) {
        let (first, second) = shuffled.split_at(shuffled.len() / 2);
        prop_assert_eq!(answers(&[&entries]), answers(&[first, second]));
        prop_assert_eq!(diff(&descriptor(&entries), &descriptor(&shuffled)).code, 0);
    }

    #[test]
    fn the_order_of_arguments_never_matters_to_resolve((needs, shuffled) in graphs()) {
        let project = Project::new(&[]);
        for (at, needed) in needs.iter().enumerate() {
            let kind = if at == 2 { "workload" } else { "mixin" };
            let needed: Vec<_> = needed.iter().filter(|other| **other != at).map(|other| format!("n{other}")).collect();
            project.write(&format!("{at}.yaml"), kit(&format!("kind: {kind}\nprovides: [n{at}]\nrequires: {needed:?}"), ""));
        }
        let names: Vec<String> = shuffled.iter().map(|at| format!("{at}.yaml")).collect();
        let run = project.run(&["kit", "resolve", &names[0], &names[1], &names[2], &names[3]]);
        prop_assert_eq!(&run.stdout, &project.run(&["kit", "resolve", "0.yaml", "1.yaml", "2.yaml", "3.yaml"]).stdout);
        let place = |at: usize| run.stdout.find(&format!("{at}.yaml"));
        let is_sorted = needs.iter().enumerate().all(|(at, needed)| needed.iter().all(|other| place(*other) <= place(at)));
        prop_assert!(if run.code == 0 { is_sorted } else { run.stdout.contains("cycle") }, "{}", run.stdout);
    }

    #[test]
    fn adding_a_deny_never_allows_more(entries in entries(), added in entry()) {
        let deny = [Entry { denies: true, ..added }];
        let (before, after) = (answers(&[&entries]), answers(&[&entries, &deny]));
        prop_assert!(before.iter().zip(&after).all(|(before, after)| after <= before), "{before:?} {after:?}");
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    /// One entry is swapped for another, so that most pairs are near each other.
    #[test]
    fn a_request_that_is_newly_allowed_fails_the_diff(old in entries(), swapped in entry()) {
        let new = [&old[1..], &[swapped]].concat();
        if diff(&descriptor(&old), &descriptor(&new)).code != 1 {
            let (before, after) = (answers(&[&old]), answers(&[&new]));
            prop_assert!(before.iter().zip(&after).all(|(before, after)| after <= before), "{before:?} {after:?}");
        }
    }
}
