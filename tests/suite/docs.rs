//! The docs that are made from the code, or that must follow it.

use skillreg::model::Rule;

fn path(name: &str) -> String {
    format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Compares what follows the page's introduction with `generated`.
fn assert_generated(name: &str, generated: &str) {
    let page = std::fs::read_to_string(path(name)).unwrap();
    let expected = format!("{}{generated}", &page[..page.find("\n## ").unwrap_or(page.len())]);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path(name), expected).unwrap();
    }
    assert!(page == expected, "docs/{name} is out of date: run UPDATE_DOCS=1 cargo test docs");
}

#[test]
fn the_key_reference_is_the_key_table() {
    assert_generated("keys.md", &skillreg::tui::key_reference());
}

#[test]
fn every_rule_is_documented() {
    let page = ["packages.md", "search.md", "scan.md"]
        .map(|it| std::fs::read_to_string(path(it)).unwrap())
        .concat();
    Rule::ALL.iter().for_each(|rule| assert!(page.contains(&format!("`{rule}`")), "{rule}"));
}
