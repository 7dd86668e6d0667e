//! Who may do what, on every route.

use jiff::SignedDuration;
use serde_json::json;
use skillreg::engine::{Engine, Options};
use skillreg::model::Role::{Admin, Editor, Proposer, User, Viewer};
use skillreg::model::{Code, Grants, Member, Policy, Release, Role, SetName, State};
use skillreg::registry::{Change, NewToken, Paging, Purpose, Upload};
use skillreg::server::Settings;

use crate::support::archives::skill_zip;
use crate::support::registries::{Client, Fixture, Kind, id, now, options, upload_of};
use crate::support::sandbox::Sandbox;
use crate::support::served::{Served, base64};
use crate::support::{assert_has, assert_lacks};

/// Each route with the least role that it takes, and whether `--public-read` opens it.
/// `SKILL` is served and has two revisions and a third in the bin, `HIDDEN` is disabled, and `NEW` is free.
pub const ROUTES: &[(&str, Role, bool)] = &[
    ("GET /v1/~/skills", Viewer, true),
    ("GET /v1alpha/~/skills/private-SKILL", Viewer, true),
    ("GET /v1/~/skills/private-HIDDEN", Viewer, false),
    ("GET /v1/~/skills/private-SKILL?alt=media", Viewer, true),
    ("GET /v1/~/skills/private-SKILL/revisions", Viewer, true),
    ("GET /v1/~/skills/private-HIDDEN/revisions", Viewer, false),
    ("GET /v1/~/skills/private-SKILL/revisions/rev-1", Viewer, true),
    ("GET /v1/~/skills/private-SKILL/revisions/rev-1?alt=media", Viewer, true),
    ("GET /download/v1/~/skills/private-SKILL/revisions/rev-1?alt=media", Viewer, true),
    ("GET /v1/~/skills/private-SKILL:fetch", Viewer, true),
    ("GET /v1/~/skills/private-HIDDEN:fetch?inspect=true", User, false),
    ("GET /.well-known/agent-skills/index.json", Viewer, true),
    ("GET /catalog/local/global/skills/SKILL/.well-known/agent-skills/index.json", Viewer, true),
    ("GET /.well-known/agent-skills/private-SKILL/rev-1.zip", Viewer, true),
    ("GET /sets/web/.well-known/agent-skills/index.json", Viewer, true),
    ("GET /sets/web/.well-known/agent-skills/private-SKILL/rev-1.zip", Viewer, true),
    ("GET /v1/~/skills:summaries", Viewer, true),
    ("GET /v1/~/publishers", Viewer, true),
    ("GET /v1/~/publishers/private", Viewer, true),
    ("GET /v1/~/changes?after=1", Viewer, true),
    ("GET /v1/~/skills:search?searchString=notes", Viewer, true),
    ("POST /v1/~/skills:search", Viewer, true),
    ("POST /v1/~/skills:grep", Viewer, true),
    ("POST /v1/~/skills:similar", Viewer, true),
    ("POST /v1/~/skills:rank", Viewer, true),
    ("GET /v1beta1/~/skills:retrieve?query=notes", Viewer, true),
    ("GET /v1/~/agents", Viewer, false),
    ("GET /v1/~/agents/SKILL", Viewer, false),
    ("POST /v1/~/agents:search", Viewer, false),
    ("GET /v1/~/services", Viewer, false),
    ("GET /v1/~/services/SKILL", Viewer, false),
    ("POST /v1/~/services?serviceId=NEW", Editor, false),
    ("PATCH /v1/~/services/SKILL", Editor, false),
    ("DELETE /v1/~/services/SKILL", Editor, false),
    ("GET /v1/~/bindings", Viewer, false),
    ("GET /v1/~/history", Viewer, false),
    ("GET /v1/~/operations", Viewer, false),
    ("GET /v1/~/operations/OPERATION", Viewer, false),
    ("POST /v1/~/operations/OPERATION:cancel", Editor, false),
    ("DELETE /v1/~/operations/OPERATION", Editor, false),
    ("POST /v1/~/skills?skillId=NEW", User, false),
    ("PATCH /v1/~/skills/private-SKILL", User, false),
    ("DELETE /v1/~/skills/private-SKILL?force=true", User, false),
    ("POST /v1/~/skills/private-SKILL/revisions", Proposer, false),
    ("DELETE /v1/~/skills/private-SKILL/revisions/rev-1", User, false),
    ("POST /v1/~/skills/private-NEW:publish", Proposer, false),
    ("POST /v1/~/skills/private-NEW:rehearse", Proposer, false),
    ("POST /v1/~/skills/private-SKILL/revisions/rev-1:decide", User, false),
    ("POST /v1/~/skills/private-SKILL:purge", User, false),
    ("POST /v1/~/skills/private-SKILL:undelete?revision=rev-3", User, false),
    ("GET /v1/~/review", Viewer, true),
    ("PUT /v1/~/review", Admin, false),
    ("GET /v1/~/review/waiting", Viewer, false),
    ("GET /v1/~/sources", Viewer, false),
    ("POST /v1/~/sources", User, false),
    ("GET /v1/~/bin", User, false),
    ("GET /v1/~/usage", User, false),
    ("GET /v1/~/usage?skill=private-SKILL", User, false),
    ("GET /v1/~/usage:totals", User, false),
    ("POST /v1/~/skills/private-SKILL:rollback", User, false),
    ("GET /v1/~/skills/private-SKILL:getIamPolicy", Admin, false),
    ("POST /v1/~/skills/private-SKILL:setIamPolicy", Admin, false),
    ("GET /v1/~/findings", Admin, false),
    ("GET /v1/~/findings?filter=resource=skills/private-SKILL/revisions/rev-1", Admin, false),
    ("GET /v1/~/tokens", Admin, false),
    ("POST /v1/~/tokens?tokenId=NEW", Admin, false),
    ("DELETE /v1/~/tokens/SKILL", Admin, false),
    ("GET /v1beta1/~/skills", Viewer, true),
    ("GET /v1beta1/~/skills/SKILL", Viewer, true),
    ("GET /v1beta1/~/skills/SKILL/revisions", Viewer, true),
    ("GET /v1beta1/~/skills/SKILL/revisions/rev-1", Viewer, true),
    ("GET /v1beta1/~/skills/SKILL/operations", Viewer, false),
    ("POST /v1beta1/~/skills/SKILL/operations/OPERATION:wait", Viewer, false),
    ("POST /v1beta1/~/skills?skillId=NEW", Proposer, false),
    ("PATCH /v1beta1/~/skills/SKILL", Proposer, false),
    ("DELETE /v1beta1/~/skills/SKILL", User, false),
];

