//! Works out what an upload would do. Nothing is changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::StreamExt;

use crate::blocking;
use crate::model::{Adaptation, ChangeKind, Finding, Result, Rule, Severity};
use crate::package::{Validator, skill_md_in};
use crate::registry::{Purpose, Registry, SharedRegistry};
use crate::text::count;
use crate::tui::jobs::Progress;
use crate::tui::widgets::typed_path;
use crate::workflow::discover::Passed;
use crate::workflow::editing::SkillMdBuffer;
use crate::workflow::places::is_an_agents;
use crate::workflow::publish::{Item, Options, Publisher, Selection};
use crate::workflow::sources::snapshot_of;
use crate::workflow::upstream::Address;

const IN_FLIGHT: usize = 8;

/// What is to be uploaded.
#[derive(Clone, Default)]
pub struct Source {
    pub paths: Vec<PathBuf>,
    pub options: Options,
    /// A repository, until it has been fetched.
    unfetched: Option<(Address, Adaptation)>,
    /// The paths of the valid skills in a repository that was fetched.
    pub found: Vec<String>,
    /// The working copy of a revision, which is not needed once it has been uploaded.
    pub working_copy: Option<PathBuf>,
    /// Of the skills in the paths, only those that are the user's own, and unpublished or modified.
    only_changed: bool,
}

impl Source {
    pub fn of(paths: Vec<PathBuf>) -> Self {
        Self { paths, ..Self::default() }
    }

    pub fn in_git(address: Address, adaptation: Adaptation) -> Self {
        Self { unfetched: Some((address, adaptation)), ..Self::default() }
    }

    /// A path or, unless it starts as one that exists does, a repository.
    pub fn typed(text: &str) -> Self {
        let path = typed_path(text);
        let is_here = path.iter().next().is_some_and(|first| Path::new(first).exists());
        match Address::parse(text) {
            Ok(address) if !is_here => Self::in_git(address, Adaptation::default()),
            _ => Self::of(vec![path]),
        }
    }

    pub fn is_unfetched(&self) -> bool {
        self.unfetched.is_some()
    }

    async fn fetched(self) -> Result<Self> {
        let Some((address, adaptation)) = &self.unfetched else { return Ok(self) };
        let snapshot = snapshot_of(address, adaptation.clone()).await?;
        Ok(Self {
            paths: vec![snapshot.start()],
            options: Options::importing(snapshot),
            ..Self::default()
        })
    }

    pub fn changed_in(root: &Path) -> Self {
        Self { only_changed: true, ..Self::of(vec![root.to_owned()]) }
    }

    /// Absent unless it is a revision that was edited. That stays the same skill, whatever its name.
    pub fn of_revision(buffer: &SkillMdBuffer) -> Option<Self> {
        let (skill, ..) = buffer.origin.as_ref()?;
        let options = Options {
            id: skill.id.short(&skill.publisher()).parse().ok(),
            provenance: skill.provenance.clone(),
            ..Options::default()
        };
        let working_copy = buffer.file.parent().map(Path::to_owned);
        Some(Self { options, working_copy, ..Self::of(vec![buffer.archive_file()?]) })
    }

    /// The same upload, for some of its skills.
    pub fn narrowed(&self, paths: Vec<PathBuf>) -> Self {
        Self { paths, only_changed: false, ..self.clone() }
    }

    pub fn title(&self) -> String {
        match &self.paths[..] {
            _ if let Some((address, _)) = &self.unfetched => address.origin().to_string(),
            _ if let Some(snapshot) = &self.options.snapshot => snapshot.source.to_string(),
            _ if self.working_copy.is_some() => "the edited revision".to_owned(),
            _ if self.only_changed => "what has changed".to_owned(),
            [path] => path.display().to_string(),
            several => count(several.len(), "skill"),
        }
    }
}

/// One package, and what a reviewer needs to know of it.
#[derive(Clone)]
pub struct Planned {
    pub item: Item,
    /// Its errors and warnings that the default revision does not have.
    pub new_findings: Vec<Finding>,
    pub old_findings: Vec<Finding>,
    /// It is a folder with a SKILL.md.
    pub is_editable: bool,
}

