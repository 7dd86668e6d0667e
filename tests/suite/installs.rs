//! Installing, and the faults that installers are known for.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use axum::extract::Request;

use crate::support::sandbox::Sandbox;
use crate::support::served::mock;
use crate::support::{assert_has, assert_lacks};

const NOTES: &str = ".agents/skills/notes";
const LOGO: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";

/// `notes` is served at rev-1, with a script, a picture and a file that rev-2 lacks.
fn published() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("src/notes", "First.");
    sandbox.write("src/notes/old.md", "One\r\nTwo\n");
    sandbox.write("src/notes/logo.png", LOGO);
    let script = sandbox.write("src/notes/scripts/run.sh", "echo hello\n");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.ok("publish src/notes --activate");
    sandbox
}

fn revise(sandbox: &Sandbox) {
    sandbox.skill("src/notes", "Second.");
    std::fs::remove_file(sandbox.path("src/notes/old.md")).unwrap();
    sandbox.ok("publish src/notes --activate");
}

fn installed() -> Sandbox {
    let sandbox = published();
    sandbox.ok("install notes");
    sandbox
}

fn text(sandbox: &Sandbox) -> String {
    sandbox.read(&format!("{NOTES}/SKILL.md"))
}

fn names(folder: &Path) -> Vec<String> {
    let mut all: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    all.sort();
    all
}

#[track_caller]
fn refused(sandbox: &Sandbox, line: &str, cause: &str) {
    let run = sandbox.run(line);
    assert_eq!(run.status, 1, "{run}");
    assert_has(run, cause);
}

#[test]
fn the_life_of_an_install() {
    let sandbox = published();
    let mut story = sandbox.transcript(&[
        "install notes skillreg-skill-authoring@rev-1 nothing",
        "install notes",
        "outdated",
    ]);
    assert_eq!(sandbox.read(".claude/skills/notes/SKILL.md"), text(&sandbox));
    assert_eq!(
        sandbox.path(".claude/skills/notes").read_link().unwrap(),
        Path::new("../..").join(NOTES)
    );
    revise(&sandbox);
    sandbox.ok("deprecate notes --reason 'Use memos'");
    story += &sandbox.transcript(&[
        "outdated",
        "upgrade",
        "uninstall skill-authoring",
        "disable notes",
        "outdated",
        "sync",
        "install notes",
    ]);
    story += &sandbox.read("skillreg.lock");
    assert_eq!(
        names(&sandbox.path(NOTES)),
        ["SKILL.md", "logo.png", "scripts"],
        "a file removed upstream is gone"
    );
    sandbox.ok("uninstall private-notes");
    assert!(
        names(&sandbox.path(".agents/skills")).is_empty()
            && names(&sandbox.path(".claude/skills")).is_empty()
    );
    insta::with_settings!({ filters => [(r" in /.*: about [\d,]+ tokens.*", " in FOLDER: about N tokens")] }, { insta::assert_snapshot!(story) });
}

#[test]
fn sync_in_a_fresh_clone_restores_the_locked_bytes_and_modes() {
    let sandbox = installed();
    let lock = sandbox.read("skillreg.lock");
    revise(&sandbox);
    sandbox.write("clone/skillreg.lock", &lock);
    sandbox.write("clone/deep/er/file", "");
    let status =
        sandbox.command("sync").current_dir(sandbox.path("clone/deep/er")).output().unwrap().status;
    assert!(status.success());
    let folder = sandbox.path("clone/.claude/skills/notes");
    assert_has(std::fs::read_to_string(folder.join("SKILL.md")).unwrap(), "First.");
    assert_eq!(std::fs::read(folder.join("logo.png")).unwrap(), LOGO);
    assert_eq!(std::fs::read(folder.join("old.md")).unwrap(), b"One\r\nTwo\n");
    let is_executable =
        |file| folder.join(file).metadata().unwrap().permissions().mode() & 0o100 != 0;
    assert!(is_executable("scripts/run.sh") && !is_executable("SKILL.md"));
    assert_eq!(sandbox.read("clone/skillreg.lock"), lock);
}

#[test]
fn sync_follows_a_lockfile_that_has_moved_on() {
    let sandbox = installed();
    let old = sandbox.read("skillreg.lock");
    revise(&sandbox);
    sandbox.ok("upgrade");
    sandbox.write("skillreg.lock", old);
    sandbox.ok("sync");
    assert_has(text(&sandbox), "First.");
}

