//! One skill in the registry that is copied to, as the copy changes it or, in a dry run, would.

use jiff::Timestamp;

use crate::model::intake::{Intake, Past};
use crate::model::{
    ChangeKind, Decider, Error, Etag, Ledger, Outcome, Power, Result, Revision, RevisionId, Skill,
    SkillId,
};
use crate::registry::{Change, Feature, Registry, Request, Upload};

pub struct Target<'a> {
    pub registry: &'a dyn Registry,
    id: SkillId,
    pub skill: Option<Skill>,
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// `Created`, `Revised`, `Updated` or `Unchanged`.
    pub effect: ChangeKind,
    /// Present in a dry run.
    rehearser: Option<Decider>,
}

/// Oldest first.
pub async fn revisions_of(registry: &dyn Registry, id: &SkillId) -> Result<Vec<Revision>> {
    let all = registry.all_revisions(id).await;
    Ok(Error::optional(all)?.unwrap_or_default().into_iter().rev().collect())
}

impl<'a> Target<'a> {
    pub async fn read(registry: &'a dyn Registry, id: &SkillId, is_dry_run: bool) -> Result<Self> {
        let skill = Error::optional(registry.skill(id).await)?;
        let revisions =
            if skill.is_some() { revisions_of(registry, id).await? } else { Vec::new() };
        let mut rehearser =
            is_dry_run.then(|| Decider { is_copying: true, ..Decider::anyone(Timestamp::now()) });
        if let (Some(by), Ok(governance)) = (&mut rehearser, registry.governance())
            && registry.about().service.has(Feature::Sharing)
            && governance.requires_review().await?
        {
            by.power = Power::OtherPeoples;
        }
        Ok(Self {
            registry,
            id: id.clone(),
            skill,
            revisions,
            effect: ChangeKind::Unchanged,
            rehearser,
        })
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.registry.about().service.has(feature)
    }

    pub fn revision(&self, id: &RevisionId) -> Option<&Revision> {
        self.revisions.iter().find(|it| it.id == *id)
    }

    pub async fn change(&mut self, change: Change) -> Result<()> {
        let outcome = match self.rehearser.clone() {
            Some(by) => self.work_out(&change, by)?,
            None => self.send(change).await?,
        };
        self.take(outcome);
        Ok(())
    }

    /// `like` is the revision that is being copied. It gives what the upload came to.
    pub async fn upload(&mut self, upload: Upload, like: &Revision) -> Result<Outcome> {
        let outcome = match self.rehearser.clone() {
            Some(by) => self.rehearse(upload, like, by).await?,
            None => self.send(Change::Upload(upload)).await?,
        };
        self.take(outcome.clone());
        Ok(outcome)
    }

    async fn send(&self, change: Change) -> Result<Outcome> {
        // What someone decides there meanwhile stops the copy, which would otherwise undo it.
        let seen = self.skill.as_ref().map_or(Etag::ABSENT, |it| it.etag);
        let if_match = self.has(Feature::Governance).then_some(seen);
        self.registry
            .apply(Request { is_copied: true, if_match, ..Request::new(self.id.clone(), change) })
            .await
    }

    fn take(&mut self, Outcome { effect, skill, revision, .. }: Outcome) {
        // Effects are ordered from the greatest.
        if effect != ChangeKind::Unchanged {
            self.effect = self.effect.min(effect.min(ChangeKind::Updated));
        }
        self.skill = Some(skill);
        if let Some(revision) = revision {
            match self.revisions.iter_mut().find(|it| it.id == revision.id) {
                Some(known) => *known = revision,
                None => self.revisions.push(revision),
            }
        }
    }

    fn ledger(&self, by: Decider) -> Ledger {
        let skill =
            self.skill.clone().unwrap_or_else(|| Skill::new(self.id.clone(), None, by.time));
        Ledger { skill, revisions: self.revisions.clone(), by }
    }

    fn work_out(&mut self, change: &Change, by: Decider) -> Result<Outcome> {
        self.registry.about().permit(change)?;
        let mut ledger = self.ledger(by);
        match change {
            Change::Decide(ruling) => ledger.rule(ruling)?,
            _ => change.edit().map_or(Ok(()), |edit| ledger.edit(edit))?,
        }
        let effect = match &self.skill {
            None => ChangeKind::Created,
            Some(skill) if *skill == ledger.skill && self.revisions == ledger.revisions => {
                ChangeKind::Unchanged
            }
            Some(_) => ChangeKind::Updated,
        };
        self.revisions = ledger.revisions;
        Ok(Outcome::new(effect, ledger.skill, None))
    }

    /// The registry judges the upload, but knows nothing of the rehearsed ones before it.
    async fn rehearse(
        &mut self,
        upload: Upload,
        like: &Revision,
        mut by: Decider,
    ) -> Result<Outcome> {
        let is_first = self.skill.is_none();
        let intake =
            Intake { serve: upload.serve, releases: upload.releases, is_first, is_late: false };
        let judged = self.registry.rehearse(&self.id, Upload { releases: false, ..upload }).await?;
        if judged.effect == ChangeKind::Unchanged {
            return Ok(judged);
        }
        let last = self.revisions.iter().map(|it| it.number).max().unwrap_or(0);
        let revision =
            Revision { number: last + 1, ..judged.revision.unwrap_or_else(|| like.clone()) };
        by.name = revision.author.clone();
        self.rehearser = Some(by.clone());
        let id = revision.id.clone();
        let mut ledger = self.ledger(by);
        ledger.add(revision);
        let withheld = ledger.receive(&id, intake, &Past::default())?;
        let revision = ledger.revision(&id)?.clone();
        let effect = if is_first { ChangeKind::Created } else { ChangeKind::Revised };
        Ok(Outcome { effect, skill: ledger.skill, revision: Some(revision), withheld })
    }
}
