//! Every rule's page, with the checks that report under it.

use super::*;

macro_rules! rules {
    ($($id:literal => [$($check:path),*],)*) => {
        &[$((include_str!(concat!("../../rules/", $id, ".md")), &[$($check),*]),)*]
    };
}

pub const RULES: &[(&str, &[Check])] = rules! {
    "docker-socket" => [docker_socket::check],
    "engine-api" => [engine_api::check, kit::engine_api],
    "escape-path" => [escape_path::check],
    "privileged" => [privileged::check],
    "host-path" => [host_path::check],
    "host-namespace" => [host_namespace::check],
    "dangerous-capability" => [dangerous_capability::check],
    "unconfined" => [unconfined::check],
    "host-device" => [host_device::check],
    "host-channel" => [kit::host_channel],
    "secret-env" => [secret_env::check, kit::secret_env],
    "credential-scope" => [kit::credential_scope],
    "flag-injection" => [flag_injection::check],
    "exposed-runner" => [exposed_runner::check],
    "missing-read-only" => [missing_protection::read_only],
    "missing-cap-drop" => [missing_protection::cap_drop],
    "missing-no-new-privileges" => [missing_protection::no_new_privileges],
    "root-user" => [root_user::check],
    "missing-limits" => [missing_limits::check],
    "open-egress" => [open_egress::check, kit::open_egress],
    "service-account-token" => [service_account_token::check],
    "unreachable-proxy" => [unreachable_proxy::check],
    "exec-tmpfs" => [exec_tmpfs::check],
    "shared-kernel" => [shared_kernel::check],
    "unpinned-image" => [unpinned_image::check],
    "docker-client" => [docker_client::check],
    "invalid-kit" => [kit::invalid_kit],
    "unresolved" => [unresolved::check],
    "unreadable-input" => [],
    "unused-exception" => [],
};
