//! The executors of agent frameworks, and the arguments through which they hand out authority.

use super::commands::words;
use super::launch::{Form, Launches, Options, entry, function_origin, list, map, reader_for};
use super::spelling::EngineOptions;
use crate::eval::code::{Guard, Reader, Run, Slot, Trace};
use crate::model::{Dialect, Origin, Shape, Text};
use crate::syntax::{Entry, Node};
use Argument::{EachSets, Flags, HostNetwork, MountList, Nested, Passed, Sets, Switch, Workspace};

#[derive(Clone, Copy)]
enum Argument {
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

struct Framework {
    name: &'static str,
    /// How the path of a call that makes an executor ends.
    executors: &'static [&'static str],
    /// The file must hold one of these.
    libraries: &'static [&'static str],
    arguments: &'static [(&'static str, Argument)],
}

const HOSTED: &str = "a hosted service";
const WORKSPACE_TARGET: &str = "/workspace";
const FOLDER: Argument = Workspace { unless: "" };

const FRAMEWORKS: &[Framework] = &[
    Framework {
        name: "AutoGen",
        executors: &["DockerCommandLineCodeExecutor", "DockerJupyterServer"],
        libraries: &[""],
        arguments: &[
            ("image", Sets("image")),
            ("custom_image_name", Sets("image")),
            ("container_name", Sets("name")),
            ("work_dir", Workspace { unless: "bind_dir" }),
            ("bind_dir", FOLDER),
            ("extra_volumes", Sets("volumes")),
            ("docker_env", Sets("env")),
            ("container_create_kwargs", Passed),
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
    },
    Framework {
        name: "llm-sandbox",
        executors: &[
            "SandboxSession",
            "DockerSession",
            "PodmanSession",
            "create_session",
            "create_pool_manager",
        ],
        libraries: &["llm_sandbox"],
        arguments: &[
            ("image", Sets("image")),
            ("runtime_configs", Passed),
            ("mounts", Sets("mounts")),
        ],
    },
    Framework {
        name: "smolagents",
        executors: &["DockerExecutor", "CodeAgent"],
        libraries: &["smolagents"],
        arguments: &[
            ("image_name", Sets("image")),
            ("executor_kwargs", Nested),
            ("container_run_kwargs", Passed),
        ],
    },
    Framework {
        name: "OpenHands",
        executors: &["DockerWorkspace"],
        libraries: &["openhands"],
        arguments: &[
            ("server_image", Sets("image")),
            ("mount_dir", FOLDER),
            ("volumes", Sets("volumes")),
            ("forward_env", Sets("env")),
            ("network", Sets("network")),
        ],
    },
    Framework {
        name: "SWE-ReX",
        executors: &["DockerDeployment", "DockerDeploymentConfig"],
        libraries: &["swerex"],
        arguments: &[("image", Sets("image")), ("docker_args", Flags)],
    },
    Framework {
        name: HOSTED,
        executors: &[
            "Sandbox",
            "Sandbox.create",
            "SandboxParams",
            "SandboxFromImageParams",
            "SandboxFromSnapshotParams",
            "aytona().create",
            "aytona.create",
            "commands.run",
            "run_code",
            "runCode",
            "runCommand",
            "process.exec",
        ],
        libraries: &["e2b", "daytona", "modal", "@vercel/sandbox"],
        arguments: &[
            ("env", Sets("env")),
            ("envs", Sets("env")),
            ("env_vars", Sets("env")),
            ("envVars", Sets("env")),
            ("secrets", EachSets("env")),
        ],
    },
];

/// OpenHands starts its sandbox from configuration objects, so these count wherever they are set.
const OPENHANDS_SETTINGS: Framework = Framework {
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
};

impl Framework {
    fn argument(&self, key: Option<&str>) -> Option<Argument> {
        self.arguments.iter().find(|(name, _)| Some(*name) == key).map(|(_, argument)| *argument)
    }

    fn is_executor(&self, path: &str) -> bool {
        self.executors.iter().any(|ending| path.ends_with(ending))
    }

    fn options(&self, origin: Origin) -> Options {
        Options {
            shape: Shape::Partial,
            framework: Some(self.name),
            ..Options::new(Vec::new(), origin, Dialect::Other)
        }
    }

    fn apply(&self, trace: &Trace, reader: &mut Reader, slots: &[Slot], options: &mut Options) {
        let mut switches =
            slots.iter().filter(|slot| matches!(self.argument(trace.key(slot)), Some(Switch)));
        if switches
            .any(|slot| reader.nodes(slot).iter().all(|value| value.as_bool() == Some(false)))
        {
            return;
        }
        for slot in slots {
            let mut values = || reader.entries(slot, "").into_iter();
            let renamed = |key: &str, own: Entry| Entry {
                key: Text::known(key, own.key.origin),
                value: own.value,
            };
            let is_given = |name: &str| {
                slots.iter().any(|other| {
                    trace.key(other) == Some(name) && !trace.alternatives(other).is_empty()
                })
            };
            match self.argument(trace.key(slot)) {
                // A hosted sandbox takes nothing from the host but variables.
                None if slot.is_spread() && self.name != HOSTED => options.entries.extend(values()),
                None | Some(Switch) => {}
                Some(Sets(key)) => options.entries.extend(values().map(|own| renamed(key, own))),
                Some(EachSets(key)) => options.entries.extend(
                    values()
                        .flat_map(|own| own.value.items().to_vec())
                        .map(|item| entry(key, item)),
                ),
                Some(Passed) => options.entries.extend(values().map(|own| renamed("config", own))),
                Some(Nested) => {
                    let mut inner =
                        trace.named(&[Slot::new(slot.value, slot.span).within(&slot.guard)]);
                    inner.retain(|own| !matches!(self.argument(trace.key(own)), Some(Nested)));
                    self.apply(trace, reader, &inner, options);
                }
                Some(Flags) => options.flags.extend(words(reader.items(slot))),
                Some(Workspace { unless }) if is_given(unless) => {}
                Some(Workspace { .. }) => {
                    options.entries.extend(values().filter_map(|own| own.text()).map(workspace))
                }
                Some(MountList) => {
                    for choice in trace.alternatives(slot) {
                        let items =
                            reader.items(&trace.joined_list(&choice, ',').unwrap_or(choice));
                        let mounts = items
                            .iter()
                            .flat_map(|item| &item.values)
                            .flat_map(|mounts| mounts.split(','));
                        options.entries.extend(mounts.map(|mount| entry("volumes", mount.into())));
                    }
                }
                Some(HostNetwork) => {
                    let enabled = values().filter(|own| own.value.as_bool() == Some(true));
                    options.entries.extend(
                        enabled
                            .map(|own| entry("network", Text::known("host", own.origin()).into())),
                    );
                }
            }
        }
    }
}

fn workspace(folder: Text) -> Entry {
    let origin = folder.origin.clone();
    let known = |text: &str| Node::from(Text::known(text, origin.clone()));
    let fields = vec![
        entry("type", known("bind")),
        entry("target", known(WORKSPACE_TARGET)),
        entry("source", folder.into()),
    ];
    entry("mounts", list(map(fields, &origin)))
}

pub fn find(trace: &Trace, run: &Run, launches: &mut Launches) {
    for call in trace.calls(run) {
        let fits = |framework: &&Framework| {
            framework.is_executor(&call.path) && trace.file_mentions(call.span, framework.libraries)
        };
        if let Some(framework) = FRAMEWORKS.iter().find(fits) {
            let (mut reader, mut options) =
                (reader_for(trace, &EngineOptions, call), framework.options(call.callee.into()));
            framework.apply(trace, &mut reader, &trace.named(&call.arguments), &mut options);
            launches.add(run, reader, Form::Options(options));
        }
    }
    settings(trace, run, &OPENHANDS_SETTINGS, launches);
}

fn settings(trace: &Trace, run: &Run, framework: &Framework, launches: &mut Launches) {
    let objects = trace.objects(run).filter(|(_, object)| !object.path.is_empty()).filter_map(
        |(_, object)| {
            let names = [object.type_name(), &object.written];
            let is_sandbox = names.iter().any(|name| framework.is_executor(name));
            let is_config = names.iter().any(|name| name.contains("onfig") || name.contains("cfg"));
            (is_sandbox || is_config).then_some((is_sandbox, &object.slots))
        },
    );
    let configuring = trace.calls(run).filter(|call| call.name().contains("onfig"));
    for (is_sandbox, slots) in objects.chain(configuring.map(|call| (false, &call.arguments))) {
        for slot in slots {
            // Anything may have `volumes`, while the other names are the framework's own.
            let fits = framework
                .argument(trace.key(slot))
                .is_some_and(|argument| is_sandbox || !matches!(argument, MountList));
            if fits && trace.file_mentions(slot.span, framework.libraries) {
                let mut reader = Reader::new(trace, &EngineOptions, None, Guard::default());
                let mut options = framework.options(function_origin(trace, slot.span));
                framework.apply(trace, &mut reader, std::slice::from_ref(slot), &mut options);
                launches.add(run, reader, Form::Options(options));
            }
        }
    }
}
