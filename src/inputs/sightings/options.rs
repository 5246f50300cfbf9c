//! The shapes of options other than mounts: flags, keys, capabilities and profiles.

use std::ops::Range;

use super::clause::{Entry, last_name};
use super::scope::{Harmless, Scope, ScopeKind};
use super::values::literals;
use super::variables::is_handed_variable;
use super::walk::Walker;
use crate::decode::engine::{Key, flag_key};
use crate::knowledge::sightings::{self as table, has_word, sets_key};
use crate::knowledge::{agents, kernel, words};
use crate::model::Text;
use crate::syntax::token_tree::{Bracket, Clause, Kind, Style, Token, extent};

/// How far after a flag its value may start, in bytes.
const MAX_VALUE_DISTANCE: usize = 120;
/// A longer list is a catalogue of all capabilities.
const MAX_ADDED_CAPABILITIES: usize = 30;

impl Walker<'_, '_> {
    /// A word or a string without spaces.
    pub fn word(&mut self, tokens: &[Token], at: usize, scope: &Scope) {
        let token = &tokens[at];
        let word = token.text.trim_matches(['"', '\'', '\\']);
        let range = token.range.clone();

        if word.starts_with('-') {
            self.flag(token, word, scope);
        } else if agents::uncaged_by(word).next().is_some() {
            self.bypass_argument(token, scope);
        } else if self.is_added_capability(token, word, scope) {
            self.sight(Key::CapAdd, word, range, scope);
        } else if word.starts_with("/dev/")
            && (scope.is_named(table::DEVICES) || scope.is_named(&["host"]))
        {
            self.sight(Key::Device, word, range, scope);
        } else if word
            .split_once([':', '='])
            .is_some_and(|(_, value)| matches!(value, "unconfined" | "disable"))
        {
            self.sight(Key::SecurityOpt, word, range, scope);
        } else if is_handed_variable(word.split('=').next().unwrap_or(word)) {
            self.variable_string(tokens, at, scope);
        } else {
            self.bind_string(tokens, at, scope);
        }
    }

    /// A library's name for a grant, such as `Capability.SYS_ADMIN` or `oci.WithPrivileged`.
    pub fn constant(&mut self, tokens: &[Token], at: usize, scope: &Scope) {
        let token = &tokens[at];
        let name = last_name(token.text);
        if name.len() == token.text.len() || tokens.len() > 1 {
            return;
        }

        let is_in_call = matches!(scope.parent.map(|parent| parent.kind), Some(ScopeKind::Call(_)));
        if is_in_call && kernel::capability(name).is_some() && scope.is_named(&["add"]) {
            self.sight(Key::CapAdd, name, token.range.clone(), scope);
        } else if is_privileged_option(name) {
            self.sight(Key::Privileged, "true", token.range.clone(), scope);
        } else if let Some(kind) = name.strip_suffix("ProfileTypeUnconfined") {
            let option = format!("{}=unconfined", kind.to_ascii_lowercase());
            self.sight(Key::SecurityOpt, &option, token.range.clone(), scope);
        }
    }

    /// An entry in the spelling of Kotlin, Ruby and PHP, or Clojure: `"key" to value`,
    /// `"key" => value` or `:key value`.
    pub fn pair(&mut self, tokens: &[Token], scope: &Scope) {
        let (key, value) = match tokens {
            [key, arrow, value, ..]
                if key.kind == Kind::Quoted
                    && arrow.is_any(&["to", "=>"])
                    && self.style != Style::Rust =>
            {
                (key, value)
            }
            [key, value, ..] if key.word().is_some_and(|word| word.starts_with(':')) => {
                (key, value)
            }
            _ => return,
        };
        self.setting(
            key.text,
            std::slice::from_ref(value),
            key.range.start..value.range.end,
            scope,
        );
    }

    /// The start of the line, up to the token.
    pub fn line_before(&self, token: &Token) -> &str {
        let text = &self.collector.source.text;
        let start = text.floor_char_boundary(token.range.start.saturating_sub(MAX_VALUE_DISTANCE));
        text.get(start..token.range.start)
            .unwrap_or_default()
            .rsplit(['\n', ';'])
            .next()
            .unwrap_or_default()
    }

    fn is_added_capability(&self, token: &Token, word: &str, scope: &Scope) -> bool {
        let name = word.strip_prefix("CAP_").unwrap_or(word);
        if name == "ALL" {
            return scope.is_named(&["add"]) && scope.is_named(&["cap", "caps", "capabilities"]);
        }
        let list = scope.siblings().next().map_or(0, |(_, all)| all.len());
        if kernel::capability(name).is_none() || list > MAX_ADDED_CAPABILITIES {
            return false;
        }

        // In code, a list without a name is looped over or returned.
        let is_anonymous = self.style.is_code()
            && name.contains('_')
            && scope.names().all(|name| name == "in" || name == "vec!");
        // In `options.setdefault("cap_add", []).append(…)`, the key is earlier in the chain.
        let before = words(self.line_before(token));
        let follows_key = before.windows(2).any(|pair| pair == ["cap", "add"])
            && !before.iter().any(|word| table::DENYLISTS.contains(&word.as_str()));
        scope.is_named(table::CAPABILITIES)
            || follows_key
            || (is_anonymous && !scope.is_about(table::DENYLISTS))
    }

