//! Giving out a revision's archive, to those who may have it.

use super::session::{Admitted, Session};
use super::store::revisions;
use super::store::usage::Fetch;
use crate::model::lifecycle::serve;
use crate::model::{
    Code, Decision, Error, Recipient, Release, Result, RevisionId, Role, SkillId, day_of,
};
use crate::registry::{Download, Purpose};

impl Session {
    /// For content that was downloaded earlier, and has now been sent to the caller.
    pub async fn count_fetches<'a>(
        &self,
        sent: impl Iterator<Item = (&'a SkillId, &'a RevisionId)>,
    ) -> Result<()> {
        let call = self.call().await?;
        sent.for_each(|(id, revision)| call.count_fetch(id, revision));
        Ok(())
    }
}

impl Admitted<'_> {
    pub async fn download(
        &self,
        id: &SkillId,
        revision: Option<&RevisionId>,
        purpose: Purpose,
    ) -> Result<Download> {
        let Self { session, view, rights } = self;
        let key = session.key(id);
        view.fetch_default(&key).await?;
        let skill = self.skill(id).await?;
        let is_named = revision.is_some();
        let revision = match revision.or(skill.default_revision.as_ref()) {
            Some(revision) => Some(self.revision(&skill, revision).await?),
            None => None,
        };
        let is_insider = || revision.as_ref().is_some_and(|it| rights.is_insider(&skill, it));
        let to = if purpose == Purpose::Install && is_named && is_insider() {
            Recipient::Insider
        } else {
            Recipient::Anyone
        };
        match serve(&skill, revision.as_deref(), to) {
            Err(_) if purpose == Purpose::Inspect && is_insider() => {}
            Err(_) if purpose == Purpose::Inspect => {
                let explain = |error: Error| error.in_field("reading a skill that is not served");
                rights.require(Role::User, Some(&skill)).map_err(explain)?
            }
            gate => gate?,
        }
        let revision = revision.ok_or_else(|| {
            Error::refused(format!("{id} has no default revision"))
                .with_hint("name one, as in ID@REVISION")
        })?;
        let stored = match &revision.sha256 {
            Some(sha256) => view.archive(sha256).await?,
            None => None,
        };
        let Some(archive) = stored else {
            // It is no damage if the revision was erased a moment ago.
            let now = revisions::get(&mut *session.db().await?, &key, &revision.id).await?;
            now.ok_or_else(|| Error::no_revision(id, &revision.id))?;
            let message = format!("the stored archive of {id}@{} is damaged", revision.id);
            return Err(Error::new(Code::DataLoss, message));
        };
        if matches!(purpose, Purpose::Serve | Purpose::Install) {
            self.count_fetch(id, &revision.id);
        }
        let revision = rights.shown_revision(&skill, revision);
        Ok(Download { skill: rights.shown(skill), revision, archive })
    }

    fn count_fetch(&self, id: &SkillId, revision: &RevisionId) {
        let (key, day) = (self.session.key(id), day_of(self.session.engine.now()));
        let fetch = Fetch { key, day, revision: revision.clone(), token: self.rights.consumer() };
        self.session.engine.0.meter.count(fetch, 1);
    }

    /// Whoever may have installed a revision hears that it was withdrawn, even if it has been deleted
    /// since or they can no longer see its skill.
    pub async fn telling_of_withdrawal<T>(
        &self,
        id: &SkillId,
        revision: Option<&RevisionId>,
        result: Result<T>,
    ) -> Result<T> {
        let (Err(Error { code: Code::NotFound, .. }), Some(revision)) = (&result, revision) else {
            return result;
        };
        let key = self.session.key(id);
        let skill = self.view.skill(&key).await?;
        let is_member = self.rights.holds(Role::Viewer, skill.as_deref());
        let was_never_served = skill.is_some_and(|it| it.was_never_served());
        let taken = revisions::taken(&mut *self.session.db().await?, &key, revision).await?;
        let withdrawal =
            taken.and_then(|it| it.verdict).filter(|it| it.release == Release::Withdrawn);
        let decision = match withdrawal.map(|it| it.decision) {
            Some(decision) if is_member => decision,
            Some(decision) if !was_never_served => Decision { by: String::new(), ..decision },
            _ => return result,
        };
        Err(Error { code: Code::NotFound, ..Error::withdrawn(id, revision, &decision) })
    }
}
