//! The executors of agent frameworks, and the arguments through which they hand out authority.

use Argument::{EachSets, Flags, HostNetwork, MountList, Nested, Passed, Sets, Switch, Workspace};

use super::Language::{JavaScript, Python};
use super::{Marker, marker};

#[derive(Clone, Copy)]
pub enum Argument {
    /// An option, as docker-py names it.
    Sets(&'static str),
    /// A list, each item of which is a value of that option.
    EachSets(&'static str),
    /// If it is false, no container is started.
    Switch,
    /// Keyword arguments for docker-py.
    Passed,
    /// Further arguments of the same table.
    Nested,
    /// Flags of `docker run`.
    Flags,
    /// A folder that is bound read-write, unless the argument named here takes its place.
    Workspace {
        unless: &'static str,
    },
    /// `source:target:mode`, several of them with commas between.
    MountList,
    HostNetwork,
}

pub struct Framework {
    pub name: &'static str,
    /// How the path of a call that makes an executor ends.
    pub executors: &'static [&'static str],
    /// The file must hold one of these.
    pub libraries: &'static [&'static str],
    pub arguments: &'static [(&'static str, Argument)],
    /// Where it may be handed a grant.
    pub markers: &'static [Marker],
}

pub const HOSTED: &str = "a hosted service";
const FOLDER: Argument = Workspace { unless: "" };
const HOSTED_ARGUMENTS: &[(&str, Argument)] = &[
    ("env", Sets("env")),
    ("envs", Sets("env")),
    ("env_vars", Sets("env")),
    ("envVars", Sets("env")),
    ("secrets", EachSets("env")),
];

