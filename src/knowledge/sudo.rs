//! Where a container's user can become root through `sudo`, and what relies on that.

use std::ops::Range;

use super::find_term;

/// Dev container images, whose user has `sudo` with no password.
const IMAGES: [&str; 2] =
    ["mcr.microsoft.com/devcontainers/", "mcr.microsoft.com/vscode/devcontainers/"];
/// The feature that sets up such a user.
const USER_FEATURE: &str = "devcontainers/features/common-utils";
/// Features whose entry point calls `sudo` when the container's user is not root.
const FEATURES_THAT_USE_IT: [&str; 6] = [
    "/docker-outside-of-docker",
    "/docker-from-docker",
    "/docker-in-docker",
    "/sshd",
    "/desktop-lite",
    "/nix",
];

pub fn is_in_image(image: &str) -> bool {
    IMAGES.iter().any(|start| image.starts_with(start))
}

/// Where a build step or feature allows every command with no password.
pub fn granted_in(step: &str) -> Option<Range<usize>> {
    const TAG: &str = "NOPASSWD";
    let mut rules = step.match_indices(TAG).map(|(start, _)| start..start + TAG.len());
    let for_all = rules.find(|tag| {
        let commands = step[tag.end..].trim_start_matches([':', ' ', '\\']);
        commands.trim_start_matches("SETENV:").trim_start().starts_with("ALL")
    });
    for_all.or_else(|| find_term(step, USER_FEATURE))
}

/// Whether a command, build step or feature shows that the container relies on `sudo`.
pub fn is_used_by(text: &str) -> bool {
    let feature = super::image_repository(text);
    ["sudo", "sudoers"].iter().any(|term| find_term(text, term).is_some())
        || (!text.contains(' ') && FEATURES_THAT_USE_IT.iter().any(|name| feature.ends_with(name)))
}
