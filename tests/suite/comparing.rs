//! `grep`, `similar` and `triggers`, on every kind of registry and on the screens.

use ratatui::style::{Modifier, Style};
use serde_json::json;
use skillreg::model::{Edit, Role, State};
use skillreg::package::{Prompt, Prompts};
use skillreg::registry::{Draft, Grep, OnFindings, Paging, Query, Upload};
use skillreg::tui::Settings;

use crate::search::{catalogue, sandbox_with_skills, skill_text};
use crate::support::archives::{noise, zip};
use crate::support::registries::{Client, Fixture, Kind, id, upload_of};
use crate::support::sandbox::Sandbox;
use crate::support::screen::Screen;
use crate::support::{assert_has, assert_lacks};

crate::on_every_registry![
    grep_finds_exact_text_in_every_file,
    grep_reads_only_what_the_caller_may,
    near_duplicates_and_rivals_are_found,
    a_draft_ranks_as_it_would_once_published,
];

fn wanted(text: &str) -> Grep {
    Grep { text: text.into(), limit: 10, ..Grep::default() }
}

async fn lines(registry: &Client, grep: Grep) -> Vec<String> {
    let found = registry.discovery().unwrap().grep(&grep, None).await.unwrap().lines;
    found
        .iter()
        .map(|it| format!("{} {}:{} {}", it.skill.bare(), it.file, it.line, it.text))
        .collect()
}

async fn send(registry: &Client, skill: (&str, &str, &str), more: &[(&str, &[u8])]) {
    let text = skill_text(skill);
    let archive = zip([("SKILL.md", text.as_bytes())].iter().chain(more).copied());
    registry.send(skill.0, Upload { archive, serve: true, ..Upload::default() }).await.unwrap();
}

async fn grep_finds_exact_text_in_every_file(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    let wide: Vec<u8> =
        "\u{feff}One\r\nRun a.b(*) Él\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let long = format!("{} a.b(*) {}", "é".repeat(500), "z".repeat(500));
    let font = [&noise(40_000)[..], b"a.b(*)"].concat();
    let files = [
        ("font.ttf", &font[..]),
        ("docs/wide.txt", &wide[..]),
        ("long.json", long.as_bytes()),
        ("picture.png", b"\x89PNG\0\0\x01\x02\0\0a.b(*)"),
        ("run.sh", b"axb\n\n  a.b(*)  "),
    ];
    send(&registry, ("tools", "Has tools.", "Body."), &files).await;
    let found = lines(&registry, wanted("a.b(*)")).await;
    assert_eq!(
        [&found[0], &found[2]],
        ["tools docs/wide.txt:2 Run a.b(*) Él", "tools run.sh:3 a.b(*)"]
    );
    assert!(
        found.len() == 3 && found[1].len() < 250 && found[1].contains("é a.b(*) z"),
        "{found:?}"
    );
    assert_eq!(lines(&registry, wanted("él")).await.len(), 0);
    assert_eq!(lines(&registry, Grep { ignores_case: true, ..wanted("él") }).await.len(), 1);

    let discovery = registry.discovery().unwrap();
    let two = discovery.grep(&Grep { limit: 2, ..wanted("a.b(*)") }, None).await.unwrap();
    assert_eq!((two.lines.len(), two.is_cut), (2, true));
    let rest = discovery.grep(&wanted("license: MIT"), Some(&id("release-notes"))).await.unwrap();
    let skills: Vec<_> = rest.lines.iter().map(|it| it.skill.bare()).collect();
    assert_eq!((skills, rest.is_cut), (vec!["tools", "translate-docs"], false));
    for text in ["", "a\nb", &"a".repeat(257)] {
        assert_has(discovery.grep(&wanted(text), None).await.unwrap_err(), "the text to look for");
    }
}

async fn grep_reads_only_what_the_caller_may(fixture: Fixture) {
    let (writer, viewer) = (fixture.client().await, fixture.holder("viewer", Role::Viewer).await);
    for name in ["disabled", "served"] {
        writer.serve(name, "Zebra one.").await;
    }
    writer.move_to("disabled", State::Disabled).await.unwrap();
    writer.upload("served", "Zebra two.").await;
    writer.upload("waiting", "Zebra three.").await;
    assert_eq!(lines(&viewer, wanted("Zebra")).await, ["served SKILL.md:6 Zebra one."]);
    assert_eq!(lines(&writer, wanted("Zebra")).await.len(), 3);
    assert_eq!(lines(&fixture.client_in("other").await, wanted("Zebra")).await.len(), 0);

    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let leaky = upload_of("leaky", &format!("Use token {secret} here."));
    writer.send("leaky", Upload { findings: OnFindings::Allow, ..leaky }).await.unwrap();
    assert_eq!(lines(&writer, wanted(&secret[..12])).await.len(), 0);
    let found = lines(&writer, wanted("Use token")).await.concat();
    assert_has(&found, "***");
    assert_lacks(found, &secret[4..12]);
}

