//! Byte edits that remove a finding and leave the rest of the file as it was.

mod apply;
mod block_scalars;
mod command;
mod conflicts;
mod document;
mod encoding;
mod grants;
mod layout;
mod logins;
mod protections;
mod services;
mod variables;
mod writable;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

pub use apply::{Repair, repair};
use conflicts::Mentions;
use document::Document;
use logins::Login;
use services::Services;

use crate::model::{Container, Dialect, Executor, FileId, Finding, RuleId, Span, Workload};
use crate::rules::{self, Group};
use crate::scan::Survey;

/// Replaces `range` of a file's decoded text.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub file: FileId,
    /// They do not overlap.
    pub edits: Vec<Edit>,
    /// Whether the workload is expected to behave as before.
    pub is_safe: bool,
}

/// Why a finding gets no fix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// The rule has no automatic fix: only a person can choose one.
    NoRemedy,
    /// The rule has a fix, which cannot be made here. The reason follows "not fixed:".
    Declined(&'static str),
}

/// A step of planning a fix, which gives its edits unless it names another type.
type Planned<T = Vec<Edit>> = Result<T, Refusal>;

const UNFAMILIAR: Refusal = Refusal::Declined("it is not written in a form that can be edited");
const EXTENDED: Refusal = Refusal::Declined("it is written in a service that another extends");
const IN_A_STRING: Refusal = Refusal::Declined("it is written inside a string");

/// Plans fixes for the findings of one survey, parsing each file once.
pub struct Planner<'a> {
    survey: &'a Survey<'a>,
    documents: HashMap<FileId, Planned<Document>>,
    mentions: HashMap<FileId, Mentions>,
    services: OnceCell<Services>,
}

impl Edit {
    fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { range: at..at, text: text.into() }
    }

    fn delete(range: Range<usize>) -> Self {
        Self { range, text: String::new() }
    }
}

