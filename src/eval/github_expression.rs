//! GitHub Actions expressions, `${{ … }}`, evaluated as far as the workflow file allows.

use std::cell::Cell;
use std::ops::Range;

use crate::model::{Budget, Origin, Text, Unknown, Written};
use crate::syntax::{Node, placeholders};

/// Deeper parentheses make an expression unknown.
const MAX_PARENTHESES: usize = 16;

/// What the job around an expression supplies.
pub trait Contexts {
    /// Each value of `env.NAME`, used at `reference`.
    fn env(&self, name: &str, reference: &Origin) -> Vec<Text>;
    /// `github.workspace`
    fn workspace(&self, reference: &Origin) -> Text;
    /// Pays for copied values, in bytes.
    fn budget(&self) -> &Budget;
}

/// An expression may have several values: one per matrix row, or per side of a condition.
pub struct Expressions<'a> {
    /// The declarations of the inputs.
    inputs: &'a [&'a Node],
    matrix: Option<&'a Node>,
    /// Which value each expression takes in this variant of the job.
    choice: usize,
    most_values: Cell<usize>,
}

impl<'a> Expressions<'a> {
    pub fn new(inputs: &'a [&'a Node], matrix: Option<&'a Node>, choice: usize) -> Self {
        Self { inputs, matrix, choice, most_values: Cell::new(0) }
    }

    /// Whether an expression that was resolved has a value that no variant so far has taken.
    pub fn has_further_values(&self) -> bool {
        self.most_values.get() > self.choice + 1
    }

    pub fn text(&self, scope: &impl Contexts, text: &Text) -> Text {
        if !text.as_str().contains("${{") {
            return text.clone();
        }
        // Different expressions in one word vary independently, like the digits of a counter. Rows
        // of `include` vary together, so a matrix that has any is left out of this.
        let combines = self.matrix.is_none_or(|matrix| matrix.get("include").is_none());
        let mut word: Vec<(String, usize)> = Vec::new();
        let mut stride = 1_usize;
        let mut rest = text.as_str();
        placeholders::substitute(text, "${{", "}}", |written, inside| {
            let (between, after) = rest.split_once(written.as_str())?;
            rest = after;
            if !combines || between.contains(char::is_whitespace) {
                word.clear();
                stride = 1;
            }

            let values = self.candidates(scope, written);
            let earlier = word.iter().find(|(code, _)| code == inside).map(|(_, stride)| *stride);
            let own = earlier.unwrap_or(stride);
            if earlier.is_none() && values.len() > 1 {
                word.push((inside.to_owned(), stride));
                stride = stride.saturating_mul(values.len());
            }
            self.choose(values, own)?.text().cloned()
        })
    }

    /// A lone expression may also stand for a list or a map.
    pub fn node(&self, scope: &impl Contexts, node: &Node) -> Node {
        let is_lone =
            |text: &&Text| text.as_str().rfind("${{") == Some(0) && text.as_str().ends_with("}}");
        let whole = node
            .text()
            .filter(is_lone)
            .and_then(|text| self.choose(self.candidates(scope, text), 1));
        let mut node = whole.filter(|value| value.text().is_none()).unwrap_or_else(|| node.clone());
        node.change_texts(&mut |text| self.text(scope, text));
        node
    }

    /// The value for this variant. It changes once in every `stride` variants.
    fn choose(&self, mut values: Vec<Node>, stride: usize) -> Option<Node> {
        self.most_values.set(self.most_values.get().max(values.len().saturating_mul(stride)));
        let at = (self.choice / stride).checked_rem(values.len())?;
        Some(values.swap_remove(at))
    }

    fn candidates(&self, scope: &impl Contexts, written: &Text) -> Vec<Node> {
        let mut values = self.values(scope, written, 3..written.len() - 2, 0);
        // Where there is a known value, only secrets are worth keeping beside it.
        if values
            .iter()
            .any(|value| value.text().is_none_or(|text| text.is_known() && !text.is_empty()))
        {
            values.retain(|value| {
                value
                    .unknown()
                    .is_none_or(|text| text.first_unknown() == Some(Unknown::Environment))
            });
        }

        values
    }

    /// `a && b || c` is `b` or `c`.
    fn values(
        &self,
        scope: &impl Contexts,
        written: &Text,
        range: Range<usize>,
        depth: usize,
    ) -> Vec<Node> {
        let mut values = Vec::new();
        for alternative in split_outside_groups(written.as_str(), range, "||") {
            let mut operands = split_outside_groups(written.as_str(), alternative, "&&");
            let Some(last) = operands.pop() else { continue };
            let last = trimmed(written.as_str(), last);
            // An input or a matrix value may be empty in another run.
            let is_fixed =
                ["env.", "'"].iter().any(|start| written.as_str()[last.clone()].starts_with(start));
            let found = self.operand(scope, written, last, depth);
            let is_set = |value: &Node| {
                value.text().and_then(Text::value).is_some_and(|value| !value.is_empty())
            };
            let decides = operands.is_empty() && is_fixed && found.iter().all(is_set);
            values.extend(found);
            if decides {
                break;
            }
        }

        values
    }

    fn operand(
        &self,
        scope: &impl Contexts,
        written: &Text,
        range: Range<usize>,
        depth: usize,
    ) -> Vec<Node> {
        let code = &written.as_str()[range.clone()];
        let inside = || range.start + 1..range.end - 1;
        let is_between =
            |open, close| code.len() > 1 && code.starts_with(open) && code.ends_with(close);
        let unknown =
            |why| vec![Text::unknown(written.as_str(), why, written.origin.clone()).into()];
        if is_between('\'', '\'') && !code[1..code.len() - 1].replace("''", "").contains('\'') {
            return vec![written.text_of(inside()).into()];
        }
        if is_between('(', ')') && depth < MAX_PARENTHESES {
            return self.values(scope, written, inside(), depth + 1);
        }
        if !code.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')) {
            return unknown(Unknown::Computed);
        }

        let keys: Vec<&str> = code.split('.').collect();
        let (found, otherwise) = match keys.as_slice() {
            ["true" | "false"] => return vec![written.text_of(range).into()],
            ["github", "workspace"] => return vec![scope.workspace(&written.origin).into()],
            ["secrets", _] | ["github", "token"] => return vec![from_environment(written).into()],
            ["env", name] => {
                let values = scope.env(name, &written.origin);
                if values.is_empty() {
                    return unknown(Unknown::Computed);
                }
                return values.into_iter().map(Node::from).collect();
            }
            ["inputs", name] | ["github", "event", "inputs", name] => {
                (self.input(name), Unknown::Caller)
            }
            ["matrix", keys @ ..] => (self.matrix_values(keys), Unknown::Computed),
            _ => (Vec::new(), Unknown::Computed),
        };

        let copies: Vec<Node> = found
            .into_iter()
            .filter(|value| scope.budget().spend_with(|| value.size()))
            .cloned()
            .map(without_expressions)
            .collect();
        if copies.is_empty() { unknown(otherwise) } else { copies }
    }

    /// An input's default and the choices that it offers.
    fn input(&self, name: &str) -> Vec<&Node> {
        let declarations = self.inputs.iter().filter_map(|inputs| inputs.get(name));
        let values = declarations
            .flat_map(|input| input.get("default").into_iter().chain(input.items_at("options")));
        values.filter(|value| value.as_str() != Some("")).collect()
    }

    fn matrix_values(&self, keys: &[&str]) -> Vec<&Node> {
        let Some((matrix, (axis, below))) = self.matrix.zip(keys.split_first()) else {
            return Vec::new();
        };
        let included = matrix.items_at("include").filter_map(|row| row.get(axis));
        matrix.items_at(axis).chain(included).filter_map(|value| value.at(below)).collect()
    }
}

