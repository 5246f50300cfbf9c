//! A proxy on the host that the sandbox has no route to.

use super::Hit;
use crate::knowledge::engines;
use crate::model::{Container, Egress, EnvVar};

const PROXY_VARIABLES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

pub fn check(container: &Container, hits: &mut Vec<Hit>) {
    let workload = &container.workload;
    if !matches!(workload.egress.value(), Some(Egress::Internal | Egress::None)) {
        return;
    }
    let mut proxies = workload.environment.iter().filter(|variable| is_proxy_variable(variable));
    let on_host = proxies.find(|variable| {
        variable.text().is_some_and(|url| engines::is_the_host(engines::host_of(url.as_str())))
    });
    hits.extend(on_host.map(|variable| {
        Hit::new(
            &variable.origin,
            format!(
                "`{}` names a proxy on the host, to which its network has no route",
                variable.name
            ),
        )
    }));
}

pub(super) fn is_proxy_variable(variable: &EnvVar) -> bool {
    PROXY_VARIABLES.iter().any(|name| variable.name.eq_ignore_ascii_case(name))
}
