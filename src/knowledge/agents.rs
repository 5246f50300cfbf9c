//! The names by which agents, their sandboxes and their launchers are known.

/// Packages, images and installers of agent CLIs and frameworks, matched as whole terms.
pub const SOFTWARE: &[&str] = &[
    "claude-code",
    "claude.ai/install",
    "claude-agent-sdk",
    "@openai/codex",
    "openai/codex",
    "codex-cli",
    "codex-universal",
    "gemini-cli",
    "qwen-code",
    "aider-chat",
    "aider-install",
    "paulgauthier/aider",
    "opencode-ai",
    "opencode.ai/install",
    "sst/opencode",
    "cursor-agent",
    "cursor.com/install",
    "@github/copilot",
    "copilot-cli",
    "@sourcegraph/amp",
    "block/goose",
    "goose-ai",
    "pi-coding-agent",
    "kiro-cli",
    "openhands-ai",
    "openhands-sdk",
    "openhands/agent-server",
    "openhands/runtime",
    "all-hands-ai/runtime",
    "openclaw",
    "hermes-agent",
    "swe-agent",
    "swe-rex",
    "open-interpreter",
    "autogpt",
    "auto-gpt",
    "pyautogen",
    "autogen-agentchat",
    "autogen-ext",
    "crewai",
    "langgraph",
    "smolagents",
    "google-adk",
    "openai-agents",
    "pydantic-ai",
    "agno",
    "browser-use",
    "computer-use",
    "llm-sandbox",
    "sandbox-templates",
];

/// Programs that are agents when a command runs them.
pub const PROGRAMS: &[&str] = &["claude", "codex", "gemini", "aider", "opencode", "cursor-agent", "qwen", "adk"];

/// Flags with which an agent acts without asking.
pub const UNATTENDED_FLAGS: &[&str] = &[
    "--dangerously-skip-permissions",
    "--dangerously-bypass-approvals-and-sandbox",
    "--yolo",
    "--full-auto",
    "--allow-all-tools",
];

/// The folders in which agent CLIs keep their state.
pub const STATE_FOLDERS: &[&str] = &[".claude", ".claude.json", ".codex", ".gemini", ".aider", ".opencode"];

/// Starts of variables that only an agent CLI reads.
pub const SETTINGS: &[&str] =
    &["CLAUDE_CODE_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_", "AIDER_", "IS_SANDBOX"];

/// Kinds of custom resource that hold an agent, besides those that start with `Sandbox`.
pub const RESOURCES: &[&str] = &["Agent", "AgentHarness", "AgentRuntime", "CodeInterpreter"];

/// Runs of words that name a sandbox.
pub const SANDBOX_NAMES: &[&[&str]] = &[
    &["sandbox"],
    &["sandboxes"],
    &["sandboxed"],
    &["sbx"],
    &["cage"],
    &["claude"],
    &["claudebox"],
    &["codex"],
    &["aider"],
    &["untrusted"],
    &["code", "executor"],
    &["code", "executors"],
    &["code", "execution"],
    &["code", "exec"],
    &["code", "interpreter"],
    &["code", "runner"],
];

/// Further words that show it of the code that creates a container.
pub const SANDBOX_CREATORS: &[&str] = &["executor", "executors", "interpreter", "agent", "agents", "runtime"];

/// These show it only where the container also gets a model key.
pub const TASK_CREATORS: &[&str] =
    &["scenario", "task", "eval", "evaluation", "benchmark", "session", "workspace", "trial"];

/// With only these beside it, `agent` means an AI agent. Otherwise it needs a model key too.
pub const AGENT_QUALIFIERS: &[&str] = &[
    "ai",
    "llm",
    "coding",
    "code",
    "coder",
    "autonomous",
    "research",
    "browser",
    "gpt",
    "gemini",
    "swe",
    "runner",
    "worker",
    "my",
    "dev",
    "app",
    "service",
    "container",
    "runtime",
    "box",
    "main",
    "a",
    "b",
];

/// Makers and jobs of monitoring, networking and CI "agents".
pub const OTHER_AGENTS: &[&str] = &[
    "datadog",
    "datadoghq",
    "grafana",
    "prometheus",
    "elastic",
    "newrelic",
    "dynatrace",
    "instana",
    "splunk",
    "zabbix",
    "wazuh",
    "sysdig",
    "falco",
    "falcosecurity",
    "jaeger",
    "jaegertracing",
    "otel",
    "opentelemetry",
    "cloudwatch",
    "netdata",
    "beszel",
    "signoz",
    "sentry",
    "monitoring",
    "metrics",
    "log",
    "logs",
    "logging",
    "telemetry",
    "portainer",
    "rancher",
    "cilium",
    "consul",
    "vault",
    "hashicorp",
    "spire",
    "teleport",
    "istio",
    "konnectivity",
    "crowdsec",
    "jenkins",
    "buildkite",
    "teamcity",
    "drone",
    "woodpecker",
    "woodpeckerci",
    "gitlab",
    "azure",
    "azp",
    "bamboo",
    "gocd",
    "ci",
    "build",
    "ssh",
    "gpg",
    "ecs",
    "ssm",
    "prefect",
    "dagster",
    "dozzle",
    "komodo",
];

/// Words that name the plumbing around a sandbox, and well-known services.
pub const SERVICES: &[&str] = &[
    "router",
    "controller",
    "operator",
    "proxy",
    "webhook",
    "ui",
    "frontend",
    "dashboard",
    "docs",
    "db",
    "database",
    "registry",
    "builder",
    "buildkit",
    "buildx",
    "exporter",
    "collector",
    "migrate",
    "migration",
    "migrations",
    "installer",
    "dind",
    "postgres",
    "postgresql",
    "pgvector",
    "mysql",
    "mariadb",
    "mongo",
    "mongodb",
    "redis",
    "valkey",
    "memcached",
    "nginx",
    "caddy",
    "traefik",
    "envoy",
    "squid",
    "haproxy",
    "minio",
    "rabbitmq",
    "kafka",
    "nats",
    "etcd",
    "elasticsearch",
    "qdrant",
    "chroma",
    "neo",
    "ollama",
    "litellm",
    "jaeger",
    "prometheus",
    "grafana",
    "mcp",
    "lint",
    "linter",
];

/// After a sandbox's name, these words name what launches it.
pub const LAUNCHERS: &[&str] = &[
    "runner",
    "manager",
    "launcher",
    "provisioner",
    "orchestrator",
    "spawner",
    "broker",
    "scheduler",
    "controller",
    "gateway",
];

/// Images and names of things that start sandboxes.
pub const RUNNER_SOFTWARE: &[&str] =
    &["mcp-gateway", "mcp_gateway", "mcpgateway", "toolhive", "openhands", "opendevin"];

/// With `image`, these words make a setting that names a sandbox's image.
pub const IMAGE_SETTINGS: &[&str] = &["sandbox", "runtime", "executor", "agent", "cage"];
