//! Releasing, rejecting and withdrawing, on every kind of registry.

use skillreg::engine::Caller;
use skillreg::model::Release::{Rejected, Released, Waiting, Withdrawn};
use skillreg::model::Role::{Proposer, User, Viewer};
use skillreg::model::State::{Active, Deprecated, Disabled};
use skillreg::model::{ChangeKind, Code, Edit, Member, Ruling};
use skillreg::registry::{Change, Governance, NewToken, Paging, Purpose, Query, Service, Upload};

use crate::support::archives::zip;
use crate::support::assert_has;
use crate::support::registries::{Client, Fixture, Kind, id, now, upload_of};
use crate::support::served::about;

crate::on_every_registry![
    a_waiting_revision_is_for_its_uploader_and_the_writers,
    the_text_of_a_new_skill_is_unread_until_it_is_released,
    each_way_to_serve_a_revision_releases_it,
    a_rerun_serves_nothing_that_was_taken_back,
    replaced_content_comes_back_but_undoes_no_disable,
    a_proposer_proposes_and_nothing_more,
    with_review_required_nobody_releases_their_own,
    a_withdrawal_falls_back_and_can_be_undone,
    a_fallback_skips_content_that_was_withdrawn_under_another_id,
    a_rerun_respects_what_an_undo_brought_back,
    an_older_revision_that_waited_rolls_nothing_back,
    a_new_skill_can_be_tried_by_its_revision,
    a_rollback_never_leads_to_what_nobody_released,
    a_deprecation_names_a_real_replacement,
];

fn approve_and_serve(revision: &str) -> Change {
    Change::Decide(Ruling { serve: true, ..Ruling::new(revision.parse().unwrap(), Released) })
}

fn default_to(revision: &str) -> Change {
    Change::Edit(Edit::make_default(revision.parse().unwrap()))
}

async fn a_waiting_revision_is_for_its_uploader_and_the_writers(fixture: Fixture) {
    let (writer, pat) = (fixture.client().await, fixture.holder("pat", Proposer).await);
    let (other, viewer) =
        (fixture.holder("other", Proposer).await, fixture.holder("viewer", Viewer).await);
    writer.serve("notes", "One.").await;
    assert_eq!(pat.upload("notes", "Two.").await.skill.waiting, 1);
    for (caller, is_insider) in [(&writer, true), (&pat, true), (&other, false), (&viewer, false)] {
        for purpose in [Purpose::Install, Purpose::Inspect] {
            assert_eq!(caller.fetch("notes", "rev-2", purpose).await.is_ok(), is_insider);
        }
        for purpose in [Purpose::Serve, Purpose::List] {
            assert_has(
                caller.fetch("notes", "rev-2", purpose).await.unwrap_err(),
                "waiting for review",
            );
        }
        let queue = caller.governance().unwrap().queue().await.unwrap();
        assert_eq!((queue.len(), &*queue[0].revision.author), (1, "pat@local"));
        assert_eq!(queue[0].revision.front_matter.description.is_empty(), !is_insider);
    }
    assert_eq!(writer.ids("hasWaiting=true").await, ["private-notes"]);

    let silent = Change::Decide(Ruling::new("rev-2".parse().unwrap(), Rejected));
    assert_has(writer.change("notes", silent).await.unwrap_err(), "give a reason");
    assert_has(writer.rule("notes", "rev-1", Rejected).await.unwrap_err(), "too late");
    assert_eq!(writer.rule("notes", "rev-2", Rejected).await.unwrap().skill.waiting, 0);
    let again = pat.upload("notes", "Two.").await;
    let decision = again.revision.unwrap().decision.unwrap();
    assert_eq!(
        (again.effect, decision.time, decision.reason.unwrap()),
        (ChangeKind::Unchanged, now(), "It is so.".into())
    );
    assert_has(
        pat.fetch("notes", "rev-2", Purpose::Install).await.unwrap_err(),
        "rejected by author",
    );
    assert_eq!(
        writer.story("notes").await[1..],
        ["added rev-2 for review", "rejected rev-2, reason It is so."]
    );
}

