//! The verdict on the page: for each agent, a drawing of how far it gets and of its route.

use std::io::{self, Write};

use super::{badge, code, prose, text};
use crate::model::Reach;
use crate::report::verdict::{self, Agent};
use crate::report::{Report, View};
use crate::scan::Holds;

/// The stops of the scale, from the cage outwards.
const SCALE: [(Reach, &str); 5] = [
    (Reach::Contained, "cage"),
    (Reach::Network, "network"),
    (Reach::HostFiles, "host files"),
    (Reach::HostUser, "host user"),
    (Reach::HostRoot, "host root"),
];
/// The room for each stop, in the units of the drawing.
const STOP_WIDTH: usize = 72;
const ARROW: &str = r#"<svg class="arrow" viewBox="0 0 24 24" aria-hidden="true"><path d="M2 12h19m-6-6 6 6-6 6"/></svg>"#;

pub fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let agents = verdict::agents(report);
    if agents.is_empty() {
        return writeln!(out, r#"<p class="card">{}</p>"#, prose(verdict::no_agent(report)));
    }

    writeln!(out, "<h2>{}</h2>", verdict::TITLE)?;
    verdict::alike(&agents).iter().try_for_each(|group| card(out, report, group))
}

/// The first of some agents that read the same, and the names of the others.
fn card(out: &mut dyn Write, report: &Report, group: &[&Agent]) -> io::Result<()> {
    let agent = group[0];
    let reach = agent.reach.as_str();
    let when = if agent.verdict.holds == Holds::Default { "" } else { " optional" };
    writeln!(out, r#"<article class="card {reach}{when}">"#)?;
    writeln!(
        out,
        "<h3>{} {} <small>{}</small></h3>",
        badge(reach),
        text(&agent.name),
        text(&agent.place)
    )?;
    writeln!(out, "<p>{}</p>", prose(&agent.account))?;

    scale(out, agent.reach)?;
    route(out, report, agent)?;

    if let Some(change) = &agent.change {
        writeln!(
            out,
            r#"<p class="change"><b>Change first</b> at {}: {} <small>{}</small></p>"#,
            code(&change.place),
            prose(&change.advice),
            change.rule
        )?;
    }
    if group.len() > 1 {
        writeln!(out, "<details><summary>{}</summary><ul>", verdict::others(group))?;
        for other in &group[1..] {
            writeln!(out, "<li>{} <small>{}</small></li>", text(&other.name), text(&other.place))?;
        }
        writeln!(out, "</ul></details>")?;
    }
    writeln!(out, "</article>")
}

/// A line from the cage to the stop that the agent reaches. If that is unknown, it passes none.
fn scale(out: &mut dyn Write, reach: Reach) -> io::Result<()> {
    let x = |stop: usize| STOP_WIDTH / 2 + stop * STOP_WIDTH;
    let reached = SCALE.iter().position(|(stop, _)| *stop == reach);
    let (start, end, width) = (x(0), x(SCALE.len() - 1), SCALE.len() * STOP_WIDTH);

    write!(
        out,
        r#"<svg class="scale" viewBox="0 0 {width} 42" role="img" aria-label="Reach: {}">"#,
        reach.as_str()
    )?;
    write!(out, r#"<path d="M{start} 12H{end}"/>"#)?;
    if let Some(stop) = reached {
        write!(out, r#"<path class="reached" d="M{start} 12H{}"/>"#, x(stop))?;
    }

    for (stop, (_, name)) in SCALE.iter().enumerate() {
        let class = if Some(stop) <= reached { r#" class="reached""# } else { "" };
        let radius = if Some(stop) == reached { 8 } else { 5 };
        let doubt = if reached.is_none() && stop > 0 { "?" } else { "" };
        write!(
            out,
            r#"<g{class}><circle cx="{x}" cy="12" r="{radius}"/><text x="{x}" y="37">{name}{doubt}</text></g>"#,
            x = x(stop)
        )?;
    }
    writeln!(out, "</svg>")
}

/// Boxes and arrows. The boxes are HTML, so that their text wraps on a narrow screen.
fn route(out: &mut dyn Write, report: &Report, agent: &Agent) -> io::Result<()> {
    let steps = &agent.verdict.route;
    if steps.is_empty() {
        return Ok(());
    }

    let container = &report.survey.containers[agent.verdict.container];
    let home = report.home(container);
    writeln!(out, r#"<ol class="route"><li><div>{}</div></li>"#, text(&agent.name))?;
    for step in steps {
        let (label, at) = (prose(&step.label), text(&report.place_from(&home, &step.location)));
        writeln!(out, "<li>{ARROW}<div>{label}<small>{at}</small></div></li>")?;
    }
    let end = verdict::meaning(agent.reach, container);
    writeln!(out, r#"<li>{ARROW}<div class="end">{}</div></li></ol>"#, text(end))
}
