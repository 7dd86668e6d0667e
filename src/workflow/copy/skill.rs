//! Copies a skill from one registry to another. A second run does only what the first left undone.

use super::job::{Copied, Job, Options, Placed};
use super::target::{Target, revisions_of};
use crate::model::{
    Caption, ChangeKind, Code, Edit, Error, Release, Result, Revision, RevisionId, RevisionState,
    Skill, State,
};
use crate::registry::{Change, Feature, OnFindings, Purpose, Registry, Upload};

pub async fn copy(
    from: &dyn Registry,
    to: &dyn Registry,
    skill: &Skill,
    is_named: bool,
    options: Options,
) -> Result<Copied> {
    let to = Target::read(to, &skill.id, options.is_dry_run).await?;
    let before = to.skill.as_ref().map(Skill::summary);
    let done = Copied::nothing();
    let revisions = revisions_of(from, &skill.id).await?;
    let mut job =
        Job { from, skill, revisions, restores: is_named && before.is_none(), to, options, done };
    if job.to.has(Feature::ChoosingRevisions) {
        // Whatever else fails, what was taken out of service here is taken out there.
        job.stop_what_is_stopped().await?;
        let has_stopped = job.to.effect != ChangeKind::Unchanged;
        job.copy_whole().await.map_err(|error| match has_stopped {
            true => error.in_field("only its disable or its withdrawals were carried"),
            false => error,
        })?;
    } else {
        job.served_revision().await?;
        job.metadata().await?;
    }
    job.done.omissions.dedup();
    let change = before.zip(job.to.skill.as_ref().map(Skill::summary));
    Ok(Copied { effect: job.to.effect, change, ..job.done })
}

/// For a skill that `from` no longer has. `there` is the other registry's.
pub async fn withdrawals(
    from: &dyn Registry,
    to: &dyn Registry,
    there: &Skill,
    options: Options,
) -> Result<Copied> {
    let to = Target::read(to, &there.id, options.is_dry_run).await?;
    let mut job = Job {
        from,
        skill: there,
        revisions: Vec::new(),
        restores: false,
        to,
        options,
        done: Copied::nothing(),
    };
    job.withdraw_what_is_unlisted().await?;
    let change = job.to.skill.as_ref().map(|now| (there.summary(), now.summary()));
    Ok(Copied { effect: job.to.effect, change, ..job.done })
}

