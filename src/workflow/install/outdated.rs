//! Compares the lockfile with what the registries serve now. Nothing is written.

use futures_util::{StreamExt, stream};

use super::fetch::{Sources, withdrawal_of};
use super::following::{Following, Joiner};
use super::lockfile::{Locked, Lockfile};
use super::root::InstallRoot;
use crate::model::lifecycle::serve;
use crate::model::{Error, Recipient, Result, RevisionId, SetName, Skill, SkillId, SkillName};
use crate::registry::Registry;

const IN_FLIGHT: usize = 16;

#[derive(Default)]
pub struct OutdatedSkill {
    /// That of its folder or, if it is not installed, its short ID. A set that cannot be read is `set NAME`.
    pub name: String,
    pub id: Option<SkillId>,
    pub locked: Option<Locked>,
    /// The default revision, if one is served.
    pub latest: Option<RevisionId>,
    /// Why the installed revision is not served, or why that is not known.
    pub trouble: Option<Error>,
    pub deprecation: Option<String>,
    /// The followed set that an upgrade would install it for.
    pub joined: Option<SetName>,
    /// The sets that it was installed for, if it is in none now.
    pub left: Vec<SetName>,
}

/// The installed skills that are not at the default revision, are deprecated, are not served or have
/// left their sets, and those that have joined one.
pub async fn outdated(site: &InstallRoot, sources: &Sources) -> Result<Vec<OutdatedSkill>> {
    let Lockfile { sets, skills } = site.read_lockfile()?;
    let mut following = Following::new(sets);
    following.read_all(&skills, site, sources).await;
    let following = &following;
    let check = |(name, locked): (SkillName, Locked)| async move {
        let mut found = OutdatedSkill {
            name: name.to_string(),
            id: Some(locked.id.clone()),
            ..Default::default()
        };
        let asked = match sources.of(site, &locked).await {
            Ok(registry) => found.ask(&*registry, &locked).await,
            Err(error) => Err(error),
        };
        found.trouble = asked.err().map(|error| Sources::explain(error, &locked.registry));
        found.left.extend(locked.sets.iter().filter(|_| following.has_left(&locked)).cloned());
        let is_current = found.latest.as_ref() == Some(&locked.revision)
            && found.deprecation.is_none()
            && found.trouble.is_none()
            && found.left.is_empty();
        (!is_current).then_some(OutdatedSkill { locked: Some(locked), ..found })
    };
    let checked: Vec<_> =
        stream::iter(skills.clone()).map(check).buffered(IN_FLIGHT).collect().await;
    let joined =
        following.joiners(&skills).into_iter().map(|Joiner { set, id, revision, .. }| {
            OutdatedSkill {
                name: id.bare().to_owned(),
                id: Some(id.clone()),
                latest: Some(revision.clone()),
                joined: Some(set.clone()),
                ..Default::default()
            }
        });
    let unread = following.failures.iter().map(|(set, error)| OutdatedSkill {
        name: format!("set {set}"),
        trouble: Some(error.clone()),
        ..Default::default()
    });
    Ok(checked.into_iter().flatten().chain(joined).chain(unread).collect())
}

impl OutdatedSkill {
    async fn ask(&mut self, registry: &dyn Registry, locked: &Locked) -> Result<()> {
        let skill = match registry.skill(&locked.id).await {
            Err(error) if error.is_refusal() => {
                return Err(withdrawal_of(registry, locked).await?.unwrap_or(error));
            }
            skill => skill?,
        };
        self.deprecation = skill.deprecation_notice();
        if skill.state.is_served() {
            self.latest = skill.default_revision.clone();
        }
        self.require_served(registry, &skill, locked).await
    }

    async fn require_served(
        &mut self,
        registry: &dyn Registry,
        skill: &Skill,
        locked: &Locked,
    ) -> Result<()> {
        let installed = registry.revision(&skill.id, &locked.revision).await?;
        serve(skill, Some(&installed), Recipient::Anyone)?;
        if installed.content_digest.is_some_and(|it| it != locked.content_digest) {
            self.latest.take_if(|latest| *latest == installed.id);
            return Err(Error::refused(format!(
                "{} no longer has the content that was locked",
                installed.id
            )));
        }
        Ok(())
    }
}
