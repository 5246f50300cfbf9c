//! A credential in a container's environment.

use super::Hit;
use crate::knowledge::credentials::{Credential, credential};
use crate::model::Container;

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    for variable in &container.workload.environment {
        let name = variable.name.as_str();
        let (tier, message) = match credential(variable) {
            Some(Credential::Literal(_)) => {
                ("", format!("`{name}` holds a credential that is written in the repository"))
            }
            Some(Credential::PassedThrough) => {
                ("passed", format!("`{name}` passes a real credential into the environment"))
            }
            Some(Credential::ModelKey) => (
                "model-key",
                format!("`{name}` passes a model provider's key into the environment"),
            ),
            Some(Credential::Bundle) => {
                ("passed", format!("Every key of {name} is passed into the environment"))
            }
            None => continue,
        };
        hits.push(Hit::new(&variable.origin, message).about(name).tier(tier));
    }
}
