pub const DOCUMENTS: &[super::DocumentInput] = &[];
