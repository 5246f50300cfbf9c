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
/// What a recipe calls to run Make again.
const MAKE_PROGRAMS: [&str; 4] = ["$(MAKE)", "${MAKE}", "make", "gmake"];

#[derive(Default)]
pub struct Makefile {
    pub definitions: HashMap<String, Vec<Definition>>,
    pub rules: Vec<Rule>,
    pub exported: BTreeSet<String>,
    /// The targets that name each prerequisite.
    dependants: HashMap<String, Vec<String>>,
    /// The targets that have variables of their own.
    with_variables: BTreeSet<String>,
    /// Every variable is exported, or text that is not parsed may refer to any.
    pub has_unnamed_reads: bool,
    pub is_one_shell: bool,
    /// What starts a recipe's line, if `.RECIPEPREFIX` sets something other than a tab.
    recipe_prefix: Option<char>,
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
    /// `NAME=value` on the command line of a `$(MAKE)` in a recipe.
    Argument,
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
    /// Also returns the number of dependencies that were searched.
    pub fn dependants_with_variables<'a>(&'a self, target: &'a str) -> (Vec<&'a str>, usize) {
        if self.with_variables.is_empty() {
            return (Vec::new(), 0);
        }

        let mut found = IndexSet::from([target]);
        let mut next = 0;
        let mut searched = 0;
        while let Some(name) = found.get_index(next) {
            let dependants = self.dependants.get(*name).map_or(&[][..], Vec::as_slice);
            found.extend(dependants.iter().map(String::as_str));
            searched += dependants.len();
            next += 1;
        }
        let dependants = found.into_iter().skip(1);
        (dependants.filter(|name| self.with_variables.contains(*name)).collect(), searched)
    }

    fn define(&mut self, name: String, mut definition: Definition) {
        self.count += 1;
        definition.order = self.count;
        self.with_variables.extend(definition.targets.iter().cloned());
        self.definitions.entry(name).or_default().push(definition);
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
            let prefix = makefile.recipe_prefix.unwrap_or('\t');
            if raw.starts_with(prefix) && self.rule.is_some() {
                self.add_line(
                    makefile,
                    self.source.text_of(range.start + prefix.len_utf8()..range.end),
                );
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
            makefile.has_unnamed_reads |=
                line.as_str() == "export" || keyword == "$" || keyword.starts_with(".EXPORT_ALL");
            match keyword {
                "" => {}
                "else" | "endif" => self.conditional(keyword, &line),
                _ if CONDITIONALS.contains(&keyword) => self.conditional(keyword, &line),
                "include" | "-include" | "sinclude" => {
                    return Some(line.text_of(keyword.len()..line.len()));
                }
                "$" if line.as_str().starts_with("$(eval") => self.evals(makefile, &line, None),
                _ => self.statement(makefile, &line),
            }
        }

        None
    }

    fn conditions(&self) -> Vec<Condition> {
        self.conditionals.iter().take(MAX_CONDITIONS).map(|(current, _)| current.clone()).collect()
    }

    fn add_line(&mut self, makefile: &mut Makefile, line: Text) {
        let Some(index) = self.rule else {
            return;
        };
        if line.as_str().contains('=') {
            let target = &makefile.rules[index].target;
            let is_run = condition(&format!("make {target}"), "is run", &target.origin);
            let command = one_line(&line);
            self.evals(makefile, &command, Some(&is_run));
            self.arguments(makefile, &command, &is_run);
        }
        makefile.rules[index].lines.push((line, self.conditions()));
    }

    /// Adds the assignment in each `$(eval NAME = value)`. One in a recipe holds only if that runs.
    fn evals(&mut self, makefile: &mut Makefile, line: &Text, is_run: Option<&Condition>) {
        let mut done = 0;
        while let Some(at) = line.as_str()[done..].find("$(eval") {
            let start = done + at + "$(eval".len();
            done =
                find_outside(&line.as_str()[start..], b")").map_or(line.len(), |end| start + end);

            let outer = self.conditionals.len();
            self.conditionals.extend(is_run.map(|is_run| (is_run.clone(), is_run.clone())));
            let assignment = trimmed(&line.text_of(start..done));
            if find_outside(assignment.as_str(), b"=").is_some() {
                self.definition(makefile, &assignment, Vec::new());
            }
            self.conditionals.truncate(outer);
        }
    }

    /// Adds the variables that a recipe passes to a Make of the same file, as in
    /// `$(MAKE) run FLAGS=-it`. They hold for the targets that it names.
    fn arguments(&self, makefile: &mut Makefile, line: &Text, is_run: &Condition) {
        let words = command_words(line);
        for command in words.split(|word| matches!(word.as_str(), ";" | "&&" | "||" | "|")) {
            let is_make = |word: &Text| {
                MAKE_PROGRAMS.contains(&word.as_str().trim_start_matches(['@', '-', '+']))
            };
            let is_elsewhere = |word: &Text| {
                ["-C", "-f", "--dir", "--file"]
                    .iter()
                    .any(|option| word.as_str().starts_with(option))
            };
            let Some(make) = command.iter().position(is_make) else {
                continue;
            };
            if command.iter().any(is_elsewhere) {
                continue;
            }

            let operands = command[make + 1..].iter().map(Text::as_str);
            let mut targets: Vec<String> = operands
                .filter(|word| !word.starts_with('-') && !word.contains('='))
                .map(str::to_owned)
                .collect();
            if targets.iter().any(|target| target.contains('$')) {
                targets.clear();
            }
            for (name, value) in command.iter().filter_map(|word| word.split_once('=')) {
                let mut conditions = self.conditions();
                conditions.push(is_run.clone());
                let definition = Definition {
                    operator: Operator::Argument,
                    value: trimmed(&value),
                    conditions,
                    targets: targets.clone(),
                    order: 0,
                };
                makefile.define(name.as_str().trim_start_matches('@').to_owned(), definition);
            }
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

        if name == ".RECIPEPREFIX" {
            makefile.recipe_prefix = value.as_str().chars().next().filter(|first| *first != '$');
        }
        let conditions = self.conditions();
        makefile.define(name, Definition { operator, value, conditions, targets, order: 0 });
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

/// Splits a recipe's line at white space and `;` outside quotes and references. Drops the quotes.
fn command_words(line: &Text) -> Vec<Text> {
    let mut words = Vec::new();
    let mut word = line.slice(0..0);
    let mut start = 0;
    let mut quote = None;
    let mut depth = 0_usize;
    for (at, byte) in line.as_str().bytes().chain([b' ']).enumerate() {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            b'"' | b'\'' if depth == 0 && quote.is_none_or(|open| open == byte) => {
                quote = quote.xor(Some(byte));
                word.push(&line.slice(start..at));
                start = at + 1;
            }
            b' ' | b'\t' | b';' if depth == 0 && quote.is_none() => {
                word.push(&line.slice(start..at));
                words.push(std::mem::replace(&mut word, line.slice(0..0)));
                if byte == b';' {
                    words.push(line.slice(at..at + 1));
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
