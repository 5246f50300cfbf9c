//! `cagelint kit`

use std::path::PathBuf;

use rayon::prelude::*;

use super::input::{InputArgs, Workspace};
use super::output::to_standard_output;
use super::{Failure, Outcome, Verdict};
use crate::authority::kit::{self, Member, Policy, Remark, Request};
use crate::decode::Context;
use crate::inputs::{self};
use crate::model::kit::{Kit, NetworkRule, Phase};
use crate::model::{ProblemKind, Span, Text, Workload};
use crate::report::escape;
use crate::scan::Redactor;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether the kits, taken together, allow a request
    #[command(
        after_help = "Exit codes: 0 allowed, 1 refused or unknown, 2 bad usage or a kit that \
                      cannot be read."
    )]
    Allows {
        #[command(flatten)]
        kits: KitArgs,
        /// "METHOD URL", or "TCP HOST:PORT" for any other protocol
        #[arg(long, value_name = "REQUEST")]
        request: String,
        /// When the request is made
        #[arg(long, default_value = "runtime", value_parser = Phase::ALL.map(Phase::as_str))]
        phase: String,
    },
    /// Compose one workload with mixins, and print their order and merged authority
    #[command(
        after_help = "Exit codes: 0 they compose, 1 they do not, 2 bad usage or a kit that cannot \
                      be read."
    )]
    Resolve {
        #[command(flatten)]
        kits: KitArgs,
    },
}

#[derive(clap::Args)]
struct KitArgs {
    /// A kit's descriptor, Dockerfile, OCI manifest or folder
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Give a kit's argument this value in place of its default
    #[arg(long = "arg", value_name = "[KIT.]NAME=VALUE")]
    arguments: Vec<String>,
}

/// The kits that were named, in the order of their paths.
struct Kits {
    workspace: Workspace,
    workloads: Vec<Workload>,
}

pub fn run(arguments: &Args) -> Outcome {
    let (Command::Allows { kits, .. } | Command::Resolve { kits }) = &arguments.command;
    let kits = kits.load()?;
    let (verdict, lines) = match &arguments.command {
        Command::Allows { request, phase, .. } => {
            let request = request.parse().map_err(|cause| Failure::of("--request", cause))?;
            kits.allows(&request, Phase::parse(phase).unwrap_or(Phase::Runtime))
        }
        Command::Resolve { .. } => kits.resolve(),
    };
    let redactor = Redactor::new(kits.workloads.par_iter());
    to_standard_output(|out| {
        lines.iter().try_for_each(|line| writeln!(out, "{}", escape::line(&redactor.text(line))))
    })?;
    Ok(verdict)
}

impl KitArgs {
    fn load(&self) -> Result<Kits, Failure> {
        let workspace = InputArgs::default().open(&self.files)?;
        let (repo, request) = (&workspace.repo, &workspace.request);
        let command_line = repo.start_of("--arg");
        let assignments = self.arguments.iter().map(|assignment| {
            let (name, value) = assignment
                .split_once('=')
                .ok_or_else(|| Failure::of("--arg", "expected NAME=VALUE"))?;
            Ok((name.to_owned(), Text::known(value, command_line)))
        });
        let given: Vec<_> = assignments.collect::<Result<_, Failure>>()?;
        let mut workloads = Vec::new();
        for place in &request.targets {
            let mut context = Context::new(repo, &request.options, &inputs::Inputs, place);
            let found = inputs::kit::load(&mut context, place, &given);
            if let Some(problem) = context
                .found
                .problems
                .iter()
                .find(|problem| problem.kind == ProblemKind::Unreadable)
            {
                let location = repo.locate(problem.origin.span);
                return Err(Failure::of(
                    format!("cannot read {}:{}", location.path, location.line),
                    escape::line(&problem.message),
                ));
            }
            if found.is_empty() {
                return Err(Failure::of(
                    format!("`{}`", if place.is_empty() { "." } else { place }),
                    "it holds no Sandbox Kit",
                ));
            }
            workloads.extend(found);
        }
        workloads.sort_by_key(|workload| (workload.unit.clone(), workload.origin.span.start));
        workloads.dedup_by_key(|workload| workload.origin.span);
        let is_declared = |name: &str| {
            let declares = |workload: &Workload| {
                let name = name.strip_prefix(&format!("{}.", workload.name)).unwrap_or(name);
                workload
                    .kit
                    .iter()
                    .flat_map(|kit| &kit.arguments)
                    .any(|argument| argument.name == name)
            };
            workloads.iter().any(declares)
        };
        match given.iter().find(|(name, _)| !is_declared(name)) {
            Some((name, _)) => Err(Failure::of(format!("--arg {name}"), "no kit declares it")),
            None => Ok(Kits { workspace, workloads }),
        }
    }
}

