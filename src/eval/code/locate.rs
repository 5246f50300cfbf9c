//! Which file of the repository an import names.

use super::Language;
use super::mentions::occurrences;
use crate::model::path;
use crate::repo::Repo;

const SCRIPT_ENDINGS: [&str; 9] =
    [".ts", ".tsx", ".mts", ".js", ".mjs", ".cjs", "/index.ts", "/index.js", ""];

/// The file that defines `name` in `module`, as the file at `from` sees it.
pub fn definition(
    repo: &Repo,
    language: Language,
    from: &str,
    module: &str,
    name: &str,
) -> Option<String> {
    match language {
        Language::Python => python_module(repo, from, module),
        Language::JavaScript => script_module(repo, from, module),
        Language::Go => go_definition(repo, from, module, name),
        Language::Rust => rust_module(repo, from, module),
    }
}

/// The file of the module `name` inside `module`, in the languages that nest modules.
pub fn submodule(
    repo: &Repo,
    language: Language,
    from: &str,
    module: &str,
    name: &str,
) -> Option<String> {
    match language {
        Language::Python if module.ends_with('.') => {
            python_module(repo, from, &format!("{module}{name}"))
        }
        Language::Python => python_module(repo, from, &format!("{module}.{name}")),
        Language::Rust => rust_module(repo, from, &format!("{module}::{name}")),
        Language::JavaScript | Language::Go => None,
    }
}

fn first_file(repo: &Repo, stem: &str, endings: &[&str]) -> Option<String> {
    let candidates = endings.iter().map(|ending| path::join("", &format!("./{stem}{ending}")));
    candidates
        .filter(|file| !file.starts_with("..") && Language::of(file).is_some())
        .find(|file| repo.is_file(file))
}

fn python_module(repo: &Repo, from: &str, module: &str) -> Option<String> {
    let dotted = module.trim_start_matches('.');
    let file_in = |folder: &str| {
        first_file(repo, &path::join(folder, &dotted.replace('.', "/")), &[".py", "/__init__.py"])
            .filter(|file| file != from)
    };
    if let Some(climbs) = (module.len() - dotted.len()).checked_sub(1) {
        return file_in(path::ancestors(from).nth(climbs)?);
    }
    // Inside a package, `import docker` never means the `docker.py` next door.
    let mut roots = path::ancestors(from).filter(|folder| !repo.holds(folder, "__init__.py"));
    roots.find_map(|root| file_in(root).or_else(|| file_in(&path::join(root, "src"))))
}

fn script_module(repo: &Repo, from: &str, module: &str) -> Option<String> {
    // TypeScript imports a file under the name that it compiles to.
    let stem = [".js", ".mjs", ".cjs"]
        .iter()
        .find_map(|ending| module.strip_suffix(ending))
        .unwrap_or(module);
    if stem.starts_with('.') {
        return first_file(repo, &path::join(path::parent(from), stem), &SCRIPT_ENDINGS);
    }
    let aliased = ["@/", "~/", "src/"].iter().find_map(|alias| stem.strip_prefix(alias))?;
    path::ancestors(from)
        .find_map(|folder| first_file(repo, &path::join(folder, aliased), &SCRIPT_ENDINGS))
}

/// An empty `module` is the package of `from`. A method is named `Type.method`.
fn go_definition(repo: &Repo, from: &str, module: &str, name: &str) -> Option<String> {
    let folder = if module.is_empty() {
        path::parent(from).to_owned()
    } else {
        go_package(repo, from, module)?
    };
    let (owner, name) = name.split_once('.').unwrap_or(("", name));
    let defines = |text: &str| {
        occurrences(text, name).any(|at| {
            let before = text[..at].rsplit('\n').next().unwrap_or_default();
            let after = text[at + name.len()..].lines().next().unwrap_or_default();
            let in_group =
                || text[..at].rsplit('\n').find(|line| line.starts_with(char::is_alphabetic));
            match (owner, before) {
                ("", "func " | "var " | "const " | "type ") => true,
                ("", "\t") => {
                    after.contains('=')
                        && in_group().is_some_and(|line| line.trim_end().ends_with(" ("))
                }
                ("", _) => false,
                _ => {
                    before.starts_with("func (")
                        && before.strip_suffix(") ").is_some_and(|rest| rest.ends_with(owner))
                }
            }
        })
    };
    let entries = repo.list(&folder);
    let names = entries
        .iter()
        .map(|entry| &entry.name)
        .filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"));
    names
        .map(|name| path::join(&folder, name))
        .find(|file| file != from && matches!(repo.open_if(file, defines), Ok(Some(_))))
}

fn go_package(repo: &Repo, from: &str, module: &str) -> Option<String> {
    let root = path::ancestors(from).find(|folder| repo.holds(folder, "go.mod"))?;
    let manifest = repo.open(&path::join(root, "go.mod")).ok()?;
    let own = manifest.text.lines().find_map(|line| line.strip_prefix("module "))?.trim();
    let folder = path::join(root, module.strip_prefix(own)?.trim_start_matches('/'));
    path::is_within(&folder, root).then_some(folder)
}

fn rust_module(repo: &Repo, from: &str, module: &str) -> Option<String> {
    let is_index = matches!(path::file_name(from), "mod.rs" | "lib.rs" | "main.rs");
    let mut folder =
        if is_index { path::parent(from) } else { from.strip_suffix(".rs")? }.to_owned();
    for name in module.split("::") {
        folder = match name {
            "crate" => {
                let is_root =
                    |folder: &&str| repo.holds(folder, "lib.rs") || repo.holds(folder, "main.rs");
                path::ancestors(from).find(is_root).unwrap_or(path::parent(from)).to_owned()
            }
            "super" => path::parent(&folder).to_owned(),
            "self" => folder,
            _ => path::join(&folder, name),
        };
    }
    first_file(repo, &folder, &[".rs", "/mod.rs", "/lib.rs", "/main.rs"])
}
