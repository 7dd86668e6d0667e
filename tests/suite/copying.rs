//! What `copy` carries of the decisions, and what it leaves alone.

use serde_json::Value;

use crate::support::assert_has;
use crate::support::sandbox::Sandbox;

const COPY: &str = "copy --all --to ./mirror";

/// `notes` is served at rev-2, here and in the mirror.
fn mirrored() -> Sandbox {
    let sandbox = Sandbox::new();
    publish(&sandbox, "One.", "--activate");
    publish(&sandbox, "Two.", "--activate");
    sandbox.ok(COPY);
    sandbox
}

fn publish(sandbox: &Sandbox, body: &str, options: &str) {
    sandbox.skill("notes", body);
    sandbox.ok(&format!("publish notes {options}"));
}

fn standing(sandbox: &Sandbox, registry: &str) -> String {
    let skill = sandbox.json(&format!("show notes --registry {registry}"));
    let revisions = sandbox.json(&format!("revisions notes --registry {registry}"));
    let word = |it: &Value| match it["rolledBack"] == true {
        true => "rolled-back".to_owned(),
        false => it["release"].as_str().unwrap().to_owned(),
    };
    let releases: Vec<_> = revisions.as_array().unwrap().iter().map(word).collect();
    format!("{} {} {}", skill["state"], skill["defaultRevision"], releases.join(" "))
        .replace('"', "")
}

#[test]
fn a_mirror_follows_every_decision_as_a_dry_run_says() {
    let sandbox = mirrored();
    for body in ["Three.", "Four."] {
        publish(&sandbox, body, "");
    }
    for line in [
        "show notes",
        "review reject notes@rev-3 --reason No",
        "review approve notes@rev-4 --activate",
        "rollback notes",
        "withdraw notes@rev-2 --reason Wrong",
        "review approve notes@rev-2 --activate",
        "disable notes",
        "activate notes@rev-4",
    ] {
        sandbox.ok(line);
        let before = standing(&sandbox, "./mirror");
        let foretold = sandbox.ok(&format!("{COPY} --dry-run"));
        assert_eq!(standing(&sandbox, "./mirror"), before);
        assert_eq!(sandbox.ok(COPY), foretold, "{line}");
        assert_eq!(standing(&sandbox, "./mirror"), standing(&sandbox, "embedded"), "{line}");
        assert_has(sandbox.ok(COPY), "unchanged");
    }
    sandbox.ok("withdraw notes@rev-4 --reason Wrong");
    assert_eq!(sandbox.ok("copy --all --to ./new --dry-run"), sandbox.ok("copy --all --to ./new"));
    assert_eq!(standing(&sandbox, "./new"), standing(&sandbox, "embedded"));
    assert_eq!(sandbox.json("revisions notes --registry ./new")[0]["reason"], "Wrong");
}

#[test]
fn what_the_mirror_took_out_of_service_stays_out() {
    for (line, expected) in [
        ("disable notes", "DISABLED rev-3 released released released"),
        ("rollback notes", "ACTIVE rev-1 waiting rolled-back released"),
        ("withdraw notes@rev-2 --reason Wrong", "ACTIVE rev-1 waiting withdrawn released"),
        ("delete notes@rev-2 --yes", "DISABLED null waiting waiting released"),
        ("delete notes --yes", "DISABLED rev-1 waiting waiting waiting"),
    ] {
        let sandbox = mirrored();
        sandbox.ok(&format!("{line} --registry ./mirror"));
        assert_has(sandbox.run(COPY), "stays out of service there");
        // The same content, under another ID.
        publish(&sandbox, "One.", "");
        sandbox.ok("delete notes@rev-3 --purge --yes");
        sandbox.skill("notes", "Two.");
        sandbox.ok("delete notes@rev-2 --purge --yes");
        sandbox.ok("publish notes --revision again");
        sandbox.ok("review approve notes@again --activate");
        sandbox.ok(COPY);
        assert_eq!(standing(&sandbox, "./mirror"), expected.replace("rev-3", "again"), "{line}");
    }
}

#[test]
fn a_disable_and_a_withdrawal_get_past_a_conflict() {
    let sandbox = mirrored();
    publish(&sandbox, "Theirs.", "--registry ./mirror");
    publish(&sandbox, "Ours.", "");
    sandbox.ok("withdraw notes@rev-1 --reason Wrong");
    sandbox.ok("disable notes");
    assert_has(sandbox.run(COPY), "only its disable or its withdrawals were carried");
    assert_eq!(standing(&sandbox, "./mirror"), "DISABLED rev-2 waiting released withdrawn");
}

#[test]
fn a_skill_that_was_never_served_here_stops_nothing_there() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "One.", "");
    sandbox.ok(COPY);
    sandbox.ok("activate notes --registry ./mirror");
    assert_has(sandbox.ok(COPY), "unchanged");
}

