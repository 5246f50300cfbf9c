//! The files in which firejail and nsjail keep their options, respelt as a command line.

use std::sync::LazyLock;

use regex::Regex;

use crate::decode::Context;
use crate::decode::engine::Word;
use crate::knowledge::jails::{Jail, NSJAIL};
use crate::model::{Text, Written, path};
use crate::repo::Source;

/// In nsjail's text format: a comment, a block's start or end, or `key: value`.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r##"#.*|(\w+)\s*:?\s*\{|(\})|(\w+)\s*:\s*(?:"([^"]*)"|(\w+))"##)
        .expect("a valid pattern")
});

/// Nothing if the file is not in the repository.
pub fn options(context: &Context, jail: &Jail, file: &Text, folder: &str) -> Option<Vec<Word>> {
    // A script often names the file by a folder that is only known at run time.
    let beside = path::join(path::parent(context.unit), path::file_name(file.as_str()));
    let named = file.value().map(|file| path::join(folder, file));
    let source =
        named.into_iter().chain([beside]).find_map(|file| context.repo.open(&file).ok())?;

    let options = if jail.name == NSJAIL.name { nsjail(&source) } else { firejail(&source) };
    Some(options.into_iter().map(Word::from).collect())
}

/// Each line is an option, with a space in place of the `=`.
fn firejail(source: &Source) -> Vec<Text> {
    let mut options = Vec::new();
    let mut start = 0;
    for line in source.text.split_inclusive('\n') {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        if !code.is_empty() {
            let option = code.trim_start().replacen(' ', "=", 1).replace("${HOME}", "~");
            let origin = source.origin_of(start..start + code.len());
            options.push(Text::known(format!("--{option}"), origin));
        }
        start += line.len();
    }
    options
}

fn nsjail(source: &Source) -> Vec<Text> {
    let mut options = Vec::new();
    let mut mount: Option<Vec<(&str, Text)>> = None;
    for token in TOKEN.captures_iter(&source.text) {
        if token.get(1).is_some_and(|block| block.as_str() == "mount") {
            mount = Some(Vec::new());
        } else if token.get(2).is_some() {
            options.extend(mount.take().and_then(|fields| bind(&fields)));
        }

        let Some((key, value)) = token.get(3).zip(token.get(4).or(token.get(5))) else { continue };
        let value = Text::known(value.as_str(), source.origin_of(token.get_match().range()));
        match &mut mount {
            Some(fields) => fields.push((key.as_str(), value)),
            None => options.extend(option(key.as_str(), value)),
        }
    }
    options
}

fn bind(fields: &[(&str, Text)]) -> Option<Text> {
    let field = |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, value)| value);
    let is_on = |name: &str| field(name).is_some_and(|value| value.as_str() == "true");
    if !is_on("is_bind") {
        return None;
    }

    let source = field("src")?;
    let option = if is_on("rw") { "--bindmount" } else { "--bindmount_ro" };
    let target = field("dst").unwrap_or(source);
    Some(Text::known(format!("{option}={source}:{target}"), source.origin.clone()))
}

fn option(key: &str, value: Text) -> Option<Text> {
    let option = match (key, value.as_str()) {
        (_, "false") if key.starts_with("clone_new") => format!("--disable_{key}"),
        ("keep_env" | "keep_caps", "true") => format!("--{key}"),
        ("cap", name) => format!("--cap={name}"),
        ("envar", variable) => format!("--env={variable}"),
        _ => return None,
    };
    Some(Text::known(option, value.origin))
}
