//! Finds the objects that a patch or a replacement is meant for, and applies it.

use super::build::{Builder, COMPARISON_BYTES};
use super::json_patch::{self, Missing};
use super::resource::{Resource, Target};
use super::strategic;
use super::transform::{field_at, set_field, set_fields};
use crate::model::{Text, path};
use crate::syntax::{Node, Value, yaml};

/// A copy stays in memory and can be copied again, so it weighs more than text that is parsed.
const COPY_WEIGHT: usize = 16;

impl Builder<'_, '_> {
    /// `entry` is a path, a patch written in place, or a map with either and perhaps a target.
    pub fn patch(&mut self, folder: &str, entry: &Node, resources: &mut Vec<Resource>) {
        let inline = entry
            .text_at("patch")
            .or_else(|| entry.text_at("jsonOp"))
            .or(entry.text().filter(|text| text.as_str().contains(['\n', '{'])));
        let file = entry.text_at("path").or(entry.text()).filter(|_| inline.is_none());
        let mut documents = file.map(|file| self.documents(folder, file)).unwrap_or_default();
        if let Some(parsed) = inline.map(yaml::parse) {
            parsed.error.iter().for_each(|error| self.context.syntax_error(error));
            documents = parsed.documents;
        }
        let selector = entry.get("target");
        let target = selector.map(Target::new);
        let mut is_file_used = false;
        for patch in &documents {
            let place = patch.origin().span;
            if !self.spend_on_search(resources, place) {
                return;
            }
            let is_meant = |resource: &Resource| {
                target
                    .as_ref()
                    .map_or_else(|| resource.is_named_by(patch), |target| target.selects(resource))
            };
            let mut is_used = false;
            resources.retain_mut(|resource| {
                let applies = is_meant(resource) && self.spend(patch.size(), place);
                is_used |= applies;
                !applies || self.apply(patch, resource, Missing::Fails)
            });
            // What it grants to an object that cannot be read is still a grant.
            if !is_used && self.lacks_objects {
                let mut stand_in = stand_in(selector, patch);
                if self.apply(patch, &mut stand_in, Missing::IsMade) {
                    resources.push(stand_in);
                }
                is_used = true;
            }
            is_file_used |= is_used;
        }
        if let Some(file) = file.filter(|_| is_file_used) {
            self.absorb_file(folder, &path::join(folder, file.as_str()), &documents);
        }
    }

    /// False if the patch deletes the object.
    fn apply(&mut self, patch: &Node, resource: &mut Resource, missing: Missing) -> bool {
        if patch.is_map() {
            return strategic::apply(resource, patch);
        }
        for operation in patch.items() {
            let copied = json_patch::copied_size(&mut resource.object, operation);
            if !self.spend(copied * COPY_WEIGHT, operation.origin().span) {
                break;
            }
            if json_patch::apply(&mut resource.object, operation, missing).is_none()
                && missing == Missing::Fails
            {
                let message = format!(
                    "This operation does not fit `{}`, so its effect cannot be known",
                    resource.names[0]
                );
                self.context.unresolved(operation.origin().clone(), message);
            }
        }
        let renamed = resource.object.at(&["metadata", "name"]).and_then(Node::as_str);
        resource.names.extend(
            renamed
                .filter(|name| !resource.names.iter().any(|known| known == name))
                .map(str::to_owned),
        );
        true
    }

    /// Copies one object's field into others. `entry` is a replacement, or names a file of them.
    pub fn replace(&mut self, folder: &str, entry: &Node, resources: &mut [Resource]) {
        let documents =
            entry.text_at("path").map(|file| self.documents(folder, file)).unwrap_or_default();
        for replacement in documents
            .iter()
            .chain([entry])
            .flat_map(|node| std::iter::once(node).chain(node.items()))
        {
            let Some(value) = replacement_value(replacement, resources) else {
                continue;
            };
            for target in replacement.items_at("targets") {
                let Some(selected) = target.get("select").map(Target::new) else {
                    continue;
                };
                let rejected: Vec<Target> = target.items_at("reject").map(Target::new).collect();
                let fields: Vec<&Text> =
                    target.items_at("fieldPaths").filter_map(Node::text).collect();
                for resource in resources.iter_mut() {
                    let is_meant = selected.selects(resource)
                        && !rejected.iter().any(|other| other.selects(resource));
                    let cost = if is_meant {
                        fields.len() * value.size() * COPY_WEIGHT
                    } else {
                        COMPARISON_BYTES
                    };
                    if self.spend(cost, target.origin().span) && is_meant {
                        fields.iter().for_each(|field| {
                            set_fields(&mut resource.object, field, &value, target.get("options"))
                        });
                    }
                }
            }
        }
    }
}

/// Nothing if the source is a remote object, or one that a plugin makes.
fn replacement_value(replacement: &Node, resources: &[Resource]) -> Option<Node> {
    let Some(source) = replacement.get("source") else {
        return replacement.get("sourceValue").cloned();
    };
    let target = Target::new(source);
    let resource = resources.iter().find(|resource| target.selects(resource))?;
    let mut value = field_at(
        &resource.object,
        source.str_at("fieldPath").unwrap_or("metadata.name"),
        source.get("options"),
    )?;
    value.change_origins(&mut |origin| {
        origin.add_source(source.origin(), "copied by this replacement")
    });
    Some(value)
}

/// An empty object of the kind and name that a patch is meant for.
fn stand_in(selector: Option<&Node>, patch: &Node) -> Resource {
    let origin = patch.origin();
    let mut object = Node::from(Value::Map(Vec::new(), origin.clone()));
    let given = |key, written: &[&str]| {
        selector.and_then(|selector| selector.get(key)).or_else(|| patch.at(written)).cloned()
    };
    let or = |value: Option<Node>, fallback| {
        value.unwrap_or_else(|| Text::known(fallback, origin.clone()).into())
    };
    set_field(&mut object, &["apiVersion"], or(patch.get("apiVersion").cloned(), "v1"));
    set_field(&mut object, &["kind"], or(given("kind", &["kind"]), "Object"));
    set_field(&mut object, &["metadata", "name"], or(given("name", &["metadata", "name"]), "any"));
    Resource::new(object)
}
