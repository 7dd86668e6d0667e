//! The index on disk: opening it, catching it up, and making it again.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tantivy::indexer::IndexWriterOptions;
use tantivy::{Index, IndexWriter};
use tokio::sync::Mutex;

use super::documents::{FIELDS, Indexed, document, identity};
use super::snapshot::{Snapshot, searcher};
use crate::engine::store::{Key, Moment, Store, agents, history, search};
use crate::model::{Error, Result, Subject};
use crate::{blocking, files, spawned};

/// Raised whenever documents are made differently.
const FORMAT: u32 = 4;
const BATCH: usize = 128;
const BATCH_BYTES: usize = 16 << 20;
/// Lists the index's files as they were when they were last known to be sound.
const CHECKED: &str = ".checked";

fn unable(cause: std::io::Error) -> Error {
    Error::unable("write the search index", cause)
}

fn listing(folder: &Path) -> String {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let line = |file: std::fs::DirEntry| {
        let facts = file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        format!("{} {facts:?}\n", file.file_name().display())
    };
    files
        .map(line)
        .filter(|line| !line.starts_with('.'))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The index and how far it has got, if it is sound and this program's.
fn open(folder: &Path) -> Option<(Index, Moment)> {
    let index = Index::open_in_dir(folder).ok().filter(|index| index.schema() == FIELDS.schema)?;
    let (format, identity, sequence): (u32, _, _) =
        serde_json::from_str(&index.load_metas().ok()?.payload?).ok()?;
    if std::fs::read_to_string(folder.join(CHECKED)).ok() != Some(listing(folder)) {
        index.validate_checksum().ok().filter(HashSet::is_empty)?;
        std::fs::write(folder.join(CHECKED), listing(folder)).ok()?;
    }
    (format == FORMAT && searcher(&index).is_ok()).then_some((index, Moment { identity, sequence }))
}

fn create(folder: &Path) -> Result<Index> {
    if folder.exists() {
        std::fs::remove_dir_all(folder).map_err(unable)?;
    }
    files::create_private_folder(folder).map_err(unable)?;
    Ok(Index::create_in_dir(folder, FIELDS.schema.clone())?)
}

fn commit(mut writer: IndexWriter, folder: &Path, now: Moment) -> Result<()> {
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::json!([FORMAT, now.identity, now.sequence]).to_string());
    commit.commit()?;
    writer.wait_merging_threads()?;
    std::fs::write(folder.join(CHECKED), listing(folder)).map_err(unable)
}

pub struct SearchIndex {
    store: Arc<Store>,
    folder: PathBuf,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
}

impl SearchIndex {
    pub fn new(store: Arc<Store>, folder: PathBuf) -> Self {
        Self { store, folder, snapshot: Mutex::default() }
    }

    /// The index, with every write up to `moment`.
    pub async fn at(self: &Arc<Self>, moment: Moment) -> Result<Arc<Snapshot>> {
        if let Some(snapshot) =
            self.snapshot.lock().await.clone().filter(|it| it.moment.follows(moment))
        {
            return Ok(snapshot);
        }
        // In a task of its own, a long catch-up is not lost when its first caller gives up.
        let index = self.clone();
        spawned(async move {
            let mut current = index.snapshot.lock().await;
            match current.clone() {
                Some(snapshot) if snapshot.moment.follows(moment) => Ok(snapshot),
                old => Ok(current.insert(Arc::new(index.catch_up(old, false).await?)).clone()),
            }
        })
        .await
    }

    pub async fn up_to_date(self: &Arc<Self>) -> Result<Arc<Snapshot>> {
        self.at(self.store.moment().await?).await
    }

    /// Throws the index away and makes it again.
    pub async fn rebuild(&self) -> Result<()> {
        let mut current = self.snapshot.lock().await;
        *current = Some(Arc::new(self.catch_up(None, true).await?));
        Ok(())
    }

