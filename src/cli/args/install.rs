//! The arguments of the commands that put skills in front of coding agents.

use clap::{Args, Subcommand};

use crate::model::{SetName, SkillRef};
use crate::workflow::places::CodingAgent;

#[derive(Subcommand)]
pub enum InstallCommand {
    /// Install served skills for coding agents, and record them in skillreg.lock
    Install {
        /// With @REV, it stays at that revision
        #[arg(required_unless_present = "sets", value_name = "SKILL[@REV]")]
        skills: Vec<SkillRef>,
        /// Install a set's skills, and follow it at every upgrade; may be repeated
        #[arg(long = "set", value_name = "NAME")]
        sets: Vec<SetName>,
        /// Only for this agent; may be repeated [default: all]
        #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
        agents: Vec<CodingAgent>,
        #[command(flatten)]
        options: Placing,
    },
    /// Restore exactly what skillreg.lock records; with --registry, from there
    Sync(Placing),
    /// List the installed skills that are behind, deprecated, withdrawn or no longer served, and changes to the sets
    Outdated {
        /// The user's skills, and not the project's
        #[arg(short, long)]
        global: bool,
        /// Exit with 1 if any is withdrawn or no longer served
        #[arg(long)]
        check: bool,
    },
    /// Move installed skills to their default revisions, unless they are pinned, and follow the sets
    Upgrade {
        /// [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        options: Placing,
    },
    /// Show how much of each agent's listing the skills here take
    Budget,
    /// Remove installed skills
    Uninstall {
        #[arg(required_unless_present = "sets", value_name = "NAME")]
        names: Vec<String>,
        /// Stop following a set, and remove what was installed only for it; may be repeated
        #[arg(long = "set", value_name = "NAME")]
        sets: Vec<SetName>,
        #[command(flatten)]
        options: Placing,
    },
}

#[derive(Args)]
pub struct Placing {
    /// The user's skills, and not the project's
    #[arg(short, long)]
    pub global: bool,
    /// Replace local changes, and folders of another origin
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Adopt {
    /// Only these. A folder's path chooses that copy over any that differ from it [default: all]
    #[arg(value_name = "NAME|PATH")]
    pub skills: Vec<String>,
    /// The user's skills, and not the project's
    #[arg(short, long)]
    pub global: bool,
    /// Serve all that is uploaded; without this, only new skills in a registry on this machine are
    #[arg(long)]
    pub activate: bool,
    /// Say what would be adopted or left, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Agree to send the user's skills to a server
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum SetCommand {
    /// Put skills in a set, which makes it if it is new
    Add(Members),
    /// Take skills out of a set
    Remove(Members),
    /// List the sets, or the skills in one
    List { name: Option<SetName> },
}

#[derive(Args)]
pub struct Members {
    pub name: SetName,
    #[arg(required = true, value_name = "SKILL")]
    pub skills: Vec<SkillRef>,
}
