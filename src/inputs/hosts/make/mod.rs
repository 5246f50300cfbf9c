//! Makefiles. Both sides of a conditional are read, each under its condition.

mod expand;
mod lines;
mod lists;

use expand::Expander;
use lines::{Makefile, Rule};

use super::{Recipe, Step, add_recipes, without_line_marks};
use crate::decode::{Context, commands};
use crate::eval::shell::{Value, condition};
use crate::model::{Written, path};
use crate::repo::Source;

/// Includes inside one another.
const MAX_INCLUDE_DEPTH: usize = 32;

pub fn read(context: &mut Context, file: &str) {
    context.note_read("Makefile", file);
    let Some(source) =
        context.open_if(file, |text| commands::may_launch(text) || text.contains("include "))
    else {
        return;
    };
    let mut reader = Reader {
        context,
        makefile: Makefile::default(),
        files: vec![file.to_owned()],
        may_launch: false,
    };
    reader.load(&source, 0);
    let Reader { makefile, may_launch, .. } = reader;
    if !may_launch {
        return;
    }
    let templates = makefile.templates();
    let mut expander = Expander::new(&makefile, file);
    let mut recipes: Vec<Recipe> =
        makefile.rules.iter().map(|rule| recipe(&makefile, rule, &mut expander, file)).collect();
    for (order, rule) in &templates {
        if !expander.expanded.contains(order) {
            recipes.push(recipe(&makefile, rule, &mut expander, file));
        }
    }
    expander.allowance.report(context);
    add_recipes(context, &recipes);
}

struct Reader<'a, 'c> {
    context: &'a mut Context<'c>,
    makefile: Makefile,
    /// Those read so far, the unit first.
    files: Vec<String>,
    may_launch: bool,
}

impl Reader<'_, '_> {
    fn load(&mut self, source: &Source, depth: usize) {
        self.may_launch |= commands::may_launch(&source.text);
        let mut parser = lines::Parser::new(source);
        while let Some(included) = parser.read_to_include(&mut self.makefile) {
            let mut expander = Expander::new(&self.makefile, &self.files[0]);
            let names = expander.text(&included).split().words(0);
            if depth >= MAX_INCLUDE_DEPTH {
                self.context.unreadable(
                    included.origin.span,
                    format!("its includes nest past the limit of {MAX_INCLUDE_DEPTH} levels"),
                );
                continue;
            }
            let folder = path::parent(&self.files[0]).to_owned();
            for name in
                names.iter().filter_map(|name| crate::eval::shell::resolve(name.value()?, &folder))
            {
                self.matching(&name).iter().for_each(|file| self.include(file, depth));
            }
        }
    }

    /// The files that a name stands for, which may have one `*` in its last part.
    fn matching(&self, name: &str) -> Vec<String> {
        let Some((start, end)) = path::file_name(name).split_once('*') else {
            return vec![name.to_owned()];
        };
        let entries = self.context.repo.list(path::parent(name));
        let fits = entries
            .iter()
            .filter(|entry| entry.name.starts_with(start) && entry.name.ends_with(end));
        fits.map(|entry| path::join(path::parent(name), &entry.name)).collect()
    }

    /// What an include that is not there would have set stays unknown.
    fn include(&mut self, file: &str, depth: usize) {
        if self.files.iter().any(|read| read == file) || !self.context.repo.is_file(file) {
            return;
        }
        self.files.push(file.to_owned());
        if let Some(source) = self.context.open(file) {
            self.context.absorb(file);
            self.load(&source, depth + 1);
        }
    }
}

fn recipe<'a>(
    makefile: &'a Makefile,
    rule: &'a Rule,
    expander: &mut Expander<'a>,
    file: &str,
) -> Recipe {
    expander.target = Some(&rule.target);
    let dependants = makefile.bequeathing(rule.target.as_str());
    let mut scripts = Vec::new();
    for (line, conditions) in &rule.lines {
        for dependant in dependants.iter().copied().map(Some).chain([None]) {
            expander.dependant = dependant;
            let through = dependant
                .map(|name| condition(&format!("make {name}"), "is run", &rule.target.origin));
            let script = without_line_marks(&expander.text(line));
            scripts.push(
                conditions
                    .iter()
                    .chain(&through)
                    .fold(script, |script, condition| script.when(condition)),
            );
        }
    }
    if makefile.is_one_shell {
        let line_end = Value::from(crate::model::Text::known("\n", rule.target.origin_of(0..0)));
        let mut whole = Value::default();
        scripts
            .drain(..)
            .for_each(|script| [&script, &line_end].into_iter().for_each(|part| whole.push(part)));
        scripts.push(whole);
    }
    let is_used =
        |name: &&String| rule.lines.iter().any(|(line, _)| line.as_str().contains(name.as_str()));
    let exported = makefile.exported.iter().filter(is_used);
    let environment =
        exported.filter_map(|name| Some((name.clone(), expander.variable(name)?))).collect();
    Recipe {
        name: rule.target.clone(),
        folder: path::parent(file).to_owned(),
        environment,
        steps: scripts.into_iter().map(Step::Script).collect(),
    }
}
