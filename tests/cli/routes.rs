//! How far each agent gets, and the routes that need no socket.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, check};

const SOCKET: &str = "volumes: [/var/run/docker.sock:/var/run/docker.sock]";

fn agents(files: &[(&str, &str)]) -> Vec<Value> {
    let document = Project::new(files).run(&["scan", "--format", "json"]).json();
    document["agents"].as_array().unwrap().clone()
}

/// A Compose file with one sandbox, which has these keys.
fn sandbox(keys: &str) -> String {
    format!("services:\n  sandbox: {{image: example/box, {keys}}}\n")
}

#[test]
fn each_grant_leads_as_far_as_it_allows() {
    let cases = [
        (SOCKET, "host-root"),
        ("privileged: true", "host-root"),
        ("cap_add: [SYS_ADMIN]", "host-root"),
        ("cap_add: [SYS_ADMIN], runtime: runsc", "network"),
        ("cap_add: [NET_ADMIN]", "network"),
        ("cap_add: [NET_ADMIN], network_mode: host", "host-root"),
        ("pid: host", "host-user"),
        ("pid: host, cap_add: [SYS_PTRACE]", "host-root"),
        ("environment: [DOCKER_HOST=tcp://builder:2375]", "host-root"),
        ("volumes: [/run/user/1000/podman/podman.sock:/s]", "host-user"),
        ("volumes: [/etc:/e]", "host-root"),
        ("volumes: [/etc:/e:ro]", "host-user"),
        ("volumes: [~/.ssh:/s:ro]", "host-user"),
        ("volumes: [~/.bashrc:/b]", "host-user"),
        ("volumes: [.:/work]", "host-user"),
        ("volumes: [.:/work:ro]", "host-files"),
        ("volumes: [/srv/data:/data]", "host-files"),
        ("volumes: [/srv/data:/data], cap_add: ['${MORE}']", "unknown"),
        ("privileged: true, cap_add: ['${MORE}']", "host-root"),
        ("volumes: [/etc/localtime:/etc/localtime:ro]", "network"),
        ("network_mode: none", "contained"),
    ];
    let files: Vec<(String, String)> = (0..)
        .zip(cases)
        .map(|(at, (keys, _))| (format!("{at}/compose.yaml"), sandbox(keys)))
        .collect();
    let found = agents(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());

    for ((path, _), (keys, reach)) in files.iter().zip(cases) {
        let agent = found.iter().find(|agent| agent["path"] == *path).unwrap();
        assert_eq!(agent["reach"], reach, "{keys}");
        assert_eq!(agent["by_default"], true, "{keys}");
    }
    assert_eq!(found[0]["reach"], "host-root");
    assert_eq!(found[found.len() - 1]["reach"], "contained");
}

#[test]
fn a_jailed_process_is_no_more_than_its_user() {
    let script =
        "#!/bin/sh\nbwrap --unshare-all --ro-bind / / claude --dangerously-skip-permissions\n";
    assert_eq!(agents(&[("jail.sh", script)])[0]["reach"], "host-user");
}

#[test]
fn a_service_is_no_agent() {
    assert!(
        agents(&[("compose.yaml", "services: {db: {image: postgres, privileged: true}}")])
            .is_empty()
    );
}

#[test]
fn an_overlay_or_a_branch_is_not_the_default() {
    let overlay = format!("services:\n  sandbox: {{{SOCKET}}}\n");
    let found =
        agents(&[("compose.yaml", &sandbox("init: true")), ("compose.engine.yaml", &overlay)]);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["reach"], "host-root");
    assert_eq!(found[0]["default_reach"], "network");
    assert_eq!(found[0]["route_condition"], "only with compose.engine.yaml");
    assert_eq!(found[0]["change"]["rule"], "docker-socket");
    assert_eq!(found[0]["change"]["path"], "compose.engine.yaml");

    let script = "#!/bin/sh\nflags=\nif [ -n \"$DEBUG\" ]; then flags=--privileged; fi\n\
                  docker run --name sandbox --network none $flags example/box\n";
    let found = agents(&[("run.sh", script)]);
    assert_eq!(found[0]["holds"], "branch");
    assert_eq!(found[0]["default_reach"], "contained");
    assert!(found[0]["route_condition"].as_str().unwrap().contains("DEBUG"));
}

#[test]
fn a_grant_that_only_waits_for_the_host_to_have_it_is_the_default() {
    let holds = |test: &str| {
        let script = format!(
            "#!/bin/sh\nflags=\nif {test}; then flags='-v /run/docker.sock:/s'; fi\n\
             docker run --name sandbox $flags example/box\n"
        );
        agents(&[("run.sh", &script)])[0]["holds"].clone()
    };
    assert_eq!(holds("[ -S /run/docker.sock ]"), "default");
    assert_eq!(holds("[ -S /run/docker.sock -a -n \"$SHARE\" ]"), "branch");
}

