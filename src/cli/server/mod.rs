//! `cagelint server`: the Language Server Protocol on standard input and output.

mod actions;
mod diagnostics;
mod project;
mod protocol;
mod transport;

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use diagnostics::Marker;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use project::{Document, PolicyError, Project};
use protocol::DocumentParams;
use serde::Deserialize;
use serde_json::{Value, json};
use transport::{Malformed, send};

use super::input::{InputArgs, root_for};
use super::{Failure, Outcome, Verdict, output};
use crate::model::Severity;
use crate::repo::Disk;
use crate::report::escape;

const INTERNAL_ERROR: &str = "internal error; set CAGELINT_DEBUG=1 to see where";

#[derive(clap::Args)]
pub struct Args {
    /// Read the policy from this file [default: cagelint.toml at the repository root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out the findings that this file holds [default: the config's]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Treat every service as a sandbox
    #[arg(long)]
    strict: bool,
    /// Show findings of this severity or worse
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = output::severity())]
    min_severity: Severity,
    /// Some clients add this by themselves
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    arguments: &'a Args,
    phase: Phase,
    can_create_files: bool,
    can_watch_files: bool,
    workspace_folders: Vec<PathBuf>,
    /// By root.
    projects: HashMap<PathBuf, Project>,
    /// By URI.
    open_files: HashMap<String, OpenFile>,
    /// The roots whose diagnostics are out of date.
    stale: BTreeSet<PathBuf>,
    /// The last error shown for each root, which is not shown again after every edit.
    shown_errors: HashMap<PathBuf, String>,
}

struct OpenFile {
    root: PathBuf,
    path: String,
    markers: Vec<Marker>,
}

type Reply = Result<Value, (ErrorCode, String)>;

/// As the protocol asks, the exit code is 0 only after a `shutdown` request.
pub fn run(arguments: &Args) -> Outcome {
    let mut server = Server::new(arguments);
    let messages = transport::listen();
    loop {
        // Edits that arrive during a scan are all applied before the next one.
        let next = messages.try_recv().or_else(|_| {
            server.publish_stale();
            messages.recv()
        });
        match next {
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Ok(Message::Notification(notification))) => server.on_notification(notification),
            Ok(Ok(Message::Request(request))) => server.on_request(request),
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(Malformed)) => transport::send_parse_error(),
            Err(_) => break,
        }
    }
    Ok(if server.phase == Phase::ShutDown { Verdict::Pass } else { Verdict::Fail })
}

impl<'a> Server<'a> {
    fn new(arguments: &'a Args) -> Self {
        Self {
            arguments,
            phase: Phase::Starting,
            can_create_files: false,
            can_watch_files: false,
            workspace_folders: Vec::new(),
            projects: HashMap::new(),
            open_files: HashMap::new(),
            stale: BTreeSet::new(),
            shown_errors: HashMap::new(),
        }
    }

    fn on_request(&mut self, Request { id, method, params }: Request) {
        self.publish_stale();
        let reply = catch_unwind(AssertUnwindSafe(|| self.reply(&method, &params)))
            .unwrap_or_else(|_| Err((ErrorCode::InternalError, INTERNAL_ERROR.to_owned())));
        send(match reply {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn reply(&mut self, method: &str, params: &Value) -> Reply {
        let refuse = |code, message: &str| Err((code, message.to_owned()));
        match (self.phase, method) {
            (Phase::Starting, "initialize") => Ok(self.initialize(params)),
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "not initialized"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "already shut down"),
            (_, "initialize") => refuse(ErrorCode::InvalidRequest, "already initialized"),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, "textDocument/hover") => Ok(self.hover(&parse(params)?).into()),
            (_, "textDocument/codeAction") => {
                Ok(self.code_actions(&parse(params)?).unwrap_or_default().into())
            }
            _ => refuse(ErrorCode::MethodNotFound, "unknown method"),
        }
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Running;
        self.add_folders(&params["workspaceFolders"]);
        self.workspace_folders.extend(params["rootUri"].as_str().and_then(protocol::path_of));

        let workspace = &params["capabilities"]["workspace"];
        let operations = workspace["workspaceEdit"]["resourceOperations"].as_array();
        self.can_create_files = operations.is_some_and(|all| all.contains(&json!("create")));
        self.can_watch_files = workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true;

        json!({
            "serverInfo": {"name": "cagelint", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                // 1 asks for the whole text at each change.
                "textDocumentSync": {"openClose": true, "change": 1, "save": true},
                "hoverProvider": true,
                "codeActionProvider": {"codeActionKinds": [actions::KIND]},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    fn add_folders(&mut self, folders: &Value) {
        let uris = folders.as_array().into_iter().flatten().map(|folder| folder["uri"].as_str());
        self.workspace_folders.extend(uris.flatten().filter_map(protocol::path_of));
    }

    fn on_notification(&mut self, Notification { method, params }: Notification) {
        if self.phase != Phase::Running {
            return;
        }
        match method.as_str() {
            "initialized" if self.can_watch_files => watch_files(),
            "workspace/didChangeWorkspaceFolders" => self.add_folders(&params["event"]["added"]),
            "workspace/didChangeWatchedFiles" | "textDocument/didSave" => {
                self.projects.values_mut().for_each(Project::check_disk);
                self.stale.extend(self.projects.keys().cloned());
            }
            "textDocument/didOpen" if let Ok(params) = parse(&params) => self.open(params),
            "textDocument/didChange" if let Ok(params) = parse(&params) => self.change(params),
            "textDocument/didClose" if let Ok(params) = parse(&params) => self.close(&params),
            _ => {}
        }
    }

    /// A document that is no local file has no repository, and is left alone.
    fn open(&mut self, DocumentParams { text_document, .. }: DocumentParams) {
        let protocol::TextDocument { uri, version, text: Some(text) } = text_document else {
            return;
        };
        let Some(file) = protocol::path_of(&uri).filter(|file| !file.is_dir()) else {
            return;
        };

        // The root is the one that `cagelint scan FILE` would choose in the workspace's folder.
        let folders = self.workspace_folders.iter().filter(|folder| file.starts_with(folder));
        let working = folders.max().map(PathBuf::as_path).or(file.parent()).unwrap_or(&file);
        let root = root_for(working, std::slice::from_ref(&file));
        let path = Disk::relative(&root, &file);

        let project =
            self.projects.entry(root.clone()).or_insert_with(|| Project::new(root.clone()));
        project.set(&path, Document { uri: uri.clone(), version, text });
        project.check_disk();
        self.stale.insert(root.clone());
        self.open_files.insert(uri, OpenFile { root, path, markers: Vec::new() });
    }

    fn change(&mut self, mut params: DocumentParams) {
        let protocol::TextDocument { uri, version, .. } = params.text_document;
        let Some(change) = params.content_changes.pop().filter(|change| change.range.is_none())
        else {
            return;
        };
        if let Some(file) = self.open_files.get(&uri)
            && let Some(project) = self.projects.get_mut(&file.root)
        {
            project.set(&file.path, Document { uri, version, text: change.text });
            self.stale.insert(file.root.clone());
        }
    }

    fn close(&mut self, params: &DocumentParams) {
        let uri = &params.text_document.uri;
        let Some(OpenFile { root, path, .. }) = self.open_files.remove(uri) else {
            return;
        };
        notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}));

        if let Some(project) = self.projects.get_mut(&root) {
            project.close(&path);
            if !project.is_empty() {
                self.stale.insert(root);
            }
        }
    }

    fn publish_stale(&mut self) {
        for root in std::mem::take(&mut self.stale) {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.publish(&root)))
                .unwrap_or_else(|_| Err(Failure(INTERNAL_ERROR.to_owned())));
            let Err(Failure(message)) = outcome else {
                self.shown_errors.remove(&root);
                continue;
            };
            if self.shown_errors.get(&root) != Some(&message) {
                let text = format!("cagelint: {}", escape::line(&message));
                notify("window/showMessage", json!({"type": 1, "message": text}));
                self.shown_errors.insert(root, message);
            }
        }
    }

