pub const UNIT: super::UnitInput = super::UnitInput { claim: |_, _| None, read: |_, _| {} };
