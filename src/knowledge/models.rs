//! How a project shows that it talks to a language model.

use super::{agents, find_term};

/// The files in which a project lists its dependencies and describes itself.
pub const MANIFESTS: &[&str] =
    &["pyproject.toml", "requirements.txt", "setup.py", "package.json", "go.mod", "Cargo.toml"];

/// Client libraries of models, and libraries that serve them tools, besides each agent's packages.
const LIBRARIES: &[&str] = &[
    "openai",
    "anthropic",
    "anthropics",
    "litellm",
    "langchain",
    "langchaingo",
    "llama-index",
    "genai",
    "generativeai",
    "generative-ai",
    "ai-sdk",
    "ollama",
    "mistralai",
    "bedrockruntime",
    "rig-core",
    "inspect-ai",
    "inspect_ai",
    "modelcontextprotocol",
    "fastmcp",
];

/// What such a project says of itself.
const PHRASES: &[&str] = &[
    "ai agent",
    "ai agents",
    "coding agent",
    "coding agents",
    "autonomous agent",
    "autonomous agents",
    "agentic",
    "llm",
    "llms",
    "language model",
    "language models",
    "claude",
    "codex",
    "openai",
    "anthropic",
    "ai assistant",
    "ai coding",
    "coding assistant",
    "for agents",
    "agent sandbox",
    "code interpreter",
    "ai generated code",
];

/// The first such library in lower-case text.
pub fn library_in(text: &str) -> Option<&'static str> {
    let mut libraries = LIBRARIES.iter().copied().chain(agents::all(|agent| agent.packages));
    libraries.find(|library| find_term(text, library).is_some())
}

/// The first such phrase in lower-case text.
pub fn phrase_in(text: &str) -> Option<&'static str> {
    PHRASES.iter().copied().find(|phrase| find_term(text, phrase).is_some())
}
