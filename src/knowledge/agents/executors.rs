//! The ways in which source code chooses to run an agent's commands where the program itself runs.

use crate::knowledge::sdks::Language;
use crate::knowledge::sdks::Language::{JavaScript, Python};

pub struct LocalExecutor {
    pub framework: &'static str,
    pub languages: &'static [Language],
    /// The file must hold one of these. A class whose name is sign enough stands for its library.
    pub libraries: &'static [&'static str],
    /// The classes that run code with no cage.
    pub classes: &'static [&'static str],
    /// The options that do, each with the value that it takes or lists.
    pub options: &'static [(&'static str, &'static str)],
    /// An option that, beside one of those, supplies a cage.
    pub unless: &'static str,
    /// Whether current releases take no notice of it.
    pub is_ignored: bool,
}

const fn python(framework: &'static str, libraries: &'static [&'static str]) -> LocalExecutor {
    LocalExecutor {
        framework,
        languages: &[Python],
        libraries,
        classes: &[],
        options: &[],
        unless: "",
        is_ignored: false,
    }
}

pub const LOCAL_EXECUTORS: &[LocalExecutor] = &[
    LocalExecutor {
        classes: &["LocalCommandLineCodeExecutor"],
        options: &[("use_docker", "false")],
        ..python("AutoGen", &["autogen"])
    },
    LocalExecutor {
        options: &[("code_execution_mode", "unsafe")],
        is_ignored: true,
        ..python("CrewAI", &["crewai"])
    },
    LocalExecutor {
        classes: &[
            "PythonREPLTool",
            "PythonAstREPLTool",
            "PythonREPL",
            "HostExecutionPolicy",
            "LocalShellBackend",
        ],
        options: &[("allow_dangerous_code", "true")],
        ..python("LangChain", &["langchain", "deepagents"])
    },
    // OpenAI's tool of this name calls an executor that may have a cage.
    LocalExecutor {
        classes: &["ShellTool"],
        ..python("LangChain", &["langchain_community.tools", "langchain.tools"])
    },
    LocalExecutor {
        classes: &["LocalPythonExecutor"],
        options: &[("executor_type", "local")],
        ..python("smolagents", &["smolagents"])
    },
    LocalExecutor {
        classes: &["UnsafeLocalCodeExecutor"],
        ..python("Agent Development Kit", &["UnsafeLocalCodeExecutor"])
    },
    LocalExecutor {
        languages: &[Python, JavaScript],
        classes: &["UnixLocalSandboxClient"],
        ..python("OpenAI Agents SDK", &["UnixLocalSandboxClient"])
    },
    LocalExecutor {
        languages: &[Python, JavaScript],
        options: &[
            ("permission_mode", "bypassPermissions"),
            ("permissionMode", "bypassPermissions"),
            ("allowed_tools", "Bash"),
            ("allowedTools", "Bash"),
        ],
        unless: "sandbox",
        ..python(
            "Claude Agent SDK",
            &[
                "claude_agent_sdk",
                "claude_code_sdk",
                "claude-agent-sdk",
                "@anthropic-ai/claude-code",
            ],
        )
    },
    LocalExecutor {
        languages: &[JavaScript],
        options: &[("sandboxMode", "danger-full-access")],
        ..python("Codex", &["codex-sdk"])
    },
    LocalExecutor { options: &[("sandbox", "local")], ..python("Inspect", &["inspect_ai"]) },
    LocalExecutor {
        classes: &["LocalWorkspace"],
        options: &[("runtime", "local"), ("runtime", "cli")],
        ..python("OpenHands", &["openhands"])
    },
    LocalExecutor { classes: &["LocalEnvironment"], ..python("mini-swe-agent", &["minisweagent"]) },
];
