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
    /// This reads the disk.
    pub fn after(
        ended: &[(String, Result<Installed>)],
        site: &InstallRoot,
        home: Option<&Path>,
    ) -> Result<Self> {
        let has_grown = ended.iter().flat_map(|(_, end)| end).any(|it| it.outcome.adds_content());
        let loads = || if has_grown { budget::loads(&site.root, home) } else { Vec::new() };
        // Threads cost more than they save on a few skills.
        let (mut overloads, cost) = if ended.len() < 32 {
            (loads(), site.cost())
        } else {
            rayon::join(loads, || site.cost())
        };
        overloads.retain(Load::is_over);
        Ok(Self { cost: cost?, overloads })
    }
}
