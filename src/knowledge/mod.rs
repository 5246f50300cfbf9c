//! Facts about agents, engines, SDKs, places and variables, each with its look-up.

pub mod agents;
pub mod credentials;
pub mod engines;
pub mod jails;
pub mod kernel;
pub mod models;
pub mod places;
pub mod prefilter;
pub mod probes;
pub mod role_words;
pub mod sdks;
pub mod secret_shapes;
pub mod secrets;
pub mod sightings;
pub mod sudo;
pub mod trees;
pub mod variables;

/// The lower-case words of a name, split at punctuation, digits' edges and camel case.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    let mut chars = name.chars().peekable();
    while let Some(c) = chars.next() {
        let ends_acronym =
            previous.is_ascii_uppercase() && chars.peek().is_some_and(char::is_ascii_lowercase);
        let starts_word = !previous.is_ascii_alphanumeric()
            || (c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || ends_acronym))
            || (c.is_ascii_digit() && previous.is_ascii_alphabetic());
        match words.last_mut() {
            _ if !c.is_ascii_alphanumeric() => {}
            Some(word) if !starts_word => word.push(c.to_ascii_lowercase()),
            _ => words.push(c.to_ascii_lowercase().to_string()),
        }
        previous = c;
    }
    words
}

/// Where `term` stands in `text` without being part of a longer word.
pub fn find_term(text: &str, term: &str) -> Option<std::ops::Range<usize>> {
    // Unlike the search below, this one has no table to set up.
    if !text.contains(term) {
        return None;
    }
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let mut ranges = text.match_indices(term).map(|(start, _)| start..start + term.len());
    ranges.find(|range| {
        !text[..range.start].ends_with(is_word) && !text[range.end..].starts_with(is_word)
    })
}

/// Whether `name` ends with `ending` in any letter case, as `extraVolumes` does with `volumes`.
pub fn has_ending(name: &str, ending: &str) -> bool {
    let start = name.len().saturating_sub(ending.len());
    name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
}

/// An image reference without its tag and digest.
pub fn image_repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(name, |(repository, _)| repository)
}
