//! The JSON of `scan` and `inventory`.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{Container, Finding, Mount, MountKind, Setting, Severity};
use crate::rules;
use crate::scan::{Survey, fingerprint};

pub fn scan(
    out: &mut dyn Write,
    survey: &Survey,
    findings: &[Finding],
    _threshold: Option<Severity>,
) -> io::Result<()> {
    let findings: Vec<Value> = findings.iter().map(|finding| self::finding(survey, finding)).collect();
    write(out, &json!({"schema_version": 1, "summary": {"read": survey.read}, "findings": findings}))
}

pub fn inventory(out: &mut dyn Write, survey: &Survey) -> io::Result<()> {
    let workloads: Vec<Value> = survey.live().map(|container| workload(survey, container)).collect();
    write(out, &json!({"schema_version": 1, "workloads": workloads}))
}

fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

fn finding(survey: &Survey, finding: &Finding) -> Value {
    let container = finding.container.map(|index| &survey.containers[index]);
    let page = rules::find(finding.rule).map(|rule| &rule.page);
    let place = &finding.location;
    let related = finding.related.iter().map(|related| {
        let place = &related.location;
        json!({"path": place.path, "line": place.line, "column": place.column, "message": related.message})
    });
    json!({
        "rule": finding.rule, "severity": finding.severity, "message": finding.message, "help": finding.help,
        "path": place.path, "line": place.line, "column": place.column,
        "end_line": place.end_line, "end_column": place.end_column,
        "workload": container.map(|container| &container.workload.name),
        "workload_id": container.map(|container| &container.id),
        "role": container.map(|container| container.role),
        "role_evidence": container.and_then(|container| container.evidence.as_ref()).map(|evidence| survey.redactor.text(&evidence.text)),
        "variant": container.and_then(|container| container.workload.variant()),
        "condition": finding.condition, "subject": finding.subject,
        "asi": page.map(|page| &page.asi), "cwe": page.map(|page| &page.cwe),
        "fingerprint": finding.fingerprint, "related": related.collect::<Vec<_>>(),
    })
}

fn workload(survey: &Survey, container: &Container) -> Value {
    let workload = &container.workload;
    let place = survey.repo.locate(workload.origin.span);
    let switch = |setting: &Setting<bool>| match setting {
        Setting::Absent => (!workload.has_hidden_options()).then_some(false),
        _ => setting.value().copied(),
    };
    let mounts = workload.mounts.iter().filter(|mount| mount.kind != MountKind::Expected);
    json!({
        "id": container.id, "name": workload.name, "executor": workload.executor, "variant": workload.variant(),
        "path": place.path, "line": place.line, "role": container.role,
        "role_evidence": container.evidence.as_ref().map(|evidence| survey.redactor.text(&evidence.text)),
        "image": workload.image.as_ref().map(|image| survey.redactor.text(image.as_str())),
        "privileged": switch(&workload.privileged), "read_only_rootfs": switch(&workload.read_only_root),
        "host_namespaces": workload.host_namespaces.iter().map(|(namespace, _)| namespace.as_str()).collect::<Vec<_>>(),
        "capabilities_added": workload.capabilities_added.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "conditions": workload.origin.conditions().iter().map(|condition| survey.redactor.text(&condition.text)).collect::<Vec<_>>(),
        "mounts": mounts.map(|mount| self::mount(survey, container, mount)).collect::<Vec<_>>(),
    })
}

fn mount(survey: &Survey, container: &Container, mount: &Mount) -> Value {
    let place = survey.repo.locate(mount.origin.span);
    let (source, target) = (survey.redactor.text(mount.source.as_str()), survey.redactor.text(&mount.target));
    let clearance = mount.clearance.as_ref();
    json!({
        "transition_id": fingerprint(&[&container.id, &source, &target]), "executor": container.workload.executor,
        "host_path": source, "container_path": target,
        "access_mode": if mount.read_only { "read" } else { "read_write" },
        "purpose": clearance.map(|clearance| &clearance.purpose),
        "policy_ref": clearance.map(|clearance| &clearance.policy_ref),
        "allowlist_match": mount.is_allowed(),
        "read_only_required": clearance.is_some_and(|clearance| clearance.read_only_required),
        "via": mount.via.as_deref().or((mount.kind == MountKind::Secret).then_some("secret")),
        "resolved": mount.source.is_resolved(), "path": place.path, "line": place.line,
    })
}
