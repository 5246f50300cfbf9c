//! `.Files`: what a template may read of its own chart, and nothing else.

use globset::GlobBuilder;

use super::chart::Chart;
use super::files::Files;
use crate::eval::template::{Key, Meter, Traced, Value, base64_of, yaml_of};
use crate::model::path;

/// The kind of object that `Glob` gives. Its state maps names to contents.
pub const MATCHED_FILES: &str = "Files";
/// What Helm loads as something other than a file.
const RESERVED_NAMES: [&str; 5] =
    ["Chart.yaml", "values.yaml", "values.schema.json", "templates", "charts"];
const STEPS_PER_FILE: usize = 200;

pub struct ChartFiles<'a> {
    pub files: &'a Files<'a>,
    pub chart: &'a Chart,
    pub meter: &'a Meter,
}

impl ChartFiles<'_> {
    pub fn call(&self, method: &str, name: &str) -> Option<Value> {
        if method == "Glob" {
            return Some(Value::object(MATCHED_FILES, self.matching(name)?));
        }
        call_on_matched(
            &Value::map(self.read(name).map(|content| (name, content))),
            method,
            name,
            self.meter,
        )
    }

    fn offers(&self, name: &str, is_folder: bool) -> bool {
        let first = name.split('/').next().unwrap_or(name);
        let is_inside = !first.is_empty() && !name.split('/').any(|part| part == "..");
        let is_paid = self.meter.spend(STEPS_PER_FILE).is_ok();
        is_paid
            && is_inside
            && !RESERVED_NAMES.contains(&first)
            && self.chart.keeps(name, is_folder)
    }

    fn read(&self, name: &str) -> Option<Value> {
        let open =
            || self.files.try_open_if(&path::join(&self.chart.folder, name), |_| true).ok()?;
        let source = self.offers(name, false).then(open)??;
        self.meter.spend_text(source.text.len()).ok()?;
        Some(Traced::from(&source.to_text()).into())
    }

    fn matching(&self, pattern: &str) -> Option<Value> {
        self.meter.spend(STEPS_PER_FILE * pattern.len()).ok()?;
        // Helm's `**` crosses folders wherever it stands, and not only as a whole component.
        let flattened = pattern.replace("**", "*");
        let glob =
            GlobBuilder::new(&flattened).literal_separator(flattened == pattern).build().ok()?;
        let matcher = glob.compile_matcher();
        let fixed = path::parent(pattern.split(['*', '?', '[', '{']).next().unwrap_or_default());
        let walk = || {
            self.files
                .walk(&self.chart.folder, fixed, &|name, is_folder| self.offers(name, is_folder))
        };
        let names = if fixed.is_empty() || self.offers(fixed, true) { walk() } else { Vec::new() };
        let matched = names.into_iter().filter(|name| matcher.is_match(name));
        Some(Value::map(matched.filter_map(|name| Some((Key::from(&name), self.read(&name)?)))))
    }
}

/// A method of files that have been read, as a map from names to contents.
pub fn call_on_matched(matched: &Value, method: &str, name: &str, meter: &Meter) -> Option<Value> {
    let content = matched.get(name).unwrap_or_else(|| "".into());
    let listing = |encode: fn(Value) -> Value| {
        let entries = matched.entries().into_iter();
        let entries =
            entries.map(|(name, content)| (Key::from(path::file_name(&name)), encode(content)));
        yaml_of(&Value::map(entries), meter).ok()
    };
    match method {
        "Get" | "GetBytes" => Some(content),
        "Lines" => {
            let lines = content.as_str()?.lines();
            meter.spend(lines.clone().count()).ok()?;
            Some(Value::list(lines.map(Value::from)))
        }
        "AsConfig" => listing(|content| content),
        "AsSecrets" => listing(|content| base64_of(content.as_str().unwrap_or_default()).into()),
        _ => None,
    }
}