    fn flag(&mut self, token: &Token, word: &str, scope: &Scope) {
        let name = word.split('=').next().unwrap_or(word);
        let is_declared = scope
            .names()
            .next()
            .is_some_and(|call| table::ends_with_word(call, table::OPTION_DECLARATIONS));
        let scope = &if is_declared {
            scope.inside(ScopeKind::Harmless(Harmless::Declaration))
        } else {
            *scope
        };
        let synonym = table::FLAG_SYNONYMS.iter().find(|(other, _)| *other == name);
        let Some((key, takes_value)) = flag_key(synonym.map_or(name, |(_, own)| own)) else {
            return self.bypass_argument(token, scope);
        };

        let attached =
            self.speller(scope).string(token, &[]).split_once('=').map(|(_, value)| value);
        match attached {
            Some(value) if !value.is_empty() => {
                self.option(key, &value, token.range.clone(), scope)
            }
            _ if takes_value && scope.harmless().is_none() => {
                self.open_flag = Some((key, token.range.clone()))
            }
            _ if takes_value => {}
            _ => self.sight(key, "true", token.range.clone(), scope),
        }
    }

    pub fn awaits_value(&self, at: usize) -> bool {
        self.open_flag.as_ref().is_some_and(|(_, flag)| at <= flag.end + MAX_VALUE_DISTANCE)
    }

    /// Gives `tokens` to the flag before them, if one awaits its value.
    pub fn flag_value(&mut self, tokens: &[Token], scope: &Scope) {
        let range = extent(tokens);
        let is_near = self.awaits_value(range.start);
        let Some((key, flag)) = self.open_flag.take().filter(|_| is_near) else { return };

        // Two words on different lines are reported at the value.
        let is_together =
            !self.collector.source.text.get(flag.end..range.start).unwrap_or("\n").contains('\n');
        let value = self.speller(scope).expression(tokens);
        self.option(key, &value, if is_together { flag.start..range.end } else { range }, scope);
    }

    /// Other programs have flags of the same names, so the value must have a grant's shape too.
    fn option(&mut self, key: Key, value: &Text, range: Range<usize>, scope: &Scope) {
        match key {
            Key::Volume | Key::Mount => self.flagged_bind(value, range, scope),
            Key::Device if !value.as_str().starts_with("/dev/") => {}
            Key::Env
                if !is_handed_variable(value.as_str().split('=').next().unwrap_or_default()) => {}
            Key::Env if self.is_generated(value.as_str(), range.start) => {}
            _ => self.sight_text(key, value, range, scope),
        }
    }

    /// Whether a list names flags without giving them values, as a parser or a filter does.
    pub fn lists_flag_names(&self, clauses: &[Clause]) -> bool {
        let flag = |clause: &Clause| {
            clause
                .first()
                .filter(|token| token.kind == Kind::Quoted)
                .and_then(|token| flag_key(token.text))
        };
        clauses.windows(2).any(|pair| {
            flag(&pair[0]).is_some_and(|(_, takes_value)| takes_value) && flag(&pair[1]).is_some()
        })
    }

    /// `key: value`, or an assignment.
    pub fn entry(&mut self, entry: Entry, scope: &Scope) {
        let name = entry.name();
        let range = extent(entry.left).start..extent(entry.value).end;
        if entry.value.is_empty() {
            return;
        }

        if self.style.is_code() {
            self.mount_pair(entry, scope);
        } else if entry.is_assignment {
            self.mount_table(entry, scope);
        }
        if self.variable(name, entry.value, range.clone(), scope) {
            return;
        }

        if name.eq_ignore_ascii_case("path") {
            self.host_path_volume(entry, range, scope);
        } else if !self.style.is_code() && name.eq_ignore_ascii_case("name") {
            self.listed_variable(entry, scope);
        } else if !self.is_script_variable(entry) {
            self.setting(name, entry.value, range, scope);
        }
    }

    /// Such a variable sets nothing by itself. A dotted name is a key, as in `--set a.b=c`.
    fn is_script_variable(&self, entry: Entry) -> bool {
        let is_in_script = self.collector.is_script && self.style == Style::Plain;
        is_in_script
            && entry.is_assignment
            && !entry.left.iter().any(|name| name.text.contains('.'))
    }

