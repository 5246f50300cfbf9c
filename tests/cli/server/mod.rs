//! `cagelint server`, over its real protocol.
#![cfg(unix)]

mod client;
mod edits;

use client::Editor;
use serde_json::{Value, json};

use crate::support::Project;

const HARMLESS: &str = "services:\n  web:\n    image: nginx\n";
const PRIVILEGED: &str = "services:\n  web:\n    image: nginx\n    privileged: true\n";
const ACCEPT: &str = "[[accept]]\nrule = 'privileged'\nreason = 'flashes firmware'\n";

fn editing(path: &str, text: &str) -> (Project, Editor) {
    let project = Project::new(&[(path, text)]);
    let mut editor = Editor::start(&project, &[]);
    editor.open(path, text);
    (project, editor)
}

fn one(diagnostics: &[Value], rule: &str) -> Value {
    let found = diagnostics.iter().find(|diagnostic| diagnostic["code"] == rule);
    found.unwrap_or_else(|| panic!("no {rule} in {diagnostics:#?}")).clone()
}

#[test]
fn unsaved_text_is_reported_until_its_file_is_closed() {
    let (project, mut editor) = editing("my app/compose.yaml", HARMLESS);
    assert!(!editor.reports("my app/compose.yaml", "privileged"));

    editor.edit("my app/compose.yaml", PRIVILEGED);
    let diagnostic = one(&editor.diagnostics("my app/compose.yaml"), "privileged");
    let range = json!({"start": {"line": 3, "character": 4}, "end": {"line": 3, "character": 20}});
    assert_eq!((&diagnostic["range"], &diagnostic["severity"]), (&range, &json!(1)));
    assert_eq!(project.read("my app/compose.yaml"), HARMLESS);

    editor.signal("didClose", "my app/compose.yaml");
    assert!(editor.diagnostics("my app/compose.yaml").is_empty());
}

#[test]
fn a_file_that_was_never_saved_is_scanned() {
    let project = Project::new(&[]);
    let mut editor = Editor::start(&project, &[]);
    editor.open("new/compose.yaml", HARMLESS);
    editor.edit("new/compose.yaml", PRIVILEGED);
    assert!(editor.reports("new/compose.yaml", "privileged"));
}

#[test]
fn columns_count_utf_16_units() {
    let (_project, mut editor) =
        editing("compose.yaml", "services: {web: {image: 🐳é, privileged: true}}\n");
    let diagnostic = one(&editor.diagnostics("compose.yaml"), "privileged");
    assert_eq!(diagnostic["range"]["start"]["character"], 29);
}

#[test]
fn a_diagnostic_links_to_its_related_places_and_shows_no_secret() {
    let compose = "services:\n  sandbox:\n    volumes: ['${ENGINE}:/s']\n    \
                   environment: {DEPLOY_TOKEN: k7Qw93zPxT41mv}\n";
    let project =
        Project::new(&[("compose.yaml", compose), (".env", "A=1\nENGINE=/var/run/docker.sock\n")]);
    let mut editor = Editor::start(&project, &[]);
    editor.open("compose.yaml", compose);

    let diagnostics = editor.diagnostics("compose.yaml");
    let related = &one(&diagnostics, "docker-socket")["relatedInformation"][0]["location"];
    assert_eq!(related["uri"], editor.uri(".env"));
    assert_eq!(related["range"]["start"]["line"], 1);

    one(&diagnostics, "secret-env");
    let everything = json!([diagnostics, editor.actions("compose.yaml", 3)]).to_string();
    assert!(!everything.contains("k7Qw93zPxT41mv"), "{everything}");
}

#[test]
fn hover_shows_the_rule_s_page() {
    let (_project, mut editor) = editing("compose.yaml", PRIVILEGED);
    let mut hover = |line| {
        let position = json!({"line": line, "character": 8});
        let params =
            json!({"textDocument": {"uri": editor.uri("compose.yaml")}, "position": position});
        editor.request("textDocument/hover", params)["result"].clone()
    };
    assert!(hover(3)["contents"]["value"].as_str().unwrap().starts_with("# Privileged mode"));
    assert!(hover(2).is_null());
}

