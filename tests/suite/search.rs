//! Search and agents, on every kind of registry.

use serde_json::{Value, json};
use skillreg::model::{ChangeKind, Code, Edit, Role, Rule, State};
use skillreg::package::check_card;
use skillreg::registry::{AgentEdit, Change, Paging, Query, Ranking, Upload};

use crate::support::archives::zip;
use crate::support::assert_has;
use crate::support::registries::{Client, Fixture, Kind, options};
use crate::support::sandbox::Sandbox;
use crate::support::screen::Screen;
use crate::support::served::mock;

crate::on_every_registry![
    a_task_finds_its_skill,
    it_is_said_when_nothing_fits_well,
    the_next_search_sees_every_write,
    filters_apply_before_the_cut,
    keywords_follow_googles_syntax,
    an_agent_is_added_found_replaced_and_removed,
];

const SKILLS: [(&str, &str, &str); 6] = [
    ("pdf", "Reads documents.", "Open the file."),
    ("pdf-forms", "Fills PDF forms, merges PDF files and signs a PDF.", "For each PDF, PDF, PDF."),
    (
        "incident-triage",
        "Sorts an alert by severity and names its owner.",
        "Check the kubelet first.",
    ),
    ("release-notes", "Writes the notes for a release.", "Group the merged changes."),
    ("translate-docs", "把技术文档翻译成中文。", "保留代码块。"),
    ("minutes", "会議の議事録を作成します。", "決定事項を書く。"),
];

pub fn skill_text((name, description, body): (&str, &str, &str)) -> String {
    format!(
        "---\nname: {name}\ndescription: {description}\nlicense: MIT\nmetadata:\n  team: docs-{}\n---\n{body}\n",
        name.len()
    )
}

pub async fn catalogue(fixture: &Fixture) -> Client {
    let registry = fixture.client().await;
    for skill in SKILLS {
        let upload = Upload {
            archive: zip([("SKILL.md", skill_text(skill))]),
            serve: true,
            ..Upload::default()
        };
        registry.send(skill.0, upload).await.unwrap();
    }
    registry
}

/// The private skills that are found, in order.
async fn find(registry: &Client, query: Query, size: usize) -> Vec<String> {
    let found = registry.search(&query, &Paging::first(size)).await.unwrap().page.items;
    found.iter().filter(|it| it.id.is_private()).map(|it| it.id.bare().to_owned()).collect()
}

async fn a_task_finds_its_skill(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    for (text, best) in [
        ("who owns these alerts?", "incident-triage"),
        ("kubelet", "incident-triage"),
        ("sever", "incident-triage"),
        ("PDF", "pdf"),
        ("private-pdf", "pdf"),
        ("翻译文档", "translate-docs"),
        ("議事録", "minutes"),
        ("id:\"merged changes\" AND (NOT * \0 '", "release-notes"),
    ] {
        assert_eq!(find(&registry, Query::intent(text), 1).await, [best], "{text}");
    }
    assert_eq!(find(&registry, Query::intent("zebra the"), 5).await, [""; 0]);
    assert_eq!(find(&fixture.client_in("other").await, Query::intent("pdf"), 5).await, [""; 0]);
    assert_eq!(
        registry.search(&Query::intent("pdf"), &Paging::first(1)).await.unwrap().method.ranking,
        Ranking::Words
    );
    assert_has(
        registry.search(&Query::intent(&"a".repeat(4097)), &Paging::first(1)).await.unwrap_err(),
        "4096",
    );
}

async fn it_is_said_when_nothing_fits_well(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    for (text, fits_poorly) in [
        ("pdf", false),
        ("kubelet", false),
        ("merge pdf files", false),
        ("my zebra has eaten an owner manual", true),
    ] {
        let found = registry.search(&Query::intent(text), &Paging::first(1)).await.unwrap();
        assert_eq!((found.page.items.len(), found.fits_poorly), (1, fits_poorly), "{text}");
    }
}

async fn the_next_search_sees_every_write(fixture: Fixture) {
    let (reader, writer) = (fixture.client().await, fixture.reopen(options()).await);
    let found = async |text| find(&reader, Query::intent(text), 5).await.len();
    assert_eq!(found("zebra").await, 0);
    writer.serve("notes", "zebra").await;
    assert_eq!(found("zebra").await, 1);
    writer.serve("notes", "giraffe").await;
    assert_eq!([found("zebra").await, found("giraffe").await], [0, 1]);
    for (state, expected) in [(State::Disabled, 0), (State::Deprecated, 1)] {
        writer.move_to("notes", state).await.unwrap();
        assert_eq!(found("giraffe").await, expected);
    }
    writer.change("notes", Change::Delete).await.unwrap();
    assert_eq!(found("giraffe").await, 0);
}

