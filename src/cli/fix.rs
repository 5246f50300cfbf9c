//! `scan --fix`: writes the fixes that hold, or prints them as a diff.

use super::input::Workspace;
use super::output::to_standard_output;
use super::replace::replace;
use super::{Failure, remark};
use crate::fix::{self, Repair};
use crate::inputs::documents::STANDARD_INPUT;
use crate::model::Finding;
use crate::repo::Repo;
use crate::report::dry_run;
use crate::report::words::count;
use crate::scan::{Redactor, Survey};

const MAX_DECLINED_SHOWN: usize = 50;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Fixes")]
pub struct FixArgs {
    /// Edit the files to fix what can be fixed, then report what is left
    #[arg(long)]
    pub fix: bool,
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
            to_standard_output(|out| dry_run::write(out, &repair, &before, &after))?;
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
            let line = format!("Not fixed: {}{subject} in {}: {reason}.", key.rule, key.container);
            remark(&Redactor::default().text(&line));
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
