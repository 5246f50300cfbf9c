//! An agent that has no cage, or that anyone can start.

use super::{Hit, Tier};
use crate::model::{Executor, Grant, Origin, Role, RuleId, Shell, Workload};

pub fn no_cage(shell: Shell, origin: &Origin, workload: &Workload) -> Option<Hit> {
    let hit = |origin: &Origin, message: &str| Hit::new(RuleId::NoCage, origin, message);
    let mut origin = origin.clone();
    if !matches!(workload.executor, Executor::AgentSettings | Executor::Unknown) {
        origin.add_step(workload.origin.span, "the agent is started here");
    }

    Some(match (shell, workload.lasting_machine()) {
        (Shell::Caged, _) => return None,
        (Shell::Ignored, _) => {
            let message =
                "This would let it run any command unasked, but current releases ignore it here";
            hit(&origin, message).tier(Tier::Ignored)
        }
        (Shell::Host, Some(sign)) => {
            origin.add_step(sign.span, "this shows a machine that lasts");
            hit(
                &origin,
                "It runs any command with no approval and no cage, on a machine that lasts",
            )
        }
        (Shell::Host, None) => {
            hit(&origin, "It runs any command with no approval and no cage").tier(Tier::Anywhere)
        }
    })
}

/// An open trigger matters only with a shell behind it.
pub fn open_trigger(events: &str, origin: &Origin, workload: &Workload) -> Option<Hit> {
    let (shell, allowed) = workload.shell()?;
    if shell == Shell::Ignored {
        return None;
    }

    let mut origin = origin.clone();
    origin.add_step(allowed.span, "this gives it a shell");
    let events = events.replace(", ", "` or `");
    let message = format!("Anyone can start it through `{events}`, and it has a shell");
    Some(match workload.lasting_machine() {
        Some(sign) => {
            origin.add_step(sign.span, "the runner is self-hosted");
            let message = format!("{message} on a self-hosted runner");
            Hit::new(RuleId::OpenTrigger, &origin, message).tier(Tier::SelfHosted)
        }
        None => Hit::new(RuleId::OpenTrigger, &origin, message),
    })
}

/// Tools such as Apptainer share the home and the network unless told. For a program that is no
/// agent, that is how they are meant to be used.
pub fn is_ordinary_default(grant: &Grant, workload: &Workload, role: Role) -> bool {
    matches!(workload.executor, Executor::Jail(_))
        && role != Role::Sandbox
        && grant.origin().span == workload.origin.span
}