#[test]
fn an_action_fixes_a_finding() {
    let (_project, mut editor) = editing("compose.yaml", PRIVILEGED);
    assert!(editor.actions("compose.yaml", 2).is_empty());
    let fixed = editor.apply("compose.yaml", 3, "Fix privileged");
    assert_eq!(fixed, PRIVILEGED.replace("true", "false"));
    assert!(!editor.reports("compose.yaml", "privileged"));
}

#[test]
fn an_action_writes_a_comment_where_it_changes_no_code() {
    let python = "import docker\n\ndef start():\n    docker.from_env().containers.run(\n        \
                  'a',\n        privileged=True,\n    )\n";
    let workflow = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      \
                    - run: |\n          docker run --privileged a\n";
    let cases = [
        ("compose.yaml", PRIVILEGED, 3, 3, "    # cagelint: ignore[privileged] "),
        ("run.sh", "true\ndocker run \\\n  --privileged \\\n  a\n", 2, 1, "# cagelint: "),
        ("start.py", python, 5, 5, "        # cagelint: "),
        (
            ".devcontainer.json",
            "{\n  \"image\": \"a\",\n  \"privileged\": true\n}\n",
            2,
            2,
            "  // ",
        ),
        (".github/workflows/a.yml", workflow, 6, 5, "      # cagelint: "),
    ];
    for (path, text, line, comment_line, comment) in cases {
        let (_project, mut editor) = editing(path, text);
        let edited = editor.apply(path, line, "Accept privileged with a comment");
        assert!(edited.lines().nth(comment_line).unwrap().starts_with(comment), "{edited}");
        assert!(!editor.reports(path, "privileged"), "{edited}");
    }
}

#[test]
fn no_comment_is_offered_where_it_would_break_the_file() {
    let server =
        r#"{"mcpServers": {"a": {"command": "docker", "args": ["run", "--privileged", "a"]}}}"#;
    let folded = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      \
                  - run: docker run\n          --privileged a\n";
    for (path, text, line) in [(".mcp.json", server, 0), (".github/workflows/a.yml", folded, 6)] {
        let (_project, mut editor) = editing(path, text);
        let actions = editor.actions(path, line);
        let titles: Vec<_> =
            actions.iter().map(|action| action["title"].as_str().unwrap()).collect();
        assert!(titles.contains(&"Accept privileged in cagelint.toml"), "{titles:?}");
        assert!(!titles.contains(&"Accept privileged with a comment"), "{titles:?}");
    }
}

#[test]
fn an_action_adds_an_entry_to_the_config_or_creates_it() {
    let (project, mut editor) = editing("compose.yaml", PRIVILEGED);
    let actions = editor.actions("compose.yaml", 3);
    let changes = &actions.last().unwrap()["edit"]["documentChanges"];
    assert_eq!(changes[0], json!({"kind": "create", "uri": editor.uri("cagelint.toml")}));
    project.write("cagelint.toml", changes[1]["edits"][0]["newText"].as_str().unwrap());
    assert_eq!(project.run(&["scan"]).code, 0);

    editor.open("cagelint.toml", "fail-on = 'high'");
    editor.apply("compose.yaml", 3, "Accept privileged in cagelint.toml");
    assert!(!editor.reports("compose.yaml", "privileged"));
}

#[test]
fn an_invalid_config_is_reported_and_the_last_valid_one_holds() {
    let project = Project::new(&[("compose.yaml", PRIVILEGED), ("cagelint.toml", ACCEPT)]);
    let mut editor = Editor::start(&project, &[]);
    editor.open("compose.yaml", PRIVILEGED);
    assert!(!editor.reports("compose.yaml", "privileged"));

    let broken = ACCEPT.replace("reason", "raeson");
    editor.open("cagelint.toml", &broken);
    let error = &editor.diagnostics("cagelint.toml")[0];
    assert!(error["message"].as_str().unwrap().contains("did you mean `reason`"), "{error}");
    assert_eq!(error["range"]["start"]["line"], 2);
    assert!(!editor.reports("compose.yaml", "privileged") && editor.others.is_empty());

    project.write("cagelint.toml", broken);
    editor.signal("didClose", "cagelint.toml");
    editor.edit("compose.yaml", HARMLESS);
    editor.diagnostics("compose.yaml");
    editor.edit("compose.yaml", PRIVILEGED);
    editor.diagnostics("compose.yaml");
    assert_eq!(editor.others.len(), 1, "one message, and not one for each edit");
    assert!(editor.others[0].to_string().contains("cagelint.toml:3:1"), "{:?}", editor.others);
}

