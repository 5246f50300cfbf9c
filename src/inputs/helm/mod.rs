//! Helm charts, rendered in-process: with their defaults, with each variant, and with switches
//! turned on.

mod builtins;
mod chart;
mod chart_files;
mod files;
mod instances;
mod manifests;
mod overrides;
mod packed;
mod render;
mod selection;
mod switches;

use std::rc::Rc;

use self::chart::Chart;
use self::files::Files;
use self::render::{Renderer, Wanted};
use crate::decode::{Context, chart_layout};
use crate::eval::template::Value;
use crate::inputs::UnitInput;
use crate::model::{Reading, Workload};
use crate::syntax::Node;

pub const UNIT: UnitInput = UnitInput { claim: chart_layout::claim, read };

const RELEASE_NAME: &str = "release-name";

/// The containers, not yet added, of the chart in `folder` under `values`, of which the last wins.
pub fn release_workloads(
    context: &mut Context,
    folder: &str,
    release: &str,
    values: &[&Node],
) -> Vec<Workload> {
    let files = Files::new(context.repo);
    let layers: Vec<Value> = values.iter().map(|node| Value::from_node(node)).collect();
    let render = |chart: Rc<Chart>| {
        let mut rendering = Renderer::new(&files, chart, release).render(
            context,
            &overrides::merged(&layers),
            Wanted::All,
        );
        context.found.declarations.append(&mut rendering.declarations);
        rendering.workloads
    };
    let workloads = Chart::load(&files, folder).map(render).unwrap_or_default();
    files.report_to(context);
    workloads
}

fn read(context: &mut Context, folder: &str) {
    let files = Files::new(context.repo);
    context.note_read("Helm chart", folder);
    match Chart::load(&files, folder) {
        Some(chart) if chart.is_library => drop(chart.templates(&files)),
        Some(chart) => read_chart(context, &files, chart),
        None => {}
    }
    files.report_to(context);
}

fn read_chart(context: &mut Context, files: &Files, chart: Rc<Chart>) {
    let options = context.options;
    options.values.iter().for_each(|path| context.absorb(path));
    let given = overrides::from_options(files, options);
    let variants = chart_layout::variants(context.repo, &chart.folder, options.include_tests);
    let mut renderer = Renderer::new(files, chart, RELEASE_NAME);

    let mut default = renderer.render(context, &given, Wanted::AllAndSwitches);
    let dormant = switches::explore(context, &mut renderer, &given, &default);
    context.found.declarations.append(&mut default.declarations);
    default.workloads.into_iter().for_each(|workload| context.add(workload));
    for variant in variants.iter().filter(|variant| !options.values.contains(variant)) {
        let Some(values) = files.values(variant) else {
            continue;
        };
        for workload in renderer
            .render(context, &overrides::merged(&[values, given.clone()]), Wanted::All)
            .workloads
        {
            context.add(Workload { reading: Reading::Variant(variant.clone()), ..workload });
        }
    }
    dormant.into_iter().for_each(|workload| context.add(workload));
}