fn draft_of((name, description, body): (&str, &str, &str)) -> Draft {
    Draft {
        skill: Some(id(name)),
        name: name.into(),
        description: description.into(),
        body: body.into(),
    }
}

fn steps(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|it| format!("Check gauge{it} against valve{it}.\n")).collect()
}

async fn near_duplicates_and_rivals_are_found(fixture: Fixture) {
    let (registry, viewer) = (catalogue(&fixture).await, fixture.holder("v", Role::Viewer).await);
    let boiler = ("boiler", "Inspects a steam boiler for leaks.", &*steps(0..100));
    send(&registry, boiler, &[]).await;
    send(&registry, ("rounds", "Walks the plant.", &steps(3..103)), &[]).await;
    send(&registry, ("leaks", "Inspects any steam boiler for leaks.", "Look."), &[]).await;
    let hidden = zip([("SKILL.md", skill_text(("hidden", boiler.1, boiler.2)))]);
    registry.send("hidden", Upload { archive: hidden, ..Upload::default() }).await.unwrap();

    let like = async |caller: &Client, draft: Draft| {
        let found = caller.discovery().unwrap().similar(&draft).await.unwrap();
        found.iter().map(|it| format!("{} {}", it.id.bare(), it.is_duplicate)).collect::<Vec<_>>()
    };
    assert_eq!(
        like(&registry, draft_of(boiler)).await,
        ["hidden true", "rounds true", "leaks false"]
    );
    assert_eq!(like(&viewer, draft_of(boiler)).await, ["rounds true", "leaks false"]);
    assert_eq!(like(&registry, draft_of(("zoo", "Feeds zebras.", "Hay."))).await, [""; 0]);

    let [boiler, hidden, rounds] = ["private-boiler", "private-hidden", "private-rounds"];
    assert_eq!(registry.ids("hasDuplicate=true").await, [boiler, hidden, rounds]);
    assert_eq!(viewer.ids("hasDuplicate=true").await, [boiler, rounds]);
    let query = Query { filter: "hasDuplicate=false".parse().unwrap(), ..Query::intent("steam") };
    let found = registry.search(&query, &Paging::first(9)).await.unwrap().page.items;
    assert_eq!(found.iter().map(|it| it.id.bare()).collect::<Vec<_>>(), ["leaks"]);
    registry.serve("rounds", "Rewritten.").await;
    assert_eq!(viewer.ids("hasDuplicate=true").await, [""; 0]);
}

async fn a_draft_ranks_as_it_would_once_published(fixture: Fixture) {
    let registry = catalogue(&fixture).await;
    let skill = ("signing", "Signs a contract that is a PDF.", "Use a pen.");
    let draft = draft_of(skill);
    let prompts = ["sign my contract", "pdf forms", "owner of an alert"].map(String::from);
    let discovery = registry.discovery().unwrap();
    let before = discovery.standings(&draft, &prompts).await.unwrap().standings;
    assert_eq!(before.iter().map(|it| it.rank).collect::<Vec<_>>(), [Some(1), Some(2), None]);
    assert_eq!(before[1].above, [id("pdf-forms")]);
    assert_eq!(before[2].above, [id("incident-triage")]);

    send(&registry, skill, &[]).await;
    assert_eq!(discovery.standings(&draft, &prompts).await.unwrap().standings, before);
    for (prompt, standing) in prompts.iter().zip(before) {
        let found = registry.search(&Query::intent(prompt), &Paging::first(9)).await.unwrap();
        let place = found.page.items.iter().position(|it| it.id == id("signing"));
        assert_eq!(place.map(|it| it + 1), standing.rank, "{prompt}");
    }
    let caption = Edit { description: Some("For notaries.".into()), ..Edit::default() };
    registry.edit("signing", caption).await.unwrap();
    let standings = discovery.standings(&draft, &["notaries".into()]).await.unwrap().standings;
    assert_eq!(standings[0].rank, Some(1));

    let too_many = vec![String::new(); Draft::MOST_PROMPTS + 1];
    assert_has(discovery.standings(&draft, &too_many).await.unwrap_err(), "at most 50");
}

