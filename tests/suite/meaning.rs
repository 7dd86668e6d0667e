//! Installing the search models, and what they add.

use std::collections::BTreeSet;

use crate::search::{sandbox_with_skills, skill_text};
use crate::support::registries::{Fixture, Kind};
use crate::support::sandbox::Sandbox;
use crate::support::served::mock;
use crate::support::{assert_has, assert_lacks};

fn install(sandbox: &Sandbox, model: &str, options: &str) {
    let folder = crate::clients::installed(&format!("{model}/model/{model}"));
    sandbox.ok(&format!("model install {model} --from {} {options}", folder.display()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_is_not_whole_is_never_used() {
    let mut sandbox = sandbox_with_skills();
    sandbox.set("HF_ENDPOINT", mock(axum::Router::new().fallback(async || "something else")).await);
    assert_has(sandbox.run("model install"), "checksum");
    assert_eq!(sandbox.home().join("model").read_dir().unwrap().count(), 0);
    sandbox.write("../home/model/multilingual/tokenizer.json", "{}");
    let run = sandbox.run("search pdf");
    assert_has(&run.stderr, "`skillreg model install multilingual` mends it");
    assert_has(&run.stdout, "private-pdf");
}

#[test]
fn what_a_model_would_add_is_said_once_and_a_retired_one_each_time() {
    let sandbox = sandbox_with_skills();
    assert_has(sandbox.run("search pdf").stderr, "skillreg model install");
    assert_eq!(sandbox.run("search pdf").stderr, "");
    assert_has(sandbox.serve("--log off").stop(), "search goes by words alone");

    sandbox.write("../home/model/model_quantized.onnx", "");
    for _ in 0..2 {
        let run = sandbox.run("search pdf");
        assert_has(&run.stderr, "`skillreg model install` gets the better one");
        assert_has(&run.stdout, "private-pdf");
    }
}

#[test]
#[ignore = "needs the models"]
fn the_models_find_what_shares_no_word_with_the_query() {
    let sandbox = sandbox_with_skills();
    let first = |query: &str| sandbox.json(&format!("search '{query}'"))[0]["id"].clone();
    assert_lacks(sandbox.ok("search 'production outage escalation'"), "incident-triage");
    sandbox.write("../home/model/model_quantized.onnx", "");
    install(&sandbox, "english", "");
    assert_eq!(first("production outage escalation"), "private-incident-triage");
    assert_eq!(first("pdf"), "private-pdf");
    assert_has(sandbox.run("search 'a recipe for forms of sourdough bread'"), "Nothing fits well");
    let run = sandbox.run("search 議事録");
    assert_has(&run.stdout, "private-minutes");
    assert_has(&run.stderr, "model install multilingual");

    let tool = ("holidays", "Plans a team's holidays.", "Keep the plan.\n```\nffmpeg\n```");
    sandbox.write("new/SKILL.md", skill_text(tool));
    sandbox.ok("publish new --activate");
    assert_eq!(first("who is on vacation next week"), "private-holidays", "it had no vector");
    assert_eq!(first("ffmpeg"), "private-holidays");
    assert_eq!(sandbox.json("triggers new 'time off in summer'")[0]["rank"], 1);

    install(&sandbox, "multilingual", "");
    assert_eq!(first("кто в отпуске на следующей неделе"), "private-holidays");
    let left = sandbox.home().join("model").read_dir().unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), ["multilingual"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the models"]
async fn two_models_on_one_database_keep_their_vectors_apart() {
    let fixture = Fixture::new(Kind::Sqlite).await;
    crate::search::catalogue(&fixture).await;
    let registry = format!("--registry {}", fixture.target());
    let search = format!("search 'production outage escalation' {registry}");
    let keys = async || -> BTreeSet<i64> {
        let query = sqlx::query_scalar("SELECT text_hash FROM vectors");
        query.fetch_all(&mut fixture.connect().await).await.unwrap().into_iter().collect()
    };
    let (english, other) = (Sandbox::new(), Sandbox::new());
    install(&english, "english", &registry);
    let (alone, own_keys) = (english.ok(&search), keys().await);
    install(&other, "multilingual", &registry);
    assert_eq!(keys().await.len(), 2 * own_keys.len());
    assert_eq!(english.ok(&search), alone);
    assert_eq!(other.json(&search)[0]["id"], "private-incident-triage");
}
