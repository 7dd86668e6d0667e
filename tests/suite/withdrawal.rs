//! What a withdrawal does on the machines that have the revision.

use crate::support::sandbox::Sandbox;
use crate::support::{assert_has, assert_lacks};

const FILE: &str = ".agents/skills/notes/SKILL.md";

/// rev-1 is good, and rev-2, which is installed as `reference`, is bad.
fn installed(reference: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for body in ["Good.", "Bad."] {
        sandbox.skill("src/notes", body);
        sandbox.ok("publish src/notes --activate");
    }
    sandbox.ok(&format!("install {reference}"));
    sandbox
}

fn is_gone(sandbox: &Sandbox) -> bool {
    [".agents/skills/notes", ".claude/skills/notes"]
        .iter()
        .all(|it| sandbox.path(it).symlink_metadata().is_err())
}

fn set_aside(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let folders = sandbox.home().join("set-aside").read_dir().into_iter().flatten();
    folders
        .map(|it| std::fs::read_to_string(it.unwrap().path().join("notes").join(file)).unwrap())
        .collect()
}

#[test]
fn sync_takes_it_out_and_puts_it_back_once_it_is_approved_again() {
    let sandbox = installed("notes");
    let lock = sandbox.read("skillreg.lock");
    sandbox.ok("outdated --check");
    sandbox.ok("rollback notes --withdraw --reason 'It deletes files'");
    insta::assert_snapshot!(
        sandbox
            .transcript(&["outdated --check", "sync"])
            .replace(&*sandbox.path("").to_string_lossy(), "")
    );
    assert!(is_gone(&sandbox) && set_aside(&sandbox, "SKILL.md").is_empty());
    assert_eq!(sandbox.read("skillreg.lock"), lock);
    sandbox.ok("outdated");
    sandbox.ok("review approve notes@rev-2");
    sandbox.ok("sync");
    assert_has(sandbox.read(FILE), "Bad.");
}

#[test]
fn edits_and_settings_are_kept_aside_and_keep_nothing_installed() {
    for (reference, line, falls_back) in
        [("notes", "sync", false), ("notes@rev-2", "upgrade", false), ("notes", "upgrade", true)]
    {
        let sandbox = installed(reference);
        sandbox.write(FILE, sandbox.read(FILE) + "Mine.");
        sandbox.write(".agents/skills/notes/.env", "KEY=1");
        sandbox.ok("withdraw notes@rev-2 --reason Wrong");
        let run = sandbox.run(line);
        assert_eq!((run.status, is_gone(&sandbox)), (i32::from(!falls_back), !falls_back), "{run}");
        assert_has(run, ": Wrong");
        assert_has(&set_aside(&sandbox, "SKILL.md")[0], "Mine.");
        assert_eq!(set_aside(&sandbox, ".env"), ["KEY=1"]);
        if falls_back {
            assert_has(sandbox.read(FILE), "Good.");
        }
    }
}

#[test]
fn a_pulled_lockfile_replaces_an_edited_copy_of_what_was_withdrawn() {
    let sandbox = installed("notes@rev-1");
    let pulled = sandbox.read("skillreg.lock");
    sandbox.ok("install notes");
    sandbox.write(FILE, sandbox.read(FILE) + "Mine.");
    sandbox.write("skillreg.lock", pulled);
    assert_has(sandbox.run("sync"), "local changes");
    sandbox.ok("withdraw notes@rev-2 --reason Wrong");
    sandbox.ok("sync");
    assert_has(sandbox.read(FILE), "Good.");
}

#[test]
fn it_is_heard_of_after_a_purge_and_by_the_public() {
    let sandbox = installed("notes");
    let server = sandbox.serve("--public-read --log off");
    let sync = format!("sync --registry {}", server.url);
    sandbox.ok(&format!("install notes --force --registry {}", server.url));
    for revision in ["rev-1", "rev-2"] {
        sandbox.ok(&format!("withdraw notes@{revision} --reason Leaked"));
    }
    sandbox.ok("delete notes --purge --yes");
    assert_has(sandbox.run("outdated --check"), "was withdrawn: Leaked");
    let run = sandbox.run(&sync);
    assert!(is_gone(&sandbox), "{run}");
    assert_lacks(run, " by ");
}

#[test]
fn what_is_merely_not_served_stays_and_fails_the_check() {
    for line in ["disable notes", "delete notes@rev-1 --yes", "delete notes --yes"] {
        let sandbox = installed("notes@rev-1");
        sandbox.ok(line);
        assert_eq!(
            [sandbox.run("outdated --check").status, sandbox.run("sync").status],
            [1, 1],
            "{line}"
        );
        assert_has(sandbox.read(FILE), "Good.");
        sandbox.ok("undo notes --yes");
        sandbox.ok("sync");
    }
}

#[test]
fn a_writer_who_installs_what_waits_is_told() {
    let sandbox = installed("notes");
    sandbox.skill("src/notes", "New.");
    sandbox.ok("publish src/notes");
    for line in ["install notes@rev-3", "sync", "download notes@rev-3 -o a.zip"] {
        let run = sandbox.run(line);
        assert_eq!(run.status, 0);
        assert_has(run, "rev-3 waits for review");
    }
}

#[test]
fn it_names_another_revision_with_the_same_content() {
    let sandbox = installed("notes");
    sandbox.skill("src/notes", "Good.");
    sandbox.ok("publish src/notes --activate");
    assert_has(sandbox.run("withdraw notes@rev-1 --reason Wrong"), "still released as rev-3");
    assert_lacks(sandbox.run("withdraw notes@rev-3 --reason Wrong"), "still released");
}
