//! `configMapGenerator`, whose ConfigMaps can fill a container's environment.

use super::build::Builder;
use super::resource::Resource;
use super::transform::set_field;
use crate::model::{Text, path};
use crate::syntax::{Entry, Node, Value, dotenv};

impl Builder<'_, '_> {
    pub fn generate_config_map(
        &mut self,
        folder: &str,
        generator: &Node,
        resources: &mut Vec<Resource>,
    ) {
        let Some(name) = generator.text_at("name") else {
            return;
        };
        let origin = generator.origin();
        let data = Node::from(Value::Map(self.settings(folder, generator), origin.clone()));
        let mut object = Node::from(Value::Map(Vec::new(), origin.clone()));
        set_field(&mut object, &["kind"], Text::known("ConfigMap", origin.clone()).into());
        set_field(&mut object, &["metadata", "name"], name.clone().into());
        if let Some(namespace) = generator.get("namespace") {
            set_field(&mut object, &["metadata", "namespace"], namespace.clone());
        }
        let behavior = generator.str_at("behavior").filter(|behavior| *behavior != "create");
        if behavior.is_some() && !self.spend_on_search(resources, origin.span) {
            return;
        }
        let earlier = behavior
            .and_then(|_| resources.iter_mut().find(|resource| resource.is_named_by(&object)));
        let Some(earlier) = earlier else {
            set_field(&mut object, &["data"], data);
            return resources.push(Resource::new(object));
        };
        match earlier.object.get_mut("data").filter(|_| behavior == Some("merge")) {
            Some(known) => known.merge(data),
            None => set_field(&mut earlier.object, &["data"], data),
        }
    }

    fn settings(&mut self, folder: &str, generator: &Node) -> Vec<Entry> {
        let mut pairs: Vec<(Text, Text)> = Vec::new();
        for file in generator.items_at("envs").chain(generator.get("env")).filter_map(Node::text) {
            let Some(source) =
                self.context.follow(&path::join(folder, file.as_str()), &file.origin)
            else {
                continue;
            };
            if self.spend_on_file(&source, file.origin.span) {
                let assignments = dotenv::parse_plain(&source).assignments.into_iter();
                pairs.extend(
                    assignments.filter_map(|assignment| Some((assignment.name, assignment.value?))),
                );
            }
        }
        pairs.extend(
            generator.items_at("literals").filter_map(|literal| literal.text()?.split_once('=')),
        );
        pairs.into_iter().map(|(key, value)| Entry { key, value: unquoted(value).into() }).collect()
    }
}

fn unquoted(value: Text) -> Text {
    let is_quoted = matches!(value.as_str().as_bytes(), [b'"', .., b'"'] | [b'\'', .., b'\'']);
    if is_quoted { value.slice(1..value.len() - 1) } else { value }
}
