//! Finds each container's earlier self, across reordering and renamed files and services.

use std::collections::{HashMap, VecDeque};

use crate::authority::Authority;
use crate::knowledge::image_repository;
use crate::model::{Container, path};
use crate::repo::Repo;

/// Each costs one more comparison of a renamed container.
const MAX_RIVALS: usize = 8;

/// A new container has no old side, and one that is gone has no new side.
pub struct Pair<'a> {
    pub old: Option<&'a Container>,
    pub new: Option<&'a Container>,
    /// Containers that are gone, and that the new one resembles as much as it does `old` but for what they held.
    pub rivals: Vec<&'a Container>,
}

/// One side's files and the containers in them.
pub type Version<'a> = (&'a Repo, &'a [Container]);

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

/// The index of an old container, and of the round that found it.
type Earlier = Option<(usize, usize)>;

pub fn pair<'a>(old: Version<'a>, new: Version<'a>) -> Vec<Pair<'a>> {
    let (before, after) = (candidates(old.1, new.0), candidates(new.1, old.0));
    let mut earlier: Vec<Earlier> = vec![None; after.len()];
    let mut is_taken = vec![false; before.len()];
    for (number, round) in ROUNDS.into_iter().enumerate() {
        let mut waiting: HashMap<Vec<&str>, VecDeque<usize>> = HashMap::new();
        for (index, candidate) in before.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            waiting.entry(candidate.key(round)).or_default().push_back(index);
        }
        for (candidate, earlier) in
            after.iter().zip(&mut earlier).filter(|(_, earlier)| earlier.is_none())
        {
            let found = waiting.get_mut(&candidate.key(round)).and_then(VecDeque::pop_front);
            found.iter().for_each(|index| is_taken[*index] = true);
            *earlier = found.map(|index| (index, number));
        }
    }
    let gone: Vec<&Candidate> =
        before.iter().zip(is_taken).filter(|(_, taken)| !taken).map(|(old, _)| old).collect();
    let mut lookalikes: HashMap<(usize, Vec<&str>), Vec<&Candidate>> = HashMap::new();
    for (number, round) in ROUNDS.into_iter().enumerate() {
        gone.iter()
            .for_each(|old| lookalikes.entry((number, old.looks(round))).or_default().push(old));
    }
    let found = after.iter().zip(earlier).map(|(new, earlier)| {
        let rivals = earlier.and_then(|(index, number)| {
            let alike =
                lookalikes.get(&(number, new.looks(ROUNDS[number])))?.iter().take(MAX_RIVALS);
            // Namesakes in one place are told apart by nothing but what they hold.
            let is_other =
                |rival: &&&Candidate| rival.looks(ROUNDS[0]) != before[index].looks(ROUNDS[0]);
            Some(alike.filter(is_other).map(|rival| rival.container).collect())
        });
        let old = earlier.map(|(index, _)| before[index].container);
        Pair { old, new: Some(new.container), rivals: rivals.unwrap_or_default() }
    });
    let gone =
        gone.iter().map(|old| Pair { old: Some(old.container), new: None, rivals: Vec::new() });
    with_defaults(found.chain(gone).collect())
}

fn candidates<'a>(containers: &'a [Container], other_side: &Repo) -> Vec<Candidate<'a>> {
    let candidate = |container: &'a Container| Candidate {
        container,
        signature: Authority::of(container, None).signature(),
        lasting_variant: container.workload.variant().filter(|file| other_side.is_file(file)),
    };
    containers.iter().filter(|container| !container.workload.is_dormant()).map(candidate).collect()
}

/// A variant that one side lacks leaves the container there as its default reading has it.
fn with_defaults(mut pairs: Vec<Pair>) -> Vec<Pair> {
    let (mut earlier, mut later) = (HashMap::new(), HashMap::new());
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
        let mut key = self.looks(round);
        key.extend(round.contains(&Trait::Authority).then_some(self.signature.as_str()));
        key
    }

    /// The key less what it holds. A variant never pairs with a default reading, or with another variant that was
    /// already there, or a grant could move into that unseen.
    fn looks(&self, round: &[Trait]) -> Vec<&str> {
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
