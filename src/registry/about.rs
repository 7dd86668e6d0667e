//! Which registry this is, and what its service can do.

use super::{Change, Upload};
use crate::model::{Code, Edit, Error, Filter, Result, Scope, Sort};
use crate::package::Audience;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    /// For people, and free of secrets.
    pub label: String,
    /// Where it is, as `--registry` takes it but free of secrets. Empty for the default one.
    pub address: String,
    pub service: Service,
    pub scope: Scope,
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Service {
    #[default]
    Embedded,
    Server,
    AgentRegistry,
    SkillRegistry,
}

/// Something that not every kind of registry has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    History,
    RollBack,
    Tokens,
    Reasons,
    Labels,
    Inspecting,
    Access,
    States,
    ChoosingRevisions,
    Agents,
    Keywords,
    /// Text in files, similar skills, and where a draft ranks.
    Discovery,
    ScanPolicies,
    /// Review, withdrawal, the bin and usage.
    Governance,
    /// Its lists say who changed a skill, its size, and what it holds.
    Counts,
    /// A revision's ID can have fewer than four characters.
    ShortRevisionIds,
    /// Its first-party skills may be copied elsewhere.
    Exporting,
    /// The caller is its operator, who adds first-party skills.
    Importing,
    /// It searches with the model on this machine.
    LocalModel,
    /// Other machines can reach it.
    Sharing,
}

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::Embedded | Self::Server => "skillreg",
            Self::AgentRegistry => "Agent Registry",
            Self::SkillRegistry => "Skill Registry",
        }
    }

    pub fn audience(self) -> Audience {
        if self == Self::AgentRegistry { Audience::AgentRegistry } else { Audience::CodingAgents }
    }

    pub fn has(self, feature: Feature) -> bool {
        use Feature::*;
        match self {
            Self::Embedded => feature != Sharing,
            Self::Server => !matches!(feature, Importing | LocalModel),
            Self::AgentRegistry => {
                matches!(
                    feature,
                    Access
                        | States
                        | ChoosingRevisions
                        | Agents
                        | Keywords
                        | ScanPolicies
                        | Sharing
                )
            }
            Self::SkillRegistry => {
                matches!(feature, Labels | Inspecting | ShortRevisionIds | Sharing)
            }
        }
    }

    pub fn lacks(self, feature: Feature) -> Error {
        let reason = match feature {
            Feature::History => "keeps no history",
            Feature::RollBack => "keeps no record of earlier defaults to roll back to",
            Feature::Tokens => "takes Google's credentials, and has no tokens of its own",
            Feature::Reasons => "keeps no reason or replacement for a deprecation",
            Feature::Labels => "has no labels",
            Feature::Agents => "has no agents",
            Feature::Keywords => "has no keyword search",
            Feature::Discovery => "cannot search its skills' files, nor compare a skill with them",
            Feature::Counts => "does not list who changed a skill, nor what it holds",
            Feature::Governance => "has no review, withdrawal, bin or record of use",
            Feature::ScanPolicies => "has no policies for its scan",
            Feature::ShortRevisionIds => "wants a revision ID of four characters or more",
            Feature::Exporting => "serves its first-party skills itself",
            Feature::Importing => "takes first-party skills only from its operator",
            Feature::LocalModel => "searches with a model of its own",
            Feature::Sharing => "cannot be reached from another machine",
            Feature::Inspecting => "gives the files of served skills only",
            Feature::Access => "has no policies on single skills",
            Feature::States => "has no lifecycle states: every skill is served",
            Feature::ChoosingRevisions => {
                "names revisions itself, keeps all, and serves the newest"
            }
        };
        Error::unimplemented(format!("{} {reason}", self.name()))
    }

    pub fn require(self, feature: Feature) -> Result<()> {
        if self.has(feature) { Ok(()) } else { Err(self.lacks(feature)) }
    }
}

impl About {
    /// The options that lead a command to this registry and scope, each after a space.
    pub fn options(&self) -> String {
        let usual = Scope::default();
        let has_scope = matches!(self.service, Service::Embedded | Service::Server);
        let options = [
            ("registry", &*self.address, !matches!(&*self.address, "" | "embedded")),
            (
                "project",
                self.scope.project.as_str(),
                has_scope && self.scope.project != usual.project,
            ),
            (
                "location",
                self.scope.location.as_str(),
                has_scope && self.scope.location != usual.location,
            ),
        ];
        let needed = options.into_iter().filter(|(.., is_needed)| *is_needed);
        needed
            .map(|(name, value, _)| {
                format!(" --{name} {}", shlex::try_quote(value).unwrap_or_default())
            })
            .collect()
    }

    /// It is neither a server nor a database that one may be running on.
    pub fn is_on_this_machine(&self) -> bool {
        self.service == Service::Embedded && !self.address.contains("://")
    }

    pub fn require_writable(&self) -> Result<()> {
        if self.read_only {
            let error = Error::new(Code::PermissionDenied, "the registry is open read-only");
            return Err(error.with_hint("run without --read-only to change it"));
        }
        Ok(())
    }

    /// Refuses to list by what this registry does not know.
    pub fn require_answerable(&self, filter: &Filter, sort: Option<Sort>) -> Result<()> {
        let is_counted = sort.is_some_and(|it| it.column.is_counted());
        if is_counted || filter.asks_about_counts() || filter.asks_about_people() {
            self.service.require(Feature::Counts)?;
        }
        Ok(())
    }

    /// Refuses a change that this registry could not make in full, whatever the skill.
    pub fn permit(&self, change: &Change) -> Result<()> {
        self.require_writable()?;
        let needs =
            |needed: bool, feature| if needed { self.service.require(feature) } else { Ok(()) };
        let edit: &Edit = match change {
            Change::Upload(Upload { metadata, revision, provenance, .. }) => {
                if provenance.is_some() && !self.service.has(Feature::Importing) {
                    return Err(Error::new(
                        Code::PermissionDenied,
                        "only the operator adds first-party skills",
                    )
                    .with_hint("run this on the server's own folder or database"));
                }
                needs(revision.is_some(), Feature::ChoosingRevisions)?;
                metadata
            }
            Change::Create(edit) => self.service.require(Feature::States).map(|()| edit)?,
            Change::Edit(edit) => edit,
            Change::RollBack => return self.service.require(Feature::RollBack),
            Change::Decide(_) | Change::Undelete(_) => {
                return self.service.require(Feature::Governance);
            }
            Change::DeleteRevision(_) | Change::Purge(Some(_)) => {
                return self.service.require(Feature::ChoosingRevisions);
            }
            Change::Delete | Change::DeleteIfEmpty | Change::Purge(None) => return Ok(()),
        };
        needs(edit.state.is_some(), Feature::States)?;
        needs(edit.default_revision.is_some(), Feature::ChoosingRevisions)?;
        needs(!edit.set_labels.is_empty() || !edit.remove_labels.is_empty(), Feature::Labels)?;
        needs(
            edit.deprecation_reason.as_ref().is_some_and(|it| !it.trim().is_empty())
                || matches!(edit.replaced_by, Some(Some(_))),
            Feature::Reasons,
        )
    }
}
