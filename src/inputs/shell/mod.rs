pub const UNIT: super::UnitInput = super::UnitInput { claim: |_, _| None, read: |_, _| {} };

/// Where a script runs.
pub struct Surroundings<'a> {
    /// The repository path of its working folder, which `$PWD` names.
    pub folder: &'a str,
    /// Variables that are set before it starts.
    pub variables: &'a [(String, crate::model::Text)],
    /// Names a workload where neither `--name` nor the image can.
    pub fallback_name: &'a str,
}

/// The containers that a script starts, not yet added. Cheap for a script that names no engine.
pub fn workloads(
    _: &mut super::Context,
    _script: &crate::model::Text,
    _: &Surroundings,
) -> Vec<crate::model::Workload> {
    Vec::new()
}

/// The same for one command given as words, such as `["sh", "-c", "docker run …"]`.
pub fn argv_workloads(
    context: &mut super::Context,
    words: &[super::engine::Word],
    surroundings: &Surroundings,
) -> Vec<crate::model::Workload> {
    let launch = super::engine::Launch { folder: surroundings.folder, fallback_name: surroundings.fallback_name };
    super::engine::command(context, words, &launch).into_iter().collect()
}
