//! The verdict in a terminal: the agents that get furthest in full, and the others in a line each.

use std::io::{self, Write};

use super::heading;
use super::layout::{self, Draft, paragraph, row};
use crate::report::View;
use crate::report::style::{self, BOLD, DIM, GOOD, PLAIN};
use crate::report::verdict::{self, Agent};

/// Where an agent's text starts, to the right of its reach.
const INDENT: usize = 14;
/// How many lines are kept for the agents that are not shown in full.
const SHORT_LINES: usize = 4;

/// Takes at most `room` lines, unless the first agent alone needs more or the report is verbose.
pub fn write(out: &mut dyn Write, view: &View, room: usize) -> io::Result<()> {
    let agents = verdict::agents(view.report);
    if agents.is_empty() {
        return paragraph(out, DIM, "", 0, verdict::no_agent(view.report));
    }

    heading(out, &[(BOLD, verdict::TITLE)])?;
    if view.selection.verbose {
        return agents.iter().try_for_each(|agent| in_full(out, &[agent]));
    }

    let groups = verdict::alike(&agents);
    let mut room = room.saturating_sub(1);
    let mut rest = groups.as_slice();
    while let [group, later @ ..] = rest {
        let draft = Draft::of(|out| in_full(out, group))?;
        let is_first = rest.len() == groups.len();
        if !is_first && draft.lines() + later.len().min(SHORT_LINES) > room {
            break;
        }
        draft.print(out)?;
        room = room.saturating_sub(draft.lines());
        rest = later;
    }

    let short = if rest.len() <= room { rest.len() } else { room.saturating_sub(1) };
    let (named, counted) = rest.split_at(short);
    named.iter().try_for_each(|group| in_short(out, group))?;
    if counted.is_empty() {
        return Ok(());
    }
    let more = format!("{} `--verbose` shows each.", verdict::tally(&counted.concat()));
    layout::line(out, (PLAIN, ""), 2, &[(DIM, &more)])
}

fn in_full(out: &mut dyn Write, group: &[&Agent]) -> io::Result<()> {
    let agent = group[0];
    let label = (style::of_reach(agent.reach), &*format!("  {}", agent.reach.as_str()));
    let others = verdict::others(group);
    row(out, label, INDENT, &[(BOLD, &agent.name), (DIM, &agent.place), (PLAIN, &others)])?;
    paragraph(out, PLAIN, "", INDENT, &agent.account)?;

    let Some(change) = &agent.change else {
        return Ok(());
    };
    let label = format!("{:>1$}", "change", INDENT - 2);
    paragraph(out, GOOD, &label, INDENT, &format!("{}: {}", change.near, change.advice))
}

fn in_short(out: &mut dyn Write, group: &[&Agent]) -> io::Result<()> {
    let agent = group[0];
    let label = (style::of_reach(agent.reach), &*format!("  {}", agent.reach.as_str()));
    let remarks = [agent.caveat, &verdict::others(group)].map(str::to_owned);
    let remarks: Vec<_> = remarks.into_iter().filter(|remark| !remark.is_empty()).collect();
    let remarks = remarks.join(", ");

    let taken = INDENT + layout::columns(&agent.name) + remarks.len() + 4;
    let place = layout::tail(&agent.place, layout::width().saturating_sub(taken).max(INDENT));
    layout::line(out, label, INDENT, &[(BOLD, &agent.name), (DIM, &place), (PLAIN, &remarks)])
}