#[test]
fn sync_takes_any_source_with_the_same_content() {
    let sandbox = installed();
    sandbox.skill("other/notes", "Another.");
    sandbox.ok("publish other/notes --activate --registry ./mirror");
    std::fs::remove_dir_all(sandbox.path(".agents")).unwrap();
    refused(&sandbox, "sync --registry ./mirror", "content digest should be");
    sandbox.ok("publish src/notes --registry ./mirror");
    sandbox.ok("sync --registry ./mirror");
    assert_has(text(&sandbox), "First.");
}

#[test]
fn a_pin_stays_until_it_is_lifted() {
    let sandbox = published();
    sandbox.ok("install notes@rev-1");
    revise(&sandbox);
    assert_eq!(sandbox.json("upgrade")[0]["outcome"], "pinned");
    assert_has(text(&sandbox), "First.");
    assert_eq!(sandbox.json("install notes")[0]["outcome"], "replaced");
}

#[test]
fn local_edits_and_added_files_are_kept_unless_forced() {
    for file in ["SKILL.md", "mine.md", ".git/HEAD", "build/ignored"] {
        let sandbox = installed();
        revise(&sandbox);
        sandbox.write(".gitignore", "build\n");
        sandbox.write(&format!("{NOTES}/{file}"), "Mine.");
        for line in ["upgrade", "sync", "install notes", "uninstall notes"] {
            refused(&sandbox, line, &format!(".agents/skills/notes has local changes: {file} "));
        }
        assert_eq!(sandbox.read(&format!("{NOTES}/{file}")), "Mine.");
        assert_has(sandbox.read("skillreg.lock"), "rev-1");
        sandbox.ok("upgrade --force");
        assert_has(text(&sandbox), "Second.");
    }
}

#[test]
fn caches_line_ends_and_settings_are_not_edits() {
    let sandbox = installed();
    revise(&sandbox);
    std::fs::remove_dir_all(sandbox.home().join("installs")).unwrap();
    sandbox.write(&format!("{NOTES}/scripts/__pycache__/run.pyc"), "cache");
    sandbox.write(&format!("{NOTES}/.env"), "KEY=mine");
    sandbox.write(&format!("{NOTES}/SKILL.md"), text(&sandbox).replace('\n', "\r\n"));
    sandbox.write(&format!("{NOTES}/old.md"), "One\nTwo\n");
    sandbox.ok("upgrade");
    assert_eq!(sandbox.read(&format!("{NOTES}/.env")), "KEY=mine");
    refused(&sandbox, "uninstall notes", ".env is yours");
}

#[test]
fn a_failed_update_leaves_the_old_skill() {
    let sandbox = installed();
    let lock = sandbox.read("skillreg.lock");
    let unwritable = crate::support::archives::zip([
        ("SKILL.md", &*crate::support::skill_md("notes", "Second.")),
        (&"n".repeat(300), ""),
    ]);
    sandbox.write("notes.zip", unwritable);
    sandbox.ok("publish notes.zip --activate");
    assert_eq!(sandbox.run("upgrade").status, 3);
    assert_has(text(&sandbox), "First.");
    assert_eq!(
        (sandbox.read("skillreg.lock"), names(&sandbox.path(".agents/skills"))),
        (lock, vec!["notes".into()])
    );
}

#[test]
fn installing_onto_the_source_folder_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.skill(NOTES, "First.");
    sandbox.write(&format!("{NOTES}/node_modules/kept"), "");
    sandbox.ok(&format!("publish {NOTES} --activate"));
    assert_has(sandbox.run("install notes"), "stays out of the lockfile");
    refused(&sandbox, "uninstall notes", "there is no");
    sandbox.ok("install notes --force");
    assert_has(sandbox.run("uninstall notes"), "so it stays");
    assert!(sandbox.path(&format!("{NOTES}/node_modules/kept")).exists());
    assert_has(text(&sandbox), "First.");

    let sandbox = published();
    std::fs::create_dir_all(sandbox.path(".agents/skills")).unwrap();
    symlink(sandbox.path("src/notes"), sandbox.path(NOTES)).unwrap();
    refused(&sandbox, "install notes", "was not installed by skillreg");
    sandbox.ok("install notes --force");
    sandbox.ok("uninstall notes");
    assert_has(sandbox.read("src/notes/SKILL.md"), "First.");
}

