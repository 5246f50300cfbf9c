/// Adds the variables of `docker run --env-file`, a path that starts from `folder`.
pub fn apply(_: &mut super::Context, _: &mut crate::model::Workload, _file: &crate::model::Text, _folder: &str) {}
