//! One record for each AI agent or agent framework.

mod controls;
mod executors;
mod tables;

pub use controls::{Action, Control, Controls, Effect, When};
pub use executors::{LOCAL_EXECUTORS, LocalExecutor};
pub use tables::AGENTIC_WORKFLOW;

/// Every field but the name may be empty, so a record states only what applies.
pub struct Agent {
    pub name: &'static str,
    /// The commands that start it.
    pub programs: &'static [&'static str],
    /// Whether those are also names of other things, so that a container's name proves nothing.
    pub has_common_name: bool,
    /// Its packages, images, editor extensions and installers, matched as whole terms.
    pub packages: &'static [&'static str],
    /// Flags and modes with which it acts without asking.
    pub bypass_flags: &'static [&'static str],
    /// The names of the files and folders in which it keeps its state.
    pub state: &'static [&'static str],
    /// The host files that hold its login.
    pub logins: &'static [&'static str],
    /// How the names of the variables that only it reads start.
    pub variables: &'static [&'static str],
    /// The names of its own files that list MCP servers.
    pub mcp_files: &'static [&'static str],
    /// The variables that configure the container it starts, each without [`SANDBOX_PREFIX`].
    pub sandbox_variables: &'static [(&'static str, SandboxVariable)],
    pub controls: &'static Controls,
}

/// What the names of all sandbox variables start with.
pub const SANDBOX_PREFIX: &str = "SANDBOX_";

#[derive(Clone, Copy)]
pub enum SandboxVariable {
    /// Mounts, with commas between.
    Mounts,
    /// `NAME=value` pairs, with commas between.
    Environment,
    /// Flags of `docker run`.
    Flags,
    HostNetwork,
    /// The rest of its name is a variable of the sandbox.
    Forwarded,
}

