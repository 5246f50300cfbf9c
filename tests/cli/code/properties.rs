//! What must hold for any launch, in every language.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::subsequence;

use crate::support::{Project, seeded};

const FLAGS: [[&str; 2]; 8] = [
    ["--privileged", "--rm"],
    ["--pid", "host"],
    ["--network", "none"],
    ["--cap-add", "SYS_ADMIN"],
    ["--cap-drop", "ALL"],
    ["-v", "/var/run/docker.sock:/s"],
    ["-v", "/srv/in:/in:ro"],
    ["-e", "GITHUB_TOKEN"],
];

/// A file with `STEPS` in its function, and four ways to add the words `A` and `B` to its argv.
const LANGUAGES: [(&str, &str, [&str; 4]); 4] = [
    (
        "sandbox.py",
        "import subprocess\ndef pair(a, b):\n    return [a, b]\ndef start(on):\n    args = ['docker', 'run']\nSTEPS\n    subprocess.run(args + ['a'])\n",
        [
            "    args += [A, B]",
            "    args.extend(pair(A, B))",
            "    if on:\n        args = [*args, A, B]",
            "    for word in (A, B):\n        args.append(word)",
        ],
    ),
    (
        "sandbox.ts",
        "const pair = (a, b) => [a, b];\nexport function start(on) {\nlet args = ['run'];\nSTEPS\nspawn('docker', [...args, 'a']);\n}\n",
        [
            "args.push(A, B);",
            "args = args.concat(pair(A, B));",
            "if (on) args = [...args, A, B];",
            "[A, B].forEach((word) => args.push(word));",
        ],
    ),
    (
        "sandbox.go",
        "package box\nfunc pair(a, b string) []string { return []string{a, b} }\nfunc Start(on bool) {\nargs := []string{\"run\"}\nSTEPS\nexec.Command(\"docker\", append(args, \"a\")...)\n}\n",
        [
            "args = append(args, A, B)",
            "args = append(args, pair(A, B)...)",
            "if on { args = append(args, A, B) }",
            "for _, word := range []string{A, B} { args = append(args, word) }",
        ],
    ),
    (
        "sandbox.rs",
        "fn pair(a: &str, b: &str) -> Vec<&str> { vec![a, b] }\npub fn start(on: bool) {\nlet mut args = vec![\"run\"];\nSTEPS\nCommand::new(\"docker\").args(&args).arg(\"a\").spawn();\n}\n",
        [
            "args.push(A); args.push(B);",
            "args.extend(pair(A, B));",
            "if on { args.extend_from_slice(&[A, B]); }",
            "for word in [A, B] { args.push(word); }",
        ],
    ),
];

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn an_argv_built_in_any_way_gives_the_findings_of_the_plain_command(
        flags in subsequence(FLAGS.to_vec(), 0..=FLAGS.len()).prop_shuffle(),
        ways in proptest::collection::vec(0..4_usize, FLAGS.len()),
    ) {
        let project = Project::new(&[]);
        project.write("sandbox.sh", format!("docker run {} a\n", flags.concat().join(" ")));
        for (file, template, steps) in LANGUAGES {
            let step = |([flag, value], way): (&[&str; 2], &usize)| {
                let (before, after) = steps[*way].split_once('A').unwrap();
                format!("{before}{flag:?}{}", after.replacen('B', &format!("{value:?}"), 1))
            };
            project.write(file, template.replace("STEPS", &flags.iter().zip(&ways).map(step).collect::<Vec<_>>().join("\n")));
        }
        let findings = project.scan(&["--strict"]);
        let found_in = |file: &str| -> BTreeSet<String> {
            let here = findings.0.iter().filter(|finding| finding["path"] == file);
            here.map(|finding| format!("{} {}", finding["rule"], finding["severity"])).collect()
        };
        prop_assert!(!found_in("sandbox.sh").is_empty());
        for (file, ..) in LANGUAGES {
            prop_assert_eq!(found_in(file), found_in("sandbox.sh"), "{}", project.read(file));
        }
    }
}

/// A helper, a function that calls it, and the launch. `HELPER` names the helper, and `~` stands
/// where the language allows any white space.
const PROGRAMS: [(&str, &str, [&str; 2]); 4] = [
    (
        "sandbox.py",
        "import docker\n",
        [
            "def HELPER(~mounts~):\n    mounts~.~append(~'/run/docker.sock:/s'~)\nPADDING    return None\n",
            "def start():\n    mounts~=~[~]\n    HELPER(~mounts~)\n    docker~.~from_env()~.~containers~.~run~(~'a',~volumes~=~mounts~)\n",
        ],
    ),
    (
        "sandbox.ts",
        "",
        [
            "function HELPER(~args~)~{\n  args~.~push(~'-v',~'/run/docker.sock:/s'~);\nPADDING}\n",
            "export function start()~{\n  const args~=~[~'run'~];\n  HELPER(~args~);\n  spawn~(~'docker',~[~...args,~'a'~]~);\n}\n",
        ],
    ),
    (
        "sandbox.go",
        "package box\n",
        [
            "func HELPER(~args []string~) []string~{\nPADDING\treturn append(~args,~\"-v\",~\"/run/docker.sock:/s\")\n}\n",
            "func Start()~{\n\targs~:=~HELPER(~[]string{~\"run\"})\n\texec~.~Command(~\"docker\",~append(~args,~\"a\")...)\n}\n",
        ],
    ),
    (
        "sandbox.rs",
        "",
        [
            "fn HELPER(~args:~&mut Vec<&str>~)~{\nPADDING    args~.~extend(~[~\"-v\",~\"/run/docker.sock:/s\"~]~);\n}\n",
            "pub fn start()~{\n    let mut args~=~vec![~\"run\"~];\n    HELPER(~&mut args~);\n    Command::new(~\"docker\"~)~.~args(~args~)~.~arg(~\"a\"~);\n}\n",
        ],
    ),
];

const HELPER_NAMES: [&str; 6] =
    ["add_mounts", "add_log_mounts", "print_and_share", "redact", "assert_shared", "x"];

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn renaming_respacing_and_reordering_change_no_finding(
        name in proptest::sample::select(HELPER_NAMES.to_vec()),
        spaces in proptest::collection::vec(0..3_usize, 1..8),
        comment_lines in 0..40_usize,
        is_reversed: bool,
    ) {
        let project = Project::new(&[]);
        for (file, head, mut functions) in PROGRAMS {
            if is_reversed {
                functions.reverse();
            }

            let comment = if file.ends_with(".py") { "    # a remark\n" } else { "    // a remark\n" };
            let template = functions.concat().replace("PADDING", &comment.repeat(comment_lines));
            let mut text = head.to_owned();
            for (part, width) in template.replace("HELPER", name).split('~').zip(spaces.iter().cycle()) {
                text += part;
                text += &" ".repeat(*width);
            }
            project.write(file, text);
        }

        let findings = project.scan(&[]);
        for (file, ..) in PROGRAMS {
            let grants = ["docker-socket", "host-path", "unresolved", "unreadable-input"];
            let found: Vec<String> = (grants.iter().flat_map(|rule| findings.matching(rule)))
                .filter(|finding| finding["path"] == file)
                .map(|finding| format!("{} {}", finding["rule"], finding["certainty"]))
                .collect();
            prop_assert_eq!(found, [r#""docker-socket" "traced""#], "{}", project.read(file));
        }
    }
}
