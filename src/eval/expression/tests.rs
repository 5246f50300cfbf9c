use std::rc::Rc;

use super::terraform::{Config, Module};
use super::*;
use crate::repo::Disk;
use crate::syntax::expression::{hcl, jinja};

/// Each alternative as JSON, followed by its conditions.
fn shown(values: &[Node]) -> String {
    let show = |value: &Node| {
        let text = to_json(value);
        let conditions = value.origin().conditions().iter();
        conditions.fold(text.to_string(), |all, condition| format!("{all} if {}", condition.text))
    };
    values.iter().map(show).collect::<Vec<_>>().join(" | ")
}

fn evaluate(language: Language, pass: Pass, declarations: &str, expression: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let repo = Repo::new(Disk::new(folder.path().to_owned(), Vec::new(), false));
    let body = hcl::parse(&*repo.register("main.tf", declarations.to_owned())).unwrap();
    let expr = match language {
        Language::Hcl => {
            let source = repo.register("value", format!("value = {expression}\n"));
            hcl::parse(&*source).unwrap().attributes.remove(0).1
        }
        Language::Jinja => jinja::template(&repo.register("value", expression).to_text()),
    };

    let budget = Budget::new(WORK);
    let evaluator = Evaluator::new(&repo, &budget, language, pass);
    let config = Rc::new(Config::new("", [body]));
    let module = Module::root(&config, HashMap::new(), &|_| None);
    shown(&Scope::new(&evaluator, &module).eval(&expr))
}

#[test]
fn hcl_expressions() {
    for (expression, value) in [
        (r#""a${"b"}$${c}""#, r#""ab${c}""#),
        (r#""/home/${data.user.me.name}/x""#, r#""/home/${data.user.me.name}/x""#),
        ("1 < 2 && !false ? [1] : []", "[1]"),
        ("concat([1], flatten([[2], [3]]))", "[1, 2, 3]"),
        ("merge([{ a = 1, b = 2 }, { a = 3 }]...)", r#"{"b": 2, "a": 3}"#),
        ("[for k, v in { a = 1, b = 2 } : k if v == 2]", r#"["b"]"#),
        (r#"{ for x in toset(["a"]) : x => upper(x) }"#, r#"{"a": "A"}"#),
        ("[{ a = 1 }, { a = 2 }][*].a", "[1, 2]"),
        ("try({ a = 1 }.b, 2)", "2"),
        (r#"lookup({ a = 1 }, "b", 3)"#, "3"),
        (r#"coalesce("", null, "x")"#, r#""x""#),
        (r#"format("%s:%05d", "a", 1)"#, r#""a:1""#),
        (r#"join("-", split(",", "a,b"))"#, r#""a-b""#),
        (r#"yamldecode("a: [1]").a[0]"#, "1"),
        (r#""x${jsonencode({ a = "q\"" })}""#, r#""x{\"a\": \"q\\\"\"}""#),
        (r#""%{ for x in [1, 2] }${x};%{ endfor }%{ if false }no%{ endif }""#, r#""1;2;""#),
        ("<<-END\n    a\n      b\n    END", r#""a\n  b\n""#),
        (r#"sha256("hunter2")"#, "${sha256(…)}"),
        ("x.y ? 1 : 2", "1 if `x.y` is true | 2 if `x.y` is false"),
        (r#"join("+", concat([1], x.y ? [2] : []))"#, r#""1" | "1+2" if `x.y` is true"#),
        ("x.y && false", "false"),
    ] {
        assert_eq!(evaluate(Language::Hcl, Pass::Defaults, "", expression), value, "{expression}");
    }
}

#[test]
fn jinja_expressions() {
    for (expression, value) in [
        ("{{ 'a' ~ 'b' }}c", r#""abc""#),
        ("{{ ['a'] + ['b'] }}\n", r#"["a", "b"]"#),
        ("{{ missing | default('x') | upper }}", r#""X""#),
        ("{{ missing | default(omit) }}", "null"),
        ("{{ missing }}/x", r#""{{ missing }}/x""#),
        ("{{ 1 if missing is defined else 2 }}", "2"),
        ("{{ ('a' not in ['a']) | ternary(1, 2) }}", "2"),
        ("{{ {'a': 1} | combine({'a': 2}, recursive=True) }}", r#"{"a": 2}"#),
        ("{% if 1 > 2 %}a{% elif true %}b{% else %}c{% endif %}", r#""b""#),
        ("{% for x in [1, 2] %}{{ x }}{% endfor %}", r#""12""#),
        ("{{ lookup('env', 'HOME') }}/.ssh", r#""~/.ssh""#),
        ("a{{ 1 - ] }}b", r#""a{{ … }}b""#),
    ] {
        let found = evaluate(Language::Jinja, Pass::Defaults, "", expression);
        assert_eq!(found, value, "{expression}");
    }
}

#[test]
fn only_a_default_makes_a_switch() {
    let declarations =
        "variable \"on\" { default = false }\nlocals {\n on = var.on\n never = false\n}";
    let value = |pass, expression| evaluate(Language::Hcl, pass, declarations, expression);

    assert_eq!(value(Pass::Defaults, "local.on ? 1 : 2"), "2");
    assert_eq!(
        value(Pass::Switches, "local.on ? 1 : 2"),
        "1 if `local.on` is true | 2 if `local.on` is false"
    );
    assert_eq!(value(Pass::Switches, "local.never ? 1 : 2"), "2");
}

#[test]
fn branches_of_one_test_are_not_mixed() {
    let declarations = "locals { x = a.b ? \"1\" : \"2\" }";

    assert_eq!(
        evaluate(Language::Hcl, Pass::Defaults, declarations, r#""${local.x}${local.x}""#),
        r#""11" if `a.b` is true | "22" if `a.b` is false"#
    );
}

#[test]
fn optional_attributes_get_their_defaults() {
    let declarations = "variable \"v\" {
        type = list(object({ a = optional(bool, true), b = optional(string) }))
        default = [{}]
    }";

    let value = evaluate(Language::Hcl, Pass::Defaults, declarations, "var.v");
    assert_eq!(value, r#"[{"a": true, "b": null}]"#);
}

#[test]
fn a_name_that_is_defined_by_itself_is_unknown() {
    let value = evaluate(Language::Hcl, Pass::Defaults, "locals { a = local.a }", "local.a");
    assert_eq!(value, "${local.a}");
}
