//! The index's fields, and skills and agents as documents.

use std::sync::LazyLock;

use bytes::Bytes;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{TantivyDocument, Term};

use super::embedding_model;
use super::sketch::Sketch;
use crate::engine::store::facets;
use crate::model::origin::names_of_repository;
use crate::model::{Agent, Skill, Subject, names_of};
use crate::package::{Contents, split_front_matter};
use crate::registry::Draft;
use crate::text::{clip, stems, words};

/// The model is given about this much, which is more than the tokens that it reads.
const EMBEDDED_CHARACTERS: usize = 1200;
/// The prose at the start of a body is looked for in this much of it.
const OPENING_BYTES: usize = 4 << 10;

pub struct Fields {
    pub schema: Schema,
    pub id: Field,
    /// Whole values, for filters and exact matches.
    pub tags: Field,
    /// Stems, for search by intent.
    pub name: Field,
    pub description: Field,
    pub everything: Field,
    /// Words, each after the name of the keyword field that it is from.
    pub keywords: Field,
    pub times: [Field; 2],
    /// What the model is given, and its hash.
    pub embedding_text: Field,
    pub text_hash: Field,
    /// Its bands, in order.
    pub sketch: Field,
}

pub const TEXT_HASH: &str = "text_hash";
pub const SKETCH: &str = "sketch";

pub static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let mut schema = Schema::builder();
    let split = |option| {
        let indexing =
            TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(option);
        TextOptions::default().set_indexing_options(indexing)
    };
    Fields {
        id: schema.add_text_field("id", STORED),
        tags: schema.add_text_field("tags", STRING),
        name: schema.add_text_field("name", split(IndexRecordOption::WithFreqs)),
        description: schema
            .add_text_field("description", split(IndexRecordOption::WithFreqs).set_stored()),
        everything: schema
            .add_text_field("everything", split(IndexRecordOption::WithFreqsAndPositions)),
        keywords: schema
            .add_text_field("keywords", split(IndexRecordOption::WithFreqsAndPositions)),
        times: ["created", "updated"].map(|name| schema.add_i64_field(name, FAST)),
        embedding_text: schema.add_text_field("embedding_text", STORED),
        text_hash: schema.add_u64_field(TEXT_HASH, FAST),
        sketch: schema.add_u64_field(SKETCH, FAST),
        schema: schema.build(),
    }
});

fn tag_text(name: &str, value: &str) -> String {
    // A term has a limited length, and a value may not.
    match value.len() {
        ..200 => format!("{name}\0{value}"),
        _ => format!("{name}\0{}", crate::model::Digest::of(value.as_bytes())),
    }
}

pub fn tag(name: &str, value: &str) -> Term {
    Term::from_field_text(FIELDS.tags, &tag_text(name, value))
}

/// The tag that one document alone has.
pub fn identity(scope: &str, subject: &Subject) -> Term {
    tag("self", &format!("{scope} {subject}"))
}

/// The tag of whatever has this name, however it is spaced or capitalised.
pub fn named(name: &str) -> Term {
    tag("named", &words(name).join("-"))
}

/// The words of `text` as the index has them for a keyword field.
pub fn keyword_terms(field: &str, text: &str) -> Vec<String> {
    let field = clip(field, 100).replace(char::is_whitespace, "_");
    words(text).iter().map(|word| format!("{field}:{word}")).collect()
}

pub enum Indexed {
    /// With the archive of its default revision.
    Skill(Box<Skill>, Option<Bytes>),
    Agent(Box<Agent>),
}

/// A skill's name, its description, and the first sentences of its body, without code or markup.
fn embedding_text(name: &str, description: &str, body: &str) -> String {
    let mut text = format!("{}. {description} ", name.replace('-', " "));
    let mut is_code = false;
    for event in Parser::new(&body[..body.floor_char_boundary(OPENING_BYTES)]) {
        match event {
            _ if text.len() > EMBEDDED_CHARACTERS => break,
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(part) | Event::Code(part) if !is_code => text.push_str(&part),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ if !text.ends_with(' ') => text.push(' '),
            _ => {}
        }
    }
    text.trim_end().chars().take(EMBEDDED_CHARACTERS).collect()
}

struct Builder(TantivyDocument);

impl Builder {
    fn tag(&mut self, term: Term) {
        self.0.add_text(FIELDS.tags, term.value().as_str().unwrap_or_default());
    }

    fn keywords(&mut self, field: &str, text: &str) {
        self.0.add_text(FIELDS.keywords, keyword_terms(field, text).join(" "));
    }

    fn intent(&mut self, names: &[&str], description: &str, body: &str) {
        let mut distinct: Vec<String> = names.iter().map(|name| stems(name)).collect();
        distinct.dedup();
        let name = distinct.concat();
        let summary = stems(description);
        names.iter().for_each(|name| self.tag(named(name)));
        let text = summary.clone() + &stems(Draft::indexed(body));
        Sketch::of(&text).bands().into_iter().for_each(|it| self.0.add_u64(FIELDS.sketch, it));
        self.0.add_text(FIELDS.everything, name.clone() + &text);
        self.0.add_text(FIELDS.name, name);
        self.0.add_text(FIELDS.description, summary);
        let embedding_text = embedding_text(names[0], description, body);
        self.0.add_u64(FIELDS.text_hash, embedding_model::hash(&embedding_text));
        self.0.add_text(FIELDS.embedding_text, embedding_text);
    }

