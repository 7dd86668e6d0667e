//! Sets, following them, and what installed skills cost.

use serde_json::json;
use skillreg::model::SetName;
use skillreg::tui::Effect;

use crate::authoring::workspace;
use crate::support::registries::{Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::{assert_has, assert_lacks, skill_md};

const NAMES: [&str; 6] = ["alpha", "beta", "gamma", "delta", "kappa", "omega"];

crate::on_every_registry![a_set_is_a_label];

async fn a_set_is_a_label(fixture: Fixture) {
    let (registry, web) = (fixture.client().await, "web".parse::<SetName>().unwrap());
    for name in ["notes", "memos"] {
        registry.serve(name, "One.").await;
        registry.edit(name, web.joining()).await.unwrap();
    }
    registry.edit("memos", web.leaving()).await.unwrap();
    assert_eq!(registry.ids("labels:set_web").await, ["private-notes"]);
}

fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    NAMES.iter().for_each(|name| _ = sandbox.skill(&format!("src/{name}"), "One."));
    sandbox.ok("publish src --activate");
    sandbox
}

fn all_ok(sandbox: &Sandbox, lines: &[&str]) {
    lines.iter().for_each(|line| _ = sandbox.ok(line));
}

fn installed(sandbox: &Sandbox) -> String {
    let present =
        NAMES.iter().filter(|it| sandbox.path(&format!(".claude/skills/{it}/SKILL.md")).exists());
    let present: Vec<&str> = present.copied().collect();
    let lock = sandbox.read("skillreg.lock");
    assert_eq!(
        present,
        Vec::from_iter(NAMES.into_iter().filter(|it| lock.contains(&format!("[skills.{it}]"))))
    );
    present.join(" ")
}

#[test]
fn sets_are_kept_and_listed() {
    let sandbox = stocked();
    sandbox.ok("disable gamma");
    insta::assert_snapshot!(sandbox.transcript(&[
        "set add web alpha beta gamma",
        "set add web alpha",
        "set add web delta gama",
        "set add web gcp-skill-registry",
        "set add web alpha@rev-1",
        "set remove web beta",
        "set remove wbe alpha",
        "set list",
        "set list web",
        "show --set web",
        "install --set wbe",
    ]));
    assert_eq!(sandbox.json("list --filter 'set:web state:active'").as_array().unwrap().len(), 1);
    sandbox.ok("copy --all --to ./mirror");
    assert_eq!(sandbox.json("set list --registry ./mirror"), sandbox.json("set list"));
}

#[test]
fn an_upgrade_brings_what_joined_and_takes_out_what_left() {
    let sandbox = stocked();
    all_ok(&sandbox, &["set add web alpha beta gamma delta", "set add ops gamma", "install beta"]);
    assert_has(sandbox.read("skillreg.lock"), "version = 1");
    sandbox.ok("install --set web --set ops");
    assert_has(sandbox.read("skillreg.lock"), "version = 2");
    sandbox.skill(".agents/skills/delta", "Edited.");
    all_ok(
        &sandbox,
        &["set add web kappa omega", "disable omega", "set remove web alpha beta gamma delta"],
    );

    sandbox.ok("sync --force --json");
    assert_eq!(installed(&sandbox), "alpha beta gamma delta", "a sync is exact");
    sandbox.skill(".agents/skills/delta", "Edited.");
    let outdated = sandbox.json("outdated");
    let news: Vec<_> = outdated
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["joined"], it["left"]]))
        .collect();
    assert_eq!(
        news,
        [
            json!(["alpha", null, ["web"]]),
            json!(["delta", null, ["web"]]),
            json!(["kappa", "web", []])
        ]
    );

    assert_has(sandbox.run("upgrade"), "kept      delta");
    assert_eq!(installed(&sandbox), "beta gamma delta kappa");
    assert_has(sandbox.read(".agents/skills/delta/SKILL.md"), "Edited.");
    assert_eq!(sandbox.json("outdated"), json!([]));

    sandbox.ok("upgrade");
    sandbox.ok("uninstall --set web --set ops");
    assert_eq!(installed(&sandbox), "beta delta");
    assert_has(sandbox.read("skillreg.lock"), "version = 1");
    assert_eq!(sandbox.run("uninstall --set web").status, 1);
}

#[test]
fn a_choice_about_one_member_outlasts_upgrades() {
    let sandbox = stocked();
    all_ok(
        &sandbox,
        &[
            "set add web alpha beta gamma",
            "install --set web",
            "uninstall alpha",
            "install beta@rev-1",
        ],
    );
    all_ok(
        &sandbox,
        &[
            "install alpha",
            "uninstall alpha",
            "set add ops gamma",
            "install --set ops",
            "set add ops alpha",
        ],
    );
    sandbox.skill("src/beta", "Two.");
    all_ok(&sandbox, &["publish src/beta --activate", "upgrade"]);
    assert_eq!(installed(&sandbox), "beta gamma");
    assert_has(sandbox.read(".agents/skills/beta/SKILL.md"), "One.");
    all_ok(
        &sandbox,
        &["install --set web", "uninstall --set ops", "set remove web beta gamma", "upgrade"],
    );
    assert_eq!(installed(&sandbox), "alpha beta");
}

