//! `scan --fix`: writes the fixes that hold, or prints them as a diff.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use similar::TextDiff;
use tempfile::NamedTempFile;

use super::Failure;
use super::input::Workspace;
use super::output::to_standard_output;
use crate::fix::{self, Note, Repair};
use crate::inputs::documents::STANDARD_INPUT;
use crate::model::Finding;
use crate::repo::{Changes, Repo};
use crate::scan::Survey;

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
        // The fixes are made whether or not anyone reads this.
        let _ = self.summarise(&mut io::stderr().lock(), &repair);
        Ok((!self.dry_run).then_some(fixed))
    }

    fn summarise(&self, out: &mut dyn Write, repair: &Repair) -> io::Result<()> {
        let named = |note: &Note| {
            let subject = if note.subject.is_empty() { String::new() } else { format!(" ({})", note.subject) };
            format!("{}{subject} in {}", note.rule, note.container)
        };
        let verb = if self.dry_run { "Would fix" } else { "Fixed" };
        for (note, reason) in &repair.declined {
            writeln!(out, "Not fixed: {}: {reason}.", named(note))?;
        }
        writeln!(out, "{verb} {} findings in {} files.", repair.fixed.len(), repair.changes.len())?;
        if repair.withheld > 0 {
            writeln!(
                out,
                "--unsafe-fixes would try {} more, which may change how a workload behaves.",
                repair.withheld
            )?;
        }
        Ok(())
    }
}

fn write_diff(out: &mut dyn Write, changes: &Changes, before: &Survey, after: &Survey) -> io::Result<()> {
    for path in changes.keys() {
        let masked = |survey: &Survey| {
            survey.repo.open(path).map(|source| survey.redactor.excerpt(&source, 0..source.text.len()))
        };
        let (old, new) = (masked(before).unwrap_or_default(), masked(after).unwrap_or_default());
        let diff = TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string();
        out.write_all(diff.as_bytes())?;
    }
    Ok(())
}

/// Swaps in the new content at once, under the same mode and behind any link.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    file.persist(&path)?;
    Ok(())
}
