//! The well-known index of served skills (version 0.2.0), and the archives that it lists.

use std::collections::HashSet;

use axum::http::HeaderMap;
use bytes::Bytes;
use serde_json::json;

use super::kept::{self, Kept, Weighed};
use crate::engine::Session;
use crate::model::{Digest, Error, Filter, Result, RevisionId, Shelf, Skill, SkillRef};
use crate::package::MAX_DESCRIPTION;
use crate::registry::{Paging, Purpose, Registry};
use crate::server::reply::no_method;
use crate::server::reply::{self, Reply};
use crate::workflow::find;

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const KEPT_BYTES: u64 = 64 << 20;

/// Indexes that were written, each under the name of the view of the registry that it shows.
pub struct Indexes(Kept<(Bytes, Digest)>);

impl Weighed for (Bytes, Digest) {
    fn bytes(&self) -> u64 {
        self.0.len() as u64 + 256
    }
}

#[derive(Default)]
struct Index {
    entries: String,
    names: HashSet<String>,
}

impl Index {
    /// A second skill of one name is left out, since it would overwrite the first.
    fn add(&mut self, skill: &Skill, name: &str, revision: &RevisionId, sha256: &Digest) {
        if !self.names.insert(name.to_owned()) {
            return;
        }
        // Clients count UTF-16 units, and silently drop a skill that is over the limit.
        let mut units = 0;
        let fits = |c: &char| {
            units += c.len_utf16();
            units <= MAX_DESCRIPTION
        };
        let description: String =
            skill.description_with_notice().chars().take_while(fits).collect();
        let entry = json!({
            "name": name,
            "type": "archive",
            "description": description,
            "url": format!("{}/{revision}.zip", skill.id),
            "digest": format!("sha256:{sha256}"),
        });
        self.entries += if self.entries.is_empty() { "\n" } else { ",\n" };
        self.entries += &entry.to_string();
    }

    fn finish(mut self) -> (Bytes, Digest) {
        self.entries.insert_str(0, &format!(r#"{{"$schema":"{SCHEMA}","skills":["#));
        self.entries += "\n]}\n";
        self.entries.shrink_to_fit();
        let sha256 = Digest::of(self.entries.as_bytes());
        (self.entries.into(), sha256)
    }
}

impl Indexes {
    pub fn new() -> Self {
        Self(kept::within(KEPT_BYTES))
    }

    async fn of_many(&self, session: &Session, filter: Filter) -> Result<(Bytes, Digest)> {
        let write = async {
            let mut index = Index::default();
            let mut paging = Paging::first(2000);
            loop {
                let page = session.served(&filter, &paging).await?;
                for (skill, sha256) in &page.items {
                    if let Some((front, revision)) =
                        skill.front_matter.as_ref().zip(skill.default_revision.as_ref())
                    {
                        index.add(skill, front.name.as_str(), revision, sha256);
                    }
                }
                paging.token = page.next;
                if paging.token.is_none() {
                    return Ok(index.finish());
                }
            }
        };
        self.0.get_or_insert_async(&session.view_name(&filter).await?, write).await
    }

    /// `selection` is what comes before `.well-known` in the path, and `file` what comes after it.
    pub async fn route(
        &self,
        session: &Session,
        selection: &[&str],
        file: &[&str],
        headers: &HeaderMap,
    ) -> Reply {
        let (body, sha256) = match (Shelf::parse(selection).ok_or_else(no_method)??, file) {
            (Shelf::Skill(skill), ["agent-skills", "index.json"]) => {
                of_one(session, &skill).await?
            }
            (shelf, ["agent-skills", "index.json"]) => {
                self.of_many(session, shelf.filter()).await?
            }
            (_, ["agent-skills", id, archive])
                if let Some(revision) = archive.strip_suffix(".zip") =>
            {
                let download =
                    session.download(&id.parse()?, Some(&revision.parse()?), Purpose::Serve).await;
                return reply::archive(download.map_err(as_missing)?, headers);
            }
            _ => return Err(no_method().into()),
        };
        Ok(reply::tagged(reply::with_type("application/json", body), &sha256, headers))
    }
}

async fn of_one(session: &Session, reference: &SkillRef) -> Result<(Bytes, Digest)> {
    let id = find(session, reference).await?.ok_or_else(|| Error::no_skill(reference))?.id;
    let it = session
        .download(&id, reference.revision.as_ref(), Purpose::List)
        .await
        .map_err(as_missing)?;
    let sha256 = it.revision.sha256.clone().unwrap_or_else(|| Digest::of(&it.archive));
    let mut index = Index::default();
    index.add(&it.skill, it.revision.front_matter.name.as_str(), &it.revision.id, &sha256);
    Ok(index.finish())
}

/// The convention knows only 404 for what is not served.
fn as_missing(error: Error) -> Error {
    match error.code {
        crate::model::Code::FailedPrecondition => Error::not_found(error.message),
        _ => error,
    }
}
