//! A kit that is named but cannot be read. It is a part that holds only its reference and the
//! values given to it.

use crate::model::kit::{Access, AccessKind, Constraint, Kit, KitArgument, KitKind};
use crate::model::{Origin, Text};

pub fn unread_part(reference: &str, origin: &Origin, given: &[(String, Text)]) -> Kit {
    let mut part = Kit::new(KitKind::Mixin, None);
    part.grant(AccessKind::Include, reference, origin);
    part.arguments.extend(given.iter().map(|(name, value)| KitArgument {
        name: name.clone(),
        constraint: Constraint::None,
        given: Some(value.clone()),
        is_fixed: false,
        feeds_authority: true,
        origin: value.origin.clone(),
    }));
    part
}

/// The reference that a part stands for, if it was not read. A mixin that was read has a
/// generation.
pub fn unread_reference(part: &Kit) -> Option<&Access> {
    part.accesses.first().filter(|_| part.kind == KitKind::Mixin && part.generation.is_none())
}