#[test]
fn it_asks_before_it_decommissions_and_disables_meanwhile() {
    let sandbox = mirrored();
    sandbox.ok("deprecate notes --reason Old");
    sandbox.ok("decommission notes --yes");
    assert_eq!(sandbox.run(COPY).status, 2);
    assert_has(standing(&sandbox, "./mirror"), "DISABLED");
    sandbox.ok(&format!("{COPY} --yes"));
    assert_has(standing(&sandbox, "./mirror"), "DECOMMISSIONED");
    sandbox.ok("copy --all --to ./new");
    assert!(!sandbox.ok("history notes --registry ./new").contains("DEPRECATED"));
}

#[test]
fn a_skill_that_is_named_comes_back_from_a_backup_and_lockfiles_work_again() {
    let sandbox = mirrored();
    sandbox.ok("install notes");
    sandbox.ok("delete notes --purge --yes");
    sandbox.ok("copy notes --registry ./mirror --to embedded");
    assert_eq!(standing(&sandbox, "embedded"), "ACTIVE rev-2 released released");
    sandbox.ok("sync");
    assert_has(sandbox.ok("admin verify"), "0 faults");
}

#[test]
fn a_copy_releases_nothing_where_review_is_required() {
    let sandbox = mirrored();
    let token = sandbox.ok("token create ci --role user --registry ./team");
    sandbox.ok("review require on --registry ./team");
    let server = sandbox.serve("--log off --registry ./team");
    sandbox.ok(&format!("remote add team {} --token {token}", server.url));
    assert_has(sandbox.run("copy notes --to team --dry-run"), "requires review");
    assert_has(sandbox.run("copy notes --to team"), "requires review");
    assert_eq!(standing(&sandbox, "team"), "DISABLED rev-1 waiting waiting");
}

#[test]
fn a_withdrawal_is_carried_after_its_revision_was_erased() {
    let sandbox = mirrored();
    sandbox.ok("withdraw notes@rev-2 --reason Leaked");
    sandbox.ok("delete notes@rev-2 --purge --yes");
    sandbox.ok(COPY);
    assert_eq!(standing(&sandbox, "./mirror"), "ACTIVE rev-1 withdrawn released");
    assert_has(sandbox.run("install notes@rev-2 --registry ./mirror"), "Leaked");
    sandbox.ok("withdraw notes@rev-1 --reason Wrong");
    sandbox.ok("delete notes --yes");
    assert_has(
        sandbox.run("withdraw notes@rev-1 --reason Wrong"),
        "skillreg undelete private-notes",
    );
    assert_has(sandbox.ok(COPY), "rev-1 withdrawn");
    assert_eq!(standing(&sandbox, "./mirror"), "DISABLED null withdrawn withdrawn");
    assert_eq!(sandbox.ok(COPY), "");
}

#[test]
fn a_decision_there_outlasts_a_withdrawal_that_is_undone_here() {
    let sandbox = mirrored();
    publish(&sandbox, "Three.", "");
    sandbox.ok(COPY);
    sandbox.ok("review reject notes@rev-3 --reason No --registry ./mirror");
    sandbox.ok("rollback notes --registry ./mirror");
    for revision in ["rev-2", "rev-3"] {
        sandbox.ok(&format!("withdraw notes@{revision} --reason Wrong"));
        sandbox.ok(COPY);
        sandbox.ok(&format!("review approve notes@{revision} --activate"));
        sandbox.ok(COPY);
    }
    assert_eq!(standing(&sandbox, "./mirror"), "ACTIVE rev-1 rejected rolled-back released");
}

#[test]
fn a_restore_leaves_out_what_was_taken_back_before_the_deletion() {
    for (line, expected) in [
        ("review reject notes@rev-3 --reason No", "DISABLED rev-2 rejected released released"),
        ("rollback notes", "ACTIVE rev-3 released rolled-back released"),
        ("delete notes@rev-1 --yes", "ACTIVE rev-3 released released waiting"),
        ("withdraw notes@rev-1 --reason No", "ACTIVE rev-3 released released withdrawn"),
    ] {
        for deletion in ["", "--purge"] {
            let sandbox = mirrored();
            publish(&sandbox, "Three.", "");
            sandbox.ok(COPY);
            sandbox.ok("review approve notes@rev-3 --activate");
            sandbox.ok(&format!("{line} --registry ./mirror"));
            sandbox.ok(&format!("delete notes --yes {deletion} --registry ./mirror"));
            assert_has(sandbox.run("copy notes --to ./mirror"), "stays out of service there");
            assert_eq!(standing(&sandbox, "./mirror"), expected, "{line} {deletion}");
        }
    }
}

#[test]
fn a_restore_leaves_out_such_content_under_another_id_too() {
    let sandbox = mirrored();
    sandbox.ok("rollback notes --registry ./mirror");
    sandbox.ok("delete notes --yes --registry ./mirror");
    sandbox.ok("delete notes@rev-2 --purge --yes");
    sandbox.ok("publish notes --revision again");
    sandbox.ok("review approve notes@again --activate");
    assert_has(sandbox.run("copy notes --to ./mirror"), "was rolled back");
    assert_eq!(standing(&sandbox, "./mirror"), "DISABLED rev-1 waiting released");
}
