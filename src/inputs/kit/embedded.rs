//! Descriptors inside other files: a Dockerfile's comment, or an OCI manifest's annotation.

use std::collections::HashSet;

use super::arguments::Given;
use super::{Holder, Reader, recognise, tables};

use crate::model::{Text, Workload, Written};
use crate::repo::Source;
use crate::syntax::{Node, json};

const COMMENT_START: &str = "# kit:";
const V2_ARTIFACT: &str = "application/vnd.docker.sandbox.kit.v2";

impl Reader<'_, '_> {
    pub(super) fn dockerfile(&mut self, source: &Source, given: &[Given]) -> Option<Workload> {
        let comment = kit_comment(source)?;
        let is_certain =
            recognise::has_frontend(&source.text) || comment.as_str().contains("schemaVersion");
        let document = self.parse(&comment, is_certain).into_iter().find(Node::is_map)?;
        is_certain.then(|| self.descriptor(source, &document, Holder::Dockerfile, given))
    }

    /// An index repeats its manifests' descriptor, so equal ones count once.
    pub(super) fn manifests(
        &mut self,
        source: &Source,
        document: &Node,
        given: &[Given],
    ) -> Vec<Workload> {
        let mut annotations: Vec<&Text> = Vec::new();
        for manifest in
            std::iter::once(document).chain(document.items()).chain(document.items_at("manifests"))
        {
            annotations.extend(
                manifest.at(&["annotations", tables::DESCRIPTOR_ANNOTATION]).and_then(Node::text),
            );
            if let Some(artifact) =
                manifest.text_at("artifactType").filter(|artifact| artifact.as_str() == V2_ARTIFACT)
            {
                let message =
                    "A v2 kit keeps its permissions in a blob that this manifest only points to";
                self.context.unresolved(artifact.origin.clone(), message);
            }
        }
        let mut seen = HashSet::new();
        annotations.retain(|annotation| seen.insert(annotation.as_str()));
        let mut workloads = Vec::new();
        for annotation in annotations {
            // YAML reads nearly all JSON, but not every escape.
            let as_json = json::parse(annotation);
            let documents = if as_json.error.is_none() {
                as_json.documents
            } else {
                self.parse(annotation, true)
            };
            workloads.extend(
                documents
                    .iter()
                    .map(|descriptor| self.descriptor(source, descriptor, Holder::Manifest, given)),
            );
        }
        workloads
    }
}

/// The comment lines that are indented under `# kit:`, without their `#` and that indentation.
fn kit_comment(source: &Source) -> Option<Text> {
    memchr::memmem::find(source.text.as_bytes(), COMMENT_START.as_bytes())?;
    let mut lines = (1..).map_while(|line| source.line_range(line));
    let start = lines.find(|line| source.text[line.clone()].trim_end() == COMMENT_START)?;
    let mut comment = source.text_of(start).slice(0..0);
    for line in lines {
        match &source.text[line.clone()] {
            written if written.trim_end() == "#" => {}
            written if written.starts_with("#   ") => {
                comment.push(&source.text_of(line.start + 4..line.end))
            }
            _ => break,
        }
        comment.push(&Text::known("\n", source.span(line.end..line.end + 1)));
    }
    Some(comment)
}