    /// An edit to one file can change the findings of another, so every open file is published.
    /// The error is one that no diagnostic shows.
    fn publish(&mut self, root: &Path) -> Result<(), Failure> {
        let Some(project) = self.projects.get_mut(root).filter(|project| !project.is_empty())
        else {
            return Ok(());
        };
        let scan = project.scan(self.arguments)?;

        for (path, Document { uri, version, .. }) in scan.documents {
            let findings = diagnostics::findings_in(&scan, path, self.arguments.min_severity);
            if let Some(file) = self.open_files.get_mut(uri) {
                file.markers = findings.iter().map(|finding| Marker::of(&scan, finding)).collect();
            }

            let list = findings.iter().map(|finding| diagnostics::diagnostic(&scan, finding));
            let list: Vec<Value> = list.chain(diagnostics::config_error(&scan, path)).collect();
            let params = json!({"uri": uri, "version": version, "diagnostics": list});
            notify("textDocument/publishDiagnostics", params);
        }

        match &scan.policy_error {
            Some(PolicyError::Config(error)) if !scan.documents.contains_key(&error.path) => {
                Err(Failure(error.to_string()))
            }
            Some(PolicyError::Other(message)) => Err(Failure(message.clone())),
            _ => Ok(()),
        }
    }

    fn hover(&self, params: &DocumentParams) -> Option<Value> {
        let file = self.open_files.get(&params.text_document.uri)?;
        diagnostics::hover(&file.markers, params.position?)
    }

    /// Offers actions for every finding on the lines of the range, wherever the cursor is on them.
    fn code_actions(&mut self, params: &DocumentParams) -> Option<Vec<Value>> {
        let file = self.open_files.get(&params.text_document.uri)?;
        let range = params.range?;
        let is_wanted = |kinds: &Vec<String>| kinds.iter().any(|kind| kind == actions::KIND);
        // Editors ask at every move of the cursor, which must not cost a scan.
        if !params.context.only.as_ref().is_none_or(is_wanted)
            || !file.markers.iter().any(|marker| marker.range.shares_line_with(range))
        {
            return None;
        }

        let scan = self.projects.get_mut(&file.root)?.scan(self.arguments).ok()?;
        let mut findings = diagnostics::findings_in(&scan, &file.path, self.arguments.min_severity);
        findings.retain(|finding| {
            diagnostics::range_of(&scan, &finding.location).shares_line_with(range)
        });
        Some(actions::for_findings(&scan, findings, self.can_create_files))
    }
}

/// The error quotes nothing of the parameters, which may hold a file's text.
fn parse(params: &Value) -> Result<DocumentParams, (ErrorCode, String)> {
    DocumentParams::deserialize(params)
        .map_err(|_| (ErrorCode::InvalidParams, "invalid parameters".to_owned()))
}

fn notify(method: &str, params: Value) {
    send(Notification::new(method.to_owned(), params));
}

/// Asks to hear of changes on disk. Any file may be one that a scan reads.
fn watch_files() {
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*"}]},
    });
    let params = json!({"registrations": [registration]});
    send(Request::new(0.into(), "client/registerCapability".to_owned(), params));
}