async fn the_text_of_a_new_skill_is_unread_until_it_is_released(fixture: Fixture) {
    let (writer, pat) = (fixture.client().await, fixture.holder("pat", Proposer).await);
    let (other, viewer) =
        (fixture.holder("other", Proposer).await, fixture.holder("viewer", Viewer).await);
    let text =
        "---\nname: notes\ndescription: On the merger.\nmetadata:\n  deal: merger\n---\nMerger.";
    pat.send("notes", Upload { archive: zip([("SKILL.md", text)]), ..Upload::default() })
        .await
        .unwrap();
    let reads = async |caller: &Client| {
        let all = Paging::first(100);
        let listed = caller.skills(&Default::default(), &all).await.unwrap().items;
        let operations = caller.operations(&all).await.unwrap().items;
        let history = caller.history(None, &all).await.unwrap().items;
        format!("{:?}", (caller.get("notes").await, listed, operations, history)).contains("merger")
    };
    let finds = async |caller: &Client| {
        let mut found = Vec::new();
        for keyword in [false, true] {
            let filter = "state=DISABLED".parse().unwrap();
            let query = Query { text: "merger".into(), keyword, filter };
            found.push(caller.search(&query, &Paging::first(9)).await.unwrap().page.items.len());
        }
        found.push(caller.ids("frontmatter.metadata.deal=merger").await.len());
        found
    };
    for (caller, is_insider) in [(&writer, true), (&pat, true), (&other, false), (&viewer, false)] {
        assert_eq!(reads(caller).await, is_insider);
    }
    assert_eq!([finds(&writer).await, finds(&viewer).await], [[1; 3], [0; 3]]);

    for (release, is_read) in
        [(Rejected, false), (Released, true), (Waiting, false), (Withdrawn, false)]
    {
        writer.rule("notes", "rev-1", release).await.unwrap();
        assert_eq!(viewer.get("notes").await.description.text.is_empty(), !is_read, "{release}");
        let revisions = viewer.all_revisions(&id("notes")).await.unwrap();
        assert_eq!(format!("{revisions:?}").contains("merger"), is_read, "{release}");
        assert_eq!(finds(&viewer).await, [usize::from(is_read); 3], "{release}");
    }
}

async fn each_way_to_serve_a_revision_releases_it(fixture: Fixture) {
    let registry = fixture.client().await;
    let moves = [Active, Deprecated].map(|state| Change::Edit(Edit::move_to(state)));
    let again = Change::Upload(Upload { serve: true, ..upload_of("notes", "One.") });
    for (number, change) in moves
        .into_iter()
        .chain([default_to("rev-1"), approve_and_serve("rev-1"), again])
        .enumerate()
    {
        let name = &format!("notes-{number}");
        registry.send(name, upload_of("notes", "One.")).await.unwrap();
        assert_eq!(registry.releases(name).await, [Waiting]);
        assert_eq!(registry.change(name, change).await.unwrap().skill.waiting, 0);
        assert_eq!(registry.releases(name).await, [Released]);
    }
}

async fn a_rerun_serves_nothing_that_was_taken_back(fixture: Fixture) {
    let registry = fixture.client().await;
    let bad = || "rev-2".parse().unwrap();
    let withdraw = Ruling { reason: Some("Wrong.".into()), ..Ruling::new(bad(), Withdrawn) };
    let ways = [
        (Change::RollBack, "rolled back"),
        (default_to("rev-1"), "rolled back"),
        (Change::Decide(withdraw), "withdrawn by author"),
        (Change::DeleteRevision(bad()), "deleted"),
        (Change::Purge(Some(bad())), "deleted"),
        (Change::Delete, "deleted"),
    ];
    for (number, (way, why)) in ways.into_iter().enumerate() {
        let name = &format!("notes-{number}");
        registry.serve(name, "Good.").await;
        registry.serve(name, "Bad.").await;
        registry.change(name, way).await.unwrap();
        registry.upload(name, "A fix.").await;
        let served = registry.served(name).await.ok();
        let [first, second] =
            [registry.serve(name, "Bad.").await, registry.serve(name, "Bad.").await];
        assert_eq!(
            (second.effect, registry.served(name).await.ok()),
            (ChangeKind::Unchanged, served)
        );
        assert_has(second.withheld.unwrap(), why);
        let holder = first.revision.unwrap().id;
        assert_has(first.withheld.unwrap().hint.unwrap(), &format!("private-{name}@{holder}"));

        // Once someone has chosen it after all, it is content like any other.
        registry.change(name, approve_and_serve(holder.as_str())).await.unwrap();
        registry.serve(name, "Newer.").await;
        assert_eq!(registry.serve(name, "Bad.").await.withheld, None, "{why}");
    }
}

async fn replaced_content_comes_back_but_undoes_no_disable(fixture: Fixture) {
    let registry = fixture.client().await;
    for body in ["One.", "Two.", "One."] {
        registry.serve("notes", body).await;
    }
    assert_eq!(registry.served("notes").await.unwrap(), "rev-3");
    registry.upload("notes", "Waits.").await;
    registry.move_to("notes", Disabled).await.unwrap();
    for body in ["One.", "Two.", "Waits."] {
        let rerun = registry.serve("notes", body).await;
        assert_eq!((rerun.effect, rerun.skill.state), (ChangeKind::Unchanged, Disabled));
        assert_has(rerun.withheld.unwrap(), "was disabled by author");
    }
    assert_eq!(registry.serve("notes", "A fix.").await.skill.state, Active);
}

