//! How each missing protection is added, in each syntax.

use super::document::Document;
use super::layout::New;
use super::{Planned, Refusal, UNFAMILIAR, conflicts, writable};
use crate::knowledge::sudo;
use crate::model::{Container, Dialect, Protection, Role, RuleId, Span, Workload};

/// A key and its value.
type Keyed = (&'static str, fn() -> New<'static>);

/// One option in each syntax.
struct Spelling {
    flag: &'static str,
    compose: Keyed,
    kubernetes: &'static [Keyed],
    /// Whether the workload still lacks it.
    is_needed: fn(&Workload) -> bool,
}

pub struct Remedy {
    rule: RuleId,
    /// The maps of a Kubernetes container in which its keys stand.
    sections: &'static [&'static str],
    options: &'static [Spelling],
    pub is_safe: fn(&Workload) -> bool,
}

const REMEDIES: [Remedy; 6] = [
    Remedy {
        rule: RuleId::MissingNoNewPrivileges,
        sections: &["securityContext"],
        options: &[Spelling {
            flag: "--security-opt=no-new-privileges",
            compose: ("security_opt", || New::List(vec!["no-new-privileges:true"])),
            kubernetes: &[("allowPrivilegeEscalation", || New::Bare("false"))],
            is_needed: |_| true,
        }],
        is_safe: |workload| !gains_privileges(workload),
    },
    Remedy {
        rule: RuleId::MissingCapDrop,
        sections: &["securityContext", "capabilities"],
        options: &[Spelling {
            flag: "--cap-drop=ALL",
            compose: ("cap_drop", || New::List(vec!["ALL"])),
            kubernetes: &[("drop", || New::List(vec!["ALL"]))],
            is_needed: |_| true,
        }],
        // A user other than root holds no capability to lose.
        is_safe: |workload| {
            workload.protections.has(Protection::NonRoot) && !gains_privileges(workload)
        },
    },
    Remedy {
        rule: RuleId::MissingReadOnly,
        sections: &["securityContext"],
        options: &[Spelling {
            flag: "--read-only",
            compose: ("read_only", || New::Bare("true")),
            kubernetes: &[("readOnlyRootFilesystem", || New::Bare("true"))],
            is_needed: |_| true,
        }],
        is_safe: |_| false,
    },
    Remedy {
        rule: RuleId::RootUser,
        sections: &["securityContext"],
        options: &[Spelling {
            flag: "--user=1000:1000",
            compose: ("user", || New::String("1000:1000")),
            kubernetes: &[
                ("runAsUser", || New::Bare("1000")),
                ("runAsNonRoot", || New::Bare("true")),
            ],
            is_needed: |_| true,
        }],
        is_safe: |_| false,
    },
    Remedy {
        rule: RuleId::MissingLimits,
        sections: &["resources", "limits"],
        options: &[
            Spelling {
                flag: "--memory=4g",
                compose: ("mem_limit", || New::String("4g")),
                kubernetes: &[("memory", || New::String("4Gi"))],
                is_needed: |workload| workload.protections.get(Protection::MemoryLimit).is_absent(),
            },
            Spelling {
                flag: "--cpus=2",
                compose: ("cpus", || New::Bare("2")),
                kubernetes: &[("cpu", || New::String("2"))],
                is_needed: |workload| workload.protections.get(Protection::CpuLimit).is_absent(),
            },
            Spelling {
                flag: "--pids-limit=1024",
                compose: ("pids_limit", || New::Bare("1024")),
                kubernetes: &[],
                is_needed: |workload| {
                    workload.protections.get(Protection::ProcessLimit).is_absent()
                },
            },
        ],
        is_safe: |_| false,
    },
    Remedy {
        rule: RuleId::ServiceAccountToken,
        sections: &[],
        options: &[Spelling {
            flag: "",
            compose: ("", || New::Bare("")),
            kubernetes: &[("automountServiceAccountToken", || New::Bare("false"))],
            is_needed: |_| true,
        }],
        is_safe: |_| false,
    },
];

/// Each limit's name on a service and under `deploy`. Compose refuses a service that uses both.
const DEPLOY_LIMITS: [(&str, &str); 3] =
    [("mem_limit", "memory"), ("cpus", "cpus"), ("pids_limit", "pids")];
const DEPLOY_SECTIONS: [&str; 3] = ["deploy", "resources", "limits"];

pub fn for_rule(rule: RuleId) -> Option<&'static Remedy> {
    REMEDIES.iter().find(|protection| protection.rule == rule)
}

