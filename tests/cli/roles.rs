use crate::support::Project;

/// Each service's expected role comes first in its line.
#[track_caller]
fn assert_roles(services: &[(&str, &str)]) {
    let lines: Vec<String> = services.iter().map(|(_, service)| format!("  {service}\n")).collect();
    let workloads =
        Project::new(&[("compose.yaml", &format!("services:\n{}", lines.concat()))]).inventory(&[]);
    for (role, service) in services {
        let workload = workloads
            .iter()
            .find(|workload| workload["name"] == service.split(':').next().unwrap())
            .unwrap();
        assert_eq!(workload["role"], *role, "{service}: {}", workload["role_evidence"]);
    }
}

#[test]
fn agents_are_sandboxes() {
    assert_roles(&[
        ("sandbox", "a: {image: ghcr.io/example/claude-code:1}"),
        ("sandbox", "b: {image: node, command: npx @openai/codex}"),
        ("sandbox", "c: {image: node, command: [gemini, -p, hello]}"),
        ("sandbox", "d: {image: a, command: tool --dangerously-skip-permissions}"),
        ("sandbox", "e: {image: a, runtime: kata-qemu}"),
        ("sandbox", "f: {image: a, volumes: ['state:/home/node/.claude']}"),
        ("sandbox", "g: {image: example/coding-agent}"),
        ("sandbox", "h: {image: a, container_name: py_sandbox_1}"),
        ("sandbox", "agent: {image: a}"),
        ("sandbox", "codeExecutor: {image: a}"),
        ("sandbox", "billing-agent: {image: a, environment: [OPENAI_API_KEY]}"),
    ]);
}

#[test]
fn lookalikes_are_services() {
    assert_roles(&[
        ("service", "agent: {image: portainer/agent}"),
        ("service", "hub: {image: example/agent}"),
        ("service", "buildkite-agent: {image: a, environment: [OPENAI_API_KEY]}"),
        ("service", "inventory-agent: {image: a}"),
        ("service", "sandbox-router: {image: a}"),
        ("service", "sandbox-db: {image: postgres}"),
        ("service", "sandbox-manager: {image: a}"),
        ("service", "chat: {image: a, environment: [OPENAI_API_KEY]}"),
        ("service", "reagent: {image: a, command: echo claude}"),
        ("service", "watchtower: {image: a, volumes: ['/var/run/docker.sock:/s']}"),
    ]);
}

#[test]
fn a_runner_needs_an_engine_and_a_sign() {
    assert_roles(&[
        ("runner", "sandbox-manager: {image: a, volumes: ['/var/run/docker.sock:/s']}"),
        ("runner", "tools: {image: docker/mcp-gateway, use_api_socket: true}"),
        (
            "runner",
            "app: {image: a, environment: {SANDBOX_IMAGE: b, DOCKER_HOST: 'tcp://engine:2375'}}",
        ),
        (
            "sandbox",
            "b: {image: a, command: a --yolo, use_api_socket: true, environment: {SANDBOX_IMAGE: b}}",
        ),
        ("service", "api: {image: a, environment: {SANDBOX_IMAGE: b}}"),
        ("sandbox", "sandbox: {image: a, volumes: ['/var/run/docker.sock:/s']}"),
    ]);
}

#[test]
fn a_label_wins_over_the_evidence() {
    assert_roles(&[
        ("service", "sandbox: {image: a, labels: {cagelint.role: service}}"),
        ("sandbox", "db: {image: postgres, labels: [cagelint.role=sandbox]}"),
        ("sandbox", "slip: {image: a, labels: [cagelint.role=sandbx]}"),
    ]);
}

#[test]
fn a_launch_holds_what_the_dockerfile_of_its_tag_installs() {
    let script = "
docker build -t box:1 tools
docker build -t site .
docker run --name one -v ~/.ssh:/keys box:1 #> host-path:critical@one
docker run --name two -v ~/.ssh:/keys site #> host-path:high@two
docker run --name three -v ~/.ssh:/keys example/box:1 #> host-path:high@three
";
    let project = Project::new(&[
        ("run.sh", script),
        ("tools/Dockerfile", "FROM node\nRUN npm install -g @openai/codex\nUSER node\n"),
        ("Dockerfile", "FROM nginx\n"),
    ]);
    for target in [".", "run.sh"] {
        project.check(&[target]).assert_none(&["root-user@one", "unpinned-image@one"]);
    }
}

#[test]
fn a_variant_lends_its_role_only_to_readings_with_the_same_image() {
    let base = "services:\n  same: {image: a, pid: host}\n  other: {image: a, pid: host}\n";
    let variant = "services:\n  same: {command: claude}\n  other: {image: example/claude-code}\n";
    let workloads =
        Project::new(&[("compose.yaml", base), ("compose.ai.yaml", variant)]).inventory(&[]);
    let role =
        |id: &str| workloads.iter().find(|workload| workload["id"] == id).unwrap()["role"].clone();
    assert_eq!([role("compose.yaml#same"), role("compose.yaml#other")], ["sandbox", "service"]);
}

#[test]
fn a_vague_word_in_a_path_counts_only_near_the_launch() {
    let paths = ["agents/run.sh", "agents/billing/tools/run.sh", "sandbox/billing/tools/run.sh"];
    let project = Project::new(&paths.map(|path| (path, "docker run example/app\n")));
    let roles = paths.map(|path| project.inventory(&[path])[0]["role"].clone());
    assert_eq!(roles, ["sandbox", "service", "sandbox"]);
}
