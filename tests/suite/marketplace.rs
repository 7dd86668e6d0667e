//! `marketplace.git`, with the real git.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::sandbox::{Run, Sandbox, Serving};
use crate::support::{assert_has, assert_lacks};

pub const PICTURE: [u8; 9] = [0x89, b'P', b'N', b'G', b'\r', b'\n', 0, 0xff, b'\n'];

/// `notes`, `memos` and `other` are served, and the first two are the set `web`.
pub struct Shop {
    pub sandbox: Sandbox,
    pub server: Serving,
    pub token: String,
}

impl Shop {
    pub fn open() -> Self {
        let sandbox = Sandbox::new();
        for name in ["notes", "memos", "other"] {
            sandbox.skill(&format!("../src/{name}"), "First.");
        }
        let script = sandbox.write("../src/notes/scripts/a \"b\" é.sh", "#!/bin/sh\r\ndone\n");
        std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
        sandbox.write("../src/notes/logo.png", PICTURE);
        sandbox.write("../src/notes/.gitattributes", "* text eol=crlf");
        sandbox.ok("publish ../src --activate");
        sandbox.ok("set add web notes memos");
        let token = sandbox.ok("token create reader --role viewer").trim().to_owned();
        Self { server: sandbox.serve("--log off"), sandbox, token }
    }

    pub fn revise(&self, body: &str, options: &str) {
        self.sandbox.skill("../src/notes", body);
        self.sandbox.ok(&format!("publish ../src/notes {options}"));
    }

    pub fn assert_whole(&self, folder: &std::path::Path) {
        let script = folder.join("scripts/a \"b\" é.sh");
        assert_eq!(std::fs::read(folder.join("logo.png")).unwrap(), PICTURE);
        assert_eq!(std::fs::read(&script).unwrap(), b"#!/bin/sh\r\ndone\n");
        assert_ne!(script.metadata().unwrap().permissions().mode() & 0o100, 0);
    }

    fn url(&self, shelf: &str) -> String {
        self.server.url.replace("://", &format!("://me:{}@", self.token))
            + shelf
            + "/marketplace.git"
    }

    fn git(&self, line: &str) -> Run {
        let mut git = std::process::Command::new("git");
        git.args(line.split(' '))
            .current_dir(self.sandbox.path(""))
            .env_clear()
            .envs(self.sandbox.environment());
        git.env("GIT_TERMINAL_PROMPT", "0").output().unwrap().into()
    }

    /// Each plugin of a new clone, with its version.
    fn clone_of(&self, shelf: &str) -> Vec<(String, String)> {
        let _ = std::fs::remove_dir_all(self.sandbox.path("clone"));
        self.sandbox
            .git(&format!("-c core.autocrlf=true clone --depth 1 {} clone", self.url(shelf)));
        let marketplace: Value =
            serde_json::from_str(&self.sandbox.read("clone/.claude-plugin/marketplace.json"))
                .unwrap();
        let plugins = marketplace["plugins"].as_array().unwrap().iter();
        plugins
            .map(|it| (it["name"].as_str().unwrap().into(), it["version"].as_str().unwrap().into()))
            .collect()
    }

    fn plugins(&self, shelf: &str) -> String {
        self.clone_of(shelf).into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
    }
}

#[test]
#[ignore = "needs git"]
fn each_shelf_has_its_plugins_and_files_arrive_whole() {
    let shop = Shop::open();
    for (shelf, expected) in [
        ("", "memos notes other gcp-skill-registry skill-authoring set-web"),
        ("/catalog/local/global/publishers/private", "memos notes other"),
        ("/skills/notes", "notes"),
        ("/skills/private-notes@rev-1", "notes"),
        ("/sets/web", "memos notes set-web"),
    ] {
        assert_eq!(shop.plugins(shelf), expected);
    }
    for plugin in ["notes/skills", "set-web/dist"] {
        shop.assert_whole(&shop.sandbox.path(&format!("clone/plugins/{plugin}/notes")));
    }
    shop.sandbox.git("-C clone fsck --strict");
    shop.sandbox.git(&format!("-c protocol.version=0 clone {} old", shop.url("/sets/web")));
    let link = shop.sandbox.ok("token create share --link");
    shop.sandbox.git(&format!(
        "clone {}/link/{}/sets/web/marketplace.git linked",
        shop.server.url,
        link.trim()
    ));

    assert_has(
        shop.git("-C clone push origin HEAD:refs/heads/mine"),
        "can only be cloned and fetched",
    );
    assert_has(
        shop.git(&format!("ls-remote {}/marketplace.git", shop.server.url)),
        "could not read Username",
    );
}

