//! Carries what was decided about a skill. What people decided in the other registry against
//! serving something stands; what an earlier copy brought there does not.

use super::job::{Job, Placed};
use crate::model::{
    Code, Edit, Error, MAX_REASON, Release, Result, Revision, RevisionId, Ruling, State,
};
use crate::registry::{Change, Feature};

impl Job<'_> {
    /// A new skill is disabled too, but nobody has decided that.
    fn was_stopped(&self) -> bool {
        self.skill.disabled.is_some() || self.skill.state == State::Decommissioned
    }

    pub async fn stop_what_is_stopped(&mut self) -> Result<()> {
        let is_served_there = self.to.skill.as_ref().is_some_and(|it| it.state.is_served());
        if is_served_there && self.was_stopped() {
            self.to.change(Change::Edit(Edit::move_to(State::Disabled))).await?;
        }
        for here in self.revisions.clone().iter().filter(|it| it.release == Release::Withdrawn) {
            // Under another ID, the same content may be a revision of its own here.
            let is_it = |there: &&Revision| {
                there.has_content_of(here)
                    && (there.id == here.id || self.revisions.iter().all(|it| it.id != there.id))
            };
            let found: Vec<RevisionId> =
                self.to.revisions.iter().filter(is_it).map(|it| it.id.clone()).collect();
            for there in found {
                self.withdraw(ruling(here, there)).await?;
            }
        }
        self.withdraw_what_is_unlisted().await
    }

    /// A withdrawn revision may have been deleted here since, or be hidden from the caller.
    pub async fn withdraw_what_is_unlisted(&mut self) -> Result<()> {
        for there in self.to.revisions.clone() {
            let was_copied = there.decision.is_some_and(|it| it.is_copied);
            if was_copied
                && there.release == Release::Released
                && self.revisions.iter().all(|it| it.id != there.id)
                && let Err(refusal) = self.from.revision(&self.skill.id, &there.id).await
            {
                if refusal.may_be_an_outage() {
                    return Err(refusal);
                } else if refusal.is_withdrawal {
                    let reason = Some(refusal.message.chars().take(MAX_REASON).collect());
                    self.withdraw(Ruling { reason, ..Ruling::new(there.id, Release::Withdrawn) })
                        .await?;
                }
            }
        }
        Ok(())
    }

    async fn withdraw(&mut self, withdrawal: Ruling) -> Result<()> {
        let there = withdrawal.revision.clone();
        // A rejection made there must not give way to what a later copy can reverse.
        let is_done = self.to.revision(&there).is_some_and(|it| match it.release {
            Release::Rejected => self.objection_to(it).is_some(),
            release => release == Release::Withdrawn,
        });
        if !is_done && self.keeps(Feature::Governance, true) {
            self.to.change(Change::Decide(withdrawal)).await?;
            self.done.withdrawn.push(there);
        }
        Ok(())
    }

    /// What someone in the other registry has decided against a revision.
    fn objection_to(&self, there: &Revision) -> Option<Error> {
        let why = match (there.taken_back(), &there.objection) {
            (Some((word, it)), _) if !it.is_copied => format!("it was {word}{}", it.particulars()),
            (_, Some(objection)) => objection.clone(),
            _ => return None,
        };
        Some(Error::refused(format!("{} stays out of service there: {why}", there.id)))
    }

    /// The same, also against another revision with its content.
    fn objection_to_default(&self, there: &Revision) -> Option<Error> {
        if self.to.skill.as_ref().is_some_and(|it| it.default_revision.as_ref() == Some(&there.id))
        {
            return None;
        }
        let alike =
            self.to.revisions.iter().filter(|it| it.id == there.id || it.has_content_of(there));
        alike.filter(|it| it.release != Release::Waiting).find_map(|it| self.objection_to(it))
    }

    pub async fn carry_releases(&mut self, placed: &[Placed]) -> Result<()> {
        for (here, id) in placed {
            let Some(there) = self.to.revision(id) else { continue };
            let change =
                Change::Decide(Ruling { is_rolled_back: false, ..ruling(here, id.clone()) });
            match (here.release, there.release) {
                (Release::Withdrawn, _) => self.withdraw(ruling(here, id.clone())).await?,
                (Release::Rejected, Release::Waiting) => self.to.change(change).await?,
                (Release::Released, Release::Released)
                | (Release::Waiting | Release::Rejected, _) => {}
                (Release::Released, _) => match self.objection_to(there) {
                    Some(objection) => self.done.omissions.push(objection),
                    None => self.release(change, id).await?,
                },
            }
        }
        Ok(())
    }

    async fn release(&mut self, change: Change, id: &RevisionId) -> Result<()> {
        match self.to.change(change).await {
            Err(error)
                if matches!(error.code, Code::PermissionDenied | Code::FailedPrecondition) =>
            {
                self.done.omissions.push(error.in_field(&format!("{id} waits there")));
                Ok(())
            }
            other => other,
        }
    }

    /// Brings the default revision and the state into line. `existed` is whether the skill was there before.
    pub async fn carry_standing(&mut self, placed: &[Placed], existed: bool) -> Result<()> {
        let skill = self.skill;
        let states = self.to.skill.as_ref().map(|there| [skill.state, there.state]);
        if states == Some([State::Decommissioned; 2]) {
            return Ok(());
        }
        // Nobody is served a new copy yet, so its earlier defaults can be gone through for rollbacks.
        if !existed && self.to.has(Feature::RollBack) {
            for earlier in &skill.earlier_defaults {
                self.point_at(Some(earlier), placed).await?;
            }
        }
        let has_default = self.point_at(skill.default_revision.as_ref(), placed).await?;
        self.carry_rollbacks(placed).await?;

        let Some(there) = self.to.skill.clone() else { return Ok(()) };
        match (skill.state, &there.disabled) {
            (State::Disabled, None)
                if skill.disabled.is_some() && self.to.has(Feature::Governance) =>
            {
                self.to.change(Change::Edit(Edit::move_to(State::Disabled))).await
            }
            (State::Disabled, _) => Ok(()),
            (State::Decommissioned, _) => self.decommission(existed).await,
            (_, Some(disabled)) if !disabled.is_copied => {
                let why = format!(
                    "it stays out of service there: it was disabled{}",
                    disabled.particulars()
                );
                self.done.omissions.push(Error::refused(why));
                Ok(())
            }
            _ if !has_default && there.state == State::Disabled => Ok(()),
            (state, _) => self.enter(state).await,
        }
    }

    /// Makes `here` the default there, if it may be served there. It says whether that is so now.
    async fn point_at(&mut self, here: Option<&RevisionId>, placed: &[Placed]) -> Result<bool> {
        let there = placed
            .iter()
            .find(|(it, _)| Some(&it.id) == here)
            .and_then(|(_, id)| self.to.revision(id));
        let wanted = match there {
            None if here.is_none() && self.was_stopped() => None,
            Some(there) if there.release == Release::Released => {
                match self.objection_to_default(there) {
                    None => Some(there.id.clone()),
                    Some(objection) => {
                        self.done.omissions.push(objection);
                        return Ok(false);
                    }
                }
            }
            _ => return Ok(false),
        };
        if self.to.skill.as_ref().is_some_and(|it| it.default_revision != wanted) {
            self.to
                .change(Change::Edit(Edit { default_revision: Some(wanted), ..Edit::default() }))
                .await?;
        }
        Ok(true)
    }

    /// A rerun of CI there must respect the same rollbacks as here.
    async fn carry_rollbacks(&mut self, placed: &[Placed]) -> Result<()> {
        for (here, id) in placed.iter().filter(|(here, _)| here.rolled_back.is_some()) {
            let is_default =
                self.to.skill.as_ref().is_some_and(|it| it.default_revision.as_ref() == Some(id));
            let lacks_it = self
                .to
                .revision(id)
                .is_some_and(|it| it.release == Release::Released && it.rolled_back.is_none());
            if lacks_it && !is_default && self.to.has(Feature::Governance) {
                self.to.change(Change::Decide(ruling(here, id.clone()))).await?;
            }
        }
        Ok(())
    }

    async fn decommission(&mut self, existed: bool) -> Result<()> {
        if existed && !self.options.may_decommission {
            self.done.awaits_consent = true;
            return Ok(());
        }
        if self.to.has(Feature::Governance) {
            return self.enter(State::Decommissioned).await;
        }
        self.enter(State::Deprecated).await?;
        self.to.change(Change::Edit(Edit::move_to(State::Decommissioned))).await
    }

    /// With the reason and the replacement, where they go with `state`.
    async fn enter(&mut self, state: State) -> Result<()> {
        let (skill, Some(there)) = (self.skill, self.to.skill.clone()) else { return Ok(()) };
        let mut edit = Edit { state: (state != there.state).then_some(state), ..Edit::default() };
        let has_notice = skill.deprecation_reason.is_some() || skill.replaced_by.is_some();
        if state != State::Active && self.keeps(Feature::Reasons, has_notice) {
            if skill.deprecation_reason != there.deprecation_reason {
                edit.deprecation_reason =
                    Some(skill.deprecation_reason.clone().unwrap_or_default());
            }
            match &skill.replaced_by {
                same if *same == there.replaced_by => {}
                Some(id) if Error::optional(self.to.registry.skill(id).await)?.is_none() => {
                    let why =
                        format!("its replacement {id} is not there; copy this again once it is");
                    self.done.omissions.push(Error::refused(why));
                }
                successor => edit.replaced_by = Some(successor.clone()),
            }
        }
        if edit == Edit::default() { Ok(()) } else { self.to.change(Change::Edit(edit)).await }
    }
}

/// What makes the revision `there` stand as `here` does.
fn ruling(here: &Revision, there: RevisionId) -> Ruling {
    let reason = here.decision.as_ref().and_then(|it| it.reason.clone());
    Ruling {
        reason,
        is_rolled_back: here.rolled_back.is_some(),
        ..Ruling::new(there, here.release)
    }
}
