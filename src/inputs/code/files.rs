//! Source files that are not the project's own running code.

use crate::model::path;
use crate::syntax::code::Language;

const FOREIGN_FOLDERS: [&str; 9] =
    ["node_modules", "vendor", "third_party", "site-packages", "dist-packages", ".venv", "venv", ".yarn", ".next"];
const FOREIGN_ENDINGS: [&str; 6] = [".min.js", ".bundle.js", ".d.ts", ".pb.go", "_pb2.py", "_pb2_grpc.py"];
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
const GENERATED_NOTES: [&str; 3] = ["Code generated ", "@generated", "NOTE: This class is auto generated"];
const HEADER_BYTES: usize = 1024;
/// No hand-written script has lines this long on average.
const MINIFIED_LINE_BYTES: usize = 1000;

/// Vendored or built.
pub fn is_foreign(file: &str) -> bool {
    path::parent(file).split('/').any(|folder| FOREIGN_FOLDERS.contains(&folder))
        || FOREIGN_ENDINGS.iter().any(|ending| file.ends_with(ending))
}

pub fn is_test(file: &str) -> bool {
    let name = path::file_name(file).to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let is_test_folder = |folder: &str| TEST_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(folder));
    path::parent(file).split('/').any(is_test_folder)
        || stem.starts_with("test_")
        || TEST_NAMES.contains(&stem)
        || TEST_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}

pub fn is_generated(text: &str, language: Language) -> bool {
    let header = &text[..text.floor_char_boundary(HEADER_BYTES)];
    let is_minified =
        || text.len() > 8 * MINIFIED_LINE_BYTES && text.len() / text.lines().count().max(1) > MINIFIED_LINE_BYTES;
    GENERATED_NOTES.iter().any(|note| header.contains(note)) || (language == Language::JavaScript && is_minified())
}
