//! What a container is handed that cannot be known from the files.

use super::Hit;
use crate::model::{Container, Hidden, Setting};

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    for gap in &workload.gaps {
        let (what, tier) = match gap.hides {
            Hidden::Options => ("options", ""),
            Hidden::Mounts => ("mounts", ""),
            Hidden::Environment => ("variables", "environment"),
            Hidden::Setting(name) => (name, ""),
        };
        let message = format!("It takes {what} from `{}`, which cannot be known from the files", gap.written);
        hits.push(Hit::new(&gap.origin, message).about(gap.written.as_str()).tier(tier));
    }
    if let Setting::Unknown(origin) = &workload.privileged {
        hits.push(Hit::new(origin, "Whether it is privileged cannot be known from the files").about("privileged"));
    }
}
