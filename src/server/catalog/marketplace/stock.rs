//! What a marketplace has for one caller at this moment.

use std::collections::{BTreeMap, HashMap};

use crate::engine::Session;
use crate::model::lifecycle::serve;
use crate::model::{
    Digest, Error, FrontMatter, Recipient, Result, RevisionId, SetName, Shelf, Skill, SkillId,
    SkillName, SkillRef,
};
use crate::registry::{Paging, Registry};
use crate::text::{number, size};
use crate::workflow::find;

const MAX_SKILLS: usize = 5000;
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub struct Offered {
    pub id: SkillId,
    pub revision: RevisionId,
    pub name: SkillName,
    /// It starts with any deprecation.
    pub description: String,
    sha256: Option<Digest>,
}

#[derive(Debug, Default)]
pub struct Stock {
    pub name: String,
    pub skills: Vec<Offered>,
    /// Each with the places of its members in `skills`.
    pub sets: BTreeMap<SetName, BTreeMap<SkillName, usize>>,
    first_of_name: HashMap<SkillName, usize>,
    archive_bytes: u64,
}

pub fn too_large(what: String) -> Error {
    Error::refused(format!("this marketplace would have more than {what}")).with_hint(
        "use a narrower URL: put /sets/NAME, /publishers/ID or /skills/ID before /marketplace.git",
    )
}

impl Stock {
    /// What is not served, or does not exist, leaves it empty. A client keeps its plugins if a fetch fails,
    /// and so that is the only way to have it remove them.
    pub async fn of(session: &Session, shelf: &Shelf) -> Result<Self> {
        let mut stock =
            Self { name: shelf.marketplace_name(&session.about().scope), ..Self::default() };
        if let Shelf::Skill(reference) = shelf {
            stock.add_named(session, reference).await?;
            return Ok(stock);
        }
        let (filter, mut paging) = (shelf.filter(), Paging::first(1000));
        loop {
            let page = session.served(&filter, &paging).await?;
            for (skill, sha256) in page.items {
                if let Some((front, revision)) =
                    skill.front_matter.as_ref().zip(skill.default_revision.as_ref())
                {
                    stock.join_sets(&skill, &front.name, shelf);
                    stock.add(&skill, front, revision, Some(sha256), skill.size_bytes)?;
                }
            }
            paging.token = page.next;
            if paging.token.is_none() {
                return Ok(stock);
            }
        }
    }

    async fn add_named(&mut self, session: &Session, reference: &SkillRef) -> Result<()> {
        let Some(skill) = find(session, reference).await? else { return Ok(()) };
        let Some(id) = reference.revision.as_ref().or(skill.default_revision.as_ref()) else {
            return Ok(());
        };
        match Error::optional(session.revision(&skill.id, id).await)? {
            Some(it) if serve(&skill, Some(&it), Recipient::Anyone).is_ok() => {
                self.add(&skill, &it.front_matter, &it.id, it.sha256, it.size_bytes)
            }
            _ => Ok(()),
        }
    }

    /// A set is there only on a shelf that has all its members. Of two with one name, it has the first.
    fn join_sets(&mut self, skill: &Skill, name: &SkillName, shelf: &Shelf) {
        for set in SetName::all_in(&skill.labels) {
            if *shelf == Shelf::All || *shelf == Shelf::Set(set.clone()) {
                self.sets.entry(set).or_default().entry(name.clone()).or_insert(self.skills.len());
            }
        }
    }

    /// Whether the skill at this place is a plugin. A set wins its name, so that no skill can pass
    /// for one, and then the first skill of that name.
    pub fn has_own_plugin(&self, at: usize) -> bool {
        let name = &self.skills[at].name;
        self.first_of_name[name] == at && self.sets.keys().all(|set| set.plugin() != name.as_str())
    }

    fn add(
        &mut self,
        skill: &Skill,
        front: &FrontMatter,
        revision: &RevisionId,
        sha256: Option<Digest>,
        bytes: u64,
    ) -> Result<()> {
        self.archive_bytes += bytes;
        if self.skills.len() == MAX_SKILLS || self.archive_bytes > MAX_ARCHIVE_BYTES {
            let limits =
                format!("{} skills or {}", number(MAX_SKILLS as u64), size(MAX_ARCHIVE_BYTES));
            return Err(too_large(limits));
        }
        self.first_of_name.entry(front.name.clone()).or_insert(self.skills.len());
        self.skills.push(Offered {
            id: skill.id.clone(),
            revision: revision.clone(),
            name: front.name.clone(),
            description: skill.description_with_notice(),
            sha256,
        });
        Ok(())
    }

    /// Equal for stocks that make the same repository.
    pub fn key(&self) -> String {
        let skills = self.skills.iter().map(|it| (&it.name, &it.description, &it.sha256));
        let parts = serde_json::json!([self.name, skills.collect::<Vec<_>>(), self.sets]);
        Digest::of(parts.to_string().as_bytes()).to_string()
    }
}