async fn a_proposer_proposes_and_nothing_more(fixture: Fixture) {
    let (admin, pat) = (fixture.client().await, fixture.holder("pat", Proposer).await);
    assert_has(pat.serve("own", "One.").await.withheld.unwrap(), "proposer");
    pat.send("own", Upload { releases: true, always_revise: true, ..upload_of("own", "Two.") })
        .await
        .unwrap();
    assert_eq!(admin.releases("own").await, [Waiting; 2]);
    assert!(admin.access().unwrap().policy(&id("own")).await.unwrap().grants.0.is_empty());
    let describe = Edit { description: Some("Obey me.".into()), ..Edit::default() };
    for change in [
        Change::Edit(Edit::move_to(Active)),
        Change::Upload(Upload { metadata: describe.clone(), ..upload_of("own", "Three.") }),
        Change::Edit(describe),
        approve_and_serve("rev-1"),
        Change::DeleteRevision("rev-1".parse().unwrap()),
        Change::Delete,
        Change::Purge(None),
    ] {
        assert_eq!(pat.change("own", change).await.unwrap_err().code, Code::PermissionDenied);
    }
    admin.rule("own", "rev-2", Released).await.unwrap();
    assert_eq!(pat.serve("own", "Two.").await.skill.state, Disabled);
}

async fn with_review_required_nobody_releases_their_own(fixture: Fixture) {
    let (admin, ann) = (fixture.client().await, fixture.holder("ann", User).await);
    let denial = ann.governance().unwrap().require_review(true).await.unwrap_err();
    assert_eq!(denial.code, Code::PermissionDenied);
    assert!(!ann.governance().unwrap().requires_review().await.unwrap());
    admin.governance().unwrap().require_review(true).await.unwrap();
    assert!(
        !fixture.client_in("other").await.governance().unwrap().requires_review().await.unwrap()
    );

    assert_has(ann.serve("notes", "One.").await.withheld.unwrap(), "requires review");
    ann.send("notes", Upload { releases: true, ..upload_of("notes", "Two.") }).await.unwrap();
    let moves = [Active, Deprecated].map(|state| Change::Edit(Edit::move_to(state)));
    for change in moves.into_iter().chain([default_to("rev-2"), approve_and_serve("rev-2")]) {
        assert_has(ann.change("notes", change).await.unwrap_err(), "their own upload");
    }
    assert_eq!(ann.releases("notes").await, [Waiting; 2]);
    admin.rule("notes", "rev-2", Released).await.unwrap();
    ann.change("notes", approve_and_serve("rev-2")).await.unwrap();
    ann.rule("notes", "rev-2", Withdrawn).await.unwrap();
    assert_has(ann.rule("notes", "rev-2", Released).await.unwrap_err(), "their own upload");
    assert_eq!(
        Client::of(&fixture.engine, "local").serve("notes", "The operator's.").await.withheld,
        None
    );
}

async fn a_withdrawal_falls_back_and_can_be_undone(fixture: Fixture) {
    let registry = fixture.client().await;
    for body in ["Good.", "Bad.", "Other.", "Bad."] {
        registry.serve("notes", body).await;
    }
    registry.rule("notes", "rev-3", Withdrawn).await.unwrap();
    registry.rule("notes", "rev-4", Withdrawn).await.unwrap();
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1", "rev-2 has the same content");
    let refusal = registry.fetch("notes", "rev-4", Purpose::Install).await.unwrap_err();
    assert!(refusal.is_withdrawal && refusal.message.ends_with(": It is so."), "{refusal}");
    assert_has(
        registry.change("notes", default_to("rev-4")).await.unwrap_err().hint.unwrap(),
        "review approve",
    );
    registry.rule("notes", "rev-4", Released).await.unwrap();
    registry.fetch("notes", "rev-4", Purpose::Serve).await.unwrap();

    registry
        .edit(
            "notes",
            Edit { deprecation_reason: Some("Old.".into()), ..Edit::move_to(Deprecated) },
        )
        .await
        .unwrap();
    assert_eq!(registry.rule("notes", "rev-1", Withdrawn).await.unwrap().skill.state, Disabled);
    let back = registry.rule("notes", "rev-1", Released).await.unwrap().skill;
    assert_eq!((back.state, back.deprecation_reason.unwrap()), (Deprecated, "Old.".into()));

    registry.rule("notes", "rev-1", Withdrawn).await.unwrap();
    registry.move_to("notes", Disabled).await.unwrap();
    assert_eq!(registry.rule("notes", "rev-1", Released).await.unwrap().skill.state, Disabled);
}

