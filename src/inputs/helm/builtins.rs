//! What Helm gives a template besides values: helpers, `.Chart`, `.Release`, `.Capabilities` and
//! `.Files`.

use std::collections::HashMap;

use super::chart::TemplateFile;
use super::chart_files::{ChartFiles, MATCHED_FILES, call_on_matched};
use super::files::Files;
use super::instances::Instance;
use crate::eval::template::{Data, Definition, DependsOn, Environment, Meter, Object, Value};
use crate::model::path;
use crate::syntax::Node;

const KUBERNETES_VERSION: (&str, &str, &str) = ("v1.36.0", "1", "36");
const HELM_VERSION: &str = "v4.2.0";
/// What `helm template` takes a cluster to serve.
const API_VERSIONS: &str = "
    admissionregistration.k8s.io/v1 admissionregistration.k8s.io/v1alpha1 admissionregistration.k8s.io/v1beta1
    apiextensions.k8s.io/v1 apiextensions.k8s.io/v1beta1 apps/v1 apps/v1beta1 apps/v1beta2 authentication.k8s.io/v1
    authentication.k8s.io/v1alpha1 authentication.k8s.io/v1beta1 authorization.k8s.io/v1
    authorization.k8s.io/v1beta1 autoscaling/v1 autoscaling/v2 batch/v1 batch/v1beta1 certificates.k8s.io/v1
    certificates.k8s.io/v1alpha1 certificates.k8s.io/v1beta1 coordination.k8s.io/v1 coordination.k8s.io/v1alpha2
    coordination.k8s.io/v1beta1 discovery.k8s.io/v1 discovery.k8s.io/v1beta1 events.k8s.io/v1 events.k8s.io/v1beta1
    extensions/v1beta1 flowcontrol.apiserver.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1beta1
    flowcontrol.apiserver.k8s.io/v1beta2 flowcontrol.apiserver.k8s.io/v1beta3 internal.apiserver.k8s.io/v1alpha1
    networking.k8s.io/v1 networking.k8s.io/v1beta1 node.k8s.io/v1 node.k8s.io/v1alpha1 node.k8s.io/v1beta1 policy/v1
    policy/v1beta1 rbac.authorization.k8s.io/v1 rbac.authorization.k8s.io/v1alpha1 rbac.authorization.k8s.io/v1beta1
    resource.k8s.io/v1 resource.k8s.io/v1alpha3 resource.k8s.io/v1beta1 resource.k8s.io/v1beta2 scheduling.k8s.io/v1
    scheduling.k8s.io/v1alpha2 scheduling.k8s.io/v1beta1 storage.k8s.io/v1 storage.k8s.io/v1alpha1
    storage.k8s.io/v1beta1 storagemigration.k8s.io/v1beta1 v1";

/// Where a switch of `.Release` stands among those of the values.
const RELEASE_KEY: &str = ".Release";

/// The kinds of object. A chart's files have its index among the instances as their state.
const CHART_FILES: &str = "ChartFiles";
const VERSION_SET: &str = "VersionSet";
const KUBE_VERSION: &str = "KubeVersion";

/// The helpers and files of every enabled chart.
pub struct Library<'a> {
    files: &'a Files<'a>,
    instances: &'a [Instance],
    definitions: HashMap<&'a str, Definition>,
}

/// A template in one instance.
pub struct Placed<'a> {
    pub instance: usize,
    /// What Helm calls it, such as `parent/charts/alias/templates/pod.yaml`.
    pub path: String,
    pub file: &'a TemplateFile,
}

/// Every template in Helm's order, deepest first and then backwards by name, so that a parent has
/// the last word.
pub fn templates<'a>(files: &Files, instances: &'a [Instance]) -> Vec<Placed<'a>> {
    let place = |(index, instance): (usize, &'a Instance)| {
        let placed = move |file: &'a TemplateFile| Placed {
            instance: index,
            path: format!("{}/{}", instance.path, file.name),
            file,
        };
        instance.chart.templates(files).iter().map(placed)
    };
    let mut templates: Vec<Placed> = instances.iter().enumerate().flat_map(place).collect();
    let depth = |placed: &Placed| memchr::memchr_iter(b'/', placed.path.as_bytes()).count();
    templates.sort_by(|left, right| (depth(right), &right.path).cmp(&(depth(left), &left.path)));
    templates
}

impl<'a> Library<'a> {
    pub fn new(files: &'a Files<'a>, instances: &'a [Instance], templates: &[Placed<'a>]) -> Self {
        let mut definitions = HashMap::new();
        let parsed = templates.iter().filter_map(|placed| placed.file.parsed.as_ref());
        for (name, definition, is_blank) in parsed.flat_map(|template| template.definitions()) {
            if !is_blank || !definitions.contains_key(name.as_str()) {
                definitions.insert(name.as_str(), definition);
            }
        }
        Self { files, instances, definitions }
    }

    /// In alphabetical order.
    pub fn helper_names(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.definitions.keys().copied().collect();
        names.sort_unstable();
        names
    }
}

