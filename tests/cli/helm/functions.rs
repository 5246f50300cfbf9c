//! Template functions, held against what Helm 4.2 gives.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;

use super::chart;
use crate::support::seeded;

const VALUES: &str = "{big: 10000000, flag: yes, mode: 0755, unset: null}";
const CASES: &[(&str, &str)] = &[
    (
        r#"toJson (merge (dict "a" false "c" 1 "m" (dict "x" 1)) (dict "a" true "c" 2 "e" nil "m" (dict "x" 2 "y" 3)))"#,
        "{\"a\":true,\"c\":1,\"m\":{\"x\":1,\"y\":3}}",
    ),
    (
        r#"toJson (mergeOverwrite (dict "a" true "l" (list 1) "m" (dict "x" 1)) (dict "a" false "l" list "m" dict))"#,
        "{\"a\":false,\"l\":[],\"m\":{\"x\":1}}",
    ),
    (
        r#"list (dig "a" "b" "d" (dict "a" dict)) (get dict "a") (pluck "a" (dict "a" 2)) (pick (dict "a" 1 "b" 2) "b")"#,
        "[d  [2] map[b:2]]",
    ),
    (
        r#"list .Values.big .Values.flag .Values.mode (hasKey .Values "unset") (typeOf .Values.big) (kindOf .Values.no)"#,
        "[1e+07 true 493 false float64 invalid]",
    ),
    (
        r#"toYaml (dict "b" (list "on" "1.0" "a: b" "12:30" (dict "c" "x\ny\n")) "a" dict "n" .Values.big)"#,
        "a: {}\nb:\n- \"on\"\n- \"1.0\"\n- 'a: b'\n- \"12:30\"\n- c: |\n    x\n    y\n\"n\": 10000000",
    ),
    (r#"toPrettyJson (dict "a" (list 1 nil))"#, "{\n  \"a\": [\n    1,\n    null\n  ]\n}"),
    (
        r#"toJson (list (fromYaml "a: yes") (fromYamlArray "- a") (fromJson "{\"a\":1}") (fromToml "a = 1"))"#,
        "[{\"a\":true},[\"a\"],{\"a\":1},{\"a\":1}]",
    ),
    (r#"hasKey (fromYaml "x") "Error""#, "true"),
    (
        r#"printf "%q %5.2f %05d %-3s| %x %t %v %%" "a\"" 3.14159 42 "a" 255 true nil"#,
        "\"a\\\"\"  3.14 00042 a  | ff true <nil> %",
    ),
    (
        r#"list (printf "%[2]s %[1]s" "a" "b") (printf "%d" 1.5) (printf "%s") (printf "" 1)"#,
        "[b a %!d(float64=1.5) %!s(MISSING) %!(EXTRA int=1)]",
    ),
    (
        r#"list (print 1 2 "a" 3) (cat "a" nil 1) (quote 1 nil) (squote "a") (toString (list 1 "a"))"#,
        "[1 2a3 a 1 \"1\" 'a' [1 a]]",
    ),
    (
        r#"list (camelcase "a_b c-d") (snakecase "HTTPServer Http2xx") (kebabcase "FirstName") (title "a b-c")"#,
        "[ABCD http_server_http_2xx first-name A B-C]",
    ),
    (
        r#"list (untitle "A B") (swapcase "aB") (initials "A b") (nospace "a b") (plural "a" "b" 2) (repeat 2 "ab")"#,
        "[a b Ab Ab ab b abab]",
    ),
    (
        r#"list (abbrev 5 "hello world") (abbrevboth 5 10 "1234 5678 9123") (wrapWith 3 "|" "a b cdefg")"#,
        "[he... ...5678... a b|cde|fg]",
    ),
    (
        r#"list (trunc -3 "hello") (substr 1 3 "hello") (trimAll "$" "$5$") (replace "l" "L" "hello") (indent 1 "a\nb")"#,
        "[llo el 5 heLLo  a\n b]",
    ),
    (
        r#"list (split "$" "a$b") (splitn "$" 2 "a$b$c") (splitList "" "ab") (join "," (list 1 nil "a"))"#,
        "[map[_0:a _1:b] map[_0:a _1:b$c] [a b] 1,a]",
    ),
    (
        r#"list (sortAlpha (list "b" 1)) (chunk 2 (list 1 2 3)) (uniq (list 1 1)) (without (list 1 2) 2)"#,
        "[[1 b] [[1 2] [3]] [1] [1]]",
    ),
    (
        "list (slice (list 1 2 3) 1) (initial (list 1 2)) (compact (list 0 1)) (prepend (list 1) 0) (mustFirst (list 1))",
        "[[2 3] [1] [1] [0 1] 1]",
    ),
    (
        "list (until -2) (untilStep 5 0 -2) (seq 2 -1) (seq 0 2 5)",
        "[[0 -1] [5 3 1] 2 1 0 -1 0 2 4]",
    ),
    (
        r#"list (add 1 "2" 3.7) (div 7 2) (mod 7 2) (max 1 5) (addf 0.1 0.2) (divf 1 3) (round 1.26 1) (ceil 1.2)"#,
        "[6 3 1 5 0.3 0.3333333333333333 1.3 2]",
    ),
    (
        r#"list (int "010") (int "1.5") (atoi "x") (float64 "1e3") (toDecimal "0777")"#,
        "[8 0 0 1000 511]",
    ),
    (
        r#"list (default 1 0) (coalesce "" "x") (ternary 1 2 false) (all 1 0) (and 1 0) (or 0 "b") (has 1 (list 1.0))"#,
        "[1 x 2 false 0 b false]",
    ),
    (
        r#"list (regexFind "\\d+" "a12") (regexReplaceAll "a(x*)" "ax" "${1}W") (regexSplit "z+" "pizza" -1)"#,
        "[12 xW [pi a]]",
    ),
    (
        r#"list (regexMatch "^[\\w-.]+$" "a-b.c") (regexMatch "{{.}}" "{{a}}") (regexMatch "^[^]a[]\\Q.\\E$" "x.")"#,
        "[true true true]",
    ),
    (
        r#"list (semverCompare ">=1.19-0" "v1.36.0-gke.1") (semverCompare "<1.19" "1.18.3-gke.1")"#,
        "[true false]",
    ),
    (
        r#"list (semverCompare "^0.2.3" "0.3.0") (semverCompare "~1.2" "1.2.9") (semverCompare "1.2 - 1.4" "1.4.5")"#,
        "[false true true]",
    ),
    (
        r#"list (semverCompare ">1.2" "1.2.5") (semverCompare ">= 1.2, < 3 || 4.x" "4.5.0") (semver "v1.2").Minor"#,
        "[false true 2]",
    ),
    (
        r#"list (b64dec "aGk=") (b32enc "hello!") (b32dec "NBUQ====") (sha1sum "a" | trunc 8) (adler32sum "abc")"#,
        "[hi NBSWY3DPEE====== hi 86f7e437 38600999]",
    ),
    (
        r#"list (base "/a/b/") (dir "/a/b") (clean "a/../../b//c") (ext "a.b/c.d") (urlquery "a b&")"#,
        "[b /a ../b/c .d a+b%26]",
    ),
    (r#"urlParse "https://u@h.example:80/a?q=1#f" | urlJoin"#, "https://u@h.example:80/a?q=1#f"),
    (
        "list .Chart.Name .Release.Name .Release.Namespace .Template.Name .Capabilities.KubeVersion.Minor",
        "[web release-name default web/templates/pod.yaml 36]",
    ),
    (
        r#"list (.Capabilities.APIVersions.Has "apps/v1") (lookup "v1" "Secret" "" "") (duration "95")"#,
        "[true map[] 1m35s]",
    ),
    (
        r#"tpl "{{ range $i, $v := list 1 2 3 4 }}{{ if eq $i 0 }}{{ continue }}{{ end }}{{ $v }}{{ break }}{{ end }}" ."#,
        "2",
    ),
    (
        r#"tpl "{{ $a := dict }}{{ $b := $a }}{{ $_ := set $b `k` 1 }}{{ with 0 }}{{ else with $a }}{{ .k }}{{ end }}" ."#,
        "1",
    ),
];

/// Each result reaches the inventory as the image of a container. Dots between the characters of
/// its base64 keep it from being masked as a token.
fn evaluate(values: &str, expressions: &[&str]) -> Vec<String> {
    let container = |(index, expression)| {
        let dotted = format!(r#"{expression} | toString | b64enc | splitList "" | join ".""#);
        format!("  - {{name: c{index}, image: x{{{{ {dotted} }}}}}}\n")
    };
    let containers: String = expressions.iter().enumerate().map(container).collect();
    let workloads = chart(values, &format!("  containers:\n{containers}")).inventory(&[]);
    let result = |index| {
        let image = workloads
            .iter()
            .find(|workload| workload["name"] == format!("c{index}"))
            .unwrap()["image"]
            .as_str()
            .unwrap();
        STANDARD
            .decode(image[1..].replace('.', ""))
            .map_or_else(|_| image.to_owned(), |bytes| String::from_utf8(bytes).unwrap())
    };
    (0..expressions.len()).map(result).collect()
}

#[test]
fn functions_give_what_helm_gives() {
    let (expressions, expected): (Vec<&str>, Vec<&str>) = CASES.iter().copied().unzip();
    for (index, result) in evaluate(VALUES, &expressions).iter().enumerate() {
        assert_eq!(result, expected[index], "{}", expressions[index]);
    }
}

fn data() -> impl Strategy<Value = serde_json::Value> {
    let text = "[-a1 :#'\"\\\\{}\n\té.,~?|]{0,6}|yes|null|0x1F|1e3";
    let leaf = prop_oneof![
        text.prop_map(Into::into),
        any::<i16>().prop_map(Into::into),
        any::<bool>().prop_map(Into::into)
    ];
    leaf.prop_recursive(3, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Into::into),
            prop::collection::btree_map(text, inner, 0..6)
                .prop_map(|map| map.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn yaml_and_json_round_trip(items in prop::collection::vec(data(), 12)) {
        let values = serde_json::json!({"items": items});
        let trips = [".Values | toYaml | fromYaml | toJson", ".Values | toYamlPretty | fromYaml | toPrettyJson | fromJson | toJson"];
        for result in evaluate(&values.to_string(), &trips) {
            prop_assert_eq!(&serde_json::from_str::<serde_json::Value>(&result).unwrap(), &values);
        }
    }
}
