//! The shapes of a credential or an engine's address that is put into a container's environment.

use std::ops::Range;

use super::clause::Entry;
use super::collector::MAX_RECORD_FIELDS;
use super::files::is_agents_settings;
use super::mounts::is_type;
use super::options::is_constant;
use super::scope::{Scope, ScopeKind};
use super::walk::Walker;
use crate::decode::engine::Key;
use crate::knowledge::secrets::is_credential_name;
use crate::knowledge::sightings::{self as table, ends_with_word, has_word, sets_key};
use crate::knowledge::variables::RANDOM_SOURCES;
use crate::knowledge::{engines, find_term, trees};
use crate::model::{Text, Unknown, path};
use crate::syntax::token_tree::{Clause, Kind, Style, Token, extent};

/// A longer block is not searched for the call that takes a variable.
const MAX_STATEMENTS: usize = 100;

/// Who gets an environment, as far as the text around it shows.
#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    Container,
    /// It is filled in one place and used in another.
    Unknown,
}

impl Walker<'_, '_> {
    /// `"NAME=value"`, or a name in a list of those that are forwarded.
    pub fn variable_string(&mut self, tokens: &[Token], at: usize, scope: &Scope) {
        let token = &tokens[at];
        let is_listed = token.text.contains('=') || scope.is_named(table::FORWARDING);
        let receiver = if self.is_forwarded_by_loop(token, scope) {
            Some(Receiver::Container)
        } else if is_listed {
            self.receiver("", scope)
        } else {
            None
        };

        if let Some(receiver) = receiver {
            let (assignment, _) = self.speller(scope).around(tokens, at);
            self.sight_variable(&assignment, receiver, token.range.clone(), scope);
        }
    }

    /// Kubernetes' `{name: NAME, valueFrom: …}`.
    pub fn listed_variable(&mut self, entry: Entry, scope: &Scope) {
        let name = entry.value[0].text;
        let fields = scope.siblings().next().map_or([].as_slice(), |(_, all)| all);
        let value = fields
            .iter()
            .filter_map(|field| Entry::of(field, self.style))
            .find(|field| field.name().starts_with("value"));
        if let Some(value) = value {
            self.variable(name, value.value, extent(entry.value), scope);
        }
    }

    /// Returns whether `name` is a variable that hands something over, in an environment.
    pub fn variable(
        &mut self,
        name: &str,
        value: &[Token],
        range: Range<usize>,
        scope: &Scope,
    ) -> bool {
        let Some(receiver) = is_handed_variable(name).then(|| self.receiver(name, scope)).flatten()
        else {
            return false;
        };

        // In a command line, `NAME=value` ends at the first space.
        let before = &self.collector.source.text[..extent(value).start];
        let value = match value {
            _ if self.style != Style::Embedded => value,
            _ if before.ends_with("= ") && !before.ends_with(" = ") => return true,
            [first, ..] if before.ends_with('=') && first.atom().is_some() => &value[..1],
            _ => value,
        };

        let speller = self.speller(scope);
        let made_by = value.first().and_then(|first| speller.assigned(first.text)).unwrap_or(value);
        if made_by.iter().any(|token| has_word(token.text, table::GENERATORS)) || is_type(value) {
            return true;
        }

        let value = speller.expression(value);
        let is_from_host =
            has_word(value.as_str(), &["getenv", "environ"]) || value.as_str().contains("env.");
        // An address that is worked out elsewhere does not have a grant's shape.
        if value.is_wholly_unknown() && !is_from_host && !is_credential_name(name) {
            return true;
        }

        let mut assignment = Text::known(format!("{name}="), value.origin.clone());
        let why = if is_from_host { Unknown::Environment } else { Unknown::Computed };
        // An expression may hold a secret of its own, so it is not repeated.
        let unknown = Text::unknown(format!("${name}"), why, value.origin.clone());
        assignment.push(if value.is_wholly_unknown() { &unknown } else { &value });
        self.sight_variable(&assignment, receiver, range, scope);
        true
    }

