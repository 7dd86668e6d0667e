//! Deleting into the bin, erasing, and bringing back.

use super::change::SkillWriter;
use super::store::bin::{self, Which};
use super::store::{revisions, skills, usage};
use crate::model::lifecycle::permit;
use crate::model::{
    Action, BIN_DAYS, Binned, ChangeKind, Code, Error, HistoryEntry, Ledger, Outcome, Release,
    Result, Revision, RevisionId, Skill,
};
use crate::registry::{Change, Paging};

fn not_in_the_bin(name: impl std::fmt::Display) -> Error {
    Error::not_found(format!("{name} is not in the bin")).with_hint(format!(
        "`skillreg bin` lists what is; it keeps things for {BIN_DAYS} days, but nothing that held a secret"
    ))
}

impl SkillWriter<'_> {
    pub async fn delete(&mut self, before: Option<Skill>, change: &Change) -> Result<Outcome> {
        let key = self.key();
        let Some(skill) = before else {
            let (skill, _) = self.binned_skill().await?.ok_or_else(|| Error::no_skill(self.id))?;
            self.erase_skill();
            return self.record_without_skill(ChangeKind::Purged, skill, None);
        };
        permit(&skill.summary(), Action::Delete)?;
        if *change == Change::DeleteIfEmpty
            && !revisions::list(self.write.before(), &key, &Paging::first(1))
                .await?
                .items
                .is_empty()
        {
            let message =
                format!("{} has revisions; with force=true they are deleted too", self.id);
            return Err(Error::refused(message));
        }
        let entry = self.binned(None);
        if *change == Change::Purge(None) && self.binned_skill().await?.is_some() {
            // An earlier skill of this ID stays in the bin.
            bin::add(self.write, &key, &entry, None)?;
            bin::erase(self.write, &key, Which::DeletedAt(entry.sequence));
        } else if *change == Change::Purge(None) {
            self.erase_skill();
        } else {
            let flagged = revisions::flagged(self.write.before(), &key).await?;
            for revision in flagged.iter().filter(|it| it.holds_a_secret()) {
                bin::erase(self.write, &key, Which::One(&revision.id));
            }
            bin::add(self.write, &key, &entry, Some(&skill))?;
        }
        skills::delete(self.write, &key);
        self.record_without_skill(ChangeKind::Deleted, skill, None)
    }

    pub async fn delete_revision(
        &mut self,
        before: Option<Skill>,
        id: &RevisionId,
        erases: bool,
    ) -> Result<Outcome> {
        let key = self.key();
        if erases && let Some(revision) = self.binned_revision(id).await? {
            bin::erase(self.write, &key, Which::One(id));
            let skill = before.unwrap_or_else(|| Skill::new(self.id.clone(), None, self.now));
            return self.record_without_skill(ChangeKind::Purged, skill, Some(revision));
        }
        let before = before.ok_or_else(|| Error::no_skill(self.id))?;
        let mut work = self.begin(Some(before), None, false).await?;
        self.bring(&mut work, Some(id)).await?;
        work.ledger.remove(id)?;
        if erases || work.ledger.revision(id)?.holds_a_secret() {
            bin::erase(self.write, &key, Which::One(id));
        } else {
            let entry = self.binned(Some(id));
            bin::add(self.write, &key, &entry, None)?;
        }
        self.finish(work, ChangeKind::RevisionDeleted, Some(id))
    }

    /// A skill that has taken the ID since, and was never served, gives way and leaves its revisions.
    pub async fn undelete(&mut self, before: Option<Skill>) -> Result<Outcome> {
        let key = self.key();
        let (mut skill, deletion) =
            self.binned_skill().await?.ok_or_else(|| not_in_the_bin(self.id))?;
        if before.as_ref().is_some_and(|it| !it.was_never_served()) {
            return Err(Error::new(
                Code::AlreadyExists,
                format!("another skill has the ID {} now", self.id),
            )
            .with_hint(format!(
                "`skillreg undelete {0}@REV` brings a revision back into that one, and `skillreg delete {0} --purge` makes way",
                self.id
            )));
        }
        let left = bin::revisions_after_undoing(self.write.before(), &key, deletion).await?;
        let is_left = |id: &RevisionId| left.iter().any(|(it, _)| it == id);
        skill.waiting = left.iter().filter(|(_, waits)| *waits).count() as u32;

        let mut work = self.begin(before, None, false).await?;
        work.ledger.skill = skill;
        let Skill { default_revision, earlier_defaults, .. } = work.ledger.skill.clone();
        let waiting = left.iter().filter(|(_, waits)| *waits).map(|(id, _)| id);
        for id in waiting.chain(&earlier_defaults).chain(&default_revision) {
            if let Some(returned) = revisions::get(self.write.before(), &key, id).await? {
                work.take_in(returned);
            }
        }
        work.ledger.restore_releases(deletion);
        let is_unreleased = |ledger: &Ledger, id: &RevisionId| {
            ledger.revision(id).is_ok_and(|it| it.release != Release::Released)
        };
        for id in earlier_defaults.iter().chain(&default_revision) {
            if !is_left(id) || is_unreleased(&work.ledger, id) {
                work.ledger.let_go(id);
            }
        }
        let mut withheld = None;
        if let Some(id) = work.ledger.skill.default_revision.clone() {
            let returned = work.ledger.revision(&id).ok().cloned();
            let default = self.binned_revision(&id).await?.or(returned);
            withheld = self.withdrawal_of_twin(default.as_ref()).await?;
            if withheld.is_some() {
                work.ledger.let_go(&id);
            }
        }
        bin::take_out(self.write, &key, Which::DeletedAt(deletion));
        Ok(Outcome { withheld, ..self.finish(work, ChangeKind::Undeleted, None)? })
    }

    async fn withdrawal_of_twin(&mut self, revision: Option<&Revision>) -> Result<Option<Error>> {
        let Some(revision) = revision else { return Ok(None) };
        Ok(self.past_of(revision).await?.require_not_withdrawn(self.id, &revision.id).err())
    }

    pub async fn undelete_revision(
        &mut self,
        before: Option<Skill>,
        id: &RevisionId,
    ) -> Result<Outcome> {
        let name = format!("{}@{id}", self.id);
        let revision = self.binned_revision(id).await?.ok_or_else(|| not_in_the_bin(name))?;
        let Some(skill) = before else {
            return Err(Error::refused(format!("{} itself has been deleted", self.id))
                .with_hint(format!("first run: skillreg undelete {}", self.id)));
        };
        permit(&skill.summary(), Action::Edit)?;
        let mut work = self.begin(Some(skill), None, false).await?;
        let was_default =
            work.ledger.skill.lost_default.as_ref().is_some_and(|it| it.revision == *id);
        let withheld = self.withdrawal_of_twin(was_default.then_some(&revision)).await?;
        work.stored.push(revision.clone());
        work.ledger.add(revision);
        if withheld.is_none() {
            work.ledger.regain_default(id)?;
        }
        let key = self.key();
        bin::take_out(self.write, &key, Which::One(id));
        Ok(Outcome { withheld, ..self.finish(work, ChangeKind::Undeleted, Some(id))? })
    }

    fn erase_skill(&mut self) {
        let key = self.key();
        bin::erase(self.write, &key, Which::All);
        usage::delete_of(self.write, &key);
    }

    fn binned(&self, revision: Option<&RevisionId>) -> Binned {
        Binned {
            skill: self.id.clone(),
            revision: revision.cloned(),
            sequence: self.write.sequence,
            deleted_by: self.author.name.clone(),
            delete_time: self.now,
        }
    }

    async fn binned_skill(&mut self) -> Result<Option<(Skill, i64)>> {
        let key = self.key();
        bin::skill(self.write.before(), &key, Binned::oldest_kept(self.now)).await
    }

    async fn binned_revision(&mut self, id: &RevisionId) -> Result<Option<Revision>> {
        let key = self.key();
        bin::revision(self.write.before(), &key, id, Binned::oldest_kept(self.now)).await
    }

    /// For a change that leaves no skill to store.
    fn record_without_skill(
        &mut self,
        effect: ChangeKind,
        skill: Skill,
        revision: Option<Revision>,
    ) -> Result<Outcome> {
        let mut entry = self.entry(effect, revision.as_ref().map(|it| &it.id));
        if effect == ChangeKind::Deleted {
            entry.before = HistoryEntry::compare(Some(&skill), None).0;
        }
        self.record(entry)?;
        Ok(Outcome::new(effect, skill, revision))
    }
}