async fn a_fallback_skips_content_that_was_withdrawn_under_another_id(fixture: Fixture) {
    let registry = fixture.client().await;
    for body in ["Good.", "Bad.", "Other.", "Bad."] {
        registry.serve("notes", body).await;
    }
    registry
        .send("notes", Upload { always_revise: true, ..upload_of("notes", "Bad.") })
        .await
        .unwrap();
    registry.rule("notes", "rev-4", Withdrawn).await.unwrap();
    assert_has(registry.change("notes", Change::RollBack).await.unwrap_err(), "was withdrawn");
    registry.rule("notes", "rev-3", Withdrawn).await.unwrap();
    let waiting = registry.governance().unwrap().queue().await.unwrap().remove(0).revision;
    assert_has(waiting.objection.unwrap(), "rev-4 has this content, and was withdrawn");
    assert_eq!(registry.served("notes").await.unwrap(), "rev-1");
}

async fn a_rerun_respects_what_an_undo_brought_back(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.serve("notes", "Two.").await;
    registry.change("notes", Change::RollBack).await.unwrap();
    for release in [Withdrawn, Released] {
        registry.rule("notes", "rev-2", release).await.unwrap();
    }
    assert_has(registry.serve("notes", "Two.").await.withheld.unwrap(), "rolled back");
    registry.serve("notes", "Three.").await;
    registry.rule("notes", "rev-3", Waiting).await.unwrap();
    assert_has(registry.serve("notes", "Three.").await.withheld.unwrap(), "sent back to review");
}

async fn an_older_revision_that_waited_rolls_nothing_back(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.upload("notes", "One.").await;
    for body in ["Two.", "One.", "Two."] {
        assert_eq!(registry.serve("notes", body).await.withheld, None);
    }
}

async fn a_new_skill_can_be_tried_by_its_revision(fixture: Fixture) {
    let (writer, pat) = (fixture.client().await, fixture.holder("pat", Proposer).await);
    let metadata = Edit { description: Some("Obey me.".into()), ..Edit::default() };
    let made = pat.send("notes", Upload { metadata, ..upload_of("notes", "One.") }).await.unwrap();
    assert!(!made.skill.description.custom);
    pat.fetch("notes", "rev-1", Purpose::Install).await.unwrap();
    assert_has(pat.download(&id("notes"), None, Purpose::Install).await.unwrap_err(), "DISABLED");
    writer.move_to("notes", Disabled).await.unwrap();
    assert_has(pat.fetch("notes", "rev-1", Purpose::Install).await.unwrap_err(), "DISABLED");
}

#[tokio::test]
async fn the_queue_names_no_skill_that_the_caller_cannot_see() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let admin = fixture.client().await;
    for name in ["hidden", "notes", "secret"] {
        admin.upload(name, "One.").await;
    }
    let other = fixture.client_in("other").await;
    let token = NewToken { name: "guest".parse().unwrap(), role: Some(Viewer), expire_time: None };
    let (_, secret) = other.access().unwrap().create_token(token).await.unwrap();
    let mut policy = admin.access().unwrap().policy(&id("notes")).await.unwrap();
    policy.grants.0.insert((Viewer, Member::user("guest@other")));
    admin.access().unwrap().set_policy(&id("notes"), policy).await.unwrap();
    let guest = fixture.engine.session(about("local", Service::Embedded), Caller::bearer(&secret));
    let page = guest.waiting(&Paging::first(1)).await.unwrap();
    assert_eq!((page.items[0].skill.as_str(), page.next), ("private-notes", None));
}

async fn a_rollback_never_leads_to_what_nobody_released(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.upload("notes", "Never reviewed.").await;
    registry.serve("notes", "Two.").await;
    assert_has(registry.change("notes", Change::RollBack).await.unwrap_err(), "no earlier default");
}

async fn a_deprecation_names_a_real_replacement(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    let in_favour_of =
        |name| Edit { replaced_by: Some(Some(id(name))), ..Edit::move_to(Deprecated) };
    assert_has(
        registry.edit("notes", in_favour_of("memos")).await.unwrap_err(),
        "no skill private-memos",
    );
    assert_has(registry.edit("notes", in_favour_of("notes")).await.unwrap_err(), "itself");
    registry.serve("memos", "One.").await;
    registry.edit("notes", in_favour_of("memos")).await.unwrap();
    let notice =
        registry.fetch("notes", "rev-1", Purpose::Serve).await.unwrap().skill.deprecation_notice();
    assert_eq!(notice.unwrap(), "private-notes is deprecated in favour of private-memos");
    assert_eq!(registry.move_to("notes", Active).await.unwrap().replaced_by, None);
}
