//! The engine as a `Registry`, for one caller in one scope.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{FutureExt, future};

use super::Engine;
use super::cache::CacheView;

use super::rights::{Author, Caller, Rights};
use super::store::{Key, history, operations, revisions, skills};
use crate::model::{
    Digest, Error, Filter, HistoryEntry, Operation, OperationId, Origin, Outcome, Publisher,
    Result, Revision, RevisionId, Role, ScanPolicy, Skill, SkillId, Summary,
};
use crate::registry::{
    About, Access, Agents, Change, Changes, Discovery, Download, Found, Governance, OnFindings,
    Page, Paging, Purpose, Query, Ranking, Registry, Request, Upload,
};
use crate::spawned;

const READS_FINDINGS: Role = Role::Admin;

#[derive(Clone)]
pub struct Session {
    pub(super) engine: Engine,
    pub(super) about: About,
    pub(super) caller: Caller,
    pub(super) owns_engine: bool,
    /// The sequence number at which its one request began, if that was before it was submitted.
    pub(super) began: Option<i64>,
}

/// One call's view of the registry, and its caller's rights at that moment.
pub(super) struct Admitted<'a> {
    pub session: &'a Session,
    pub view: CacheView<'a>,
    pub rights: Rights<'a>,
}

impl Session {
    pub(super) async fn call(&self) -> Result<Admitted<'_>> {
        let view = self.engine.fresh().await?;
        let rights =
            Rights::of(&self.engine, &view, &self.caller, &self.about.scope.project).await?;
        Ok(Admitted { session: self, view, rights })
    }

    pub(super) async fn db(&self) -> Result<sqlx::pool::PoolConnection<sqlx::Any>> {
        self.engine.store().read().await
    }

    pub(super) fn key(&self, id: &SkillId) -> Key {
        Key::new(&self.about.scope, id)
    }

    /// Fails as every call would if the caller is not let in at all.
    pub async fn admit(&self) -> Result<()> {
        self.call().await.map(drop)
    }

    /// As [`Self::admit`], before a body is read. What is decided from now on was decided meanwhile.
    pub async fn begin(&mut self) -> Result<()> {
        self.began = Some(self.call().await?.view.moment.sequence);
        Ok(())
    }

    /// Fails unless the caller has a token, for whichever project.
    pub async fn require_token(&self) -> Result<()> {
        let rights = self.call().await?.rights;
        rights.principal().map(drop).ok_or_else(|| rights.refusal(Role::Viewer))
    }

    /// Fails unless the caller holds `role` on the project.
    pub async fn require(&self, role: Role) -> Result<()> {
        self.call().await?.rights.require(role, None)
    }

    /// The highest role that the caller holds on a skill; none if it is missing.
    pub async fn role_on(&self, id: &SkillId) -> Result<Option<Role>> {
        let call = self.call().await?;
        let Some(skill) = call.view.skill(&self.key(id)).await? else { return Ok(None) };
        Ok(Role::ALL.iter().copied().rfind(|role| call.rights.holds(*role, Some(&skill))))
    }

    /// The operation that `request` would be. Nothing is kept.
    pub async fn rehearsal(&self, mut request: Request) -> Result<Operation> {
        let call = self.call().await?;
        let author = call.permit(&mut request).await?;
        self.engine.rehearse(self.about.scope.clone(), author, request).await
    }

    /// Forgets an operation that has ended. A running one cannot be stopped.
    pub async fn delete_operation(&self, id: &OperationId) -> Result<()> {
        self.about.require_writable()?;
        self.require(Role::Editor).await?;
        if self.operation(id).await?.result.is_none() {
            return Err(Error::refused(format!("the operation {id} is still running")));
        }
        let id = id.clone();
        let delete = self.engine.store().transact(move |write| {
            operations::delete(write, &id);
            future::ok(()).boxed()
        });
        delete.await
    }

    /// Cancelling is a request that need not be met, and an upload is over in moments.
    pub async fn cancel_operation(&self, id: &OperationId) -> Result<()> {
        self.require(Role::Editor).await?;
        self.operation(id).await.map(drop)
    }

    pub async fn revision_for_findings(
        &self,
        skill: &SkillId,
        id: &RevisionId,
    ) -> Result<Revision> {
        self.require(READS_FINDINGS).await?;
        self.revision(skill, id).await
    }

    pub async fn revisions_with_findings(
        &self,
        paging: &Paging,
    ) -> Result<Page<(SkillId, Revision)>> {
        self.require(READS_FINDINGS).await?;
        revisions::with_findings(&mut *self.db().await?, &self.about.scope, paging).await
    }

    /// The served skills that pass `filter`, each with the SHA-256 of its default revision.
    pub async fn served(&self, filter: &Filter, paging: &Paging) -> Result<Page<(Skill, Digest)>> {
        let filter = Filter::All(vec![Filter::served(), self.call().await?.narrow(filter).await?]);
        skills::with_hashes(&mut *self.db().await?, &self.about.scope, &filter, paging).await
    }

    /// While this name is the same, a list with `filter` is the same, whoever asks for it.
    pub async fn view_name(&self, filter: &Filter) -> Result<String> {
        let call = self.call().await?;
        Ok(format!("{:?} {} {:?}", call.view.moment, self.about.scope, call.narrow(filter).await?))
    }

    /// A skill that the caller may get, without the cost of copying it.
    pub async fn shared_skill(&self, id: &SkillId) -> Result<Arc<Skill>> {
        let call = self.call().await?;
        call.skill(id).await.map(|skill| call.rights.shown(skill))
    }
}

