//! Terraform's functions and Ansible's filters. Those that are not here give an unknown.

use std::collections::HashSet;

use super::values::{
    SET, Values, entries, into_entries, into_items, is_empty, is_exact, is_undefined, join,
    shared_truth, split, string, to_json, truthiness, under,
};
use super::{Binding, Language, Scope, members};
use crate::knowledge::variables;
use crate::model::{Origin, Span, Text, Unknown, path};
use crate::syntax::expression::{Expr, Step, hcl};
use crate::syntax::{Entry, Node, Value, yaml};

/// These change a value's type or spelling, and nothing that it grants.
const CONVERSIONS: [&str; 24] = [
    "abspath",
    "base64encode",
    "base64gzip",
    "compact",
    "distinct",
    "expanduser",
    "int",
    "list",
    "mandatory",
    "nonsensitive",
    "pathexpand",
    "quote",
    "realpath",
    "select",
    "sensitive",
    "sort",
    "string",
    "tobool",
    "tolist",
    "tomap",
    "tonumber",
    "tostring",
    "unique",
    "yamlencode",
];

impl Scope<'_> {
    /// An empty result stands for an unknown one.
    pub(super) fn call(&self, name: &str, arguments: &[Expr], whole: &Expr) -> Values {
        let origin = Origin::from(whole.span);
        match (name, arguments) {
            ("try" | "default" | "d", _) => return self.first_that_is_not(arguments, is_undefined),
            ("coalesce" | "coalescelist", _) => return self.first_that_is_not(arguments, is_empty),
            ("or", _) => {
                return self.first_that_is_not(arguments, |node| {
                    is_undefined(node) || truthiness(node) == Some(false)
                });
            }
            ("lookup" | "get" | "element", [map, key, rest @ ..]) => {
                let found = self.follow(&self.eval(map), &[Step::Key(key.clone())], whole);
                return self.replaced(found, rest, is_undefined);
            }
            _ => {}
        }

        let mut values: Vec<Values> = arguments.iter().map(|value| self.eval(value)).collect();
        if name.ends_with("...") {
            let spread = values.pop().into_iter().flatten().flat_map(into_items);
            values.extend(spread.map(|item| vec![item]));
        }
        let name = name.trim_end_matches("...");
        let has_list = values.iter().flatten().any(Node::is_list);

        match name {
            _ if CONVERSIONS.contains(&name) => values.into_iter().next().unwrap_or_default(),
            "concat" | "setunion" | "union" => vec![concatenated(values, origin)],
            "+" if has_list => vec![concatenated(values, origin)],
            "+" if self.evaluator.language == Language::Jinja => self.joined(&values, whole.span),
            "merge" | "combine" => vec![merged(values, origin)],
            "&&" | "and" | "||" => {
                let decisive = name == "||";
                let truths: Vec<_> = values.iter().map(|value| shared_truth(value)).collect();
                if truths.contains(&Some(decisive)) {
                    vec![boolean(decisive, whole.span)]
                } else if truths.contains(&None) {
                    Vec::new()
                } else {
                    vec![boolean(!decisive, whole.span)]
                }
            }
            _ => self
                .combinations(&values)
                .iter()
                .flat_map(|picked| self.apply_under_conditions(name, picked, whole))
                .collect(),
        }
    }

    fn first_that_is_not(&self, arguments: &[Expr], is_passed: fn(&Node) -> bool) -> Values {
        let Some((first, rest)) = arguments.split_first() else {
            return Vec::new();
        };
        self.replaced(self.eval(first), rest, is_passed)
    }

    /// Replaces the alternatives that are passed over with the first of `fallbacks` that is not.
    fn replaced(
        &self,
        mut values: Values,
        fallbacks: &[Expr],
        is_passed: fn(&Node) -> bool,
    ) -> Values {
        for fallback in fallbacks {
            // An unknown may turn out either way.
            if !values.iter().any(|value| is_passed(value) || value.unknown().is_some()) {
                break;
            }
            values.retain(|value| !is_passed(value));
            values.extend(self.eval(fallback));
        }
        values
    }

    fn apply_under_conditions(&self, name: &str, arguments: &[&Node], whole: &Expr) -> Values {
        let mut results = self.apply(name, arguments, whole).unwrap_or_default();
        if results.is_empty() {
            results.push(self.unknown(whole));
        }

        let conditions = arguments.iter().flat_map(|argument| argument.origin().conditions());
        let conditions: Vec<_> = conditions.cloned().collect();
        results.into_iter().map(|result| under(result, &conditions)).collect()
    }

    fn apply(&self, name: &str, arguments: &[&Node], whole: &Expr) -> Option<Values> {
        let span = whole.span;
        let list = |items: Vec<Node>| Node::from(Value::List(items, span.into()));
        let known = |node: &Node| node.text()?.value().map(str::to_owned);

        let result = match (name, arguments) {
            ("bool", [value]) if value.text().is_some() => (*value).clone(),
            ("toset", [value]) => Node { tag: Some(SET.into()), ..(*value).clone() },
            ("flatten", [value]) if value.is_list() => list(flattened(value)),
            ("one" | "first", [value]) if value.is_list() => {
                let mut found = Vec::new();
                members(value, &Text::known("0", span).into(), &mut found);
                return Some(found.into_iter().cloned().collect());
            }
            ("keys", [map]) if map.is_map() => {
                list(map.entries().iter().map(|entry| string(entry.key.clone())).collect())
            }
            ("values", [map]) if map.is_map() => list(map.children().cloned().collect()),
            ("dict2items", [map]) if map.is_map() => {
                let item = |entry: &Entry| {
                    let key = string(entry.key.clone());
                    key_and_value(&[key], std::slice::from_ref(&entry.value), span)
                };
                list(map.entries().iter().map(item).collect())
            }
            ("length" | "count", [value]) if is_exact(value) => {
                let length = value.text().map_or(value.children().count(), Text::len);
                Text::known(length.to_string(), span).into()
            }
            ("jsonencode" | "to_json" | "to_yaml", [value]) if value.text().is_some() => {
                to_json(value).into()
            }
            ("jsonencode" | "to_json" | "to_yaml", [value]) => (*value).clone(),
            ("jsondecode" | "yamldecode" | "from_json" | "from_yaml", [value]) => {
                match value.text() {
                    Some(text) if !text.is_wholly_unknown() => yaml::parse(text).documents.pop()?,
                    _ => (*value).clone(),
                }
            }
            ("file", [file]) => string(self.read(file.text()?)?),
            ("templatefile", [file, variables]) => {
                return self.render(&self.read(file.text()?)?, variables, whole);
            }
            ("templatestring", [template, variables]) => {
                return self.render(template.text()?, variables, whole);
            }
            ("plugin", [plugin, variable, ..]) if plugin.as_str()?.ends_with("env") => {
                let variable = known(variable)?;
                match variables::place(&variable) {
                    Some(place) => string(Text::known(place.path(), span)),
                    None => {
                        Text::unknown(format!("${variable}"), Unknown::Environment, span).into()
                    }
                }
            }
            ("join", [one, other]) => {
                let (separator, items) = if one.is_list() { (other, one) } else { (one, other) };
                return Some(self.join_items(separator, items, span));
            }
            ("format", [pattern, rest @ ..]) => {
                return Some(self.format(pattern.text()?, rest, span));
            }
            ("split", [one, other]) => {
                let is_hcl = self.evaluator.language == Language::Hcl;
                let (separator, text) = if is_hcl { (one, other) } else { (other, one) };
                list(split(text.text()?, &known(separator)?).into_iter().map(string).collect())
            }
            ("replace", [text, from, to]) => {
                let from = known(from)?;
                let is_pattern = from.len() > 1 && from.starts_with('/') && from.ends_with('/');
                if is_pattern {
                    return text.unknown().map(|_| vec![(*text).clone()]);
                }
                self.join_within_budget(&split(text.text()?, &from), to.text()?)?
            }
            ("indent", [width, text]) if text.text().is_some() => {
                let width: u8 = known(width)?.parse().ok()?;
                let margin = Text::known(format!("\n{}", " ".repeat(width.into())), span);
                self.join_within_budget(&split(text.text()?, "\n"), &margin)?
            }
            ("indent", [_, value]) => (*value).clone(),
            (_, [text, rest @ ..]) => match edited(name, text, rest) {
                Some(text) => string(text),
                None => boolean(test(name, arguments)?, span),
            },
            _ => return None,
        };
        Some(vec![result])
    }

    /// Items that are there only on some branches make a second alternative, so that their
    /// conditions do not spread to the others.
    fn join_items(&self, separator: &Node, list: &Node, span: Span) -> Values {
        let join = |items: &[Node]| {
            let mut parts = Vec::new();
            for item in items.iter().take_while(|_| self.evaluator.budget.spend(separator.size())) {
                parts.extend([vec![separator.clone()], vec![item.clone()]]);
            }
            self.joined(parts.get(1..).unwrap_or_default(), span)
        };

        let mut items = into_items(list.clone());
        let all = join(&items);
        let count = items.len();
        items.retain(|item| item.origin().conditions().len() <= list.origin().conditions().len());
        if items.len() == count { all } else { [join(&items), all].concat() }
    }

    fn join_within_budget(&self, parts: &[Text], separator: &Text) -> Option<Node> {
        let cost = parts.len() * (separator.len() + size_of::<Text>());
        self.evaluator.budget.spend(cost).then(|| string(join(parts, separator)))
    }

    /// Each verb, such as `%s` or `%05d`, prints the next argument as it is.
    fn format(&self, pattern: &Text, arguments: &[&Node], span: Span) -> Values {
        let mut pieces = split(pattern, "%").into_iter();
        let mut parts: Vec<Values> =
            pieces.next().map(|text| vec![string(text)]).into_iter().collect();
        let mut arguments = arguments.iter();
        for piece in pieces {
            let verb = piece.known_prefix().find(|c: char| c.is_ascii_alphabetic());
            let (Some(verb), Some(argument)) = (verb, arguments.next()) else {
                return Vec::new();
            };
            parts.push(vec![(*argument).clone()]);
            parts.push(vec![string(piece.slice(verb + 1..piece.len()))]);
        }
        self.joined(&parts, span)
    }

    /// A file that is not there may be made at run time, so it is merely unknown.
    fn read(&self, file: &Text) -> Option<Text> {
        let path = path::join(self.names.folder(), file.value()?);
        let source = self.evaluator.repo.open(&path).ok()?;
        self.evaluator.budget.spend(source.text.len()).then(|| source.to_text())
    }

    pub(super) fn render(&self, text: &Text, variables: &Node, whole: &Expr) -> Option<Values> {
        let template = match hcl::parse_template(text) {
            Ok(template) => template,
            Err(error) => {
                let message = format!("This template cannot be read: {}", error.message);
                self.evaluator.problem(whole.span, message);
                return None;
            }
        };
        let names = TemplateNames { variables, folder: self.names.folder() };
        Some(Scope::new(self.evaluator, &names).eval(&template))
    }
}