impl Kits {
    fn allows(&self, request: &Request, phase: Phase) -> (Verdict, Vec<String>) {
        let cite = |rule: &NetworkRule| {
            format!(
                "{}: {} {}",
                self.place(rule.host.origin.span),
                rule.effect.as_str(),
                kit::describe_rule(rule)
            )
        };
        let policy = Policy::of(self.all());
        let faults =
            self.all().into_iter().flat_map(|kit| &kit.faults).filter(|fault| fault.is_certain);
        let faults: Vec<_> = faults
            .map(|fault| format!("{}: {}", self.place(fault.origin.span), fault.message))
            .collect();
        let unread = self.all().into_iter().filter_map(kit::unread_reference);
        let unread: Vec<_> = unread
            .map(|kit| format!("{}: `{}`", self.place(kit.origin.span), kit.subject))
            .collect();
        let unknown = |reason: String| (Verdict::Fail, "unknown", vec![reason]);
        let (verdict, word, reasons) = match policy.decide(phase, request) {
            kit::Verdict::Allowed(rule) if !faults.is_empty() => {
                unknown(format!("{} matches, but a kit would not load", cite(rule)))
            }
            kit::Verdict::Allowed(rule) if !unread.is_empty() => {
                unknown(format!("{} matches, but a kit that is not read may deny it", cite(rule)))
            }
            kit::Verdict::Unlisted if !unread.is_empty() => {
                unknown("no rule here allows it, but a kit that is not read may".to_owned())
            }
            kit::Verdict::Allowed(rule) => (Verdict::Pass, "allowed", vec![cite(rule)]),
            kit::Verdict::Denied(rule) => (Verdict::Fail, "refused", vec![cite(rule)]),
            kit::Verdict::Unlisted => {
                let near = policy
                    .allows_on_host(phase, request)
                    .map(|rule| format!("{} does not cover it", cite(rule)));
                (
                    Verdict::Fail,
                    "refused",
                    ["no rule allows it".to_owned()].into_iter().chain(near).collect(),
                )
            }
            kit::Verdict::Unknown(rule, why) => {
                unknown(format!("{} may match, but {why}", cite(rule)))
            }
        };
        let mut lines = vec![format!("{word}: {request} at {phase}")];
        lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
        section(&mut lines, "A runtime would not load these kits as they are:", faults.into_iter());
        section(&mut lines, "The rules of these kits are not counted:", unread.into_iter());
        (verdict, lines)
    }

    fn resolve(&self) -> (Verdict, Vec<String>) {
        let members: Vec<Member> = self.workloads.iter().filter_map(Member::of).collect();
        let resolution = kit::resolve(&members);
        let remark = |remark: &Remark| match remark.span {
            Some(span) => format!("{}: {}", self.place(span), remark.sentence),
            None => remark.sentence.clone(),
        };
        let mut lines = Vec::new();
        let composes = resolution.failures.is_empty();
        if composes {
            let order = resolution.order.iter().zip(1..);
            section(
                &mut lines,
                "Order:",
                order.map(|(member, place)| format!("{place}. {}", member.reference)),
            );
            let mut authority = kit::merged_authority(&self.all());
            let is_privileged =
                self.workloads.iter().any(|workload| workload.privileged().is_some());
            authority.extend(is_privileged.then(|| "run privileged inside the microVM".to_owned()));
            authority.extend(authority.is_empty().then(|| "none".to_owned()));
            section(&mut lines, "Authority:", authority.into_iter());
        }
        section(&mut lines, "These kits do not compose:", resolution.failures.iter().map(remark));
        section(
            &mut lines,
            "Not decided by these files:",
            resolution.assumptions.iter().map(remark),
        );
        (if composes { Verdict::Pass } else { Verdict::Fail }, lines)
    }

    fn all(&self) -> Vec<&Kit> {
        self.workloads
            .iter()
            .filter_map(|workload| workload.kit.as_deref())
            .flat_map(Kit::with_parts)
            .collect()
    }

    fn place(&self, span: Span) -> String {
        let location = self.workspace.repo.locate(span);
        format!("{}:{}", location.path, location.line)
    }
}

/// Adds the items under their heading, if there are any.
fn section(lines: &mut Vec<String>, heading: &str, items: impl Iterator<Item = String>) {
    let items: Vec<String> = items.map(|item| format!("  {item}")).collect();
    if !items.is_empty() {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(heading.to_owned());
        lines.extend(items);
    }
}