impl Environment for Library<'_> {
    fn definition(&self, name: &str) -> Option<Definition> {
        let whole_file = |instance: &Instance| {
            let inner = name.strip_prefix(&instance.path)?.strip_prefix('/')?;
            let file =
                instance.chart.templates(self.files).iter().find(|file| file.name == inner)?;
            let parse = || {
                self.files.template_if(&path::join(&instance.chart.folder, inner), false, |_| true)
            };
            Some(Definition::whole(&file.parsed.clone().or_else(parse)?))
        };
        self.definitions.get(name).cloned().or_else(|| self.instances.iter().find_map(whole_file))
    }

    fn call_method(
        &self,
        object: &Object,
        method: &str,
        arguments: &[Value],
        meter: &Meter,
    ) -> Option<Value> {
        let argument = arguments
            .first()
            .filter(|argument| !argument.has_unknown_text())
            .and_then(Value::as_str);
        let (version, major, minor) = KUBERNETES_VERSION;
        match (object.kind, method) {
            (VERSION_SET, "Has") => {
                Some(API_VERSIONS.split_whitespace().any(|known| Some(known) == argument).into())
            }
            (KUBE_VERSION, "Version" | "GitVersion" | "String") => Some(version.into()),
            (KUBE_VERSION, "Major") => Some(major.into()),
            (KUBE_VERSION, "Minor") => Some(minor.into()),
            (MATCHED_FILES, _) => {
                call_on_matched(&object.state, method, argument.unwrap_or_default(), meter)
            }
            (CHART_FILES, _) => {
                let Data::Int(index) = object.state.data else {
                    return None;
                };
                let chart = &self.instances.get(usize::try_from(index).ok()?)?.chart;
                ChartFiles { files: self.files, chart, meter }.call(method, argument?)
            }
            _ => None,
        }
    }
}

/// Whether a switch asks for the chart as `helm upgrade` renders it.
pub fn is_upgrade(given: &Value) -> bool {
    given.get(RELEASE_KEY).is_some()
}

/// The `.` of each instance's templates.
pub fn contexts(instances: &[Instance], release_name: &str, is_upgrade: bool) -> Vec<Value> {
    let switch = |field: &'static str, is_on: bool| {
        let dependency = if is_upgrade {
            DependsOn::None
        } else {
            DependsOn::at(&[RELEASE_KEY.into(), field.into()])
        };
        (field, Value::from(is_on).with_dependency(dependency))
    };
    let release = Value::map([
        ("Name", release_name.into()),
        ("Namespace", "default".into()),
        ("Service", "Helm".into()),
        ("Revision", 1i64.into()),
        switch("IsInstall", !is_upgrade),
        switch("IsUpgrade", is_upgrade),
    ]);
    let capabilities = Value::map([
        ("KubeVersion", Value::object(KUBE_VERSION, KUBERNETES_VERSION.0.into())),
        (
            "APIVersions",
            Value::object(
                VERSION_SET,
                Value::list(API_VERSIONS.split_whitespace().map(Value::from)),
            ),
        ),
        ("HelmVersion", Value::map([("Version", HELM_VERSION.into())])),
    ]);
    let mut contexts: Vec<Value> = Vec::new();
    for (index, instance) in instances.iter().enumerate() {
        let chart = super::overrides::copy(&instance.chart.manifest);
        chart.insert("Name", instance.name.as_str().into());
        chart.insert("IsRoot", instance.parent.is_none().into());
        let context = Value::map([
            ("Values", instance.values.clone()),
            ("Chart", chart),
            ("Release", release.clone()),
            ("Capabilities", capabilities.clone()),
            ("Files", Value::object(CHART_FILES, index.into())),
            ("Subcharts", Value::empty_map()),
        ]);
        if let Some(siblings) =
            instance.parent.and_then(|parent| contexts.get(parent)?.get("Subcharts"))
        {
            siblings.insert(&instance.name, context.clone());
        }
        contexts.push(context);
    }
    contexts
}

/// A manifest as Go's struct: fields start with a capital, and scalars stay strings.
/// Nothing has a place, since no finding is cured by renaming the chart.
pub fn chart_fields(manifest: &Node) -> Value {
    let fields = fields_of(manifest, true);
    for name in [
        "Version",
        "AppVersion",
        "Description",
        "Type",
        "Home",
        "Icon",
        "KubeVersion",
        "APIVersion",
    ] {
        fields.insert(name, fields.get(name).filter(Value::is_truthy).unwrap_or_else(|| "".into()));
    }
    fields
}

fn fields_of(node: &Node, is_struct: bool) -> Value {
    let field = |key: &str| match key {
        _ if !is_struct => key.to_owned(),
        "apiVersion" => "APIVersion".to_owned(),
        "url" => "URL".to_owned(),
        _ => key[..key.ceil_char_boundary(1)].to_uppercase() + &key[key.ceil_char_boundary(1)..],
    };
    if node.is_map() {
        let entries = node.entries().iter().map(|entry| (entry.key.as_str(), &entry.value));
        return Value::map(
            entries.map(|(key, value)| (field(key), fields_of(value, key != "annotations"))),
        );
    }
    if node.is_list() {
        return Value::list(node.items().iter().map(|item| fields_of(item, true)));
    }
    node.as_str().map(Value::from).unwrap_or_default()
}
