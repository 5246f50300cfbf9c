//! The endings of host names under which anyone can get a name.

use super::glob;

/// Besides those of countries.
const TOP_LEVEL: [&str; 13] = [
    "com", "net", "org", "dev", "app", "xyz", "info", "biz", "cloud", "online", "site", "tech",
    "top",
];
/// What countries put before their own ending, as in `co.uk`.
const SECOND_LEVEL: [&str; 6] = ["co", "com", "net", "org", "ne", "or"];
/// Services that give each customer a name. `*` stands for a region.
const SHARED_HOSTING: [&str; 34] = [
    "appspot.com",
    "azurewebsites.net",
    "blob.core.windows.net",
    "cloudfront.net",
    "cloudfunctions.net",
    "deno.dev",
    "duckdns.org",
    "execute-api.*.amazonaws.com",
    "firebaseapp.com",
    "fly.dev",
    "github.io",
    "gitlab.io",
    "herokuapp.com",
    "hf.space",
    "lambda-url.*.on.aws",
    "loca.lt",
    "netlify.app",
    "ngrok-free.app",
    "ngrok-free.dev",
    "ngrok.app",
    "ngrok.dev",
    "ngrok.io",
    "nip.io",
    "onrender.com",
    "pages.dev",
    "run.app",
    "s3.*.amazonaws.com",
    "s3.amazonaws.com",
    "sslip.io",
    "storage.googleapis.com",
    "trycloudflare.com",
    "vercel.app",
    "web.app",
    "workers.dev",
];

pub(super) fn is_open(ending: &str) -> bool {
    let is_country =
        |label: &str| label.len() == 2 && label.bytes().all(|letter| letter.is_ascii_lowercase());
    match ending.split_once('.') {
        None => TOP_LEVEL.contains(&ending) || is_country(ending),
        Some((second, top)) => {
            (SECOND_LEVEL.contains(&second) && is_country(top)) || is_shared_hosting(ending)
        }
    }
}

/// Whether the host belongs to some customer of a hosting service, and not to that service.
pub fn is_a_customers(host: &str) -> bool {
    host.match_indices('.').any(|(dot, _)| is_shared_hosting(&host[dot + 1..]))
}

fn is_shared_hosting(ending: &str) -> bool {
    SHARED_HOSTING.iter().any(|listed| match listed.split_once('*') {
        Some((start, _)) => ending.starts_with(start) && glob::matches(listed, ending, '.'),
        None => *listed == ending,
    })
}
