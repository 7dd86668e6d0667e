//! Bringing a source's changes in for review. Nothing is served, added or retired by this.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::model::{
    ChangeKind, Code, Comparison, Error, Filter, Followed, News, Result, Revision, SkillId, Source,
    TimeField,
};
use crate::registry::{Registry, SharedRegistry, every_page};
use crate::workflow::publish::{Item, Options, Publisher};
use crate::workflow::upstream::{Address, Snapshot, tip};

const IN_FLIGHT: usize = 16;

pub struct Pulled {
    /// As it stands now, with its news.
    pub source: Source,
    /// The followed skills that changed upstream, and what became of each.
    pub changed: Vec<Item>,
}

/// The user must have agreed to fetch `known`.
pub async fn pull(registry: SharedRegistry, known: Source, dry_run: bool) -> Result<Pulled> {
    registry.about().require_writable()?;
    let address = Address::of(&known.origin)?;
    let (tip, touched) = tokio::try_join!(tip(&address), touched_since_pull(&*registry, &known))?;
    let is_same = known.origin.commit.as_ref() == Some(&tip.commit);
    let is_back =
        |it: &News| it.kind == News::DELETED && touched.iter().any(|id| id.bare() == it.name);
    let (pulled, is_worth_storing) = if is_same && !known.news.iter().any(is_back) {
        let source = checked_for_edits(&*registry, known, &touched).await?;
        (Pulled { source, changed: Vec::new() }, !touched.is_empty())
    } else {
        let snapshot = Snapshot::fetch(tip, known.adaptation.clone()).await?;
        (take_in(&registry, known, snapshot.into(), dry_run).await?, true)
    };
    if is_worth_storing && !dry_run {
        match registry.governance()?.put_source(pulled.source.clone()).await {
            // A proposer may pull too. The record only saves the next pull its fetch.
            Err(error) if matches!(error.code, Code::PermissionDenied | Code::Aborted) => {}
            stored => stored?,
        }
    }
    Ok(pulled)
}

/// `source`, with the skills marked that were edited here since its last pull.
pub async fn with_divergence(registry: &dyn Registry, source: Source) -> Result<Source> {
    let touched = touched_since_pull(registry, &source).await?;
    checked_for_edits(registry, source, &touched).await
}

async fn touched_since_pull(registry: &dyn Registry, source: &Source) -> Result<Vec<SkillId>> {
    let since = &Filter::Time(TimeField::Updated, Comparison::AtLeast, source.pull_time);
    let skills =
        every_page(None, |paging| async move { registry.skills(since, &paging).await }).await?;
    Ok(skills.into_iter().map(|it| it.id).filter(|id| source.skills.contains_key(id)).collect())
}

async fn checked_for_edits(
    registry: &dyn Registry,
    mut source: Source,
    ids: &[SkillId],
) -> Result<Source> {
    for (id, standing) in standings(registry, ids.to_vec()).await? {
        source.news.retain(|it| it.kind != News::DIVERGED || it.name != id.bare());
        source.news.extend(standing.and_then(|it| it.divergence(&source, &id)));
    }
    Ok(source)
}

/// A followed skill as the registry has it.
struct Standing {
    description: String,
    default: Option<usize>,
    /// Newest first.
    revisions: Vec<Revision>,
}

impl Standing {
    fn divergence(&self, source: &Source, id: &SkillId) -> Option<News> {
        let followed = source.skills.get(id)?;
        let mut current =
            self.default.into_iter().chain([0]).filter_map(|at| self.revisions.get(at));
        let edit = current.find(|it| source.is_edited_in(followed, it))?;
        Some(News::new(
            News::DIVERGED,
            id.bare(),
            format!("{} was made here, by {}", edit.id, edit.author),
        ))
    }

    /// Whether upstream's content is what it was the last time, whatever has become of that here.
    fn has_last_had(&self, source: &Source, followed: &Followed, item: &Item) -> bool {
        let last = self.revisions.iter().find(|it| source.gave(followed, it));
        let content = item.report.package.as_ref().map(|it| it.content_digest());
        content.is_some() && last.and_then(|it| it.content_digest.as_ref()) == content
    }
}

/// A skill that has been deleted has none.
async fn standings(
    registry: &dyn Registry,
    ids: Vec<SkillId>,
) -> Result<BTreeMap<SkillId, Option<Standing>>> {
    let read = |id: SkillId| async move {
        let Some(skill) = Error::optional(registry.skill(&id).await)? else {
            return Ok((id, None));
        };
        let revisions = registry.all_revisions(&id).await?;
        let default =
            revisions.iter().position(|it| Some(&it.id) == skill.default_revision.as_ref());
        let description =
            revisions.first().map(|it| it.front_matter.description.clone()).unwrap_or_default();
        Ok((id, Some(Standing { description, default, revisions })))
    };
    stream::iter(ids).map(read).buffer_unordered(IN_FLIGHT).boxed().try_collect().await
}

