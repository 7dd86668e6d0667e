//! Who is calling, and what they may do. No other place decides that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::cache::CacheView;
use crate::model::{
    Code, DefaultFindings, Digest, Error, Facet, Filter, Finding, FrontMatter, Operation, Outcome,
    Project, Recipient, Release, Result, Revision, Role, Secret, Skill, Token, lifecycle,
};

/// What a caller has shown.
#[derive(Clone, Debug)]
pub struct Caller(Proof);

#[derive(Clone, Debug)]
enum Proof {
    Operator(String),
    Token { hash: Digest, in_url: bool },
    Nothing,
}

impl Caller {
    /// Someone who has the data itself. The history records this name.
    pub fn operator(name: &str) -> Self {
        Self(Proof::Operator(name.to_owned()))
    }

    pub fn bearer(secret: &Secret) -> Self {
        Self(Proof::Token { hash: secret.hash(), in_url: false })
    }

    pub fn link(secret: &Secret) -> Self {
        Self(Proof::Token { hash: secret.hash(), in_url: true })
    }

    pub fn anonymous() -> Self {
        Self(Proof::Nothing)
    }
}

/// Who made a change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Author {
    pub name: String,
    /// `name` is a principal, who gets the admin role on each skill that they create.
    pub has_token: bool,
    /// They have no role but that of a proposer.
    #[serde(default)]
    pub only_proposes: bool,
    #[serde(default)]
    pub is_copying: bool,
    #[serde(skip)]
    pub undoes: Option<i64>,
    /// The registry's sequence number when they began to ask.
    #[serde(default)]
    pub began: i64,
}

impl Author {
    /// For what skillreg does by itself.
    pub fn program() -> Self {
        Self {
            name: "skillreg".into(),
            has_token: false,
            only_proposes: false,
            is_copying: false,
            undoes: None,
            began: i64::MAX,
        }
    }
}

pub(super) struct Rights<'a> {
    operator: Option<&'a str>,
    token: Option<Arc<Token>>,
    /// Unlike a token, it stands for nobody.
    link: Option<Arc<Token>>,
    sequence: i64,
    project: &'a Project,
    /// On the whole project.
    pub role: Option<Role>,
    pub reads_served: bool,
}

/// Leaves what a list says of a revision, and takes out what it quotes of the files.
fn hide_content(revision: &mut Revision) {
    revision.findings.iter_mut().for_each(Finding::drop_excerpt);
    if revision.release != Release::Released {
        revision.front_matter.conceal();
    }
}

/// The same for a skill, which quotes its default revision.
fn hide_proposal(skill: &mut Skill) {
    skill.front_matter.iter_mut().for_each(FrontMatter::conceal);
    if !skill.description.custom {
        skill.description.text.clear();
    }
}

fn unauthenticated(message: &str) -> Error {
    Error::new(Code::Unauthenticated, message)
        .with_hint("an admin makes one with `skillreg token create NAME --role ROLE`")
}

impl<'a> Rights<'a> {
    pub async fn of(
        engine: &Engine,
        view: &CacheView<'_>,
        caller: &'a Caller,
        project: &'a Project,
    ) -> Result<Self> {
        let reads_served = engine.0.options.public_read;
        let nobody = Self {
            operator: None,
            token: None,
            link: None,
            sequence: view.moment.sequence,
            project,
            role: None,
            reads_served,
        };
        let (hash, in_url) = match &caller.0 {
            Proof::Operator(name) => {
                return Ok(Self { operator: Some(name), role: Some(Role::Admin), ..nobody });
            }
            Proof::Nothing if reads_served => return Ok(nobody),
            Proof::Nothing => return Err(unauthenticated("this needs a token")),
            Proof::Token { hash, in_url } => (hash, *in_url),
        };
        // URLs end up in lockfiles and logs, so only a link works in one, and a link nowhere else.
        let token = view.token(hash).await?.filter(|token| token.role.is_none() == in_url);
        let token =
            token.ok_or_else(|| unauthenticated("the token is not known, or was revoked"))?;
        // Expiring changes no sequence number, so the cache knows nothing of it.
        let now = (engine.0.options.clock)();
        if token.expire_time.is_some_and(|end| end <= now) {
            return Err(unauthenticated("the token has expired"));
        }
        engine.0.meter.note_token(hash, now);
        let is_own = token.project == *project;
        Ok(match token.role {
            None => Self { reads_served: reads_served || is_own, link: Some(token), ..nobody },
            role if is_own => Self { role, token: Some(token), ..nobody },
            Some(_) => Self { token: Some(token), ..nobody },
        })
    }

    pub fn author(&self) -> Author {
        let principal = self.principal();
        let has_token = principal.is_some();
        Author {
            name: principal.or(self.operator.map(str::to_owned)).unwrap_or_default(),
            has_token,
            only_proposes: false,
            is_copying: false,
            undoes: None,
            began: self.sequence,
        }
    }

    /// The name under which their fetches are counted.
    pub fn consumer(&self) -> String {
        let token = self.token.as_ref().or(self.link.as_ref());
        token.map_or_else(|| self.operator.unwrap_or("anonymous").to_owned(), |it| it.principal())
    }

    /// Whether they may read a revision that is not served.
    pub fn is_insider(&self, skill: &Skill, revision: &Revision) -> bool {
        self.holds(Role::User, Some(skill))
            || (self.holds(Role::Proposer, Some(skill))
                && revision.release != Release::Withdrawn
                && self.principal().as_ref() == Some(&revision.author))
    }