/// A default or matrix value may hold expressions of its own, of which only the workspace is of
/// use.
fn without_expressions(mut node: Node) -> Node {
    node.change_texts(&mut |text| {
        placeholders::substitute(text, "${{", "}}", |written, inside| match inside {
            "github.workspace" => Some(Text::known(".", written.origin.clone())),
            _ => (inside == "github.token" || inside.starts_with("secrets."))
                .then(|| from_environment(written)),
        })
    });
    node
}

/// The parts of `range` between each `operator` that is in no string and no parentheses.
fn split_outside_groups(code: &str, range: Range<usize>, operator: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = range.start;
    let mut depth = 0_usize;
    let mut in_string = false;
    for at in range.clone() {
        match code.as_bytes()[at] {
            b'\'' => in_string = !in_string,
            b'(' if !in_string => depth += 1,
            b')' if !in_string => depth = depth.saturating_sub(1),
            _ if !in_string
                && depth == 0
                && at >= start
                && code.as_bytes()[at..range.end].starts_with(operator.as_bytes()) =>
            {
                parts.push(start..at);
                start = at + operator.len();
            }
            _ => {}
        }
    }

    parts.push(start..range.end);
    parts
}

fn trimmed(code: &str, range: Range<usize>) -> Range<usize> {
    let end = range.start + code[range.clone()].trim_end().len();
    end - code[range.start..end].trim_start().len()..end
}

