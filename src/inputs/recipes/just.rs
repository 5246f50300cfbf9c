//! justfiles, with the files that they import.

use std::sync::Arc;

use super::{add_recipes, report_limit};
use crate::decode::{Context, commands};
use crate::eval::just;
use crate::model::path;
use crate::repo::Source;

pub fn read(context: &mut Context, file: &str) {
    context.note_read("justfile", file);
    let sources = with_imports(context, file);
    let [source, imports @ ..] = sources.as_slice() else {
        return;
    };
    if !sources.iter().any(|source| commands::may_launch(&source.text)) {
        return;
    }

    let (recipes, expansions) = just::recipes(source, imports);
    report_limit(context, expansions);
    add_recipes(context, &recipes);
}

/// The file, then all that it imports. What a missing import would have set stays unknown.
fn with_imports(context: &mut Context, file: &str) -> Vec<Arc<Source>> {
    let is_wanted = |text: &str| commands::may_launch(text) || text.contains("import");
    let mut sources: Vec<_> = context.open_if(file, is_wanted).into_iter().collect();
    let mut next = 0;
    while let Some(source) = sources.get(next).cloned() {
        next += 1;
        let lines = source.text.lines().filter(|line| line.starts_with("import"));
        for name in lines.filter_map(|line| line.split(['"', '\'']).nth(1)) {
            let imported = path::join(path::parent(&source.path), name);
            if context.repo.is_file(&imported) && sources.iter().all(|read| read.path != imported) {
                context.absorb(&imported);
                sources.extend(context.open(&imported));
            }
        }
    }

    sources
}
