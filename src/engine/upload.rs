//! Taking in an upload: finding or adding its revision, and asking the lifecycle what becomes of it.

use super::change::SkillWriter;
use super::payload::Payload;
use super::store::bin::{self, Which};
use super::store::revisions::{self, Taken};
use crate::model::intake::{Intake, Past, Twin};
use crate::model::lifecycle::revision_taken;
use crate::model::{
    Binned, ChangeKind, Code, Error, Finding, HistoryEntry, Outcome, Release, Result, Revision,
    RevisionId, RevisionState, Skill,
};
use crate::registry::{OnFindings, Paging, Upload};

/// With more changes than this during an upload, one of them is taken to be a decision.
const MOST_CHANGES_READ: usize = 100;

impl SkillWriter<'_> {
    /// Takes an upload without asking whether the skill may be changed, as the bundled skills need.
    pub async fn upload(
        &mut self,
        before: Option<Skill>,
        upload: &Upload,
        payload: &Payload,
    ) -> Result<Outcome> {
        let is_first = before.is_none();
        let key = self.key();
        let number = revisions::next_number(self.write.before(), &key).await?;
        // Most uploads are of an ID that has no past, and nothing more is read for those.
        let has_past = number > 1 || !is_first;
        let past = if has_past { self.past(upload, payload).await? } else { Past::default() };
        let is_late = upload.serve && has_past && self.is_late(before.as_ref()).await?;

        let may_serve = upload.serve || upload.releases;
        let mut work = self.begin(before, upload.provenance.as_ref(), may_serve).await?;
        let skill = &mut work.ledger.skill;
        skill.require_provenance(upload.provenance.as_ref())?;
        if is_first {
            skill.draft = upload.metadata.draft;
            skill.scanning = upload.metadata.scanning.unwrap_or(skill.scanning);
        }
        let undescribed = skill.clone();
        let mut metadata = upload.metadata.clone();
        // Google's methods take no new skill without captions, but a review covers only the files.
        if self.author.only_proposes && is_first {
            (metadata.display_name, metadata.description) = (None, None);
        }
        skill.describe(&metadata)?;
        if self.author.only_proposes && *skill != undescribed {
            return Err(Error::new(
                Code::PermissionDenied,
                "a proposer cannot change a skill's labels or captions",
            )
            .with_hint("upload it without them"));
        }

        let holder = past.holder(skill, upload.revision.as_ref(), upload.serve);
        let (effect, id) = match holder {
            Some(holder) if !upload.always_revise => {
                if upload.serve && holder.taken_back().is_none() {
                    skill.require_usable(holder)?;
                }
                work.take_in(holder.clone());
                (ChangeKind::Updated, holder.id.clone())
            }
            _ => {
                let revision = self.new_revision(number, upload, payload, &past).await?;
                let id = revision.id.clone();
                work.ledger.add(revision);
                revisions::put_archive(self.write, &payload.sha256, &payload.archive);
                (if is_first { ChangeKind::Created } else { ChangeKind::Revised }, id)
            }
        };
        let intake = Intake { serve: upload.serve, releases: upload.releases, is_first, is_late };
        let withheld = work.ledger.receive(&id, intake, &past)?;
        Ok(Outcome { withheld, ..self.finish(work, effect, Some(&id))? })
    }

    async fn past(&mut self, upload: &Upload, payload: &Payload) -> Result<Past> {
        let key = self.key();
        let mut twins =
            revisions::twins(self.write.before(), &key, &payload.content_digest).await?;
        // To allow findings takes a new revision.
        twins.retain(|twin| match twin {
            Twin::Kept(it) if upload.findings == OnFindings::Allow => {
                it.blocking_finding().is_none() || it.taken_back().is_some()
            }
            Twin::Deleted { verdict: None, went_with_skill: true, .. } => {
                !self.is_restoring(upload)
            }
            _ => true,
        });
        if twins.is_empty() {
            return Ok(Past::default());
        }
        let newest =
            revisions::list(self.write.before(), &key, &Paging::first(1)).await?.items.pop();
        Ok(Past { twins, newest: newest.map(|it| it.id) })
    }

    pub async fn past_of(&mut self, revision: &Revision) -> Result<Past> {
        let Some(content) = &revision.content_digest else { return Ok(Past::default()) };
        let key = self.key();
        Ok(Past {
            twins: revisions::twins(self.write.before(), &key, content).await?,
            newest: None,
        })
    }

    /// A copy releases no content that someone here has taken back.
    pub async fn require_no_objection(&mut self, revision: &Revision) -> Result<()> {
        match self.past_of(revision).await?.objection() {
            Some(objection) if revision.release != Release::Released => {
                Err(Error::refused(objection))
            }
            _ => Ok(()),
        }
    }

    async fn is_late(&mut self, skill: Option<&Skill>) -> Result<bool> {
        let began = self.author.began;
        if skill.is_some_and(|it| it.etag.0 <= began) {
            return Ok(false);
        }
        let since = self.changes_since(began, MOST_CHANGES_READ).await?;
        Ok(since.len() == MOST_CHANGES_READ || since.iter().any(HistoryEntry::is_a_decision))
    }

    /// `number` is the next that is free.
    async fn new_revision(
        &mut self,
        number: i64,
        upload: &Upload,
        payload: &Payload,
        past: &Past,
    ) -> Result<Revision> {
        let key = self.key();
        let mut revision = Revision {
            id: upload.revision.clone().unwrap_or_else(|| RevisionId::generated(number)),
            number,
            state: RevisionState::Active,
            release: Release::Waiting,
            decision: None,
            rolled_back: None,
            objection: past.objection(),
            released_until: None,
            sha256: Some(payload.sha256.clone()),
            size_bytes: payload.archive.len() as u64,
            counts: payload.counts,
            content_digest: Some(payload.content_digest.clone()),
            author: self.author.name.clone(),
            origin: upload.origin.clone(),
            front_matter: payload.front_matter.clone(),
            findings: payload.findings.clone(),
            findings_allowed: upload.findings == OnFindings::Allow
                && payload.findings.iter().any(Finding::is_error),
            create_time: self.now,
        };
        while number > 1
            && let Some(taken) = revisions::taken(self.write.before(), &key, &revision.id).await?
        {
            if upload.revision.is_none() {
                revision.number += 1;
                revision.id = RevisionId::generated(revision.number);
                continue;
            }
            // The same bytes may return under their old ID. That empties their place in the bin.
            if taken.deletion.is_none()
                || taken.content_digest != revision.content_digest
                || self.author.only_proposes
            {
                return Err(revision_taken(self.id, &revision.id));
            }
            self.take_place_of(taken, &mut revision, upload).await?;
            break;
        }
        Ok(revision)
    }

    /// The revision goes on from what was decided about it before it was deleted.
    async fn take_place_of(
        &mut self,
        taken: Taken,
        revision: &mut Revision,
        upload: &Upload,
    ) -> Result<()> {
        let key = self.key();
        let oldest = Binned::oldest_kept(self.now);
        let binned = bin::revision(self.write.before(), &key, &revision.id, oldest).await?;
        bin::erase(self.write, &key, Which::One(&revision.id));
        revision.number = taken.number;
        revision.released_until = binned.and_then(|it| match it.release {
            Release::Released => taken.deletion,
            _ => it.released_until,
        });
        if self.is_restoring(upload) && taken.was_in_service {
            revision.objection = None;
        }
        if let Some(verdict) = taken.verdict {
            revision.resume(verdict);
        }
        Ok(())
    }

    fn is_restoring(&self, upload: &Upload) -> bool {
        upload.restores && !self.author.only_proposes
    }
}
