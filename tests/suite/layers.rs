//! The structure of `src/`: imports run one way, and a type's name identifies it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the bottom up. Each may use only those before it.
const LAYERS: &[&str] = &[
    "choice",
    "color",
    "progress",
    "threads",
    "interrupts",
    "integrator",
    "model",
    "physics",
    "sampling",
    "canvas",
    "readouts",
    "scenes",
    "sound",
    "simulation",
    "timeline",
    "files",
    "api",
    "session",
    "window",
    "cli",
];

/// The modules whose children may import each other. `BallSystem` stores the results of analyses that read it.
const MODULES_WITH_CYCLES: &[&str] = &["scenes::balls"];

/// The path of a module or an item, from the crate root.
type ItemPath = Vec<String>;

struct SourceFile {
    module: ItemPath,
    /// Words, `::` and single punctuation characters, without comments and string literals.
    tokens: Vec<String>,
}

fn tokenize(mut code: &str) -> Vec<String> {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let (length, is_token) = if code.starts_with("//") {
            (code.find('\n').unwrap_or(code.len()), false)
        } else if let Some(rest) = code.strip_prefix("r#\"") {
            (rest.find("\"#").unwrap() + "r#\"\"#".len(), false)
        } else if let Some(quote) = ["'\"'", "'\\\"'"].iter().find(|&quote| code.starts_with(quote)) {
            (quote.len(), false)
        } else if first == '"' {
            let mut end = 1;
            while code.as_bytes()[end] != b'"' {
                end += if code.as_bytes()[end] == b'\\' { 2 } else { 1 };
            }
            (end + 1, false)
        } else if is_word_character(first) {
            (code.find(|character| !is_word_character(character)).unwrap_or(code.len()), true)
        } else {
            (if code.starts_with("::") { 2 } else { first.len_utf8() }, !first.is_whitespace())
        };
        if is_token {
            tokens.push(code[..length].into());
        }
        code = &code[length..];
    }
    tokens
}

/// Reads every file under `directory`, which holds the children of `parent`.
fn read_directory(directory: &Path, parent: &[String]) -> Vec<SourceFile> {
    let mut files = Vec::new();
    for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let (name, mut module) = (path.file_stem().unwrap().to_str().unwrap(), parent.to_vec());
        if !["mod", "lib", "main"].contains(&name) {
            module.push(name.into());
        }
        if path.is_dir() {
            files.extend(read_directory(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(SourceFile { module, tokens: tokenize(&std::fs::read_to_string(&path).unwrap()) });
        }
    }
    files
}

fn read_sources() -> Vec<SourceFile> {
    read_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[])
}

/// Expands the path or `use` tree at the start of `tokens` into `paths`, relative to `prefix`. Returns the tokens
/// that follow it.
fn expand_tree<'a>(tokens: &'a [String], mut prefix: ItemPath, paths: &mut Vec<ItemPath>) -> &'a [String] {
    let (first, mut rest) = tokens.split_first().unwrap();
    match first.as_str() {
        "{" => {
            while rest[0] != "}" {
                rest = match rest[0].as_str() {
                    "," => &rest[1..],
                    "as" => &rest[2..],
                    _ => expand_tree(rest, prefix.clone(), paths),
                };
            }
            return &rest[1..];
        }
        "crate" => prefix.clear(),
        "super" => _ = prefix.pop(),
        "self" => {}
        name => prefix.push(name.into()),
    }
    if rest.first().is_some_and(|next| next == "::") {
        return expand_tree(&rest[1..], prefix, paths);
    }
    paths.push(prefix);
    rest
}

impl SourceFile {
    /// Returns the paths that the file imports, or spells out from `crate` or `super`. An external crate's name
    /// appears as a child of this module.
    fn list_used_paths(&self) -> Vec<ItemPath> {
        let (mut rest, mut paths) = (&self.tokens[..], Vec::new());
        while let [first, second, ..] = rest {
            rest = match (first.as_str(), second.as_str()) {
                ("use", _) => expand_tree(&rest[1..], self.module.clone(), &mut paths),
                ("crate" | "super", "::") => expand_tree(rest, self.module.clone(), &mut paths),
                _ => &rest[1..],
            };
        }
        paths
    }