fn body_for(route: &str) -> serde_json::Value {
    let archive = base64(&skill_zip("notes", "Three."));
    match route {
        _ if route.contains("v1beta1") => json!({ "zippedFilesystem": archive }),
        _ if route.ends_with("revisions") => {
            json!({ "archiveUploadSource": { "archiveContent": archive } })
        }
        _ if route.ends_with(":publish") || route.ends_with(":rehearse") => {
            json!({ "archiveContent": archive })
        }
        _ if route.ends_with(":decide") => json!({ "release": "withdrawn", "reason": "Wrong." }),
        _ if route.ends_with("sources") => {
            json!({ "origin": { "url": format!("/{}", uuid::Uuid::new_v4()) } })
        }
        _ if route.ends_with(":grep") => json!({ "text": "One" }),
        _ if route.ends_with(":similar") => json!({ "draft": { "name": "notes" } }),
        _ if route.ends_with(":rank") => json!({ "draft": {}, "prompts": ["notes"] }),
        _ if route.ends_with("review") => json!({ "required": false }),
        _ if route.ends_with(":setIamPolicy") => json!({ "policy": {} }),
        _ if route.contains("services") => {
            json!({ "agentSpec": { "content": crate::search::card("refund") } })
        }
        _ if route.contains("tokens") => json!({ "role": "admin" }),
        _ => json!({}),
    }
}

