//! The methods that we add to Agent Registry's.

use crate::model::{Error, Source};
use crate::registry::{
    Access, Change, Discovery, Governance, NewToken, Purpose, Registry, Request, Upload,
};
use crate::server::call::{ApiCall, Target, WITH_ARCHIVE, WITHOUT_ARCHIVE};
use crate::server::reply::no_method;
use crate::server::reply::{self, Reply};
use crate::wire::additions::{Changes, Entry, Fetched, Publish, SummaryForm, Token};
use crate::wire::agent_registry::Revision;
use crate::wire::discovery::{Grep, Neighbours, Rank, Similar, Standings};
use crate::wire::governance::{Decide, ReviewRule, SourceId};
use crate::wire::{required, write_list};

pub async fn route(call: &mut ApiCall<'_>, target: Target<'_>) -> Reply {
    match target {
        ("POST", ["skills", id], "publish") => {
            let upload = upload(call).await?;
            call.submit(id.parse()?, Change::Upload(upload), None).await
        }
        ("POST", ["skills", id], "rehearse") => {
            let request = Request::new(id.parse()?, Change::Upload(upload(call).await?));
            reply::json(call.operation(&call.session.rehearsal(request).await?))
        }
        ("POST", ["skills", id], "rollback") => {
            call.submit(id.parse()?, Change::RollBack, None).await
        }
        ("POST", ["skills", id, "revisions", revision], "decide") => {
            let ruling = call.message::<Decide>(WITHOUT_ARCHIVE).await?.read(revision.parse()?)?;
            call.submit(id.parse()?, Change::Decide(ruling), None).await
        }
        ("POST", ["skills", id], "undelete") => {
            call.submit(id.parse()?, Change::Undelete(call.parsed("revision")?), None).await
        }
        ("POST", ["skills", id], "purge") => {
            call.submit(id.parse()?, Change::Purge(call.parsed("revision")?), None).await
        }
        ("GET", ["review", "waiting"], "") => {
            let page = call.session.waiting(&call.paging()?).await?;
            reply::json(write_list("skillRevisions", page, |it| {
                Revision::of(&it.revision, call.scope(), &it.skill)
            }))
        }
        ("GET", ["review"], "") => {
            reply::json(ReviewRule { required: Some(call.session.requires_review().await?) })
        }
        ("PUT", ["review"], "") => {
            let rule: ReviewRule = call.message(WITHOUT_ARCHIVE).await?;
            call.session.require_review(required(rule.required, "required")?).await?;
            reply::json(rule)
        }
        ("GET", ["sources"], "") => reply::json(write_list(
            "entries",
            call.session.sources(&call.paging()?).await?,
            Clone::clone,
        )),
        ("POST", ["sources"], "") => {
            // Its maps have users' text as keys, which Google's way of reading JSON would respell.
            let source: Source = serde_json::from_slice(&call.bytes(WITHOUT_ARCHIVE).await?)
                .map_err(|cause| Error::invalid(cause.to_string()))?;
            let id = Some(source.id());
            call.session.put_source(source).await?;
            reply::json(SourceId { id })
        }
        ("DELETE", ["sources", id], "") => {
            call.session.remove_source(&id.parse()?).await?;
            reply::json(SourceId { id: Some(id.parse()?) })
        }
        ("GET", ["bin"], "") => reply::json(write_list(
            "entries",
            call.session.bin(&call.paging()?).await?,
            Clone::clone,
        )),
        ("GET", ["usage"], "") => {
            let paging = call.paging_up_to(10_000)?;
            let page = call.session.usage(call.parsed("skill")?.as_ref(), &paging).await?;
            reply::json(write_list("entries", page, Clone::clone))
        }
        ("GET", ["usage"], "totals") => {
            let page = call.session.usage_totals(&call.paging_up_to(10_000)?).await?;
            reply::json(write_list("entries", page, Clone::clone))
        }
        ("GET", ["skills", id], "fetch") => {
            let purpose =
                match (call.flag("inspect")?, call.flag("released")?, call.flag("listing")?) {
                    (true, ..) => Purpose::Inspect,
                    (_, _, true) => Purpose::List,
                    (_, true, _) => Purpose::Serve,
                    _ => Purpose::Install,
                };
            let id = id.parse()?;
            let revision = call.parsed("revision")?;
            reply::json(Fetched::of(
                call.session.download(&id, revision.as_ref(), purpose).await?,
                call.scope(),
            ))
        }
        ("GET", ["skills"], "summaries") => {
            let page = call.session.summaries(&call.paging_up_to(10_000)?).await?;
            let is_named = call.flag("named")?;
            reply::json(write_list("skills", page, |it| SummaryForm::of(it, is_named)))
        }
        ("POST", ["skills"], "grep") => {
            let (grep, after) = call.message::<Grep>(WITHOUT_ARCHIVE).await?.read()?;
            reply::json(call.session.grep(&grep, after.as_ref()).await?)
        }
        ("POST", ["skills"], "similar") => {
            let Similar { draft } = call.message(WITHOUT_ARCHIVE).await?;
            let neighbours = call.session.similar(&required(draft, "draft")?).await?;
            reply::json(Neighbours { neighbours: Some(neighbours) })
        }
        ("POST", ["skills"], "rank") => {
            let Rank { draft, prompts } = call.message(WITHOUT_ARCHIVE).await?;
            let (draft, prompts) = (required(draft, "draft")?, required(prompts, "prompts")?);
            reply::json(Standings::of(call.session.standings(&draft, &prompts).await?))
        }
        ("GET", ["history"], "") => {
            let page =
                call.session.history(call.parsed("skill")?.as_ref(), &call.paging()?).await?;
            reply::json(write_list("entries", page, Entry::of))
        }
        ("GET", ["changes"], "") => {
            let changes = call.session.changes(call.parsed("after")?).await?;
            reply::json(Changes::of(changes, call.session.may_write().await?, call.flag("named")?))
        }
        ("GET", ["tokens"], "") => {
            let page = call.page_of(call.session.tokens().await?)?;
            reply::json(write_list("tokens", page, |token| Token::of(token, call.scope())))
        }
        ("POST", ["tokens"], "") => {
            let Token { role, link, expire_time, .. } = call.message(WITHOUT_ARCHIVE).await?;
            if role.is_some() == (link == Some(true)) {
                return Err(Error::invalid("give either a role or link").in_field("role").into());
            }
            let name = required(call.parsed("tokenId")?, "tokenId")?;
            let (token, secret) =
                call.session.create_token(NewToken { name, role, expire_time }).await?;
            reply::json(Token { secret: Some(secret), ..Token::of(&token, call.scope()) })
        }
        ("DELETE", ["tokens", name], "") => {
            call.session.revoke_token(&name.parse()?).await?;
            reply::nothing()
        }
        _ => Err(no_method().into()),
    }
}

/// What a server of the first release does not know is in the query, where it does no harm.
async fn upload(call: &mut ApiCall<'_>) -> Result<Upload, reply::Refusal> {
    let upload = call.message::<Publish>(WITH_ARCHIVE).await?.read()?;
    let origin = call.parsed::<String>("origin")?.map(|text| serde_json::from_str(&text));
    let origin =
        origin.transpose().map_err(|cause| Error::invalid(cause.to_string()).in_field("origin"))?;
    Ok(Upload {
        origin,
        as_stored: call.flag("asStored")?,
        releases: call.flag("release")?,
        restores: call.flag("restore")?,
        ..upload
    })
}
