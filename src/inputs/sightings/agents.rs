//! The shapes of an agent that is told to act unasked: a flag among its arguments, or a mode.
//!
//! Only source code is searched, since the readers of scripts and settings know these in full.

use std::ops::Range;

use super::clause::Entry;
use super::scope::{Harmless, Scope, ScopeKind};
use super::walk::Walker;
use crate::knowledge::agents::{self, AGENTS, Agent};
use crate::knowledge::prefilter::mentions;
use crate::knowledge::sightings::{MODE_KEYS, has_word, starts_with_word};
use crate::knowledge::{engines, jails};
use crate::syntax::token_tree::{Kind, Style, Token};

impl Walker<'_, '_> {
    /// A string that is a flag, or a mode that follows its flag in a list.
    pub fn bypass_argument(&mut self, token: &Token, scope: &Scope) {
        let previous = scope.siblings().next().and_then(|(before, _)| before.last()?.first());
        let follows_flag = previous.is_some_and(|flag| {
            flag.kind == Kind::Quoted && flag.text.starts_with("--") && is_mode_key(flag.text)
        });
        let is_text = token.kind == Kind::Quoted || self.style == Style::Embedded;
        let is_argument = is_text && (token.text.starts_with("--") || follows_flag);
        if is_argument
            && agents::uncaged_by(token.text).next().is_some()
            && !lists_several_agents(scope)
        {
            self.bypass(token.text, token.range.clone(), scope);
        }
    }

    /// `permissionMode: "bypassPermissions"`, or a setter that is given such a mode.
    pub fn bypass_mode(&mut self, key: &str, mode: &str, range: Range<usize>, scope: &Scope) {
        // A handler such as `onModeChange` only passes on what a user picks.
        if !mode.starts_with('-') && is_mode_key(key) && !starts_with_word(key, &["on", "handle"]) {
            self.bypass(mode, range, scope);
        }
    }

    fn bypass(&mut self, word: &str, range: Range<usize>, scope: &Scope) {
        if !self.collector.style.is_code() {
            return;
        }

        // Several agents share `--yolo`, and so do programs that are no agents.
        let source = self.collector.source;
        let is_named = |agent: &&Agent| {
            let mut programs = agent.programs.iter();
            programs.any(|name| mentions(&source.path, name) || mentions(&source.text, name))
        };
        let candidates: Vec<&Agent> = agents::uncaged_by(word).collect();
        let agent = match candidates.as_slice() {
            [only] => Some(*only),
            _ => candidates.into_iter().find(is_named),
        };

        if let Some(agent) = agent {
            let caged = scope.inside(ScopeKind::Harmless(Harmless::Caged));
            self.collector.add_agent(
                agent,
                range,
                if self.has_cage(scope) { &caged } else { scope },
            );
        }
    }

    /// Whether the code around it deals with a cage, in which the agent then most likely runs.
    fn has_cage(&self, scope: &Scope) -> bool {
        let source = self.collector.source;
        let definitions = scope.definitions().map(|(_, name, _)| name);
        // The nearest name may be the agent's own `sandboxMode`.
        let names = scope.names().filter(|name| !is_mode_key(name));
        let mut fields = scope.siblings().take(1).flat_map(|(_, all)| all);
        let turns_sandbox_on = |entry: Entry| {
            entry.name() == "sandbox" && entry.value.iter().all(|token| token.kind != Kind::Quoted)
        };

        names.chain(definitions).chain([source.path.as_str()]).any(jails::is_hinted)
            || fields.any(|field| Entry::of(field, self.style).is_some_and(turns_sandbox_on))
            || engines::cli_names().any(|engine| is_quoted_in(&source.text, engine))
    }
}

/// Whether the list has flags that no one agent takes together, as a filter's table does.
fn lists_several_agents(scope: &Scope) -> bool {
    let items = scope.siblings().take(1).flat_map(|(_, all)| all).map(|item| item[0].text);
    let flags: Vec<&str> = items.filter(|item| agents::uncaged_by(item).next().is_some()).collect();
    flags.len() > 1
        && !AGENTS.iter().any(|agent| flags.iter().all(|flag| agent.bypass_flags.contains(flag)))
}

fn is_mode_key(name: &str) -> bool {
    has_word(name, MODE_KEYS) || name.trim_start_matches('-') == "sandbox"
}

/// Whether a string starts with `word`.
fn is_quoted_in(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| text[..at].ends_with(['"', '\'']))
}
