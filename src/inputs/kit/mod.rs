pub const UNIT: super::UnitInput = super::UnitInput { claim: |_, _| None, read: |_, _| {} };
pub const DOCUMENTS: &[super::DocumentInput] = &[];

/// Reads a command line whose program is `sbx`.
pub(super) fn sbx_command(
    _: &mut super::Context,
    _words: &[super::engine::Word],
    _: &super::engine::Launch,
) -> Vec<crate::model::Workload> {
    Vec::new()
}
