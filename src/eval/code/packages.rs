//! The packages of a workspace, by the names under which code imports them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::Language;
use crate::knowledge::sdks::LANGUAGES;
use crate::knowledge::trees;
use crate::model::{FileId, Span, Text, path};
use crate::repo::{self, Repo};
use crate::syntax::{Node, json, toml};

#[derive(Default)]
pub struct Packages {
    by_language: [OnceLock<HashMap<String, Package>>; LANGUAGES.len()],
    aliases: Mutex<HashMap<String, Arc<[Alias]>>>,
}

pub struct Package {
    pub folder: String,
    /// The files that a JavaScript package names as its entry point, relative to its folder.
    pub entries: Vec<String>,
}

/// An entry of `paths` in a `tsconfig.json`.
pub struct Alias {
    /// May end in `*`.
    pub pattern: String,
    /// A repository path.
    pub target: String,
}

impl Packages {
    /// The package that `module` starts with, and the rest of `module`.
    pub fn find<'m>(
        &self,
        repo: &Repo,
        language: Language,
        module: &'m str,
    ) -> Option<(&Package, &'m str)> {
        let packages = self.by_language[language as usize].get_or_init(|| list(repo, language));
        let separator = match language {
            Language::Python => '.',
            Language::Rust => ':',
            Language::JavaScript | Language::Go => '/',
        };

        let ends = module.rmatch_indices(separator).map(|(at, _)| at);
        std::iter::once(module.len()).chain(ends).find_map(|end| {
            Some((packages.get(&module[..end])?, module[end..].trim_start_matches(separator)))
        })
    }

    /// The path aliases of the `tsconfig.json` in `folder`.
    pub fn aliases(&self, repo: &Repo, folder: &str) -> Arc<[Alias]> {
        let mut known = self.aliases.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || read_aliases(repo, folder).unwrap_or_default().into();
        Arc::clone(known.entry(folder.to_owned()).or_insert_with(read))
    }
}

/// Where two packages have one name, the first by path wins.
fn list(repo: &Repo, language: Language) -> HashMap<String, Package> {
    let manifest = match language {
        Language::Python => "__init__.py",
        Language::JavaScript => "package.json",
        Language::Go => "go.mod",
        Language::Rust => "Cargo.toml",
    };

    let mut packages = HashMap::default();
    for file in repo.all_files().iter().filter(|file| path::file_name(file) == manifest) {
        if trees::kind(file).is_none()
            && let Some((name, entries)) = describe(repo, language, file)
        {
            packages
                .entry(name)
                .or_insert(Package { folder: path::parent(file).to_owned(), entries });
        }
    }
    packages
}

/// A package's name and entry points.
fn describe(repo: &Repo, language: Language, manifest: &str) -> Option<(String, Vec<String>)> {
    let mut entries = Vec::new();
    let name = match language {
        Language::Python => python_name(repo, path::parent(manifest))?.to_owned(),
        Language::Go => {
            let text = read(repo, manifest)?;
            text.as_str().lines().find_map(|line| line.strip_prefix("module"))?.trim().to_owned()
        }
        Language::Rust => {
            let root = toml::parse(&read(repo, manifest)?).documents.pop()?;
            let name = root.at(&["lib", "name"]).or_else(|| root.at(&["package", "name"]))?;
            name.as_str()?.replace('-', "_")
        }
        Language::JavaScript => {
            let root = json::parse(&read(repo, manifest)?).documents.pop()?;
            let keys: [&[&str]; 5] = [
                &["source"],
                &["main"],
                &["exports"],
                &["exports", "."],
                &["exports", ".", "import"],
            ];
            entries
                .extend(keys.iter().filter_map(|keys| root.at(keys)?.as_str()).map(str::to_owned));
            root.str_at("name")?.to_owned()
        }
    };
    Some((name, entries))
}

/// A package can be imported from elsewhere if it lies at the top of an installable project.
fn python_name<'f>(repo: &Repo, folder: &'f str) -> Option<&'f str> {
    let parent = path::parent(folder);
    let project = if path::file_name(parent) == "src" { path::parent(parent) } else { parent };
    let is_project = ["pyproject.toml", "setup.py"].iter().any(|name| repo.holds(project, name));
    is_project.then(|| path::file_name(folder))
}

fn read_aliases(repo: &Repo, folder: &str) -> Option<Vec<Alias>> {
    let root = json::parse(&read(repo, &path::join(folder, "tsconfig.json"))?).documents.pop()?;
    let options = root.get("compilerOptions")?;
    let base = path::join(folder, options.str_at("baseUrl").unwrap_or("."));

    let mut aliases = Vec::new();
    for entry in options.get("paths").map_or(&[][..], Node::entries) {
        for target in entry.value.texts() {
            let target = path::join(&base, target.as_str());
            aliases.push(Alias { pattern: entry.key.to_string(), target });
        }
    }
    Some(aliases)
}

/// No finding points into a manifest, so its text needs no real place.
fn read(repo: &Repo, file: &str) -> Option<Text> {
    let bytes = repo.bytes(file).ok()?;
    Some(Text::known(repo::decode(&bytes), Span::new(FileId(0), 0..0)))
}
