//! A skillreg server: Agent Registry's API with our additions.

use async_trait::async_trait;
use reqwest::Method;

use super::google::agent_registry;
use super::google::calls::{get_policy, intact, set_policy};
use super::transport::{Http, HttpRequest};
use crate::model::{
    Binned, Code, Digest, Error, Filter, HistoryEntry, Operation, OperationId, Outcome, Policy,
    Publisher, Result, Revision, RevisionId, Secret, Skill, SkillId, Source, Summary, Token,
    TokenName, Usage, UsageTotal,
};
use crate::registry::{
    About, Access, Agents, Change, Changes, Discovery, Download, Found, Governance, NewToken, Page,
    Paging, Proposal, Purpose, Query, Registry, Request, Upload, every_page,
};
use crate::wire::agents::{FoundSkills, Search};
use crate::wire::governance::{Decide, ReviewRule, SourceId, read_proposal};
use crate::wire::{additions, agent_registry as wire, discovery, operation, required};

type Feed = additions::Changes<additions::Summary>;

pub struct Server {
    pub about: About,
    pub http: Http,
}

fn uploading(call: HttpRequest<'_>, upload: Upload) -> HttpRequest<'_> {
    call.with("asStored", upload.as_stored.then_some(true))
        .with("release", upload.releases.then_some(true))
        .with("restore", upload.restores.then_some(true))
        .with("origin", upload.origin.as_ref().map(|it| serde_json::json!(it)))
        .body(&additions::Publish::of(upload))
}

#[async_trait]
impl Registry for Server {
    fn about(&self) -> &About {
        &self.about
    }

    async fn publishers(&self) -> Result<Vec<Publisher>> {
        every_page(None, |paging| async move {
            self.http.get("publishers").page(&paging).await?.try_map(wire::Publisher::read)
        })
        .await
    }

    async fn skills(&self, filter: &Filter, paging: &Paging) -> Result<Page<Skill>> {
        let call = self
            .http
            .get("skills")
            .with("filter", Some(filter))
            .with("orderBy", Some(paging.order));
        call.page(paging).await?.try_map(wire::Skill::read)
    }

    async fn summaries(&self, paging: &Paging) -> Result<Page<Summary>> {
        let page = self.http.get("skills:summaries").with("named", Some(true)).page(paging).await?;
        page.try_map(|summary: additions::Summary| Ok(summary.read()))
    }

    async fn skill(&self, id: &SkillId) -> Result<Skill> {
        self.http.get(format!("skills/{id}")).json::<wire::Skill>().await?.read()
    }

    async fn revisions(&self, skill: &SkillId, paging: &Paging) -> Result<Page<Revision>> {
        self.http
            .get(format!("skills/{skill}/revisions"))
            .page(paging)
            .await?
            .try_map(wire::Revision::read)
    }

    async fn revision(&self, skill: &SkillId, id: &RevisionId) -> Result<Revision> {
        agent_registry::revision(&self.http, skill, id).await
    }

    async fn download(
        &self,
        skill: &SkillId,
        revision: Option<&RevisionId>,
        purpose: Purpose,
    ) -> Result<Download> {
        let call = self.http.get(format!("skills/{skill}:fetch")).with("revision", revision);
        let call = match purpose {
            Purpose::Install => call,
            Purpose::Serve => call.with("released", Some(true)),
            Purpose::List => call.with("listing", Some(true)),
            Purpose::Inspect => call.with("inspect", Some(true)),
        };
        intact(call.json::<additions::Fetched>().await?.read()?)
    }

    async fn submit(
        &self,
        Request { skill: id, change, if_match, request_id, is_copied, undoes }: Request,
    ) -> Result<Operation> {
        self.about.permit(&change)?;
        let on_skill = |method, rest: &str| self.http.call(method, format!("skills/{id}{rest}"));
        let call = match change {
            Change::Upload(upload) => uploading(on_skill(Method::POST, ":publish"), upload),
            Change::Create(edit) => {
                let (body, _) = wire::Skill::asking(&edit, &self.about.scope, &id);
                self.http.call(Method::POST, "skills").with("skillId", Some(&id)).body(&body)
            }
            Change::Edit(edit) => {
                let (body, mask) = wire::Skill::asking(&edit, &self.about.scope, &id);
                on_skill(Method::PATCH, "").with("updateMask", Some(mask.join(","))).body(&body)
            }
            Change::RollBack => on_skill(Method::POST, ":rollback"),
            Change::DeleteRevision(revision) => {
                on_skill(Method::DELETE, &format!("/revisions/{revision}"))
            }
            Change::Delete => on_skill(Method::DELETE, "").with("force", Some(true)),
            Change::DeleteIfEmpty => on_skill(Method::DELETE, ""),
            Change::Decide(ruling) => {
                on_skill(Method::POST, &format!("/revisions/{}:decide", ruling.revision))
                    .body(&Decide::of(&ruling))
            }
            Change::Undelete(revision) => {
                on_skill(Method::POST, ":undelete").with("revision", revision)
            }
            Change::Purge(revision) => on_skill(Method::POST, ":purge").with("revision", revision),
        };
        let call = call.with("copied", is_copied.then_some(true)).with("undoes", undoes);
        let call = call.with("etag", if_match.map(|etag| etag.0)).once(request_id);
        call.json::<operation::Operation>().await?.read()
    }

    async fn rehearse(&self, skill: &SkillId, upload: Upload) -> Result<Outcome> {
        self.about.permit(&Change::Upload(upload.clone()))?;
        let call = self.http.call(Method::POST, format!("skills/{skill}:rehearse"));
        let call = uploading(call, upload).harmless();
        let explain = |error: Error| match error.code {
            Code::NotFound => error.with_hint("upgrade the server, which cannot make a dry run"),
            _ => error,
        };
        call.json::<operation::Operation>().await.map_err(explain)?.read()?.ended()
    }

    async fn operation(&self, id: &OperationId) -> Result<Operation> {
        self.http.get(format!("operations/{id}")).json::<operation::Operation>().await?.read()
    }

    async fn operations(&self, paging: &Paging) -> Result<Page<Operation>> {
        self.http.get("operations").page(paging).await?.try_map(operation::Operation::read)
    }

    async fn history(
        &self,
        skill: Option<&SkillId>,
        paging: &Paging,
    ) -> Result<Page<HistoryEntry>> {
        self.http
            .get("history")
            .with("skill", skill)
            .page(paging)
            .await?
            .try_map(additions::Entry::read)
    }

    fn take_skipped(&self) -> Vec<Error> {
        self.http.skipped.take()
    }

    async fn changes(&self, after: Option<i64>) -> Result<Changes> {
        let call = self.http.get("changes").with("after", after).with("named", Some(true));
        Ok(call.json::<Feed>().await?.read())
    }

    async fn may_write(&self) -> Result<bool> {
        let changes: Feed = self.http.get("changes").json().await?;
        Ok(changes.only_reads != Some(true) && !self.about.read_only)
    }

    async fn search(&self, query: &Query, paging: &Paging) -> Result<Found> {
        query.check()?;
        let search = Search { filter: Some(query.filter.to_string()), ..Search::of(query, paging) };
        let found: FoundSkills = self
            .http
            .call(Method::POST, "skills:search")
            .body(&search)
            .harmless()
            .json_or_empty()
            .await?;
        Ok(Found {
            page: Page { items: found.skills.unwrap_or_default(), next: found.next_page_token }
                .try_map(wire::Skill::read)?,
            method: discovery::read_method(found.ranking, found.ranking_error, found.not_embedded),
            fits_poorly: found.fits_poorly.unwrap_or_default(),
        })
    }

    fn agents(&self) -> Result<&dyn Agents> {
        Ok(&self.http)
    }

    fn discovery(&self) -> Result<&dyn Discovery> {
        Ok(&self.http)
    }

    fn access(&self) -> Result<&dyn Access> {
        Ok(self)
    }

    fn governance(&self) -> Result<&dyn Governance> {
        Ok(self)
    }
}

#[async_trait]
impl Governance for Server {
    async fn waiting(&self, paging: &Paging) -> Result<Page<Proposal>> {
        self.http.get("review/waiting").page(paging).await?.try_map(read_proposal)
    }

    async fn requires_review(&self) -> Result<bool> {
        required(self.http.get("review").json::<ReviewRule>().await?.required, "required")
    }

    async fn require_review(&self, is_required: bool) -> Result<()> {
        self.about.require_writable()?;
        let call =
            self.http.call(Method::PUT, "review").body(&ReviewRule { required: Some(is_required) });
        required(call.harmless().json::<ReviewRule>().await?.required, "required").map(drop)
    }

    async fn sources(&self, paging: &Paging) -> Result<Page<Source>> {
        self.http.get("sources").page(paging).await
    }

    async fn put_source(&self, source: Source) -> Result<()> {
        self.about.require_writable()?;
        let call = self.http.call(Method::POST, "sources").body(&source);
        required(call.json::<SourceId>().await?.id, "id").map(drop)
    }

    async fn remove_source(&self, id: &Digest) -> Result<()> {
        self.about.require_writable()?;
        let call = self.http.call(Method::DELETE, format!("sources/{id}"));
        required(call.json::<SourceId>().await?.id, "id").map(drop)
    }

    async fn bin(&self, paging: &Paging) -> Result<Page<Binned>> {
        self.http.get("bin").page(paging).await
    }

    async fn usage(&self, skill: Option<&SkillId>, paging: &Paging) -> Result<Page<Usage>> {
        self.http.get("usage").with("skill", skill).page(paging).await
    }

    async fn usage_totals(&self, paging: &Paging) -> Result<Page<UsageTotal>> {
        self.http.get("usage:totals").page(paging).await
    }
}

#[async_trait]
impl Access for Server {
    async fn create_token(
        &self,
        NewToken { name, role, expire_time }: NewToken,
    ) -> Result<(Token, Secret)> {
        self.about.require_writable()?;
        let body = additions::Token {
            role,
            link: Some(role.is_none()),
            expire_time,
            ..Default::default()
        };
        let call = self.http.call(Method::POST, "tokens").with("tokenId", Some(name)).body(&body);
        let mut made: additions::Token = call.json().await?;
        let secret = required(made.secret.take(), "secret")?;
        Ok((made.read(&self.about.scope)?, secret))
    }

    async fn tokens(&self) -> Result<Vec<Token>> {
        every_page(None, |paging| async move {
            let page = self.http.get("tokens").page(&paging).await?;
            Ok(self
                .http
                .skipped
                .page(page, |token: additions::Token| token.read(&self.about.scope)))
        })
        .await
    }

    async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        self.about.require_writable()?;
        let call = self.http.call(Method::DELETE, format!("tokens/{name}"));
        call.answer().await?.read::<additions::Nothing>()?;
        // The reply says nothing that only a registry would, and a live token must not pass for dead.
        match self.tokens().await {
            Ok(left) if left.iter().any(|token| token.name == *name) => Err(Error::unable(
                format!("revoke {name}"),
                "it is still there, so a proxy has answered in the registry's place",
            )),
            // It was the caller's own.
            Err(error) if error.code == Code::Unauthenticated => Ok(()),
            other => other.map(drop),
        }
    }

    async fn policy(&self, skill: &SkillId) -> Result<Policy> {
        get_policy(&self.http, skill).await
    }

    async fn set_policy(&self, skill: &SkillId, policy: Policy) -> Result<Policy> {
        self.about.require_writable()?;
        set_policy(&self.http, skill, &policy).await
    }
}
