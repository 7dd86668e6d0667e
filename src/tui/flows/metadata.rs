//! Editing the display name, description and labels of one skill, or the labels and sets of several.

use std::cell::Cell;
use std::rc::Rc;

use super::changes::apply;
use super::lifecycle::Targets;
use crate::model::{Edit, Label, Labels, Result, SetName, Skill, SkillId, State, Summary};
use crate::present::change;
use crate::registry::{Change, Feature, Request};
use crate::text::{count, some_of};
use crate::tui::context::Context;
use crate::tui::dialogs::{Entry, Form};
use crate::workflow::sets::sets_in;

const FOLLOWS: &str = "empty follows the front matter";
const LABELS: &str = "one KEY=VALUE on each line";

pub fn edit_one(skill: Skill, cx: &mut Context) {
    let labels: String =
        skill.labels.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    let mut entries = vec![
        Entry::text("Display name", FOLLOWS, 1, &skill.display_name.text),
        Entry::text("Description", FOLLOWS, 6, &skill.description.text),
        Entry::list("Labels", LABELS, &labels),
    ];
    let successor = skill.replaced_by.as_ref().map_or("", |id| id.bare()).to_owned();
    let can_be_replaced =
        skill.state == State::Deprecated && cx.about.service.has(Feature::Reasons);
    if can_be_replaced {
        entries.push(Entry::text(
            "Replaced by",
            "the skill that consumers should use instead",
            1,
            &successor,
        ));
    }
    let title = format!("Edit {}", change::name(&skill.summary()));
    let saver = Saver::new(vec![skill.summary()], Vec::new());
    cx.open(Form::new(title, entries, move |form, cx| {
        let [name, description, labels] = form.values();
        // Only what was changed is sent, so an untouched caption goes on following the front matter.
        let mut edit = Edit {
            display_name: Some(name).filter(|it| *it != skill.display_name.text),
            description: Some(description).filter(|it| *it != skill.description.text),
            ..label_edit(&labels, &skill.labels)?
        };
        if can_be_replaced
            && let [.., typed] = form.values::<4>()
            && typed.trim() != successor
        {
            let named = (!typed.trim().is_empty()).then(|| cx.catalogue.find(typed.trim()));
            edit.replaced_by = Some(named.transpose()?);
        }
        saver.save(edit, form, cx);
        Ok(())
    }));
}

pub fn edit_many(targets: Targets, cx: &mut Context) {
    let title = format!("Edit {}", count(targets.skills.len(), "marked skill"));
    let names = change::names(&targets.skills);
    let marked = targets.all_ids();
    let saver = Saver::new(targets.skills, marked);
    let form = Form::new(title, vec![Entry::list("Labels to set", LABELS, "")], move |form, cx| {
        let [labels] = form.values();
        saver.save(label_edit(&labels, &Labels::new())?, form, cx);
        Ok(())
    });
    cx.open(form.with_introduction(names));
}

pub fn join_or_leave_set(targets: Targets, cx: &mut Context) {
    let title = format!("A set for {}", change::subject(&targets.skills));
    let known: Vec<SetName> = sets_in(cx.catalogue.skills()).into_keys().collect();
    let known: Vec<&str> = known.iter().map(SetName::as_str).collect();
    let mut introduction = change::names(&targets.skills);
    if !known.is_empty() {
        introduction += &format!("\nThe sets so far: {}", some_of(&known, 30));
    }
    let marked = targets.all_ids();
    let saver = Saver::new(targets.skills, marked);
    let entries = vec![
        Entry::text("Set", "a new name makes a set", 1, ""),
        Entry::one_of("To", vec!["join", "leave"]),
    ];
    let form = Form::new(title, entries, move |form, cx| {
        let [name, way] = form.values();
        let set: SetName = name.trim().parse()?;
        saver.save(if way == "join" { set.joining() } else { set.leaving() }, form, cx);
        Ok(())
    });
    cx.open(form.with_introduction(introduction));
}

/// The edit that leads from `before` to the labels in `text`.
fn label_edit(text: &str, before: &Labels) -> Result<Edit> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let labels = lines.map(|line| line.parse().map(|Label(key, value)| (key, value)));
    let mut set_labels = labels.collect::<Result<Labels>>()?;
    let remove_labels =
        before.keys().filter(|key| !set_labels.contains_key(key)).cloned().collect();
    set_labels.retain(|key, value| before.get(key) != Some(value));
    Ok(Edit { set_labels, remove_labels, ..Edit::default() })
}

struct Saver {
    skills: Vec<Summary>,
    marked: Vec<SkillId>,
    /// A refusal has told the user what changed, so the next try is against the skill as it is.
    was_refused: Rc<Cell<bool>>,
}

impl Saver {
    fn new(skills: Vec<Summary>, marked: Vec<SkillId>) -> Self {
        Self { skills, marked, was_refused: Rc::default() }
    }

    /// After a failure the form comes back, with all that was typed.
    fn save(&self, edit: Edit, form: &Form, cx: &mut Context) {
        let request = |skill: &Summary| {
            let current = if self.was_refused.get() { cx.catalogue.get(&skill.id) } else { None };
            Request::as_seen(current.unwrap_or(skill), Change::Edit(edit.clone()))
        };
        let requests = self.skills.iter().map(request).collect();
        let (form, was_refused) = (form.clone(), self.was_refused.clone());
        apply(requests, self.marked.clone(), cx, move |errors, cx| {
            was_refused.set(was_refused.get() || errors.iter().any(|it| it.is_refusal()));
            cx.open(form);
        });
    }
}
