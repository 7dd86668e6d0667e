//! The arguments of the commands that find things.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use jiff::Timestamp;

use crate::model::{AgentId, Column, Criteria, Facet, Filter, Label, PublisherId, State};
use crate::text::size;
use crate::workflow::embedding_model::{EDITIONS, Edition};

#[derive(Args)]
pub struct Conditions {
    /// ACTIVE, DISABLED, DEPRECATED or DECOMMISSIONED
    #[arg(long)]
    state: Option<State>,
    /// Only this publisher's skills
    #[arg(long)]
    publisher: Option<PublisherId>,
    /// Only skills with this label; may be repeated
    #[arg(long = "label", value_name = "K=V")]
    labels: Vec<Label>,
    /// Words in the name, and terms: state: publisher: label:K=V by: updated:7d has:scripts has:duplicate.
    /// Or a condition such as 'state!=ACTIVE AND labels.team=web'
    #[arg(long, value_name = "EXPR", value_parser = criteria, allow_hyphen_values = true)]
    filter: Option<Criteria>,
}

fn criteria(text: &str) -> Result<Criteria, String> {
    Criteria::parse(text, Timestamp::now()).map_err(|error| match error.hint {
        Some(hint) => format!("{}; {hint}", error.message),
        None => error.message,
    })
}

impl Conditions {
    pub fn criteria(self) -> Criteria {
        let typed = self.filter.unwrap_or_default();
        let labels = self
            .labels
            .into_iter()
            .map(|Label(key, value)| Filter::Has(Facet::Label(key, Some(value))));
        let others = [
            self.state.map(Filter::State),
            self.publisher.map(Filter::Publisher),
            Some(typed.filter),
        ];
        let filter = Filter::All(others.into_iter().flatten().chain(labels).collect());
        Criteria { filter, ..typed }
    }
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub conditions: Conditions,
    /// By name, state, updated, by, size, tokens, scripts, warnings or labels; the largest and newest first
    #[arg(long, value_name = "COLUMN")]
    pub sort: Option<Column>,
    /// The other way round
    #[arg(long)]
    pub reverse: bool,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args)]
pub struct Search {
    /// The task, in your own words
    #[arg(required = true)]
    pub query: Vec<String>,
    /// Read the query as keywords, such as 'name:gke* AND NOT description:beta'
    #[arg(long)]
    pub keyword: bool,
    #[command(flatten)]
    pub conditions: Conditions,
    /// Stop after this many
    #[arg(long, value_name = "N", default_value = "10", value_parser = at_least_one)]
    pub limit: usize,
}

#[derive(Args)]
pub struct Grep {
    /// The exact text, in which no character is special
    pub pattern: String,
    /// Let capitals and small letters match each other
    #[arg(short, long)]
    pub ignore_case: bool,
    #[command(flatten)]
    pub conditions: Conditions,
    /// Stop after this many lines
    #[arg(long, value_name = "N", default_value = "1000", value_parser = at_least_one)]
    pub limit: usize,
}

fn at_least_one(text: &str) -> Result<usize, std::num::ParseIntError> {
    text.parse().map(std::num::NonZeroUsize::get)
}

#[derive(Subcommand)]
pub enum AgentsCommand {
    /// Register an agent, or replace its card
    Add {
        /// An Agent Card's file or URL, or the agent's address
        card: String,
        /// The agent's ID [default: from the name in the card]
        #[arg(long)]
        id: Option<AgentId>,
    },
    /// List the agents
    List,
    /// Show an agent and its inline skills
    Show {
        id: AgentId,
        /// Print its card instead
        #[arg(long)]
        card: bool,
    },
    /// Find the agents for a task
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// Read the query as keywords, such as 'skills.tags:billing'
        #[arg(long)]
        keyword: bool,
        /// Stop after this many
        #[arg(long, value_name = "N", default_value = "10", value_parser = at_least_one)]
        limit: usize,
    },
    /// Remove an agent
    Remove {
        id: AgentId,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(Subcommand)]
pub enum ModelCommand {
    /// Download a model in the place of any other, and read the meaning of every skill with it
    Install {
        #[arg(default_value = EDITIONS[0].name, value_parser = edition())]
        model: &'static Edition,
        /// Take it from this folder instead
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
}

fn edition() -> impl TypedValueParser<Value = &'static Edition> {
    let value = |it: &Edition| {
        PossibleValue::new(it.name).help(format!("{}: {}", size(it.bytes()), it.purpose))
    };
    PossibleValuesParser::new(EDITIONS.iter().map(value))
        .try_map(|name| EDITIONS.iter().find(|it| it.name == name).ok_or("there is no such model"))
}
