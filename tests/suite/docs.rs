//! The docs that are made from the code, or that must follow it.

use skillreg::model::{Rule, Severity};

use crate::support::sandbox::{PROGRAM, Run, Sandbox};
use crate::support::{CARD, assert_has};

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
fn the_rule_reference_is_the_rule_table() {
    let section = |(title, severity, is_of_scan): (&str, Severity, bool)| {
        let rules = Rule::ALL
            .iter()
            .filter(|it| (it.severity(), it.is_of_scan()) == (severity, is_of_scan));
        let rows: String = rules.map(|rule| format!("| `{rule}` | {} |\n", rule.when())).collect();
        format!("\n## {title}\n\n| Rule | When |\n|---|---|\n{rows}")
    };
    let sections = [
        ("Errors", Severity::Error, false),
        ("Warnings", Severity::Warning, false),
        ("Repairs", Severity::Note, false),
        ("The scan's errors", Severity::Error, true),
        ("The scan's warnings", Severity::Warning, true),
    ];
    assert_generated("rules.md", &sections.map(section).concat());
}

/// Runs the `sh` blocks of each page in order, but for the lines that need another machine or never end.
#[cfg(unix)]
#[test]
fn the_documented_commands_run() {
    let pages = std::fs::read_dir(path("")).unwrap().map(|it| it.unwrap().path());
    let pages = pages
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
        .chain([path("../README.md").into()]);
    let mut ran = 0;
    for page in pages {
        let mut sandbox = Sandbox::new();
        sandbox.set("PATH", format!("{}:/usr/bin:/bin", PROGRAM.trim_end_matches("/skillreg")));
        if !page.ends_with("README.md") {
            sandbox.skill("release-notes", "Body.");
            sandbox.ok("publish release-notes --activate");
            sandbox.write("agent-card.json", CARD);
        }
        let text = std::fs::read_to_string(&page).unwrap();
        let lines = text
            .split("```sh\n")
            .skip(1)
            .flat_map(|block| block.lines().take_while(|line| *line != "```"));
        let is_skipped = |line: &str| {
            ["cargo ", "benches/", "://", "skillreg serve", "remote use"]
                .iter()
                .any(|it| line.contains(it))
        };
        for line in lines.filter(|line| !is_skipped(line)) {
            let mut shell = std::process::Command::new("sh");
            shell
                .args(["-c", line])
                .current_dir(sandbox.path(""))
                .env_clear()
                .envs(sandbox.environment());
            let run = Run::from(shell.output().unwrap());
            assert_eq!(run.status, 0, "{}: {line}\n{run}", page.display());
            ran += 1;
        }
    }
    assert!(ran > 25, "{ran}");
}

#[test]
fn the_manual_pages_and_completions_name_every_command() {
    let sandbox = Sandbox::new();
    assert_has(sandbox.ok("man"), "rollback");
    sandbox.ok("man pages");
    assert_has(sandbox.read("pages/skillreg-admin-backup.1"), "being served");
    ["bash", "zsh", "fish"]
        .iter()
        .for_each(|shell| assert_has(sandbox.ok(&format!("completions {shell}")), "decommission"));
}
