use proptest::prelude::*;

use crate::support::{Project, check, seeded};

/// The rule and subject of each finding for one command.
fn subjects(command: &str, files: &[(&str, &str)]) -> Vec<String> {
    let findings = Project::new(&[&[("run.sh", command)], files].concat()).scan(&[]).0;
    let describe = |finding: &serde_json::Value| {
        format!("{} {}", finding["rule"].as_str().unwrap(), finding["subject"].as_str().unwrap())
    };
    let mut subjects: Vec<String> = findings.iter().map(describe).collect();
    subjects.sort();
    subjects
}

#[test]
fn bubblewrap_s_options_count_in_order() {
    check(&[(
        "run.sh",
        r#"
bwrap --unshare-all \
  --ro-bind /usr /usr --ro-bind /etc /etc --ro-bind-try /lib64 /lib64 --dev /dev \
  --bind ~/.aws ~/.aws --tmpfs "$HOME" \
  --ro-bind ~/.ssh ~/.ssh \ #> host-path:critical@codex
  --ro-bind /etc/shadow /etc/shadow \ #> host-path:critical
  --bind /run/docker.sock /run/docker.sock \ #> docker-socket:critical
  --bind /srv/models /models --remount-ro /models \ #> host-path:medium
  --setenv GITHUB_TOKEN "$GITHUB_TOKEN" \ #> secret-env:high
  --cap-add CAP_SYS_ADMIN \ #> dangerous-capability
  --share-net \ #> host-namespace:high
  codex --yolo
"#,
    )]);
}

#[test]
fn each_cage_has_its_own_defaults() {
    let (ipc, network, pid) =
        ("host-namespace ipc", "host-namespace network", "host-namespace pid");
    let cases: [(&str, &[&str]); 9] = [
        ("bwrap --ro-bind /usr /usr claude", &[ipc, network, pid]),
        ("firejail claude", &[network, "host-path ~"]),
        ("firejail --private --net=none claude", &[]),
        ("nsjail -Mo -R /usr -- claude", &[]),
        ("nsjail --rw -N --chroot / -- claude", &[network, "host-path /"]),
        ("singularity exec a.sif claude", &[ipc, network, pid, "host-path ~"]),
        (
            "apptainer exec -C -B /data:/d:ro,~/.kube a.sif claude",
            &[network, "host-path /data", "host-path ~/.kube"],
        ),
        ("apptainer exec aligner.sif align reads.fq", &[]),
        ("bwrap --ro-bind / / true; firejail --list; pacman -S firejail claude-code", &[]),
    ];
    for (command, expected) in cases {
        assert_eq!(subjects(command, &[]), expected, "{command}");
    }
}

#[test]
fn unknown_options_are_reported_in_place_of_the_defaults() {
    let command = r#"bwrap $EXTRA --ro-bind /usr /usr claude "$@""#;
    assert_eq!(subjects(command, &[]), ["unresolved $EXTRA"]);
}

#[test]
fn a_profile_in_the_repository_is_read() {
    let profile = "net none\nwhitelist ${HOME}/.ssh\n# whitelist ${HOME}/.aws\n";
    let command = "firejail --profile=a.profile claude";
    assert_eq!(subjects(command, &[("a.profile", profile)]), ["host-path ~/.ssh"]);

    let config = r#"clone_newpid: false
mount { src: "/lib" dst: "/lib" is_bind: true }
mount { src: "/home" dst: "/home" is_bind: true rw: true }
mount { dst: "/tmp" fstype: "tmpfs" rw: true }"#;
    let found = subjects("nsjail --config a.cfg -- claude", &[("a.cfg", config)]);
    assert_eq!(found, ["host-namespace pid", "host-path /home"]);
}

#[test]
fn lima_shares_the_home_from_its_stock_templates() {
    Project::new(&[
        (
            "vm.sh",
            r#"
limactl create --name=a template:ubuntu #> host-path
limactl start template:ubuntu --mount-only "$PWD/docs"
limactl create --name=b template:ubuntu --set '.mounts = []'
limactl start a
limactl edit a --mount ~/.aws:w #> host-path
"#,
        ),
        (
            "vm.yaml",
            r#"
images: [{location: "https://example.invalid/a.img"}]
provision: [{script: npm install -g @anthropic-ai/claude-code}]
ssh: {forwardAgent: true} #> host-path:critical
mounts:
  - {location: ".", writable: true}
  - location: "~" #> host-path:critical
"#,
        ),
    ])
    .check(&["--strict"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_order_of_options_breaks_a_reader(
        lines in prop::collection::vec(prop::collection::vec(prop::sample::select(vec![
            "--bind", "--tmpfs", "--set", "--mount", "-B", "--setenv", "--profile=", "--", "-c",
            "--settings", "exec", "instance", "create", "claude", "/", "é:", ",", "=", "$X", "''",
        ]), 0..8), 6),
    ) {
        let programs = ["bwrap", "firejail", "nsjail", "apptainer", "limactl", "codex --yolo"];
        let line = |(program, words): (&&str, &Vec<&str>)| format!("{program} {}\n", words.join(" "));
        let script: String = programs.iter().zip(&lines).map(line).collect();
        Project::new(&[("run.sh", &script)]).scan(&[]).assert_none(&["unreadable-input"]);
    }
}

#[test]
fn a_namespace_that_only_one_branch_unshares_is_shared_on_the_other() {
    let code = r#"
import shlex
def wrap(command, offline, variables):
    words = ["bwrap", "--unshare-pid", "--unshare-ipc", "--ro-bind", "/usr", "/usr"] #> host-namespace
    if offline:
        words.append("--unshare-net")
    for name, value in variables.items():
        words += ["--setenv", name, value] #~ unresolved:medium
    return shlex.join(words + ["--", "sh", "-c", command])
"#;
    let findings = check(&[("sandbox.py", code)]);
    assert!(findings.one("host-namespace")["condition"].is_string());
}

#[test]
fn apptainer_takes_binds_from_its_variables() {
    let script = "export APPTAINER_BIND=/var/run/docker.sock #> docker-socket
export OTHER_BIND=/root
apptainer exec --containall --net --network none a.sif make
";
    check(&[("run.sh", script)]);
}