pub const FRAMEWORKS: &[Framework] = &[
    Framework {
        name: "AutoGen",
        // Its `work_dir` is the folder's place inside the container.
        executors: &["DockerJupyterServer"],
        libraries: &[""],
        arguments: &[
            ("custom_image_name", Sets("image")),
            ("container_name", Sets("name")),
            ("bind_dir", FOLDER),
            ("docker_env", Sets("env")),
        ],
        markers: &[marker(&[Python], &["DockerJupyterServer("], &[&["_dir", "docker_env", "**"]])],
    },
    Framework {
        name: "AutoGen",
        executors: &["DockerCommandLineCodeExecutor"],
        libraries: &[""],
        arguments: &[
            ("image", Sets("image")),
            ("container_name", Sets("name")),
            ("work_dir", Workspace { unless: "bind_dir" }),
            ("bind_dir", FOLDER),
            ("extra_volumes", Sets("volumes")),
            ("container_create_kwargs", Passed),
        ],
        markers: &[
            marker(
                &[Python],
                &["DockerCommandLineCodeExecutor(", "DockerCommandLineCodeExecutor as "],
                &[&["_dir", "extra_volumes", "**"]],
            ),
            marker(&[Python], &["super().__init__("], &[&["DockerCommandLineCodeExecutor)"]]),
        ],
    },
    Framework {
        name: "AutoGen",
        executors: &["UserProxyAgent", "ConversableAgent", "AssistantAgent"],
        libraries: &["autogen"],
        arguments: &[
            ("code_execution_config", Nested),
            ("use_docker", Switch),
            ("work_dir", FOLDER),
        ],
        markers: &[marker(&[Python], &["code_execution_config"], &[&["autogen"], &["work_dir"]])],
    },
    Framework {
        name: "llm-sandbox",
        executors: &[
            "SandboxSession",
            "DockerSession",
            "PodmanSession",
            "MicromambaSession",
            "KubernetesSession",
            "create_session",
            "create_pool_manager",
        ],
        libraries: &["llm_sandbox"],
        arguments: &[
            ("image", Sets("image")),
            ("runtime_configs", Passed),
            ("mounts", Sets("mounts")),
            ("env_vars", Sets("env")),
        ],
        markers: &[marker(
            &[Python],
            &["runtime_configs", "mounts=", "env_vars"],
            &[&["llm_sandbox"]],
        )],
    },
    Framework {
        name: "smolagents",
        executors: &["DockerExecutor", "E2BExecutor", "CodeAgent"],
        libraries: &["smolagents"],
        arguments: &[
            ("image_name", Sets("image")),
            ("executor_kwargs", Nested),
            ("container_run_kwargs", Passed),
            ("envs", Sets("env")),
        ],
        markers: &[
            marker(&[Python], &["container_run_kwargs"], &[]),
            marker(&[Python], &["executor_kwargs", "E2BExecutor("], &[&["smolagents"], &["envs"]]),
        ],
    },
    Framework {
        name: "OpenHands",
        executors: &["DockerWorkspace", "DockerDevWorkspace", "ApptainerWorkspace"],
        libraries: &["openhands"],
        arguments: &[
            ("server_image", Sets("image")),
            ("base_image", Sets("image")),
            ("mount_dir", FOLDER),
            ("volumes", Sets("volumes")),
            ("forward_env", Sets("env")),
            ("network", Sets("network")),
        ],
        markers: &[
            marker(
                &[Python],
                &["DockerWorkspace(", "DockerDevWorkspace(", "ApptainerWorkspace("],
                &[&["openhands"]],
            ),
            marker(&[Python], &["super().__init__("], &[&["DockerWorkspace)"]]),
        ],
    },
    Framework {
        name: "SWE-ReX",
        executors: &["DockerDeployment", "DockerDeploymentConfig"],
        libraries: &["swerex"],
        arguments: &[("image", Sets("image")), ("docker_args", Flags)],
        markers: &[marker(&[Python], &["docker_args"], &[])],
    },
    Framework {
        name: "mini-swe-agent",
        executors: &["DockerEnvironment", "DockerEnvironmentConfig"],
        libraries: &["minisweagent"],
        arguments: &[
            ("image", Sets("image")),
            ("run_args", Flags),
            ("env", Sets("env")),
            ("forward_env", Sets("env")),
        ],
        markers: &[marker(
            &[Python],
            &["DockerEnvironment(", "DockerEnvironmentConfig("],
            &[&["minisweagent"], &["run_args", "env="]],
        )],
    },
    Framework {
        name: "LangChain",
        executors: &["DockerExecutionPolicy"],
        libraries: &["langchain"],
        arguments: &[("image", Sets("image")), ("extra_run_args", Flags)],
        markers: &[marker(&[Python], &["extra_run_args"], &[&["langchain"]])],
    },
    Framework {
        name: HOSTED,
        executors: &[
            "Sandbox",
            "SandboxParams",
            "SandboxFromImageParams",
            "SandboxFromSnapshotParams",
            "Daytona().create",
            "daytona().create",
            "Daytona.create",
            "daytona.create",
            "commands.run",
            "run_code",
            "runCode",
            "runCommand",
            "process.exec",
        ],
        libraries: &["e2b", "daytona", "modal", "@vercel/sandbox"],
        arguments: HOSTED_ARGUMENTS,
        markers: &[marker(
            &[Python, JavaScript],
            &[
                " Sandbox(",
                ".Sandbox(",
                "AsyncSandbox(",
                "CreateSandbox",
                "Daytona.create",
                "daytona.create",
                "Daytona().create",
                "daytona().create",
                "envs=",
                "envs:",
                "\"envs\"",
                "'envs'",
                ".runCommand(",
                ".process.exec(",
            ],
            &[
                &[
                    "from e2b",
                    "import e2b",
                    "\"e2b\"",
                    "'e2b'",
                    "@e2b/",
                    "daytona",
                    "import modal",
                    "from modal",
                    "@vercel/sandbox",
                ],
                &["envs", "env_vars", "envVars", "env=", "env:", "secrets="],
            ],
        )],
    },
    // Most other services copy these calls.
    Framework {
        name: HOSTED,
        executors: &["Sandbox.create", "sandbox.create", "sandboxes.create"],
        libraries: &[""],
        arguments: HOSTED_ARGUMENTS,
        markers: &[marker(
            &[Python, JavaScript],
            &["Sandbox.create", "sandbox.create(", "sandboxes.create("],
            &[&["envs", "env_vars", "envVars", "env=", "env:", "\"env\"", "secrets="]],
        )],
    },
];

/// OpenHands starts its sandbox from configuration objects, so these count wherever they are set.
pub const OPENHANDS_SETTINGS: Framework = Framework {
    name: "OpenHands",
    executors: &["SandboxConfig", "sandbox_config", "sandbox"],
    libraries: &["openhands"],
    arguments: &[
        ("use_host_network", HostNetwork),
        ("workspace_mount_path", FOLDER),
        ("runtime_startup_env_vars", Sets("env")),
        ("docker_runtime_kwargs", Passed),
        ("volumes", MountList),
        ("sandbox", Nested),
    ],
    markers: &[marker(
        &[Python],
        &[
            "use_host_network",
            "workspace_mount_path",
            "runtime_startup_env_vars",
            "docker_runtime_kwargs",
            "sandbox.volumes",
            "config.volumes",
            "SandboxConfig(volumes",
            "sandbox={",
        ],
        &[&["openhands"]],
    )],
};

impl Framework {
    pub fn argument(&self, key: Option<&str>) -> Option<Argument> {
        self.arguments.iter().find(|(name, _)| Some(*name) == key).map(|(_, argument)| *argument)
    }

    pub fn is_executor(&self, path: &str) -> bool {
        // Modal spells each call's asynchronous twin so.
        let path = path.strip_suffix(".aio").unwrap_or(path);
        self.executors.iter().any(|ending| path.ends_with(ending))
    }
}
