//! Plain data that every other layer shares. It depends on nothing else in the crate.

mod budget;
mod container;
mod declaration;
mod finding;
mod host_path;
pub mod kit;
mod mount;
mod origin;
pub mod path;
mod setting;
mod text;
mod workload;

pub use budget::{Budget, Limit};
pub use container::{Container, Evidence};
pub use declaration::{Declaration, EgressPolicy, Selector};
pub use finding::{Finding, Location, Problem, ProblemKind, Related, Restraint, Role, Severity};
pub use host_path::{ANY, HostPath};
pub use mount::{Clearance, Mount, MountKind, Volume};
pub use origin::{Condition, FileId, Origin, Span};
pub use setting::Setting;
pub use text::{Text, Unknown, Written};
pub use workload::{
    ClueKind, Confinement, Dialect, Egress, EnvValue, EnvVar, Gap, Hidden, Namespace, Neighbour,
    Pod, Port, Reading, Shape, Tmpfs, Workload,
};