impl Admitted<'_> {
    /// To a caller who may not get it, a skill looks the same as a missing one.
    pub async fn skill(&self, id: &SkillId) -> Result<Arc<Skill>> {
        match self.view.skill(&self.session.key(id)).await? {
            Some(skill) if self.rights.sees(&skill) => Ok(skill),
            _ if self.rights.role.is_some() || self.rights.reads_served => Err(Error::no_skill(id)),
            _ => Err(self.rights.refusal(Role::Viewer)),
        }
    }

    pub async fn revision(&self, skill: &Skill, id: &RevisionId) -> Result<Arc<Revision>> {
        let found = self.view.revision(&self.session.key(&skill.id), skill.etag, id).await?;
        found
            .filter(|it| self.rights.sees_revision(skill, it))
            .ok_or_else(|| Error::no_revision(&skill.id, id))
    }

    /// `filter`, narrowed to what the caller may get. One who may get nothing here is refused.
    pub async fn narrow(&self, filter: &Filter) -> Result<Filter> {
        let sight = self.rights.sight();
        if sight.is_some() {
            let is_a_stranger = !self.rights.reads_served && self.best_grant().await?.is_none();
            if is_a_stranger || filter.asks_about_people() {
                return Err(self.rights.refusal(Role::Viewer));
            }
        }
        let mut filter = filter.clone();
        if filter.asks_about_duplicates() {
            let readable = self.rights.among_readable(sight.clone().unwrap_or_default());
            let Session { engine, about, .. } = self.session;
            let found =
                engine.search().duplicates(self.view.moment, &about.scope, &readable).await?;
            filter = filter.knowing(&found);
        }
        if filter.asks_about_front_matter() {
            filter = self.rights.among_readable(filter);
        }
        Ok(match sight {
            Some(sight) => Filter::All(vec![sight, filter]),
            None => filter,
        })
    }

    pub async fn best_grant(&self) -> Result<Option<Role>> {
        let Some(principal) = self.rights.principal() else { return Ok(None) };
        skills::best_grant(&mut *self.session.db().await?, &self.session.about.scope, principal)
            .await
    }
}

#[async_trait]
impl Registry for Session {
    fn about(&self) -> &About {
        &self.about
    }

    async fn publishers(&self) -> Result<Vec<Publisher>> {
        let filter = self.call().await?.narrow(&Filter::default()).await?;
        skills::publishers(&mut *self.db().await?, &self.about.scope, &filter).await
    }

    async fn skills(&self, filter: &Filter, paging: &Paging) -> Result<Page<Skill>> {
        let call = self.call().await?;
        let filter = call.narrow(filter).await?;
        let page = skills::list(&mut *self.db().await?, &self.about.scope, &filter, paging).await?;
        page.try_map(|skill| Ok(call.rights.shown_in_list(skill)))
    }

    async fn summaries(&self, paging: &Paging) -> Result<Page<Summary>> {
        let everything = Filter::default();
        match self.call().await?.rights.role {
            Some(_) => {
                skills::summaries(&mut *self.db().await?, &self.about.scope, &everything, paging)
                    .await
            }
            // What is shown of each skill depends on its policy.
            None => self.skills(&everything, paging).await?.try_map(|skill| Ok(skill.summary())),
        }
    }

    async fn skill(&self, id: &SkillId) -> Result<Skill> {
        self.shared_skill(id).await.map(Arc::unwrap_or_clone)
    }

