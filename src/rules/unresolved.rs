//! What a container is handed that cannot be known from the files.

use super::Hit;
use crate::knowledge::engines;
use crate::model::{Container, Hidden, Setting, Text};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    for gap in &workload.gaps {
        let (what, tier) = match gap.hides {
            Hidden::Options => ("options", ""),
            Hidden::Mounts => ("mounts", ""),
            Hidden::Environment => ("variables", "environment"),
            Hidden::Network => ("its network", "network"),
            Hidden::Setting(name) => (name, ""),
        };
        let message =
            format!("It takes {what} from `{}`, which cannot be known from the files", gap.written);
        hits.push(Hit::new(&gap.origin, message).about(gap.written.as_str()).tier(tier));
    }
    let addresses =
        workload.environment.iter().filter(|variable| engines::is_address_name(&variable.name));
    // With a socket mounted, that is what the address names, and it is reported already.
    for variable in addresses.filter(|variable| variable.text().is_none_or(Text::is_wholly_unknown))
    {
        let message =
            format!("Which engine `{}` points at cannot be known from the files", variable.name);
        hits.extend(
            (!engines::has_socket(workload))
                .then(|| Hit::new(&variable.origin, message).about(variable.name.as_str())),
        );
    }
    if let Setting::Unknown(origin) = &workload.privileged {
        hits.push(
            Hit::new(origin, "Whether it is privileged cannot be known from the files")
                .about("privileged"),
        );
    }
}
