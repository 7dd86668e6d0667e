//! Deleting, bringing back and undoing.

use jiff::SignedDuration;
use skillreg::engine::Options;
use skillreg::model::Release::{Rejected, Released, Waiting};
use skillreg::model::{Code, Edit, Role, Ruling, Skill, State};
use skillreg::registry::{Change, Paging, Purpose, Upload};

use crate::support::assert_has;
use crate::support::registries::{Client, Fixture, Kind, id, now, options, upload_of};
use crate::support::sandbox::Sandbox;

crate::on_every_registry![
    a_deleted_skill_comes_back_as_it_was,
    a_deleted_default_comes_back_as_the_default,
    a_rerun_does_not_stand_in_the_way_of_an_undelete,
    the_same_bytes_return_under_their_id_and_an_undelete_serves_them,
    an_undelete_gives_each_returned_revision_its_standing,
    a_purge_spares_an_earlier_skill_in_the_bin,
    a_secret_and_a_purge_leave_nothing,
    the_bin_is_emptied_after_thirty_days,
];

async fn binned(registry: &Client) -> Vec<String> {
    let page = registry.governance().unwrap().bin(&Paging::first(9)).await.unwrap();
    page.items.iter().map(ToString::to_string).collect()
}

/// How many archives a sound registry has, besides those of the bundled skills.
async fn archives(fixture: &Fixture) -> usize {
    let verdict = fixture.engine.verify(|_| ()).await.unwrap();
    assert_eq!(verdict.faults, [""; 0]);
    verdict.archives - 2
}

fn one(revision: &str) -> Option<skillreg::model::RevisionId> {
    revision.parse().ok()
}

async fn a_deleted_skill_comes_back_as_it_was(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.serve("notes", "Two.").await;
    registry.upload("notes", "Three.").await;
    registry.upload("notes", "Four.").await;
    registry.change("notes", Change::DeleteRevision(one("rev-4").unwrap())).await.unwrap();
    let labels =
        Edit { set_labels: [("team".parse().unwrap(), "web".into())].into(), ..Edit::default() };
    let before = registry.edit("notes", labels).await.unwrap();
    registry.change("notes", Change::Delete).await.unwrap();
    assert_eq!(binned(&registry).await, ["private-notes", "private-notes@rev-4"]);
    assert_eq!(
        registry.fetch("notes", "rev-1", Purpose::Inspect).await.unwrap_err().code,
        Code::NotFound
    );
    assert_eq!(registry.governance().unwrap().queue().await.unwrap(), []);
    assert_has(
        registry.change("notes", Change::Undelete(one("rev-4"))).await.unwrap_err(),
        "itself",
    );

    let back = registry.change("notes", Change::Undelete(None)).await.unwrap().skill;
    assert_eq!(Skill { etag: before.etag, ..back }, before);
    assert_eq!(registry.releases("notes").await, [Waiting, Released, Released]);
    assert_eq!(registry.ids("labels.team=web").await, ["private-notes"]);
    assert_has(
        registry.change("notes", Change::Undelete(None)).await.unwrap_err(),
        "not in the bin",
    );
    assert_eq!(
        registry.change("notes", Change::Undelete(one("rev-4"))).await.unwrap().skill.waiting,
        2
    );
    assert_eq!((binned(&registry).await.len(), archives(&fixture).await), (0, 4));
}

async fn a_deleted_default_comes_back_as_the_default(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    for (is_disabled_meanwhile, state) in [(false, State::Active), (true, State::Disabled)] {
        registry.change("notes", Change::DeleteRevision(one("rev-1").unwrap())).await.unwrap();
        if is_disabled_meanwhile {
            registry.move_to("notes", State::Disabled).await.unwrap();
        }
        assert_eq!(
            registry.change("notes", Change::Undelete(one("rev-1"))).await.unwrap().skill.state,
            state
        );
    }
}

async fn a_rerun_does_not_stand_in_the_way_of_an_undelete(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.change("notes", Change::Delete).await.unwrap();
    registry.serve("notes", "One.").await;
    registry.change("notes", Change::Undelete(None)).await.unwrap();
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");
    assert_eq!(registry.releases("notes").await, [Waiting, Released]);

    registry.change("notes", Change::Delete).await.unwrap();
    registry.serve("notes", "Something else.").await;
    assert_eq!(
        registry.change("notes", Change::Undelete(None)).await.unwrap_err().code,
        Code::AlreadyExists
    );
    registry.change("notes", Change::Undelete(one("rev-1"))).await.unwrap();
    registry.fetch("notes", "rev-1", Purpose::Serve).await.unwrap();
    assert_eq!(archives(&fixture).await, 2);
}

