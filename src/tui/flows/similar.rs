//! The skills that are like one, to go to.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::model::{RevisionId, SkillId};
use crate::present::{search, theme};
use crate::registry::Neighbour;
use crate::text::one_line;
use crate::tui::context::Context;
use crate::tui::dialogs::{Choice, Menu, wait_for};
use crate::tui::events::{Event, Landing};
use crate::tui::tasks::World;
use crate::workflow::{drafts, inspect};

pub fn list(skill: SkillId, revision: RevisionId, cx: &mut Context) {
    let name = skill.bare().to_owned();
    let ask = |world: Arc<World>| async move {
        let contents = inspect(&*world.registry, &skill, &revision).await?;
        let draft = drafts::of_text(&contents.document.text, Some(skill));
        world.registry.discovery()?.similar(&draft).await
    };
    wait_for(cx, "Comparing", ask, move |found: Vec<Neighbour>, cx| {
        if found.is_empty() {
            return cx.say(format!("No other skill is much like {name}"));
        }
        let choices = found.iter().map(choice).collect();
        cx.open(Menu::new(format!("Like {name}"), choices, 0, move |at, cx| {
            cx.broadcast(Event::Reveal(found[at].id.clone(), Landing::Skill))
        }));
    });
}

fn choice(it: &Neighbour) -> Choice {
    let likeness = search::likeness(it);
    let spans = vec![
        Span::styled(format!("{:15}", likeness.content), likeness.style),
        it.id.bare().to_owned().into(),
        Span::styled(format!("  {}", one_line(&it.description)), theme::QUIET),
    ];
    Choice { text: crate::present::fit(Line::from(spans), 64), ..Choice::default() }
}
