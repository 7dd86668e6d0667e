//! The agents' own installers, run by the very lines that `show` prints. `.ci/run` gives them a
//! network that has only loopback.

use std::path::PathBuf;

use crate::clients::{command, installed};
use crate::marketplace::Shop;
use crate::support::assert_has;
use crate::support::sandbox::Run;

impl Shop {
    fn shell(&self, line: &str) -> Run {
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "run this in a namespace that has only loopback");
        let folders =
            ["node/bin", "skills/node_modules/.bin", "claude/node_modules/.bin"].map(installed);
        let path = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&path))).unwrap();
        let mut shell = command(&self.sandbox, "/bin/sh");
        shell
            .env("PATH", path)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("SKILLREG_TOKEN", &self.token);
        shell.args(["-c", line]).stdin(std::process::Stdio::null()).output().unwrap().into()
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let run = self.shell(line);
        assert_eq!(run.status, 0, "{line}\n{run}");
        run.stdout
    }

    /// `subject` is what `show` takes.
    fn lines(&self, subject: &str, client: &str) -> Vec<String> {
        let line = format!(
            "{} show {subject} --json --registry {}",
            crate::support::sandbox::PROGRAM,
            self.server.url
        );
        let shown = self.ok(&line);
        assert!(!shown.contains(&self.token));
        let shown: serde_json::Value = serde_json::from_str(&shown).unwrap();
        let recipe =
            shown["install"].as_array().unwrap().iter().find(|it| it["client"] == client).unwrap();
        serde_json::from_value(recipe["lines"].clone()).unwrap()
    }

    fn install(&self, subject: &str, client: &str) {
        self.lines(subject, client).iter().for_each(|line| _ = self.ok(line));
    }

    fn plugin_folder(&self, id: &str) -> Option<PathBuf> {
        let all: Vec<serde_json::Value> =
            serde_json::from_str(&self.ok("claude plugin list --json")).unwrap();
        Some(all.iter().find(|it| it["id"] == id)?["installPath"].as_str()?.into())
    }

    /// `skill` gives the installed folder of `notes`, after it has updated that.
    fn assert_follows(&self, skill: impl Fn() -> PathBuf) {
        let text = || std::fs::read_to_string(skill().join("SKILL.md")).unwrap();
        self.assert_whole(&skill());
        self.revise("Second.", "--activate");
        assert_has(text(), "Second.");
        self.sandbox.ok("rollback notes");
        assert_has(text(), "First.");
    }
}

#[test]
#[ignore = "needs outside clients"]
fn claude_code_installs_a_set_and_a_skill_and_follows_them() {
    let shop = Shop::open();
    assert_ne!(
        shop.shell(&shop.lines("--set web", "Claude Code")[0]).status,
        0,
        "it takes a token"
    );
    shop.install("--set web", "git");
    for subject in ["--set web", "other"] {
        shop.install(subject, "Claude Code");
    }
    let (set, skill) = ("set-web@skillreg-sets-web", "other@skillreg-skills-private-other");
    shop.ok(&format!(
        "claude plugin validate {}",
        shop.sandbox.home().join(".claude/plugins/marketplaces/skillreg-sets-web").display()
    ));
    shop.assert_follows(|| {
        shop.ok(&format!("claude plugin marketplace update && claude plugin update {set}"));
        shop.plugin_folder(set).unwrap().join("dist/notes")
    });
    assert_has(shop.ok(&format!("claude plugin details {set}")), "Skills (2)");
    assert!(shop.plugin_folder(skill).unwrap().join("skills/other/SKILL.md").exists());
    shop.sandbox.ok("delete other --yes");
    shop.ok("claude plugin marketplace update");
    assert_has(shop.ok("claude plugin list"), "Plugin other not found");
}

#[test]
#[ignore = "needs outside clients"]
fn the_skills_cli_installs_a_set_and_follows_it() {
    let shop = Shop::open();
    shop.install("--set web", "git");
    let line = shop.lines("--set web", "skills").concat();
    shop.ok(&format!("{} -y -a claude-code codex", line.strip_prefix("npx ").unwrap()));
    assert_eq!(shop.sandbox.path(".agents/skills").read_dir().unwrap().count(), 2);
    assert!(!shop.sandbox.read("skills-lock.json").contains(&shop.token));
    shop.assert_follows(|| {
        shop.ok("skills update -y");
        shop.sandbox.path(".claude/skills/notes")
    });
}