/// `route` with things of its own to act on.
async fn prepared(route: &str, number: usize, operator: &Client, server: &Served) -> String {
    let name =
        &if route.starts_with("GET") { "notes".to_owned() } else { format!("notes-{number}") };
    if operator.skill(&id(name)).await.is_err() {
        operator.serve(name, "One.").await;
        operator.serve(name, "Two.").await;
        operator.edit(name, "web".parse::<SetName>().unwrap().joining()).await.unwrap();
        operator.upload(name, "Deleted.").await;
        operator.change(name, Change::DeleteRevision("rev-3".parse().unwrap())).await.unwrap();
        operator
            .agents()
            .unwrap()
            .change_agent(&name.parse().unwrap(), Some(Default::default()), None)
            .await
            .unwrap();
    }
    server.token(&format!("{name}@local"), Viewer).await;
    let operation = operator.operations(&Paging::first(1)).await.unwrap().items[0].id.to_string();
    route
        .replace("SKILL", name)
        .replace("HIDDEN", "hidden")
        .replace("NEW", &format!("new-{number}"))
        .replace("OPERATION", &operation)
}

const GIT_ROUTES: &[(&str, Role, bool)] = &[
    ("GET /marketplace.git/info/refs?service=git-upload-pack", Viewer, true),
    (
        "GET /catalog/local/global/publishers/private/marketplace.git/info/refs?service=git-upload-pack",
        Viewer,
        true,
    ),
    ("GET /skills/SKILL/marketplace.git/info/refs?service=git-upload-pack", Viewer, true),
    ("GET /skills/HIDDEN/marketplace.git/info/refs?service=git-upload-pack", Viewer, true),
    ("GET /sets/web/marketplace.git/info/refs?service=git-upload-pack", Viewer, true),
    ("POST /marketplace.git/git-upload-pack", Viewer, true),
    ("POST /sets/web/marketplace.git/git-upload-pack", Viewer, true),
];

#[tokio::test]
async fn every_route_with_every_kind_of_caller() {
    call_each(ROUTES).await;
}

#[tokio::test]
#[ignore = "needs git"]
async fn every_route_of_git_with_every_kind_of_caller() {
    call_each(GIT_ROUTES).await;
}

async fn call_each(routes: &[(&str, Role, bool)]) {
    for public_read in [false, true] {
        let fixture = Fixture::with(Kind::Sqlite, Options { public_read, ..options() }).await;
        let (operator, server) =
            (fixture.client().await, Served::start(&fixture.engine, Settings::default()).await);
        operator.upload("hidden", "One.").await;
        let revoked = server.token("revoked@local", Admin).await;
        assert_eq!(server.call(&revoked, "GET /v1/~/skills", "").await.0, 200);
        operator.access().unwrap().revoke_token(&"revoked".parse().unwrap()).await.unwrap();
        let (stranger, link) =
            (server.token("admin@other", Admin).await, server.token("link@local", None).await);

        for (number, (route, needed, is_public)) in routes.iter().enumerate() {
            let line = &prepared(route, number, &operator, &server).await;
            let status = async |token: &str| server.call(token, line, body_for(route)).await.0;
            // To a caller who reads served skills, one that is not served does not exist.
            let outsider = |refusal| match public_read {
                true if *is_public => vec![200],
                true => vec![refusal, 404],
                false => vec![refusal],
            };
            assert!(outsider(401).contains(&status("").await), "no token: {line}");
            assert!(outsider(403).contains(&status(&stranger).await), "another project: {line}");
            assert_eq!(
                [status(&revoked).await, status(&link).await, status("guess").await],
                [401; 3],
                "{line}"
            );
            for role in Role::ALL.iter().filter(|role| *role <= needed || route.starts_with("GET"))
            {
                let expected = if role >= needed { 200 } else { 403 };
                assert_eq!(
                    status(&server.token(&format!("{role}@local"), *role).await).await,
                    expected,
                    "{role}: {line}"
                );
            }
        }
        for (line, expected) in [("GET /healthz", 200), ("GET /readyz", 200), ("GET /metrics", 401)]
        {
            assert_eq!(server.call("", line, "").await.0, expected, "{line}");
        }
    }
}