    pub fn principal(&self) -> Option<String> {
        self.token.as_ref().map(|token| token.principal())
    }

    pub fn is_operator(&self) -> bool {
        self.operator.is_some()
    }

    /// Whether they hold `needed` on a skill or, with `None`, on the project.
    pub fn holds(&self, needed: Role, skill: Option<&Skill>) -> bool {
        match skill {
            Some(skill) if !skill.id.is_private() && needed > Role::Viewer => self.is_operator(),
            _ if self.role >= Some(needed) => true,
            Some(skill) => {
                self.principal().and_then(|it| skill.grants.role_of(&it)) >= Some(needed)
            }
            None => false,
        }
    }

    pub fn sees(&self, skill: &Skill) -> bool {
        self.holds(Role::Viewer, Some(skill)) || (self.reads_served && skill.state.is_served())
    }

    /// Whether they may read the files of its default revision, whatever its state.
    pub fn reads_default_of(&self, skill: &Skill) -> bool {
        (self.sees(skill) && skill.state.is_served()) || self.holds(Role::User, Some(skill))
    }

    /// Of a skill that they see.
    pub fn sees_revision(&self, skill: &Skill, revision: &Revision) -> bool {
        self.holds(Role::Viewer, Some(skill))
            || lifecycle::serve(skill, Some(revision), Recipient::Anyone).is_ok()
    }

    /// A new skill's description is part of a revision that may still wait.
    fn reads_text_of(&self, skill: &Skill) -> bool {
        skill.proposed_by.is_none()
            || self.holds(Role::User, Some(skill))
            || (self.holds(Role::Proposer, Some(skill)) && self.principal() == skill.proposed_by)
    }

    /// `filter`, for a question about skills' text. An answer would give away what still waits.
    pub fn among_readable(&self, filter: Filter) -> Filter {
        match self.holds(Role::User, None) {
            true => filter,
            false => Filter::All(vec![filter, Filter::Not(Box::new(Filter::Has(Facet::Proposed)))]),
        }
    }

    /// A skill that they see, without its past and its scan unless they hold a role on it.
    pub fn shown(&self, skill: Arc<Skill>) -> Arc<Skill> {
        if self.holds(Role::Viewer, Some(&skill)) && self.reads_text_of(&skill) {
            skill
        } else {
            Arc::new(self.shown_in_list(Arc::unwrap_or_clone(skill)))
        }
    }

    pub fn shown_in_list(&self, mut skill: Skill) -> Skill {
        if !self.reads_text_of(&skill) {
            hide_proposal(&mut skill);
        }
        match self.holds(Role::Viewer, Some(&skill)) {
            true => skill,
            false => Skill {
                earlier_defaults: Vec::new(),
                disabled: None,
                waiting: 0,
                default_findings: DefaultFindings::default(),
                updated_by: String::new(),
                source: String::new(),
                ..skill
            },
        }
    }

    /// A revision that they see. An excerpt is part of a file, and so only for those who may read that.
    pub fn shown_revision(&self, skill: &Skill, mut revision: Arc<Revision>) -> Arc<Revision> {
        if !self.holds(Role::Viewer, Some(skill)) {
            let revision = Arc::make_mut(&mut revision);
            (revision.author, revision.origin, revision.findings) = Default::default();
            (revision.decision, revision.rolled_back) = Default::default();
        } else if lifecycle::serve(skill, Some(&revision), Recipient::Anyone).is_err()
            && !self.is_insider(skill, &revision)
        {
            hide_content(Arc::make_mut(&mut revision));
        }
        revision
    }

    /// An operation quotes what was uploaded, which need not be served.
    pub fn shown_operation(&self, mut operation: Operation) -> Operation {
        let may_read =
            self.holds(Role::User, None) || self.principal().as_ref() == Some(&operation.actor);
        match &mut operation.result {
            _ if may_read => {}
            Some(Ok(Outcome { skill, revision, .. })) => {
                revision.iter_mut().for_each(hide_content);
                if skill.proposed_by.is_some() {
                    hide_proposal(skill);
                }
            }
            Some(Err(error)) => error.findings.iter_mut().for_each(Finding::drop_excerpt),
            _ => {}
        }
        operation
    }

    /// What [`Self::sees`] lets through, for lists. `None` is everything.
    pub fn sight(&self) -> Option<Filter> {
        let ways = [
            self.reads_served.then(Filter::served),
            self.principal().map(Facet::Grant).map(Filter::Has),
        ];
        self.role.is_none().then(|| Filter::Any(ways.into_iter().flatten().collect()))
    }

    pub fn require(&self, needed: Role, skill: Option<&Skill>) -> Result<()> {
        match skill {
            _ if self.holds(needed, skill) => Ok(()),
            Some(skill) if !skill.id.is_private() && self.role.is_some() => Err(Error::new(
                Code::PermissionDenied,
                format!("{} is a first-party skill, which only the operator manages", skill.id),
            )),
            _ => Err(self.refusal(needed)),
        }
    }

    /// It reads the same whether or not what was asked for exists.
    pub fn refusal(&self, needed: Role) -> Error {
        let Some(token) = &self.token else { return unauthenticated("this needs a token") };
        let message = format!(
            "this takes the {needed} role in the project {}, which {} does not have",
            self.project,
            token.principal()
        );
        let hint = match self.role {
            Some(role) => format!("the token has the {role} role"),
            None => format!("the token is for another project: try --project {}", token.project),
        };
        Error::new(Code::PermissionDenied, message).with_hint(hint)
    }
}