async fn take_in(
    registry: &SharedRegistry,
    mut source: Source,
    snapshot: Arc<Snapshot>,
    dry_run: bool,
) -> Result<Pulled> {
    let options = Options { dry_run, snapshot: Some(snapshot.clone()), ..Options::default() };
    let publisher = Publisher::new(registry.clone(), options);
    let _unless_wanted = publisher.stop_on_drop();
    let mut upstream: Vec<Item> = Vec::new();
    if snapshot.start().exists() {
        let packages = publisher.select(vec![snapshot.start()]).await.packages;
        upstream = publisher.clone().plan(packages).boxed().collect().await;
    }
    publisher.batch.outage().map_or(Ok(()), |outage| Err(outage.clone()))?;
    let here = standings(&**registry, source.skills.keys().cloned().collect()).await?;

    let (mut news, mut changed, mut strangers, mut seen) =
        (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for item in upstream.into_iter().filter(|it| !it.repeats) {
        let path = snapshot.path_of(&item.path);
        // One that is broken upstream may have no name to know it by.
        let at_path =
            || source.skills.iter().find(|(_, it)| it.path == path).map(|(id, _)| id.clone());
        let Some(id) = item.id.clone().or_else(at_path).filter(|id| source.skills.contains_key(id))
        else {
            strangers.push((path, item));
            continue;
        };
        source.skills.entry(id.clone()).and_modify(|it| it.path = path);
        match &here[&id] {
            None => news.push(News::new(
                News::DELETED,
                id.bare(),
                "it was deleted here, and is not pulled",
            )),
            Some(standing)
                if snapshot.refusal_of(&item.path).is_none()
                    && standing.has_last_had(&source, &source.skills[&id], &item) => {}
            Some(_) => changed.push(Item { id: Some(id.clone()), ..item }),
        }
        seen.insert(id);
    }
    for (id, standing) in &here {
        match standing {
            Some(standing) if seen.contains(id) => news.extend(standing.divergence(&source, id)),
            Some(standing) => {
                news.push(what_became_of(id, &source.skills[id], standing, &mut strangers))
            }
            None if !seen.contains(id) => _ = source.skills.remove(id),
            None => {}
        }
    }
    for (path, item) in
        strangers.iter().filter(|(path, item)| item.id.is_some() && !source.declined.contains(path))
    {
        news.push(News::new(
            News::NEW,
            item.report.name.as_deref().unwrap_or(path),
            format!("it is at {path}"),
        ));
    }

    let mut changed: Vec<Item> =
        publisher.clone().send(stream::iter(changed)).boxed().collect().await;
    // Upstream may have caught up with an edit that was made here.
    for item in changed.extract_if(.., |it| it.effect == Some(ChangeKind::Unchanged)) {
        let Some((id, revision)) = item.id.zip(item.revision) else { continue };
        source.skills.entry(id.clone()).and_modify(|it| it.since = it.since.max(revision.number));
        news.retain(|it| it.kind != News::DIVERGED || it.name != id.bare());
        news.extend(here[&id].as_ref().and_then(|it| it.divergence(&source, &id)));
    }
    for item in changed.iter_mut().filter(|it| it.effect.is_none() && it.failure.is_none()) {
        let why = item.report.findings.first().map(|it| it.message.clone()).unwrap_or_default();
        news.extend(item.id.as_ref().map(|id| News::new(News::REFUSED, id.bare(), why)));
    }
    changed.iter_mut().for_each(|it| it.path = snapshot.path_of(&it.path).into());
    // What was not taken in is tried again, since the cause may lie here.
    let is_whole = changed.iter().all(|it| it.effect.is_some());
    source.origin.commit = snapshot.source.commit.clone().filter(|_| is_whole);
    Ok(Pulled { source: Source { news, ..source }, changed })
}

/// Of a skill that upstream no longer has. Its successor leaves `strangers`.
fn what_became_of(
    id: &SkillId,
    followed: &Followed,
    standing: &Standing,
    strangers: &mut Vec<(String, Item)>,
) -> News {
    let is_it = |(path, item): &(String, Item)| {
        *path == followed.path || item.report.description.as_ref() == Some(&standing.description)
    };
    match strangers.iter().position(is_it).map(|at| strangers.remove(at)) {
        Some((path, item)) => {
            let name = item.report.name.unwrap_or(path);
            News::new(News::RENAMED, id.bare(), format!("upstream now calls it {name}"))
        }
        None => News::new(News::GONE, id.bare(), "upstream no longer has it"),
    }
}
