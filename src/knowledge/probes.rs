//! Tests that look at the host, where other tests look at what the user chose.

use super::find_term;

/// Calls that ask whether a path exists or what it is.
const CALLS: [&str; 10] = [
    "exists",
    "existsSync",
    "isdir",
    "isfile",
    "is_dir",
    "is_file",
    "is_socket",
    "isSocket",
    "S_ISSOCK",
    "Stat",
];
/// The shell's operators that ask the same.
const OPERATORS: [&str; 5] = ["-e", "-f", "-d", "-S", "-r"];
/// With one of these, the test asks something else as well.
const CONNECTIVES: [&str; 6] = ["&&", "||", "and", "or", "-a", "-o"];

/// Whether the source of a test only asks if a path or a local socket is there. A grant under such
/// a test is handed over on every host that has it, with nobody asking for it.
pub fn is_probe(test: &str) -> bool {
    let words: Vec<&str> = test.split_whitespace().collect();
    if words.iter().any(|word| CONNECTIVES.contains(word)) {
        return false;
    }

    let is_shell_probe = words
        .windows(2)
        .any(|pair| matches!(pair[0], "[" | "[[" | "test" | "!") && OPERATORS.contains(&pair[1]));
    let is_call =
        |name: &&str| find_term(test, name).is_some_and(|call| test[call.end..].starts_with('('));
    is_shell_probe || CALLS.iter().any(is_call) || test.contains("unix://")
}
