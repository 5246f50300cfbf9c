//! Which file of the repository an import names.

use super::Language;
use super::packages::Packages;
use crate::model::path;
use crate::repo::Repo;

const SCRIPT_ENDINGS: [&str; 9] =
    [".ts", ".tsx", ".mts", ".js", ".mjs", ".cjs", "/index.ts", "/index.js", ""];
/// Aliases that bundlers give the source folder, in files that are not read here.
const USUAL_ALIASES: [&str; 3] = ["@/", "~/", "src/"];
/// Folders that hold what `src` compiles to.
const OUTPUT_FOLDERS: [&str; 4] = ["dist/", "build/", "lib/", "out/"];

pub struct Locator<'a> {
    pub repo: &'a Repo,
    pub language: Language,
    pub packages: &'a Packages,
}

impl Locator<'_> {
    /// The file of `module`, as the file at `from` sees it. A Go package has no one file.
    pub fn module(&self, from: &str, module: &str) -> Option<String> {
        match self.language {
            Language::Python => self.python_module(from, module),
            Language::JavaScript => self.script_module(from, module),
            Language::Rust => self.rust_module(from, module),
            Language::Go => None,
        }
    }

    /// The file of the module `name` inside `module`, in the languages that nest modules.
    pub fn submodule(&self, from: &str, module: &str, name: &str) -> Option<String> {
        let separator = match self.language {
            Language::Python if module.ends_with('.') => "",
            Language::Python => ".",
            Language::Rust => "::",
            Language::JavaScript | Language::Go => return None,
        };
        self.module(from, &[module, separator, name].concat())
    }

    /// The files of a Go package. An empty `module` is the package of `from`.
    pub fn go_files(&self, from: &str, module: &str) -> Vec<String> {
        let folder = if module.is_empty() {
            path::parent(from).to_owned()
        } else if let Some((package, rest)) = self.packages.find(self.repo, self.language, module) {
            path::join(&package.folder, rest)
        } else {
            return Vec::new();
        };

        let entries = self.repo.list(&folder);
        let names = entries.iter().map(|entry| &entry.name);
        let names = names.filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"));
        names.map(|name| path::join(&folder, name)).filter(|file| file != from).collect()
    }

    fn first_file(&self, stem: &str, endings: &[&str]) -> Option<String> {
        let candidates = endings.iter().map(|ending| path::join("", &format!("./{stem}{ending}")));
        candidates
            .filter(|file| !file.starts_with("..") && Language::of(file) == Some(self.language))
            .find(|file| self.repo.is_file(file))
    }

    fn python_module(&self, from: &str, module: &str) -> Option<String> {
        let find = |folder: &str, dotted: &str| {
            let stem = path::join(folder, &dotted.replace('.', "/"));
            self.first_file(&stem, &[".py", "/__init__.py"]).filter(|file| file != from)
        };

        let dotted = module.trim_start_matches('.');
        if let Some(levels) = (module.len() - dotted.len()).checked_sub(1) {
            return find(path::ancestors(from).nth(levels)?, dotted);
        }

        // Inside a package, `import docker` never means the `docker.py` next door.
        let mut roots = path::ancestors(from).filter(|root| !self.repo.holds(root, "__init__.py"));
        let nearby = roots
            .find_map(|root| find(root, dotted).or_else(|| find(&path::join(root, "src"), dotted)));
        nearby.or_else(|| {
            let (package, _) = self.packages.find(self.repo, self.language, dotted)?;
            find(path::parent(&package.folder), dotted)
        })
    }

    fn script_module(&self, from: &str, module: &str) -> Option<String> {
        if module.starts_with('.') {
            return self.script_file(&path::join(path::parent(from), module));
        }

        self.aliased_script(from, module).or_else(|| self.workspace_script(module)).or_else(|| {
            let rest = USUAL_ALIASES.iter().find_map(|alias| module.strip_prefix(alias))?;
            path::ancestors(from).find_map(|folder| self.script_file(&path::join(folder, rest)))
        })
    }

    /// TypeScript imports a file under the name that it compiles to.
    fn script_file(&self, name: &str) -> Option<String> {
        let stem = [".js", ".mjs", ".cjs"].iter().find_map(|ending| name.strip_suffix(ending));
        self.first_file(stem.unwrap_or(name), &SCRIPT_ENDINGS)
    }

    fn aliased_script(&self, from: &str, module: &str) -> Option<String> {
        let mut folders =
            path::ancestors(from).filter(|folder| self.repo.holds(folder, "tsconfig.json"));
        folders.find_map(|folder| {
            self.packages.aliases(self.repo, folder).iter().find_map(|alias| {
                let rest = match alias.pattern.strip_suffix('*') {
                    Some(prefix) => module.strip_prefix(prefix)?,
                    None if alias.pattern == module => "",
                    None => return None,
                };
                self.script_file(&alias.target.replace('*', rest))
            })
        })
    }

    /// A package's entry point is usually compiled output, so its source is looked for first.
    fn workspace_script(&self, module: &str) -> Option<String> {
        let (package, rest) = self.packages.find(self.repo, self.language, module)?;
        let entries = match rest {
            "" => package.entries.iter().map(String::as_str).chain(["index"]).collect(),
            _ => vec![rest],
        };

        entries.into_iter().find_map(|entry| {
            let entry = entry.trim_start_matches("./");
            let source = OUTPUT_FOLDERS.iter().find_map(|folder| entry.strip_prefix(folder));
            let source = source.unwrap_or(entry);
            let places = [format!("src/{source}"), source.to_owned(), entry.to_owned()];
            places.iter().find_map(|place| self.script_file(&path::join(&package.folder, place)))
        })
    }

    fn rust_module(&self, from: &str, module: &str) -> Option<String> {
        let is_index = matches!(path::file_name(from), "mod.rs" | "lib.rs" | "main.rs");
        let own = if is_index { path::parent(from) } else { from.strip_suffix(".rs")? };

        self.rust_path(from, own, module).or_else(|| {
            let (package, rest) = self.packages.find(self.repo, self.language, module)?;
            self.rust_path(from, &path::join(&package.folder, "src"), rest)
        })
    }

    /// Follows a path such as `super::config` from the module whose folder is `start`.
    fn rust_path(&self, from: &str, start: &str, module: &str) -> Option<String> {
        let is_root =
            |folder: &&str| self.repo.holds(folder, "lib.rs") || self.repo.holds(folder, "main.rs");

        let mut folder = start.to_owned();
        for name in module.split("::") {
            folder = match name {
                "crate" => {
                    path::ancestors(from).find(is_root).unwrap_or(path::parent(from)).to_owned()
                }
                "super" => path::parent(&folder).to_owned(),
                "self" | "" => folder,
                _ => path::join(&folder, name),
            };
        }
        self.first_file(&folder, &[".rs", "/mod.rs", "/lib.rs", "/main.rs"])
    }
}
