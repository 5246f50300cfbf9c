//! Cheap tests on raw text that decide whether a file is worth parsing.
//!
//! A prefilter may only save time. Setting `CAGELINT_NO_PREFILTERS` lets all text through, so that
//! tests can show that no result depends on one.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const OFF_SWITCH: &str = "CAGELINT_NO_PREFILTERS";
/// Text is lower-cased in pieces that stay in the processor's cache.
const WINDOW_BYTES: usize = 16 * 1024;

pub fn is_off() -> bool {
    static IS_OFF: LazyLock<bool> = LazyLock::new(|| std::env::var_os(OFF_SWITCH).is_some());
    *IS_OFF
}

/// Runs a prefilter that needs more than a list of keywords.
pub fn passes(check: impl FnOnce() -> bool) -> bool {
    is_off() || check()
}

/// Whether text holds one keyword in any letter case. The off switch does not affect it.
pub fn mentions(text: &str, keyword: &str) -> bool {
    Prefilter::new([keyword]).occurs_in(text)
}

/// Keywords, of which a text must hold one in any letter case.
pub struct Prefilter {
    keywords: Vec<Finder<'static>>,
    longest: usize,
}

impl Prefilter {
    pub fn new(keywords: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut lower: Vec<String> =
            keywords.into_iter().map(|keyword| keyword.as_ref().to_ascii_lowercase()).collect();
        lower.sort_by_key(String::len);

        // `docker` already finds `docker-compose`.
        let mut needed: Vec<String> = Vec::new();
        for keyword in lower {
            if !needed.iter().any(|shorter| keyword.contains(shorter)) {
                needed.push(keyword);
            }
        }

        Self {
            longest: needed.last().map_or(0, String::len),
            keywords: needed.iter().map(|keyword| Finder::new(keyword).into_owned()).collect(),
        }
    }

    pub fn passes(&self, text: &str) -> bool {
        passes(|| self.occurs_in(text))
    }

    /// The search alone, which the off switch does not affect.
    pub fn occurs_in(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let mut window = Vec::new();
        (0..bytes.len()).step_by(WINDOW_BYTES).any(|start| {
            // Windows overlap, so that a keyword on the border is found.
            let end = bytes.len().min(start + WINDOW_BYTES + self.longest);
            window.clear();
            window.extend(bytes[start..end].iter().map(u8::to_ascii_lowercase));
            self.keywords.iter().any(|keyword| keyword.find(&window).is_some())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_match_in_any_case() {
        let filter = Prefilter::new(["securityContext", "docker", "docker-compose"]);
        assert!(filter.occurs_in("podSecurityContext: {}"));
        assert!(filter.occurs_in("DOCKER_HOST"));
        assert!(!filter.occurs_in("security: context"));
        assert!(!filter.occurs_in(""));
    }

    #[test]
    fn a_keyword_is_found_across_the_border_of_a_window() {
        let filter = Prefilter::new(["privileged"]);
        for padding in WINDOW_BYTES - 12..WINDOW_BYTES + 2 {
            assert!(filter.occurs_in(&format!("{}Privileged", " ".repeat(padding))), "{padding}");
        }
    }
}
