//! Finds each container's earlier self, across reordering and renamed files and services.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::authority::Authority;
use crate::knowledge::image_repository;
use crate::model::{Container, Problem, path};
use crate::repo::Repo;
use crate::scan::Survey;

/// Each costs one more comparison of a renamed container.
const MAX_RIVALS: usize = 8;

/// A new container has no old side, and one that is gone has no new side.
pub struct Pair<'a> {
    pub old: Option<&'a Container>,
    pub new: Option<&'a Container>,
    /// Other containers that are gone, and that only what they held tells apart from `old`.
    pub rivals: Vec<&'a Container>,
}

/// One side's files, and what a scan found in them.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub repo: &'a Repo,
    pub containers: &'a [Container],
    pub problems: &'a [Problem],
}

impl<'a> Version<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        Self { repo: survey.repo, containers: &survey.containers, problems: &survey.problems }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trait {
    Unit,
    Folder,
    Object,
    Name,
    Variant,
    Image,
    Authority,
}

use Trait::{Folder, Image, Name, Object, Unit, Variant};

/// What two containers must share to be paired, from the most telling to the least.
const ROUNDS: [&[Trait]; 14] = [
    &[Unit, Object, Name, Variant, Trait::Authority],
    &[Unit, Object, Name, Variant],
    &[Unit, Name, Trait::Authority],
    &[Folder, Object, Name, Trait::Authority],
    &[Folder, Object, Name],
    &[Object, Name, Image, Trait::Authority],
    &[Name, Trait::Authority],
    &[Unit, Image, Trait::Authority],
    &[Unit, Name],
    &[Object, Name, Image],
    &[Object, Name],
    &[Name, Image],
    &[Image, Trait::Authority],
    &[Unit, Image],
];

struct Candidate<'a> {
    container: &'a Container,
    signature: String,
    /// A variant's file if both sides have it, since it has then not been renamed.
    lasting_variant: Option<&'a str>,
}

/// The old container that a new one was paired with.
#[derive(Clone, Copy)]
struct Match {
    index: usize,
    /// An index into [`ROUNDS`].
    round: usize,
}

pub fn pair<'a>(old: Version<'a>, new: Version<'a>) -> Vec<Pair<'a>> {
    let before = candidates(old.containers, new.repo);
    let after = candidates(new.containers, old.repo);
    let matches = match_in_rounds(&before, &after);

    let taken: HashSet<usize> = matches.iter().flatten().map(|found| found.index).collect();
    let gone = before.iter().enumerate().filter(|(index, _)| !taken.contains(index));
    let gone: Vec<&Candidate> = gone.map(|(_, old)| old).collect();
    let mut lookalikes: HashMap<(usize, Vec<&str>), Vec<&Candidate>> = HashMap::new();
    for (round, traits) in ROUNDS.into_iter().enumerate() {
        for old in &gone {
            lookalikes.entry((round, old.appearance(traits))).or_default().push(old);
        }
    }

    let mut pairs = Vec::new();
    for (new, found) in after.iter().zip(matches) {
        let mut pair = Pair { old: None, new: Some(new.container), rivals: Vec::new() };
        if let Some(Match { index, round }) = found {
            pair.old = Some(before[index].container);
            let alike = lookalikes.get(&(round, new.appearance(ROUNDS[round])));
            for rival in alike.into_iter().flatten().take(MAX_RIVALS) {
                // Namesakes in one place can be told apart only by what they hold.
                if rival.appearance(ROUNDS[0]) != before[index].appearance(ROUNDS[0]) {
                    pair.rivals.push(rival.container);
                }
            }
        }
        pairs.push(pair);
    }
    for old in gone {
        pairs.push(Pair { old: Some(old.container), new: None, rivals: Vec::new() });
    }
    with_defaults(pairs)
}

/// For each of `after`, its match in `before`. Each round pairs what the earlier ones left.
fn match_in_rounds(before: &[Candidate], after: &[Candidate]) -> Vec<Option<Match>> {
    let mut matches = vec![None; after.len()];
    let mut is_taken = vec![false; before.len()];
    for (round, traits) in ROUNDS.into_iter().enumerate() {
        let mut waiting: HashMap<Vec<&str>, VecDeque<usize>> = HashMap::new();
        for (index, old) in before.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            waiting.entry(old.key(traits)).or_default().push_back(index);
        }

        for (new, found) in after.iter().zip(&mut matches).filter(|(_, found)| found.is_none()) {
            if let Some(index) = waiting.get_mut(&new.key(traits)).and_then(VecDeque::pop_front) {
                is_taken[index] = true;
                *found = Some(Match { index, round });
            }
        }
    }
    matches
}

fn candidates<'a>(containers: &'a [Container], other_side: &Repo) -> Vec<Candidate<'a>> {
    let candidate = |container: &'a Container| Candidate {
        container,
        signature: Authority::of(container, None).signature(),
        lasting_variant: container.workload.variant().filter(|file| other_side.is_file(file)),
    };
    containers.iter().filter(|container| !container.workload.is_dormant()).map(candidate).collect()
}

/// Pairs a variant that only one side has with the other side's default reading.
fn with_defaults(mut pairs: Vec<Pair>) -> Vec<Pair> {
    let mut earlier = HashMap::new();
    let mut later = HashMap::new();
    for (old, new) in pairs.iter().filter_map(|pair| pair.old.zip(pair.new)) {
        earlier.insert(new.id.as_str(), old);
        later.insert(old.id.as_str(), new);
    }

    for pair in &mut pairs {
        match (pair.old, pair.new) {
            (None, Some(new)) => pair.old = earlier.get(new.workload.base_id().as_str()).copied(),
            (Some(old), None) => pair.new = later.get(old.workload.base_id().as_str()).copied(),
            _ => {}
        }
    }
    pairs
}

impl Candidate<'_> {
    fn key(&self, round: &[Trait]) -> Vec<&str> {
        let mut key = self.appearance(round);
        if round.contains(&Trait::Authority) {
            key.push(&self.signature);
        }
        key
    }

    /// The key without what the container holds. A variant never pairs with a default reading, or
    /// with another variant that was already there, or a grant could move into that unseen.
    fn appearance(&self, round: &[Trait]) -> Vec<&str> {
        let workload = &self.container.workload;
        let traits = round.iter().map(|shared| match shared {
            Unit => &workload.unit,
            Folder => path::parent(&workload.unit),
            Object => &workload.object,
            Name => workload.name.as_str(),
            Variant => workload.variant().unwrap_or_default(),
            Image => workload
                .image
                .as_ref()
                .map_or(workload.executor.as_str(), |image| image_repository(image.as_str())),
            Trait::Authority => "",
        });
        traits.chain(workload.variant().map(|_| self.lasting_variant.unwrap_or_default())).collect()
    }
}
