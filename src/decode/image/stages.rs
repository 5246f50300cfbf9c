//! A Dockerfile's instructions, grouped by the `FROM` that they follow.

use std::ops::Range;

use crate::model::{Origin, Text};
use crate::syntax::dockerfile::{Dockerfile, Instruction};

pub struct Stages {
    pub file: Dockerfile,
    stages: Vec<Stage>,
}

struct Stage {
    /// As written. A fragment that other files include has none.
    base: Option<Text>,
    name: Option<Text>,
    instructions: Range<usize>,
}

impl Stages {
    pub fn new(file: Dockerfile) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        for (at, instruction) in file.instructions.iter().enumerate() {
            if instruction.keyword == "FROM" {
                let mut words = file.words(&instruction.arguments).into_iter();
                stages.push(Stage {
                    base: words.next(),
                    name: words.nth(1),
                    instructions: at..at + 1,
                });
            } else if let Some(stage) = stages.last_mut() {
                stage.instructions.end = at + 1;
            }
        }
        if stages.is_empty() && !file.instructions.is_empty() {
            stages.push(Stage { base: None, name: None, instructions: 0..file.instructions.len() });
        }
        Self { file, stages }
    }

    /// The stage that a build's `target` names, else the final one.
    pub fn named(&self, target: Option<&Text>) -> Option<usize> {
        let count = self.stages.len();
        target.and_then(|target| self.named_before(target, count)).or(count.checked_sub(1))
    }

    pub fn named_before(&self, name: &Text, stage: usize) -> Option<usize> {
        let is_it = |own: &Text| own.as_str().eq_ignore_ascii_case(name.as_str());
        self.stages[..stage].iter().rposition(|earlier| earlier.name.as_ref().is_some_and(is_it))
    }

    /// What stands before the first stage.
    pub fn preamble(&self) -> &[Instruction] {
        &self.file.instructions[..self.stages.first().map_or(0, |first| first.instructions.start)]
    }

    pub fn instructions(&self, stage: usize) -> &[Instruction] {
        &self.file.instructions[self.stages[stage].instructions.clone()]
    }

    pub fn base(&self, stage: usize) -> Option<&Text> {
        self.stages[stage].base.as_ref()
    }

    pub fn name(&self, stage: usize) -> Option<&Text> {
        self.stages[stage].name.as_ref()
    }

    pub fn origin(&self, stage: usize) -> Origin {
        self.file.instructions[self.stages[stage].instructions.start].line.origin.clone()
    }

    /// What building one image from it costs, in the items of a budget.
    pub fn weight(&self) -> usize {
        let bytes = |step: &Instruction| {
            step.line.len() + step.heredocs.iter().map(Text::len).sum::<usize>()
        };
        self.file.instructions.iter().map(|step| 1 + bytes(step) / 64).sum()
    }
}
