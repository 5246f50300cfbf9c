//! What is out of sight, or only a default, must not hide a grant.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{host_paths, script, workloads};
use crate::support::{Project, check, seeded};

fn sorted_paths(file: &str, text: &str) -> Vec<String> {
    let mut paths = host_paths(&[(file, text)]);
    paths.sort();
    paths
}

#[test]
fn independent_branches_combine_in_one_word() {
    let branches = "if test -f x; then a=/p; else a=/q; fi\nif test -f y; then b=r; else b=s; fi\n";
    let all = ["/p/r", "/p/s", "/q/r", "/q/s"];

    assert_eq!(sorted_paths("a.sh", &format!("{branches}docker run -v \"$a/$b:/m\" i")), all);
    assert_eq!(
        sorted_paths("a.sh", &format!("{branches}o=\"-t -v $a/$b:/m\"\ndocker run $o i")),
        all
    );
    let make = "ifdef X\nA = /p\nelse\nA = /q\nendif\nifdef Y\nB = r\nelse\nB = s\nendif\n\
        up:\n\tdocker run -v $(A)/$(B):/m i";
    assert_eq!(sorted_paths("Makefile", make), all);
}

#[test]
fn values_from_one_branch_stay_together() {
    let text = "case $1 in x) a=/p; b=r;; *) a=/q; b=s;; esac\ndocker run -v \"$a/$b:/m\" i";
    assert_eq!(sorted_paths("a.sh", text), ["/p/r", "/q/s"]);
}

#[test]
fn a_computed_name_calls_the_functions_that_it_can_spell() {
    script(
        r#"
mode=""
with_host() { mode=--pid=host; }  #~ host-namespace
"with_$1"
docker run $mode a
"#,
    );
    script(
        r#"
mode=""
unsafe() { mode=--privileged; }  #~ privileged
for step in "$@"; do "$step"; done
docker run $mode a
"#,
    );
}

#[test]
fn a_large_library_keeps_the_grants_of_called_and_uncalled_functions() {
    let filler: String =
        (0..40).map(|n| format!("job{n}() {{ docker run job{n}:1; }}\n")).collect();
    let library = format!(
        "{filler}\
         start() {{ docker run \"$@\" a:1; }}\n\
         debug() {{ start --privileged; }}\n\
         tuned() {{ docker run $MODE b:1; }}\n\
         alone() {{ docker run --ipc=host c:1; }}\n"
    );
    let project = Project::new(&[
        ("lib.sh", &library),
        ("one.sh", ". ./lib.sh\nstart -t"),
        ("two.sh", ". ./lib.sh\nMODE=--pid=host\nstart -i"),
    ]);

    let findings = project.scan(&[]);

    findings.one("privileged@a");
    findings.one("host-namespace@b");
    findings.one("host-namespace@c");
    findings.assert_none(&["unresolved"]);
    assert_eq!(project.inventory(&[]).len(), 43);
}

#[test]
fn only_what_cannot_have_an_effect_is_ruled_out() {
    script(
        r#"
spare=--privileged
net=--net=host
net=--net=none
handed=--pid=host  #> host-namespace
export handed
case a in b) other "docker run --ipc=host c" ;; esac
docker run $net a:1
"#,
    );
    check(&[(
        "Makefile",
        "FLAGS_wide = --privileged  #> privileged\nMODE ?= narrow\nup:\n\tdocker run -t a:1 $(FLAGS_$(MODE))",
    )]);
}

#[test]
fn unseen_code_may_fill_in_an_empty_variable() {
    for unseen in ["export $(xargs < settings)", ". /etc/site.conf", "eval \"$(load)\""] {
        script(&format!("more=\n{unseen}\ndocker run $more a:1  #> unresolved"));
    }
    script("more=\n. /etc/site.conf\nmore=\ndocker run $more a:1");
}

#[test]
fn nothing_unknown_ends_the_options() {
    for word in ["$BASE_IMAGE", "\"$TAG\"", "@MORE@", "--new 1 --newer 2", "-Z value", "$A$B"] {
        let text = format!("docker run {word} --name box --privileged real:1 sh");
        Project::new(&[("a.sh", &text)]).scan(&[]).one("privileged@box");
        assert_eq!(workloads(&text)[0]["image"], "real:1", "{word}");
    }
    Project::new(&[("a.sh", "docker $VERB --privileged a")]).scan(&[]).one("privileged");
}

