//! What a stage, and the stages that it starts from, give every container of the image.

use std::collections::HashMap;

use super::stages::Stages;
use crate::decode::engine::{Key, Settings};
use crate::decode::env_file::{Variables, is_stand_in};
use crate::model::{
    Budget, ClueKind, EnvValue, EnvVar, HostPath, Mount, MountKind, Origin, Text, Workload,
};
use crate::syntax::Node;
use crate::syntax::dockerfile::Instruction;
use crate::syntax::variables::{Expander, StandIn, metered_copy};

pub struct Image<'a> {
    stages: &'a Stages,
    budget: &'a Budget,
    /// Build arguments from the file that asks for the build.
    given: HashMap<&'a str, &'a Text>,
    /// The `ARG`s before the first stage.
    global: Variables,
    arguments: Variables,
    environment: Variables,
    entrypoint: Vec<Text>,
    command: Vec<Text>,
}

impl<'a> Image<'a> {
    pub fn new(stages: &'a Stages, given: Option<&'a Node>, budget: &'a Budget) -> Self {
        let given = given.into_iter().flat_map(Node::entries);
        Self {
            stages,
            budget,
            given: given
                .filter_map(|entry| Some((entry.key.as_str(), entry.value.text()?)))
                .collect(),
            global: Variables::new(),
            arguments: Variables::new(),
            environment: Variables::new(),
            entrypoint: Vec::new(),
            command: Vec::new(),
        }
    }

    /// Returns how many items of the command come from `CMD`.
    pub fn fill(mut self, last: usize, workload: &mut Workload) -> usize {
        let stages = self.stages;
        stages
            .preamble()
            .iter()
            .filter(|step| step.keyword == "ARG")
            .for_each(|step| self.declare(step));
        let (lineage, base) = self.lineage(last);
        workload.base_images.extend(base.filter(|base| base.as_str() != "scratch"));
        self.global = std::mem::take(&mut self.arguments);
        for stage in lineage.into_iter().rev() {
            let steps = stages.instructions(stage).iter().filter(|step| !step.is_deferred);
            steps.for_each(|step| self.apply(step, workload));
        }
        stages
            .name(last)
            .into_iter()
            .for_each(|name| workload.add_clue(ClueKind::Name, name.clone()));

        workload.command = [self.entrypoint.as_slice(), &self.command].concat();
        self.command.len()
    }

    /// `last` and the stages under it, and the image under them all.
    fn lineage(&self, last: usize) -> (Vec<usize>, Option<Text>) {
        let mut lineage = vec![last];
        let mut stage = last;
        loop {
            let base = self.stages.base(stage).map(|base| self.evaluate(base));
            let Some(parent) = base.as_ref().and_then(|base| self.stages.named_before(base, stage))
            else {
                return (lineage, base);
            };
            lineage.push(parent);
            stage = parent;
        }
    }

    fn apply(&mut self, step: &Instruction, workload: &mut Workload) {
        let command = || step.exec_form().unwrap_or_else(|| vec![step.arguments.clone()]);
        match step.keyword {
            "ARG" => self.declare(step),
            "ENV" => {
                for (name, value) in self.pairs(step, is_stand_in) {
                    self.environment.insert(name.clone(), value.clone());
                    workload.environment.push(EnvVar {
                        name,
                        origin: value.origin.clone(),
                        value: EnvValue::Text(value),
                    });
                }
            }
            "LABEL" => workload.labels.extend(self.pairs(step, |_, _| false)),
            "USER" => {
                let user =
                    self.evaluate(&step.arguments.clone().with_origin(step.line.origin.clone()));
                Settings { workload, folder: "" }.apply(Key::User, &user);
            }
            "VOLUME" => {
                for written in
                    step.exec_form().unwrap_or_else(|| self.stages.file.words(&step.arguments))
                {
                    let target = self.evaluate(&written);
                    let mount = Mount::bind(
                        HostPath::new(&target, ""),
                        target.as_str(),
                        false,
                        target.origin.clone(),
                    );
                    workload.grant(Mount { kind: MountKind::Expected, ..mount });
                }
            }
            "RUN" => {
                let script = step.exec_form().map_or_else(
                    || step.arguments.clone(),
                    |words| command_line(&words, &step.arguments.origin),
                );
                for text in std::iter::once(&script).chain(&step.heredocs) {
                    workload.add_clue(
                        ClueKind::Software,
                        self.with_expander(|_, _| false, |expander| expander.expand(text)),
                    );
                }
            }
            "COPY" if step.flag("from").is_some() => {
                workload.add_clue(ClueKind::Software, step.line.clone())
            }
            "ENTRYPOINT" => self.entrypoint = command(),
            "CMD" => self.command = command(),
            _ => {}
        }
    }

    fn declare(&mut self, step: &Instruction) {
        for word in self.stages.file.words(&step.arguments) {
            let (name, default) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let given =
                self.given.get(name.as_str()).and_then(|value| metered_copy(self.budget, value));
            let default = default.map(|default| self.evaluate(&default));
            // An argument that only the builder's host supplies leaves the default as the best
            // guess.
            let value = given.clone().filter(|given| !given.is_wholly_unknown()).or(default);
            let value = value
                .or_else(|| metered_copy(self.budget, self.global.get(name.as_str())?))
                .or(given);
            self.arguments.extend(value.map(|value| (name.to_string(), value)));
        }
    }

    /// `NAME=value …`, or the older `NAME value`.
    fn pairs(&self, step: &Instruction, is_stand_in: StandIn) -> Vec<(String, Text)> {
        let file = &self.stages.file;
        let words = file.words(&step.arguments);
        let written = match words.first() {
            Some(name) if name.find('=').is_none() => {
                vec![(name.clone(), step.arguments.slice(name.len()..step.arguments.len()).trim())]
            }
            _ => words.iter().filter_map(|word| word.split_once('=')).collect(),
        };
        let evaluated = |(name, value): &(Text, Text)| {
            (
                self.evaluate(name).to_string(),
                self.with_expander(is_stand_in, |expander| file.evaluate(value, expander)),
            )
        };
        written.iter().map(evaluated).collect()
    }

    fn evaluate(&self, word: &Text) -> Text {
        self.with_expander(|_, _| false, |expander| self.stages.file.evaluate(word, expander))
    }

    fn with_expander(&self, is_stand_in: StandIn, work: impl FnOnce(&Expander) -> Text) -> Text {
        let lookup = |name: &str| self.environment.get(name).or_else(|| self.arguments.get(name));
        work(&Expander { lookup: &lookup, is_stand_in, budget: self.budget })
    }
}

/// The words of a command as one line.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a Text>, origin: &Origin) -> Text {
    let mut line = Text::known("", origin.clone());
    for word in words {
        line.push(word);
        line.push_str(" ");
    }
    line
}
