//! A small editor, which talks to the real server over pipes.

use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::Message;
use serde_json::{Value, json};

use crate::support::Project;

/// Only ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    server: Child,
    messages: Receiver<Value>,
    root: String,
    next_id: i32,
    /// The text of each open file, by URI.
    texts: HashMap<String, String>,
    diagnostics: HashMap<String, Vec<Value>>,
    /// What the server has sent other than diagnostics and replies.
    pub others: Vec<Value>,
}

impl Editor {
    pub fn start(project: &Project, arguments: &[&str]) -> Self {
        let mut editor = Self::uninitialized(project, arguments);
        let workspace = json!({"workspaceEdit": {"resourceOperations": ["create"]}});
        let params = json!({"rootUri": editor.root, "capabilities": {"workspace": workspace}});
        assert_eq!(
            editor.request("initialize", params)["result"]["serverInfo"]["name"],
            "cagelint"
        );
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uninitialized(project: &Project, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cagelint"));
        command.arg("server").args(arguments).current_dir(project.path());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            loop {
                // The library cannot read a reply with a null id, and quotes it in its error.
                let message = match Message::read(&mut output) {
                    Ok(Some(message)) => serde_json::to_value(message).unwrap(),
                    Ok(None) => break,
                    Err(error) => json!({"unread": error.to_string()}),
                };
                if sender.send(message).is_err() {
                    break;
                }
            }
        });

        let root = project.path().canonicalize().unwrap().display().to_string();
        Self {
            server,
            messages,
            root: format!("file://{root}"),
            next_id: 1,
            texts: HashMap::new(),
            diagnostics: HashMap::new(),
            others: Vec::new(),
        }
    }

    pub fn uri(&self, path: &str) -> String {
        format!("{}/{}", self.root, path.replace(' ', "%20"))
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_body(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// The whole reply. The server publishes pending diagnostics before it replies.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        let id = self.next_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send_body(&request.to_string());

        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("the server has stopped");
            let params = &message["params"];
            if message["method"] == "textDocument/publishDiagnostics" {
                let list = params["diagnostics"].as_array().unwrap().clone();
                self.diagnostics.insert(params["uri"].as_str().unwrap().to_owned(), list);
            } else if message["id"] == id && message["method"].is_null() {
                return message;
            } else {
                self.others.push(message);
            }
        }
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let document = json!({"uri": self.uri(path), "languageId": "", "version": 1, "text": text});
        self.texts.insert(self.uri(path), text.to_owned());
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn edit(&mut self, path: &str, text: &str) {
        let document = json!({"uri": self.uri(path), "version": 2});
        self.texts.insert(self.uri(path), text.to_owned());
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", params);
    }

    /// Sends `textDocument/EVENT`.
    pub fn signal(&mut self, event: &str, path: &str) {
        let params = json!({"textDocument": {"uri": self.uri(path)}});
        self.notify(&format!("textDocument/{event}"), params);
    }

    pub fn diagnostics(&mut self, path: &str) -> Vec<Value> {
        self.request("test/wait", Value::Null);
        self.diagnostics[&self.uri(path)].clone()
    }

    pub fn reports(&mut self, path: &str, rule: &str) -> bool {
        self.diagnostics(path).iter().any(|diagnostic| diagnostic["code"] == rule)
    }

    pub fn actions(&mut self, path: &str, line: usize) -> Vec<Value> {
        let at = json!({"line": line, "character": 0});
        let params = json!({
            "textDocument": {"uri": self.uri(path)},
            "range": {"start": at, "end": at},
            "context": {"diagnostics": []},
        });
        self.request("textDocument/codeAction", params)["result"].as_array().unwrap().clone()
    }

    /// Applies the action at a line whose title starts with `title`. It must edit one open file,
    /// whose new text is returned.
    #[track_caller]
    pub fn apply(&mut self, path: &str, line: usize, title: &str) -> String {
        let actions = self.actions(path, line);
        let is_it = |action: &&Value| action["title"].as_str().unwrap().starts_with(title);
        let action = actions.iter().find(is_it).unwrap_or_else(|| panic!("{actions:#?}"));
        let (uri, edits) = action["edit"]["changes"].as_object().unwrap().iter().next().unwrap();

        let mut text = self.texts[uri].clone();
        let mut edits = edits.as_array().unwrap().clone();
        edits.sort_by_key(|edit| offset(&text, &edit["range"]["start"]));
        for edit in edits.iter().rev() {
            let [start, end] = ["start", "end"].map(|end| offset(&text, &edit["range"][end]));
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }

        let edited = uri[self.root.len() + 1..].to_owned();
        self.edit(&edited, &text);
        text
    }

    /// Closes the server's input, and gives its exit code.
    pub fn exit_code(&mut self) -> i32 {
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, units] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before: Vec<u16> = text[start..].encode_utf16().take(units).collect();
    start + String::from_utf16(&before).unwrap().len()
}