pub struct Plan {
    pub source: Source,
    pub skills: Vec<Planned>,
    pub passed: Vec<Passed>,
}

pub async fn plan(
    source: Source,
    registry: SharedRegistry,
    progress: Arc<Progress>,
) -> Result<Plan> {
    let is_first = source.is_unfetched();
    let mut source = source.fetched().await?;
    let publisher = Publisher::new(registry.clone(), source.options.clone());
    let _unless_wanted = publisher.stop_on_drop();
    let Selection { mut packages, passed } = publisher.select(source.paths.clone()).await;
    let only_changed = source.only_changed;
    if only_changed {
        // An installed copy is someone else's work, so it is published only by name.
        packages.retain(|(path, _)| !is_an_agents(path));
    }
    progress.set_total(packages.len());
    let examine = |item| {
        let registry = registry.clone();
        crate::spawned(async move { examine(item, only_changed, &*registry).await })
    };
    let mut examined = publisher.clone().plan(packages).map(examine).buffered(IN_FLIGHT).boxed();
    let mut skills = Vec::new();
    while let Some(planned) = examined.next().await {
        // What is edited in a repository's snapshot would be taken for upstream's.
        let is_ours = source.options.snapshot.is_none();
        skills.extend(planned?.map(|it| Planned { is_editable: it.is_editable && is_ours, ..it }));
        progress.step();
    }
    publisher.batch.outage().map_or(Ok(()), |outage| Err(outage.clone()))?;
    if let Some(snapshot) = source.options.snapshot.as_ref().filter(|_| is_first) {
        let valid = skills.iter().filter(|it| it.item.id.is_some());
        source.found = valid.map(|it| snapshot.path_of(&it.item.path)).collect();
    }
    Ok(Plan { source, skills, passed })
}

async fn examine(
    item: Item,
    only_changed: bool,
    registry: &dyn Registry,
) -> Result<Option<Planned>> {
    if only_changed && is_published(&item, registry).await? {
        return Ok(None);
    }
    let counted = item.report.findings.iter().filter(|it| it.severity() != Severity::Note);
    let mut findings: Vec<Finding> = counted.cloned().collect();
    let mut old_findings = Vec::new();
    if item.effect == Some(ChangeKind::Unchanged) {
        old_findings = std::mem::take(&mut findings);
    } else if !findings.is_empty()
        && let Some(mut known) = findings_of_default(&item, registry).await
    {
        let is_old = |it: &mut Finding| {
            let same = known.iter().position(|old| old.is_like(it));
            // A stored revision has no folder, so it cannot say.
            same.map(|at| known.swap_remove(at)).is_some() || it.rule == Rule::NameUnlikeFolder
        };
        old_findings = findings.extract_if(.., is_old).collect();
    }
    let is_editable = skill_md_in(&item.path).is_some();
    Ok(Some(Planned { item, new_findings: findings, old_findings, is_editable }))
}

/// Whether any revision has this content. Sending an older one again would undo someone's work.
async fn is_published(item: &Item, registry: &dyn Registry) -> Result<bool> {
    match (item.effect, &item.id, &item.report.package) {
        (Some(ChangeKind::Unchanged), ..) => Ok(true),
        (Some(ChangeKind::Revised), Some(id), Some(package)) => {
            let revisions = registry.all_revisions(id).await?;
            Ok(revisions
                .iter()
                .any(|it| it.content_digest.as_ref() == Some(package.content_digest())))
        }
        _ => Ok(false),
    }
}

/// Absent if there is no default, or it cannot be read. Every finding then counts as new.
async fn findings_of_default(item: &Item, registry: &dyn Registry) -> Option<Vec<Finding>> {
    let skill = item.skill.as_ref()?;
    let default = registry.download(&skill.id, None, Purpose::Inspect).await.ok()?;
    Some(blocking(move || Validator::default().archive(default.archive).findings).await)
}