    /// A call that sets one option, such as `.withPrivileged(true)`.
    pub fn call(&mut self, callee: &Token, arguments: &Token, scope: &Scope) {
        let name = last_name(callee.text);
        let range = callee.range.start..arguments.range.end;
        match arguments.clauses.as_slice() {
            [] if is_privileged_option(name) => self.sight(Key::Privileged, "true", range, scope),
            // containerd's `WithHostNamespace(specs.PIDNamespace)`.
            [kind] if words(name) == ["with", "host", "namespace"] => {
                let kind = last_name(kind[0].text).trim_end_matches("Namespace");
                if let Some((namespace, _)) =
                    table::NAMESPACE_MODES.iter().find(|(_, keys)| sets_key(kind, keys))
                {
                    self.sight(Key::Namespace(*namespace), "host", range, scope);
                }
            }
            [value] => self.setting(name, value, range, scope),
            [key, value, ..] => {
                // A setter that is told the option's name, such as `set("privileged", true)`.
                let option = key
                    .first()
                    .filter(|token| token.kind == Kind::Quoted)
                    .map_or("", |token| token.text);
                let is_setter =
                    has_word(name, &["set", "setdefault", "put", "insert", "with", "env"]);
                let makes_pair = is_setter || has_word(name, &["new", "add", "pair"]);
                if makes_pair && self.variable(option, value, range.clone(), scope) {
                    return;
                }

                if is_setter && option.starts_with(char::is_alphabetic) {
                    self.setting(option, value, range, scope);
                } else {
                    self.mount_call(callee, &arguments.clauses, range, scope);
                }
            }
            [] => {}
        }
    }

    fn setting(&mut self, name: &str, value: &[Token], range: Range<usize>, scope: &Scope) {
        let namespace_in = |keys: &[(_, &[&str])]| {
            keys.iter().find(|(_, keys)| sets_key(name, keys)).map(|(namespace, _)| *namespace)
        };
        // A constant stands for its value, and is no setting if it is only named after that.
        let speller = self.speller(scope);
        let constants = value.iter().chain(
            value
                .first()
                .into_iter()
                .filter(|first| first.is_group(Bracket::Round))
                .flat_map(|group| group.clauses.iter().flatten()),
        );
        // Go has no pointer to a literal, so it takes that of a variable.
        let is_pointer = matches!(value, [ampersand, _] if ampersand.is_any(&["&"]));
        let constants = constants.filter(|token| {
            token.word().is_some_and(|word| is_pointer || is_constant(word))
                && !value.iter().any(|token| token.is_any(&["==", "!=", "==="]))
        });
        let mut spelled: Vec<String> = constants
            .filter_map(|name| speller.assigned(name.text))
            .flat_map(|value| literals(value, self.style))
            .map(|literal| literal.text.to_ascii_lowercase())
            .collect();
        spelled.extend(
            literals(value, self.style)
                .iter()
                .map(|literal| literal.text.trim_start_matches("Boolean.").to_ascii_lowercase()),
        );
        if spelled.is_empty() {
            return;
        }
        let own_words = words(name);
        spelled.retain(|literal| {
            let plain = words(literal).concat();
            !(is_constant(name) && !plain.is_empty() && is_run_of(&own_words, &plain))
        });

        if spelled.iter().any(|value| value == "true")
            && let Some((_, engine)) =
                table::NESTING_KEYS.iter().find(|(key, _)| sets_key(name, &[key]))
        {
            return self.sight_engine(name, engine, range, scope);
        }

        for literal in spelled {
            let option = match literal.as_str() {
                "true" | "yes" if sets_key(name, table::PRIVILEGED_KEYS) => {
                    Some((Key::Privileged, "true"))
                }
                "true" | "yes" => namespace_in(table::NAMESPACE_SWITCHES)
                    .map(|kind| (Key::Namespace(kind), "host")),
                "host" => {
                    namespace_in(table::NAMESPACE_MODES).map(|kind| (Key::Namespace(kind), "host"))
                }
                "unconfined" => {
                    profile_option(name, scope).map(|option| (Key::SecurityOpt, option))
                }
                _ => None,
            };
            match option {
                Some((key, value)) => self.sight(key, value, range.clone(), scope),
                None => self.bypass_mode(name, &literal, range.clone(), scope),
            }
        }
    }
}

/// An option that needs no value, such as `withPrivilegedMode`.
fn is_privileged_option(name: &str) -> bool {
    table::starts_with_word(name, &["with"]) && sets_key(name, table::PRIVILEGED_KEYS)
}

pub fn is_constant(name: &str) -> bool {
    name.contains('_')
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Whether some of `words` in a row spell `plain`.
fn is_run_of(words: &[String], plain: &str) -> bool {
    (1..=words.len()).flat_map(|length| words.windows(length)).any(|run| run.concat() == plain)
}

/// The option that `unconfined` stands for, under a key that names a kind of profile.
fn profile_option(name: &str, scope: &Scope) -> Option<&'static str> {
    let keys = [name].into_iter().chain(scope.names().take(3));
    let keys: String = keys.flat_map(words).collect();

    // A constant that is named after its value only spells that value.
    if keys.contains("unconfined") {
        None
    } else if keys.contains("seccomp") {
        Some("seccomp=unconfined")
    } else {
        keys.contains("apparmor").then_some("apparmor=unconfined")
    }
}