#[test]
fn flags_of_the_command_in_an_unknown_image_stay_its_own() {
    let text =
        "docker run \"$IMAGE\" -v --port 80 serve\ndocker run \"$IMAGE\" tool --privileged x";
    for workload in workloads(text) {
        assert_eq!(workload["image"], "$IMAGE");
    }
}

#[test]
fn documents_are_read_wherever_a_script_builds_them() {
    script(
        r#"
docker compose -f <(cat <<END
services:
  a:
    image: a
    pid: host  #> host-namespace
END
) up
{
  echo "services:"
  echo "  b:"
  if [ "$1" ]; then
    echo "    ipc: host"  #> host-namespace
  else
    echo "    privileged: true"  #> privileged
  fi
} > extra.yaml
cat > pod.yaml <<END
apiVersion: v1
kind: Pod
metadata: {name: c}
spec:
  hostPID: true  #> host-namespace
  containers: [{name: c, image: c}]
END
echo '{"image": "d", "capAdd": ["SYS_ADMIN"]}' > .devcontainer/devcontainer.json  #> dangerous-capability
helm install e repo/e -f - <<END
securityContext:
  privileged: true  #> privileged
END
echo "alias f='docker run --uts=host f'" >> ~/.bashrc  #> host-namespace
"#,
    );
}

#[test]
fn a_template_tag_on_its_own_line_does_not_end_a_command() {
    for (file, open, close) in [
        ("a.sh.j2", "{% if x %}", "{% endif %}"),
        ("a.sh.gotmpl", "{{- if .X }}", "{{- end }}"),
        ("a.sh.erb", "<% if x %>", "<% end %>"),
        ("boot.tftpl", "%{ if x ~}", "%{ endif ~}"),
    ] {
        let text = format!(
            "#!/bin/sh\necho ${{#x}}\ndocker run \\\n  {open}\n  -t \\\n  {close}\n  --privileged a  #> privileged"
        );
        check(&[(file, &text)]);
    }
}