#[test]
fn a_successor_gets_the_folder_and_a_withdrawal_beats_an_edit() {
    let sandbox = stocked();
    all_ok(&sandbox, &["set add web alpha beta", "install --set web"]);
    sandbox.write("next/alpha/SKILL.md", skill_md("alpha", "Successor."));
    sandbox.skill(".agents/skills/beta", "Edited.");
    all_ok(
        &sandbox,
        &[
            "publish next/alpha --id heir --activate",
            "set add web heir",
            "set remove web alpha beta",
            "withdraw beta@rev-1 --reason Wrong",
        ],
    );
    assert_has(sandbox.run("upgrade"), "withdrawn beta");
    assert_has(sandbox.read(".claude/skills/alpha/SKILL.md"), "Successor.");
    assert!(!sandbox.path(".agents/skills/beta").exists());
    sandbox.ok("upgrade");
    assert_eq!(installed(&sandbox), "alpha");
}

#[test]
fn a_set_that_cannot_be_read_loses_nothing() {
    let sandbox = stocked();
    sandbox.ok("set add web alpha");
    let mut server = sandbox.serve("--public-read --log off");
    sandbox.ok(&format!("install --set web --registry {}", server.url));
    assert_has(sandbox.run("install --set web"), "is followed already");
    let lock = sandbox.read("skillreg.lock");
    server.stop();
    assert_eq!([sandbox.run("upgrade").status, sandbox.run("outdated").status], [3, 3]);
    assert_eq!((sandbox.read("skillreg.lock"), &*installed(&sandbox)), (lock, "alpha"));
}

#[test]
fn a_set_takes_over_nothing_that_the_user_has_in_their_own_way() {
    let sandbox = stocked();
    sandbox.skill(".agents/skills/beta", "One.");
    all_ok(
        &sandbox,
        &[
            "copy alpha --to ./other",
            "install alpha@rev-1 --registry ./other",
            "set add web alpha beta",
        ],
    );
    let lock = sandbox.read("skillreg.lock");
    sandbox.ok("install --set web");
    assert_eq!(sandbox.json("outdated"), json!([]));
    sandbox.ok("uninstall --set web");
    assert_eq!(sandbox.read("skillreg.lock"), lock);
    assert!(sandbox.path(".agents/skills/beta").exists());
}

#[test]
fn a_member_that_the_caller_may_not_see_has_not_left() {
    let mut sandbox = stocked();
    let tokens = ["all --role viewer", "one --role viewer --project other"]
        .map(|it| sandbox.ok(&format!("token create {it}")));
    all_ok(&sandbox, &["set add web alpha beta", "access grant alpha one@other --role viewer"]);
    let server = sandbox.serve("--log off");
    sandbox.set("SKILLREG_REGISTRY", &server.url);
    for (token, line) in tokens.iter().zip(["install --set web", "upgrade"]) {
        sandbox.set("SKILLREG_TOKEN", token.trim());
        sandbox.run(line);
        assert_eq!(installed(&sandbox), "alpha beta");
    }
}

#[test]
fn what_a_pull_took_out_of_the_lockfile_is_named_and_can_be_withdrawn() {
    let sandbox = stocked();
    sandbox.ok("install alpha");
    let pulled = sandbox.read("skillreg.lock");
    sandbox.ok("install beta");
    sandbox.skill(".agents/skills/beta", "Edited.");
    sandbox.write("skillreg.lock", &pulled);
    assert_has(sandbox.ok("sync"), "kept      beta");
    sandbox.ok("withdraw beta@rev-1 --reason Wrong");
    assert_has(sandbox.run("sync"), "withdrawn beta");
    assert_eq!((sandbox.read("skillreg.lock"), &*installed(&sandbox)), (pulled, "alpha"));
}

#[test]
#[ignore = "needs git"]
fn a_merge_keeps_what_each_side_added_and_removed() {
    for (base, ours, theirs, expected) in [
        ("install --set aa", "install --set bb", "uninstall --set aa", "beta gamma"),
        ("install --set aa", "install --set bb", "install --set cc", "alpha beta gamma delta"),
        ("install --set aa --set bb", "uninstall alpha", "uninstall beta", "gamma"),
    ] {
        let sandbox = stocked();
        sandbox.write(".gitignore", ".agents\n.claude\n");
        all_ok(
            &sandbox,
            &["set add aa alpha beta", "set add bb beta gamma", "set add cc beta delta"],
        );
        for (branch, line) in
            [("init -b main", base), ("checkout -b side", theirs), ("checkout main", ours)]
        {
            sandbox.git(branch);
            sandbox.run("sync");
            sandbox.ok(line);
            ["add .", "commit -m Change"].iter().for_each(|it| _ = sandbox.git(it));
        }
        let mut merge = std::process::Command::new("git");
        merge
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "merge", "side"])
            .current_dir(sandbox.path(""));
        assert!(!merge.env_clear().envs(sandbox.environment()).output().unwrap().status.success());
        all_ok(&sandbox, &["sync", "upgrade"]);
        assert_eq!(installed(&sandbox), expected, "{ours}, {theirs}");
    }
}

