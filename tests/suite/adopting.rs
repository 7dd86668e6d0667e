//! Taking over the skills that are in the agents' folders already.

use std::path::Path;

use serde_json::json;

use crate::support::sandbox::Sandbox;
use crate::support::{assert_has, assert_lacks, skill_md};

const FILE: &str = ".agents/skills/notes/SKILL.md";

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    std::fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, sandbox.path(path)).unwrap();
}

/// Every file and link below the sandbox's folder.
fn tree(sandbox: &Sandbox) -> Vec<String> {
    fn walk(folder: &Path, root: &Path, all: &mut Vec<String>) {
        for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
            let shown = path.strip_prefix(root).unwrap().display();
            match path.read_link() {
                Ok(target) => all.push(format!("{shown} -> {}", target.display())),
                Err(_) if path.is_dir() => walk(&path, root, all),
                Err(_) => all.push(shown.to_string()),
            }
        }
    }
    let mut all = Vec::new();
    walk(&sandbox.path(""), &sandbox.path(""), &mut all);
    all.sort();
    all
}

fn set_aside(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let folders = sandbox.home().join("set-aside").read_dir().into_iter().flatten();
    folders.map(|it| std::fs::read_to_string(it.unwrap().path().join(file)).unwrap()).collect()
}

#[test]
fn equal_copies_become_one_managed_skill() {
    let sandbox = Sandbox::new();
    for agent in [".claude", ".codex", ".cursor"] {
        sandbox.skill(&format!("{agent}/skills/notes"), "One.");
    }
    sandbox.write(".codex/skills/notes/.env", "KEY=1");
    for agent in [".claude", ".cursor"] {
        std::fs::create_dir_all(sandbox.path(&format!("{agent}/skills/notes/out/logs"))).unwrap();
    }
    link(&sandbox, ".gemini/skills/notes", "../../.codex/skills/notes");
    sandbox.skill(".github/skills/memos", "Two.");
    let before = tree(&sandbox);
    assert_has(sandbox.ok("adopt --dry-run"), "to adopt  notes  a new skill");
    assert_eq!((tree(&sandbox), sandbox.json("list --publisher private")), (before, json!([])));

    sandbox.ok("adopt");
    let expected = [
        ".agents/skills/memos/SKILL.md",
        ".agents/skills/notes/.env",
        FILE,
        ".claude/skills/notes -> ../../.agents/skills/notes",
        "skillreg.lock",
    ];
    assert_eq!(tree(&sandbox), expected);
    let inside = sandbox.path(".agents/skills/notes/out").read_dir().unwrap();
    assert_eq!(inside.map(|it| it.unwrap().file_name()).collect::<Vec<_>>(), ["logs"]);
    assert_eq!(set_aside(&sandbox, ""), [""; 0]);
    assert_has(sandbox.run("adopt"), "no skill to adopt");
    sandbox.ok("outdated --check");
    std::fs::remove_dir_all(sandbox.path(".agents/skills/memos")).unwrap();
    sandbox.ok("sync");
    assert_eq!(tree(&sandbox), expected);
}

#[test]
fn copies_that_differ_are_left_until_one_is_chosen() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/notes", "Old words.");
    sandbox.skill(".claude/skills/notes", "New words.");
    sandbox.skill(".claude/skills/memos", "Fine.");
    let text = sandbox.transcript(&["adopt", "adopt notes", "adopt ntoes"]);
    insta::assert_snapshot!(
        text.replace(sandbox.path("").to_str().unwrap().trim_end_matches('/'), "ROOT")
    );
    assert_eq!(sandbox.run("show notes").status, 1);

    sandbox.ok("adopt .claude/skills/notes");
    assert_has(sandbox.read(FILE), "New words.");
    assert!(sandbox.path(".claude/skills/notes").is_symlink());
    assert_has(&set_aside(&sandbox, "notes/SKILL.md")[0], "Old words.");
}