    fn sight_variable(
        &mut self,
        assignment: &Text,
        receiver: Receiver,
        range: Range<usize>,
        scope: &Scope,
    ) {
        if receiver == Receiver::Container {
            return self.sight_text(Key::Env, assignment, range, scope);
        }

        // With no container in sight, a value that is written out is a sample or a label.
        if let Some((name, value)) = assignment.split_once('=')
            && value.is_wholly_unknown()
            && is_credential_name(name.as_str())
        {
            self.sight_loose_credential(name.as_str(), range, scope);
        }
    }

    /// Whether the script has just made this variable's value at random, for that one container.
    pub fn is_generated(&self, name: &str, at: usize) -> bool {
        const LOOK_BYTES: usize = 4096;
        let text = &self.collector.source.text;
        let before = &text
            [text.floor_char_boundary(at.saturating_sub(LOOK_BYTES))..text.floor_char_boundary(at)];
        before.rsplit_once(&format!("{name}=")).is_some_and(|(_, value)| {
            let command = value.trim_start_matches('"').strip_prefix("$(").unwrap_or_default();
            RANDOM_SOURCES.iter().any(|source| command.starts_with(&source.join(" ")))
        })
    }

    /// Whether a loop over this list of names copies each from the host into an environment, in a
    /// function that sets up a container.
    fn is_forwarded_by_loop(&self, token: &Token, scope: &Scope) -> bool {
        // JavaScript has brackets around the loop's header too.
        let groups = scope.siblings().skip(1).take(2);
        let mut statements = groups.filter_map(|(before, all)| all.get(before.len()));
        let found = statements.find(|tokens| self.style.is_code() && tokens[0].is_any(&["for"]));
        let Some([.., body]) = found.map(Vec::as_slice) else { return false };
        if token.range.start >= body.range.start {
            return false;
        }

        let has_flag = ["\"-e\"", "'-e'", "--env"].iter().any(|flag| body.text.contains(flag));
        let is_for_cage = scope.definitions().any(|(_, name, _)| has_word(name, table::CAGES));
        let adds = has_word(body.text, &["push", "append", "insert"]);
        has_flag || (is_for_cage && adds && has_word(body.text, &["env", "environ", "getenv"]))
    }

    /// Who gets the variable `own`. Nothing if it is in no environment, or in that of a process on
    /// the host.
    fn receiver(&self, own: &str, scope: &Scope) -> Option<Receiver> {
        // The second test searches back for assignments, so it comes last.
        self.named_receiver(own, scope).filter(|_| !self.is_for_this_machine(scope))
    }

    /// Who gets it, going by the names and fields around it.
    fn named_receiver(&self, own: &str, scope: &Scope) -> Option<Receiver> {
        if scope.is_named(table::HOST_PROCESSES) {
            return None;
        }

        // `ENV_KEY = "…"` is a constant, whatever its own name says.
        let holders = || scope.names().map(|name| name.strip_suffix(own).unwrap_or(name));
        let environment = holders().take(5).find(|name| has_word(name, table::ENVIRONMENTS));
        if !self.collector.style.is_code() {
            return environment.and_then(|_| self.receiver_in_settings(scope));
        }

        let is_cage = |name: &str| has_word(name, table::CAGES);
        let Some(environment) = environment else {
            // `NAME=value command`, in a line that a cage runs.
            let is_prefix = self.style == Style::Embedded && holders().any(is_cage);
            // Dagger's `WithSecretVariable`.
            let is_setter = holders()
                .any(|name| name.ends_with("SecretVariable") || name.ends_with("secret_variable"));
            if is_prefix || is_setter {
                return Some(Receiver::Container);
            }

            let is_listed = holders().any(|name| is_cage(name) && has_word(name, table::VARIABLES));
            return is_listed.then_some(Receiver::Unknown);
        };

        let variable = environment.split('.').rfind(|part| has_word(part, table::ENVIRONMENTS))?;
        let is_handed_to = |receivers| {
            let mut blocks = scope.following().take(5).filter(|rest| rest.len() <= MAX_STATEMENTS);
            blocks.any(|rest| is_handed(rest, variable, receivers))
        };
        let file = path::file_name(&self.collector.source.path);
        let definitions = scope.definitions().map(|(_, name, _)| name);
        if self.has_field(scope, &["image", "container", "networkmode"])
            || scope.is_named(table::FORWARDING)
            || holders().chain(definitions).chain([file]).any(is_cage)
            || is_handed_to(table::CAGES)
        {
            return Some(Receiver::Container);
        }

        // `envDescriptions` is about an environment, and `createEnv(…)` makes its schema.
        let names_collection = [table::ENVIRONMENTS, table::VARIABLES]
            .iter()
            .any(|last| ends_with_word(variable, last));
        let is_callee = |kind| matches!(kind, ScopeKind::Call(path) if path == variable);
        let is_collection = names_collection && !scope.chain().any(is_callee);
        let is_program = trees::is_source_code(&self.collector.source.path);
        let stays_here = || is_handed_to(table::HOST_PROCESSES) || is_handed_to(&["system"]);
        (is_program && is_collection && !stays_here()).then_some(Receiver::Unknown)
    }

