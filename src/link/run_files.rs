//! The files and recipes that commands run, directly or through each other.

use std::collections::{HashMap, HashSet};

use crate::model::{ClueKind, Declaration, Origin, Span, Text, Workload, path};
use crate::repo::Repo;

/// Words that stand before the file that a command runs.
const RUNNERS: [&str; 21] = [
    "sh", "bash", "zsh", "source", ".", "exec", "sudo", "env", "nohup", "then", "do", "else",
    "node", "npx", "tsx", "bun", "python", "python3", "uv", "run", "run:",
];
/// Programs whose arguments name recipes.
const RECIPE_RUNNERS: [&str; 9] =
    ["make", "just", "task", "npm", "pnpm", "yarn", "bun", "deno", "composer"];

/// The files that some commands run, each with the place that says so.
pub struct Files<'a> {
    repo: &'a Repo,
    /// The recipes that are yet to be reached, by name, with the folder of each.
    recipes: HashMap<&'a str, Vec<(&'a str, &'a [Text])>>,
    /// Where the commands of the recipes that were reached are written.
    spans: Vec<(Span, Origin)>,
    /// The names of the files that are asked about. Shell scripts are followed besides.
    wanted: &'a HashSet<String>,
    paths: HashMap<String, Origin>,
    /// Those that are only known by name, such as `/app/start.sh`.
    names: HashMap<String, Origin>,
    dockerfiles: HashSet<String>,
}

impl<'a> Files<'a> {
    pub fn new(repo: &'a Repo, wanted: &'a HashSet<String>) -> Self {
        let (recipes, spans, paths, names, dockerfiles) = Default::default();
        Self { repo, recipes, spans, wanted, paths, names, dockerfiles }
    }

    pub fn with_recipes(mut self, declared: &'a [(String, Declaration)]) -> Self {
        for (unit, declaration) in declared {
            if let Declaration::Recipe { name, scripts } = declaration {
                self.recipes.entry(name).or_default().push((path::parent(unit), scripts));
            }
        }
        self
    }

    pub fn has_path(&self, file: &str) -> bool {
        self.paths.contains_key(file)
    }

    /// The place that runs the file or the recipe in which the workload starts.
    pub fn sign_for(&self, workload: &Workload) -> Option<&Origin> {
        let recipe = self.spans.iter().find(|(span, _)| span.contains(workload.origin.span));
        recipe.map(|(_, sign)| sign).or_else(|| self.sign_of(&workload.unit))
    }

    /// A name alone counts unless a path has shown which file of that name is meant.
    fn sign_of(&self, file: &str) -> Option<&Origin> {
        let name = path::file_name(file);
        self.paths.get(file).or_else(|| {
            let sign = self.names.get(name)?;
            (!self.paths.keys().any(|known| path::file_name(known) == name)).then_some(sign)
        })
    }

    pub fn add_run_by(&mut self, cage: &Workload) {
        let folder = path::parent(&cage.unit);
        for word in &cage.command {
            self.add_named(word, folder);
        }
        for clue in cage.clues.iter().filter(|clue| clue.kind == ClueKind::Software) {
            self.add_run(&clue.text, folder);
        }

        // Whatever a Dockerfile copies by name is meant for its image.
        for base in &cage.base_images {
            let source = self.repo.source(base.origin.span.file);
            if self.dockerfiles.insert(source.path.clone()) {
                self.add_named(&source.to_text(), path::parent(&source.path));
            }
        }
    }

    /// Every file that `text` names.
    pub fn add_named(&mut self, text: &Text, folder: &str) {
        let words = code_lines(text.as_str()).flat_map(words);
        self.add(words.map(|word| (word.to_owned(), folder.to_owned())).collect(), &text.origin);
    }

    /// Only the files that `script` runs, and not those that it lints or copies.
    pub fn add_run(&mut self, script: &Text, folder: &str) {
        let pending = self.run_by(script.as_str(), folder, &script.origin);
        self.add(pending, &script.origin);
    }

    /// The programs of a script and of the recipes that it leads to. A recipe is sought in the
    /// script's folder and above.
    fn run_by(&mut self, script: &str, folder: &str, sign: &Origin) -> Vec<(String, String)> {
        let mut found = Vec::new();
        let mut pending = vec![(script, folder)];
        while let Some((script, folder)) = pending.pop() {
            found.extend(programs(script, folder));
            for name in recipe_names(script) {
                let Some(recipes) = self.recipes.get_mut(name) else { continue };
                let near = recipes.extract_if(.., |(own, _)| path::is_within(folder, own));
                for (folder, scripts) in near {
                    let spans = scripts.iter().flat_map(Text::parts);
                    self.spans.extend(spans.map(|(_, span, _)| (span, sign.clone())));
                    pending.extend(scripts.iter().map(|script| (script.as_str(), folder)));
                }
            }
        }
        found
    }

    fn add(&mut self, mut pending: Vec<(String, String)>, sign: &Origin) {
        while let Some((word, folder)) = pending.pop() {
            let name = path::file_name(&word);
            let is_script = path::extension(name) == "sh" || name.starts_with("action.y");
            // A bare word such as `sandbox` is seldom a file.
            let is_file = name.contains('.') || word.trim_start_matches('/').contains('/');
            if !is_file || !(is_script || self.wanted.contains(name)) {
                continue;
            }

            let Some(file) = self.resolve(&word, &folder) else {
                self.names.entry(name.to_owned()).or_insert_with(|| sign.clone());
                continue;
            };
            if self.paths.contains_key(&file) {
                continue;
            }
            if is_script && let Ok(script) = self.repo.open(&file) {
                pending.extend(self.run_by(&script.text, path::parent(&file), sign));
            }
            self.paths.insert(file, sign.clone());
        }
    }

    fn resolve(&self, word: &str, folder: &str) -> Option<String> {
        let relative = word.trim_start_matches('/');
        let starts = std::iter::once(folder).chain(path::ancestors(folder));
        let beside = path::join(folder, path::file_name(word));
        let mut candidates = starts.map(|start| path::join(start, relative)).chain([beside]);
        candidates.find(|file| self.repo.is_file(file))
    }
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with('#'))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| c.is_whitespace() || "[],;&|".contains(c));
    words.map(|word| word.trim_matches(['"', '\'', '(', ')'])).filter(|word| !word.is_empty())
}

fn commands(script: &str) -> impl Iterator<Item = &str> {
    code_lines(script).flat_map(|line| line.split([';', '&', '|']))
}

fn recipe_names(script: &str) -> impl Iterator<Item = &str> {
    commands(script)
        .flat_map(|command| words(command).skip_while(|word| !RECIPE_RUNNERS.contains(word)))
}

/// What each command of a script runs, with the folder to look in.
fn programs(script: &str, folder: &str) -> Vec<(String, String)> {
    let is_prefix = |word: &&str| {
        RUNNERS.contains(&path::file_name(word))
            || word.starts_with('-')
            || word.starts_with("$(")
            || word.contains('=')
    };
    let programs =
        commands(script).filter_map(|command| words(command).find(|word| !is_prefix(word)));
    programs.map(|program| (program.to_owned(), folder.to_owned())).collect()
}