/// Each route that gives a revision's content, with whether its uploader and the writers get one
/// that waits, and whether they can read one that is not served.
const CONTENT: &[(&str, bool, bool)] = &[
    ("GET /v1/~/skills/private-notes/revisions/REV?alt=media", true, false),
    ("GET /download/v1alpha/~/skills/private-notes/revisions/REV?alt=media", true, false),
    ("GET /v1/~/skills/private-notes:fetch?revision=REV", true, false),
    ("GET /v1/~/skills/private-notes:fetch?revision=REV&inspect=true", true, true),
    ("GET /v1/~/skills/private-notes:fetch?revision=REV&released=true", false, false),
    ("GET /v1beta1/~/skills/notes/revisions/REV", false, false),
    ("GET /.well-known/agent-skills/private-notes/REV.zip", false, false),
    ("GET /skills/notes@REV/.well-known/agent-skills/index.json", false, false),
    ("MCP tools/call load_skill", false, false),
    ("MCP tools/call read_skill_file", false, false),
    ("MCP resources/read", false, false),
];

async fn gives_content(server: &Served, token: &str, route: &str, revision: &str) -> bool {
    let Some(method) = route.strip_prefix("MCP ") else {
        return server.call(token, &route.replace("REV", revision), "").await.0 == 200;
    };
    let (method, params) = match method.split_once(' ') {
        Some((method, name)) => (
            method,
            json!({ "name": name, "arguments": { "skill": format!("notes@{revision}"), "path": "SKILL.md" } }),
        ),
        None => {
            (method, json!({ "uri": format!("skill://private-notes/{revision}/notes/SKILL.md") }))
        }
    };
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let request =
        server.request(token, "POST /mcp").header("accept", "application/json, text/event-stream");
    let reply =
        request.header("content-type", "application/json").body(body.to_string()).send().await;
    reply.unwrap().text().await.unwrap().contains("Body of")
}

#[tokio::test]
async fn every_route_that_gives_content_with_every_kind_of_revision() {
    let fixture = Fixture::with(Kind::Http, Options { public_read: true, ..options() }).await;
    let (server, admin) = (fixture.server(), fixture.client().await);
    let uploader = fixture.holder("uploader", Proposer).await;
    admin.serve("notes", "Body of the default.").await;
    let kinds = ["released", "waiting", "rejected", "withdrawn", "binned"];
    for kind in kinds {
        let upload = Upload {
            revision: kind.parse().ok(),
            ..upload_of("notes", &format!("Body of {kind}."))
        };
        uploader.send("notes", upload).await.unwrap();
        admin.rule("notes", kind, kind.parse().unwrap_or(Release::Released)).await.unwrap();
    }
    admin.change("notes", Change::DeleteRevision("binned".parse().unwrap())).await.unwrap();
    let link = server.token("link@local", None).await;

    let mut callers = vec![("nobody".to_owned(), String::new(), false)];
    callers.push(("uploader".into(), server.token("uploader@local", Proposer).await, false));
    for role in Role::ALL {
        callers.push((
            role.to_string(),
            server.token(&format!("{role}@local"), *role).await,
            *role >= User,
        ));
    }
    for (route, tries_waiting, inspects) in CONTENT {
        for kind in kinds {
            for (name, token, is_writer) in &callers {
                let is_insider = *is_writer || (name == "uploader" && kind != "withdrawn");
                let expected = match kind {
                    "released" => true,
                    "waiting" => is_insider && *tries_waiting,
                    "rejected" | "withdrawn" => is_insider && *inspects,
                    _ => false,
                };
                assert_eq!(
                    gives_content(server, token, route, kind).await,
                    expected,
                    "{name}, {kind}: {route}"
                );
            }
            if route.contains("well-known") {
                let linked = route.replace("GET ", &format!("GET /link/{link}"));
                assert_eq!(
                    gives_content(server, "", &linked, kind).await,
                    kind == "released",
                    "{linked}"
                );
            }
        }
    }
}

