use std::rc::Rc;

use super::*;
use crate::eval::shell::tests::text;
use crate::syntax::yaml;

const VALUES: &str = "name: box\nports: [80, 443]\ndebug: false\nmode: safe";

/// The definitions of one template, and no objects.
struct Definitions(Rc<Template>);

impl Environment for Definitions {
    fn definition(&self, wanted: &str) -> Option<Definition> {
        self.0.definitions().find(|(name, ..)| *name == wanted).map(|(_, definition, _)| definition)
    }

    fn call_method(&self, _: &Object, _: &str, _: &[Value], _: &Meter) -> Option<Value> {
        None
    }
}

/// The output or the limit's message, and the changes that would print the word `wanted`.
fn run(source: &str) -> (Result<String, String>, Vec<String>) {
    let source = text(source);
    let template = Template::computed(Traced::from(&source), source.origin.span).unwrap();
    let values = Value::from_node(&yaml::parse(&text(VALUES)).documents[0]);
    let definitions = Definitions(Rc::clone(&template));
    let mut search =
        Search::new(|mention| matches!(mention, Mention::Text(text) if text.contains("wanted")));
    let mut engine = Engine::new(&definitions, Some(&mut search));

    let output = engine.render(&template, &values.with_dependency(DependsOn::at(&[])));

    let change = |candidate: &Candidate| {
        let value = candidate.toggle.value.to_traced(&Meter::default()).unwrap();
        format!("{}={}", candidate.toggle.path().join("."), value.as_str())
    };
    let output =
        output.map(|text| text.as_str().to_owned()).map_err(|(limit, _)| limit.to_string());
    (output, engine.candidates.iter().map(change).collect())
}

fn render(source: &str) -> String {
    run(source).0.unwrap()
}

#[test]
fn pipelines_pass_their_value_as_the_last_argument() {
    assert_eq!(render(r#"{{ .name | printf "%s-%s" "a" | upper | quote }}"#), r#""A-BOX""#);
    assert_eq!(render(r#"[{{ .missing }}] {{ .missing | default "x" }}"#), "[] x");
}

#[test]
fn ranges_bind_and_stop() {
    assert_eq!(render("{{ range $i, $p := .ports }}{{ $i }}:{{ $p }} {{ end }}"), "0:80 1:443 ");
    assert_eq!(render("{{ range .ports }}{{ . }}{{ break }}{{ end }}"), "80");
    assert_eq!(render("{{ range .missing }}x{{ else }}none{{ end }}"), "none");
}

#[test]
fn a_declaration_is_local_to_its_block_and_an_assignment_is_not() {
    assert_eq!(render("{{ $a := 1 }}{{ if true }}{{ $a := 2 }}{{ end }}{{ $a }}"), "1");
    assert_eq!(render("{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ end }}{{ $a }}"), "2");
}

#[test]
fn a_map_is_shared_by_its_copies() {
    assert_eq!(render(r#"{{ $a := dict }}{{ $b := $a }}{{ $_ := set $b "k" 1 }}{{ $a.k }}"#), "1");
}

#[test]
fn definitions_and_strings_can_be_included() {
    assert_eq!(render(r#"{{ define "d" }}<{{ . }}>{{ end }}{{ include "d" .name }}"#), "<box>");
    assert_eq!(render(r#"{{ tpl "{{ .name }}" . }}"#), "box");
}

#[test]
fn a_skipped_branch_of_interest_names_the_setting_that_enables_it() {
    let source = r#"{{ if .debug }}wanted{{ end }}{{ if eq .mode "open" }}wanted{{ end }}
        {{ if .other }}dull{{ end }}"#;
    assert_eq!(run(source).1, ["debug=true", "mode=open"]);
}

#[test]
fn endless_work_ends_at_a_named_limit() {
    let error = run("{{ range 3000 }}{{ range 3000 }}{{ end }}{{ end }}").0.unwrap_err();
    assert_eq!(error, "it takes more than the limit of 4000000 steps");
}