#[test]
fn an_overlay_that_makes_an_agent_a_runner_still_counts() {
    let overlay = format!("services:\n  sandbox: {{labels: [cagelint.role=runner], {SOCKET}}}\n");
    let found =
        agents(&[("compose.yaml", &sandbox("init: true")), ("compose.engine.yaml", &overlay)]);
    assert_eq!(found[0]["reach"], "host-root");
}

#[test]
fn a_route_passes_through_a_neighbour() {
    let compose = format!(
        "services:\n  sandbox: {{image: example/box}}\n  relay: {{image: alpine/socat, {SOCKET}}}\n"
    );
    let project = Project::new(&[("compose.yaml", &compose)]);
    let inventory = project.inventory(&[]);
    let sandbox = inventory.iter().find(|workload| workload["name"] == "sandbox").unwrap();

    assert_eq!(sandbox["reach"], "host-root");
    let lines: Vec<&Value> =
        sandbox["route"].as_array().unwrap().iter().map(|step| &step["line"]).collect();
    assert_eq!(lines, [2, 3]);
}

#[test]
fn an_image_alone_is_not_called_contained() {
    let found =
        agents(&[("Dockerfile", "FROM node\nRUN npm install -g @anthropic-ai/claude-code\n")]);
    assert_eq!(found[0]["reach"], "unknown");
    assert_eq!(found[0]["change"], Value::Null);
}

#[test]
fn hooks_are_writable_until_each_is_covered() {
    let message = |covers: &str| {
        let compose = sandbox(&format!("volumes: [.:/work, {covers}]"));
        let findings =
            Project::new(&[("compose.yaml", &compose), (".claude/settings.json", "{}")]).scan(&[]);
        // Only the mount beneath the covers is a host path.
        findings.one("host-path");
        findings
            .matching("writable-hooks:medium")
            .first()
            .map(|finding| finding["message"].to_string())
    };

    assert!(message("cache:/cache").unwrap().contains("`.git`, `.claude` and `compose.yaml`"));
    assert!(message("./.git/hooks:/work/.git/hooks:ro").unwrap().contains("`.git`"));
    assert!(message("./.git:/work/.git:ro").unwrap().contains("to `.claude` and `compose.yaml`,"));
    let all = "./.git/hooks:/work/.git/hooks:ro, ./.git/config:/work/.git/config:ro, \
               ./.claude:/work/.claude:ro, ./compose.yaml:/work/compose.yaml:ro";
    assert_eq!(message(all), None);
}

#[test]
fn a_second_mount_elsewhere_is_no_cover_and_a_subfolder_holds_no_hooks() {
    let scan = |volumes: &str| {
        Project::new(&[("compose.yaml", &sandbox(&format!("volumes: [{volumes}]")))]).scan(&[])
    };
    let elsewhere = scan(".:/work, ./.git:/backup/.git:ro");
    assert!(elsewhere.one("writable-hooks")["message"].to_string().contains("`.git`"));
    elsewhere.one("host-path:medium");

    scan("./out:/work, .:/src:ro").assert_none(&["writable-hooks"]);
    scan("~/.claude/settings.json:/s").one("writable-hooks");
}

/// A sandbox's pod, bound to a role with this rule.
fn bound(rule: &str, subject: &str, pod_keys: &str) -> [(&'static str, String); 2] {
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: sandbox, namespace: agents}}\n\
         spec: {{serviceAccountName: coder, containers: [{{name: sandbox, image: a}}], {pod_keys}}}\n"
    );
    let rbac = format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: work}}\n\
         rules: [{{{rule}}}]\n---\n\
         apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {{name: work}}\n\
         subjects: [{{{subject}}}]\nroleRef: {{kind: ClusterRole, name: work}}\n"
    );
    [("pod.yaml", pod), ("access.yaml", rbac)]
}

#[test]
fn a_role_counts_by_what_it_allows_and_whom_it_names() {
    let account = "kind: ServiceAccount, name: coder, namespace: agents";
    let create = "apiGroups: [''], resources: [pods], verbs: [create]";
    let cases = [
        (create, account, "", Some("create pods")),
        ("apiGroups: [batch], resources: ['*'], verbs: ['*']", account, "", Some("create pods")),
        ("apiGroups: [''], resources: [pods/exec], verbs: [get]", account, "", Some("other pods")),
        ("apiGroups: [''], resources: [secrets], verbs: [list]", account, "", Some("Secrets")),
        ("apiGroups: ['*'], resources: [roles], verbs: [bind]", account, "", Some("more rights")),
        (create, "kind: Group, name: 'system:serviceaccounts:agents'", "", Some("create pods")),
        ("apiGroups: [''], resources: [pods, pods/log], verbs: [get, list]", account, "", None),
        ("apiGroups: [example.com], resources: ['*'], verbs: ['*']", account, "", None),
        (
            "apiGroups: [''], resources: [secrets], resourceNames: [a], verbs: [get]",
            account,
            "",
            None,
        ),
        (create, "kind: ServiceAccount, name: coder, namespace: other", "", None),
        (create, "kind: User, name: coder", "", None),
        (create, account, "automountServiceAccountToken: false", None),
    ];

    for (rule, subject, pod_keys, power) in cases {
        let files = bound(rule, subject, pod_keys);
        let findings =
            Project::new(&files.each_ref().map(|(path, text)| (*path, &**text))).scan(&[]);
        match power {
            Some(power) => {
                let finding = findings.one("cluster-authority:critical");
                assert!(finding["message"].to_string().contains(power), "{rule}");
                assert_eq!(finding["path"], "access.yaml");
            }
            None => findings.assert_none(&["cluster-authority"]),
        }
    }
}

