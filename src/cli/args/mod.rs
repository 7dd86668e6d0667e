//! The command line. These comments are the text of `--help`.

use std::path::PathBuf;

mod install;
mod review;
mod search;
mod sources;
mod team;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
pub use install::*;
pub use review::*;
pub use search::*;
pub use sources::*;
pub use team::*;

use crate::model::{
    Label, LabelKey, Location, Namespace, OperationId, Project, PublisherId, RevisionId, SetName,
    SkillName, SkillRef,
};

/// A registry for agent skills. With no command, it opens the terminal interface.
#[derive(Parser)]
#[command(name = "skillreg", version)]
pub struct Cli {
    /// Open the terminal interface on the skills in this folder
    pub path: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// A saved remote, a folder (with a `/` in it), or an https://, postgres://, agent-registry://
    /// or skill-registry:// URL [default: the remote in use, or else the data folder]
    #[arg(
        long,
        global = true,
        env = "SKILLREG_REGISTRY",
        hide_env_values = true,
        value_name = "TARGET"
    )]
    pub registry: Option<String>,
    /// The project that private skills belong to [default: local]
    #[arg(long, global = true)]
    pub project: Option<Project>,
    /// The location within the project [default: global]
    #[arg(long, global = true)]
    pub location: Option<Location>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Refuse every change to the registry
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Use this address in place of Google's
    #[arg(long, global = true, value_name = "URL", hide_short_help = true)]
    pub endpoint: Option<reqwest::Url>,
    /// Send the token over plain HTTP to another machine
    #[arg(long, global = true, hide_short_help = true)]
    pub allow_http: bool,
    /// Also trust the authorities in this PEM file
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub ca_cert: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make the folder of a new skill
    New {
        /// Its name, or a path that ends with it
        name: PathBuf,
    },
    /// Check skills, offline
    Validate(Validate),
    /// Make the archive that would be stored
    Pack {
        /// A skill's folder or ZIP
        path: PathBuf,
        /// The ZIP file to write, or - for standard output
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    #[command(flatten)]
    OnRegistry(RegistryCommand),
    #[command(flatten)]
    Installed(InstallCommand),
    /// Save registries under short names
    #[command(subcommand)]
    Remote(RemoteCommand),
    /// Serve the registry to a team, over HTTP
    Serve(Serve),
    /// Manage the model that search by meaning uses
    #[command(subcommand)]
    Model(ModelCommand),
    /// Commands for whoever keeps the registry's data
    #[command(subcommand)]
    Admin(Admin),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write one for each command into a folder
    Man { folder: Option<PathBuf> },
}