#[test]
fn prompts_are_read_in_each_shape_that_people_write() {
    let files = [
        (
            "eval_queries.json",
            json!([{ "query": "+a", "should_trigger": true }, { "query": "-b", "should_trigger": false }]),
        ),
        (
            "evals/evals.json",
            json!({ "skill_name": "notes", "evals": [{ "id": 1, "prompt": "+c" }, { "prompt": "+a" }] }),
        ),
        (
            "evals/a.json",
            json!([{ "question": "+d", "expected_skill": "notes" }, { "question": "-e", "expected_skill": null }]),
        ),
        (
            "evals/b.json",
            json!([{ "question": "-f", "expected_skill": "memos" }, { "question": " " }, 7]),
        ),
        (
            "evals/c.json",
            json!({ "queries": [{ "q": "+g", "expect": "trigger" }, { "q": "-h", "expect": "no-trigger" }] }),
        ),
    ];
    let others = [
        ("eval.yaml", "scenarios:\n- prompt: +i\n- prompt: '-j'\n  expect_activation: false\n"),
        ("evals/one/prompt.md", "---\nname: one\n---\n+k\n"),
        ("evals/broken.json", "[{"),
    ];
    let files = files.map(|(path, value)| (path, value.to_string()));
    let files = files.into_iter().chain(others.map(|(path, text)| (path, text.to_owned())));
    let files = files.filter(|it| Prompts::may_be_in(it.0)).map(|it| (it.0.to_owned(), Ok(it.1)));
    let Prompts { all, unread } = Prompts::of("notes", files);
    let expected = "+a -b +c +d -e -f +g -h +i -j +k".split(' ');
    assert_eq!(all, expected.map(|it| Prompt::new(it, it.starts_with('+'))).collect::<Vec<_>>());
    assert_has(unread.concat(), "evals/broken.json: EOF");
}

const EVALS: &str = "\u{feff}[{\"query\": \"sign my contract\"}, {\"query\": \"fill in pdf forms\"},\r\n{\"query\": \"read documents\", \"should_trigger\": false}]";

fn write_signing(sandbox: &Sandbox) {
    let description = "Fills PDF forms, merges PDF files and signs a contract.";
    sandbox.write("signing/SKILL.md", skill_text(("signing", description, "Use a pen.")));
    sandbox.write("signing/evals/evals.json", EVALS);
}

#[test]
fn the_commands() {
    let sandbox = sandbox_with_skills();
    write_signing(&sandbox);
    insta::assert_snapshot!(sandbox.transcript(&[
        "grep PDF --limit 1",
        "grep -i 'OPEN THE' --json",
        "grep zebra",
        "similar signing",
        "similar private-minutes",
        "triggers signing",
        "triggers private-pdf 'open a document' --json",
        "triggers pdf",
        "search my zebra has eaten an owner manual",
    ]));
}

#[tokio::test]
async fn the_search_view_finds_text_and_opens_at_it() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    let registry = catalogue(&fixture).await;
    let guide = steps(0..200);
    send(&registry, ("boiler", "Inspects.", "Body."), &[("docs/guide.md", guide.as_bytes())]).await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    screen.press("f Tab Tab").await;
    insta::assert_snapshot!("grep_80x24", screen.write("gauge15").await);
    assert_has(screen.press("Down Down").await, "152 Check gauge151");
    let opened = screen.press("Enter").await;
    assert_has(&opened, "152 Check gauge151");
    assert_lacks(opened, "in files");

    screen.press("f Tab Ctrl-U").await;
    assert_has(screen.write("my zebra has eaten an owner manual").await, "Nothing fits well");
    let is_marked = |style: Style| style.add_modifier.contains(Modifier::UNDERLINED);
    screen.press("Ctrl-U").await;
    screen.write("incidents").await;
    assert_eq!(
        [is_marked(screen.style_of("incident-triage  ")), is_marked(screen.style_of("triage  "))],
        [true, false]
    );
}

#[tokio::test]
async fn an_author_sees_what_is_close_and_where_the_skill_ranks() {
    let (fixture, sandbox) = (Fixture::new(Kind::Sqlite).await, Sandbox::new());
    let registry = catalogue(&fixture).await;
    write_signing(&sandbox);
    let workspace = Some(sandbox.path(""));
    let mut screen =
        Screen::unopened(&registry, Settings::default(), workspace).opened(80, 24).await;
    screen.press("e Ctrl-T").await;
    screen.write("notarise a deed").await;
    assert_has(screen.press("Enter").await, "  - notarise a deed");
    screen.press("Down Down End").await;
    insta::assert_snapshot!("ranks_80x24", screen.write(" Notarises deeds.").await);

    screen.press("Ctrl-S Esc").await;
    assert_has(screen.press("u").await, "The description of private-pdf-forms competes");
    send(
        &registry,
        (
            "signing",
            "Fills PDF forms, merges PDF files and signs a PDF.",
            "For each PDF, PDF, PDF.",
        ),
        &[],
    )
    .await;
    let mut screen = Screen::open(&registry, 80, 24).await;
    screen.press("/").await;
    screen.write("has:duplicate").await;
    let table = screen.press("Enter").await;
    assert_lacks(&table, "minutes");
    assert_has(screen.press("=").await, "near-duplicate signing");
    assert_has(screen.press("Enter").await, "signing @ rev-1");
}
