//! The sets that a lockfile follows: who has joined each, and who has left.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::fetch::Sources;
use super::lockfile::{FollowedSet, Locked, Sets, Skills};
use super::root::InstallRoot;
use crate::model::{Code, Error, Result, RevisionId, SetName, Skill, SkillId};
use crate::registry::SharedRegistry;
use crate::workflow::sets::{members, members_of_named};

/// A set as its registry has it now.
struct Roster {
    registry: SharedRegistry,
    /// Each with its default revision, if that is served.
    members: BTreeMap<SkillId, Option<RevisionId>>,
}

impl Roster {
    fn new(registry: SharedRegistry, skills: Vec<Skill>) -> Self {
        let member = |it: Skill| (it.id, it.default_revision.filter(|_| it.state.is_served()));
        Self { registry, members: skills.into_iter().map(member).collect() }
    }

    /// A member that the caller may not ask about has not left for that.
    async fn with_unseen(mut self, set: &SetName, installed: &Skills) -> Result<Self> {
        for Locked { id, .. } in installed.values().filter(|it| it.sets.contains(set)) {
            if self.members.contains_key(id) {
                continue;
            }
            match Error::optional(self.registry.skill(id).await) {
                Err(error) if error.code == Code::PermissionDenied => {
                    _ = self.members.insert(id.clone(), None)
                }
                answer => _ = answer?,
            }
        }
        Ok(self)
    }
}

pub(super) struct Joiner<'a> {
    pub set: &'a SetName,
    pub followed: &'a FollowedSet,
    pub registry: &'a SharedRegistry,
    pub id: &'a SkillId,
    pub revision: &'a RevisionId,
}

pub(super) struct Following {
    pub sets: Sets,
    /// Those that have been read. Of any other, the lockfile is believed.
    rosters: BTreeMap<SetName, Roster>,
    pub failures: Vec<(SetName, Error)>,
    /// Those that someone has asked for by name, each with the sets that had it as an exception.
    wanted: Vec<(Locked, BTreeSet<SetName>)>,
}

impl Following {
    pub fn new(sets: Sets) -> Self {
        Self { sets, rosters: BTreeMap::new(), failures: Vec::new(), wanted: Vec::new() }
    }

    pub async fn read_all(&mut self, installed: &Skills, site: &InstallRoot, sources: &Sources) {
        for (name, followed) in &self.sets {
            let read = async {
                let registry =
                    sources.at(site, (followed.registry.clone(), followed.scope())).await?;
                let skills = members(&*registry, name).await?;
                Roster::new(registry, skills).with_unseen(name, installed).await
            };
            match read.await {
                Ok(roster) => drop(self.rosters.insert(name.clone(), roster)),
                Err(error) => {
                    self.failures.push((name.clone(), Sources::explain(error, &followed.registry)))
                }
            }
        }
    }

    /// `claude_code` is absent unless it was chosen.
    pub async fn follow(
        &mut self,
        name: &SetName,
        registry: &SharedRegistry,
        claude_code: Option<bool>,
        installed: &Skills,
        site: &InstallRoot,
    ) -> Result<()> {
        let (address, scope) = (site.address_of(registry.about()), registry.about().scope.clone());
        let known = self.sets.get(name);
        if let Some(other) = known.filter(|it| it.registry != address || it.scope() != scope) {
            let message = format!(
                "a set of that name is followed already, from {} ({})",
                other.registry,
                other.scope()
            );
            return Err(Error::refused(message)
                .with_hint(format!("`skillreg uninstall --set {name}` makes way")));
        }
        let roster = Roster::new(registry.clone(), members_of_named(&**registry, name).await?)
            .with_unseen(name, installed)
            .await?;
        if roster.members.values().all(Option::is_none) {
            return Err(Error::refused("none of its skills is served")
                .with_hint(format!("`skillreg set list {name}` shows them")));
        }
        let followed = FollowedSet {
            registry: address,
            project: scope.project,
            location: scope.location,
            claude_code: linked(known.map(|it| it.claude_code), claude_code),
            except: BTreeSet::new(),
        };
        self.sets.insert(name.clone(), followed);
        self.rosters.insert(name.clone(), roster);
        Ok(())
    }