#[tokio::test]
async fn googles_methods_release_at_once_unless_review_is_required() {
    let fixture = Fixture::new(Kind::Http).await;
    let (server, admin) = (fixture.server(), fixture.client().await);
    let token = server.admin().await;
    for (name, is_required, release) in
        [("free", false, Release::Released), ("strict", true, Release::Waiting)]
    {
        admin.governance().unwrap().require_review(is_required).await.unwrap();
        Client::of(&fixture.engine, "local").serve(name, "The operator's.").await;
        let initial = json!({ "targetState": "TARGET_STATE_ACTIVE", "initialRevision": body_for("revisions") });
        for (line, body, skill) in [
            (
                format!("POST /v1/~/skills/private-{name}/revisions"),
                body_for("revisions"),
                name.to_owned(),
            ),
            (format!("PATCH /v1beta1/~/skills/{name}"), body_for("v1beta1"), name.to_owned()),
            (
                format!("POST /v1beta1/~/skills?skillId={name}-a"),
                body_for("v1beta1"),
                format!("{name}-a"),
            ),
            (format!("POST /v1/~/skills?skillId={name}-b"), initial, format!("{name}-b")),
        ] {
            assert_eq!(server.call(&token, &line, body).await.0, 200, "{line}");
            assert_eq!(admin.releases(&skill).await[0], release, "{line}");
        }
        let activate = json!({ "targetState": "TARGET_STATE_ACTIVE" });
        let (status, _) =
            server.call(&token, &format!("PATCH /v1/~/skills/private-{name}-b"), activate).await;
        assert_eq!(status, if is_required { 403 } else { 200 });
    }
}

fn policy(grants: &[(Role, &str)]) -> Policy {
    Policy {
        grants: Grants(grants.iter().map(|(role, who)| (*role, Member::user(who))).collect()),
        etag: Vec::new(),
    }
}

#[tokio::test]
async fn a_policy_shares_one_skill_with_another_project_and_shows_nothing_else() {
    let fixture = Fixture::new(Kind::Http).await;
    let (admin, server) = (fixture.client().await, fixture.server());
    admin.upload("shared", "One.").await;
    admin.serve("secret", "One.").await;
    let guest = server.client(&server.token("ci@other", Viewer).await);
    assert_eq!(guest.summaries(&Paging::first(5)).await.unwrap_err().code, Code::PermissionDenied);

    let access = admin.access().unwrap();
    let before = access.policy(&id("shared")).await.unwrap();
    assert_eq!(before.grants.role_of("author@local"), Some(Admin), "the creator");
    access.set_policy(&id("shared"), policy(&[(User, "ci@other")])).await.unwrap();
    assert_eq!(access.set_policy(&id("shared"), before).await.unwrap_err().code, Code::Aborted);

    let start = guest.changes(None).await.unwrap().sequence;
    assert_eq!(guest.ids("").await, ["private-shared"]);
    assert_eq!(guest.publishers().await.unwrap().iter().map(|it| it.skills).sum::<usize>(), 1);
    guest.download(&id("shared"), None, Purpose::Inspect).await.unwrap();
    guest.serve("shared", "Two.").await;
    assert_has(
        &guest.history(Some(&id("shared")), &Paging::first(1)).await.unwrap().items[0].actor,
        "ci@other",
    );
    assert_lacks(guest.story("shared").await.join("\n"), "access");
    assert_has(admin.story("shared").await.join("\n"), "user:ci@other user");
    for name in ["secret", "missing"] {
        assert_eq!(guest.skill(&id(name)).await.unwrap_err().code, Code::PermissionDenied);
        assert_eq!(
            guest.send(name, upload_of(name, "Mine.")).await.unwrap_err().code,
            Code::PermissionDenied
        );
    }
    admin.move_to("secret", State::Disabled).await.unwrap();
    let changes = guest.changes(Some(start)).await.unwrap();
    assert!(changes.reload && changes.skills.is_empty());

    access.set_policy(&id("shared"), policy(&[])).await.unwrap();
    assert_eq!(guest.served("shared").await.unwrap_err().code, Code::PermissionDenied);
}

