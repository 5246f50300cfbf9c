//! Joins a launch to the Dockerfile that a `docker build -t` turns into its image.

use std::collections::{BTreeSet, HashMap};

use crate::inputs::built_image;
use crate::knowledge::image_repository;
use crate::model::{Clue, ClueKind, Declaration, Protection, Text, Workload};
use crate::repo::Repo;

/// The unit that runs a build, the tag and the Dockerfile.
type Build<'a> = (&'a str, &'a str, &'a str);

/// Tells each launch who is in its image. What the Dockerfile itself grants stays a finding about
/// the Dockerfile.
pub fn join(repo: &Repo, workloads: &mut [Workload], declared: &[(String, Declaration)]) {
    let mut builds: HashMap<&str, Vec<Build>> = HashMap::new();
    for (unit, declaration) in declared {
        if let Declaration::BuiltImage { tag, dockerfile } = declaration {
            builds.entry(image_repository(tag)).or_default().push((unit, tag, dockerfile));
        }
    }
    let mut images: HashMap<&str, Option<Workload>> = HashMap::new();
    for launch in workloads.iter_mut().filter(|workload| !workload.is_built) {
        let Some(file) =
            launch.image.as_ref().and_then(|image| dockerfile_of(image, &launch.unit, &builds))
        else {
            continue;
        };
        if let Some(image) = images.entry(file).or_insert_with(|| built_image(repo, file)) {
            inherit(launch, image);
        }
    }
}

/// Nothing where the builds disagree. A name with unknown parts means the same only within one
/// unit.
fn dockerfile_of<'a>(
    image: &Text,
    unit: &str,
    builds: &HashMap<&str, Vec<Build<'a>>>,
) -> Option<&'a str> {
    let repository = image_repository(image.as_str());
    let is_named = image.known_prefix().len() >= repository.len();
    let visible =
        || builds.get(repository).into_iter().flatten().filter(|build| is_named || build.0 == unit);
    let mut files: BTreeSet<&str> =
        visible().filter(|build| build.1 == image.as_str()).map(|build| build.2).collect();
    if files.is_empty() {
        files.extend(visible().map(|build| build.2));
    }
    files.pop_first().filter(|_| files.is_empty())
}

fn inherit(launch: &mut Workload, image: &Workload) {
    launch.is_built = true;
    let is_of_image = |clue: &&Clue| matches!(clue.kind, ClueKind::Software | ClueKind::Dockerfile);
    launch.clues.extend(image.clues.iter().filter(is_of_image).cloned());
    // A clue and no command, since the launch may replace it.
    for text in image.base_images.iter().chain(&image.command) {
        launch.add_clue(ClueKind::Software, text.clone());
    }
    if launch.protections.get(Protection::NonRoot).is_absent()
        && let Some(user) = image.protections.get(Protection::NonRoot).enabled()
    {
        launch.protections.turn_on(Protection::NonRoot, user.clone());
    }
}