impl Job<'_> {
    async fn copy_whole(&mut self) -> Result<()> {
        let existed = self.to.skill.is_some();
        let placed = self.send_revisions().await?;
        self.carry_releases(&placed).await?;
        self.metadata().await?;
        self.carry_standing(&placed, existed).await
    }

    async fn send_revisions(&mut self) -> Result<Vec<Placed>> {
        let id = &self.skill.id;
        let mut unmatched = self.to.revisions.clone();
        let mut placed = Vec::new();
        let mut missing = Vec::new();
        // All is matched first, so that a conflict stops the copy before it has added anything.
        for mut revision in self.revisions.clone() {
            if revision.sha256.is_none() {
                revision = self.from.revision(id, &revision.id).await?;
            }
            let keeps_id = self.accepts(&revision.id);
            let found = unmatched.iter().position(|it| {
                if keeps_id { it.id == revision.id } else { it.has_content_of(&revision) }
            });
            match found.map(|at| unmatched.remove(at)) {
                Some(there)
                    if there.has_content_of(&revision)
                        || self.has_same_files(&revision, &there).await? =>
                {
                    placed.push((revision, there.id))
                }
                Some(there) => {
                    let message = format!(
                        "{id}@{} has other content in {}",
                        there.id,
                        self.to.registry.about().label
                    );
                    return Err(Error::new(Code::AlreadyExists, message)
                        .with_hint("download it and publish it there as a new revision"));
                }
                None => missing.push(revision),
            }
        }
        for revision in missing.into_iter().filter(|it| it.state == RevisionState::Active) {
            placed.extend(self.send_revision(&revision).await?.map(|there| (revision, there)));
        }
        if self.to.skill.is_none() {
            self.to.change(Change::Create(Edit::default())).await?;
        }
        Ok(placed)
    }

    /// It gives the revision's ID there, unless it has to stay behind.
    async fn send_revision(&mut self, revision: &Revision) -> Result<Option<RevisionId>> {
        let is_released = revision.release == Release::Released;
        // A service with no review would serve it to anyone who asked.
        if !is_released && !self.keeps(Feature::Governance, true) {
            return Ok(None);
        }
        let archive =
            match self.from.download(&self.skill.id, Some(&revision.id), Purpose::Inspect).await {
                Err(error) if !is_released && error.code == Code::PermissionDenied => {
                    self.done.omissions.push(error.in_field(revision.id.as_str()));
                    return Ok(None);
                }
                download => download?.archive,
            };
        let upload = Upload {
            archive,
            revision: self.accepts(&revision.id).then(|| revision.id.clone()),
            provenance: self.skill.provenance.clone(),
            origin: revision.origin.clone(),
            releases: is_released,
            always_revise: true,
            as_stored: true,
            restores: self.restores,
            findings: if revision.findings_allowed { OnFindings::Allow } else { OnFindings::Store },
            ..Upload::default()
        };
        let there = self.to.upload(upload, revision).await?.revision;
        self.done.revisions_sent += 1;
        Ok(there.map(|it| it.id))
    }

    /// An archive from Google may have been repaired on its way in, and so have another hash.
    async fn has_same_files(&self, here: &Revision, there: &Revision) -> Result<bool> {
        if here.content_digest.is_some() || there.content_digest.is_none() {
            return Ok(false);
        }
        let archive =
            self.from.download(&self.skill.id, Some(&here.id), Purpose::Inspect).await?.archive;
        let package =
            crate::blocking(|| crate::package::Validator::of_stored().archive(archive).package)
                .await;
        Ok(package.as_ref().map(|it| it.content_digest()) == there.content_digest.as_ref())
    }

    /// Agent Registry is documented to want at least four characters.
    fn accepts(&self, id: &RevisionId) -> bool {
        id.require_choosable().is_ok()
            && (self.to.has(Feature::ShortRevisionIds) || id.as_str().len() >= 4)
    }

    /// For a service that serves whatever it was sent last.
    async fn served_revision(&mut self) -> Result<()> {
        let lack = self.to.registry.about().service.lacks(Feature::States);
        let explain = |error: Error| match error.code {
            Code::FailedPrecondition => error.with_hint(lack.message),
            _ => error,
        };
        let download =
            self.from.download(&self.skill.id, None, Purpose::List).await.map_err(explain)?;
        self.keeps(Feature::States, self.skill.state != State::Active);
        self.keeps(Feature::ChoosingRevisions, self.revisions.len() > 1);
        let provenance = self.skill.provenance.clone();
        let upload =
            Upload { archive: download.archive, serve: true, provenance, ..Upload::default() };
        let effect = self.to.upload(upload, &download.revision).await?.effect;
        self.done.revisions_sent +=
            usize::from(matches!(effect, ChangeKind::Created | ChangeKind::Revised));
        Ok(())
    }

    async fn metadata(&mut self) -> Result<()> {
        let (skill, Some(there)) = (self.skill, self.to.skill.clone()) else { return Ok(()) };
        let caption = |here: &Caption, there: &Caption| match (here.custom, there.custom) {
            (true, _) => Some(here.text.clone()).filter(|text| *text != there.text),
            (false, true) => Some(String::new()),
            (false, false) => None,
        };
        let is_laxer = skill.scanning > there.scanning && self.to.has(Feature::ScanPolicies);
        let mut edit = Edit {
            display_name: caption(&skill.display_name, &there.display_name),
            description: caption(&skill.description, &there.description),
            scanning: is_laxer.then_some(skill.scanning),
            ..Edit::default()
        };
        if self.keeps(Feature::Labels, !skill.labels.is_empty()) {
            edit.set_labels = skill.labels.clone();
            edit.set_labels.retain(|key, value| there.labels.get(key) != Some(value));
        }
        if edit != Edit::default() {
            self.to.change(Change::Edit(edit)).await?;
        }
        Ok(())
    }
}