#[test]
fn a_linked_skills_folder_works() {
    for (link, target) in [
        (".claude/skills", ".agents/skills"),
        (".agents/skills", ".claude/skills"),
        (".claude/skills", "a/b/c"),
        (".agents/skills", "a/b/c"),
    ] {
        let sandbox = published();
        std::fs::create_dir_all(sandbox.path(target)).unwrap();
        std::fs::create_dir_all(sandbox.path(link).parent().unwrap()).unwrap();
        symlink(sandbox.path(target), sandbox.path(link)).unwrap();
        sandbox.ok("install notes");
        revise(&sandbox);
        sandbox.ok("upgrade");
        assert_has(sandbox.read(".claude/skills/notes/SKILL.md") + &text(&sandbox), "Second.\n---");
        sandbox.ok("uninstall notes");
        assert!(names(&sandbox.path(".claude/skills")).is_empty(), "{link}");
    }
}

#[test]
fn a_namesake_from_elsewhere_is_not_replaced() {
    let sandbox = installed();
    sandbox.skill("other/notes", "Another.");
    sandbox.ok("publish other/notes --activate --registry ./other/registry");
    refused(&sandbox, "install notes --registry ./other/registry", "is installed already");
    sandbox.ok("install notes --registry ./other/registry --force");
    assert_has(sandbox.read("skillreg.lock"), "registry = \"./other/registry\"");
    sandbox.ok("sync");

    for folder in [NOTES, ".claude/skills/notes"] {
        let sandbox = published();
        sandbox.skill(folder, "Mine.");
        refused(&sandbox, "install notes", "was not installed by skillreg");
        assert_has(sandbox.read(&format!("{folder}/SKILL.md")), "Mine.");
    }
}

#[test]
fn a_renamed_skill_leaves_no_old_folder() {
    let sandbox = installed();
    sandbox.skill("src/memos", "Renamed.");
    sandbox.ok("publish src/memos --id notes --activate");
    sandbox.ok("upgrade");
    assert_eq!(names(&sandbox.path(".claude/skills")), ["memos"]);
    assert_lacks(sandbox.read("skillreg.lock"), "skills.notes");
}

#[test]
fn outdated_writes_nothing() {
    let sandbox = installed();
    revise(&sandbox);
    let lock = sandbox.read("skillreg.lock");
    std::fs::remove_dir_all(sandbox.path(".agents")).unwrap();
    assert_eq!(sandbox.json("outdated")[0]["latest"], "rev-2");
    assert!(!sandbox.path(".agents").exists() && sandbox.read("skillreg.lock") == lock);
}