async fn the_same_bytes_return_under_their_id_and_an_undelete_serves_them(fixture: Fixture) {
    let registry = fixture.client().await;
    let named = || Upload { revision: one("v1"), serve: true, ..upload_of("notes", "One.") };
    registry.send("notes", named()).await.unwrap();
    registry.change("notes", Change::Delete).await.unwrap();
    registry.serve("notes", "One.").await;
    let rerun = registry.send("notes", named()).await.unwrap();
    assert_eq!((rerun.revision.map(|it| it.id), rerun.skill.state), (one("v1"), State::Disabled));
    assert_eq!(registry.change("notes", Change::Undelete(None)).await.unwrap().skill.waiting, 1);
    assert_eq!(registry.served("notes").await.unwrap(), "v1");
    assert_eq!(archives(&fixture).await, 1);
}

async fn an_undelete_gives_each_returned_revision_its_standing(fixture: Fixture) {
    let registry = fixture.client().await;
    let ids = ["pinned", "dropped", "refused", "unseen", "latest"];
    let publish_all = async || {
        for name in ids {
            let upload = Upload { revision: one(name), ..upload_of("notes", name) };
            registry.send("notes", upload).await.unwrap();
        }
    };
    publish_all().await;
    for (name, release) in
        [("pinned", Released), ("dropped", Released), ("refused", Rejected), ("latest", Released)]
    {
        let ruling = Ruling {
            serve: name == "latest",
            reason: Some("So.".into()),
            ..Ruling::new(one(name).unwrap(), release)
        };
        registry.change("notes", Change::Decide(ruling)).await.unwrap();
    }
    registry.change("notes", Change::DeleteRevision(one("dropped").unwrap())).await.unwrap();
    registry.change("notes", Change::Delete).await.unwrap();
    publish_all().await;
    registry.change("notes", Change::Undelete(None)).await.unwrap();
    assert_eq!(registry.releases("notes").await, [Released, Waiting, Rejected, Waiting, Released]);
    assert_eq!(registry.served("notes").await.unwrap(), "latest");
    assert_eq!(archives(&fixture).await, 5);
}

async fn a_purge_spares_an_earlier_skill_in_the_bin(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.change("notes", Change::Delete).await.unwrap();
    registry.serve("notes", "Something else.").await;
    registry.change("notes", Change::Purge(None)).await.unwrap();
    assert_eq!((binned(&registry).await.len(), archives(&fixture).await), (1, 1));
    registry.change("notes", Change::Undelete(None)).await.unwrap();
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");
}

