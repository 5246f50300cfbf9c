use std::fs;
use std::path::Path;

use crate::support::{Project, check};

/// The file name and text of the first fenced block after a heading.
fn example<'a>(page: &'a str, heading: &str) -> (&'a str, &'a str) {
    let block = page.split_once(heading).unwrap().1.split("```").nth(1).unwrap();
    let (info, text) = block.split_once('\n').unwrap();
    (info.split_once(' ').unwrap().1, text)
}

#[test]
fn the_examples_of_every_page_hold() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).unwrap() {
        let path = entry.unwrap().path();
        let (id, page) =
            (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        assert!(
            !Project::new(&[example(&page, "## Bad")]).scan(&[]).matching(id).is_empty(),
            "{id} misses its bad example"
        );
        Project::new(&[example(&page, "## Good")]).scan(&[]).assert_none(&[id, "unreadable-input"]);
    }
}

/// Checks entries of one list in a service. Each line may end in a marker.
#[track_caller]
fn entries(service: &str, key: &str, lines: &str) {
    let lines: Vec<String> =
        lines.trim().lines().map(|line| format!("      - {}\n", line.trim())).collect();
    check(&[(
        "compose.yaml",
        &format!("services:\n  {service}:\n    image: a\n    {key}:\n{}", lines.concat()),
    )]);
}

#[test]
fn sockets_however_spelt() {
    entries(
        "web",
        "volumes",
        "/run/user/1000/podman/podman.sock:/a #> docker-socket:high
         /run/user/${UID}:/b #> docker-socket
         ${XDG_RUNTIME_DIR}:/c #> docker-socket
         /var/run/crio:/d #> docker-socket
         /Users/me/.colima/default/docker.sock:/e #> docker-socket
         ${DOCKER_SOCKET_PATH}:/f #> docker-socket
         /tmp/forwarded.sock:/var/run/docker.sock #> docker-socket
         //./pipe/docker_engine://./pipe/docker_engine #> docker-socket
         /run/postgresql/.s.PGSQL.5432:/g #> host-path:low
         /var/run/app.sock:/h #> host-path:low
         /private/var/run:/j #> docker-socket
         /var/snap/microk8s/common/run:/k #> docker-socket
         ./docs/docker.sock.md:/i
         sockets:/var/run",
    );
}

#[test]
fn listed_places_and_their_lookalikes() {
    entries(
        "web",
        "volumes",
        r"/var:/a #> host-path:high
         /home/${USER}:/b:ro #> host-path:high
         /home/me/.kube/config:/c:ro #> host-path:high
         /root/.aws:/d #> host-path:high
         ~/.config:/e:ro #> host-path:high
         ${BASE}/.ssh:/f:ro #> host-path:high
         ${SSH_AUTH_SOCK}:/g #> host-path:high
         ~/../..:/h:ro #> host-path:high
         ../../../../etc/shadow:/i:ro #> host-path:high
         /etc/cron.d:/j #> host-path:high
         /etc/passwd:/k #> host-path:high
         'c:\users\me\.ssh:/l:ro' #> host-path:high
         /mnt/c:/m #> host-path:high
         /dev/nvme0n1:/n #> host-path:high
         /proc/self/root:/aa:ro #> host-path:high
         ~/../bob:/ab:ro #> host-path:high
         'd:\:/ac:ro' #> host-path:high
         /private/etc:/ad:ro #> host-path:high
         ~/../bob/music:/ae #> host-path:low
         /private/tmp/build:/af #> host-path:low
         /etc/passwd:/o:ro #> host-path:low
         /sys/fs/cgroup:/p:ro #> host-path:low
         /home/me/music:/q #> host-path:low
         ~/.sshrc-notes:/r #> host-path:low
         ~/.ssh/known_hosts:/s:ro #> host-path:low
         /etcetera:/t #> host-path:low
         ../shared:/u #> host-path:low
         /etc/localtime:/v #> host-path:low
         /etc/ssl/certs/ca-certificates.crt:/w:ro
         /dev/dri:/x
         ./etc:/y",
    );
}

#[cfg(unix)]
#[test]
fn a_link_counts_as_its_target() {
    let project = Project::new(&[(
        "compose.yaml",
        "services:\n  web:\n    image: a\n    volumes:\n      - ./data/.ssh:/a #> host-path:high\n      - ./engine:/b #> docker-socket\n      - ./here:/c\n      - ./loop:/d\n",
    )]);
    for (link, target) in [
        ("data", "hop"),
        ("hop", "/home/me"),
        ("engine", "/run/docker.sock"),
        ("here", "compose.yaml.d"),
        ("loop", "loop"),
    ] {
        std::os::unix::fs::symlink(target, project.path().join(link)).unwrap();
    }
    assert!(
        project.check(&[]).one("host-path")["message"].as_str().unwrap().contains("/home/me/.ssh")
    );
}

