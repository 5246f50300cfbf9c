//! A credential that the proxy hands to the sandbox, or to the wrong host.

use super::{Destination, destinations, open_uses};
use crate::authority::kit::is_a_customers;
use crate::model::kit::Kit;
use crate::model::{Restraint, RuleId};
use crate::rules::{Hit, Tier};

/// Services whose hosts are fixed, each with the domains of its vendor.
const VENDORS: [(&str, &[&str]); 14] = [
    ("anthropic", &["anthropic.com", "claude.ai", "claude.com"]),
    ("openai", &["openai.com", "chatgpt.com"]),
    ("github", &["github.com", "githubusercontent.com", "githubcopilot.com", "ghcr.io"]),
    ("google", &["googleapis.com", "google.com"]),
    ("gemini", &["googleapis.com", "google.com"]),
    ("groq", &["groq.com"]),
    ("mistral", &["mistral.ai"]),
    ("xai", &["x.ai"]),
    ("openrouter", &["openrouter.ai"]),
    ("cerebras", &["cerebras.ai"]),
    ("deepseek", &["deepseek.com"]),
    ("nebius", &["nebius.ai", "nebius.com"]),
    ("cursor", &["cursor.com", "cursor.sh"]),
    ("huggingface", &["huggingface.co", "hf.co", "huggingface.cloud"]),
];

pub fn credential_scope(kit: &Kit, hits: &mut Vec<Hit>) {
    for Destination { host, pattern, service } in destinations(kit) {
        let Some(service) = service else { continue };
        let is_foreign = |domains: &[&str]| {
            pattern
                .exact_name()
                .is_some_and(|name| !domains.iter().any(|domain| is_under(name, domain)))
        };
        let place = match vendor_domains(service) {
            _ if pattern.is_open_to_all() => format!("any host that matches `{host}`"),
            Some(_) if pattern.is_wildcard() => format!("any host that matches `{host}`"),
            Some(domains) if is_foreign(domains) => {
                format!("`{host}`, which is not that service's")
            }
            Some(_) if pattern.exact_name().is_some_and(is_a_customers) => {
                format!("`{host}`, which anyone can own")
            }
            _ => continue,
        };
        let message = format!("The `{service}` credential is sent to {place}");
        hits.push(
            Hit::new(RuleId::CredentialScope, &host.origin, message)
                .about(format!("{service} {host}")),
        );
    }
    for (template, argument, origin) in open_uses(kit) {
        let Some(service) =
            template.service.as_deref().filter(|service| vendor_domains(service).is_some())
        else {
            continue;
        };
        if !hits
            .iter()
            .any(|hit| hit.rule == RuleId::CredentialScope && hit.origin.span == origin.span)
        {
            let message = format!(
                "The `{service}` credential is sent wherever the argument `{}` says",
                argument.name
            );
            hits.push(
                Hit::new(RuleId::CredentialScope, &origin, message)
                    .about(format!("{service} {}", template.host))
                    .tier(Tier::Argument),
            );
        }
    }
}

pub fn secret_env(kit: &Kit, hits: &mut Vec<Hit>) {
    for credential in &kit.credentials {
        let Some(origin) = &credential.passthrough else {
            continue;
        };
        let message =
            format!("`passthrough` lets the real `{}` token into the sandbox", credential.service);
        hits.push(
            Hit::new(RuleId::SecretEnv, origin, message)
                .about(credential.service.as_str())
                .tier(Tier::Passed)
                .restrained(Restraint::PassedThrough),
        );
    }
}

fn vendor_domains(service: &str) -> Option<&'static [&'static str]> {
    VENDORS.iter().find(|(name, _)| name.eq_ignore_ascii_case(service)).map(|(_, domains)| *domains)
}

fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|front| front.is_empty() || front.ends_with('.'))
}
