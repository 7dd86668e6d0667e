//! A package holds what its author's git would.

use std::collections::BTreeSet;

use proptest::prelude::*;
use skillreg::package::Contents;

use crate::support::sandbox::Sandbox;
use crate::support::{assert_has, assert_lacks, seeded};

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init --quiet");
    sandbox.skill("notes", "Body.");
    sandbox
}

fn packed(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let archive = sandbox.command(&format!("pack {folder} -o -")).output().unwrap().stdout;
    Contents::open(archive.into()).unwrap().files.into_iter().map(|it| it.path).collect()
}

#[test]
#[ignore = "needs git"]
fn every_source_of_rules_counts_and_nothing_tracked_falls_out() {
    let sandbox = repository();
    for file in ["a.local", "b.mine", "c.png", "lib/kept.py", "lib/stray.py"] {
        sandbox.write(&format!("notes/{file}"), "");
    }
    sandbox.write(".gitignore", "lib/\n*.{png,jpg}\n");
    sandbox.write(".git/info/exclude", "*.local\n");
    sandbox.write("../home/.config/git/ignore", "*.mine\n");
    sandbox.git("add --force notes/lib/kept.py");
    assert_eq!(packed(&sandbox, "notes"), ["SKILL.md", "c.png", "lib/kept.py"]);
    assert_has(sandbox.ok("validate notes"), "`*.local` in .git/info/exclude");

    sandbox.write("../home/elsewhere", "*.png\n");
    sandbox.git("config --global core.excludesFile ~/elsewhere");
    assert_eq!(packed(&sandbox, "notes"), ["SKILL.md", "b.mine", "lib/kept.py"]);

    sandbox.write("notes/.env", "A=1");
    sandbox.git("add notes");
    assert_has(sandbox.run("validate notes --strict"), "tracked-left-out");
}

#[test]
#[ignore = "needs git"]
fn neither_a_stray_repository_nor_naming_a_skill_lifts_its_rules() {
    let sandbox = repository();
    sandbox.write(".gitignore", "*.csv\nprivate/\n");
    sandbox.git("init --quiet notes/lib");
    sandbox.write("notes/lib/pay.csv", "");
    assert_eq!(packed(&sandbox, "notes"), ["SKILL.md"]);

    sandbox.skill("private/beds", "Body.");
    sandbox.write("private/beds/.gitignore", "*\n!SKILL.md\n");
    sandbox.write("private/beds/pay.txt", "");
    assert_eq!(packed(&sandbox, "private/beds"), ["SKILL.md"]);
    assert_has(sandbox.run("pack notes -o notes/SKILL.md"), "is not an archive");

    sandbox.write(".git/config", "[broken");
    assert_has(sandbox.run("validate notes"), "git says: ");
}

#[test]
#[ignore = "needs git"]
fn without_modes_on_disk_the_index_has_them() {
    let sandbox = repository();
    sandbox.write("notes/run.sh", "true\n");
    sandbox.git("config core.fileMode false");
    sandbox.git("add --chmod=+x notes/run.sh");
    sandbox.ok("publish notes");
    assert_has(sandbox.ok("show notes"), "executable");
}

#[test]
#[ignore = "needs git"]
fn a_stand_in_is_an_error_that_names_the_cure() {
    let sandbox = repository();
    sandbox.write("notes/shared.md", "../docs/shared.md");
    let blob = sandbox.git("hash-object -w notes/shared.md");
    sandbox.git(&format!("update-index --add --cacheinfo 120000,{},notes/shared.md", blob.trim()));
    sandbox.git(&format!("update-index --add --cacheinfo 160000,{},notes/lib", blob.trim()));
    std::fs::create_dir(sandbox.path("notes/lib")).unwrap();
    let run = sandbox.run("validate notes");
    assert_eq!(run.status, 1);
    assert_has(&run, "a link to ../docs/shared.md");
    assert_has(&run, "git submodule update");

    let sandbox = repository();
    sandbox.write("notes/data/rows.csv", "1\n");
    sandbox.git("add .");
    sandbox.git("commit --quiet --message one");
    sandbox.git("sparse-checkout set --no-cone /notes/SKILL.md");
    assert_has(sandbox.run("validate notes"), "sparse checkout leaves it out");
}