    /// Returns the names of the types and traits that the file declares. Associated types are not included.
    fn list_type_names(&self) -> Vec<&str> {
        let (mut depth, mut names) = (0, Vec::new());
        for [token, next] in self.tokens.array_windows() {
            match token.as_str() {
                "{" => depth += 1,
                "}" => depth -= 1,
                "type" if depth > 0 => {}
                "struct" | "enum" | "union" | "trait" | "type" if next.starts_with(char::is_uppercase) => {
                    names.push(next.as_str());
                }
                _ => {}
            }
        }
        names
    }
}

/// Returns the children of the `parent` module that are in an import cycle, each with the siblings that it uses.
/// A name that `parent` imports from a child counts as that child.
fn find_cycles(files: &[SourceFile], parent: &SourceFile) -> BTreeMap<String, BTreeSet<String>> {
    let get_child = |path: &[String]| path.strip_prefix(&parent.module[..])?.first().cloned();
    let re_exports: BTreeMap<_, _> =
        parent.list_used_paths().iter().filter_map(|path| Some((path.last()?.clone(), get_child(path)?))).collect();
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for file in files {
        let Some(child) = get_child(&file.module) else { continue };
        let names = file.list_used_paths().into_iter().filter_map(|path| get_child(&path));
        let siblings = names.map(|name| re_exports.get(&name).cloned().unwrap_or(name));
        imports.entry(child.clone()).or_default().extend(siblings.filter(|sibling| *sibling != child));
    }
    // A child that uses none of the remaining ones, or that none of them uses, is in no cycle.
    loop {
        let remaining = imports.clone();
        imports.retain(|child, used| {
            used.retain(|sibling| remaining.contains_key(sibling));
            !used.is_empty() && remaining.values().any(|used| used.contains(child))
        });
        if imports.len() == remaining.len() {
            return imports;
        }
    }
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let find_layer = |name: &String| LAYERS.iter().position(|layer| layer == name);
    for file in read_sources() {
        let (Some(layer), name) = (file.module.first(), file.module.join("::")) else { continue };
        assert!(find_layer(layer).is_some(), "{layer} is not in LAYERS");
        for path in file.list_used_paths() {
            assert!(path.first().and_then(find_layer) <= find_layer(layer), "{name} uses {}", path.join("::"));
        }
        let uses_gui = file.tokens.iter().any(|token| token == "egui" || token == "macroquad");
        assert!(layer == "window" || !uses_gui, "{name} uses egui or macroquad");
    }
}

#[test]
fn sibling_modules_form_no_import_cycle() {
    let (files, mut cycles) = (read_sources(), BTreeMap::new());
    for parent in files.iter().filter(|file| !file.module.is_empty()) {
        cycles.insert(parent.module.join("::"), find_cycles(&files, parent));
    }
    cycles.retain(|module, children| !children.is_empty() && !MODULES_WITH_CYCLES.contains(&module.as_str()));
    assert!(cycles.is_empty(), "these modules import each other: {cycles:?}");
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_a_subdirectory() {
    let files = [
        ("top", "mod a; mod b; mod c; pub use a::{Other, Thing};"),
        ("top::a", "use super::{b::{self, inner::Item}, c as d};"),
        ("top::b", "// super::c\nconst TEXT: &str = \"\\\" super::c\";"),
        ("top::b::inner", "fn make() -> crate::top::Thing { super::c() }"),
        ("top::c", ""),
    ]
    .map(|(module, code)| SourceFile { module: module.split("::").map(Into::into).collect(), tokens: tokenize(code) });
    assert_eq!(format!("{:?}", find_cycles(&files, &files[0])), r#"{"a": {"b"}, "b": {"a"}}"#);
}

#[test]
fn no_two_types_share_a_name() {
    let (files, mut modules_by_name) = (read_sources(), BTreeMap::<_, BTreeSet<_>>::new());
    for file in &files {
        for name in file.list_type_names() {
            modules_by_name.entry(name).or_default().insert(file.module.join("::"));
        }
    }
    assert!(modules_by_name.contains_key("Simulation"), "the declarations were not parsed");
    modules_by_name.retain(|_, modules| modules.len() > 1);
    assert!(modules_by_name.is_empty(), "these type names are declared in several modules: {modules_by_name:?}");
}