#[test]
fn it_never_moves_a_default_or_revives_what_was_taken_back() {
    let sandbox = Sandbox::new();
    for body in ["One.", "Two.", "Three."] {
        sandbox.skill("src/notes", body);
        sandbox.ok("publish src/notes --activate");
    }
    sandbox.ok("withdraw notes@rev-2 --reason Wrong");
    let adopt = |body: &str, line: &str| {
        sandbox.run("uninstall notes --force");
        sandbox.skill(".cursor/skills/notes", body);
        sandbox.json(line)[0].clone()
    };
    assert_eq!(adopt("One.", "adopt")["revision"], "rev-1");
    assert_has(sandbox.ok("outdated"), "rev-3");
    assert_has(&adopt("Two.", "adopt")["error"], "withdrawn");
    assert_has(&adopt("Mine.", "adopt")["error"], "other content");
    let chosen = adopt("Mine.", "adopt .cursor/skills/notes");
    assert_eq!(
        [&chosen["revision"], &chosen["pinned"], &chosen["waiting"]],
        [&json!("rev-4"), &json!(true), &json!(true)]
    );
    sandbox.ok("upgrade");
    assert_has(sandbox.read(FILE), "Mine.");
    assert_eq!(sandbox.json("show notes")["defaultRevision"], "rev-3");
}

#[test]
fn a_copy_of_an_installed_skill_is_merged_into_it() {
    let sandbox = Sandbox::new();
    sandbox.skill(".claude/skills/notes", "One.");
    sandbox.ok("publish .claude/skills/notes --activate");
    sandbox.ok("install notes --agent codex");
    sandbox.skill(".gemini/skills/notes", "Other.");
    assert_has(sandbox.run("adopt"), "its copies differ");
    sandbox.skill(".gemini/skills/notes", "One.");
    sandbox.ok("adopt");
    assert_eq!(
        tree(&sandbox),
        [FILE, ".claude/skills/notes -> ../../.agents/skills/notes", "skillreg.lock"]
    );
    assert_has(sandbox.read("skillreg.lock"), "claude-code = true");
}

#[test]
fn what_could_not_come_back_whole_stays_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/broken/SKILL.md", "No front matter.");
    sandbox
        .skill(".claude/skills/leaky", &format!("ghp_{}", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY2zC4"));
    sandbox.skill(".claude/skills/cloned", "One.");
    sandbox.write(".claude/skills/cloned/.git/HEAD", "ref: refs/heads/main");
    sandbox.skill(".claude/skills/stateful", "One.");
    sandbox.write(".claude/skills/stateful/.gitignore", "state.json");
    sandbox.write(".claude/skills/stateful/state.json", "{}");
    sandbox.skill("src/linked", "One.");
    link(&sandbox, ".claude/skills/linked", "../../src/linked");
    // A project must not lead it to the user's own skills.
    sandbox.skill("../home/.codex/skills/personal", "One.");
    link(&sandbox, ".codex", "../home/.codex");
    sandbox.skill("common/tracked", "One.");
    link(&sandbox, ".cursor/skills", "../common");
    sandbox.skill(".claude/skills/keyed", "One.");
    sandbox.write(".claude/skills/keyed/credentials.json", "{}");
    sandbox.skill(".claude/skills/configured", "One.");
    link(&sandbox, ".claude/skills/configured/.env", "../../.env");
    sandbox.skill(".gemini/skills/hidden", "One.");
    sandbox.skill(".claude/skills/secretive", "One.");
    sandbox.write(".claude/skills/secretive/.env", "KEY=1");
    sandbox.write(".git/info/exclude", ".gemini/\n.claude/skills/secretive/.env\n");
    let before = tree(&sandbox);
    let run = sandbox.run("adopt");
    assert_eq!((run.status, tree(&sandbox)), (1, before));
    for reason in [
        "takes --global",
        "it leads to",
        "credentials.json, which",
        "not survive a move",
        "ignore .agents/skills/hidden too",
        "secretive/.env too",
    ] {
        assert_has(&run, reason);
    }
    ["git clone", "leave out state.json", "a link to", "(secret)"]
        .iter()
        .for_each(|it| assert_has(&run, it));
    assert_eq!(sandbox.json("list --publisher private"), json!([]));
}

#[test]
fn no_link_makes_the_users_skills_a_projects() {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.skill(".claude/skills/diary", "One.");
    link(&sandbox, "../home/.claude", "../work/.claude");
    assert_has(sandbox.run("adopt"), "takes --global");
    assert_has(sandbox.run("adopt --global"), "it leads to");
    assert!(!folder.is_symlink());

    link(&sandbox, "../linked-home", "work");
    sandbox.set("HOME", sandbox.path("../linked-home"));
    let server = sandbox.serve("--log off --registry ../team");
    let token = sandbox.ok("token create me --role user --registry ../team");
    sandbox.set("SKILLREG_TOKEN", token.trim());
    assert_has(sandbox.run(&format!("adopt --registry {}", server.url)), "from your home folder");
}

#[test]
fn an_adopted_skill_stays_private_linked_and_safe_from_removal() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let folder = sandbox.skill(".cursor/skills/notes", "One.");
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o700)).unwrap();
    link(&sandbox, ".agents/skills/notes", "../../.cursor/skills/notes");
    link(&sandbox, ".claude/skills/notes", "../../.agents/skills/notes");
    sandbox.ok("adopt");
    assert_eq!(
        sandbox.path(".claude/skills/notes").metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );

    sandbox.skill(".cursor/skills/.skillreg-killed/spot", "Left.");
    sandbox.ok("adopt");
    assert!(!sandbox.path(".cursor/skills/.skillreg-killed").exists());
    sandbox.ok("uninstall notes");
    assert_has(&set_aside(&sandbox, "notes/SKILL.md")[0], "One.");
}