impl<'a> Planner<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        Self {
            survey,
            documents: HashMap::new(),
            mentions: HashMap::new(),
            services: OnceCell::new(),
        }
    }

    pub fn plan(&mut self, finding: &Finding) -> Planned<Fix> {
        let container = &self.survey.containers[finding.container.ok_or(Refusal::NoRemedy)?];
        let workload = &container.workload;
        let is_grant = rules::page(finding.rule).group == Group::Escape;
        let protection = protections::for_rule(finding.rule);
        let is_fixable =
            protection.is_some() || (is_grant && grants::is_removable(finding, workload));
        if !is_fixable || workload.is_dormant() {
            return Err(Refusal::NoRemedy);
        }

        let (span, mut edits) = if workload.executor == Executor::Helm {
            self.in_values(finding, workload)?
        } else if let Some(protection) = protection {
            self.protect(finding, container, protection)?
        } else if let Some(mount) = logins::mount_of(finding, workload) {
            (finding.location.span, self.move_login(finding, &Login::of(mount)?)?)
        } else {
            (finding.location.span, self.revoke(finding)?)
        };
        if let Some(Ok(document)) = self.documents.get(&span.file) {
            self.check_conflicts(document, span, finding, workload)?;
            edits = document.protect_block_scalars(document.keep_comments(edits))?;
        }

        let is_safe = match protection {
            Some(protection) => (protection.is_safe)(workload),
            None => finding.rule == RuleId::FlagInjection,
        };
        Ok(Fix { file: span.file, edits, is_safe })
    }

    /// Refuses an edit that would also change another service, or that the platform would reject.
    fn check_conflicts(
        &self,
        document: &Document,
        span: Span,
        finding: &Finding,
        workload: &Workload,
    ) -> Planned<()> {
        let chain = document.chain_to(span).unwrap_or_default();
        let file = &self.survey.repo.source(span.file).path;
        let sets_limits = finding.rule == RuleId::MissingLimits;

        match (workload.dialect.in_file(file), chain.as_slice()) {
            (Dialect::Compose, [_, section, service, ..]) if section.key() == "services" => {
                let services = self.services.get_or_init(|| Services::of(self.survey.repo));
                if services.is_extended(file, service.key()) {
                    return Err(EXTENDED);
                }
                if sets_limits {
                    for layer in services.layers(file, service.key()) {
                        conflicts::service_allows_limits(layer, workload)?;
                    }
                }
                Ok(())
            }
            (Dialect::Kubernetes, [.., last]) if last.node.as_str().is_some_and(holds_manifest) => {
                Err(IN_A_STRING)
            }
            (Dialect::Kubernetes, _) if sets_limits => {
                conflicts::container_allows_limits(&chain, workload)
            }
            (Dialect::Kubernetes, _) => conflicts::pod_allows_removal(&chain),
            _ => Ok(()),
        }
    }

    fn protect(
        &mut self,
        finding: &Finding,
        container: &Container,
        protection: &protections::Remedy,
    ) -> Planned<(Span, Vec<Edit>)> {
        let workload = &container.workload;
        let place = finding.location.span;
        let name = workload.origin.span;
        // A protection that is merely missing is reported at the container's name.
        let is_turned_off = !name.contains(place);
        if finding.rule == RuleId::MissingLimits
            && matches!(workload.dialect, Dialect::DockerCli | Dialect::DevContainer)
        {
            self.mentions(name.file).allow_limits(workload)?;
        }

        if workload.dialect == Dialect::DockerCli {
            let source = self.survey.repo.source(place.file);
            let flags = protection.flags(container);
            let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
            let edits = if is_turned_off {
                variables::check(self.survey.repo, finding)?;
                command::replace_flag(&source, place, &flags)
            } else {
                command::add_flags(&source, name, &flags)
            };
            return Ok((place, edits?));
        }

        // A `USER root` in its Dockerfile is overruled where the container is defined.
        let span = if finding.dialect == Dialect::Dockerfile { name } else { place };
        let dialect = workload.dialect.in_file(&self.survey.repo.source(span.file).path);
        Ok((span, protection.edits(self.document(span.file)?, span, dialect, container)?))
    }

    fn move_login(&mut self, finding: &Finding, login: &Login) -> Planned {
        let span = finding.location.span;
        if finding.dialect == Dialect::DockerCli {
            let source = self.survey.repo.source(span.file);
            return command::replace_flag(&source, span, &[&login.flag()]).or(Err(logins::BY_HAND));
        }
        login.edits(self.document(span.file).or(Err(logins::BY_HAND))?, span, finding.dialect)
    }

    fn revoke(&mut self, finding: &Finding) -> Planned {
        let span = finding.location.span;
        let source = self.survey.repo.source(span.file);
        if finding.rule == RuleId::FlagInjection {
            return command::end_flags(&source, span);
        }

        if finding.dialect == Dialect::DockerCli {
            variables::check(self.survey.repo, finding)?;
        }
        if finding.rule == RuleId::DangerousCapability
            && let Some(edits) = command::remove_capability(&source, span, &finding.subject)
        {
            return Ok(edits);
        }

        match finding.dialect {
            Dialect::Compose | Dialect::Kubernetes | Dialect::DevContainer => {
                grants::remove(self.document(span.file)?, span, finding.dialect)
            }
            Dialect::DockerCli | Dialect::Dockerfile => command::replace_flag(&source, span, &[])
                .or_else(|refusal| {
                    let document = self.document(span.file).map_err(|_| refusal)?;
                    grants::remove(document, span, finding.dialect)
                }),
            _ => Err(UNFAMILIAR),
        }
    }

    /// Flips the value, or else the nearest switch, that causes a chart's finding.
    fn in_values(&mut self, finding: &Finding, workload: &Workload) -> Planned<(Span, Vec<Edit>)> {
        let places = std::iter::once(&finding.location)
            .chain(finding.related.iter().map(|related| &related.location));
        if finding.rule == RuleId::Privileged {
            let mounts =
                workload.mounts().flat_map(|mount| mount.origin.trail()).map(|step| step.span);
            let mut spans =
                places.clone().map(|place| place.span).chain(mounts).chain([workload.origin.span]);
            spans.try_for_each(|span| self.mentions(span.file).allow_unprivileged())?;
        }

        let is_values = |path: &str| !path.split('/').any(|folder| folder == "templates");
        let mut refusal = Refusal::Declined(
            "it is written in a template, which every release of the chart shares",
        );
        for place in places.filter(|place| is_values(&place.path)) {
            match self
                .document(place.span.file)
                .and_then(|document| grants::flip(document, place.span, finding))
            {
                Ok(edits) => return Ok((place.span, edits)),
                Err(cause) => refusal = cause,
            }
        }
        Err(refusal)
    }

    fn mentions(&mut self, file: FileId) -> Mentions {
        let repo = self.survey.repo;
        *self.mentions.entry(file).or_insert_with(|| Mentions::of(&repo.source(file).text))
    }

    fn document(&mut self, file: FileId) -> Planned<&Document> {
        let repo = self.survey.repo;
        self.documents
            .entry(file)
            .or_insert_with(|| Document::parse(repo.source(file)))
            .as_ref()
            .map_err(|refusal| *refusal)
    }
}

/// Whether a string looks like a patch or a pod template, and so not like one setting's value.
fn holds_manifest(value: &str) -> bool {
    value.contains(['\n', '{']) && value.contains(':')
}