    async fn revisions(&self, skill: &SkillId, paging: &Paging) -> Result<Page<Revision>> {
        let call = self.call().await?;
        let skill = call.skill(skill).await?;
        let mut page =
            revisions::list(&mut *self.db().await?, &self.key(&skill.id), paging).await?;
        page.items.retain(|revision| call.rights.sees_revision(&skill, revision));
        page.try_map(|it| {
            Ok(Arc::unwrap_or_clone(call.rights.shown_revision(&skill, Arc::new(it))))
        })
    }

    async fn revision(&self, skill: &SkillId, id: &RevisionId) -> Result<Revision> {
        let call = self.call().await?;
        let read = async {
            let skill = call.skill(skill).await?;
            let revision = call.revision(&skill, id).await?;
            Ok(Arc::unwrap_or_clone(call.rights.shown_revision(&skill, revision)))
        };
        call.telling_of_withdrawal(skill, Some(id), read.await).await
    }

    async fn download(
        &self,
        id: &SkillId,
        revision: Option<&RevisionId>,
        purpose: Purpose,
    ) -> Result<Download> {
        let call = self.call().await?;
        call.telling_of_withdrawal(id, revision, call.download(id, revision, purpose).await).await
    }

    async fn rehearse(&self, skill: &SkillId, upload: Upload) -> Result<Outcome> {
        self.rehearsal(Request::new(skill.clone(), Change::Upload(upload))).await?.ended()
    }

    async fn submit(&self, mut request: Request) -> Result<Operation> {
        let call = self.call().await?;
        let author = call.permit(&mut request).await?;
        // In a task of its own, a change is not cut short by a caller who stops waiting.
        let (engine, scope) = (self.engine.clone(), self.about.scope.clone());
        let operation = spawned(async move {
            let revives_grants = request.change == Change::Undelete(None);
            let operation = engine.submit(scope, author.clone(), request).await?;
            // Tokens may have been revoked while the skill lay in the bin.
            if revives_grants {
                engine.end_stale_grants_as(&author).await?;
            }
            Ok::<_, Error>(operation)
        });
        let operation = operation.await?;
        call.require_own(operation)
    }

    async fn operation(&self, id: &OperationId) -> Result<Operation> {
        let call = self.call().await?;
        self.engine.take_up_abandoned().await?;
        let found = operations::get(&mut *self.db().await?, &self.about.scope, id).await?;
        match found {
            Some(operation) => call.require_own(operation),
            None => call
                .rights
                .require(Role::Viewer, None)
                .and(Err(Error::not_found(format!("there is no operation {id}")))),
        }
    }

    async fn operations(&self, paging: &Paging) -> Result<Page<Operation>> {
        let rights = self.call().await?.rights;
        rights.require(Role::Viewer, None)?;
        self.engine.take_up_abandoned().await?;
        let page = operations::list(&mut *self.db().await?, &self.about.scope, paging).await?;
        page.try_map(|operation| Ok(rights.shown_operation(operation)))
    }

    async fn history(
        &self,
        skill: Option<&SkillId>,
        paging: &Paging,
    ) -> Result<Page<HistoryEntry>> {
        let Admitted { view, rights, .. } = self.call().await?;
        let current = match skill {
            Some(id) => view.skill(&self.key(id)).await?,
            None => None,
        };
        rights.require(Role::Viewer, current.as_deref())?;
        let is_admin = rights.holds(Role::Admin, current.as_deref());
        let mut page =
            history::list(&mut *self.db().await?, &self.about.scope, skill, is_admin, paging)
                .await?;
        // A role on a skill shows nothing of an earlier skill that had its ID.
        if let Some(skill) = current
            && rights.role.is_none()
        {
            page.items.retain(|entry| entry.time >= skill.create_time);
        }
        Ok(page)
    }

    async fn changes(&self, after: Option<i64>) -> Result<Changes> {
        let call = self.call().await?;
        call.narrow(&Filter::default()).await?;
        let sequence = call.view.moment.sequence;
        let quiet = Changes { sequence, ..Changes::default() };
        let after = match after {
            Some(after) if after < sequence => after,
            _ => return Ok(Changes { reload: after > Some(sequence), ..quiet }),
        };
        let changes =
            history::changes(&mut *self.db().await?, &self.about.scope, after, sequence).await?;
        Ok(match call.rights.role {
            Some(_) => changes,
            // The feed would name skills that this caller may not get.
            None => Changes { reload: !changes.skills.is_empty(), ..quiet },
        })
    }