#[test]
fn withdrawn_content_is_not_adopted_by_another_road() {
    let sandbox = Sandbox::new();
    sandbox.skill(".cursor/skills/notes", "One.");
    [
        "publish .cursor/skills/notes --activate",
        "install notes",
        "withdraw notes@rev-1 --reason Leaks",
    ]
    .iter()
    .for_each(|it| _ = sandbox.ok(it));
    for line in ["show notes", "uninstall notes", "delete notes --yes"] {
        sandbox.ok(line);
        let left = &sandbox.json("adopt")[0];
        assert_eq!(left["outcome"], "left", "{line}");
        assert_has(&left["error"], "Leaks");
    }
}

#[test]
fn a_repaired_skill_has_its_original_set_aside() {
    let sandbox = Sandbox::new();
    let original = format!("\u{feff}{}", skill_md("notes", "One."));
    sandbox.write(".agents/skills/my-notes/skill.md", &original);
    sandbox.ok("adopt");
    assert_eq!(tree(&sandbox), [FILE, "skillreg.lock"]);
    assert_eq!(set_aside(&sandbox, "my-notes/skill.md"), [original]);
}

#[test]
fn personal_skills_go_to_a_server_only_once_agreed_and_wait_there() {
    let sandbox = Sandbox::new();
    let folder = sandbox.skill("../home/.claude/skills/notes", "One.");
    let tokens = ["user", "viewer"]
        .map(|it| sandbox.ok(&format!("token create {it} --role {it} --registry ./team")));
    let server = sandbox.serve("--log off --registry ./team");
    for (name, token) in ["team", "reader"].iter().zip(tokens) {
        sandbox.ok(&format!("remote add {name} {} --token {token}", server.url));
    }
    let run = sandbox.run("adopt --global --registry team");
    assert_eq!((run.status, sandbox.run("show notes --registry team").status), (2, 1));
    assert_has(run, "Others there can then read notes");
    assert_eq!(sandbox.run("adopt --global --yes --registry reader").status, 1);
    assert!(!folder.is_symlink(), "nothing is replaced before the registry has it");

    assert_has(sandbox.run("adopt --global --yes --registry team"), "waits for review");
    assert!(folder.is_symlink());
    assert_has(sandbox.ok("review list --registry team"), "notes@rev-1");
}