#[test]
fn both_branches_of_a_template_count() {
    check(&[(
        "compose.yaml.j2",
        "
{#
  note: the installer fills this in
#}
services:
  a:
    image: a
{% if debug %}
    privileged: true  #> privileged
{% else %}
    privileged: false
    pid: host  #> host-namespace
{% endif %}
",
    )]);
}

#[test]
fn make_variables_are_set_by_eval_and_by_recursive_calls() {
    check(&[(
        "Makefile",
        "
MODE :=
NET :=
$(eval MODE += --ipc=host)  #~ host-namespace
run:
\t$(eval MODE += --privileged)  #~ privileged
\tdocker run $(MODE) $(NET) a:1
other:
\tdocker run $(NET) b:1
wide:
\t@$(MAKE) run NET=\"-t --net=host\"  #~ host-namespace@a
",
    )]);
}

#[test]
fn an_empty_default_in_make_is_unknown() {
    check(&[(
        "Makefile",
        "MORE ?=\nNONE :=\nup:\n\tdocker run $(NONE) $(MORE) a:1  #> unresolved",
    )]);
}

#[test]
fn make_takes_another_recipe_prefix() {
    check(&[("Makefile", ".RECIPEPREFIX := >\nup:\n> docker run --privileged a  #> privileged")]);
}

#[test]
fn any_write_to_the_github_environment_reaches_later_steps() {
    check(&[(
        ".github/workflows/a.yml",
        r#"
on: push
jobs:
  a:
    runs-on: ubuntu-latest
    env:
      A: ""
      B: --ipc=host  #~ host-namespace
      C: ""
    steps:
      - run: |
          {
            printf 'A<<END\n'
            echo --privileged  #~ privileged
            echo END
          } | tee -a "${GITHUB_ENV}"
      - if: github.ref_name == 'main'
        run: echo "B=-t" >> $GITHUB_ENV
      - run: docker run $A $B $C a:1
      - run: ./settings >> $GITHUB_ENV
      - run: docker run $C b:1  #> unresolved
"#,
    )]);
}

#[test]
fn gitlab_rules_matrices_and_options_set_variables() {
    check(&[(
        ".gitlab-ci.yml",
        r#"
variables:
  A: ""
  B: ""
  C:
    value: -t
    options: [-t, --uts=host]  #~ host-namespace
job:
  rules:
    - if: $CI_COMMIT_TAG
      variables:
        A: --privileged  #~ privileged
  parallel:
    matrix:
      - B: [-i, --ipc=host]  #~ host-namespace
  script: docker run $A $B $C a:1
"#,
    )]);
}

#[test]
fn agents_configs_are_read_through_lists_and_in_json5() {
    check(&[(
        "bot.json5",
        "
{ agents: { list: [
  { id: 'safe', sandbox: { docker: { network: 'none', seccompProfile: 'strict.json' } } },
  { id: 'wide', sandbox: { docker: {
    apparmorProfile: 'unconfined',  #> unconfined
    binds: ['/:/host'],  #> host-path:critical
  } } },
] } }
",
    )]);
}

#[test]
fn a_dev_container_profile_is_known_by_its_content() {
    check(&[
        (".devcontainer/gpu.json", "{\"image\": \"a\", \"privileged\": true}  #> privileged"),
        (".devcontainer/settings.json", "{\"editor.tabSize\": 2}"),
    ]);
}

#[test]
fn a_server_that_a_gateway_starts_from_an_image() {
    check(&[(
        "mcp.json",
        r#"
{"mcpServers": {"files": {
  "container": "example/files",
  "mounts": ["/etc:/etc:ro"],  #> host-path
  "args": ["--network", "host"]  #> host-namespace
}}}
"#,
    )]);
}

const GRANTS: [&str; 5] =
    ["--privileged", "--pid host", "-v /etc:/e", "--cap-add SYS_ADMIN", "--device /dev/kvm"];
const NAMES: [&str; 8] = ["image", "log", "print_tag", "opts", "is_on", "usage", "x", "error"];
const SPACES: [&str; 4] = [" ", "   ", "\t", " \\\n\t"];

/// The rules of the grants that a scan finds, in order.
fn granted(file: &str, text: &str) -> Vec<String> {
    let findings = Project::new(&[(file, text)]).scan(&[]);
    let rules =
        ["privileged", "host-namespace", "host-path", "dangerous-capability", "host-device"];
    let counts = rules.map(|rule| format!("{rule} {}", findings.matching(rule).len()));
    counts.to_vec()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn renaming_respacing_and_reordering_change_no_grant(
        (grants, shuffled) in subsequence(&GRANTS[..], 1..=5)
            .prop_flat_map(|grants| (Just(grants.clone()), Just(grants).prop_shuffle())),
        names in subsequence(&NAMES[..], 3).prop_shuffle(),
        space in select(&SPACES[..]),
        engine in select(&["docker", "container", "$TOOL"][..]),
    ) {
        let expected = granted("a.sh", &format!("docker run {} a:1", grants.join(" ")));
        let (helper, variable, unknown) = (names[0], names[1], names[2]);
        let flags = shuffled.join(" ").replace(' ', space);

        let shell = format!(
            "{helper}() {{ {engine}{space}run{space}--rm ${unknown}{space}\"$@\" a:1; }}\n\
             {variable}=({flags})\n{helper} \"${{{variable}[@]}}\""
        );
        prop_assert_eq!(&granted("a.sh", &shell), &expected, "{}", shell);

        let engine = engine.replace("$TOOL", "$(TOOL)");
        let make = format!(
            "{helper}:\n\t{engine}{space}run --rm $({unknown}) $({variable}) a:1\n{variable}{space}={space}{flags}\n"
        );
        prop_assert_eq!(&granted("Makefile", &make), &expected, "{}", make);
    }
}

#[test]
fn a_value_carries_through_a_case_arm_that_falls_into_the_next() {
    let script = r#"
options=
case $1 in
  full) options=--privileged ;& #~ privileged
  run) docker run $options debian ;;
esac
"#;
    assert_eq!(check(&[("run.sh", script)]).one("privileged")["certainty"], "traced");
}
