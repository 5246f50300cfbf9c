//! The protections that a container lacks.

use super::Hit;
use crate::knowledge::{engines, variables};
use crate::model::{
    Cage, Container, Egress, EnvVar, Hidden, Origin, Protection, Role, RuleId, Setting, Shape,
    Workload,
};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    let switch = |protection, rule, message: &str| {
        lacking(workload, protection).map(|origin| Hit::new(rule, origin, message))
    };

    if container.role != Role::Service || workload.shape == Shape::LongRunning {
        hits.extend(switch(
            Protection::ReadOnlyRoot,
            RuleId::MissingReadOnly,
            "Its root filesystem is writable",
        ));
    }
    let checks = [
        switch(
            Protection::DroppedCapabilities,
            RuleId::MissingCapDrop,
            "It keeps the default capabilities",
        ),
        switch(
            Protection::NoNewPrivileges,
            RuleId::MissingNoNewPrivileges,
            "Its processes can gain privileges",
        ),
        no_user(container),
        missing_limits(workload),
        open_egress(workload),
        mounted_token(workload),
        unreachable_proxy(workload),
        shared_kernel(workload),
    ];
    hits.extend(checks.into_iter().flatten());
}

/// Whether a protection's absence means something: the cage has such options, and all are in sight.
fn is_whole(workload: &Workload) -> bool {
    let has_container_options = match workload.cage {
        Cage::Container => true,
        Cage::MicroVm | Cage::Process | Cage::None => false,
    };
    has_container_options
        && matches!(workload.shape, Shape::LongRunning | Shape::OneOff)
        && !workload.has_gap(Hidden::Options)
}

/// Where a protection is turned off, or the workload's name if it is provably absent.
fn lacking(workload: &Workload, protection: Protection) -> Option<&Origin> {
    match workload.protections.get(protection) {
        Setting::Known(false, origin) => Some(origin),
        Setting::Absent => is_whole(workload).then_some(&workload.origin),
        Setting::Known(true, _) | Setting::Unknown(_) => None,
    }
}

/// A user that is set to root is a grant, and reported as one.
fn no_user(container: &Container) -> Option<Hit> {
    let workload = &container.workload;
    let absence_counts =
        container.role != Role::Service && (is_whole(workload) || workload.shape == Shape::Image);
    if !absence_counts || !workload.protections.get(Protection::NonRoot).is_absent() {
        return None;
    }

    let message = "It sets no user, so it is root unless its base image says otherwise";
    Some(super::grants::in_user_namespace(
        Hit::new(RuleId::RootUser, &workload.origin, message),
        container,
    ))
}

fn missing_limits(workload: &Workload) -> Option<Hit> {
    let mut limits = vec![("memory", Protection::MemoryLimit), ("CPU", Protection::CpuLimit)];
    // Kubernetes limits processes per node, and has no setting for it in a pod.
    if workload.pod.is_none() {
        limits.push(("process", Protection::ProcessLimit));
    }
    limits.retain(|(_, limit)| lacking(workload, *limit).is_some());

    let missing: Vec<&str> = limits.into_iter().map(|(name, _)| name).collect();
    let listed = match missing.split_last()? {
        (only, []) => (*only).to_owned(),
        (last, first) => format!("{} or {last}", first.join(", ")),
    };
    Some(Hit::new(RuleId::MissingLimits, &workload.origin, format!("It has no {listed} limit")))
}

pub fn open_egress(workload: &Workload) -> Option<Hit> {
    let is_open = matches!(workload.egress, Setting::Absent | Setting::Known(Egress::Open, _));
    if !is_open || !is_whole(workload) {
        return None;
    }

    let mut origin = workload.origin.clone();
    if let Some(setting) = workload.egress.origin() {
        origin.add_step(setting.span, "this leaves egress open");
    }
    let caveat = if proxy_variables(workload).next().is_some() {
        "; a proxy variable is only advice"
    } else {
        ""
    };
    Some(Hit::new(RuleId::OpenEgress, &origin, format!("It can connect anywhere{caveat}")))
}

fn mounted_token(workload: &Workload) -> Option<Hit> {
    workload.pod.as_ref()?;
    let origin = lacking(workload, Protection::WithheldToken)?;
    let message = if workload.protections.get(Protection::WithheldToken).is_absent() {
        "Its service account's token is mounted by default"
    } else {
        "Its service account's token is mounted"
    };
    Some(Hit::new(RuleId::ServiceAccountToken, origin, message))
}

fn unreachable_proxy(workload: &Workload) -> Option<Hit> {
    if !matches!(workload.egress.value(), Some(Egress::Internal | Egress::None)) {
        return None;
    }

    let variable = proxy_variables(workload).find(|variable| {
        variable.text().is_some_and(|url| engines::is_the_host(engines::host_of(url.as_str())))
    })?;
    let message =
        format!("`{}` names a proxy on the host, to which its network has no route", variable.name);
    Some(Hit::new(RuleId::UnreachableProxy, &variable.origin, message))
}

fn proxy_variables(workload: &Workload) -> impl Iterator<Item = &EnvVar> {
    let is_proxy =
        |name: &str| variables::PROXIES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy));
    workload.environment.iter().filter(move |variable| is_proxy(&variable.name))
}

fn shared_kernel(workload: &Workload) -> Option<Hit> {
    let is_shared = !workload.protections.has(Protection::OwnKernel)
        && !matches!(workload.runtime, Setting::Unknown(_));
    (is_shared && is_whole(workload))
        .then(|| Hit::new(RuleId::SharedKernel, &workload.origin, "It shares the host's kernel"))
}
