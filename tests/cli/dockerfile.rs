//! Dockerfiles on their own.

use std::path::Path;

use parse_dockerfile::Instruction;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Project, check, run_in, seeded};

#[test]
fn the_fixture_is_scanned() {
    let arguments = ["scan", "--format", "json", "fixtures/dockerfile"];
    let findings = run_in(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments, b"").findings();
    for spec in ["docker-socket:medium", "docker-client", "root-user:medium", "host-namespace"] {
        findings.one(spec);
    }
    findings.assert_none(&["missing-read-only", "open-egress"]);
}

#[test]
fn it_is_known_by_its_name() {
    let grant = "FROM a\nRUN --security=insecure make #> privileged";
    let lookalike = "FROM a\nRUN --security=insecure make";
    check(&[
        ("Containerfile", grant),
        ("dockerfile.dev", grant),
        ("ci.Dockerfile", grant),
        ("Dockerfile-arm64", grant),
        (
            "Dockerfile.j2",
            "FROM {{ base }}\n{% if fast %}\nRUN --network=host make #> host-namespace\n{% endif %}",
        ),
        ("Dockerfile.md", lookalike),
        ("Dockerfile.dockerignore", "target/"),
        ("dockerfile_notes", "Prose about builds."),
    ]);
}

#[test]
fn only_the_final_stage_and_those_under_it_make_the_image() {
    let file = "
ARG FLAVOUR=base
FROM a AS base
ENV KEPT_TOKEN=k3j4h5g6f7d8 #> secret-env
ENV CLEARED_TOKEN k3j4h5g6f7d8
USER root #> root-user
FROM a AS tools
ENV BUILD_TOKEN=k3j4h5g6f7d8
RUN --network=host make #> host-namespace
RUN --network=none --security=sandbox echo --network=host
USER nobody
from ${FLAVOUR}
env CLEARED_TOKEN=\"\"
ONBUILD USER nobody
";
    check(&[("Dockerfile", file)]);
}

#[test]
fn arguments_and_variables_are_expanded() {
    let file = r#"
ARG RUN_FOLDER=/var/run
FROM a
ARG RUN_FOLDER
ARG NPM_TOKEN=""
ENV NPM_TOKEN=$NPM_TOKEN #> secret-env:low
ENV NAME="docker" NOTE='a b' \
    # A comment may stand inside an instruction.
    API_TOKEN="k3j4 h5g6f7d8" #> secret-env:medium
VOLUME ["/data", "${RUN_FOLDER}/$NAME.sock"] #> docker-socket:medium
VOLUME /etc /var/lib/docker
USER ${ACCOUNT:-0}:0 #> root-user
"#;
    check(&[("Dockerfile", file)]);
}

#[test]
fn heredocs_hold_no_instructions() {
    let file = "
FROM a
USER root #> root-user
RUN cat <<EOF >/a && cat <<-'END'
USER nobody
EOF
\tRUN --security=insecure true
\tEND
RUN echo \"<<NEVER\" $(( 1 << 4 )) && cat <<<word
RUN --network=host true #> host-namespace
";
    check(&[("Dockerfile", file)]);
}

#[test]
fn the_escape_directive_changes_the_continuation() {
    let file = "
# escape=`
FROM a
WORKDIR C:\\
RUN `
  --network=host dir #> host-namespace
";
    check(&[("Dockerfile", file)]);
}

#[test]
fn every_line_end_is_read_and_a_stray_one_ends_no_comment() {
    for end in ["\r\n", "\r"] {
        let file =
            ["FROM a", "RUN <<EOF", "true", "EOF", "RUN \\", " --network=host true"].join(end);
        assert_eq!(
            Project::new(&[("Dockerfile", &file)]).scan(&[]).one("host-namespace")["line"],
            6
        );
    }
    check(&[("Dockerfile", "FROM a\nUSER root #> root-user\n# note\rUSER nobody\n")]);
}

#[test]
fn a_fault_is_a_finding_and_the_rest_is_read() {
    check(&[
        (
            "a/Dockerfile",
            "FROM a\nRNU make #> unreadable-input\nRUN --network=host make #> host-namespace",
        ),
        ("b/Dockerfile", "FROM a\nRUN <<EOF #> unreadable-input\nmake\n"),
    ]);
}

/// Pieces in which `RUN --network=host` is an instruction, or only looks like one.
const PIECES: [&str; 12] = [
    "RUN --network=host a\n",
    "  run --network=host a\n",
    "RUN \\\n  --network=host a\n",
    "RUN --mount=type=cache,target=/c \\\n# note\n\n  --network=host a\n",
    "RUN a \\\nRUN --network=host a\n",
    "RUN a \\\n# note \\\nRUN --network=host a\n",
    "RUN <<EOF\nRUN --network=host a\nEOF\n",
    "COPY <<-EOF /a\n\tRUN --network=host a\n\tEOF\n",
    "# RUN --network=host a \\\n",
    "RUN [\"a\", \"--network=host\"]\n",
    "FROM b AS next\n",
    "\n",
];

/// The lines on which `parse-dockerfile` sees a `RUN` with a network flag.
fn lines_with_network_flags(text: &str) -> Vec<u64> {
    let parsed = parse_dockerfile::parse(text).unwrap();
    let flags = parsed.instructions.iter().flat_map(|instruction| match instruction {
        Instruction::Run(run) => &run.options[..],
        _ => &[],
    });
    let line_of = |offset: usize| text[..offset].matches('\n').count() as u64 + 1;
    flags
        .filter(|flag| flag.name.value == "network")
        .map(|flag| line_of(flag.name.span.start))
        .collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn another_parser_finds_the_same_instructions(pieces in vec(select(&PIECES[..]), 1..12)) {
        let text = format!("FROM a\n{}", pieces.concat());
        let findings = Project::new(&[("Dockerfile", &text)]).scan(&[]);
        let found = findings.matching("host-namespace");
        let mut lines: Vec<_> = found.iter().map(|finding| finding["line"].as_u64().unwrap()).collect();
        lines.sort_unstable();
        prop_assert_eq!(lines, lines_with_network_flags(&text));
        findings.assert_none(&["unreadable-input"]);
    }
}