#[derive(Subcommand)]
pub enum RegistryCommand {
    /// Make skills, or add revisions to them
    Publish(Publish),
    /// Take skills from a git repository, and follow it
    Import(Import),
    /// Bring what has changed in the sources in for review
    Pull(Pull),
    /// Take the unmanaged skills in the agents' folders into the registry and skillreg.lock
    Adopt(Adopt),
    /// List the repositories that are followed, or stop following one
    Sources {
        #[command(subcommand)]
        command: Option<SourcesCommand>,
    },
    /// List skills
    List(List),
    /// Let an agent search and load skills, over MCP on standard input and output
    Mcp,
    /// Find the skills for a task
    Search(Search),
    /// Find exact text in the files of the skills that you may read
    Grep(Grep),
    /// List a skill's near-duplicates, and the skills whose descriptions compete with its own
    Similar {
        /// A skill in the registry, or a skill's folder or ZIP
        #[arg(value_name = "SKILL|PATH")]
        skill: String,
    },
    /// Show where a skill, published or not, ranks in a search for each prompt
    Triggers {
        /// A skill's folder or ZIP, or a skill in the registry
        #[arg(value_name = "PATH")]
        skill: String,
        /// What people would ask [default: the prompts in its evals files]
        #[arg(value_name = "PROMPT")]
        prompts: Vec<String>,
    },
    /// Register and find A2A agents, with their inline skills
    #[command(subcommand)]
    Agents(AgentsCommand),
    /// Keep named sets of skills, for people to follow
    #[command(subcommand)]
    Set(SetCommand),
    /// Show a skill and one of its revisions, served or not, and how each client installs it
    Show {
        #[arg(value_name = "SKILL[@REV]", required_unless_present = "set")]
        skill: Option<SkillRef>,
        /// Show this set instead
        #[arg(long, value_name = "NAME", conflicts_with_all = ["skill", "file"])]
        set: Option<SetName>,
        /// Print this file of the revision instead
        #[arg(long, value_name = "PATH")]
        file: Option<String>,
    },
    /// List a skill's revisions, newest first
    Revisions(Whole),
    /// List the publishers, or show one
    Publishers { id: Option<PublisherId> },
    /// Show what differs between two revisions, or between a revision and a folder
    Diff {
        #[arg(value_name = "SKILL[@REV]")]
        from: SkillRef,
        /// SKILL@REV, @REV of the same skill, or a folder or ZIP
        to: String,
    },
    /// Save the archive of a served skill
    Download {
        #[arg(value_name = "SKILL[@REV]")]
        skill: SkillRef,
        /// The ZIP file to write, or - for standard output
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Change a skill's metadata or its default revision
    Update(Update),
    /// Serve a skill's default revision
    Activate {
        /// With @REV, that revision also becomes the default
        #[arg(value_name = "SKILL[@REV]")]
        skill: SkillRef,
    },
    /// Stop serving a skill
    Disable(Whole),
    /// Serve a skill with a notice that it will end
    Deprecate {
        #[command(flatten)]
        target: Asking,
        /// What every consumer is told
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// The skill that consumers should use instead
        #[arg(long, value_name = "SKILL", value_parser = whole_skill)]
        replaced_by: Option<SkillRef>,
    },
    /// Retire a deprecated skill for ever
    Decommission(Asking),
    /// Return to the previous default revision
    Rollback {
        #[arg(value_parser = whole_skill)]
        skill: SkillRef,
        /// Also withdraw the revision that was the default
        #[arg(long)]
        withdraw: bool,
        /// What those who have it are told [default: it was rolled back]
        #[arg(long, value_name = "TEXT", requires = "withdraw")]
        reason: Option<String>,
    },
    /// List, approve and reject the revisions that wait for review
    #[command(subcommand)]
    Review(ReviewCommand),
    /// Serve a revision to nobody, and have it removed from the machines that have it
    Withdraw(TakeBack),
    /// Put a skill with all its revisions, or one revision, in the bin
    Delete {
        #[arg(value_name = "SKILL[@REV]")]
        skill: SkillRef,
        /// Erase it at once, also from the bin
        #[arg(long)]
        purge: bool,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
    /// List what was deleted in the last 30 days, newest first
    Bin,
    /// Bring a skill or a revision back from the bin
    Undelete {
        #[arg(value_name = "SKILL[@REV]")]
        skill: SkillRef,
    },
    /// Undo the last change to a skill
    Undo(Asking),
    /// Show the fetches of the last 90 days, by day, revision and token
    Usage {
        /// [default: all]
        #[arg(value_name = "SKILL[@REV]")]
        skill: Option<SkillRef>,
    },
    /// Show who changed what, newest first
    History {
        /// A skill, which may have been deleted [default: all]
        #[arg(value_parser = whole_skill)]
        skill: Option<SkillRef>,
        /// Stop after this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// List operations, newest first, or show one
    Operations {
        id: Option<OperationId>,
        /// Stop after this many
        #[arg(long, value_name = "N", conflicts_with = "id")]
        limit: Option<usize>,
    },
    /// Copy skills to another registry, with their revisions and what was decided about them
    Copy(Copy),
    /// Manage the tokens that a server lets in
    #[command(subcommand)]
    Token(TokenCommand),
    /// Manage the roles held on single skills
    #[command(subcommand)]
    Access(AccessCommand),
}

#[derive(Subcommand)]
pub enum Admin {
    /// Add and serve first-party skills, which every project sees
    Import {
        /// A skill, or a folder to search for skills
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Who they come from, such as example.com
        #[arg(long)]
        publisher: PublisherId,
        /// The part of their URNs between the publisher and the name
        #[arg(long)]
        namespace: Namespace,
        /// Exempt the revisions from the scan
        #[arg(long)]
        allow_findings: bool,
    },
    /// Write the whole registry to one file, also while it is being served
    Backup { file: PathBuf },
    /// Fill an empty registry, of either kind, from a backup
    Restore { file: PathBuf },
    /// Read every record and check every archive
    Verify,
    /// Make the search index again, and give every skill its vector
    Reindex,
}

#[derive(Args)]
pub struct Validate {
    /// A skill's folder or ZIP, or a folder to search for skills
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Mend front matter: a missing quote, a bad name, a misspelt key, a form that an agent trips on
    #[arg(long)]
    pub fix: bool,
    /// Print SARIF, for code scanning
    #[arg(long, conflicts_with = "json")]
    pub sarif: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Also check what only ADK or one of Google's services needs
    #[arg(long = "for", value_name = "SERVICE")]
    pub service: Option<Service>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Service {
    Adk,
    AgentRegistry,
    SkillRegistry,
}

#[derive(Args)]
pub struct Publish {
    /// A skill's folder or ZIP, or a folder to search for skills
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Release and serve the new revision; without this, it waits for review
    #[arg(long)]
    pub activate: bool,
    /// The skill's ID [default: the name in SKILL.md]
    #[arg(long)]
    pub id: Option<SkillName>,
    /// The revision's ID [default: rev-1, rev-2, …]
    #[arg(long, value_name = "ID")]
    pub revision: Option<RevisionId>,
    /// Set a label; may be repeated
    #[arg(long = "label", value_name = "K=V")]
    pub labels: Vec<Label>,
    /// Exempt the revision from the scan; that takes the admin role on the project
    #[arg(long)]
    pub allow_findings: bool,
    /// Say what would be created or revised or refused, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Update {
    #[arg(value_parser = whole_skill)]
    pub skill: SkillRef,
    /// Empty text follows the front matter again
    #[arg(long, value_name = "TEXT", group = "change")]
    pub display_name: Option<String>,
    /// Empty text follows the front matter again
    #[arg(long, value_name = "TEXT", group = "change")]
    pub description: Option<String>,
    /// Set a label; may be repeated
    #[arg(long = "label", value_name = "K=V", group = "change")]
    pub labels: Vec<Label>,
    /// Remove a label; may be repeated
    #[arg(long = "remove-label", value_name = "K", group = "change")]
    pub remove_labels: Vec<LabelKey>,
    /// The revision that consumers get
    #[arg(long, value_name = "REV", group = "change")]
    pub default_revision: Option<RevisionId>,
    /// Leave the skill with no default revision, which disables it
    #[arg(long, group = "change", conflicts_with = "default_revision")]
    pub clear_default: bool,
}

#[derive(Args)]
pub struct Whole {
    #[arg(value_parser = whole_skill)]
    pub skill: SkillRef,
}

#[derive(Args)]
pub struct Asking {
    #[arg(value_parser = whole_skill)]
    pub skill: SkillRef,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

fn whole_skill(text: &str) -> Result<SkillRef, String> {
    match text.parse::<SkillRef>().map_err(|error| error.message)? {
        SkillRef { revision: Some(_), .. } => {
            Err("this takes a whole skill, without @REVISION".into())
        }
        whole => Ok(whole),
    }
}
