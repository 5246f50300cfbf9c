//! A chart as its files describe it. Values, templates and borrowed charts are read on first use.

use std::cell::OnceCell;
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::files::Files;
use super::selection;
use crate::decode::chart_layout;
use crate::eval::template::{Template, Value};
use crate::model::{Origin, Text, path};
use crate::repo::Entry;
use crate::syntax::Node;

/// A chart and everything that it depends on, with each alias counted.
pub const MAX_CHARTS: usize = 500;

pub struct Chart {
    pub folder: String,
    pub name: Text,
    pub manifest: Value,
    pub is_library: bool,
    pub dependencies: Vec<Dependency>,
    ignored: Ignored,
    defaults: OnceCell<Value>,
    templates: OnceCell<Vec<TemplateFile>>,
}

pub struct Dependency {
    /// Its alias, or else its name.
    pub key: String,
    pub origin: Origin,
    /// Its entry in the manifest. An unlisted subchart has none.
    pub entry: Option<Node>,
    pub vendored: Option<Rc<Chart>>,
    borrowed: OnceCell<Option<Rc<Chart>>>,
}

pub struct TemplateFile {
    /// Its path from the chart's folder.
    pub name: String,
    /// Present if it defines something or is to be rendered.
    pub parsed: Option<Rc<Template>>,
    pub usage: Usage,
    pub makes_config_map: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// Only defines helpers, or notes for the user.
    Partial,
    /// By its own text, it makes nothing that matters.
    Inert,
    Rendered,
}

/// The outermost chart's `.helmignore`, and the way from there to one chart.
#[derive(Clone, Default)]
struct Ignored {
    rules: Option<Rc<Gitignore>>,
    prefix: String,
}

impl Chart {
    pub fn load(files: &Files, folder: &str) -> Option<Rc<Self>> {
        Self::load_under(files, folder, Ignored::load(files, folder))
    }

    pub fn defaults(&self, files: &Files) -> &Value {
        self.defaults.get_or_init(|| {
            let path = chart_layout::values_among(&files.list(&self.folder))
                .map(|name| path::join(&self.folder, name));
            path.and_then(|path| files.values(&path)).unwrap_or_else(Value::empty_map)
        })
    }

    pub fn templates(&self, files: &Files) -> &[TemplateFile] {
        self.templates.get_or_init(|| {
            let file = |name: String| {
                let is_partial = self.is_library
                    || path::file_name(&name).starts_with('_')
                    || name.ends_with("NOTES.txt");
                let (mut usage, mut makes_config_map) = (Usage::Partial, false);
                let parsed =
                    files.template_if(&path::join(&self.folder, &name), self.is_library, |text| {
                        if !is_partial {
                            usage = if selection::may_matter(text) {
                                Usage::Rendered
                            } else {
                                Usage::Inert
                            };
                            makes_config_map = selection::is_config_map(text);
                        }
                        usage == Usage::Rendered || selection::may_define(text)
                    });
                TemplateFile { name, parsed, usage, makes_config_map }
            };
            self.files_in(files, "templates").into_iter().map(file).collect()
        })
    }

    /// The paths, from the chart's folder, of what Helm would load below one of its subfolders.
    pub fn files_in(&self, files: &Files, subfolder: &str) -> Vec<String> {
        let entries = files.list(&self.folder);
        let walk = |subfolder| {
            files.walk(&self.folder, subfolder, &|name, is_folder| self.keeps(name, is_folder))
        };
        chart_layout::named(&entries, &[subfolder]).map(walk).unwrap_or_default()
    }

    pub fn keeps(&self, name: &str, is_folder: bool) -> bool {
        let is_hidden_template =
            path::parent(name) == "templates" && path::file_name(name).starts_with('.');
        let path = || path::join(&self.ignored.prefix, name);
        !(is_hidden_template
            || self
                .ignored
                .rules
                .as_ref()
                .is_some_and(|rules| rules.matched(path(), is_folder).is_ignore()))
    }

    fn load_under(files: &Files, folder: &str, ignored: Ignored) -> Option<Rc<Self>> {
        let entries = files.list(folder);
        let (documents, start) =
            files.documents(&path::join(folder, chart_layout::manifest_among(&entries)?))?;
        files.charts.set(files.charts.get() + 1);
        if files.charts.get() > MAX_CHARTS {
            files.unreadable(start, too_many_charts());
            return None;
        }
        let manifest = documents.first();
        let name = manifest.and_then(|manifest| manifest.entry("name")?.text());
        let mut chart = Self {
            folder: folder.to_owned(),
            name: name.unwrap_or_else(|| Text::known(path::file_name(folder), start)),
            manifest: manifest.map_or_else(Value::empty_map, super::builtins::chart_fields),
            is_library: manifest.and_then(|manifest| manifest.str_at("type")) == Some("library"),
            dependencies: Vec::new(),
            ignored,
            defaults: OnceCell::new(),
            templates: OnceCell::new(),
        };
        let requirements = chart_layout::named(&entries, &["requirements.yaml"]);
        let requirements = requirements.and_then(|name| files.documents(&path::join(folder, name)));
        let manifests =
            manifest.into_iter().chain(requirements.iter().flat_map(|(documents, _)| documents));
        let listed: Vec<&Node> =
            manifests.flat_map(|manifest| manifest.items_at("dependencies")).collect();
        chart.dependencies = dependencies(&listed, &chart.subcharts(files, &listed));
        Some(Rc::new(chart))
    }