    async fn changed_since(&self, then: Moment, now: Moment) -> Result<Vec<(String, Subject)>> {
        let touched = history::touched(
            &mut *self.store.read().await?,
            (then.sequence, now.sequence),
            i32::MAX as usize,
        )
        .await?;
        let mut seen = HashSet::new();
        let is_new =
            |it: &(String, Subject)| !matches!(it.1, Subject::Token(_)) && seen.insert(it.clone());
        Ok(touched.into_iter().filter(is_new).collect())
    }

    async fn catch_up(&self, old: Option<Arc<Snapshot>>, afresh: bool) -> Result<Snapshot> {
        let now = self.store.moment().await?;
        if let Some(old) = old.filter(|old| now.follows(old.moment))
            && self.changed_since(old.moment, now).await?.is_empty()
        {
            return Ok(Snapshot::new(old.searcher.clone(), now));
        }
        // tantivy's own lock does not wait for another process.
        let folder = self.folder.clone();
        let (_lock, opened) = blocking(move || {
            folder.parent().map_or(Ok(()), files::create_private_folder)?;
            files::lock(&folder.with_extension("lock")).map(|lock| (lock, open(&folder)))
        })
        .await
        .map_err(unable)?;
        let folder = self.folder.clone();
        let now = self.store.moment().await?;
        let (index, changed) = match opened.filter(|(_, then)| now.follows(*then) && !afresh) {
            Some((index, then)) => (index, self.changed_since(then, now).await?),
            None => (create(&folder)?, search::subjects(&mut *self.store.read().await?).await?),
        };
        if !changed.is_empty() {
            let threads = if changed.len() > BATCH { 2 } else { 1 };
            let options = IndexWriterOptions::builder()
                .num_worker_threads(threads)
                .num_merge_threads(1)
                .memory_budget_per_thread(24 << 20);
            let writer = self.add_all(index.writer_with_options(options.build())?, changed).await?;
            blocking(move || commit(writer, &folder, now)).await?;
        }
        Ok(Snapshot::new(searcher(&index)?, now))
    }

    /// Each batch is indexed while the next is read.
    async fn add_all(
        &self,
        writer: IndexWriter,
        changed: Vec<(String, Subject)>,
    ) -> Result<IndexWriter> {
        let is_fresh = writer.index().searchable_segment_ids()?.is_empty();
        let add = move |writer: IndexWriter, batch: Vec<(String, Subject, Option<Indexed>)>| {
            blocking(move || {
                batch.into_par_iter().try_for_each(|(scope, subject, source)| {
                    if !is_fresh {
                        writer.delete_term(identity(&scope, &subject));
                    }
                    source
                        .map_or(Ok(0), |source| {
                            writer.add_document(document(&scope, &subject, source))
                        })
                        .map(drop)
                })?;
                Ok::<_, Error>(writer)
            })
        };
        let mut db = self.store.read().await?;
        let mut adding = add(writer, Vec::new());
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (scope, subject) in changed {
            let source = match &subject {
                Subject::Skill(id) => {
                    let found = search::with_archive(
                        &mut db,
                        &Key { scope: scope.clone(), id: id.clone() },
                    )
                    .await?;
                    bytes +=
                        found.as_ref().and_then(|it| it.1.as_ref()).map_or(0, bytes::Bytes::len);
                    found.map(|(skill, archive)| Indexed::Skill(Box::new(skill), archive))
                }
                Subject::Agent(id) => {
                    agents::get(&mut db, &scope, id).await?.map(|it| Indexed::Agent(Box::new(it)))
                }
                Subject::Token(_) | Subject::Project(_) | Subject::Other { .. } => None,
            };
            batch.push((scope, subject, source));
            if batch.len() == BATCH || bytes > BATCH_BYTES {
                (adding, bytes) = (add(adding.await?, std::mem::take(&mut batch)), 0);
            }
        }
        add(adding.await?, batch).await
    }
}
