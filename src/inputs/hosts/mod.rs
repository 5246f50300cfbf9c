pub const UNIT: super::UnitInput = super::UnitInput { claim: |_, _| None, read: |_, _| {} };
pub const DOCUMENTS: &[super::DocumentInput] = &[];