    /// The charts in `charts/`. A folder comes before an archive, which may be an older copy of it.
    fn subcharts(&self, files: &Files, listed: &[&Node]) -> Vec<Rc<Self>> {
        let entries = files.list(&path::join(&self.folder, "charts"));
        let (folders, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_folder);
        let archives = others.into_iter().filter(|entry| chart_layout::is_archive(&entry.name));
        let load = |entry: &Entry| {
            let inner = format!("charts/{}", entry.name);
            let folder = path::join(&self.folder, &inner);
            if entry.is_folder {
                let ignored = Ignored {
                    prefix: path::join(&self.ignored.prefix, &inner),
                    ..self.ignored.clone()
                };
                return Self::load_under(files, &folder, ignored);
            }
            let names = listed.iter().filter_map(|dependency| dependency.entry("name")?.text());
            let declared =
                names.filter(|name| entry.name.starts_with(name.as_str())).max_by_key(Text::len);
            let is_unpacked =
                files.unpack(&folder, declared.as_ref().unwrap_or(&self.name).origin.span);
            is_unpacked.then(|| Self::load_under(files, &folder, Ignored::default()))?
        };
        folders
            .into_iter()
            .chain(archives)
            .filter(|entry| chart_layout::is_subchart_name(&entry.name))
            .filter_map(load)
            .collect()
    }
}

pub fn too_many_charts() -> String {
    format!("the chart has more than the limit of {MAX_CHARTS} subcharts")
}

fn dependencies(listed: &[&Node], subcharts: &[Rc<Chart>]) -> Vec<Dependency> {
    let dependency = |key: &str,
                      origin: &Origin,
                      entry: Option<&Node>,
                      vendored: Option<&Rc<Chart>>| Dependency {
        key: key.to_owned(),
        origin: origin.clone(),
        entry: entry.cloned(),
        vendored: vendored.cloned(),
        borrowed: OnceCell::new(),
    };
    let declared = listed.iter().filter_map(|entry| {
        let name = entry.entry("name")?.text()?;
        let named = || subcharts.iter().filter(|subchart| subchart.name.as_str() == name.as_str());
        let has_version = |subchart: &&Rc<Chart>| {
            subchart
                .manifest
                .get("Version")
                .is_some_and(|version| version.as_str() == entry.str_at("version"))
        };
        let vendored = named().find(has_version).or_else(|| named().next());
        Some(dependency(
            entry.str_at("alias").unwrap_or(name.as_str()),
            &name.origin,
            Some(entry),
            vendored,
        ))
    });
    let is_listed = |subchart: &Chart| {
        listed.iter().any(|entry| entry.str_at("name") == Some(subchart.name.as_str()))
    };
    let unlisted = subcharts.iter().filter(|subchart| !is_listed(subchart));
    let unlisted = unlisted.map(|subchart| {
        dependency(subchart.name.as_str(), &subchart.name.origin, None, Some(subchart))
    });
    declared.chain(unlisted).collect()
}

impl Dependency {
    /// The chart in `charts/`, or else one from elsewhere in the repository that is none of
    /// `outer`.
    pub fn chart(&self, files: &Files, outer: &[Rc<Chart>]) -> Option<Rc<Chart>> {
        let borrow = || {
            let (entry, parent) = (self.entry.as_ref()?, &outer.last()?.folder);
            let is_outer = |folder: &str| outer.iter().any(|chart| chart.folder == folder);
            let local =
                entry.str_at("repository").and_then(|address| address.strip_prefix("file://"));
            let local = local.map(|reference| path::join(parent, reference));
            let local = local
                .filter(|folder| !is_outer(folder) && chart_layout::is_chart(files.repo, folder));
            let named = || {
                chart_layout::find_chart_except(
                    files.repo,
                    entry.str_at("name")?,
                    parent,
                    &is_outer,
                )
            };
            Chart::load(files, &local.or_else(named)?)
        };
        self.vendored.clone().or_else(|| self.borrowed.get_or_init(borrow).clone())
    }
}

impl Ignored {
    fn load(files: &Files, folder: &str) -> Self {
        let read = || {
            let source = files.try_open_if(&path::join(folder, ".helmignore"), |_| true).ok()??;
            let mut rules = GitignoreBuilder::new("");
            // Helm knows no alternation, so a pattern with braces would hide what Helm installs.
            for line in source.text.lines().filter(|line| !line.contains('{')) {
                rules.add_line(None, line.trim()).ok();
            }
            rules.build().ok().map(Rc::new)
        };
        Self { rules: read(), prefix: String::new() }
    }
}
