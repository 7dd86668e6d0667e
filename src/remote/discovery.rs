//! `grep`, `similar` and `triggers`, asked of a skillreg server.

use async_trait::async_trait;
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transport::Http;
use crate::model::{Code, Error, Result, SkillId};
use crate::registry::{Discovery, Draft, Grep, Grepped, Neighbour, Standings};
use crate::wire::{discovery as wire, required};

async fn ask<T: DeserializeOwned>(http: &Http, verb: &str, body: impl Serialize) -> Result<T> {
    let call = http.call(Method::POST, format!("skills:{verb}")).body(&body).harmless();
    let explain = |error: Error| match error.code {
        Code::NotFound => error.with_hint("upgrade the server, which cannot do this yet"),
        _ => error,
    };
    call.json().await.map_err(explain)
}

#[async_trait]
impl Discovery for Http {
    async fn grep(&self, grep: &Grep, after: Option<&SkillId>) -> Result<Grepped> {
        ask(self, "grep", wire::Grep::of(grep, after)).await
    }

    async fn similar(&self, draft: &Draft) -> Result<Vec<Neighbour>> {
        let request = wire::Similar { draft: Some(draft.masked()) };
        let answer: wire::Neighbours = ask(self, "similar", request).await?;
        required(answer.neighbours, "neighbours")
    }

    async fn standings(&self, draft: &Draft, prompts: &[String]) -> Result<Standings> {
        let request = wire::Rank { draft: Some(draft.masked()), prompts: Some(prompts.to_vec()) };
        ask::<wire::Standings>(self, "rank", request).await?.read()
    }
}