impl Remedy {
    pub fn flags(&self, container: &Container) -> Vec<String> {
        let mut flags: Vec<String> =
            self.needed(&container.workload).map(|option| option.flag.to_owned()).collect();
        if self.needs_writable_places(container) {
            flags.extend(writable::flags(&container.workload));
        }
        flags
    }

    /// `span` is the container's name, or the setting that turns the protection off.
    pub fn edits(
        &self,
        document: &Document,
        span: Span,
        dialect: Dialect,
        container: &Container,
    ) -> Planned {
        match dialect {
            Dialect::Compose => self.in_compose(document, span, container),
            Dialect::Kubernetes => self.in_pod(document, span, container),
            Dialect::DevContainer => {
                let flags = self.flags(container);
                let flags = New::List(flags.iter().map(String::as_str).collect());
                document.set(document.chain_to(span)?[0].node, &[], &[("runArgs", flags)])
            }
            _ => Err(UNFAMILIAR),
        }
    }

    /// An agent writes to its home and to `/tmp`. What a service writes, only its owner knows.
    fn needs_writable_places(&self, container: &Container) -> bool {
        self.rule == RuleId::MissingReadOnly && container.role == Role::Sandbox
    }

    fn needed(&self, workload: &Workload) -> impl Iterator<Item = &'static Spelling> {
        self.options.iter().filter(|option| (option.is_needed)(workload))
    }

    fn in_compose(&self, document: &Document, span: Span, container: &Container) -> Planned {
        let workload = &container.workload;
        let chain = document.chain_to(span)?;
        let service = match chain.as_slice() {
            [_, section, service, ..] if section.key() == "services" => service.node,
            _ => return Err(UNFAMILIAR),
        };

        let mut values: Vec<_> =
            self.needed(workload).map(|option| (option.compose.0, option.compose.1())).collect();
        if self.needs_writable_places(container) {
            values.extend(writable::compose_keys(workload, service));
        }

        let deploy_name =
            |key: &str| DEPLOY_LIMITS.iter().find(|(own, _)| *own == key).map(|(_, name)| *name);
        let under_deploy: Option<Vec<_>> =
            values.iter().map(|(key, value)| Some((deploy_name(key)?, value.clone()))).collect();

        match under_deploy {
            Some(limits) if service.at(&DEPLOY_SECTIONS).is_some() => {
                document.set(service, &DEPLOY_SECTIONS, &limits)
            }
            _ => document.set(service, &[], &values),
        }
    }

    fn in_pod(&self, document: &Document, span: Span, container: &Container) -> Planned {
        let workload = &container.workload;
        let is_elevated = workload.privileged().is_some()
            || workload.capabilities().any(|name| name == "SYS_ADMIN");
        if self.rule == RuleId::MissingNoNewPrivileges && is_elevated {
            return Err(Refusal::Declined(
                "Kubernetes refuses it beside `privileged` or `SYS_ADMIN`",
            ));
        }

        let chain = document.chain_to(span)?;
        if self.sections.first() == Some(&"securityContext") {
            conflicts::pod_allows_linux_settings(&chain)?;
        }

        let list = chain.iter().rposition(|step| {
            step.node.is_list() && step.key().to_ascii_lowercase().ends_with("containers")
        });
        let pod = chain.iter().rev().find(|step| step.node.get("containers").is_some());
        // A setting outside any container is the pod's, and is changed there.
        let holder = match list.and_then(|list| chain.get(list + 1)) {
            Some(own) if self.rule != RuleId::ServiceAccountToken => own,
            _ => pod.ok_or(UNFAMILIAR)?,
        };

        let keys = self.needed(workload).flat_map(|option| option.kubernetes);
        let keys: Vec<_> = keys.map(|(key, value)| (*key, value())).collect();
        let edits = document.set(holder.node, self.sections, &keys)?;
        if self.needs_writable_places(container) {
            return writable::in_pod(
                document,
                pod.ok_or(UNFAMILIAR)?.node,
                holder.node,
                workload,
                edits,
            );
        }
        Ok(edits)
    }
}

/// Whether anything shows that it relies on becoming root.
fn gains_privileges(workload: &Workload) -> bool {
    let is_turned_off = workload.protections.get(Protection::NoNewPrivileges).disabled().is_some();
    let mut texts = workload.command.iter().chain(workload.clues.iter().map(|clue| &clue.text));
    is_turned_off || texts.any(|text| sudo::is_used_by(text.as_str()))
}