#[test]
fn the_config_s_baseline_and_excludes_hold() {
    let project = Project::new(&[("a/compose.yaml", PRIVILEGED)]);
    project.write("cagelint.toml", "baseline = 'known.json'\nexclude = ['b']");
    project.run(&["scan", "--write-baseline"]);

    let mut editor = Editor::start(&project, &[]);
    for path in ["a/compose.yaml", "b/compose.yaml", "c/compose.yaml"] {
        editor.open(path, PRIVILEGED);
        assert_eq!(editor.reports(path, "privileged"), path == "c/compose.yaml", "{path}");
    }
}

#[test]
fn bad_input_never_ends_it() {
    let (_project, mut editor) = editing("compose.yaml", HARMLESS);
    editor.send_body("{not json");
    editor.send_body("[1, 2]");
    editor.send_bytes(b"\xff\xfe no header\r\n\r\n");
    editor.send_bytes(b"Content-Length: many\r\n\r\n{}");
    editor.send_bytes(b"Content-Length: 99999999999999\r\n\r\n{}");
    editor.send_bytes(b"Content-Length: 2\r\n\r\n\xff\xfe and more");
    for method in ["didOpen", "didChange", "didClose", "didSave", "nothing"] {
        editor.notify(&format!("textDocument/{method}"), json!({"textDocument": 7}));
    }
    for uri in ["untitled:1", "file://elsewhere/a.sh", "file:///%ff", ""] {
        let document = json!({"uri": uri, "text": "docker run --privileged a"});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    }
    editor.edit("never-opened.yaml", PRIVILEGED);

    assert_eq!(editor.request("textDocument/hover", json!(3))["error"]["code"], -32602);
    assert_eq!(editor.request("no/such", Value::Null)["error"]["code"], -32601);
    assert!(editor.actions("compose.yaml", usize::MAX).is_empty());
    let parse_errors = editor.others.iter().filter(|other| other.to_string().contains("-32700"));
    assert_eq!(parse_errors.count(), 4);

    editor.edit("compose.yaml", "services: [\0");
    assert!(editor.reports("compose.yaml", "unreadable-input"));
    editor.edit("compose.yaml", PRIVILEGED);
    assert!(editor.reports("compose.yaml", "privileged"));
}

#[test]
fn it_keeps_to_the_protocol_s_life_cycle() {
    let project = Project::new(&[]);
    let mut editor = Editor::uninitialized(&project, &["--stdio"]);
    assert_eq!(editor.request("shutdown", Value::Null)["error"]["code"], -32002);
    assert_eq!(editor.exit_code(), 1);

    let mut editor = Editor::start(&project, &[]);
    assert!(editor.request("shutdown", Value::Null)["error"].is_null());
    assert_eq!(editor.request("shutdown", Value::Null)["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), 0);
}

#[test]
fn an_edit_that_makes_a_file_a_caller_changes_the_launch() {
    let library = "import docker\n\
        def launch(flag=False):\n    docker.from_env().containers.run('a', privileged=flag)\n";
    let project = Project::new(&[("fleet.py", library), ("main.py", "print(1)\n")]);
    let mut editor = Editor::start(&project, &[]);
    editor.open("fleet.py", library);
    editor.open("main.py", "print(1)\n");
    assert!(editor.reports("fleet.py", "unresolved"));

    editor.edit("main.py", "from fleet import launch\nlaunch(True)\n");
    let places = ["fleet.py", "main.py"];
    assert!(places.iter().any(|path| editor.reports(path, "privileged")));
}