#[test]
#[ignore = "needs git"]
fn an_origin_names_a_commit_only_if_that_has_the_content() {
    let sandbox = repository();
    let commit = || {
        sandbox.git("add --all");
        sandbox.git("commit --quiet --allow-empty --message one");
        sandbox.git("rev-parse HEAD").trim().to_owned()
    };
    let published = || {
        sandbox.ok("publish notes");
        let origin = sandbox.json("revisions notes")[0]["origin"].clone();
        assert_eq!(origin["path"], "notes");
        origin["commit"].as_str().map(str::to_owned)
    };
    sandbox.write("notes/old.md", "Old.");
    sandbox.skill("notes-too", "Body.");
    let head = commit();
    sandbox.skill("notes-too", "Edited.");
    sandbox.write("notes/.DS_Store", "");
    assert_eq!(published(), Some(head));

    let edits: [&dyn Fn(); 5] = [
        &|| _ = sandbox.skill("notes", "Edited."),
        &|| _ = sandbox.write("notes/untracked.md", "New."),
        &|| std::fs::remove_file(sandbox.path("notes/old.md")).unwrap(),
        &|| _ = (sandbox.write("notes/staged.md", "New."), sandbox.git("add notes")),
        &|| {
            sandbox.git("update-index --assume-unchanged notes/SKILL.md");
            sandbox.skill("notes", "Unseen by git.");
        },
    ];
    for edit in edits {
        edit();
        assert_eq!(published(), None);
        commit();
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn nothing_that_a_repository_configures_is_run() {
    let sandbox = repository();
    sandbox.write(".gitignore", "*.log\n");
    sandbox.write("notes/a.log", "");
    sandbox.write(".gitattributes", "*.md filter=one\n*.log filter=other\n");
    sandbox.git("add --force .");
    sandbox.git("commit --quiet --message one");
    sandbox.skill("notes", "Bodi.");
    sandbox.write("notes/a.log", "");
    let programs =
        ["core.fsmonitor", "core.pager", "pager.config", "pager.ls-files", "pager.status"];
    for key in programs.into_iter().chain(["filter.one.clean", "filter.other.process"]) {
        sandbox.git(&format!("config {key} 'touch {}; cat'", sandbox.path("ran").display()));
    }
    assert_eq!(packed(&sandbox, "notes"), ["SKILL.md", "a.log"]);
    sandbox.ok("publish notes");
    sandbox.write(".gitattributes", "*.md filter=a=b\n");
    sandbox.git(&format!("config filter.a=b.clean 'touch {}'", sandbox.path("ran").display()));
    sandbox.ok("publish notes");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn without_git_a_file_that_may_be_tracked_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", "");
    sandbox.skill("notes", "Body.");
    sandbox.write(".git/info/exclude", "*.log\n");
    sandbox.write("notes/a.log", "");
    assert_lacks(sandbox.ok("validate notes --strict"), "could not say");
    sandbox.write(".git/index", "");
    assert_has(sandbox.run("validate notes --strict"), "could not say whether it is tracked");
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    #[ignore = "needs git"]
    fn a_package_has_the_files_that_git_lists(
        rules in prop::collection::vec(r"(!?/?(notes/)?(\*\*/)?(a|b|\*|[ab]/x|\[ab\]|x\.\*|\{x,y\}|y)/? ?\n){1,3}", 3),
        files in prop::collection::btree_map("([ab]/){0,2}(x|y|x\\.c)", any::<bool>(), 1..7),
    ) {
        let sandbox = repository();
        for (file, rules) in [".gitignore", "notes/a/.gitignore", ".git/info/exclude"].iter().zip(rules) {
            sandbox.write(file, rules);
        }
        let mut tracked = "notes/SKILL.md".to_owned();
        for (file, is_tracked) in files {
            sandbox.write(&format!("notes/{file}"), "");
            tracked.extend(is_tracked.then(|| format!(" notes/{file}")));
        }
        sandbox.git(&format!("add --force {tracked}"));
        let listed = sandbox.git("-C notes ls-files --cached --others --exclude-standard");
        let listed: BTreeSet<&str> = listed.lines().collect();
        prop_assert_eq!(packed(&sandbox, "notes"), Vec::from_iter(listed));
    }
}