/// A template sees only the variables that it is handed.
struct TemplateNames<'a> {
    variables: &'a Node,
    folder: &'a str,
}

impl super::Names for TemplateNames<'_> {
    fn resolve(&self, _: &Scope, name: &str, _: &[Step]) -> Option<(Binding, usize)> {
        let given = self.variables.entries().iter().filter(|entry| entry.key.as_str() == name);
        let values: Values = given.map(|entry| entry.value.clone()).collect();
        // The call has lost track of which came from defaults, so each counts as a switch.
        (!values.is_empty()).then(|| (Binding { values: values.into(), is_default: true }, 0))
    }

    fn folder(&self) -> &str {
        self.folder
    }
}

/// `{key = …, value = …}`, as a loop presents one entry.
pub(super) fn key_and_value(key: &[Node], value: &[Node], span: Span) -> Node {
    let (key_name, value_name) = (Text::known("key", span), Text::known("value", span));
    let both = entries(&key_name, key.to_vec()).chain(entries(&value_name, value.to_vec()));
    Value::Map(both.collect(), span.into()).into()
}

fn boolean(truth: bool, span: Span) -> Node {
    Text::known(truth.to_string(), span).into()
}

fn concatenated(lists: Vec<Values>, origin: Origin) -> Node {
    Value::List(lists.into_iter().flatten().flat_map(into_items).collect(), origin).into()
}