#[test]
#[ignore = "needs git"]
fn a_version_changes_only_with_content() {
    let shop = Shop::open();
    let first = shop.clone_of("/sets/web");
    shop.revise("Second.", "");
    for line in ["deprecate memos --reason Old", "update notes --description Mine", "disable other"]
    {
        shop.sandbox.ok(line);
    }
    assert_eq!(shop.clone_of("/sets/web"), first);
    assert_has(shop.sandbox.read("clone/.claude-plugin/marketplace.json"), "Old");
    shop.sandbox.ok("activate notes@rev-2");
    let second = shop.clone_of("/sets/web");
    assert_eq!(
        Vec::from_iter(first.iter().zip(&second).map(|(a, b)| a == b)),
        [true, false, false]
    );
    shop.revise("First.", "--activate");
    assert_eq!(shop.clone_of("/sets/web"), first);
}

#[test]
#[ignore = "needs git"]
fn what_is_taken_back_is_gone_on_the_next_request() {
    let mut shop = Shop::open();
    shop.revise("Harmful.", "--activate");
    shop.clone_of("");
    let objects =
        shop.sandbox.git("-C clone rev-parse HEAD HEAD:plugins/notes/skills/notes/SKILL.md");
    shop.sandbox.git("clone clone follower");
    shop.revise("Unreviewed.", "");
    shop.sandbox.ok("withdraw notes@rev-2 --reason Wrong");
    shop.sandbox.git("init empty");
    for object in objects.lines() {
        assert_ne!(shop.git(&format!("-C empty fetch {} {object}", shop.url(""))).status, 0);
    }
    shop.sandbox.git(&format!("-C follower fetch {} main", shop.url("")));
    assert_has(
        shop.sandbox.git("-C follower show FETCH_HEAD:plugins/notes/skills/notes/SKILL.md"),
        "First.",
    );
    assert_eq!(
        ["@rev-2", "@rev-3"].map(|it| shop.plugins(&format!("/skills/notes{it}"))),
        ["", ""]
    );

    shop.sandbox.ok("disable notes");
    assert_eq!([shop.plugins("/skills/notes"), shop.plugins("/sets/web")], ["", "memos set-web"]);
    assert_lacks(shop.sandbox.git("-C clone rev-list --objects --all"), "notes");
    for line in ["delete notes --yes", "set remove web memos"] {
        shop.sandbox.ok(line);
    }
    assert_eq!([shop.plugins("/skills/notes"), shop.plugins("/sets/web")], ["", ""]);
    shop.sandbox.ok("token revoke reader");
    assert_has(shop.git(&format!("ls-remote {}", shop.url("/sets/web"))), "Authentication failed");
    shop.server.stop();
    assert_eq!(shop.sandbox.json("usage other")[0]["token"], "reader@local");
}

#[test]
#[ignore = "needs git"]
fn no_skill_passes_for_a_set_or_spoils_the_clone() {
    let shop = Shop::open();
    shop.sandbox.skill("set-web", "An impostor.");
    shop.sandbox.skill("odd", "One.");
    shop.sandbox.write("odd/GIT~1/config", "");
    shop.sandbox.ok("publish set-web odd --activate");
    shop.sandbox.skill("notes", "A namesake.");
    shop.sandbox.ok("publish notes --id a-notes --activate");
    let files = [
        ("SKILL.md".into(), crate::support::skill_md("long", "One.").into()),
        ("文".repeat(90), "".into()),
    ];
    shop.sandbox.write("long.zip", skillreg::package::zip_of(files).unwrap());
    shop.sandbox.ok("publish long.zip --activate");
    assert_eq!(shop.plugins("").matches("set-web").count(), 1);
    assert!(!shop.sandbox.path("clone/plugins/set-web/skills").exists());
    assert_has(shop.sandbox.read("clone/plugins/set-web/dist/notes/SKILL.md"), "First.");
    assert_has(shop.sandbox.read("clone/plugins/odd/skills/odd/SKILL.md"), "One.");
}

#[test]
#[ignore = "needs git"]
fn a_marketplace_that_is_too_large_names_the_narrower_urls() {
    let shop = Shop::open();
    for number in 0..2100 {
        shop.sandbox.write(&format!("wide/references/{number}.txt"), "");
    }
    for number in 0..2 {
        shop.sandbox
            .write("wide/SKILL.md", crate::support::skill_md(&format!("wide-{number}"), "One."));
        let labels: String = (0..60).map(|set| format!(" --label set_s{set}=true")).collect();
        shop.sandbox.ok(&format!("publish wide --activate{labels}"));
    }
    assert_has(shop.git(&format!("clone {} all", shop.url(""))), "put /sets/NAME");
    assert_eq!(shop.plugins("/sets/web"), "memos notes set-web");
}
