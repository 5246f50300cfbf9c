//! `scan --fix`: writes the fixes that hold, or prints them as a diff.

use std::io::{self, Write};

use similar::TextDiff;

use super::input::Workspace;
use super::output::to_standard_output;
use super::replace::replace;
use super::{Failure, remark};
use crate::fix::{self, Repair};
use crate::inputs::documents::STANDARD_INPUT;
use crate::model::Finding;
use crate::repo::{Changes, Repo};
use crate::report::escape;
use crate::report::words::count;
use crate::scan::Survey;

const MAX_DECLINED_SHOWN: usize = 50;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Fixes")]
pub struct FixArgs {
    /// Edit the files to fix what can be fixed, then report what is left
    #[arg(long)]
    fix: bool,
    /// Also apply fixes that may change how a workload behaves
    #[arg(long, requires = "fix")]
    unsafe_fixes: bool,
    /// Print the fixes as a diff in place of the report, and write nothing
    #[arg(long, requires = "fix")]
    pub dry_run: bool,
}

impl FixArgs {
    /// The repository as it stands afterwards, if fixes were asked for and written.
    /// `scan` gives the findings that count.
    pub fn apply(
        &self,
        workspace: &Workspace,
        scan: impl for<'a> Fn(&'a Repo) -> (Survey<'a>, Vec<Finding>),
    ) -> Result<Option<Repo>, Failure> {
        if !self.fix {
            return Ok(None);
        }
        if workspace.request.targets.iter().any(|target| target == STANDARD_INPUT) {
            return Err(Failure::of("--fix", "standard input cannot be edited"));
        }

        let repair = fix::repair(&workspace.repo, self.unsafe_fixes, &scan);
        let fixed = workspace.repo.with_changes(repair.changes.clone());
        if self.dry_run {
            let (before, after) = (scan(&workspace.repo).0, scan(&fixed).0);
            to_standard_output(|out| write_diff(out, &repair.changes, &before, &after))?;
        } else {
            for (path, bytes) in &repair.changes {
                replace(&workspace.root.join(path), bytes)
                    .map_err(|error| Failure::of(format!("cannot write `{path}`"), error.kind()))?;
            }
        }

        self.summarise(&repair);
        Ok((!self.dry_run).then_some(fixed))
    }

    fn summarise(&self, repair: &Repair) {
        for (key, reason) in repair.declined.iter().take(MAX_DECLINED_SHOWN) {
            let subject =
                if key.subject.is_empty() { String::new() } else { format!(" ({})", key.subject) };
            remark(&format!("Not fixed: {}{subject} in {}: {reason}.", key.rule, key.container));
        }
        let more = repair.declined.len().saturating_sub(MAX_DECLINED_SHOWN);
        if more > 0 {
            remark(&format!("Not fixed: {more} more."));
        }

        let verb = if self.dry_run { "Would fix" } else { "Fixed" };
        remark(&format!(
            "{verb} {} in {}.",
            count(repair.fixed.len(), "finding"),
            count(repair.changes.len(), "file")
        ));
        if repair.withheld > 0 {
            remark(&format!(
                "--unsafe-fixes would try {} more, which may change how a workload behaves.",
                repair.withheld
            ));
        }
    }
}

fn write_diff(
    out: &mut dyn Write,
    changes: &Changes,
    before: &Survey,
    after: &Survey,
) -> io::Result<()> {
    for path in changes.keys() {
        let masked = |survey: &Survey| {
            survey
                .repo
                .open(path)
                .map(|source| survey.redactor.excerpt(&source, 0..source.text.len()))
        };
        let (old, new) = (masked(before).unwrap_or_default(), masked(after).unwrap_or_default());
        let path = escape::line(path);
        let diff = TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string();

        for line in diff.split_terminator('\n') {
            // Tabs and line ends stay, so that the diff applies.
            let (content, end) =
                line.strip_suffix('\r').map_or((line, "\n"), |content| (content, "\r\n"));
            write!(
                out,
                "{}{end}",
                content.split('\t').map(escape::line).collect::<Vec<_>>().join("\t")
            )?;
        }
    }
    Ok(())
}
