//! How far a workload's grants let it get, and by which routes.

mod grants;
mod kits;

use std::cmp::Reverse;

use super::{Class, class};
use crate::model::{
    Cage, Condition, Egress, Executor, Grant, Origin, Reach, Setting, Shape, Shell, Span, Workload,
};

/// One way out of the cage.
#[derive(Debug)]
pub struct Route<'a> {
    pub reach: Reach,
    /// Without its full stop. Code is between backticks.
    pub sentence: String,
    /// The grants and neighbours on the way, starting at the workload.
    pub steps: Vec<Step>,
    /// What must hold, apart from whatever starts the workload at all.
    pub conditions: Vec<&'a Condition>,
    pub cause: Cause<'a>,
}

#[derive(Debug)]
pub struct Step {
    /// A few words, for a drawing.
    pub label: String,
    pub span: Span,
}

/// What to change to close a route.
#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    Grant(&'a Grant),
    /// Whatever is reported at the route's first step.
    Setting,
    OpenEgress,
    /// The files show nothing to change.
    None,
}

/// The furthest first. Of those that get as far, one that always holds comes first. Never empty.
pub fn routes(workload: &Workload) -> Vec<Route<'_>> {
    let mut routes = Vec::new();
    // A shell is a route of its own. In a script or in CI, nobody is there to approve a command.
    let has_shell = matches!(workload.shell(), Some((Shell::Host, _)));
    if workload.cage == Cage::None && !has_shell && workload.executor != Executor::Agent {
        let sentence =
            "It runs in no cage, so a command that is approved can do whatever its user can";
        routes.push(Route::new(Reach::HostUser, sentence, Cause::Setting).step(
            "no cage",
            &workload.origin,
            workload,
        ));
    }

    let mut classed: Vec<(Class, &Grant)> =
        workload.grants.iter().filter_map(|grant| Some((class(grant)?, grant))).collect();
    classed.sort_by_key(|(class, _)| *class);
    routes.extend(
        classed.into_iter().filter_map(|(class, grant)| grants::route(workload, grant, class)),
    );

    match &workload.kit {
        Some(kit) => routes.extend(kits::routes(workload, kit)),
        None => routes.push(egress(workload)),
    }
    routes.sort_by_key(|route| (Reverse(route.reach), !route.conditions.is_empty()));
    routes
}

/// What is left when no grant leads further.
fn egress(workload: &Workload) -> Route<'_> {
    let open = |reason: &str| {
        let credentials =
            workload.grants.iter().filter(|grant| matches!(grant, Grant::Credential(..)));
        let holding = match credentials.count() {
            0 => String::new(),
            1 => ", and holds a credential".to_owned(),
            count => format!(", and holds {count} credentials"),
        };
        Route::new(Reach::Network, format!("{reason}{holding}"), Cause::OpenEgress).step(
            "open egress",
            &workload.origin,
            workload,
        )
    };
    let contained = |reason: &str| {
        Route::new(
            Reach::Contained,
            format!("It holds nothing of the host, and {reason}"),
            Cause::None,
        )
    };

    match &workload.egress {
        Setting::Absent | Setting::Known(Egress::Open, _) => open("It can connect anywhere"),
        Setting::Unknown(_) => open("Its network is chosen at run time"),
        Setting::Known(_, origin) if own_conditions(origin, workload).next().is_some() => {
            open("Its egress is limited only on some branches")
        }
        Setting::Known(Egress::Policy, _) => contained("a network policy limits its egress"),
        Setting::Known(Egress::Internal, _) => contained("joins only internal networks"),
        Setting::Known(Egress::None, _) => contained("has no network"),
    }
}

/// The verdict on a workload of which too little is in sight to say that it gets nowhere.
pub fn out_of_sight(workload: &Workload) -> Option<Route<'_>> {
    let sentence = match workload.shape {
        Shape::Image => "It is only an image, so whoever runs it decides what it is handed",
        Shape::Partial => "Only some of its settings are in the files",
        Shape::LongRunning | Shape::OneOff => return None,
    };
    Some(Route::new(Reach::Unknown, sentence, Cause::None))
}

fn own_conditions<'a>(
    origin: &'a Origin,
    workload: &Workload,
) -> impl Iterator<Item = &'a Condition> {
    origin.conditions().iter().filter(|condition| !workload.origin.has_condition(condition))
}

impl<'a> Route<'a> {
    fn new(reach: Reach, sentence: impl Into<String>, cause: Cause<'a>) -> Self {
        Self { reach, sentence: sentence.into(), steps: Vec::new(), conditions: Vec::new(), cause }
    }

    /// Adds a step that the route needs, along with its conditions.
    fn step(mut self, label: impl Into<String>, origin: &'a Origin, workload: &Workload) -> Self {
        self.steps.push(Step { label: label.into(), span: origin.span });
        for condition in own_conditions(origin, workload) {
            if self.conditions.iter().all(|known| known.text != condition.text) {
                self.conditions.push(condition);
            }
        }
        self
    }
}
