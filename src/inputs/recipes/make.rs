//! Makefiles, with the files that they include.

use super::{add_recipes, report_limit};
use crate::decode::{Context, commands};
use crate::eval::make::{self, Expander, Lowered};
use crate::eval::shell::resolve;
use crate::model::path;
use crate::repo::Source;
use crate::syntax::make::{Makefile, Parser};

/// Includes inside one another.
const MAX_INCLUDE_DEPTH: usize = 32;

pub fn read(context: &mut Context, file: &str) {
    context.note_read("Makefile", file);
    let Some(source) =
        context.open_if(file, |text| commands::may_launch(text) || text.contains("include"))
    else {
        return;
    };

    let mut reader = Reader {
        context,
        makefile: Makefile::default(),
        files: vec![file.to_owned()],
        may_launch: false,
        lacks_include: false,
    };

    reader.load(&source, 0);
    let Reader { makefile, may_launch, lacks_include, .. } = reader;
    if !may_launch {
        return;
    }

    let Lowered { recipes, unread, expansions } = make::lower(&makefile, file);
    let is_complete = !expansions.is_exhausted() && !lacks_include;
    report_limit(context, expansions);
    add_recipes(context, &recipes);

    // A file that launches nothing may be there to set variables for one that does.
    if is_complete && !context.found.workloads.is_empty() {
        for span in unread.into_iter().filter(|span| span.file == source.id) {
            context.rule_out(span, "no recipe reads this value");
        }
    }
}

struct Reader<'a, 'c> {
    context: &'a mut Context<'c>,
    makefile: Makefile,
    /// Those read so far, the unit first.
    files: Vec<String>,
    may_launch: bool,
    /// Whether it includes a file that is not there, whose recipes may read any variable.
    lacks_include: bool,
}

impl Reader<'_, '_> {
    fn load(&mut self, source: &Source, depth: usize) {
        self.may_launch |= commands::may_launch(&source.text);
        let mut parser = Parser::new(source);
        while let Some(included) = parser.read_to_include(&mut self.makefile) {
            let mut expander = Expander::new(&self.makefile, &self.files[0]);
            let names = expander.text(&included).split().words(0);
            report_limit(self.context, expander.expansions);
            if depth >= MAX_INCLUDE_DEPTH {
                self.context.unreadable(
                    included.origin.span,
                    format!("its includes nest past the limit of {MAX_INCLUDE_DEPTH} levels"),
                );
                continue;
            }
            let folder = path::parent(&self.files[0]).to_owned();
            self.lacks_include |= names.iter().any(|name| name.value().is_none());
            for name in names.iter().filter_map(|name| resolve(name.value()?, &folder)) {
                self.matching(&name).iter().for_each(|file| self.include(file, depth));
            }
        }
    }

    /// The files that a name stands for, which may have one `*` in its last part.
    fn matching(&self, name: &str) -> Vec<String> {
        let Some((start, end)) = path::file_name(name).split_once('*') else {
            return vec![name.to_owned()];
        };
        let entries = self.context.repo.list(path::parent(name));
        let fits = entries
            .iter()
            .filter(|entry| entry.name.starts_with(start) && entry.name.ends_with(end));
        fits.map(|entry| path::join(path::parent(name), &entry.name)).collect()
    }

    /// What an include that is not there would have set stays unknown.
    fn include(&mut self, file: &str, depth: usize) {
        let is_missing = !self.context.repo.is_file(file);
        self.lacks_include |= is_missing;
        if is_missing || self.files.iter().any(|read| read == file) {
            return;
        }
        self.files.push(file.to_owned());
        if let Some(source) = self.context.open(file) {
            self.context.absorb(file);
            self.load(&source, depth + 1);
        }
    }
}