#[test]
fn a_lockfile_is_not_trusted() {
    let mut sandbox = installed();
    // Should the guard fail, the request goes to a closed port of this machine.
    sandbox.set("SKILLREG_GOOGLE_TOKEN", "token");
    sandbox.set("HTTPS_PROXY", "http://127.0.0.1:1");
    let lock = sandbox.read("skillreg.lock");
    let with = |key: &str, value: &str| {
        let old = lock.lines().find(|line| line.starts_with(key)).unwrap();
        lock.replace(old, &format!("{key} = \"{value}\""))
    };
    let zeros = "0".repeat(64);
    for (altered, cause) in [
        (with("sha256", &zeros), "SHA-256 should be"),
        (with("content-digest", &zeros), "content digest should be"),
        (with("text-digest", &zeros), "text digest should be"),
        (with("registry", "./made/here"), "not a registry on this machine"),
        (with("registry", "postgres://127.0.0.1:1/skills"), "not a registry on this machine"),
        (with("registry", "agent-registry://theirs/global"), "nor a saved one"),
        (lock.replace("skills.notes", "skills.\"../../out\""), "is not a skill name"),
        (lock.replace("skills.notes", "skills.other"), "is named notes"),
        (lock.replace("version = 1", "version = 3"), "upgrade skillreg"),
    ] {
        let _ = std::fs::remove_dir_all(sandbox.path(NOTES));
        sandbox.write("skillreg.lock", &altered);
        refused(&sandbox, "sync", cause);
        assert!(
            names(&sandbox.path(".agents/skills")).is_empty() && !sandbox.path("made").exists()
        );
        assert_eq!(sandbox.read("skillreg.lock"), altered);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lockfile_holds_no_token_and_sends_none_to_a_new_host() {
    let mut sandbox = published();
    let token = sandbox.ok("token create dev --role viewer");
    let server = sandbox.serve("");
    sandbox.set("SKILLREG_TOKEN", token.trim());
    sandbox.ok(&format!("install notes --registry {}", server.url));
    let lock = sandbox.read("skillreg.lock");
    assert_lacks(&lock, token.trim());
    refused(&sandbox, "sync", "gets only the token of a saved remote");
    sandbox.ok(&format!("remote add team {} --token {token}", server.url));
    sandbox.ok("sync");

    let (seen, headers) = std::sync::mpsc::channel();
    let record = move |request: Request| async move {
        seen.send(format!("{:?}", request.headers().keys())).unwrap();
        axum::http::StatusCode::NOT_FOUND
    };
    sandbox.write(
        "skillreg.lock",
        lock.replace(&server.url, &mock(axum::Router::new().fallback(record)).await),
    );
    sandbox.ok("remote use team");
    for line in ["sync", "upgrade", "outdated"] {
        sandbox.run(line);
        assert_lacks(headers.try_recv().unwrap(), "authorization");
    }
}

#[test]
fn a_merge_conflict_is_settled_unless_it_is_about_one_skill() {
    let sandbox = published();
    let lock_of = |skill: &str| {
        let _ = std::fs::remove_file(sandbox.path("skillreg.lock"));
        sandbox.ok(&format!("install {skill} --force"));
        sandbox.read("skillreg.lock").split_once("\n[").map(|(_, rest)| format!("[{rest}")).unwrap()
    };
    let conflict = |ours: &str, theirs: &str| {
        let text = format!("version = 1\n<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n");
        sandbox.write("skillreg.lock", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    };
    let (notes, other) = (lock_of("notes"), lock_of("gcp-skill-registry"));
    conflict(&notes, &other);
    assert_eq!(sandbox.json("sync").as_array().unwrap().len(), 2);
    assert_lacks(sandbox.read("skillreg.lock"), "<<<");
    revise(&sandbox);
    conflict(&notes, &lock_of("notes"));
    refused(&sandbox, "sync", "has a merge conflict about notes");
}

#[test]
fn installs_for_the_user_or_for_one_agent() {
    let sandbox = published();
    sandbox.ok("install notes --global");
    assert!(
        sandbox.home().join(".claude/skills/notes/SKILL.md").exists()
            && sandbox.home().join(".agents/skillreg.lock").exists()
    );
    sandbox.ok("install notes --agent codex");
    sandbox.ok("sync");
    assert_eq!(names(&sandbox.path("")), [".agents", "skillreg.lock", "src"]);
}

#[test]
fn installs_at_once_all_reach_the_lockfile() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|n| _ = sandbox.skill(&format!("src/skill-{n}"), "Body."));
    sandbox.ok("publish src --activate");
    std::thread::scope(|scope| {
        let sandbox = &sandbox;
        (0..6).for_each(|n| {
            _ = scope.spawn(move || sandbox.ok(&format!("install skill-0 skill-{n}")))
        });
    });
    assert_eq!(sandbox.read("skillreg.lock").matches("[skills.").count(), 6);
}

#[test]
fn a_killed_install_leaves_the_old_skill_or_the_new() {
    let sandbox = Sandbox::new();
    for body in ["rev-1", "rev-2"] {
        sandbox.skill("src/notes", body);
        (0..200).for_each(|n| _ = sandbox.write(&format!("src/notes/{n}.md"), body));
        sandbox.ok("publish src/notes --activate");
    }
    sandbox.ok("install notes@rev-1");
    let staged = || {
        let folders = names(&sandbox.path(".agents/skills")).into_iter();
        folders.filter(|it| it != "notes").collect::<Vec<_>>()
    };
    let mut kills_in_a_write = 0;
    for step in 0..20 {
        let left_over = staged();
        let other = if text(&sandbox).contains("rev-1") { "rev-2" } else { "rev-1" };
        let mut command = sandbox.command(&format!("install notes@{other}"));
        let mut child = command
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let is_writing = || staged().iter().any(|it| !left_over.contains(it));
        while !is_writing() && child.try_wait().unwrap().is_none() {}
        std::thread::sleep(std::time::Duration::from_micros(step * step * 100));
        child.kill().and_then(|()| child.wait()).unwrap();
        kills_in_a_write += usize::from(is_writing());
        let has = text(&sandbox);
        (0..200).for_each(|n| assert_has(&has, sandbox.read(&format!("{NOTES}/{n}.md")).as_str()));
    }
    assert!(kills_in_a_write > 0);
    sandbox.ok("sync");
    assert_eq!(names(&sandbox.path(".agents/skills")), ["notes"]);
}

#[test]
fn sync_removes_what_the_lockfile_has_lost_unless_it_was_edited() {
    let sandbox = published();
    sandbox.ok("install gcp-skill-registry");
    let lock = sandbox.read("skillreg.lock");
    sandbox.ok("install notes private-notes skillreg-skill-authoring");
    sandbox.write(&format!("{NOTES}/mine.md"), "Mine.");
    sandbox.write("skillreg.lock", lock);
    sandbox.ok("sync");
    assert_eq!(names(&sandbox.path(".claude/skills")), ["gcp-skill-registry", "notes"]);
}

#[test]
fn the_project_is_the_repository_and_never_the_home_folder() {
    let mut sandbox = published();
    sandbox.set("HOME", sandbox.path("").canonicalize().unwrap());
    sandbox.ok("install notes");
    assert_eq!(sandbox.json("sync --global")[0]["outcome"], "unchanged");
    for file in ["plain/file", "repository/.git/HEAD", "repository/deep/file"] {
        sandbox.write(file, "");
    }
    for (folder, root) in [("plain", "plain"), ("repository/deep", "repository")] {
        sandbox.command("install notes").current_dir(sandbox.path(folder)).output().unwrap();
        assert!(sandbox.path(root).join(NOTES).exists(), "{folder}");
    }
}

#[test]
fn a_clone_cannot_lead_sync_out_of_the_project() {
    let sandbox = installed();
    std::fs::remove_file(sandbox.path(".claude/skills/notes")).unwrap();
    sandbox.write(".claude/skills/notes", format!("../../{NOTES}"));
    sandbox.ok("sync");

    std::fs::remove_dir_all(sandbox.path(".claude")).unwrap();
    std::fs::create_dir(sandbox.home().join(".claude")).unwrap();
    symlink(sandbox.home().join(".claude"), sandbox.path(".claude")).unwrap();
    for line in ["sync", "upgrade", "install notes", "uninstall notes"] {
        refused(&sandbox, line, "a link in the project leads to");
    }
    assert!(names(&sandbox.home().join(".claude")).is_empty());

    std::fs::create_dir(sandbox.path("registry")).unwrap();
    symlink(sandbox.write("other.db", ""), sandbox.path("registry/registry.db")).unwrap();
    sandbox.write("skillreg.lock", sandbox.read("skillreg.lock").replace("embedded", "./registry"));
    assert_has(sandbox.ok("outdated"), "not a registry on this machine");
    assert_eq!(sandbox.read("other.db"), "");
}

const OWN: [&str; 4] =
    [".env", "scripts/.env.local", "scripts/node_modules/a/index.js", ".venv/pyvenv.cfg"];

fn add_own(sandbox: &Sandbox, folder: &str) {
    OWN.iter().for_each(|file| _ = sandbox.write(&format!("{folder}/{file}"), "Mine."));
    symlink("pyvenv.cfg", sandbox.path(&format!("{folder}/.venv/link"))).unwrap();
}

#[track_caller]
fn assert_has_own(folder: &Path) {
    for file in OWN.iter().chain(&[".venv/link"]) {
        assert_eq!(
            std::fs::read_to_string(folder.join(file)).ok().as_deref(),
            Some("Mine."),
            "{file}"
        );
    }
}

#[test]
fn what_the_user_added_moves_over_also_across_a_rename() {
    let sandbox = installed();
    add_own(&sandbox, NOTES);
    revise(&sandbox);
    sandbox.ok("upgrade");
    assert_has_own(&sandbox.path(NOTES));

    let before = sandbox.read("skillreg.lock");
    sandbox.skill("src/memos", "Renamed.");
    sandbox.ok("publish src/memos --id notes --activate");
    sandbox.write(&format!("{NOTES}/mine.md"), "Mine.");
    refused(&sandbox, "upgrade", "has local changes");
    assert_eq!(names(&sandbox.path(".agents/skills")), ["notes"]);
    std::fs::remove_file(sandbox.path(&format!("{NOTES}/mine.md"))).unwrap();
    for (line, name) in [("upgrade", "memos"), ("sync", "notes")] {
        sandbox.ok(line);
        [".agents/skills", ".claude/skills"]
            .iter()
            .for_each(|it| assert_eq!(names(&sandbox.path(it)), [name]));
        assert_has_own(&sandbox.path(".agents/skills").join(name));
        sandbox.write("skillreg.lock", &before);
    }
}

#[test]
fn force_sets_the_users_files_aside() {
    for line in ["upgrade --force", "uninstall notes --force"] {
        let sandbox = installed();
        add_own(&sandbox, NOTES);
        sandbox.write(&format!("{NOTES}/old.md"), "Edited.");
        revise(&sandbox);
        let note = sandbox.json(line)[0]["notes"][0].clone();
        let kept = Path::new(note.as_str().unwrap().split_once("is kept in ").unwrap().1);
        assert_has_own(kept);
        assert_eq!(std::fs::read(kept.join("old.md")).unwrap(), b"Edited.");
    }
}

#[test]
fn a_change_whose_lockfile_cannot_be_written_is_undone() {
    let sandbox = published();
    sandbox.ok("install notes gcp-skill-registry skillreg-skill-authoring");
    revise(&sandbox);
    let lock = sandbox.read("skillreg.lock");
    // The skill's files fit into this limit, and the lockfile does not.
    let limited = |line: &str| {
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, crate::support::sandbox::PROGRAM]).current_dir(sandbox.path(""));
        crate::support::sandbox::Run::from(
            shell.env_clear().envs(sandbox.environment()).output().unwrap(),
        )
    };
    for line in ["upgrade notes", "uninstall notes"] {
        assert_has(limited(line), "could not write");
        assert_has(sandbox.read(".claude/skills/notes/SKILL.md"), "First.");
        assert_eq!(
            (sandbox.read("skillreg.lock"), names(&sandbox.path(".agents/skills")).len()),
            (lock.clone(), 3)
        );
    }
}