fn from_environment(written: &Text) -> Text {
    Text::unknown(written.as_str(), Unknown::Environment, written.origin.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::shell::tests::{shown, text};
    use crate::model::Limit;
    use crate::syntax::yaml;

    struct Job(Budget);

    impl Contexts for Job {
        fn env(&self, name: &str, reference: &Origin) -> Vec<Text> {
            (name == "MODE").then(|| Text::known("fast", reference.clone())).into_iter().collect()
        }

        fn workspace(&self, reference: &Origin) -> Text {
            Text::known(".", reference.clone())
        }

        fn budget(&self) -> &Budget {
            &self.0
        }
    }

    /// Every value of an expression.
    fn values(expression: &str) -> Vec<String> {
        let parse = |source| yaml::parse(&text(source)).documents.remove(0);
        let inputs = parse("size: {default: small, options: [large]}");
        let matrix = parse("{os: [a, b], include: [{os: c, tool: {name: d}}]}");
        let job = Job(Budget::new(Limit::mebibytes("it expands past", 1)));

        let inputs = [&inputs];
        let mut found = Vec::new();
        loop {
            let expressions = Expressions::new(&inputs, Some(&matrix), found.len());
            found.push(shown(&expressions.text(&job, &text(expression)).into()));
            if !expressions.has_further_values() {
                return found;
            }
        }
    }

    #[test]
    fn contexts_are_filled_in() {
        assert_eq!(values("${{ github.workspace }}/${{ env.MODE }}"), ["./fast"]);
        assert_eq!(values("${{ matrix.tool.name }}"), ["d"]);
    }

    #[test]
    fn matrices_and_inputs_give_each_of_their_values() {
        assert_eq!(values("${{ matrix.os }}"), ["a", "b", "c"]);
        assert_eq!(values("${{ inputs.size }}"), ["small", "large"]);
    }

    #[test]
    fn a_conditional_gives_both_sides_and_a_set_value_ends_a_fallback() {
        assert_eq!(values("${{ (a == 'x || y') && 'yes' || 'no' }}"), ["yes", "no"]);
        assert_eq!(values("${{ env.MODE || 'slow' }}"), ["fast"]);
    }

    #[test]
    fn expressions_in_one_word_combine() {
        let inputs = yaml::parse(&text("{a: {options: [1, 2]}, b: {options: [x, y]}}")).documents;
        let job = Job(Budget::new(Limit::mebibytes("it expands past", 1)));
        let word = text("${{ inputs.a }}/${{ inputs.b }}/${{ inputs.a }}");

        let value =
            |choice| Expressions::new(&[&inputs[0]], None, choice).text(&job, &word).to_string();

        assert_eq!([0, 1, 2, 3].map(value), ["1/x/1", "2/x/2", "1/y/1", "2/y/2"]);
    }

    #[test]
    fn calls_and_secrets_are_unknown() {
        assert_eq!(values("${{ toJSON(github) }} ${{ secrets.KEY }}"), ["<?> <?>"]);
    }
}
