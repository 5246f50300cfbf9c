//! Tells a script by its ending, its name or its first line.

use crate::decode::Context;
use crate::model::{ClueKind, Text, Workload, path};
use crate::syntax::placeholders::template_stem;

const ENDINGS: [&str; 8] = ["sh", "bash", "zsh", "ksh", "dash", "ash", "command", "bats"];
const NAMES: [&str; 9] = [
    ".bashrc",
    ".bash_profile",
    ".bash_aliases",
    ".bash_functions",
    ".zshrc",
    ".zprofile",
    ".profile",
    ".aliases",
    ".envrc",
];
/// Endings that say what a file is for, and not what language it is in.
const VAGUE_ENDINGS: [&str; 8] = ["local", "dev", "prod", "run", "hook", "init", "sbatch", "slurm"];
/// Git runs the files in these folders with a shell, even if they have no `#!` line.
const HOOK_FOLDERS: [&str; 2] = [".husky", ".githooks"];

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Name,
    /// Its ending, if it has one, says nothing, so only its first line can tell.
    FirstLine,
}

/// What shows that a file is a script, or the template of one.
pub fn sign(file: &str) -> Option<Sign> {
    let file = template_stem(file).unwrap_or(file);
    let ending = path::extension(file);
    let name = path::file_name(file);
    let is_hook =
        !name.contains('.') && HOOK_FOLDERS.contains(&path::file_name(path::parent(file)));
    if ENDINGS.contains(&ending.as_str())
        || NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
        || is_hook
    {
        return Some(Sign::Name);
    }

    let is_version = ending.bytes().all(|byte| byte.is_ascii_digit());
    (is_version || VAGUE_ENDINGS.contains(&ending.as_str())).then_some(Sign::FirstLine)
}

pub fn is_script(file: &str, text: &str) -> bool {
    sign(file) == Some(Sign::Name) || has_shell_shebang(text)
}

/// Adds the containers that a file starts, each under the file that holds its launch call.
pub fn add_launches(context: &mut Context, launches: Vec<Workload>) {
    for mut workload in launches {
        workload.unit.clone_from(&context.repo.source(workload.origin.span.file).path);
        workload
            .add_clue(ClueKind::Creator, Text::known(workload.unit.as_str(), workload.origin.span));
        context.add(workload);
    }
}

/// `nix-shell` names the interpreter on a further `#!` line.
pub fn has_shell_shebang(text: &str) -> bool {
    let lines = text.lines().map_while(|line| line.strip_prefix("#!"));
    lines.flat_map(str::split_whitespace).any(|word| ENDINGS.contains(&path::file_name(word)))
}