async fn filters_apply_before_the_cut(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    registry.upload("draft", "One PDF.").await;
    let label =
        Edit { set_labels: [("tier".parse().unwrap(), "1".into())].into(), ..Edit::default() };
    registry.edit("pdf-forms", label).await.unwrap();
    for (filter, expected) in [
        ("labels.tier=1", &["pdf-forms"][..]),
        ("NOT frontmatter.metadata.team=docs-3", &["pdf-forms"]),
        ("state=DISABLED", &["draft"]),
        ("updateTime<\"2001-01-01T00:00:00Z\"", &[]),
    ] {
        let query = Query { filter: filter.parse().unwrap(), ..Query::intent("pdf") };
        assert_eq!(find(&registry, query, 1).await, expected, "{filter}");
    }
    let first = registry.search(&Query::intent("pdf"), &Paging::first(1)).await.unwrap().page;
    let second = registry
        .search(&Query::intent("pdf"), &Paging { token: first.next, ..Paging::first(1) })
        .await
        .unwrap()
        .page;
    assert_eq!((second.items[0].id.bare(), second.next), ("pdf-forms", None));
}

async fn keywords_follow_googles_syntax(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    let keywords = |text| Query { keyword: true, ..Query::intent(text) };
    for (text, expected) in [
        ("PDF", &["pdf", "pdf-forms"][..]),
        ("kubelet", &[]),
        ("name:inc*", &["incident-triage"]),
        ("name:private-pdf-f*", &["pdf-forms"]),
        ("pdf AND NOT description:forms", &["pdf"]),
        ("pdf AND NOT name:pdf-forms", &["pdf"]),
        ("name:pdf-forms -a-a", &["pdf-forms"]),
        ("description:(severity OR zebra) owner", &["incident-triage"]),
        ("description:\"merges pdf\"", &["pdf-forms"]),
        ("\"pdf merges\"", &[]),
        ("frontmatter.license:mit display_name:minutes", &["minutes"]),
        ("frontmatter.metadata.team:docs-3", &["pdf"]),
        ("技术文档", &["translate-docs"]),
        ("skillId=\"urn:skill:projects-local:locations:global:private-pdf\"", &["pdf"]),
    ] {
        assert_eq!(find(&registry, keywords(text), 9).await, expected, "{text}");
    }
    for (text, fault) in [
        ("pdf AND (", "at byte 9"),
        ("pdf colour:red", "`colour`, at byte 4"),
        ("name=pdf", "takes `:`"),
    ] {
        let error = registry.search(&keywords(text), &Paging::first(1)).await.unwrap_err();
        assert_eq!(error.code, Code::InvalidArgument);
        assert_has(error, fault);
    }
}

pub fn card(skill: &str) -> Value {
    json!({
        "name": "Billing Desk", "description": "Answers questions about money.", "version": "1.2.0",
        "supportedInterfaces": [{ "url": "https://billing.example.com/a2a", "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0" }],
        "capabilities": {}, "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
        "skills": [
            { "id": "plans", "name": "Compare plans", "description": "Says what each plan costs.", "tags": ["pricing"] },
            { "id": skill, "name": format!("Issue a {skill}"), "description": "For one order.", "tags": ["order_desk"] },
        ],
    })
}

async fn an_agent_is_added_found_replaced_and_removed(fixture: Fixture) {
    let (registry, id) = (fixture.client().await, &"billing".parse().unwrap());
    let agents = registry.agents().unwrap();
    let put = async |skill| {
        let profile = check_card(card(skill).to_string().as_bytes()).profile;
        agents
            .change_agent(id, Some(AgentEdit { profile, ..AgentEdit::default() }), None)
            .await
            .unwrap()
            .effect
    };
    let found = async |text, keyword| {
        agents
            .search_agents(&Query { keyword, ..Query::intent(text) }, &Paging::first(5))
            .await
            .unwrap()
            .items
            .len()
    };
    assert_eq!(
        [put("refund").await, put("refund").await],
        [ChangeKind::Created, ChangeKind::Unchanged]
    );
    assert_eq!(agents.agent(id).await.unwrap().profile.card, Some(card("refund")));
    assert_eq!(
        [found("I need refunds", false).await, found("skills.tags:pricing", true).await],
        [1, 1]
    );
    assert_eq!(find(&registry, Query::intent("refund"), 5).await, [""; 0]);
    let other = fixture.client_in("other").await;
    assert_eq!(other.agents().unwrap().list_agents(&Paging::first(5)).await.unwrap().items, []);

    assert_eq!(put("voucher").await, ChangeKind::Updated);
    assert_eq!([found("refund", true).await, found("skills:voucher", true).await], [0, 1]);
    agents.change_agent(id, None, None).await.unwrap();
    assert_eq!(found("voucher", false).await, 0);
    let history = registry.history(None, &Paging::first(1)).await.unwrap().items.remove(0);
    assert_eq!(format!("{} {}", history.subject, history.what()), "agent billing deleted");
}