#[test]
fn a_clone_that_has_the_folders_can_uninstall_them() {
    let sandbox = installed();
    std::fs::remove_dir_all(sandbox.home().join("installs")).unwrap();
    sandbox.ok("sync");
    sandbox.ok("uninstall notes");
    assert!(names(&sandbox.path(".agents/skills")).is_empty());
}

#[test]
fn no_link_leads_into_the_users_dotfiles_or_to_a_new_file_elsewhere() {
    for (link, target) in
        [(".claude", "../home/dotfiles/claude"), ("skillreg.lock", "../home/new.txt")]
    {
        let sandbox = published();
        sandbox.write("../home/dotfiles/claude/settings.json", "");
        symlink("dotfiles/claude", sandbox.home().join(".claude")).unwrap();
        symlink(target, sandbox.path(link)).unwrap();
        refused(&sandbox, "install notes", "a link in the project leads to");
    }
}

#[test]
fn the_workspace_syncs_the_project_whatever_is_selected_and_lists_moved_agent_folders() {
    let mut sandbox = installed();
    sandbox.ok("install gcp-skill-registry --global");
    sandbox.skill("../codex/skills/elsewhere", "Body.");
    sandbox.set("CODEX_HOME", sandbox.home().with_file_name("codex"));
    std::fs::remove_dir_all(sandbox.path(".agents")).unwrap();
    let mut terminal = crate::terminal::Terminal::start(&sandbox, ".", "");
    terminal
        .shows("codex/skills")
        .shows("elsewhere")
        .shows("~/.agents/skills")
        .shows("gcp-skill-registry")
        .press("GS")
        .shows("1 installed");
    assert_has(text(&sandbox), "First.");
    terminal.press("Y").shows("1 unchanged");
}
