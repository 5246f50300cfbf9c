//! One connection or HTTP request that a sandbox might make.

use std::fmt;
use std::str::FromStr;

use super::hosts;

/// Each scheme with its default port, and whether it is HTTP.
const SCHEMES: [(&str, Option<u16>, bool); 6] = [
    ("https", Some(443), true),
    ("http", Some(80), true),
    ("wss", Some(443), true),
    ("ws", Some(80), true),
    ("ssh", Some(22), false),
    ("tcp", None, false),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub(super) host: String,
    pub(super) port: u16,
    /// The method and the path, unless it is some other protocol.
    pub(super) http: Option<(String, String)>,
    /// Without user, password or query, which play no part and may be secret.
    shown: String,
}

impl FromStr for Request {
    type Err = String;

    /// `METHOD URL`, a URL alone for `GET`, or `TCP HOST:PORT`.
    fn from_str(written: &str) -> Result<Self, String> {
        let (method, url) = match written.split_whitespace().collect::<Vec<_>>()[..] {
            [url] => ("GET".to_owned(), url),
            [method, url] if method.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                (method.to_uppercase(), url)
            }
            _ => {
                return Err(
                    "expected a method and a URL, such as \"GET https://example.com/path\""
                        .to_owned(),
                );
            }
        };
        let is_connection = matches!(method.as_str(), "TCP" | "SSH");
        let (scheme, rest) =
            url.split_once("://").unwrap_or((if is_connection { &method } else { "https" }, url));
        let Some((scheme, default_port, is_http)) =
            SCHEMES.into_iter().find(|(name, ..)| name.eq_ignore_ascii_case(scheme))
        else {
            return Err("the scheme is not one of https, http, wss, ws, ssh and tcp".to_owned());
        };
        let rest = rest.split(['?', '#']).next().unwrap_or(rest);
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let authority = authority.rsplit('@').next().unwrap_or(authority);
        let (host, port) = match hosts::port_colon(authority) {
            Some(at) => (&authority[..at], authority[at + 1..].parse().ok()),
            None => (authority, default_port),
        };
        if host.is_empty()
            || !host
                .chars()
                .all(|character| character.is_alphanumeric() || "-._:[]".contains(character))
        {
            return Err("the URL must name one host".to_owned());
        }
        let port = port.ok_or("the URL needs a port from 0 to 65535")?;
        let is_http = is_http && !is_connection;
        let shown = if is_http {
            format!("{method} {scheme}://{authority}{path}")
        } else {
            format!("TCP {host}:{port}")
        };
        let http = is_http.then(|| (method, if path.is_empty() { "/" } else { path }.to_owned()));
        Ok(Self { host: hosts::canonical(host), port, http, shown })
    }
}

impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}
