//! The Workspace as the place to tidy a machine, and the first screen.

use skillreg::model::{Release, Ruling, State};
use skillreg::registry::Change;
use skillreg::tui::Settings;

use crate::authoring::workspace;
use crate::support::registries::{Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::screen::Screen;
use crate::support::{assert_has, assert_lacks};
use crate::terminal::Terminal;

#[tokio::test]
async fn rows_tell_the_truth_about_what_is_installed() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    let names = ["current", "edited", "held", "old", "recalled", "retired"];
    for name in names {
        registry.serve(name, "One.").await;
    }
    let mut screen = workspace(&registry, &sandbox, 80).await;
    screen.press("1 / p u b l i s h e r : p r i v a t e Enter * i Tab Enter").await;
    let lock = sandbox.read("skillreg.lock");
    let (before, after) = lock.split_once("[skills.held]").unwrap();
    sandbox.write(
        "skillreg.lock",
        format!("{before}[skills.held]{}", after.replacen("pinned = false", "pinned = true", 1)),
    );
    for name in ["held", "old", "recalled"] {
        registry.serve(name, "Two.").await;
    }
    let withdrawal = Ruling {
        reason: Some("Wrong.".into()),
        ..Ruling::new("rev-1".parse().unwrap(), Release::Withdrawn)
    };
    registry.change("recalled", Change::Decide(withdrawal)).await.unwrap();
    registry.move_to("retired", State::Deprecated).await.unwrap();
    sandbox.skill(".agents/skills/edited", "Mine.");
    sandbox.skill("src/foreign", "One.");
    sandbox.ok("publish src/foreign --activate --registry ./other");
    sandbox.ok("install foreign --agent codex --registry ./other");
    registry.serve("foreign", "A namesake.").await;

    let mut screen = workspace(&registry, &sandbox, 80).await;
    insta::assert_snapshot!("installed_80x24", screen.press("j j").await);
    let diff = screen.press("] Enter").await;
    ["From edited@rev-1 to this folder", "- One.", "+ Mine."]
        .iter()
        .for_each(|it| assert_has(&diff, it));
    assert_has(screen.click("Skill  Diff").await, "Installed as private-edited@rev-1");
}

#[tokio::test]
async fn a_duplicate_is_compared_removed_put_back_and_adopted() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    sandbox.skill(".agents/skills/notes", "Old.");
    sandbox.skill(".agents/skills/other", "Alone.");
    let copy = sandbox.skill(".codex/skills/notes", "New.");
    std::fs::create_dir_all(sandbox.path(".claude/skills")).unwrap();
    let link = sandbox.path(".claude/skills/notes");
    std::os::unix::fs::symlink("../../.codex/skills/notes", &link).unwrap();
    let mut screen = workspace(&registry, &sandbox, 80).await;
    insta::assert_snapshot!("duplicates_80x24", screen.press("j ]").await);

    assert_has(screen.press("d").await, "That leaves no copy for Claude Code.");
    assert_lacks(screen.press("Tab Enter").await, "Duplicates");
    assert!(!copy.exists() && !link.is_symlink());
    assert_has(screen.press("z").await, "Duplicates");
    assert_has(sandbox.read(".claude/skills/notes/SKILL.md"), "New.");

    assert_has(screen.press("A").await, "! notes  its copies differ");
    assert_has(screen.press("Enter").await, "+ New.");
    assert_has(screen.press("Esc g j a").await, "A copy that differs is set aside");
    assert_lacks(screen.press("Enter Esc").await, "unmanaged");
    assert_has(sandbox.read(".agents/skills/notes/SKILL.md"), "New.");
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");
}

#[tokio::test]
async fn the_first_screen_offers_three_ways_in() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    for name in ["notes", "memos"] {
        sandbox.skill(&format!(".claude/skills/{name}"), "One.");
    }
    let mut screen = Screen::unopened(&registry, Settings::default(), Some(sandbox.path("")))
        .opened(80, 24)
        .await;
    insta::assert_snapshot!("first_80x24", screen.press("1").await);
    assert_has(screen.press("u").await, "owner/repo:");
    assert_has(screen.press("Esc n").await, "New skill");
    assert_has(screen.press("Esc A").await, "Adopt 2 skills?");
    screen.press("Tab Enter").await;
    assert_lacks(screen.tick().await, "Get started");
    assert_eq!(registry.ids("publisher=private").await.len(), 2);
}

#[test]
fn a_skill_in_both_the_project_and_the_home_folder_is_uploaded_once() {
    let sandbox = Sandbox::new();
    let folders = [".claude/skills/notes", "../home/.claude/skills/notes"]
        .map(|it| sandbox.skill(it, "One."));
    let mut terminal = Terminal::start(&sandbox, "", "");
    terminal
        .shows("Adopt the 2 skills")
        .press("A")
        .shows("Adopt 2 skills?")
        .press("\t\r")
        .shows("Adopted 2 skills");
    assert!(folders.iter().all(|it| it.is_symlink()));
    assert_eq!(sandbox.json("revisions notes").as_array().unwrap().len(), 1);
}
