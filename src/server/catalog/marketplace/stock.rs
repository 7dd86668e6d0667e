//! What a marketplace has for one caller at this moment.

use std::collections::{BTreeMap, HashSet};

use crate::engine::Session;
use crate::model::lifecycle::serve;
use crate::model::{
    Digest, Error, Filter, FrontMatter, Recipient, Result, RevisionId, SetName, Shelf, Skill,
    SkillId, SkillName, SkillRef,
};
use crate::registry::{Paging, Registry};
use crate::server::reply::no_method;
use crate::text::{number, size};
use crate::workflow::find;

const MAX_SKILLS: usize = 5000;
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

#[derive(Debug)]
pub struct Ware {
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
    pub skills: Vec<Ware>,
    /// Each with the places of its members in `skills`.
    pub sets: BTreeMap<SetName, Vec<usize>>,
    archive_bytes: u64,
}

pub fn too_large(what: String) -> Error {
    Error::refused(format!("this marketplace would have more than {what}")).with_hint(
        "use a narrower URL: put /sets/NAME, /publishers/ID or /skills/ID before /marketplace.git",
    )
}

impl Stock {
    /// `selection` is what comes before `marketplace.git` in the path.
    pub async fn of(session: &Session, selection: &[&str]) -> Result<Self> {
        let (shelf, filter) = match selection {
            [] => (Shelf::All, Filter::default()),
            ["publishers", id] => (Shelf::Publisher(id.parse()?), Filter::Publisher(id.parse()?)),
            ["sets", name] => (Shelf::Set(name.parse()?), name.parse::<SetName>()?.filter()),
            ["skills", skill] => return Self::of_one(session, &skill.parse()?).await,
            _ => return Err(no_method()),
        };
        let mut stock = Self::empty(&shelf, session);
        let (mut paging, mut names) = (Paging::first(1000), HashSet::new());
        loop {
            let page = session.served(&filter, &paging).await?;
            for (skill, sha256) in page.items {
                // A second skill of one name is left out, as it is from the index.
                if let Some((front, revision)) =
                    skill.front_matter.as_ref().zip(skill.default_revision.as_ref())
                    && names.insert(front.name.clone())
                {
                    stock.join_sets(&skill, &shelf);
                    stock.add(&skill, front, revision, Some(sha256), skill.size_bytes)?;
                }
            }
            paging.token = page.next;
            if paging.token.is_none() {
                break;
            }
        }
        if stock.skills.is_empty()
            && shelf != Shelf::All
            && session.skills(&filter, &Paging::first(1)).await?.items.is_empty()
        {
            return Err(Error::not_found(format!(
                "there are no skills in {}",
                selection.join("/")
            )));
        }
        Ok(stock)
    }

    /// One that is not served leaves the marketplace empty, which is how a client learns to remove it.
    async fn of_one(session: &Session, reference: &SkillRef) -> Result<Self> {
        let skill = find(session, reference).await?.ok_or_else(|| Error::no_skill(reference))?;
        let mut stock =
            Self::empty(&Shelf::Skill(skill.id.clone(), reference.revision.clone()), session);
        let revision = match reference.revision.as_ref().or(skill.default_revision.as_ref()) {
            Some(id) => match session.revision(&skill.id, id).await {
                Err(error) if error.is_withdrawal => None,
                revision => Some(revision?),
            },
            None => None,
        };
        if let Some(it) = revision.filter(|it| serve(&skill, Some(it), Recipient::Anyone).is_ok()) {
            stock.add(&skill, &it.front_matter, &it.id, it.sha256, it.size_bytes)?;
        }
        Ok(stock)
    }

    fn empty(shelf: &Shelf, session: &Session) -> Self {
        Self { name: shelf.marketplace_name(&session.about().scope), ..Self::default() }
    }

    /// A set is there only where all its members are.
    fn join_sets(&mut self, skill: &Skill, shelf: &Shelf) {
        for set in SetName::all_in(&skill.labels) {
            if *shelf == Shelf::All || *shelf == Shelf::Set(set.clone()) {
                self.sets.entry(set).or_default().push(self.skills.len());
            }
        }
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
        self.skills.push(Ware {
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
