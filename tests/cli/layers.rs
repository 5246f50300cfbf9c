//! The folders of `src` form layers, and the inputs stay apart.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each may import only from those before it.
const LAYERS: [&str; 16] = [
    "model",
    "repo",
    "knowledge",
    "authority",
    "syntax",
    "eval",
    "decode",
    "inputs",
    "link",
    "rules",
    "policy",
    "scan",
    "fix",
    "diff",
    "report",
    "cli",
];
/// The modules of `inputs` that list or serve the others, and are no input themselves.
const INPUT_PLUMBING: [&str; 3] = ["mod", "dispatch", "documents"];

fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    entries(path).iter().flat_map(|entry| files_below(entry)).collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

/// The module that `file` defines, from the crate's root.
fn module_of(file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(source_root()).unwrap().with_extension("");
    let names = relative.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| name != "mod").collect()
}

/// Each path that `code` names through `crate` or `super`, from the crate's root.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    let pattern = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*\})").unwrap();
    // Inside a unit test's module, `super` is the file itself.
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();

    let mut found = Vec::new();
    for import in pattern.captures_iter(code) {
        let climbs = import[1].matches("super").count();
        let base = if climbs == 0 { &[] } else { &module[..module.len().saturating_sub(climbs)] };
        for leaf in import[3].trim_matches(['{', '}']).split(',') {
            let written = format!("{}{}", &import[2], leaf.trim());
            found
                .push(base.iter().cloned().chain(written.split("::").map(str::to_owned)).collect());
        }
    }
    found
}

/// Each import below `path` that `is_forbidden` picks, with its file.
fn violations(path: &Path, is_forbidden: impl Fn(&[String]) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    for file in files_below(path).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
        for import in imports(&module_of(file), &fs::read_to_string(file).unwrap()) {
            if is_forbidden(&import) {
                found.push(format!("{} imports {}", file.display(), import.join("::")));
            }
        }
    }
    found
}

#[test]
fn imports_are_resolved_from_the_root() {
    let module = ["inputs", "ci", "azure"].map(String::from);
    let code = "use super::super::{helm, kit::load};\nfn f() { crate::cli::run() }";

    let found: Vec<String> = imports(&module, code).iter().map(|path| path.join("::")).collect();

    assert_eq!(found, ["inputs::helm", "inputs::kit::load", "cli::run"]);
}

#[test]
fn each_layer_imports_only_from_earlier_ones() {
    for folder in entries(&source_root()).iter().filter(|entry| entry.is_dir()) {
        let name = stem(folder);
        let rank = LAYERS.iter().position(|layer| *layer == name);
        let later = &LAYERS[rank.unwrap_or_else(|| panic!("`{name}` is in no layer")) + 1..];

        let found = violations(folder, |import| later.contains(&import[0].as_str()));

        assert!(found.is_empty(), "{found:#?}");
    }
}

#[test]
fn no_input_imports_another() {
    let mut inputs = entries(&source_root().join("inputs"));
    inputs.retain(|input| !INPUT_PLUMBING.contains(&stem(input).as_str()));
    let names: Vec<String> = inputs.iter().map(|input| stem(input)).collect();

    for input in &inputs {
        let found = violations(input, |import| match import {
            [layer, name, ..] => layer == "inputs" && names.contains(name) && *name != stem(input),
            _ => false,
        });

        assert!(found.is_empty(), "{found:#?}");
    }
}

#[test]
fn rules_see_no_file_format() {
    let readers = ["syntax", "eval", "decode", "inputs"];

    let found =
        violations(&source_root().join("rules"), |import| readers.contains(&import[0].as_str()));

    assert!(found.is_empty(), "{found:#?}");
}
