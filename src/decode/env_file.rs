//! Env files: as variables for interpolation, and as a container's environment.

use std::collections::HashMap;
use std::rc::Rc;

use crate::decode::Context;
use crate::knowledge::secrets;
use crate::model::{Budget, EnvValue, EnvVar, Hidden, HostPath, Text, Workload};
use crate::repo::{ReadError, Source};
use crate::syntax::dotenv::{self, EnvFile};
use crate::syntax::variables::{COPIES, Expander, metered_copy};

/// Endings of the file that a project commits in place of the real one.
const EXAMPLE_ENDINGS: [&str; 5] = [".example", ".sample", ".template", ".dist", "-example"];

/// In items of a budget. Each variable gets a trail of its own, and may become a finding.
const VARIABLE_COST: usize = 8;

pub type Variables = HashMap<String, Text>;

/// How an env file is to be read.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub file: &'a Text,
    /// The repository path from which `file` starts.
    pub folder: &'a str,
    pub is_required: bool,
    /// What its references expand to. Without these it is read as `docker run` reads it.
    pub variables: Option<&'a Variables>,
}

/// Reads each env file once, however many containers use it.
#[derive(Default)]
pub struct EnvFiles {
    /// By path, and by whether references were expanded.
    read: HashMap<(String, bool), Option<Rc<Contents>>>,
}

struct Contents {
    variables: Vec<EnvVar>,
    /// The names come from an example, and the real file is not in the repository.
    is_example: bool,
}

/// Adds the variables of `docker run --env-file`, a path that starts from `folder`.
pub fn apply(context: &mut Context, workload: &mut Workload, file: &Text, folder: &str) {
    let reference = Reference { file, folder, is_required: true, variables: None };
    let budget = Budget::new(COPIES);
    EnvFiles::default().apply(context, workload, reference, &budget);
    if let Some(refusal) = budget.report() {
        context.unreadable(file.origin.span, refusal);
    }
}

impl EnvFiles {
    pub fn apply(
        &mut self,
        context: &mut Context,
        workload: &mut Workload,
        reference: Reference,
        budget: &Budget,
    ) {
        let Some(file) = repository_path(reference.file, reference.folder) else {
            return workload.add_gap(Hidden::Environment, reference.file);
        };
        let key = (file.clone(), reference.variables.is_some());
        let read = || read(context, &file, reference.variables, budget).map(Rc::new);
        let Some(contents) = self.read.entry(key).or_insert_with(read).clone() else {
            if reference.is_required || context.repo.link_target(&file).is_some() {
                workload.add_gap(Hidden::Environment, reference.file);
            }
            return;
        };
        let cost = |variable: &EnvVar| {
            VARIABLE_COST + (variable.name.len() + variable.text().map_or(0, Text::len)) / 16
        };
        if !budget.spend_with(|| contents.variables.iter().map(cost).sum()) {
            return;
        }
        let at_reference = &reference.file.origin;
        let added = contents.variables.iter().map(|variable| {
            let origin = if contents.is_example {
                at_reference.clone().via(&variable.origin, "the example of this env file names it")
            } else {
                variable.origin.clone().via(at_reference, "the env file is read here")
            };
            EnvVar { origin, ..variable.clone() }
        });
        workload.environment.extend(added);
    }
}

/// The file that `reference` names from `folder`, if that is known and in the repository.
pub fn repository_path(reference: &Text, folder: &str) -> Option<String> {
    let is_remote = reference.as_str().contains("://") || reference.as_str().starts_with("git@");
    let location = HostPath::new(reference, folder);
    let path = if location.as_str() == "." { "" } else { location.as_str() };
    (!is_remote && location.is_resolved() && location.is_in_repository()).then(|| path.to_owned())
}

/// Whether a variable's value in the files is there only to be replaced by the host's.
pub fn is_stand_in(name: &str, value: &str) -> bool {
    value.is_empty() || (secrets::is_credential_name(name) && secrets::is_placeholder(value))
}

/// The file's variables in order. References go to `outer` first, then to the lines above.
pub fn evaluate(
    context: &mut Context,
    source: &Source,
    outer: &Variables,
    budget: &Budget,
) -> Vec<EnvVar> {
    let file = dotenv::parse(source);
    file.error.iter().for_each(|error| context.syntax_error(error));
    expanded(file, outer, budget)
}

fn expanded(file: EnvFile, outer: &Variables, budget: &Budget) -> Vec<EnvVar> {
    let mut above = Variables::new();
    let mut variables = Vec::new();
    for assignment in file.assignments {
        let name = assignment.name.to_string();
        let lookup = |name: &str| outer.get(name).or_else(|| above.get(name));
        let expander = Expander { lookup: &lookup, is_stand_in: |_, _| false, budget };
        let value = match assignment.value {
            Some(value) if assignment.expands => Some(expander.expand(&value)),
            Some(value) => Some(value),
            None => outer.get(&name).and_then(|value| metered_copy(budget, value)),
        };
        above.extend(value.clone().map(|value| (name.clone(), value)));
        let origin = assignment.name.origin;
        variables.push(EnvVar {
            name,
            value: value.map_or(EnvValue::PassedThrough, EnvValue::Text),
            origin,
        });
    }
    variables
}

fn read(
    context: &mut Context,
    file: &str,
    outer: Option<&Variables>,
    budget: &Budget,
) -> Option<Contents> {
    match context.repo.open(file) {
        Ok(source) => {
            context.note_read("env file", file);
            let variables = match outer {
                Some(outer) => evaluate(context, &source, outer, budget),
                None => expanded(dotenv::parse_plain(&source), &Variables::new(), budget),
            };
            Some(Contents { variables, is_example: false })
        }
        Err(ReadError::Missing) => example_of(context, file),
        Err(ReadError::Outside | ReadError::NotAFile) => None,
        Err(error) => {
            context.unreadable(context.repo.start_of(file), error.to_string());
            None
        }
    }
}

fn example_of(context: &mut Context, file: &str) -> Option<Contents> {
    let example = EXAMPLE_ENDINGS
        .iter()
        .find_map(|ending| context.repo.open(&format!("{file}{ending}")).ok())?;
    context.note_read("env file", &example.path);
    let names = dotenv::parse(&example).assignments.into_iter().map(|assignment| assignment.name);
    let passed = |name: Text| EnvVar {
        name: name.to_string(),
        value: EnvValue::PassedThrough,
        origin: name.origin,
    };
    Some(Contents { variables: names.map(passed).collect(), is_example: true })
}
