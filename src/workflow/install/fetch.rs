//! Gets a revision from a registry, and believes nothing that the registry says of it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::installer::in_the_way;
use super::lockfile::{Locked, mismatch};
use super::outcome::Weight;
use super::root::InstallRoot;
use crate::blocking;
use crate::connect::Connection;
use crate::model::{
    Code, Digest, Error, Finding, Release, Result, Revision, RevisionId, ScanPolicy, Scope, SkillId,
};
use crate::package::{Package, Validator};
use crate::registry::{Download, Feature, Purpose, Registry, SharedRegistry};

/// The registries that a lockfile names, each opened once.
pub struct Sources {
    connection: Connection,
    open: Mutex<HashMap<(String, Scope), Result<SharedRegistry>>>,
    /// The one that belongs to someone else.
    lent: Option<(String, Scope)>,
}

impl Sources {
    pub fn new(connection: Connection) -> Self {
        Self { connection, open: Mutex::default(), lent: None }
    }

    /// With one that is open already.
    pub fn with(mut self, site: &InstallRoot, registry: SharedRegistry) -> Self {
        let place = (site.address_of(registry.about()), registry.about().scope.clone());
        self.open.get_mut().insert(place.clone(), Ok(registry));
        self.lent = Some(place);
        self
    }

    pub(super) async fn of(&self, site: &InstallRoot, locked: &Locked) -> Result<SharedRegistry> {
        self.at(site, (locked.registry.clone(), locked.scope())).await
    }

    pub(super) async fn at(
        &self,
        site: &InstallRoot,
        place: (String, Scope),
    ) -> Result<SharedRegistry> {
        let mut open = self.open.lock().await;
        if let Some(known) = open.get(&place) {
            return known.clone();
        }
        let opened =
            async { self.connection.recorded(&place.0, &place.1, &site.root)?.open().await };
        let opened = opened.await;
        open.entry(place).or_insert(opened).clone()
    }

    /// Closes those that it has opened, so that they write what they have counted.
    pub async fn close(&self) {
        for (place, registry) in &*self.open.lock().await {
            if let Ok(registry) = registry
                && Some(place) != self.lent.as_ref()
            {
                registry.close().await;
            }
        }
    }

    /// Says how a token can get to a server that only a lockfile names.
    pub(super) fn explain(error: Error, registry: &str) -> Error {
        match error.code {
            Code::Unauthenticated => error.with_hint(format!(
                "a server that a lockfile names gets only the token of a saved remote; \
                 if you trust it, run: skillreg remote add NAME {} --token -",
                shlex::try_quote(registry).unwrap_or_default()
            )),
            _ => error,
        }
    }
}

pub(super) struct Fetched {
    pub package: Package,
    pub revision: Arc<Revision>,
    pub sha256: Digest,
    pub weight: Weight,
    pub deprecation: Option<String>,
    /// Present if it waits for review.
    pub waiting: Option<String>,
    /// What the scan found.
    pub findings: Vec<Finding>,
    /// Set if the scan found an error that nobody has allowed.
    pub blocked: Option<Error>,
}

pub(super) async fn fetch(
    registry: &dyn Registry,
    id: &SkillId,
    wanted: Option<&RevisionId>,
) -> Result<Fetched> {
    let Download { skill, revision, archive } =
        registry.download(id, wanted, Purpose::Install).await?;
    if skill.id != *id || wanted.is_some_and(|wanted| *wanted != revision.id) {
        return Err(Error::refused(format!(
            "the registry sent {}@{} instead",
            skill.id, revision.id
        )));
    }
    let (sha256, report) = blocking(move || {
        (Digest::of(&archive), Validator::of_stored().for_unpacking().archive(archive))
    })
    .await;
    let findings: Vec<Finding> =
        report.findings.iter().filter(|it| it.rule.is_of_scan()).cloned().collect();
    let weight = Weight { brief: report.brief.clone(), tokens: report.tokens };
    let package = report.into_package()?;
    if let Some(said) =
        revision.content_digest.as_ref().filter(|it| *it != package.content_digest())
    {
        return Err(mismatch("content digest", said, package.content_digest()));
    }
    // skillreg judged a revision when it came, and a later rule must not stop what is served.
    let was_scanned = revision.content_digest.is_some();
    let is_exempt =
        was_scanned || revision.findings_allowed || skill.scanning != ScanPolicy::Blocking;
    let blocked = findings.iter().find(|it| it.is_error() && !is_exempt).map(|finding| {
        let message = format!(
            "the scan blocks it: {} in {}",
            finding.rule,
            finding.file.as_deref().unwrap_or_default()
        );
        in_the_way(message, "tell its publisher")
    });
    Ok(Fetched {
        package,
        waiting: revision.waiting_notice(id),
        revision,
        sha256,
        weight,
        deprecation: skill.deprecation_notice(),
        findings,
        blocked,
    })
}

/// Exactly what is locked. In another registry than its own, any revision with that content will do.
pub(super) async fn fetch_locked(
    registry: &dyn Registry,
    locked: &Locked,
    is_its_own: bool,
) -> Result<Fetched> {
    let mut wanted = locked.revision.clone();
    let mut is_that_revision = true;
    if !is_its_own {
        let all = registry.all_revisions(&locked.id).await?;
        let has_it = |it: &Revision| {
            it.content_digest.as_ref() == Some(&locked.content_digest)
                || it.sha256.as_ref() == Some(&locked.sha256)
        };
        let fitness =
            |it: &Revision| (it.release != Release::Released, it.blocking_finding().is_some());
        let found = all.into_iter().filter(has_it).min_by_key(fitness);
        is_that_revision = found.is_some();
        wanted = found.map_or(wanted, |it| it.id);
    }
    let only_if_meant =
        |error: Error| Error { is_withdrawal: error.is_withdrawal && is_that_revision, ..error };
    match fetch(registry, &locked.id, Some(&wanted)).await.map_err(only_if_meant)? {
        it if *it.package.content_digest() != locked.content_digest => {
            Err(mismatch("content digest", &locked.content_digest, it.package.content_digest()))
        }
        it if is_its_own && it.sha256 != locked.sha256 => {
            Err(mismatch("SHA-256", &locked.sha256, &it.sha256))
        }
        it => Ok(it),
    }
}

/// Why a locked revision was withdrawn, if it was.
pub(super) async fn withdrawal_of(
    registry: &dyn Registry,
    locked: &Locked,
) -> Result<Option<Error>> {
    if !registry.about().service.has(Feature::Governance) {
        return Ok(None);
    }
    match registry.revision(&locked.id, &locked.revision).await {
        Ok(revision) => Ok(revision.withdrawal(&locked.id)),
        Err(error) if error.is_withdrawal => Ok(Some(error)),
        Err(error) if error.may_be_an_outage() => Err(error),
        Err(_) => Ok(None),
    }
}