#[test]
fn an_install_warns_when_the_listing_is_over_its_budget() {
    let sandbox = Sandbox::new();
    for number in 0..25 {
        let text = format!(
            "---\nname: s{number:02}\ndescription: {}\n---\nBody.",
            "a".repeat(960 + number)
        );
        sandbox.write(&format!("src/s{number:02}/SKILL.md"), text);
    }
    all_ok(
        &sandbox,
        &["publish src --activate --label set_all=true", "install --set all", "uninstall s24"],
    );
    let claude = || sandbox.json("budget")[0].clone();
    assert_eq!([&claude()["characters"], &claude()["budget"]], [24 * 968 + 276, 30_000 - 6451]);
    assert_lacks(sandbox.run("install gcp-skill-registry --agent codex"), "budget");
    assert_has(sandbox.run("install s24 --global"), "always in context");
    assert_has(
        sandbox.run("install s24"),
        "105% of Claude Code's listing budget, so it will leave some of their text out; the heaviest are s24, s23, s22",
    );

    sandbox.write(
        ".claude/settings.json",
        r#"{"skillListingBudgetFraction": 0.02, "skillOverrides": {"s24": "off"}}"#,
    );
    sandbox.write(
        "../home/.claude.json",
        r#"{"skillUsage": {"s23": {"usageCount": 4, "lastUsedAt": 1700000000000}}}"#,
    );
    assert_eq!(claude()["budget"], 60_000 - 6451);
    assert_eq!(
        claude()["skills"][0],
        json!({ "name": "s23", "characters": 991, "uses": 4, "lastUseTime": "2023-11-14T22:13:20Z" })
    );
    let mut terminal = crate::terminal::Terminal::start(&sandbox, ".", "");
    terminal.shows("Listing budget: Claude Code 44%").press("b").shows("s22  last used: never");
}

#[tokio::test]
async fn a_set_is_made_followed_and_left_by_keyboard() {
    let (fixture, sandbox) = (Fixture::new(Kind::Http).await, Sandbox::new());
    let registry = fixture.client().await;
    for name in ["alpha", "beta", "gamma"] {
        registry.serve(name, "One.").await;
    }
    let mut screen = workspace(&registry, &sandbox, 120).await;
    assert_has(screen.press("8").await, "No sets yet");
    assert_has(screen.press("1 Space Space S w e b Enter").await, "Changed 2 skills");
    assert_has(screen.press("8").await, "claude plugin marketplace add");
    screen.press("C j j Enter").await;
    let Some(Effect::Copy(lines)) = screen.effects.pop() else { panic!("nothing was copied") };
    assert_has(lines, "/sets/web/marketplace.git\nclaude plugin install set-web@skillreg-sets-web");

    assert_has(screen.press("i Tab Enter").await, "followed here");
    assert_eq!(installed(&sandbox), "alpha beta");
    assert_has(screen.press("o").await, "1 of 2");
    screen.press("S w e b Tab Right Enter").await;
    assert_has(screen.press("2").await, "left its set");
    assert_has(screen.press("I").await, "go unless you have changed them: alpha.");
    assert_has(screen.press("Tab Enter").await, "1 unchanged, 1 removed");
    assert_lacks(screen.press("8 d Tab Enter").await, "followed here");
    assert_eq!(installed(&sandbox), "");
}

#[cfg(unix)]
#[test]
fn an_interrupted_install_of_a_set_leaves_all_or_nothing() {
    let sandbox = stocked();
    for name in NAMES {
        sandbox.write(&format!("src/{name}/large"), crate::support::archives::noise(1 << 20));
    }
    all_ok(&sandbox, &["publish src --activate", &format!("set add web {}", NAMES.join(" "))]);
    let inside = |folder| sandbox.path(folder).read_dir().into_iter().flatten().count();
    let quiet = std::process::Stdio::null;
    let mut command = sandbox.command("install --set web");
    let mut child = command.stdout(quiet()).stderr(quiet()).spawn().unwrap();
    while inside(".claude/skills") == 0 && child.try_wait().unwrap().is_none() {}
    if child.try_wait().unwrap().is_none() {
        crate::support::sandbox::signal(child.id(), "-INT");
    }
    child.wait().unwrap();
    let recorded = if sandbox.path("skillreg.lock").exists() { NAMES.len() } else { 0 };
    assert_eq!([".agents/skills", ".claude/skills"].map(inside), [recorded; 2]);
    sandbox.ok("install --set web");
    assert_eq!(installed(&sandbox), NAMES.join(" "));
}