    fn receiver_in_settings(&self, scope: &Scope) -> Option<Receiver> {
        let is_forwarded = self.style == Style::Embedded && scope.is_named(table::FORWARDING);
        let is_step = scope.names().any(|name| name == "steps");
        if is_forwarded || (self.has_field(scope, &["image", "container"]) && !is_step) {
            return Some(Receiver::Container);
        }

        // The values of a release go to any of its chart's containers, and an agent's own settings
        // go wherever it runs.
        let is_agents = self.style == Style::Plain
            && is_agents_settings(&self.collector.source.path)
            && scope.names().count() <= 3
            && !self.has_field(scope, &["command"]);
        (is_agents || self.has_field(scope, &["chart"])).then_some(Receiver::Unknown)
    }

    /// A client's own settings, or a copy of this process's environment, which is for a child.
    fn is_for_this_machine(&self, scope: &Scope) -> bool {
        let is_client = |kind| matches!(kind, ScopeKind::Call(path) if path.ends_with("Client"));
        let speller = self.speller(scope);
        let mut assigned =
            scope.names().filter_map(|name| speller.assigned(name.split('.').next()?)).flatten();

        scope.chain().any(is_client)
            || assigned.any(|token| {
                has_word(token.text, &["environ"]) || token.text.contains("...process.env")
            })
    }

    /// Whether a record around it sets one of `keys` to a plain value.
    fn has_field(&self, scope: &Scope, keys: &[&str]) -> bool {
        let is_listed = |clause: &Clause| {
            Entry::of(clause, self.style).is_some_and(|entry| {
                matches!(entry.value, [only] if only.atom().is_some())
                    && sets_key(entry.name(), keys)
            })
        };
        let mut records = scope.siblings().take(5).map(|(_, all)| all);
        records.any(|all| all.len() < MAX_RECORD_FIELDS && all.iter().any(is_listed))
    }
}

/// Whether a variable of this name hands over a credential or an engine.
pub fn is_handed_variable(name: &str) -> bool {
    is_constant(name) && (is_credential_name(name) || engines::is_address_name(name))
}

/// Whether `variable` is handed to a call whose name has one of the words of `receivers`.
fn is_handed(clauses: &[Clause], variable: &str, receivers: &[&str]) -> bool {
    clauses.iter().any(|clause| {
        let is_call = |pair: &[Token]| {
            pair[0].kind == Kind::Word
                && find_term(pair[1].text, variable).is_some()
                && has_word(pair[0].text, receivers)
        };
        clause.windows(2).any(is_call)
            || clause.iter().any(|token| is_handed(&token.clauses, variable, receivers))
    })
}
