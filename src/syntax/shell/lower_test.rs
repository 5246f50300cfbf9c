//! From `[ … ]`, `[[ … ]]` and `test` to the few forms that can be decided.

use tree_sitter::Node;

use super::ast::{Link, Statement, Test, Word, literal};
use super::lower::{Lowering, children, named};

impl Lowering<'_> {
    /// The grammar gives operators in `[ … ]` the precedence of C, so only its tokens are used.
    pub fn test(&mut self, node: Node) -> Statement {
        let (mut pending, mut tokens) = (named(node), Vec::new());
        pending.reverse();
        while let Some(next) = pending.pop() {
            let is_group = ["unary_expression", "binary_expression", "parenthesized_expression"].contains(&next.kind());
            if is_group { pending.extend(children(next).into_iter().rev()) } else { tokens.push(next) }
        }
        let is_joint = |token: &Node| matches!(token.kind(), "&&" | "||");
        let joints: Vec<bool> =
            tokens.iter().filter(|token| is_joint(token)).map(|token| token.kind() == "&&").collect();
        if joints.windows(2).any(|pair| pair[0] != pair[1]) || tokens.iter().any(|token| token.kind() == "(") {
            return Statement::Test(Test::Other(self.words(&tokens)));
        }
        let mut tests = tokens.split(is_joint).map(|tokens| simple_test(self.words(tokens)));
        let first = tests.next().unwrap_or(Statement::NOTHING);
        let links = tests.zip(joints).map(|(statement, runs_on)| Link { runs_on, condition: None, statement });
        Statement::Chain(Box::new(first), links.collect())
    }
}

pub fn simple_test(mut words: Vec<Word>) -> Statement {
    let negations = words.iter().take_while(|word| literal(word) == Some("!")).count();
    words.drain(..negations);
    let operator = words.len().checked_sub(2).and_then(|at| literal(&words[at])).unwrap_or_default().to_owned();
    let count = words.len();
    let mut take = |at: usize| std::mem::take(&mut words[at]);
    let order = ["-lt", "-le", "-eq", "-ne", "-ge", "-gt"].iter().position(|name| *name == operator);
    let outcomes = |at: usize| [[0, 1, 3].contains(&at), [1, 2, 4].contains(&at), [3, 4, 5].contains(&at)];
    let (test, is_negated) = match (count, operator.as_str(), order) {
        (1, ..) => (Test::Empty(take(0)), true),
        (2, "-z" | "-n", _) => (Test::Empty(take(1)), operator == "-n"),
        (3, "=" | "==" | "!=", _) => (Test::Matches(take(0), take(2)), operator == "!="),
        (3, _, Some(order)) => (Test::Compares(take(0), take(2), outcomes(order)), false),
        _ => (Test::Other(words), false),
    };
    let test = Statement::Test(test);
    if is_negated != (negations % 2 == 1) { Statement::Not(Box::new(test)) } else { test }
}