#[tokio::test]
async fn public_reading_lists_served_skills_only() {
    let fixture = Fixture::with(Kind::Http, Options { public_read: true, ..options() }).await;
    let admin = fixture.client().await;
    admin.serve("open", "One.").await;
    admin.upload("hidden", "One.").await;
    let anyone = fixture.server().client("");
    assert_eq!(anyone.ids("publisher=private").await, ["private-open"]);
    assert_eq!(anyone.ids("state=DISABLED OR NOT state=ACTIVE").await, [""; 0]);
}

#[tokio::test]
async fn a_token_expires_though_it_is_cached() {
    static IS_LATER: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let clock = || {
        now()
            + SignedDuration::from_hours(IS_LATER.load(std::sync::atomic::Ordering::SeqCst).into())
    };
    let fixture = Fixture::with(Kind::Http, Options { clock, ..options() }).await;
    let token = NewToken {
        name: "brief".parse().unwrap(),
        role: Some(Viewer),
        expire_time: Some(now() + SignedDuration::from_mins(1)),
    };
    let (_, secret) = fixture.client().await.access().unwrap().create_token(token).await.unwrap();
    let client = fixture.server().client(secret.reveal());
    client.publishers().await.unwrap();
    IS_LATER.store(true, std::sync::atomic::Ordering::SeqCst);
    assert_has(client.publishers().await.unwrap_err(), "expired");
}

#[tokio::test]
async fn a_disable_by_another_process_holds_on_the_very_next_request() {
    let sandbox = Sandbox::new();
    sandbox.skill("notes", "One.");
    sandbox.ok("publish notes");
    let token = sandbox.ok("token create reader --role viewer");
    let engine =
        Engine::open(&skillreg::engine::Database::Folder(sandbox.home()), Options::default())
            .await
            .unwrap();
    let server = Served::start(&engine, Settings::default()).await;
    let gives_content = |route: &&&str| {
        route.contains("media")
            || route.ends_with(":fetch")
            || route.ends_with(".zip")
            || route.contains("SKILL/.well-known")
            || route.contains("v1beta1/~/skills/SKILL")
    };
    let routes = ROUTES.iter().filter(|it| it.2).map(|it| &it.0).filter(gives_content);
    for route in routes.map(|route| route.replace("SKILL", "notes")) {
        for (command, is_served) in [("activate notes", true), ("disable notes", false)] {
            sandbox.ok(command);
            assert_eq!(server.call(token.trim(), &route, "").await.0 == 200, is_served, "{route}");
        }
    }
    let stored = std::fs::read_dir(sandbox.home())
        .unwrap()
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
    assert_lacks(String::from_utf8_lossy(&stored.collect::<Vec<u8>>()), token.trim());
}