#[test]
fn origins_come_from_the_records_of_other_installers() {
    let sandbox = Sandbox::new();
    for name in ["by-skills", "by-url", "by-link", "by-apm", "by-hand"] {
        sandbox.skill(&format!(".agents/skills/{name}"), "One.");
    }
    let keys = "\nmetadata:\n  github-repo: https://github.com/acme/gh\n  github-ref: refs/tags/v1\n  github-path: s/x\n---";
    sandbox
        .write(".agents/skills/by-gh/SKILL.md", skill_md("by-gh", "One.").replace("\n---", keys));
    let lock = json!({ "version": 2, "skills": {
        "by-skills": { "source": "acme/skills", "sourceType": "github", "skillPath": "a/b/SKILL.md" },
        "by-url": { "source": "https://me:pw@example.com/a.git", "sourceType": "git", "ref": "next" },
        "by-link": { "source": "https://example.com/link/secret", "sourceType": "well-known" },
        "by-hand": 7,
    } });
    sandbox.write("skills-lock.json", lock.to_string());
    let apm = "dependencies:\n- repo_url: acme/apm\n  virtual_path: p\n  deployed_files: [.agents/skills/by-apm/SKILL.md]";
    sandbox.write("apm.lock.yaml", apm);
    let run = sandbox.run("adopt");
    assert_has(&run, "skillreg import https://github.com/acme/skills --skill by-skills");
    assert_lacks(&run, "pw@");
    for (name, expected) in [
        ("by-skills", json!(["https://github.com/acme/skills", null, "a/b"])),
        ("by-url", json!(["https://example.com/a.git", "next", ""])),
        ("by-gh", json!(["https://github.com/acme/gh", "v1", "s/x"])),
        ("by-apm", json!(["https://github.com/acme/apm", null, "p"])),
        ("by-link", json!([null, null, null])),
        ("by-hand", json!([null, null, null])),
    ] {
        let origin = &sandbox.json(&format!("revisions {name}"))[0]["origin"];
        assert_eq!(json!([origin["url"], origin["ref"], origin["path"]]), expected, "{name}");
    }
    assert_eq!(sandbox.read("skills-lock.json"), lock.to_string());
}

#[test]
#[ignore = "needs outside clients"]
fn what_the_skills_cli_installed_is_adopted_and_then_followed() {
    let sandbox = Sandbox::new();
    sandbox.skill("../upstream/skills/notes", "One.");
    let commit =
        || ["add .", "commit -m Change"].map(|it| sandbox.git(&format!("-C ../upstream {it}")));
    sandbox.git("init ../upstream");
    commit();
    let url = "https://git.example.com/acme/skills.git";
    std::fs::create_dir_all(sandbox.home()).unwrap();
    sandbox.git(&format!(
        "config --global url.file://{}.insteadOf {url}",
        sandbox.path("../upstream").display()
    ));
    for (of_skills, of_ours, record) in [
        (&[][..], "", "skills-lock.json"),
        (&["-g"], "--global", "../home/.agents/.skill-lock.json"),
    ] {
        crate::clients::skills(
            &sandbox,
            &[&["add", url, "-y", "-a", "claude-code", "codex"], of_skills].concat(),
        );
        let before = sandbox.read(record);
        let adopted = &sandbox.json(&format!("adopt {of_ours}"))[0];
        assert_eq!(
            [&adopted["revision"], &adopted["origin"]["url"], &adopted["origin"]["path"]],
            ["rev-1", url, "skills/notes"]
        );
        assert_eq!(sandbox.read(record), before);
    }
    assert_has(sandbox.ok(&format!("import {url} --skill notes")), "unchanged");
    sandbox.skill("../upstream/skills/notes", "Two.");
    commit();
    ["pull", "review approve notes@rev-2 --activate", "upgrade"]
        .iter()
        .for_each(|it| _ = sandbox.ok(it));
    assert_has(sandbox.read(".claude/skills/notes/SKILL.md"), "Two.");
}
