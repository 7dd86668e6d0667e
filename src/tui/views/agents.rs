//! The Agents view.

use ratatui::text::Span;

use crate::model::{Agent, AgentId, AgentOperation, Error, Result};
use crate::present::{agent, theme};
use crate::registry::Feature;
use crate::text::count;
use crate::tui::app::App;
use crate::tui::browser::{Browser, Row};
use crate::tui::dialogs::prompt::Prompt;
use crate::tui::dialogs::question::Question;
use crate::tui::dialogs::{Dialog, path::typed_path};
use crate::tui::effects::Task;
use crate::tui::keys::{Command, Context};
use crate::tui::slot::Slot;

#[derive(Default)]
pub struct Agents {
    pub browser: Browser,
    /// At a point of the change feed.
    pub loaded: Slot<i64, ()>,
    /// To be selected once it is listed.
    pub wanted: Option<AgentId>,
    all: Vec<Agent>,
    shows_card: bool,
}

impl App {
    pub(super) fn follow_agents(&mut self, width: usize) {
        if let Some(sequence) = self.agents.loaded.want(Some(self.sequence())) {
            self.run(Task::ListAgents(sequence));
        }
        let (Agents { browser, wanted, all, shows_card, .. }, scope) =
            (&mut self.agents, &self.about.scope);
        wanted.take_if(|id| browser.select(id.as_str()));
        browser.describe(width, |at, sheet| {
            match shows_card {
                true => agent::card(sheet, &all[at]),
                false => agent::agent(sheet, &all[at], scope),
            }
            all[at].id.to_string()
        });
    }

    pub(in crate::tui) fn agents_listed(&mut self, sequence: i64, listed: Result<Vec<Agent>>) {
        self.agents.loaded.fill(sequence, listed.as_ref().map(drop).map_err(Clone::clone));
        let row = |agent: &Agent| Row {
            key: agent.id.to_string(),
            left: agent.id.to_string().into(),
            right: Span::styled(count(agent.profile.skills.len(), "skill"), theme::QUIET).into(),
            marked: false,
        };
        let add = self.keys.key_for(Context::Agents, Command::Upload);
        match &listed {
            Ok(all) => self.agents.browser.show(
                all.iter().map(row).collect(),
                format!("No agents yet. Press {add} to add one from its A2A card."),
            ),
            Err(error) => self.agents.browser.fail(error.clone()),
        }
        self.agents.all = listed.unwrap_or_default();
    }

    fn selected_agent(&self) -> Result<&Agent> {
        let selected = self.agents.browser.selected().and_then(|at| self.agents.all.get(at));
        selected.ok_or_else(|| Error::refused("no agent is selected"))
    }

    pub(in crate::tui) fn check_agents(&self, command: Command) -> Result<()> {
        let writable = || self.about.service.require(Feature::Agents).and(self.require_writable());
        match command {
            Command::Upload => writable(),
            Command::Delete => writable().and(self.selected_agent().map(drop)),
            Command::Raw | Command::Copy => self.selected_agent().map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn command_agents(&mut self, command: Command) {
        match (command, self.selected_agent()) {
            (Command::Upload, _) => self.dialogs.push(Dialog::Prompt(Prompt::new(
                "Add an agent",
                "Its card's file or URL:",
                "",
                |app, text| {
                    let source = if text.contains("://") {
                        text.trim().to_owned()
                    } else {
                        typed_path(text).to_string_lossy().into_owned()
                    };
                    app.start("Adding", 1, Task::AddAgent(source));
                },
            ))),
            (Command::Delete, Ok(agent)) => {
                let id = agent.id.clone();
                let text = format!("Remove the agent {id}? Its inline skills go with it.");
                self.ask(Question::risky("Remove", text, move |app| {
                    app.start("Removing", 1, Task::RemoveAgent(id.clone()))
                }));
            }
            (Command::Copy, Ok(agent)) => self.copy(agent.urn(&self.about.scope)),
            _ => {
                self.agents.shows_card = !self.agents.shows_card;
                self.agents.browser.describe_again();
            }
        }
    }

    pub(in crate::tui) fn agent_changed(&mut self, result: Result<AgentOperation>) {
        self.job = None;
        match result {
            Ok(operation) => {
                self.dialogs.clear();
                self.news = Some(agent::result(&operation));
                (self.agents.wanted, self.agents.loaded) =
                    (Some(operation.agent.id), Slot::default());
            }
            Err(error) => self.complain("Not done", vec![error]),
        }
    }
}
