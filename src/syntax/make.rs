//! A Makefile's lines as definitions and rules, with nothing expanded yet.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::vec::IntoIter;

use indexmap::IndexSet;

use crate::model::{Condition, Text, Written};
use crate::repo::Source;
use crate::syntax::{condition, logical_lines};

const CONDITIONALS: [&str; 4] = ["ifeq", "ifneq", "ifdef", "ifndef"];
/// Deeper conditions are read, but not named.
const MAX_CONDITIONS: usize = 8;
/// Targets that are searched for variables which they hand down to one prerequisite.
const MAX_DEPENDANTS: usize = 32;

#[derive(Default)]
pub struct Makefile {
    pub definitions: HashMap<String, Vec<Definition>>,
    pub rules: Vec<Rule>,
    pub exported: BTreeSet<String>,
    /// The targets that name each prerequisite.
    dependants: HashMap<String, Vec<String>>,
    /// The targets that have variables of their own.
    with_variables: BTreeSet<String>,
    pub is_one_shell: bool,
    count: usize,
}

pub struct Definition {
    pub operator: Operator,
    pub value: Text,
    pub conditions: Vec<Condition>,
    /// The targets that it is limited to, if any.
    pub targets: Vec<String>,
    /// Its place among all definitions, since `:=` sees only the earlier ones.
    pub order: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Deferred,
    Immediate,
    Default,
    Append,
    Shell,
}

pub struct Rule {
    pub target: Text,
    pub lines: Vec<(Text, Vec<Condition>)>,
}

pub struct Parser<'a> {
    source: &'a Source,
    lines: IntoIter<Range<usize>>,
    /// Each open conditional: the condition of its current side, and that of its `else`.
    conditionals: Vec<(Condition, Condition)>,
    rule: Option<usize>,
}

/// The first of `wanted` that is outside any reference.
pub fn find_outside(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        let is_wanted = depth == 0 && wanted.contains(&byte);
        depth = match byte {
            b'(' | b'{' => depth + 1,
            b')' | b'}' => depth.saturating_sub(1),
            _ => depth,
        };
        is_wanted
    })
}

impl Makefile {
    /// The targets that depend on `target` and have target-specific variables, which it inherits.
    pub fn dependants_with_variables<'a>(&'a self, target: &'a str) -> Vec<&'a str> {
        let (mut found, mut next) = (IndexSet::from([target]), 0);
        while let Some(dependants) = found.get_index(next).map(|name| self.dependants.get(*name)) {
            let room = MAX_DEPENDANTS.saturating_sub(found.len());
            found.extend(dependants.into_iter().flatten().take(room).map(String::as_str));
            next += 1;
        }
        found.into_iter().skip(1).filter(|name| self.with_variables.contains(*name)).collect()
    }

    /// The rules inside `define`, which `eval` makes real, each with the order of its definition.
    pub fn templates(&self) -> BTreeMap<usize, Rule> {
        let template = |name: &String, definition: &Definition| {
            let body = &definition.value;
            let lines = logical_lines(body.as_str(), '\\').skip_while(|line| {
                let line = &body.as_str()[line.clone()];
                line.starts_with('\t') || find_outside(line, b":").is_none()
            });
            let commands = lines.filter(|line| body.as_str()[line.clone()].starts_with('\t'));
            let lines: Vec<_> = commands
                .map(|line| (expanded_twice(&body.text_of(line)), definition.conditions.clone()))
                .collect();
            let target = Text::known(name.as_str(), body.origin_of(0..0));
            (!lines.is_empty()).then_some((definition.order, Rule { target, lines }))
        };

        self.definitions
            .iter()
            .flat_map(|(name, all)| {
                all.iter().filter_map(move |definition| template(name, definition))
            })
            .collect()
    }
}