    fn skill(&mut self, scope: &str, skill: &Skill, archive: Option<Bytes>) {
        let publisher = skill.publisher();
        let front = skill.front_matter.as_ref();
        let urn = skill.urn(&scope.parse().unwrap_or_default());
        let fixed = [
            ("id", skill.id.as_str()),
            ("state", skill.state.as_str()),
            ("publisher", publisher.as_str()),
            ("urn", &urn.to_lowercase()),
        ];
        fixed.into_iter().for_each(|(name, value)| self.tag(tag(name, value)));
        names_of(&skill.updated_by).into_iter().for_each(|name| self.tag(tag("by", name)));
        names_of_repository(&skill.source).iter().for_each(|name| self.tag(tag("source", name)));
        for (name, count) in [
            ("scripts", skill.counts.scripts),
            ("warnings", skill.counts.warnings),
            ("waiting", skill.waiting),
        ] {
            if count > 0 {
                self.tag(tag("has", name));
            }
        }
        for (name, value) in facets(skill) {
            self.tag(tag(&name, &value));
            self.tag(tag("has", &name));
        }
        for (field, time) in FIELDS.times.into_iter().zip([skill.create_time, skill.update_time]) {
            self.0.add_i64(field, time.as_microsecond());
        }
        let text = archive.and_then(|archive| Contents::skill_md(archive).ok()).unwrap_or_default();
        let (source, body) = split_front_matter(&text).unwrap_or_default();

        let display_name = &*skill.display_name.text;
        let description = &*skill.description.text;
        let own = [
            ("skillId", &*urn),
            ("name", skill.id.as_str()),
            ("displayName", display_name),
            ("description", description),
            ("publisher", publisher.as_str()),
        ];
        own.into_iter().for_each(|(field, text)| self.keywords(field, text));
        if let Some(front) = front {
            self.keywords("frontmatter.name", front.name.as_str());
            self.keywords("frontmatter.description", &front.description);
            self.keywords("frontmatter.license", front.license.as_deref().unwrap_or_default());
            self.keywords(
                "frontmatter.compatibility",
                front.compatibility.as_deref().unwrap_or_default(),
            );
            self.keywords(
                "frontmatter.allowedTools",
                &crate::package::field_text(source, "allowed-tools"),
            );
            for (key, value) in &front.metadata {
                self.keywords(&format!("frontmatter.metadata.{key}"), value);
            }
        }

        let (name, authors) = front.map_or(("", ""), |it| (it.name.as_str(), &it.description));
        self.intent_of(skill, name, authors, body);
        self.tag(named(&urn));
    }

    /// `name` and `authors` are the name and the description in its SKILL.md.
    fn intent_of(&mut self, skill: &Skill, name: &str, authors: &str, body: &str) {
        // A description that someone has set adds to the author's, which is still there to be read.
        let description = &*skill.description.text;
        let authors = if authors == description { "" } else { authors };
        let names = [skill.id.short(&skill.publisher()), name, &skill.display_name.text];
        self.intent(&names, format!("{description} {authors}").trim(), body);
        self.tag(named(skill.id.as_str()));
    }

    fn agent(&mut self, scope: &str, agent: &Agent) {
        let urn = agent.urn(&scope.parse().unwrap_or_default());
        self.tag(tag("urn", &urn.to_lowercase()));
        let own = [
            ("agentId", &*urn),
            ("name", agent.id.as_str()),
            ("displayName", agent.name()),
            ("description", agent.summary()),
        ];
        own.into_iter().for_each(|(field, text)| self.keywords(field, text));
        let skills = &agent.profile.skills;
        for skill in skills {
            let single =
                [("id", &skill.id), ("name", &skill.name), ("description", &skill.description)];
            let listed = skill
                .tags
                .iter()
                .map(|it| ("tags", it))
                .chain(skill.examples.iter().map(|it| ("examples", it)));
            single
                .into_iter()
                .chain(listed)
                .for_each(|(field, text)| self.keywords(&format!("skills.{field}"), text));
        }
        let (names, body): (Vec<&str>, Vec<String>) =
            skills.iter().map(|it| (&*it.name, it.text())).unzip();
        self.intent(
            &[agent.name(), agent.id.as_str()],
            &format!("{} {}", agent.summary(), names.join(", ")),
            &body.join("\n"),
        );
    }
}

pub fn document(scope: &str, subject: &Subject, source: Indexed) -> TantivyDocument {
    let (mut builder, (kind, id)) = (Builder(TantivyDocument::new()), subject.parts());
    builder.0.add_text(FIELDS.id, id);
    builder.tag(identity(scope, subject));
    builder.tag(tag(kind, scope));
    match source {
        Indexed::Skill(skill, archive) => builder.skill(scope, &skill, archive),
        Indexed::Agent(agent) => builder.agent(scope, &agent),
    }
    builder.0
}

/// The tag that a draft has, and nothing else.
pub fn draft_tag() -> Term {
    tag("self", "draft")
}

/// `skill` is the one that it would be a revision of, whose ID and set captions it would have.
pub fn of_draft(
    Draft { name, description, body, .. }: &Draft,
    skill: Option<Skill>,
) -> TantivyDocument {
    let mut builder = Builder(TantivyDocument::new());
    builder.tag(draft_tag());
    match skill {
        Some(mut skill) => {
            skill.follow(name, description);
            builder.intent_of(&skill, name, description, body);
        }
        None => builder.intent(&[name], description.trim(), body),
    }
    builder.0
}