    pub fn unfollow(&mut self, name: &SetName) -> Result<()> {
        self.sets
            .remove(name)
            .map(drop)
            .ok_or_else(|| Error::not_found("it is not in the lockfile"))
    }

    fn is_in(&self, name: &SetName, followed: &FollowedSet, locked: &Locked) -> bool {
        match self.rosters.get(name) {
            Some(roster) => {
                roster.members.contains_key(&locked.id)
                    && locked.is_from(&followed.registry, &followed.scope())
            }
            None => locked.sets.contains(name),
        }
    }

    /// Those that have been read and have it.
    pub fn fresh_sets_of<'a>(
        &'a self,
        locked: &'a Locked,
    ) -> impl Iterator<Item = &'a FollowedSet> {
        let read = self.sets.iter().filter(|(name, _)| self.rosters.contains_key(*name));
        read.filter(|(name, followed)| self.is_in(name, followed, locked))
            .map(|(_, followed)| followed)
    }

    fn sets_of(&self, locked: &Locked) -> BTreeSet<SetName> {
        let all = self.sets.iter().filter(|(name, followed)| self.is_in(name, followed, locked));
        all.map(|(name, _)| name.clone()).collect()
    }

    pub fn has_left(&self, locked: &Locked) -> bool {
        !locked.is_wanted_by_itself() && self.sets_of(locked).is_empty()
    }

    /// The served members that are not installed, each once.
    pub fn joiners(&self, skills: &Skills) -> Vec<Joiner<'_>> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for (set, Roster { registry, members }) in &self.rosters {
            let followed = &self.sets[set];
            let scope = followed.scope();
            let alike: Vec<_> = self
                .sets
                .values()
                .filter(|it| it.registry == followed.registry && it.scope() == scope)
                .collect();
            let own = skills.values().filter(|it| it.is_from(&followed.registry, &scope));
            let installed: HashSet<&SkillId> = own.map(|it| &it.id).collect();
            for (id, revision) in members.iter().filter_map(|(id, it)| Some((id, it.as_ref()?))) {
                if !installed.contains(id)
                    && !alike.iter().any(|it| it.except.contains(id))
                    && seen.insert((&followed.registry, scope.clone(), id))
                {
                    all.push(Joiner { set, followed, registry, id, revision });
                }
            }
        }
        all
    }

    pub fn note_wanted(&mut self, locked: &Locked) {
        let own = self.sets.iter_mut().filter(|(_, it)| locked.is_from(&it.registry, &it.scope()));
        let excepted =
            own.filter_map(|(name, it)| it.except.remove(&locked.id).then(|| name.clone()));
        self.wanted.push((locked.clone(), excepted.collect()));
    }

    pub fn note_unwanted(&mut self, locked: &Locked) {
        for name in self.sets_of(locked) {
            self.sets.entry(name).and_modify(|it| _ = it.except.insert(locked.id.clone()));
        }
    }

    /// Writes into `skills` which sets each is in, and whether it is wanted by itself too.
    pub fn record(&self, skills: &mut Skills, before: &Skills) {
        let before: HashMap<_, _> = before.values().map(|it| (it.identity(), it)).collect();
        let wanted: HashMap<_, _> =
            self.wanted.iter().map(|(it, sets)| (it.identity(), sets)).collect();
        for locked in skills.values_mut() {
            let (was, excepted) = (before.get(&locked.identity()), wanted.get(&locked.identity()));
            let by_itself = excepted.is_some() || was.is_some_and(|it| it.is_wanted_by_itself());
            let known = was.map(|it| &it.sets).into_iter().chain(excepted.copied());
            locked.sets = known.flatten().cloned().collect();
            let sets = self.sets_of(locked);
            // One that has left and could not be removed keeps its sets, so that it is tried again.
            if by_itself || !sets.is_empty() {
                locked.sets = sets;
            }
            locked.by_itself = by_itself && !locked.sets.is_empty();
        }
    }
}

/// A link for Claude Code is made unless other agents were named, and is never taken away by an install.
pub(super) fn linked(before: Option<bool>, asked: Option<bool>) -> bool {
    match before {
        Some(was_linked) => was_linked || asked == Some(true),
        None => asked.unwrap_or(true),
    }
}
