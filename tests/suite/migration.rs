//! From format 1, on both databases.

use skillreg::model::Release::{Released, Waiting};
use skillreg::model::{ChangeKind, State};
use skillreg::registry::{Change, Paging};
use sqlx::any::AnyTypeInfoKind;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row, ValueRef};

use crate::support::assert_has;
use crate::support::registries::{Fixture, id, options};
use crate::support::sandbox::Sandbox;

crate::on_both_databases![
    the_stored_registry_is_migrated_whole,
    only_what_is_newer_than_every_default_waits,
];

const TO_FORMAT_1: &str = "DELETE FROM _sqlx_migrations WHERE version = 2;
    DROP TABLE bin; DROP TABLE usage; DROP TABLE projects; DROP INDEX revisions_waiting;
    DROP TABLE sources; ALTER TABLE skills DROP COLUMN source;
    ALTER TABLE skills DROP COLUMN updated_by; ALTER TABLE skills DROP COLUMN size_bytes;
    ALTER TABLE skills DROP COLUMN tokens; ALTER TABLE skills DROP COLUMN scripts;
    ALTER TABLE skills DROP COLUMN warnings; ALTER TABLE skills DROP COLUMN labels;
    ALTER TABLE skills DROP COLUMN waiting; ALTER TABLE tokens DROP COLUMN last_use;
    ALTER TABLE revisions DROP COLUMN content_digest; ALTER TABLE revisions DROP COLUMN waiting;
    ALTER TABLE revisions DROP COLUMN verdict; ALTER TABLE revisions DROP COLUMN decided;
    ALTER TABLE revisions DROP COLUMN deleted; ALTER TABLE revisions DROP COLUMN binned;
    UPDATE skills SET record = replace(replace(record, 'counts', 'a'), 'waiting', 'b');
    UPDATE revisions SET record = replace(replace(record, 'counts', 'a'), 'rolled_back', 'b')";

async fn copy_table(table: &str, from: &mut AnyConnection, to: &mut AnyConnection) {
    to.execute(AssertSqlSafe(format!("DELETE FROM {table}"))).await.unwrap();
    for row in from.fetch_all(AssertSqlSafe(format!("SELECT * FROM {table}"))).await.unwrap() {
        let present: Vec<_> =
            (0..row.len()).filter(|at| !row.try_get_raw(*at).unwrap().is_null()).collect();
        let place = |at| {
            present
                .iter()
                .position(|it| *it == at)
                .map_or("NULL".into(), |at| format!("${}", at + 1))
        };
        let places: Vec<_> = (0..row.len()).map(place).collect();
        let mut insert = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO {table} VALUES ({})",
            places.join(", ")
        )));
        for at in present {
            insert = match row.try_get_raw(at).unwrap().type_info().kind() {
                AnyTypeInfoKind::Text => insert.bind(row.get::<String, _>(at)),
                AnyTypeInfoKind::Blob => insert.bind(row.get::<Vec<u8>, _>(at)),
                _ => insert.bind(row.get::<i64, _>(at)),
            };
        }
        insert.execute(&mut *to).await.unwrap();
    }
}

async fn the_stored_registry_is_migrated_whole(fixture: Fixture) {
    let sandbox = Sandbox::new();
    let file = sandbox.write("registry.db", include_bytes!("../stored/1/registry.db"));
    let mut stored = AnyConnection::connect(&format!("sqlite://{}", file.display())).await.unwrap();
    fixture.tamper(TO_FORMAT_1).await;
    let mut db = fixture.connect().await;
    for table in
        "registry skills facets revisions archives history operations tokens agents".split(' ')
    {
        copy_table(table, &mut stored, &mut db).await;
    }

    let registry = fixture.reopen(options()).await;
    assert_has(
        sandbox.ok(&format!("admin verify --registry {}", fixture.target())),
        "6 skills, 8 revisions",
    );
    assert_eq!(registry.releases("notes").await, [Released; 2]);
    assert_eq!(registry.served("notes").await.unwrap(), "rev-2");
    let grants = registry.access().unwrap().policy(&id("notes")).await.unwrap().grants;
    assert!(grants.role_of("ci@other").is_some());
    assert_has(
        registry.serve("notes", "Trois, 三.").await.withheld.unwrap(),
        "rev-3 had this content",
    );
    assert_eq!(registry.serve("memos", "One.").await.skill.state, State::Disabled);
    let query = sqlx::query_scalar("SELECT record FROM skills WHERE id = 'private-notes'");
    assert_has(
        query.fetch_one(&mut fixture.connect().await).await.map(|it: String| it).unwrap(),
        r#"[{"role":"viewer","member":"#,
    );
}

async fn only_what_is_newer_than_every_default_waits(fixture: Fixture) {
    let registry = fixture.client().await;
    registry.serve("notes", "One.").await;
    registry.upload("notes", "Never the default.").await;
    registry.serve("notes", "See [this](gone.md).").await;
    registry.change("notes", Change::RollBack).await.unwrap();
    registry.upload("notes", "Newer.").await;
    let before = registry.get("notes").await;
    fixture.tamper(TO_FORMAT_1).await;

    let (first, second) = tokio::join!(fixture.reopen(options()), fixture.reopen(options()));
    assert_eq!(first.releases("notes").await, [Waiting, Released, Released, Released]);
    let listed = second.summaries(&Paging::first(1)).await.unwrap().items.remove(0);
    assert_eq!((listed.waiting, listed.counts, &*listed.updated_by), (1, before.counts, "author"));
    assert_eq!(second.all_revisions(&listed.id).await.unwrap()[1].counts.warnings, 1);
    let rerun = second.serve("notes", "See [this](gone.md).").await;
    assert_eq!(rerun.effect, ChangeKind::Unchanged);
    assert_has(rerun.withheld.unwrap(), "was rolled back by author");
}