/// With `$` for each `$$`, so that one expansion does the work of two.
fn expanded_twice(line: &Text) -> Text {
    let (mut halved, mut done) = (line.slice(0..0), 0);
    for (at, _) in line.as_str().match_indices("$$") {
        halved.push(&line.slice(done..at));
        done = at + 1;
    }
    halved.push(&line.slice(done..line.len()));
    halved
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source) -> Self {
        let lines: Vec<_> = logical_lines(&source.text, '\\').collect();
        Self { source, lines: lines.into_iter(), conditionals: Vec::new(), rule: None }
    }

    /// Reads on to the next `include`, and gives what it names.
    pub fn read_to_include(&mut self, makefile: &mut Makefile) -> Option<Text> {
        while let Some(range) = self.lines.next() {
            let raw = &self.source.text[range.clone()];
            if raw.starts_with('\t') && self.rule.is_some() {
                self.add_line(makefile, self.source.text_of(range));
                continue;
            }
            let comment = raw
                .match_indices('#')
                .map(|(at, _)| at)
                .find(|at| !raw[..*at].ends_with(['\\', '$', '{']));
            let line = one_line(
                &self.source.text_of(range.start..range.start + comment.unwrap_or(raw.len())),
            )
            .trim();
            let keyword = line.as_str().split([' ', '\t', '(']).next().unwrap_or_default();
            match keyword {
                "" => {}
                "else" | "endif" => self.conditional(keyword, &line),
                _ if CONDITIONALS.contains(&keyword) => self.conditional(keyword, &line),
                "include" | "-include" | "sinclude" => {
                    return Some(line.text_of(keyword.len()..line.len()));
                }
                _ => self.statement(makefile, &line),
            }
        }

        None
    }

    fn conditions(&self) -> Vec<Condition> {
        self.conditionals.iter().take(MAX_CONDITIONS).map(|(current, _)| current.clone()).collect()
    }

    fn add_line(&self, makefile: &mut Makefile, line: Text) {
        if let Some(rule) = self.rule.and_then(|index| makefile.rules.get_mut(index)) {
            rule.lines.push((line, self.conditions()));
        }
    }

    fn conditional(&mut self, keyword: &str, line: &Text) {
        let test = line.as_str().strip_prefix("else").unwrap_or(line.as_str()).trim();
        let outer = if CONDITIONALS.contains(&keyword) { None } else { self.conditionals.pop() };
        match outer {
            _ if keyword == "endif" => {}
            Some((holds, fails)) if test.is_empty() => self.conditionals.push((fails, holds)),
            _ => self.conditionals.push((
                condition(test, "holds", &line.origin),
                condition(test, "fails", &line.origin),
            )),
        }
    }

    fn statement(&mut self, makefile: &mut Makefile, line: &Text) {
        let colon = find_outside(line.as_str(), b":=")
            .filter(|at| !line.as_str()[*at..].trim_start_matches(':').starts_with('='));
        let Some(colon) = colon else {
            self.rule = None;
            return self.definition(makefile, line, Vec::new());
        };

        let targets: Vec<String> =
            line.as_str()[..colon].split_whitespace().map(str::to_owned).collect();
        let rest = line.text_of(colon + 1..line.len());
        let separator = find_outside(rest.as_str(), b"=;");
        if separator.is_some_and(|at| rest.as_str()[at..].starts_with('=')) {
            makefile.with_variables.extend(targets.iter().cloned());
            return self.definition(makefile, &rest.trim(), targets);
        }

        let name = targets.first().map_or("", String::as_str);
        for prerequisite in rest.as_str()[..separator.unwrap_or(rest.len())].split_whitespace() {
            makefile.dependants.entry(prerequisite.to_owned()).or_default().push(name.to_owned());
        }

        makefile.is_one_shell |= name == ".ONESHELL";
        self.rule = Some(makefile.rules.len());
        makefile.rules.push(Rule { target: line.text_of(0..name.len()), lines: Vec::new() });
        if let Some(at) = separator {
            self.add_line(makefile, rest.text_of(at + 1..rest.len()));
        }
    }

    fn definition(&mut self, makefile: &mut Makefile, line: &Text, targets: Vec<String>) {
        let equals = find_outside(line.as_str(), b"=");
        let head = &line.as_str()[..equals.unwrap_or(line.len())];
        let words: Vec<&str> =
            head.trim_end_matches([':', '?', '+', '!']).split_whitespace().collect();
        let Some(name) = words.last().map(|name| (*name).to_owned()) else {
            return;
        };

        if words[0] == "export" {
            makefile.exported.extend(words[1..].iter().map(|name| (*name).to_owned()));
        }

        let value = match equals {
            _ if words.contains(&"define") => self.multi_line(line),
            Some(at) => trimmed(&line.text_of(at + 1..line.len())),
            None => return,
        };

        let operator = match head.chars().last() {
            Some(':') => Operator::Immediate,
            Some('?') => Operator::Default,
            Some('+') => Operator::Append,
            Some('!') => Operator::Shell,
            _ => Operator::Deferred,
        };

        // These run as the file is read, whether or not a recipe uses them.
        if operator == Operator::Shell
            || (operator == Operator::Immediate && value.as_str().starts_with("$(shell "))
        {
            makefile.rules.push(Rule {
                target: Text::known(name.as_str(), line.origin.clone()),
                lines: vec![(value.clone(), self.conditions())],
            });
        }

        makefile.count += 1;
        let definition = Definition {
            operator,
            value,
            conditions: self.conditions(),
            targets,
            order: makefile.count,
        };

        makefile.definitions.entry(name).or_default().push(definition);
    }

    /// The lines up to `endef`.
    fn multi_line(&mut self, opening: &Text) -> Text {
        let text = &self.source.text;
        let body: Vec<_> = self
            .lines
            .by_ref()
            .take_while(|line| !text[line.clone()].trim_start().starts_with("endef"))
            .collect();
        body.first().zip(body.last()).map_or_else(
            || opening.slice(0..0),
            |(first, last)| self.source.text_of(first.start..last.end),
        )
    }
}

/// Trims the text, and narrows its origin to match.
pub fn trimmed(text: &Text) -> Text {
    let trimmed = text.trim();
    trimmed.text_of(0..trimmed.len())
}

/// With a space for each backslash and line end.
fn one_line(text: &Text) -> Text {
    let mut joined = text.slice(0..0);
    for part in text.split('\n') {
        let content = part.as_str().trim_end_matches('\r');
        let kept = content.strip_suffix('\\').unwrap_or(content).len();
        joined.push(&part.slice(0..kept));
        if kept < content.len() {
            joined.push(&Text::known(" ", part.span_of(kept..content.len())));
        }
    }
    joined
}