#[tokio::test]
async fn a_caller_is_told_whether_they_can_change_anything() {
    let fixture = Fixture::new(Kind::Http).await;
    let (server, owner) = (fixture.server(), fixture.client().await);
    owner.serve("notes", "One.").await;
    assert!(owner.may_write().await.unwrap());
    let guest = server.client(&server.token("guest@other", Role::Admin).await);
    for (role, may_write) in [(Role::Viewer, false), (Role::User, true)] {
        let mut policy = owner.access().unwrap().policy(&id("notes")).await.unwrap();
        policy.grants.0.insert((role, Member::user("guest@other")));
        owner.access().unwrap().set_policy(&id("notes"), policy).await.unwrap();
        assert_eq!(guest.may_write().await.unwrap(), may_write);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revoked_token_leaves_no_role_to_a_namesake() {
    let (fixture, mut sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    sandbox.set("SKILLREG_REGISTRY", fixture.target());
    let server = Served::start(&fixture.engine, Settings::default()).await;
    let make =
        |role: &str| server.client(sandbox.ok(&format!("token create ci --role {role}")).trim());
    let holds = |name: &str| sandbox.ok(&format!("access list {name}")).contains("ci@local");
    let writer = make("user");
    for name in ["notes", "memos"] {
        writer.serve(name, "Body.").await;
    }
    sandbox.ok("token revoke ci");
    assert_has(sandbox.ok("history notes"), "user:ci@local cleared");
    sandbox.ok("access grant memos ci --role user");
    let reader = make("viewer");
    assert_eq!(
        reader.move_to("notes", State::Disabled).await.unwrap_err().code,
        Code::PermissionDenied
    );
    reader.move_to("memos", State::Disabled).await.unwrap();

    // As an earlier release left it: revoked and made again, with the grant still there.
    sandbox.ok("token revoke ci");
    let writer = make("user");
    writer.serve("stale", "Body.").await;
    fixture.tamper(
        "UPDATE registry SET sequence = sequence + 2;
         INSERT INTO history SELECT sequence - 1, 'local/global', 'token', 'ci', NULL, 0, '', 'deleted', '{}', '{}' FROM registry;
         INSERT INTO history SELECT sequence, 'local/global', 'token', 'ci', NULL, 0, '', 'created', '{}', '{}' FROM registry",
    )
    .await;
    writer.serve("fresh", "Body.").await;
    assert!(holds("stale"));
    drop(sandbox.serve(""));
    assert_eq!(["stale", "fresh"].map(holds), [false, true]);
}

#[tokio::test]
async fn the_public_learns_only_what_is_served_and_a_viewer_reads_no_excerpt_of_the_rest() {
    let fixture = Fixture::with(Kind::Http, Options { public_read: true, ..options() }).await;
    let (server, author) = (fixture.server(), fixture.client().await);
    for name in ["notes", "notes", "hidden"] {
        author.serve(name, &format!("Run !`unique {}`", author.ids("").await.len())).await;
    }
    author.move_to("hidden", State::Disabled).await.unwrap();
    let viewer = server.token("reader@local", Viewer).await;
    let told = async |token: &str, paths: &[&str]| {
        let mut all = String::new();
        for path in paths {
            let (status, reply) = server.call(token, &format!("GET /v1/~/{path}"), "").await;
            assert_eq!(status, 200, "{path}");
            all += &reply.to_string();
        }
        all
    };
    let served = [
        "skills",
        "skills:search?searchString=notes",
        "skills/private-notes",
        "skills/private-notes:fetch",
        "skills/private-notes/revisions",
        "skills/private-notes/revisions/rev-2",
    ];
    for private in ["author@local", "unique", "earlierDefault", "findings/"] {
        assert_has(told(&viewer, &served).await, private);
        assert_lacks(told("", &served).await, private);
    }
    assert_lacks(told("", &["skills:summaries"]).await, "\"rev-2\",\"rev-1\"");
    let unserved =
        ["skills/private-hidden/revisions", "skills/private-hidden/revisions/rev-1", "operations"];
    assert_has(told(&server.admin().await, &unserved).await, "unique");
    assert_lacks(told(&viewer, &unserved).await, "unique");
}
