//! The header, the status line and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::Panes;
use super::widgets::draw_lines;
use crate::model::Scope;
use crate::present::{fit, fit_middle, spread, theme};
use crate::tui::app::{App, Job, Pane};
use crate::tui::keys::{Binding, Command, Context};
use crate::tui::views::View;

const SPINNER: [char; 4] = ['|', '/', '-', '\\'];

pub fn draw(app: &App, panes: &Panes, buffer: &mut Buffer) {
    let [header_area, footer_area] =
        [panes.header, panes.footer].map(|area| area.inner(Margin::new(1, 0)));
    draw_lines([header(app, header_area.width.into())], header_area, buffer);

    if let Some(status) = status(app) {
        let status = fit(status, panes.body.width.saturating_sub(6).into());
        let area = Rect::new(2, panes.body.bottom() - 1, status.width() as u16 + 2, 1);
        Clear.render(area, buffer);
        draw_lines([status], area.inner(Margin::new(1, 0)), buffer);
    }

    let mut rest = footer_area;
    if let Some(field) = app.search.as_ref().filter(|_| app.dialogs.is_empty()) {
        let label = Span::styled(
            if app.focus == Pane::Preview { "Find: " } else { "Filter: " },
            theme::HEADING,
        );
        let (indent, width) = (label.width() as u16, footer_area.width / 2);
        draw_lines([label.into()], footer_area, buffer);
        field.draw(Rect { x: rest.x + indent, width: width - indent - 1, ..rest }, buffer);
        rest = Rect { x: rest.x + width, width: rest.width - width, ..rest };
    }
    draw_lines([footer(app, rest.width.into())], rest, buffer);
}

fn header(app: &App, width: usize) -> Line<'static> {
    let about = &app.about;
    let place = |with_scope: bool| {
        let mut place = fit_middle(about.label.as_str(), width / 3);
        place.spans.insert(0, Span::styled("skillreg  ", theme::HEADING));
        place.extend(with_scope.then(|| Span::styled(format!(" · {}", about.scope), theme::QUIET)));
        place.extend(
            app.require_writable().err().map(|_| Span::styled("  read-only", theme::CAUTION)),
        );
        place
    };
    // These give way in turn: the breadcrumb, the usual scope, the other views' names, the place.
    let (mut place, right) = [place(true), place(about.scope != Scope::default())]
        .into_iter()
        .map(|place| (place, tabs(app, true)))
        .find(|(place, tabs)| place.width() + tabs.width() < width)
        .unwrap_or_else(|| (place(true), tabs(app, false)));
    let room = width.saturating_sub(place.width() + right.width() + 6);
    place.extend(breadcrumb(app, room).map(|crumbs| Span::raw(format!("   {crumbs}"))));
    spread(place, right, width)
}

fn tabs(app: &App, named: bool) -> Line<'static> {
    let views = [View::Registry, View::Workspace, View::Agents, View::Activity].into_iter();
    let tab = |view| {
        let key = app.keys.key_for(Context::Views, Command::Show(view));
        let text =
            if named || view == app.view { format!("{key} {view:?}") } else { key.to_owned() };
        [
            Span::raw(" "),
            Span::styled(
                text,
                if view == app.view { theme::HEADING.underlined() } else { theme::QUIET },
            ),
        ]
    };
    views.flat_map(tab).skip(1).collect()
}

fn breadcrumb(app: &App, room: usize) -> Option<String> {
    let skill = app.catalogue.selected().filter(|_| app.view == View::Registry)?;
    let revision =
        app.selected_revision().filter(|_| matches!(app.focus, Pane::Revisions | Pane::Preview));
    let crumbs = [skill.publisher.as_str(), skill.short_id()]
        .into_iter()
        .chain(revision.map(|it| it.id.as_str()));
    Some(crumbs.collect::<Vec<_>>().join(" › ")).filter(|crumbs| crumbs.chars().count() <= room)
}

fn status(app: &App) -> Option<Span<'static>> {
    let spinner = SPINNER[app.spins % SPINNER.len()];
    let is_new_here = app.view == View::Registry
        && app.catalogue.total() > 0
        && !app.catalogue.has_private_skills()
        && app.require_writable().is_ok();
    Some(match (&app.job, &app.trouble, &app.news) {
        (Some(Job { doing, total: 1, .. }), ..) => {
            Span::styled(format!("{spinner} {doing}…"), theme::HEADING)
        }
        (Some(Job { doing, done, total }), ..) => {
            Span::styled(format!("{spinner} {doing} {done} of {total}…"), theme::HEADING)
        }
        _ if app.shows_spinner() => Span::styled(format!("{spinner} Validating…"), theme::HEADING),
        (_, Some(trouble), _) => Span::styled(format!("Retrying: {trouble}"), theme::BAD.bold()),
        (.., Some(news)) => Span::styled(news.clone(), theme::GOOD.bold()),
        _ if is_new_here && app.dialogs.is_empty() && app.search.is_none() => {
            let upload = app.keys.key_for(Context::Registry, Command::Upload);
            Span::styled(
                format!("No skills of your own yet. Press {upload} to upload a folder or a ZIP."),
                theme::STRONG,
            )
        }
        _ => return None,
    })
}

/// The keys that apply now, as many as fit. The way to help is never the one left out.
fn footer(app: &App, width: usize) -> Line<'static> {
    let applies = |binding: &&Binding| match app.dialogs.last() {
        Some(dialog) => dialog.offers(binding.command),
        None => app.check(binding.command).is_ok(),
    };
    let entry = |binding: &Binding| {
        let label = match binding.command {
            Command::Search if app.focus == Pane::Preview && app.dialogs.is_empty() => "find",
            Command::Next if app.view == View::Search && app.finder.keyword => "by intent",
            _ => binding.label,
        };
        Line::from(vec![
            Span::styled(binding.first_key().to_owned(), theme::HEADING),
            format!(" {label}  ").into(),
        ])
    };
    let mut contexts = app.contexts();
    // Activating is the next step for a disabled skill, so it leads.
    contexts.sort_by_key(|context| *context != Context::Lifecycle);
    let labelled = contexts
        .into_iter()
        .flat_map(|it| app.keys.bindings(it))
        .filter(|binding| !binding.label.is_empty() && !binding.keys.is_empty());
    let (last, mut others): (Vec<_>, Vec<_>) = labelled.filter(applies).partition(|binding| {
        matches!(binding.command, Command::Palette | Command::Help | Command::Quit)
    });
    // Searching belongs beside filtering, though it comes from a later context.
    let place = |command| others.iter().position(|it: &&Binding| it.command == command);
    if let Some((filter, search)) = place(Command::Search).zip(place(Command::Show(View::Search))) {
        others[filter + 1..=search].rotate_right(1);
    }
    let last: Line = last.into_iter().flat_map(entry).collect();
    let mut line = Line::default();
    for entry in others.into_iter().map(entry) {
        if line.width() + entry.width() + last.width() > width + 2 {
            break;
        }
        line.extend(entry);
    }
    line.extend(last);
    line
}
