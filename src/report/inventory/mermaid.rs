//! A Mermaid flowchart of containers, the host resources that they reach, and escape paths.

use std::collections::HashMap;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::holdings::{self, GrantRecord, Holdings};
use crate::authority::{Class, words};
use crate::model::Role;
use crate::report::words::count;
use crate::report::{Report, escape};

/// Mermaid refuses a chart with more than 500 edges or 50,000 characters.
const MAX_CONTAINERS: usize = 100;
const MAX_EDGES: usize = 300;

const GROUPS: [(Role, &str); 3] =
    [(Role::Sandbox, "Sandboxes"), (Role::Runner, "Runners"), (Role::Service, "Services")];

pub fn mermaid(out: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    let mut drawn: Vec<Holdings> = reports.iter().flat_map(holdings::distinct).collect();
    let reaches_host = |grant: &GrantRecord| !grant.is_in_repository && edge(grant).is_some();
    drawn.retain(|held| {
        held.container.role != Role::Service || held.grants.iter().any(reaches_host)
    });
    let containers_left_out = drawn.len().saturating_sub(MAX_CONTAINERS);
    drawn.truncate(MAX_CONTAINERS);
    writeln!(out, "flowchart LR")?;
    containers(out, &drawn)?;
    let edges_left_out = edges(out, &drawn)?;
    if containers_left_out + edges_left_out > 0 {
        let (containers, edges) =
            (count(containers_left_out, "container"), count(edges_left_out, "further edge"));
        writeln!(
            out,
            "  more[\"Not drawn: {containers} and {edges}. Name a folder to see them.\"]"
        )?;
    }
    Ok(())
}

fn containers(out: &mut dyn Write, drawn: &[Holdings]) -> io::Result<()> {
    for (role, title) in
        GROUPS.into_iter().filter(|(role, _)| drawn.iter().any(|held| held.container.role == *role))
    {
        writeln!(out, "  subgraph {title}")?;
        for (index, held) in
            drawn.iter().enumerate().filter(|(_, held)| held.container.role == role)
        {
            let workload = &held.container.workload;
            let name = held.report.quote(&workload.name);
            let file = held.report.path(workload.variant().unwrap_or(&workload.unit));
            writeln!(out, "    container{index}[\"{}<br>{}\"]", label(&name), label(&file))?;
        }
        writeln!(out, "  end")?;
    }
    Ok(())
}

/// Returns how many edges did not fit.
fn edges(out: &mut dyn Write, drawn: &[Holdings]) -> io::Result<usize> {
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Holdings { report, container, .. }) in drawn.iter().enumerate() {
        let workload = &container.workload;
        let key = (report.folder, &workload.unit, report.quote(&workload.name));
        by_name.entry(key).or_default().push(index);
    }
    let grants = drawn
        .iter()
        .enumerate()
        .flat_map(|(index, held)| held.grants.iter().map(move |grant| (index, grant)));
    let all: Vec<_> =
        grants.filter_map(|(index, grant)| Some((index, grant, edge(grant)?))).collect();
    let mut resources = IndexSet::new();
    let mut lines = IndexMap::new();
    for (index, grant, (verb, resource)) in all.iter().take(MAX_EDGES) {
        let own = &drawn[*index].container.workload;
        let namesakes = by_name
            .get(&(drawn[*index].report.folder, &own.unit, grant.subject.clone()))
            .filter(|_| grant.kind == Class::Neighbour);
        let neighbour = namesakes.into_iter().flatten().min_by_key(|other| {
            let other = &drawn[**other].container.workload;
            (other.object != own.object, other.variant() != own.variant())
        });
        let target = match neighbour {
            Some(other) => format!("container{other}"),
            None => format!("host{}", resources.insert_full(resource).0),
        };
        let is_escape = grant.kind.is_escape();
        let arrow = match &grant.condition {
            Some(_) => "-.->",
            None if is_escape => "==>",
            None => "-->",
        };
        lines.insert(format!("  container{index} {arrow}|{verb}| {target}"), is_escape);
    }
    if !resources.is_empty() {
        writeln!(out, "  subgraph Host")?;
        (0..).zip(resources).try_for_each(|(index, name)| {
            writeln!(out, "    host{index}([\"{}\"])", label(name))
        })?;
        writeln!(out, "  end")?;
    }
    lines.keys().try_for_each(|line| writeln!(out, "{line}"))?;
    let escapes = (0..).zip(lines.values()).filter(|(_, is_escape)| **is_escape);
    let escapes: Vec<String> = escapes.map(|(index, _)| index.to_string()).collect();
    if !escapes.is_empty() {
        writeln!(out, "  linkStyle {} stroke:red", escapes.join(","))?;
    }
    Ok(all.len().saturating_sub(MAX_EDGES))
}

/// The words on the arrow, and the resource at its end.
fn edge(grant: &GrantRecord) -> Option<(&'static str, String)> {
    let subject = if grant.is_in_repository { "files of the repository" } else { &grant.subject };
    words::arrow(grant.kind, subject)
}

/// Mermaid reads labels as Markdown and HTML, so all but the plainest characters become its
/// entities.
fn label(text: &str) -> String {
    let mut safe = String::new();
    for character in escape::line(text).chars() {
        if character.is_alphanumeric() || " ./-".contains(character) {
            safe.push(character);
        } else {
            safe += &format!("#{};", u32::from(character));
        }
    }
    safe
}
