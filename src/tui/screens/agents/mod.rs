//! The view of A2A agents.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::model::{Agent, AgentId, AgentOperation, Error, Result};
use crate::present::{agent, spread, theme};
use crate::registry::{Feature, every_page};
use crate::text::count;
use crate::tui::browsing;
use crate::tui::context::{Component, Context};
use crate::tui::dialogs::Question;
use crate::tui::events::Event;
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::{Browse, Browser, Field, Item, frame, typed_path};
use crate::workflow::add_agent;

const LIST_WIDTH: u16 = 56;

impl Item for Agent {
    type Key = AgentId;

    fn key(&self) -> AgentId {
        self.id.clone()
    }

    fn words(&self) -> String {
        format!("{} {}", self.id, self.name())
    }
}

#[derive(Default)]
pub struct AgentsScreen {
    browser: Browser<Agent>,
    /// At a point of the change feed, after so many changes from here.
    listed: Slot<(i64, u64), Vec<Agent>>,
    changes: u64,
    /// To be selected once it is listed.
    wanted: Option<AgentId>,
    shows_card: bool,
}

impl AgentsScreen {
    fn selected(&self) -> Result<&Agent> {
        self.browser.selected().ok_or_else(|| Error::refused("no agent is selected"))
    }
}

impl Component for AgentsScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Agents.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let wanted = Some((cx.feed.sequence, self.changes));
        let has_come = self.listed.follow(wanted, &mut cx.tasks, |_, world| async move {
            let agents = world.registry.agents()?;
            every_page(None, |paging| async move { agents.list_agents(&paging).await }).await
        });
        let key = cx.keys.key_for(Group::Agents, Command::Upload);
        let if_empty = format!(
            "No A2A agents yet. These are services that other agents call, not the coding agents \
             that skills are installed for. Press {key} to add one from its Agent Card."
        );
        match self.listed.result() {
            Some(Ok(agents)) if has_come => self.browser.show(agents.clone(), if_empty),
            Some(Err(error)) if has_come => self.browser.fail(error.clone()),
            _ => {}
        }
        if !self.listed.is_pending()
            && let Some(id) = self.wanted.take()
        {
            self.browser.filter("");
            self.browser.select(&id);
        }
        self.browser.place(body, LIST_WIDTH, 0);
        self.browser.describe(|it, sheet| {
            match self.shows_card {
                true => agent::card(sheet, it),
                false => agent::agent(sheet, it, &cx.about.scope),
            }
            it.id.to_string()
        });
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let position = Span::styled(self.browser.position(), theme::QUIET);
        let titles = [frame::title("A2A agents").into(), position.into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |agent, width| {
            let skills = Span::styled(count(agent.profile.skills.len(), "skill"), theme::QUIET);
            spread(agent.id.as_str(), skills, width).into()
        });
        self.browser.draw_text(buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        let writable = || cx.about.service.require(Feature::Agents).and(cx.require_writable());
        match command {
            Command::Upload => writable(),
            Command::Delete => writable().and(self.selected().map(drop)),
            Command::Raw | Command::Copy => self.selected().map(drop),
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        match (command, self.selected()) {
            (Command::Upload, _) => ask_for_card(cx),
            (Command::Delete, Ok(agent)) => ask_to_remove(agent.id.clone(), cx),
            (Command::Copy, Ok(agent)) => cx.copy(agent.urn(&cx.about.scope)),
            (Command::Raw, _) => {
                self.shows_card = !self.shows_card;
                self.browser.describe_again();
            }
            _ => {}
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        if let Event::RevealAgent(id) = event {
            self.wanted = Some(id.clone());
        }
        if matches!(event, Event::RevealAgent(_) | Event::Refresh) {
            self.changes += 1;
        }
    }

    fn is_loading(&self) -> bool {
        self.listed.is_pending()
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }
}

fn changed(operation: AgentOperation, cx: &mut Context) {
    cx.say(agent::result(&operation));
    cx.broadcast(Event::RevealAgent(operation.agent.id));
}

fn ask_for_card(cx: &mut Context) {
    let label = "Its Agent Card's file or URL:";
    cx.open(Question::prompt("Add an A2A agent", label, Field::line(""), |question, cx| {
        let (text, question) = (question.typed(), question.clone());
        let source = match text.contains("://") {
            true => text.trim().to_owned(),
            false => typed_path(&text).to_string_lossy().into_owned(),
        };
        cx.start(
            "Adding",
            |world, progress| async move {
                progress.begin_changes(&*world.registry).await?;
                add_agent(&*world.registry, &source, None).await
            },
            |added, cx| match added {
                Ok((operation, _)) => changed(operation, cx),
                Err(error) => {
                    cx.open(question);
                    cx.show_errors("Not added", vec![error]);
                }
            },
        );
    }));
}

fn ask_to_remove(id: AgentId, cx: &mut Context) {
    let text = format!("Remove the agent {id}? Its inline skills go with it.");
    let remove = move |_: &Question, cx: &mut Context| {
        let id = id.clone();
        cx.start(
            "Removing",
            |world, progress| async move {
                progress.begin_changes(&*world.registry).await?;
                world.registry.agents()?.change_agent(&id, None, None).await
            },
            |removed, cx| match removed {
                Ok(operation) => changed(operation, cx),
                Err(error) => cx.show_errors("Not removed", vec![error]),
            },
        );
    };
    cx.open(Question::new("Remove", text, remove).dangerous());
}