const fn agent(name: &'static str, packages: &'static [&'static str]) -> Agent {
    Agent {
        name,
        programs: &[],
        has_common_name: false,
        packages,
        bypass_flags: &[],
        state: &[],
        logins: &[],
        variables: &[],
        mcp_files: &[],
        sandbox_variables: &[],
        controls: &controls::NONE,
    }
}

pub const AGENTS: &[Agent] = &[
    Agent {
        programs: &["claude"],
        bypass_flags: &["--dangerously-skip-permissions", "bypassPermissions"],
        state: &[".claude", ".claude.json"],
        logins: &["~/.claude/.credentials.json", "~/.claude.json"],
        variables: &["CLAUDE_CODE_", "CLAUDE_CONFIG_DIR", "IS_SANDBOX"],
        mcp_files: &["claude_desktop_config.json"],
        controls: &tables::CLAUDE,
        ..agent("Claude Code", &["claude-code", "claude.ai/install", "claude-agent-sdk"])
    },
    Agent {
        programs: &["codex"],
        has_common_name: true,
        bypass_flags: &[
            "--dangerously-bypass-approvals-and-sandbox",
            "--yolo",
            "--full-auto",
            "danger-full-access",
        ],
        state: &[".codex"],
        logins: &["~/.codex/auth.json"],
        variables: &["CODEX_HOME"],
        controls: &tables::CODEX,
        ..agent(
            "Codex",
            &["@openai/codex", "openai/codex", "codex-cli", "codex-universal", "openai.chatgpt"],
        )
    },
    Agent {
        programs: &["gemini"],
        has_common_name: true,
        bypass_flags: &["--yolo"],
        state: &[".gemini"],
        logins: &["~/.gemini/oauth_creds.json"],
        variables: &["GEMINI_CLI_"],
        sandbox_variables: &[
            ("MOUNTS", SandboxVariable::Mounts),
            ("ENV", SandboxVariable::Environment),
            ("FLAGS", SandboxVariable::Flags),
        ],
        controls: &tables::GEMINI,
        ..agent("Gemini CLI", &["gemini-cli"])
    },
    Agent {
        programs: &["qwen"],
        has_common_name: true,
        bypass_flags: &["--yolo"],
        controls: &tables::QWEN,
        ..agent("Qwen Code", &["qwen-code"])
    },
    Agent {
        programs: &["aider"],
        state: &[".aider"],
        variables: &["AIDER_"],
        ..agent("Aider", &["aider-chat", "aider-install", "paulgauthier/aider"])
    },
    Agent {
        programs: &["opencode"],
        state: &[".opencode"],
        mcp_files: &["opencode.json"],
        controls: &tables::OPENCODE,
        ..agent("OpenCode", &["opencode-ai", "opencode.ai/install", "sst/opencode"])
    },
    Agent {
        programs: &["cursor-agent"],
        controls: &tables::CURSOR,
        ..agent("Cursor", &["cursor-agent", "cursor.com/install"])
    },
    Agent {
        bypass_flags: &["--allow-all-tools"],
        programs: &["copilot"],
        has_common_name: true,
        controls: &tables::COPILOT,
        ..agent("GitHub Copilot", &["@github/copilot", "copilot-cli"])
    },
    Agent {
        bypass_flags: &["--dangerously-allow-all"],
        programs: &["amp"],
        has_common_name: true,
        controls: &tables::AMP,
        ..agent("Amp", &["@sourcegraph/amp"])
    },
    agent("Goose", &["block/goose", "goose-ai", "goose run", "goose session"]),
    agent("Agent Zero", &["agent-zero"]),
    agent("Strands Agents", &["strands-agents"]),
    agent("Deep Agents", &["deepagents"]),
    agent("Microsoft Agent Framework", &["agent-framework"]),
    agent("Pi", &["pi-coding-agent"]),
    Agent { programs: &["kiro-cli"], controls: &tables::KIRO, ..agent("Kiro", &["kiro-cli"]) },
    Agent {
        programs: &["openhands"],
        has_common_name: true,
        sandbox_variables: &[
            ("VOLUMES", SandboxVariable::Mounts),
            ("USE_HOST_NETWORK", SandboxVariable::HostNetwork),
            ("ENV_", SandboxVariable::Forwarded),
        ],
        ..agent(
            "OpenHands",
            &[
                "openhands-ai",
                "openhands-sdk",
                "openhands/agent-server",
                "openhands/runtime",
                "all-hands-ai/runtime",
            ],
        )
    },
    Agent { controls: &tables::OPENCLAW, ..agent("OpenClaw", &["openclaw"]) },
    Agent { controls: &tables::DEER_FLOW, ..agent("DeerFlow", &[]) },
    Agent { controls: &tables::SANDBOX_RUNTIME, ..agent("sandbox-runtime", &[]) },
    agent("Hermes Agent", &["hermes-agent"]),
    agent("SWE-agent", &["swe-agent", "swe-rex"]),
    agent("Open Interpreter", &["open-interpreter"]),
    agent("AutoGPT", &["autogpt", "auto-gpt"]),
    agent("AutoGen", &["pyautogen", "autogen-agentchat", "autogen-ext"]),
    agent("CrewAI", &["crewai"]),
    agent("LangGraph", &["langgraph"]),
    agent("smolagents", &["smolagents"]),
    Agent {
        programs: &["adk"],
        has_common_name: true,
        ..agent("Agent Development Kit", &["google-adk"])
    },
    agent("OpenAI Agents SDK", &["openai-agents"]),
    agent("Pydantic AI", &["pydantic-ai"]),
    agent("Agno", &["agno"]),
    agent("Browser Use", &["browser-use"]),
    agent("Computer use", &["computer-use"]),
    agent("llm-sandbox", &["llm-sandbox"]),
    agent("Docker Sandboxes", &["sandbox-templates"]),
    Agent {
        programs: &["cline"],
        has_common_name: true,
        mcp_files: &["cline_mcp_settings.json"],
        ..agent("Cline", &["claude-dev"])
    },
    agent("Roo Code", &["roo-cline"]),
    agent("Kilo Code", &["kilo-code"]),
];

/// One field of every record, as in `all(|agent| agent.programs)`.
pub fn all(
    field: fn(&Agent) -> &'static [&'static str],
) -> impl Iterator<Item = &'static str> + Clone {
    AGENTS.iter().flat_map(field).copied()
}

/// The agents that this flag or mode leaves with neither approval nor a sandbox.
pub fn uncaged_by(word: &str) -> impl Iterator<Item = &'static Agent> {
    // Codex writes a built-in profile with a colon.
    let word = word.trim_start_matches(':');
    let keeps_sandbox = move |flag: &Control| flag.effect == Effect::Sandbox && flag.names == word;
    AGENTS.iter().filter(move |agent| {
        agent.bypass_flags.iter().any(|flag| flag.eq_ignore_ascii_case(word))
            && !agent.controls.flags.iter().any(keeps_sandbox)
    })
}