    async fn may_write(&self) -> Result<bool> {
        let call = self.call().await?;
        let has_role = call.rights.holds(Role::Proposer, None)
            || call.best_grant().await? >= Some(Role::Proposer);
        Ok(has_role && !self.about.read_only)
    }

    async fn search(&self, query: &Query, paging: &Paging) -> Result<Found> {
        let call = self.call().await?;
        let filter = call.rights.among_readable(call.narrow(&query.condition()).await?);
        if query.text.trim().is_empty() {
            let page = self.skills(&query.condition(), paging).await?;
            return Ok(Found::new(page, Ranking::Keywords));
        }
        let hits = self
            .engine
            .search()
            .find(call.view.moment, &self.about.scope, Some(&filter), query, paging)
            .await?;
        let mut items = Vec::with_capacity(hits.page.items.len());
        for id in &hits.page.items {
            // The index is never the last word on what a caller may see.
            let skill = call.view.skill(&self.key(&id.parse()?)).await?;
            let skill = skill.filter(|skill| filter.matches(skill));
            items.extend(skill.map(|it| call.rights.shown_in_list(Arc::unwrap_or_clone(it))));
        }
        Ok(Found {
            page: Page { items, next: hits.page.next },
            method: hits.method,
            fits_poorly: hits.fits_poorly,
        })
    }

    fn agents(&self) -> Result<&dyn Agents> {
        Ok(self)
    }

    fn discovery(&self) -> Result<&dyn Discovery> {
        Ok(self)
    }

    fn access(&self) -> Result<&dyn Access> {
        Ok(self)
    }

    fn governance(&self) -> Result<&dyn Governance> {
        Ok(self)
    }

    async fn close(&self) {
        if self.owns_engine {
            self.engine.close().await;
        }
    }
}

impl Admitted<'_> {
    /// Refuses a change that the caller may not ask for, and otherwise says who is making it.
    async fn permit(&self, request: &mut Request) -> Result<Author> {
        self.session.about.permit(&request.change)?;
        let edit = request.change.edit();
        let scanning = edit.and_then(|edit| edit.scanning);
        // The skill is read only if it can make a difference to what the caller may do.
        let matters = !request.skill.is_private()
            || scanning.is_some()
            || !self.rights.holds(Role::User, None);
        let skill =
            if matters { self.view.skill(&self.session.key(&request.skill)).await? } else { None };
        let only_proposes = !self.rights.holds(Role::User, skill.as_deref());
        let role = if only_proposes && matches!(request.change, Change::Upload(_)) {
            Role::Proposer
        } else {
            Role::User
        };
        self.rights.require(role, skill.as_deref())?;
        if let Some(Some(successor)) = edit.map(|it| it.replaced_by.clone().flatten()) {
            self.skill(&successor).await.map_err(|error| error.in_field("the replacement"))?;
        }
        match &request.change {
            Change::Upload(upload) => {
                request.skill.require_uploadable(upload.provenance.as_ref())?;
                upload.origin.iter().try_for_each(Origin::check)?;
                upload.revision.iter().try_for_each(RevisionId::require_choosable)?;
            }
            Change::Create(_) => request.skill.require_uploadable(None)?,
            // The bin may hold an earlier skill of this ID, to which a role on this one gives no right.
            Change::Undelete(_) | Change::Purge(_) => {
                self.rights.require(Role::User, None)?;
                self.rights.require(
                    Role::User,
                    Some(&Skill::new(request.skill.clone(), None, Default::default())),
                )?;
            }
            _ => {}
        }
        let policy = skill.as_ref().map_or(ScanPolicy::Blocking, |skill| skill.scanning);
        if scanning > Some(policy)
            || matches!(request.change, Change::Upload(Upload { findings: OnFindings::Allow, .. }))
        {
            self.rights
                .require(Role::Admin, None)
                .map_err(|error| error.in_field("allowing findings"))?;
        }
        // A right that comes from the skill holds only for that skill as it now is.
        if !self.rights.holds(role, None) {
            request.if_match = request.if_match.or(skill.map(|skill| skill.etag));
        }
        let author = self.rights.author();
        let began = self.session.began.unwrap_or(author.began);
        Ok(Author {
            only_proposes,
            is_copying: request.is_copied,
            undoes: request.undoes,
            began,
            ..author
        })
    }

    /// Without a role on the project, a caller sees only the operations that they started.
    fn require_own(&self, operation: Operation) -> Result<Operation> {
        if self.rights.principal().is_none_or(|principal| principal != operation.actor) {
            self.rights.require(Role::Viewer, None)?;
        }
        Ok(self.rights.shown_operation(operation))
    }
}
