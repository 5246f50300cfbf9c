//! Finds each container's earlier self, across reordering and renamed files and services.

use std::collections::{HashMap, VecDeque};

use super::authority::Authority;
use crate::knowledge::image_repository;
use crate::model::Container;
use crate::scan::Survey;

/// A new container has no old side, and one that is gone has no new side.
pub struct Pair<'a> {
    pub old: Option<&'a Container>,
    pub new: Option<&'a Container>,
}

#[derive(Clone, Copy, PartialEq)]
enum Trait {
    Unit,
    Object,
    Name,
    Variant,
    Image,
    Authority,
}

use Trait::{Image, Name, Object, Unit, Variant};

/// What two containers must share to be paired, from the most telling to the least.
const ROUNDS: [&[Trait]; 12] = [
    &[Unit, Object, Name, Variant, Trait::Authority],
    &[Unit, Object, Name, Variant],
    &[Unit, Name, Trait::Authority],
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
}

pub fn pair<'a>(old: &'a Survey, new: &'a Survey) -> Vec<Pair<'a>> {
    let (before, after) = (candidates(old), candidates(new));
    let mut earlier: Vec<Option<usize>> = vec![None; after.len()];
    let mut is_taken = vec![false; before.len()];
    for round in ROUNDS {
        // A variant whose file is still there has not been renamed.
        let may_pair = |candidate: &Candidate| {
            round.contains(&Variant)
                || candidate.container.workload.variant().is_none_or(|file| !new.repo.is_file(file))
        };
        let mut waiting: HashMap<Vec<&str>, VecDeque<usize>> = HashMap::new();
        for (index, candidate) in before.iter().enumerate().filter(|(index, old)| !is_taken[*index] && may_pair(old)) {
            waiting.entry(candidate.key(round)).or_default().push_back(index);
        }
        for (candidate, earlier) in after.iter().zip(&mut earlier).filter(|(_, earlier)| earlier.is_none()) {
            *earlier = waiting.get_mut(&candidate.key(round)).and_then(VecDeque::pop_front);
            earlier.iter().for_each(|index| is_taken[*index] = true);
        }
    }
    let found = after
        .iter()
        .zip(earlier)
        .map(|(new, old)| Pair { old: old.map(|index| before[index].container), new: Some(new.container) });
    let gone = before.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken);
    with_defaults(found.chain(gone.map(|(old, _)| Pair { old: Some(old.container), new: None })).collect())
}

fn candidates<'a>(survey: &'a Survey) -> Vec<Candidate<'a>> {
    survey
        .live()
        .map(|container| Candidate { container, signature: Authority::of(container, None).signature() })
        .collect()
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
    /// A variant never pairs with a default reading, or a grant could move into the default unseen.
    fn key(&self, round: &[Trait]) -> Vec<&str> {
        let workload = &self.container.workload;
        let traits = round.iter().map(|shared| match shared {
            Unit => &workload.unit,
            Object => &workload.object,
            Name => workload.name.as_str(),
            Variant => workload.variant().unwrap_or_default(),
            Image => workload.image.as_ref().map_or(workload.executor, |image| image_repository(image.as_str())),
            Trait::Authority => &self.signature,
        });
        traits.chain(workload.variant().map(|_| "variant")).collect()
    }
}