fn flattened(list: &Node) -> Vec<Node> {
    let flatten = |item: &Node| if item.is_list() { flattened(item) } else { vec![item.clone()] };
    list.items().iter().flat_map(flatten).collect()
}

/// A later map replaces a key, unless it is only one of several alternatives.
fn merged(maps: Vec<Values>, origin: Origin) -> Node {
    let mut replaced = HashSet::new();
    let mut layers = Vec::new();
    for alternatives in maps.into_iter().rev() {
        let is_certain =
            matches!(alternatives.as_slice(), [only] if !only.origin().is_conditional());
        let mut layer: Vec<Entry> = alternatives.into_iter().flat_map(into_entries).collect();
        layer.retain(|entry| !replaced.contains(entry.key.as_str()));
        if is_certain {
            replaced.extend(layer.iter().map(|entry| entry.key.to_string()));
        }
        layers.push(layer);
    }
    Value::Map(layers.into_iter().rev().flatten().collect(), origin).into()
}

/// The functions from one string to another.
fn edited(name: &str, node: &Node, rest: &[&Node]) -> Option<Text> {
    let text = node.text()?;
    let string = text.as_str();
    let affix = || rest.first()?.text()?.value();

    Some(match name {
        "trimspace" | "chomp" => text.trim(),
        "trim" if rest.is_empty() => text.trim(),
        // Unknown parts are shown as written, so their case stays.
        "lower" | "upper" if !text.is_known() => text.clone(),
        "lower" => Text::known(string.to_lowercase(), text.origin.clone()),
        "upper" => Text::known(string.to_uppercase(), text.origin.clone()),
        "trimprefix" => text.strip_prefix(affix()?).unwrap_or_else(|| text.clone()),
        "trimsuffix" => text.slice(0..string.strip_suffix(affix()?).unwrap_or(string).len()),
        "dirname" => text.slice(0..text.value()?.rfind('/')?.max(1)),
        "basename" => text.slice(text.value()?.rfind('/')? + 1..text.len()),
        _ => return None,
    })
}

