//! Source files that are not the project's own running code.

use crate::model::path;

const FOREIGN_FOLDERS: [&str; 9] = [
    "node_modules",
    "vendor",
    "third_party",
    "site-packages",
    "dist-packages",
    ".venv",
    "venv",
    ".yarn",
    ".next",
];
const FOREIGN_ENDINGS: [&str; 6] =
    [".min.js", ".bundle.js", ".d.ts", ".pb.go", "_pb2.py", "_pb2_grpc.py"];
const TEST_FOLDERS: [&str; 10] = [
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "testdata",
    "e2e",
    "integration-tests",
    "integration_tests",
    "test-utils",
    "benches",
];
const TEST_NAMES: [&str; 4] = ["conftest", "tests", "test", "test_utils"];
const TEST_ENDINGS: [&str; 5] = ["_test", "_tests", ".test", ".spec", ".e2e"];

/// Vendored or built.
pub fn is_foreign(file: &str) -> bool {
    path::parent(file).split('/').any(|folder| FOREIGN_FOLDERS.contains(&folder))
        || FOREIGN_ENDINGS.iter().any(|ending| file.ends_with(ending))
}

pub fn is_test(file: &str) -> bool {
    let name = path::file_name(file).to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let is_test_folder =
        |folder: &str| TEST_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(folder));
    path::parent(file).split('/').any(is_test_folder)
        || stem.starts_with("test_")
        || TEST_NAMES.contains(&stem)
        || TEST_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}
