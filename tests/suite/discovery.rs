//! The one search for skills in a folder, and the choice between skills of one name.

use crate::authoring::workspace;
use crate::support::archives::skill_zip;
use crate::support::registries::{Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::{assert_has, assert_lacks};

fn paths(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let all = sandbox.json(line);
    all.as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect()
}

fn served(sandbox: &Sandbox, name: &str) -> String {
    sandbox.run(&format!("show {name} --file SKILL.md")).stdout
}

#[test]
fn the_search_stops_at_each_skill_and_takes_it_once() {
    let sandbox = Sandbox::new();
    for folder in [".claude/skills/a", "deep/er/b", "deep/er/b/examples/c", "node_modules/d"] {
        sandbox.skill(folder, "Body.");
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../deep/er/b", sandbox.path(".claude/skills/b")).unwrap();
    assert_eq!(paths(&sandbox, "validate ."), ["./.claude/skills/a", "./deep/er/b"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_not_the_authors_is_passed_over_and_named_unless_it_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.skill("../theirs/compost", "First.");
    sandbox.ok("publish ../theirs --activate");
    sandbox.ok("install compost");
    sandbox.skill("../theirs/compost", "Second.");
    sandbox.ok("publish ../theirs --activate");
    for folder in [
        "skills/beds",
        "skills/personal-diary",
        "build/old/seeds",
        "trees/fix/skills/rake",
        ".cursor/skills/mulch",
    ] {
        sandbox.skill(folder, "Body.");
    }
    for (file, text) in [
        (".git/info/exclude", "build/\ntarget/\n"),
        (".gitignore", "skills/personal-*\n"),
        ("target/debug/program", ""),
        ("trees/fix/.git", "gitdir: ../../.git/worktrees/fix\n"),
        (".git/worktrees/fix/commondir", "../..\n"),
        ("skills-lock.json", r#"{"version": 1, "skills": {"mulch": {}, "beds": {}}}"#),
    ] {
        sandbox.write(file, text);
    }
    sandbox.write("dist/beds.zip", skill_zip("beds", "Stale."));

    assert_eq!(paths(&sandbox, "validate ."), ["./skills/beds"]);
    let run = sandbox.run("publish . --activate");
    assert_eq!((run.status, run.stdout.lines().count()), (0, 1), "{run}");
    insta::assert_snapshot!(run.stderr);
    assert_has(served(&sandbox, "compost"), "Second.");

    let registry = Fixture::new(Kind::Sqlite).await;
    let screen = workspace(&registry.client().await, &sandbox, 120).await.text();
    ["beds", ".agents/skills", "compost", ".cursor/skills", "mulch"]
        .iter()
        .for_each(|it| assert_has(&screen, it));
    ["diary", "seeds", "rake"].iter().for_each(|it| assert_lacks(&screen, it));

    std::fs::remove_file(sandbox.path("skillreg.lock")).unwrap();
    assert_has(sandbox.run("publish ."), "compost: it is an installed copy, by an earlier");
    assert_eq!(paths(&sandbox, "validate .agents/skills"), [".agents/skills/compost"]);
    assert_has(sandbox.run("publish .agents/skills"), "every skill here was passed over");
    assert_eq!(
        paths(&sandbox, "publish build skills/personal-diary .agents/skills/compost"),
        ["build/old/seeds", "skills/personal-diary", ".agents/skills/compost"]
    );
}

#[test]
fn of_different_skills_with_one_name_only_the_one_under_skills_goes() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/repo/examples/beds", "Stale.");
    sandbox.skill("skills/repo/skills/beds", "Real.");
    sandbox.skill("skills/repo/a/beds", "Real.");
    let run = sandbox.run("publish skills/repo --activate");
    assert_eq!(run.status, 0);
    assert_has(run, "passed over skills/repo/examples/beds: skills/repo/skills/beds has");
    assert_has(served(&sandbox, "beds"), "Real.");

    sandbox.write("skills/repo/skills/beds/SKILL.md", "---\nname: [broken\n---\n");
    sandbox.skill("skills/repo/a/beds", "Stale.");
    assert_eq!(sandbox.run("publish skills/repo --activate").status, 1);
    assert_has(served(&sandbox, "beds"), "Real.");

    for (real, other) in [("skills/hoe", "skills/more/skills/hoe"), ("hoe", "tests/skills/hoe")] {
        let sandbox = Sandbox::new();
        sandbox.skill(real, "Real.");
        sandbox.skill(other, "Stale.");
        assert_has(sandbox.run("publish . --activate"), "0 created");
    }

    sandbox.skill("b/rake", "One.");
    sandbox.skill("c/rake", "Two.");
    let run = sandbox.run("publish b c --activate");
    assert_has(&run, "different skills have the name rake: b/rake, c/rake");
    assert_eq!((run.status, served(&sandbox, "rake")), (1, String::new()));
}

#[tokio::test]
async fn publishing_what_has_changed_never_sends_a_stale_namesake() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = fixture.client().await;
    registry.serve("beds", "Real.").await;
    for (folder, body) in
        [("skills/beds", "Real."), ("examples/beds", "Stale."), ("skills/rake", "New.")]
    {
        sandbox.skill(folder, body);
    }
    let mut screen = workspace(&registry, &sandbox, 200).await;
    assert_has(screen.press("U").await, "passed over");
    screen.press("Enter").await;
    assert_eq!(registry.revision_ids("beds").await, ["rev-1"]);
    assert_eq!(registry.revision_ids("rake").await, ["rev-1"]);
}