/// The functions and operators that give a boolean.
fn test(name: &str, arguments: &[&Node]) -> Option<bool> {
    let number = |node: &Node| node.text()?.value()?.parse::<f64>().ok();
    match (name, arguments) {
        ("can" | "is defined", [value]) if is_undefined(value) => Some(false),
        ("can" | "is defined", [value]) => value.unknown().is_none().then_some(true),
        ("is undefined", _) => Some(!test("is defined", arguments)?),
        ("is true" | "is truthy" | "bool", [value]) => truthiness(value),
        ("!" | "is false" | "is falsy", [value]) => Some(!truthiness(value)?),
        ("==", [one, other]) => equal(one, other),
        ("!=", [one, other]) => Some(!equal(one, other)?),
        ("<", [one, other]) => Some(number(one)? < number(other)?),
        ("<=", [one, other]) => Some(number(one)? <= number(other)?),
        (">", [one, other]) => Some(number(one)? > number(other)?),
        (">=", [one, other]) => Some(number(one)? >= number(other)?),
        ("contains", [list, item]) | ("in", [item, list]) if list.is_list() && is_exact(list) => {
            let matches: Option<Vec<_>> = list.items().iter().map(|own| equal(own, item)).collect();
            Some(matches?.contains(&true))
        }
        _ => None,
    }
}

fn equal(one: &Node, other: &Node) -> Option<bool> {
    if one.unknown().is_some() || other.unknown().is_some() {
        return None;
    }
    if one.is_null() || other.is_null() {
        return Some(one.is_null() == other.is_null());
    }

    let (one, other) = (one.text()?, other.text()?);
    let (one, other) = (one.value()?, other.value()?);
    // YAML and Jinja spell one boolean in several ways, and a number may have a fraction.
    let truth = |word: &str| match word.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    };
    let is_same_number = one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number));
    Some(one == other || is_same_number || (truth(one).is_some() && truth(one) == truth(other)))
}
