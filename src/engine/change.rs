//! Carries out one change inside a write: loads the skill, asks the lifecycle, stores the result.

use jiff::Timestamp;

use super::payload::Payload;
use super::rights::Author;
use super::store::{Key, Write, history, projects, revisions, skills};
use crate::model::lifecycle::{permit, stale};
use crate::model::{
    Action, ChangeKind, Code, Decider, Error, Etag, HistoryEntry, Ledger, Member, Outcome, Policy,
    Power, Provenance, Release, Result, Revision, RevisionId, Role, Scope, Skill, SkillId, Subject,
};
use crate::registry::{Change, Paging};

/// Who changes which skill, and when.
pub(super) struct SkillWriter<'a> {
    pub write: &'a mut Write,
    pub scope: &'a Scope,
    pub id: &'a SkillId,
    pub author: &'a Author,
    pub now: Timestamp,
}

/// A ledger that is being changed, and what it held as it was read.
pub(super) struct Work {
    pub ledger: Ledger,
    pub before: Option<Skill>,
    pub stored: Vec<Revision>,
}

impl SkillWriter<'_> {
    /// The skill as it is, if `change` can be made to it.
    pub async fn load(&mut self, change: &Change, if_match: Option<Etag>) -> Result<Option<Skill>> {
        let key = self.key();
        let before = skills::get(self.write.before(), &key).await?;
        if let Some(seen) = if_match
            && seen != before.as_ref().map_or(Etag::ABSENT, |skill| skill.etag)
        {
            return Err(self.stale(seen).await?);
        }
        change.verb().require_presence(self.id, before.is_some())?;
        if let (Change::Upload(_), Some(skill)) = (change, &before) {
            permit(&skill.summary(), Action::Edit)?;
        }
        Ok(before)
    }

    /// `before` is what [`Self::load`] gave, and `payload` that of the change if it is an upload.
    pub async fn apply(
        &mut self,
        before: Option<Skill>,
        change: &Change,
        payload: Option<&Payload>,
    ) -> Result<Outcome> {
        match change {
            Change::Upload(upload) => {
                let payload = payload
                    .ok_or_else(|| Error::new(Code::Internal, "the upload has no payload"))?;
                self.upload(before, upload, payload).await
            }
            Change::Create(edit) => {
                let mut work = self.begin(None, None, false).await?;
                work.ledger.skill.draft = edit.draft;
                work.ledger.edit(edit)?;
                self.finish(work, ChangeKind::Created, None)
            }
            Change::Edit(edit) => {
                let mut work = self.begin(before, None, true).await?;
                self.bring(&mut work, change.revision()).await?;
                work.ledger.edit(edit)?;
                self.finish(work, ChangeKind::Updated, None)
            }
            Change::RollBack => {
                let mut work = self.begin(before, None, true).await?;
                let previous = work.ledger.skill.summary().previous_default;
                self.bring(&mut work, previous.as_ref()).await?;
                if let Some(previous) = &previous {
                    let past = self.past_of(work.ledger.revision(previous)?).await?;
                    past.require_not_withdrawn(self.id, previous)?;
                }
                work.ledger.roll_back()?;
                self.finish(work, ChangeKind::RolledBack, None)
            }
            Change::Decide(ruling) => {
                let mut work = self.begin(before, None, true).await?;
                self.bring(&mut work, Some(&ruling.revision)).await?;
                let Skill { default_revision, earlier_defaults, .. } = work.ledger.skill.clone();
                if default_revision.as_ref() == Some(&ruling.revision)
                    && ruling.release != Release::Released
                {
                    for earlier in &earlier_defaults {
                        self.bring_fallback(&mut work, earlier).await?;
                    }
                }
                if self.author.is_copying && ruling.release == Release::Released {
                    self.require_no_objection(work.ledger.revision(&ruling.revision)?).await?;
                }
                work.ledger.rule(ruling)?;
                let decided = work.ledger.revision(&ruling.revision)?.clone();
                let past = self.past_of(&decided).await?;
                for twin in past.waiting() {
                    work.take_in(twin.clone());
                    work.ledger.warn_of(&decided, &twin.id)?;
                }
                let outcome = self.finish(work, ruling.release.into(), Some(&ruling.revision))?;
                let withheld = past
                    .still_released(self.id, &decided.id)
                    .filter(|_| decided.release == Release::Withdrawn);
                Ok(Outcome { withheld, ..outcome })
            }
            Change::DeleteRevision(id) => self.delete_revision(before, id, false).await,
            Change::Purge(Some(id)) => self.delete_revision(before, id, true).await,
            Change::Delete | Change::DeleteIfEmpty | Change::Purge(None) => {
                self.delete(before, change).await
            }
            Change::Undelete(Some(id)) => self.undelete_revision(before, id).await,
            Change::Undelete(None) => self.undelete(before).await,
        }
    }

    /// Opens the ledger of `before` or of a new skill. With `may_serve`, it has the default revision,
    /// and knows what the author may release.
    pub async fn begin(
        &mut self,
        before: Option<Skill>,
        provenance: Option<&Provenance>,
        may_serve: bool,
    ) -> Result<Work> {
        let Author { name, has_token, only_proposes, is_copying, .. } = self.author.clone();
        let power = if only_proposes || !may_serve {
            Power::Nobodys
        } else if has_token
            && projects::requires_review(self.write.before(), &self.scope.project).await?
        {
            Power::OtherPeoples
        } else {
            Power::Anyones
        };
        let by = Decider { name, time: self.now, power, is_copying };
        let skill = before.clone().unwrap_or_else(|| self.new_skill(provenance.cloned()));
        let default = if may_serve { skill.default_revision.clone() } else { None };
        let mut work = Work {
            ledger: Ledger { skill, revisions: Vec::new(), by },
            before,
            stored: Vec::new(),
        };
        self.bring(&mut work, default.as_ref()).await?;
        Ok(work)
    }

    /// Reads a revision into the ledger, unless it is there.
    pub async fn bring(&mut self, work: &mut Work, id: Option<&RevisionId>) -> Result<()> {
        let Some(id) = id.filter(|id| work.ledger.revision(id).is_err()) else { return Ok(()) };
        let key = self.key();
        let found = revisions::get(self.write.before(), &key, id).await?;
        work.take_in(found.ok_or_else(|| Error::no_revision(self.id, id))?);
        Ok(())
    }

    /// The same, unless its content was taken back under any ID.
    async fn bring_fallback(&mut self, work: &mut Work, id: &RevisionId) -> Result<()> {
        let key = self.key();
        if let Some(revision) = revisions::get(self.write.before(), &key, id).await?
            && !self.past_of(&revision).await?.is_taken_back()
        {
            work.take_in(revision);
        }
        Ok(())
    }

    /// `uid` is that of the skill on which the caller's right to do this was checked.
    pub async fn set_grants(mut self, uid: &str, policy: &Policy) -> Result<()> {
        let key = self.key();
        let before = skills::get(self.write.before(), &key).await?.filter(|skill| skill.uid == uid);
        let before = before.ok_or_else(|| Error::no_skill(self.id))?;
        if !policy.etag.is_empty() && policy.etag != before.grants.fingerprint() {
            return Err(Error::new(Code::Aborted, "the policy has changed since it was read")
                .with_hint("read it again, then retry"));
        }
        let mut work = self.begin(Some(before), None, false).await?;
        work.ledger.skill.grants = policy.grants.clone();
        self.finish(work, ChangeKind::AccessChanged, None).map(drop)
    }

    pub async fn end_grants_of(mut self, principal: &str) -> Result<()> {
        let key = self.key();
        let Some(before) = skills::get(self.write.before(), &key).await? else { return Ok(()) };
        let mut work = self.begin(Some(before), None, false).await?;
        work.ledger.skill.grants.0.retain(|(_, member)| member.principal() != Some(principal));
        self.finish(work, ChangeKind::AccessChanged, None).map(drop)
    }

    fn new_skill(&self, provenance: Option<Provenance>) -> Skill {
        let mut skill = Skill::new(self.id.clone(), provenance, self.now);
        if self.author.has_token && !self.author.only_proposes {
            skill.grants.0.insert((Role::Admin, Member::user(&self.author.name)));
        }
        skill
    }

    /// Stores what has changed and appends to the history, unless nothing has. `about` is the
    /// revision that the outcome is to have.
    pub fn finish(
        &mut self,
        work: Work,
        effect: ChangeKind,
        about: Option<&RevisionId>,
    ) -> Result<Outcome> {
        let Work { ledger: Ledger { mut skill, revisions, .. }, before, stored } = work;
        let key = self.key();
        let subject = revisions.iter().find(|it| Some(&it.id) == about).cloned();
        let is_edit = !matches!(
            effect,
            ChangeKind::RevisionDeleted | ChangeKind::Undeleted | ChangeKind::Purged
        );
        if is_edit && before.as_ref() == Some(&skill) && revisions == stored {
            return Ok(Outcome::new(ChangeKind::Unchanged, skill, subject));
        }
        let mut entry =
            self.entry(effect, if effect == ChangeKind::Updated { None } else { about });
        (entry.before, entry.after) = match &before {
            Some(before) if effect == ChangeKind::AccessChanged => {
                HistoryEntry::compare_grants(&before.grants, &skill.grants)
            }
            _ => HistoryEntry::compare(before.as_ref(), Some(&skill)),
        };
        let old_default = before.as_ref().and_then(|it| it.default_revision.as_ref());
        for revision in &revisions {
            let was = stored.iter().find(|it| it.id == revision.id);
            // Making it the default is a decision about its content, even if its record stays the same.
            let is_chosen = skill.default_revision.as_ref() == Some(&revision.id)
                && old_default != Some(&revision.id);
            if was != Some(revision) || is_chosen {
                revisions::put(self.write, &key, revision)?;
                // The undeletion of a skill is about no one revision.
                if effect != ChangeKind::Undeleted || about.is_some() {
                    entry.note_release(was, revision);
                    entry.note_rollback(was, revision);
                }
            }
            if was.is_none() && revision.findings_allowed {
                entry.after.insert("findings".into(), "allowed".into());
            }
        }
        skill.update_time = self.now;
        skill.etag = Etag(self.write.sequence);
        // Only admins may know who changes a policy.
        if effect != ChangeKind::AccessChanged {
            skill.updated_by = self.author.name.clone();
        }
        skills::put(self.write, &key, &skill, before.as_ref())?;
        self.record(entry)?;
        Ok(Outcome::new(effect, skill, subject))
    }

    pub fn record(&mut self, mut entry: HistoryEntry) -> Result<()> {
        if let Some(undone) = self.author.undoes {
            entry.after.insert(HistoryEntry::UNDOES.into(), undone.to_string());
        }
        let scope = self.key().scope;
        history::append(self.write, &scope, &entry)
    }

    /// It has no fields yet.
    pub fn entry(&self, effect: ChangeKind, revision: Option<&RevisionId>) -> HistoryEntry {
        HistoryEntry {
            sequence: self.write.sequence,
            time: self.now,
            actor: self.author.name.clone(),
            effect,
            subject: Subject::Skill(self.id.clone()),
            revision: revision.cloned(),
            before: Default::default(),
            after: Default::default(),
        }
    }

    /// The latest entries of the skill's history that came after `sequence`, newest first.
    pub async fn changes_since(&mut self, sequence: i64, most: usize) -> Result<Vec<HistoryEntry>> {
        let paging = Paging::first(most);
        let mut recent =
            history::list(self.write.before(), self.scope, Some(self.id), false, &paging)
                .await?
                .items;
        recent.retain(|entry| entry.sequence > sequence);
        Ok(recent)
    }

    /// The refusal for a caller who last saw the skill at `seen`.
    async fn stale(&mut self, seen: Etag) -> Result<Error> {
        let since = self.changes_since(seen.0, 3).await?;
        let changes: Vec<String> = since
            .iter()
            .rev()
            .map(|entry| format!("{} (by {})", entry.what(), entry.actor))
            .collect();
        Ok(stale(self.id, &changes))
    }

    pub fn key(&self) -> Key {
        Key::new(self.scope, self.id)
    }
}

impl Work {
    /// Adds a revision as it is stored, unless the ledger has it.
    pub fn take_in(&mut self, revision: Revision) {
        if self.ledger.revision(&revision.id).is_err() {
            self.stored.push(revision.clone());
            self.ledger.revisions.push(revision);
        }
    }
}
