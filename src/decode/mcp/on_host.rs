//! A server that is no container, and so has all the rights of the agent's user.

use crate::decode::agents::host_command;
use crate::decode::engine::{Word, split_words};
use crate::knowledge::{places, variables};
use crate::model::{Cage, Dialect, Executor, HostPath, Mount, Workload};

/// Parts of the names of options that give a server a folder to serve.
const FOLDER_OPTIONS: [&str; 6] = ["dir", "root", "folder", "workspace", "allow", "project"];

pub fn workload(words: &[Word], folder: &str) -> Option<Workload> {
    let origin = words.first()?.text().origin.clone();
    let mut workload = Workload::new("server", Executor::Mcp, Dialect::Other, origin.clone());
    workload.cage = Cage::None;

    let line: Vec<&str> = words.iter().map(Word::as_str).collect();
    workload.grant(host_command(&line, origin));

    // A shell's script holds the server's own arguments.
    let script = words.windows(2).find(|pair| matches!(pair[0].as_str(), "-c" | "-lc" | "/c"));
    let inner = script.map(|pair| split_words(pair[1].text())).unwrap_or_default();

    for pair in words.windows(2).chain(inner.windows(2)) {
        let (option, value) = match pair[1].text().split_once('=') {
            Some((option, value)) => (option, value),
            None => (pair[0].text().clone(), pair[1].text().clone()),
        };
        let option = option.as_str().to_ascii_lowercase();
        let takes_folder =
            !option.starts_with('-') || FOLDER_OPTIONS.iter().any(|part| option.contains(part));

        let variable = value.as_str().strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
        let source = match variable {
            Some(name) if variables::is_home(name) => HostPath::literal("~", folder),
            _ => HostPath::new(&value, folder),
        };
        if takes_folder && places::is_root_or_home(&source) {
            workload.grant(Mount::bind(source, value.as_str(), false, value.origin.clone()));
        }
    }
    Some(workload)
}