#[test]
fn cards_of_both_versions_are_judged_with_their_places() {
    let mut old = card("refund");
    old.as_object_mut().unwrap().remove("supportedInterfaces");
    (old["url"], old["protocolVersion"]) = ("https://billing.example.com".into(), "0.3.0".into());
    let saved = format!("\u{feff}{old:#}").replace('\n', "\r\n");
    for bytes in
        [saved.clone().into_bytes(), saved.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let report = check_card(&bytes);
        assert_eq!(report.findings, []);
        assert_eq!(report.profile.unwrap().card.unwrap(), old);
    }
    let with = |pointer: &str, value: Value| {
        let mut card = card("refund");
        *card.pointer_mut(pointer).unwrap() = value;
        format!("{card:#}")
    };
    let deep = (0..40).fold(json!(1), |inner, _| json!({ "a": inner }));
    for (text, rule, marked) in [
        ("{\"name\": \"a\",\n}".to_owned(), Rule::CardInvalid, Some("}")),
        (with("/version", json!(1.2)), Rule::CardInvalid, Some("1.2")),
        (with("/skills/1/id", json!("plans")), Rule::CardInvalid, Some("\"plans\"")),
        (
            with("/supportedInterfaces/0/url", json!("billing")),
            Rule::CardInvalid,
            Some("\"billing\""),
        ),
        (with("/skills/0/description", json!(" ")), Rule::CardFieldMissing, Some("\" \"")),
        (with("/capabilities", deep), Rule::CardTooLarge, None),
        (with("/description", json!("a".repeat(160_000))), Rule::CardTooLarge, None),
    ] {
        let report = check_card(text.as_bytes());
        let found: Vec<_> = report
            .findings
            .iter()
            .map(|it| (it.rule, it.position.as_ref().map(|it| &*it.excerpt.marked)))
            .collect();
        assert_eq!((found, report.profile), (vec![(rule, marked)], None));
    }
}

pub fn sandbox_with_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    SKILLS
        .into_iter()
        .for_each(|skill| drop(sandbox.write(&format!("{}/SKILL.md", skill.0), skill_text(skill))));
    sandbox.ok("publish . --activate");
    sandbox
}

#[tokio::test(flavor = "multi_thread")]
async fn the_commands_show_inline_skills_apart() {
    let sandbox = sandbox_with_skills();
    sandbox.write("card.json", card("refund").to_string());
    let route = axum::routing::get(async || card("pdf").to_string());
    let url = mock(axum::Router::new().route("/.well-known/agent-card.json", route)).await;
    let transcript = sandbox.transcript(&[
        "agents add card.json",
        &format!("agents add {url}"),
        "deprecate pdf-forms",
        "search pdf",
        "search --keyword 'pdf AND'",
        "agents search pricing",
        "agents remove billing-desk --yes",
    ]);
    insta::assert_snapshot!(transcript.replace(&url, "URL"));
}

#[test]
fn a_damaged_or_foreign_index_is_made_again() {
    let (sandbox, other) = (sandbox_with_skills(), Sandbox::new());
    let index = sandbox.home().join("index");
    let check = || assert_eq!(sandbox.json("search kubelet")[0]["id"], "private-incident-triage");
    check();
    for ending in ["idx", "term", "store", "json"] {
        let files = std::fs::read_dir(&index).unwrap().map(|file| file.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|it| it == ending)) {
            let mut bytes = std::fs::read(&file).unwrap();
            let half = bytes.len() / 2;
            bytes[..half].fill(0x55);
            std::fs::write(file, bytes).unwrap();
        }
        check();
    }
    other.ok("search anything");
    std::fs::remove_dir_all(&index).unwrap();
    std::fs::rename(other.home().join("index"), &index).unwrap();
    check();
}

#[tokio::test]
async fn a_caller_finds_only_what_they_may_get() {
    let fixture = Fixture::new(Kind::Http).await;
    let admin = catalogue(&fixture).await;
    let mut policy = skillreg::model::Policy::default();
    policy.grants.0.insert((Role::Viewer, skillreg::model::Member::user("ci@other")));
    admin
        .access()
        .unwrap()
        .set_policy(&"private-pdf-forms".parse().unwrap(), policy)
        .await
        .unwrap();
    let guest = fixture.server().client(&fixture.server().token("ci@other", Role::Admin).await);
    assert_eq!(find(&guest, Query::intent("pdf"), 1).await, ["pdf-forms"]);
}

#[tokio::test]
async fn the_search_agents_and_activity_views() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = catalogue(&fixture).await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    assert_has(screen.press("3").await, "No A2A agents yet");
    screen.press("u").await;
    screen.paste(sandbox.write("card.json", card("pdf").to_string())).await;
    insta::assert_snapshot!("agents_80x24", screen.press("Enter").await);
    assert_has(screen.press("v").await, "\"version\": \"1.2.0\"");

    screen.press("f").await;
    assert_has(screen.write("sev").await, "›incident-triage");
    screen.press("Ctrl-U").await;
    insta::assert_snapshot!("search_80x24", screen.write("pdf").await);
    assert_has(screen.press("Down Down").await, "An inline skill of Billing Desk");
    assert_has(screen.press("Up Enter").await, "pdf-forms @ rev-1");

    insta::assert_snapshot!("activity_80x24", screen.press("x Enter 4").await);
    assert_has(screen.press("]").await, "update private-pdf-forms");
    assert_has(screen.press("3 d Tab Enter").await, "Removed the agent billing-desk");
}
