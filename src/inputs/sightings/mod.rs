//! Works back from the grants: finds text with a grant's shape in any file that runs or configures
//! something, whether or not a reader knows its kind.
//!
//! Here, a sighting's scope may show it harmless. The link step drops those that a reader traced.

mod agents;
mod clause;
mod collector;
mod commands;
mod files;
mod mounts;
mod options;
mod scope;
mod values;
mod variables;
mod walk;

use collector::Collector;
use scope::Scope;
use walk::Walker;

use crate::decode::{Context, chart_layout};
use crate::inputs::documents::is_document;
use crate::knowledge::sdks::Language;
use crate::knowledge::{prefilter, trees};
use crate::syntax::token_tree;

pub fn read(context: &mut Context, file: &str) {
    // Rendering a chart accounts for all of its values and templates.
    let is_chart_part = || {
        (is_document(file) || file.ends_with(".tpl"))
            && chart_layout::claim(context.repo, file).is_some()
    };
    if context.found.has_decoded(context.repo, file) || is_chart_part() {
        return;
    }
    let is_test = trees::is_test(file) && !context.wants_test(file);
    let may_be_imported = Language::of(file).is_some() && !trees::is_surely_test(file);
    if let Some(reason) = files::exemption(file, !is_test || may_be_imported) {
        return context.pass_over_file(file, format_args!("no sightings sought: {reason}"));
    }

    let mut anchors = Vec::new();
    let opened = context.repo.open_if(file, |text| {
        files::is_of_the_trade(file, text) && {
            anchors = files::anchors(text);
            prefilter::passes(|| !anchors.is_empty())
        }
    });
    let source = match opened {
        Ok(Some(source)) => source,
        Ok(None) => {
            return context.pass_over_file(file, "no sightings: nothing in it has a grant's shape");
        }
        Err(error) => {
            return context.pass_over_file(file, format_args!("no sightings sought: {error}"));
        }
    };

    let style = files::style(file, &source.text);
    let clauses = token_tree::parse(&source.text, 0..source.text.len(), style);
    let mut collector = Collector::new(&source, style, context.found.is_pipeline);
    let anchors = (!prefilter::is_off()).then_some(anchors.as_slice());
    Walker::new(&mut collector, style, anchors).clauses(&clauses, false, &Scope::FILE);
    if !is_test || (!collector.is_empty() && context.is_imported_test(file)) {
        collector.finish(context);
    }
}
