//! What the skills of a place cost their agents, once a command has changed them.

use std::path::Path;

use super::outcome::Installed;
use super::root::InstallRoot;
use crate::model::Result;
use crate::package::Tokens;
use crate::workflow::budget::{self, Load};

pub struct Burden {
    /// How many skills there are, and their tokens.
    pub cost: (usize, Tokens),
    /// The listings that are over their budgets, if anything was added.
    pub overloads: Vec<Load>,
}

impl Burden {
    /// This reads from the disk what the command did not have in hand.
    pub fn after(
        ended: &[(String, Result<Installed>)],
        site: &InstallRoot,
        home: Option<&Path>,
    ) -> Result<Self> {
        let installed = || ended.iter().flat_map(|(_, end)| end);
        let weights = || installed().filter_map(|it| Some((&it.name, it.weight.as_ref()?)));
        let mut overloads = Vec::new();
        if installed().any(|it| it.outcome.adds_content()) {
            let real = site.skills.canonicalize().unwrap_or_else(|_| site.skills.clone());
            let known = weights().map(|(name, it)| (real.join(name.as_str()), it.brief.clone()));
            overloads = budget::loads(&site.root, home, known.collect());
        }
        overloads.retain(Load::is_over);
        let cost = site.cost(&weights().map(|(name, it)| (name, it.tokens)).collect())?;
        Ok(Self { cost, overloads })
    }
}
