//! systemd units: their syntax, which Quadlets share, and the commands of a service.

use std::collections::HashMap;

use super::{Recipe, Step, add_recipes};
use crate::decode::engine::split_words;
use crate::decode::{Context, commands};
use crate::eval::expansion::{from_environment, known, used};
use crate::eval::shell::Value;
use crate::model::{Text, Unknown, Written, path};
use crate::repo::Source;

/// Specifiers that name a place, as the system's manager fills them in.
const PLACES: [(char, &str); 8] = [
    ('h', "~"),
    ('t', "/run"),
    ('E', "/etc"),
    ('S', "/var/lib"),
    ('C', "/var/cache"),
    ('L', "/var/log"),
    ('T', "/tmp"),
    ('%', "%"),
];

pub struct Directive<'a> {
    pub section: &'a str,
    pub key: &'a str,
    /// Under the origin of the whole directive, with its specifiers filled in.
    pub value: Text,
}

pub fn directives(source: &Source) -> Vec<Directive<'_>> {
    let mut directives: Vec<Directive> = Vec::new();
    let mut section = "";
    let mut runs_on = false;
    for range in (1..).map_while(|line| source.line_range(line)) {
        let line = source.text[range.clone()].trim();
        let start = range.end - source.text[range].trim_start().len();
        let end = start + line.strip_suffix('\\').unwrap_or(line).len();
        if line.starts_with(['#', ';']) {
            continue;
        }
        let continues = std::mem::replace(&mut runs_on, line.ends_with('\\'));
        if continues && let Some(last) = directives.last_mut() {
            last.value.push(&Text::known(" ", source.span(start..start)));
            last.value.push(&with_specifiers(&source.text_of(start..end), source));
        } else if let Some(name) = line.strip_prefix('[') {
            section = name.trim_end_matches(']');
        } else if let Some((key, _)) = line.split_once('=') {
            let value =
                with_specifiers(&source.text_of((start + key.len() + 1).min(end)..end), source);
            directives.push(Directive {
                section,
                key: key.trim(),
                value: value.trim().with_origin(source.origin_of(start..end)),
            });
        }
    }

    directives
}

/// The name of the unit, without its ending.
pub fn unit_name(file: &str) -> &str {
    let unit = match path::parent(file).strip_suffix(".d") {
        Some(overridden) if path::extension(file) == "conf" => overridden,
        _ => file,
    };
    path::file_name(unit).rsplit_once('.').map_or(unit, |(stem, _)| stem)
}

fn with_specifiers(text: &Text, source: &Source) -> Text {
    let (mut out, mut done) = (text.slice(0..0), 0);
    while let Some(at) = text.as_str()[done..].find('%').map(|at| done + at) {
        let Some(letter) = text.as_str()[at + 1..].chars().next() else {
            break;
        };
        let written = text.text_of(at..at + 1 + letter.len_utf8());
        let place =
            PLACES.iter().find(|(specifier, _)| *specifier == letter).map(|(_, place)| *place);
        out.push(&text.slice(done..at));
        out.push(&match place
            .or_else(|| matches!(letter, 'n' | 'N' | 'p').then(|| unit_name(&source.path)))
        {
            Some(value) => Text::known(value, written.origin.clone()),
            None => Text::unknown(written.as_str(), Unknown::Environment, written.origin.clone()),
        });
        done = at + written.len();
    }

    out.push(&text.slice(done..text.len()));
    out
}

/// The variables that `Environment=` gives the service itself.
pub struct Environment(HashMap<String, Text>);

impl Environment {
    pub fn of(directives: &[Directive]) -> Self {
        let lines = directives
            .iter()
            .filter(|directive| (directive.section, directive.key) == ("Service", "Environment"));
        let pairs = lines
            .flat_map(|line| split_words(&line.value))
            .filter_map(|word| word.text().split_once('='));
        Self(pairs.map(|(name, value)| (name.to_string(), value.text_of(0..value.len()))).collect())
    }

    /// `$NAME` as a whole word is split, and `${NAME}` is filled in anywhere.
    pub fn words(&self, line: &Text) -> Value {
        let mut words = Value::default();
        for word in split_words(line) {
            let is_name = |name: &&str| {
                !name.is_empty()
                    && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            };
            words.push_word(&match word.as_str().strip_prefix('$').filter(is_name) {
                Some(name) => self.variable(name, word.text()).split(),
                None => self.expand(word.text()),
            });
        }
        words
    }

    pub fn expand(&self, word: &Text) -> Value {
        let raw = word.as_str();
        if !raw.contains('$') {
            return word.clone().into();
        }

        let (mut value, mut done) = (Value::default(), 0);
        while let Some(start) = raw[done..].find('$').map(|at| done + at) {
            let name = raw[start + 1..]
                .strip_prefix('{')
                .map(|rest| rest.split('}').next().unwrap_or(rest));
            let end = name
                .map_or(start + 1 + usize::from(raw[start + 1..].starts_with('$')), |name| {
                    (start + name.len() + 3).min(raw.len())
                });
            let written = word.text_of(start..end);
            value.push(&word.text_of(done..start).into());
            value.push(
                &name.map_or_else(|| known("$", &written), |name| self.variable(name, &written)),
            );
            done = end;
        }

        value.push(&word.text_of(done..raw.len()).into());
        value
    }

    fn variable(&self, name: &str, written: &Text) -> Value {
        self.0.get(name).map_or_else(
            || from_environment(name, written, ""),
            |value| used(&value.clone().into(), written),
        )
    }
}

pub fn read(context: &mut Context, file: &str) {
    context.note_read("systemd unit", file);
    let Some(source) = context.open_if(file, commands::may_launch) else {
        return;
    };

    let directives = directives(&source);
    let environment = Environment::of(&directives);
    let commands = directives.iter().filter(|directive| directive.key.starts_with("Exec"));
    let step = |command: &Directive| {
        let line = &command.value;
        let start =
            line.len() - line.as_str().trim_start_matches(['@', '-', ':', '+', '!', '|']).len();
        Step::Words(environment.words(&line.slice(start..line.len())))
    };

    let recipe = Recipe {
        name: Text::known(unit_name(file), source.span(0..0)),
        folder: path::parent(file).to_owned(),
        environment: environment
            .0
            .iter()
            .map(|(name, value)| (name.clone(), value.clone().into()))
            .collect(),
        steps: commands.map(step).collect(),
    };

    add_recipes(context, &[recipe]);
}
