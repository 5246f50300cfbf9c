//! Where each kind of grant leads.

use super::{Cause, Route, Step};
use crate::authority::order::is_rootless;
use crate::authority::{Class, class, words};
use crate::knowledge::kernel::{self, Danger};
use crate::knowledge::places;
use crate::model::{
    Cage, EngineService, Grant, Hidden, Mount, MountKind, Namespace, Protection, Reach, Shell,
    Workload,
};

/// Nothing for a grant that leads no further than the cage.
pub fn route<'a>(workload: &'a Workload, grant: &'a Grant, class: Class) -> Option<Route<'a>> {
    let label = words::label(class, words::subject(grant));
    let route = |reach, effect: &str| {
        let sentence = format!("It has {}{effect}", words::noun(grant));
        Route::new(reach, sentence, Cause::Grant(grant)).step(&label, grant.origin(), workload)
    };

    Some(match grant {
        Grant::Mount(mount) => {
            let (mut reach, effect) = mount_reach(mount, class)?;
            // A jailed process is still only its user, whose file permissions hold.
            if workload.cage == Cage::Process && class != Class::EngineSocket {
                reach = reach.min(Reach::HostUser);
            }
            route(reach, &effect)
        }
        Grant::Privileged(_) if workload.cage == Cage::MicroVm => return None,
        Grant::Privileged(_) => Route {
            sentence: "It runs privileged, so it can mount the host's disk".to_owned(),
            ..route(Reach::HostRoot, "")
        },
        Grant::Namespace(Namespace::Pid, _) => {
            route(Reach::HostUser, ", so it can watch and kill the host's processes")
        }
        Grant::Namespace(Namespace::Network, _) => {
            route(Reach::Network, ", so it reaches services on the host's loopback")
        }
        Grant::Namespace(Namespace::Ipc, _) => {
            route(Reach::HostFiles, ", so it reaches the host's shared memory")
        }

        Grant::Capability(..) if is_confined_to_cage(workload) => return None,
        Grant::Capability(name, _) => {
            if let Some((shared, allows)) = kernel::capability_on_host(name)
                && let Some(partner) = find(
                    workload,
                    |other| matches!(other, Grant::Namespace(own, _) if *own == shared),
                )
            {
                let effect = format!(" and {}, so it can {allows}", words::noun(partner));
                return with_step(route(Reach::HostRoot, &effect), partner, workload);
            }

            let (Danger::Host, allows) = kernel::capability(name)? else {
                return None;
            };
            // The default profiles stand in the way of the best-known escapes.
            match find(workload, |other| {
                matches!(other, Grant::Unconfined(..)) && !other.origin().is_conditional()
            }) {
                Some(partner) => {
                    let effect =
                        format!(" with {} off, so it can {allows}", words::subject(partner));
                    with_step(route(Reach::HostRoot, &effect), partner, workload)?
                }
                None => route(Reach::HostRoot, &format!(", so it can {allows}")),
            }
        }
        Grant::Device(device) => match kernel::device(device.as_str())? {
            Danger::Host => route(Reach::HostRoot, ", which gives it the host's disks or memory"),
            Danger::Lesser => route(Reach::HostFiles, ""),
        },
        Grant::Unknown(gap) => match gap.hides {
            Hidden::Environment | Hidden::Network => return None,
            _ => route(Reach::Unknown, ""),
        },
        Grant::Neighbour(neighbour) => {
            let engine = match neighbour.service {
                EngineService::HostEngine => "the host's engine",
                EngineService::PrivilegedEngine => "a privileged engine",
            };
            let mut route = route(Reach::HostRoot, "");
            route.steps.push(Step { label: engine.to_owned(), span: neighbour.span });
            route
        }
        Grant::EngineAddress(engine) if engine.is_neighbour => return None,
        Grant::EngineAddress(_) => {
            route(Reach::HostRoot, ", so it can start a privileged container there")
        }
        Grant::Shell(Shell::Host, _) => route(Reach::HostUser, ""),
        Grant::Hooks(_) => route(Reach::HostUser, ", which the host later runs"),
        Grant::ClusterRole(role) => {
            route(Reach::HostRoot, &format!(", so it can {}", words::power(role.power)))
        }

        // These weaken the cage or lead into it, but none leads out by itself.
        Grant::Namespace(Namespace::Uts | Namespace::User | Namespace::Cgroup, _)
        | Grant::Unconfined(..)
        | Grant::Group(_)
        | Grant::Port(_)
        | Grant::UnguardedImage(_)
        | Grant::EngineListener(..)
        | Grant::EngineClient(_)
        | Grant::ProxyWrites(_)
        | Grant::ProxySection(..)
        | Grant::Credential(..)
        | Grant::ServiceAccount(..)
        | Grant::Shell(Shell::Ignored | Shell::Caged, _)
        | Grant::LastingMachine(_)
        | Grant::OpenTrigger(..)
        | Grant::HostCommand(_)
        | Grant::Allowance(..)
        | Grant::Root(_)
        | Grant::Sudo(_)
        | Grant::ExecutableScratch(..) => return None,
    })
}

/// With the words that follow the mount's noun.
fn mount_reach(mount: &Mount, class: Class) -> Option<(Reach, String)> {
    match class {
        Class::ExpectedSocket => return None,
        Class::EngineSocket if is_rootless(mount.real_source()) => {
            return Some((Reach::HostUser, ", so it can start containers as the user".to_owned()));
        }
        Class::EngineSocket => {
            return Some((Reach::HostRoot, ", so it can start a privileged container".to_owned()));
        }
        _ => {}
    }

    if places::is_harmless(mount) {
        return None;
    }
    match places::exposure(mount) {
        Some(exposure) => Some((exposure.reach, format!(", which {}", exposure.words))),
        None if mount.kind == MountKind::Secret || places::is_temporary(mount) => None,
        None => Some((Reach::HostFiles, String::new())),
    }
}

/// Whether its capabilities hold only in a kernel or a user namespace of its own.
fn is_confined_to_cage(workload: &Workload) -> bool {
    let always_has = |protection| {
        let origin = workload.protections.get(protection).enabled();
        origin.is_some_and(|origin| super::own_conditions(origin, workload).next().is_none())
    };
    [Protection::MicroVm, Protection::OwnKernel, Protection::UserNamespace]
        .into_iter()
        .any(always_has)
}

fn find(workload: &Workload, is_wanted: impl Fn(&Grant) -> bool) -> Option<&Grant> {
    let wanted = workload.grants.iter().filter(|grant| is_wanted(grant));
    wanted.min_by_key(|grant| grant.origin().is_conditional())
}

fn with_step<'a>(route: Route<'a>, grant: &'a Grant, workload: &Workload) -> Option<Route<'a>> {
    let label = words::label(class(grant)?, words::subject(grant));
    Some(route.step(label, grant.origin(), workload))
}