#[test]
fn a_chart_binds_its_own_account() {
    let name = "{{ .Release.Name }}-coder";
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: sandbox}}\nspec:\n  serviceAccountName: {name}\n  \
         containers: [{{name: sandbox, image: a}}]\n"
    );
    let binding = format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata:\n  name: {name}\n\
         subjects:\n  - kind: ServiceAccount\n    name: {name}\n    namespace: {{{{ .Release.Namespace }}}}\n\
         roleRef:\n  kind: ClusterRole\n  name: {{{{ .Values.role }}}}\n"
    );
    check(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: box\nversion: 1.0.0\n"),
        ("chart/values.yaml", "role: edit #~ cluster-authority:critical\n"),
        ("chart/templates/pod.yaml", &pod),
        ("chart/templates/binding.yaml", &binding),
    ]);
}

#[test]
fn sudo_with_no_password_is_root_unless_it_is_narrow_or_disarmed() {
    let scan = |rule: &str, keys: &str| {
        let image =
            format!("FROM debian\nRUN echo 'dev ALL=(ALL) {rule}' >> /etc/sudoers\nUSER dev\n");
        let compose = format!("services:\n  sandbox: {{build: ., {keys}}}\n");
        Project::new(&[("Dockerfile", &image), ("compose.yaml", &compose)]).scan(&[])
    };
    assert_eq!(scan("NOPASSWD: ALL", "").one("root-user:medium")["line"], 2);
    scan("NOPASSWD: /usr/local/bin/firewall", "").assert_none(&["root-user"]);
    scan("NOPASSWD: ALL", "security_opt: [no-new-privileges]").assert_none(&["root-user"]);
}

#[test]
fn a_lesser_capability_weighs_more_in_the_hosts_namespace() {
    let scan = |keys: &str| Project::new(&[("compose.yaml", &sandbox(keys))]).scan(&[]);
    scan("cap_add: [NET_ADMIN], network_mode: host").one("dangerous-capability:high");
    scan("cap_add: [NET_ADMIN], ipc: host").one("dangerous-capability:medium");
}

#[test]
fn advice_fits_the_role_and_the_platform() {
    let help = |file: &str, text: &str, rule: &str| {
        Project::new(&[(file, text)]).scan(&[]).one(rule)["help"].to_string()
    };

    let runner = sandbox(&format!("labels: [cagelint.role=runner], {SOCKET}"));
    assert!(help("compose.yaml", &runner, "docker-socket").contains("rootless"));

    let login = sandbox("volumes: [~/.claude:/home/node/.claude]");
    assert!(help("compose.yaml", &login, "host-path").contains("named volume"));

    let workflow = "on: push\njobs:\n  sandbox:\n    runs-on: ubuntu-latest\n    container: example/claude-code\n    \
                    steps: [{run: make}]\n";
    assert!(help(".github/workflows/a.yml", workflow, "open-egress").contains("GitHub sets"));
}

#[test]
fn the_hardened_examples_pass_strict_and_keep_their_agent_in() {
    let examples =
        [("compose", "contained"), ("devcontainer", "host-files"), ("kubernetes", "contained")];
    for (example, reach) in examples {
        // Each is the root of a project of its own.
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example);
        let project = Project::new(&[]);
        for file in ignore::WalkBuilder::new(&folder).hidden(false).build().flatten() {
            if let Ok(text) = fs::read(file.path()) {
                project.write(file.path().strip_prefix(&folder).unwrap().to_str().unwrap(), text);
            }
        }

        let run = project.run(&["scan", "--strict", "--format", "json"]);
        assert_eq!(run.code, 0, "{example}");
        run.findings().assert_none(&["writable-hooks", "open-egress@agent", "missing-read-only"]);
        let document = run.json();
        let mut agents = document["agents"].as_array().unwrap().iter();
        assert_eq!(agents.find(|agent| agent["workload"] == "agent").unwrap()["reach"], reach);
    }
}