#[test]
fn credentials_and_their_lookalikes() {
    entries(
        "sandbox",
        "environment",
        "PGPASSWORD=walnut #> secret-env:high
         SECRET_KEY_BASE=0f1e2d3c #> secret-env:high
         HEADER=token ghp_0123456789abcdefghijABCDEFGHIJ012345 #> secret-env:high
         DB=mysql://app:${DB_PASS}@db/app #> secret-env:high
         AUTH=Bearer ${SERVICE_TOKEN} #> secret-env:high
         AWS_SECRET_ACCESS_KEY #> secret-env:high
         ANTHROPIC_API_KEY=${ANTHROPIC_API_KEY:-} #> secret-env:medium
         GEMINI_API_KEY #> secret-env:medium
         GITHUB_TOKEN_ADMIN #> secret-env:high
         API_KEY_OPENAI #> secret-env:medium
         CLAUDE_GITHUB_TOKEN #> secret-env:high
         API_TOKENS=a1,b2 #> secret-env:high
         JWTSECRET=walnut #> secret-env:high
         NO_REPLY_PASSWORD=walnut #> secret-env:high
         SIGNING_KEY=/K7mDQx9RfiCYz4q8WeT2LbNv6HsPu3JgA5oXc1Z #> secret-env:high
         STORE=AccountName=a;AccountKey=b2c3d4== #> secret-env:high
         JDBC=jdbc:mysql://db/app?user=a&password=walnut #> secret-env:high
         ALERTS=https://hooks.slack.com/services/T0/B0/c1d2e3 #> secret-env:high
         CEREBRAS_API_KEY=injected-by-proxy
         GITLAB_TOKEN=held-in-proxy
         HEADERS=Bearer q1w2e3r4t5y6u7i8o9p0a1 #> secret-env:high
         GREETING=Bearer of news
         TRACER_API_KEY=tracer-api-key
         SSL_KEY=certs/server.key
         REDIS_KEY=jobs
         NO_PASSWORD=please
         SEARCH=https://a.example/?sort_key=name&max_tokens=5
         OPENAI_API_KEY=sk-your-key-here
         GH_TOKEN=proxy-managed
         NPM_TOKEN=<token>
         DB_PASSWORD_FILE=/run/secrets/db
         SSH_KEY=/keys/id
         TOKEN_URL=https://auth.example/token
         MAX_OUTPUT_TOKENS=4096
         ALLOW_EMPTY_PASSWORD=yes
         STRIPE_PUBLISHABLE_KEY=pk_1
         CACHE_KEY=${BRANCH}
         KEYCLOAK_REALM=main
         PROXY=http://user@squid:3128
         AUTHOR=me",
    );
}

#[test]
fn capabilities_and_devices_by_reach() {
    entries(
        "sandbox",
        "cap_add",
        "CAP_SYS_MODULE #> dangerous-capability:critical\nsys_ptrace #> dangerous-capability:medium\nNET_BIND_SERVICE\nSYS_NICE",
    );
    entries(
        "sandbox",
        "devices",
        "/dev/mem #> host-device:critical\n/dev/kvm:/dev/kvm #> host-device:medium\n/dev/nvidia0\nnvidia.com/gpu=all",
    );
    entries(
        "sandbox",
        "device_cgroup_rules",
        "'b 8:* rmw' #> host-device:critical\n'c 189:* rmw' #> host-device:medium\n'c 226:* rw'\n'c 1:3 rwm'\n'c 1:1 r' #> host-device:critical",
    );
}

#[test]
fn only_a_neighbour_that_takes_orders_is_an_escape_path() {
    check(&[(
        "compose.yaml",
        r#"
services:
  near-sandbox: #> escape-path:critical@near-sandbox
    image: a
    networks: [builds]
  far-sandbox: {image: a, networks: [other]}
  reader-sandbox:
    image: a
    networks: [metrics]
    environment: {DOCKER_HOST: "tcp://reader:2375"} #> engine-api@reader-sandbox
  web: {image: a, networks: [builds]}
  dind:
    image: docker:27-dind
    networks: [builds]
    privileged: true #> privileged@dind
    environment: {DOCKER_TLS_CERTDIR: ""} #> engine-api@dind
  guarded:
    image: docker:27-dind
    networks: [other]
    privileged: true #> privileged@guarded
    command: [--host=tcp://0.0.0.0:2376, --tlsverify]
  reader:
    image: tecnativa/docker-socket-proxy
    networks: [metrics]
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"] #> docker-socket@reader
networks: {builds: {}, other: {}, metrics: {}}
"#,
    )]);
}

#[test]
fn a_sidecar_engine_is_an_escape_path() {
    check(&[(
        "pod.yaml",
        "
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  containers:
    - name: sandbox
      image: a
      env: [{name: DOCKER_HOST, value: 'tcp://localhost:2376'}] #> escape-path@sandbox
    - name: dind
      image: docker:dind
      securityContext: {privileged: true} #> privileged@dind
",
    )]);
}

#[test]
fn a_shared_network_stack_is_inherited() {
    let findings = check(&[(
        "compose.yaml",
        "
services:
  vpn: {image: a, network_mode: host} #> host-namespace@vpn
  sandbox-a: {image: a, network_mode: 'service:vpn'} #> host-namespace:high@sandbox-a
  closed: {image: a, network_mode: none}
  sandbox-b: {image: a, network_mode: 'service:closed'}
",
    )]);
    findings.assert_none(&["open-egress@sandbox-b"]);
}

#[test]
fn engine_addresses_however_spelt() {
    check(&[(
        "compose.yaml",
        "
services:
  sandbox-a: {image: a, environment: ['DOCKER_HOST=10.0.0.5:2375']} #> engine-api:critical
  sandbox-b: {image: a, environment: ['ENGINE=http://build.example:2375/v1.47']} #> engine-api:critical
  sandbox-c: {image: a, environment: [DOCKER_HOST]} #> unresolved:high
  sandbox-d: {image: a, environment: ['DOCKER_HOST=unix:///tmp/own.sock', 'API=http://api:23750', 'PORT=2375']}
  engine: {image: a, network_mode: none, command: 'dockerd -H 0.0.0.0:2375'} #> engine-api:high
",
    )]);
}