async fn a_secret_and_a_purge_leave_nothing(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    for word in ["First", "Second"] {
        registry
            .upload("notes", &format!("{word}: ghp_{}", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY2zC4"))
            .await;
    }
    assert_eq!(archives(&fixture).await, 3);
    registry.change("notes", Change::DeleteRevision(one("rev-2").unwrap())).await.unwrap();
    assert_eq!((binned(&registry).await.len(), archives(&fixture).await), (0, 2));
    registry.change("notes", Change::Delete).await.unwrap();
    assert_eq!(archives(&fixture).await, 1);
    assert_eq!(registry.change("notes", Change::Undelete(None)).await.unwrap().skill.waiting, 0);

    registry.change("notes", Change::Delete).await.unwrap();
    registry.change("notes", Change::Purge(None)).await.unwrap();
    assert_eq!((binned(&registry).await.len(), archives(&fixture).await), (0, 0));
    assert_eq!(
        registry.change("notes", Change::Purge(None)).await.unwrap_err().code,
        Code::NotFound
    );
}

async fn the_bin_is_emptied_after_thirty_days(fixture: Fixture) {
    let registry = fixture.client().await;
    for name in ["notes", "memos"] {
        registry.serve(name, "One.").await;
        registry.serve(name, "Two.").await;
    }
    registry.change("notes", Change::Delete).await.unwrap();
    registry.change("memos", Change::DeleteRevision(one("rev-1").unwrap())).await.unwrap();
    let clocks: [fn() -> _; 2] = [
        || now() + SignedDuration::from_hours(30 * 24 - 1),
        || now() + SignedDuration::from_hours(30 * 24 + 1),
    ];
    for (clock, left) in clocks.into_iter().zip([(2, 4), (0, 1)]) {
        let later = fixture.reopen(Options { clock, ..options() }).await;
        assert_eq!((binned(&later).await.len(), archives(&fixture).await), left);
    }
}

#[tokio::test]
async fn a_token_that_was_revoked_meanwhile_gets_no_role_back() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let operator = fixture.client().await;
    fixture.holder("ci", Role::User).await.serve("notes", "One.").await;
    operator.change("notes", Change::Delete).await.unwrap();
    operator.access().unwrap().revoke_token(&"ci".parse().unwrap()).await.unwrap();
    let namesake = fixture.holder("ci", Role::Viewer).await;
    operator.change("notes", Change::Undelete(None)).await.unwrap();
    assert_eq!(
        namesake.move_to("notes", State::Disabled).await.unwrap_err().code,
        Code::PermissionDenied
    );
    assert!(operator.access().unwrap().policy(&id("notes")).await.unwrap().grants.0.is_empty());
}

#[test]
fn each_kind_of_change_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.skill("memos", "One.");
    sandbox.ok("publish memos");
    for (body, option) in
        [("One.", "--activate --label a=b"), ("Two.", "--activate"), ("Three.", "")]
    {
        sandbox.skill("notes", body);
        sandbox.ok(&format!("publish notes {option}"));
    }
    sandbox.skill("notes", "Four.");
    let facts = |name: &str| {
        if sandbox.run(&format!("show {name}")).status != 0 {
            return None;
        }
        let skill = sandbox.json(&format!("show {name}"));
        let revisions = sandbox.json(&format!("revisions {name}"));
        let releases: Vec<_> =
            revisions.as_array().unwrap().iter().map(|it| it["release"].clone()).collect();
        let keys = [
            "state",
            "defaultRevision",
            "description",
            "labels",
            "deprecationReason",
            "replacedBy",
        ];
        Some((keys.map(|key| skill[key].clone()), releases))
    };
    for (name, line) in [
        ("notes", "disable notes"),
        ("notes", "deprecate notes --reason Old --replaced-by memos"),
        ("notes", "update notes --description Mine --label c=d --remove-label a"),
        ("notes", "withdraw notes@rev-2 --reason Wrong"),
        ("notes", "rollback notes"),
        ("notes", "review approve notes@rev-3 --activate"),
        ("notes", "review reject notes@rev-3 --reason No"),
        ("notes", "activate notes@rev-3"),
        ("notes", "publish notes --activate"),
        ("notes", "delete notes@rev-2 --yes"),
        ("notes", "delete notes --yes"),
        ("memos", "activate memos"),
    ] {
        let before = facts(name);
        sandbox.ok(line);
        let after = facts(name);
        for expected in [&before, &after, &before] {
            sandbox.ok(&format!("undo {name} --yes"));
            assert_eq!(&facts(name), expected, "{line}");
        }
    }
    assert_eq!(sandbox.run("undo notes").status, 2);
    sandbox.ok("deprecate notes");
    sandbox.ok("decommission notes --yes");
    assert_has(sandbox.run("undo notes --yes"), "cannot be undone");
    assert_has(sandbox.ok("admin verify"), "0 faults");
}

fn publish(sandbox: &Sandbox, body: &str, options: &str) -> String {
    sandbox.skill("notes", body);
    sandbox.run(&format!("publish notes --activate {options}")).to_string()
}

#[test]
fn an_undo_restores_the_rollback_that_the_change_lifted() {
    let sandbox = Sandbox::new();
    ["One.", "Two."].iter().for_each(|it| _ = publish(&sandbox, it, ""));
    sandbox.ok("rollback notes");
    publish(&sandbox, "Three.", "");
    sandbox.ok("activate notes@rev-2");
    for expected in ["rev-3", "rev-2", "rev-3"] {
        sandbox.ok("undo notes --yes");
        assert_eq!(sandbox.json("show notes")["defaultRevision"], expected);
    }
    assert_has(publish(&sandbox, "Two.", ""), "was rolled back");
    assert_has(sandbox.ok("rollback notes"), "serving rev-1");
}

#[test]
fn an_undelete_serves_nothing_that_was_withdrawn_since() {
    for deleted in ["notes", "notes@rev-1"] {
        let sandbox = Sandbox::new();
        publish(&sandbox, "One.", "");
        sandbox.ok(&format!("delete {deleted} --yes"));
        publish(&sandbox, "One.", "");
        sandbox.ok("withdraw notes@rev-2 --reason Leaks");
        assert_has(sandbox.run(&format!("undelete {deleted}")), "was withdrawn");
        assert_eq!(sandbox.json("show notes")["state"], "DISABLED");
    }
}

#[test]
fn an_undelete_after_a_rerun_is_undone_whole() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "One.", "--revision v1");
    publish(&sandbox, "Two.", "--revision v2");
    sandbox.ok("delete notes --yes");
    publish(&sandbox, "One.", "--revision v1");
    sandbox.ok("undelete notes");
    assert_has(sandbox.ok("undo notes --yes"), "Deleted private-notes");
}
