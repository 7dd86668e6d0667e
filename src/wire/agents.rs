//! Agent Registry's services and agents, and the messages of search.

use jiff::Timestamp;
use serde_json::Value;

use super::agent_registry::{Skill, unwritable};
use super::operation::{Metadata, Operation, empty, type_url, typed};
use super::status::Status;
use super::{Int64, Word, last_segment, message, required, unless_default};
use crate::model::{self, AgentOperation, ChangeKind, Error, InlineSkill, Profile, Result, Scope};
use crate::package::check_card;
use crate::registry::{AgentEdit, Paging, Query, Ranking};
use crate::text::camel_case;

const BINDINGS: [&str; 3] = ["JSONRPC", "GRPC", "HTTP_JSON"];
const CARD: &str = "A2A_AGENT_CARD";

message! {
    Search {
        search_string: String,
        search_type: Word,
        filter: String,
        order_by: String,
        page_size: Int64,
        page_token: String,
    }
}

impl Search {
    pub fn of(query: &Query, paging: &Paging) -> Self {
        Self {
            search_string: Some(query.text.clone()),
            search_type: Some(if query.keyword { "KEYWORD" } else { "SEMANTIC" }.into()),
            page_size: Some(Int64(paging.size.min(100) as i64)),
            page_token: paging.token.clone(),
            ..Self::default()
        }
    }
}

message! {
    FoundSkills {
        skills: Vec<Skill>,
        next_page_token: String,
        // Our additions.
        ranking: super::Open<Ranking>,
        ranking_error: Status,
        not_embedded: usize,
        fits_poorly: bool,
    }
}

message!(Retrieved { skill_name: String, description: String });

message! {
    Service {
        name: String,
        display_name: String,
        description: String,
        interfaces: Vec<Interface>,
        agent_spec: Spec,
        mcp_server_spec: Value,
        endpoint_spec: Value,
        registry_resource: String,
        create_time: Timestamp,
        update_time: Timestamp,
    }
}

message!(Spec { r#type: Word, content: Value });
message!(Interface { url: String, protocol_binding: Word });
message!(Protocol { r#type: Word, protocol_version: String, interfaces: Vec<Interface> });

message! {
    Agent {
        name: String,
        agent_id: String,
        uid: String,
        location: String,
        display_name: String,
        description: String,
        version: String,
        protocols: Vec<Protocol>,
        skills: Vec<InlineSkill>,
        card: Spec,
        create_time: Timestamp,
        update_time: Timestamp,
    }
}

impl Interface {
    fn of(interface: &model::Interface) -> Self {
        let binding = interface.binding.replace('+', "_");
        Self {
            url: Some(interface.url.clone()),
            protocol_binding: BINDINGS.contains(&&*binding).then_some(Word(binding)),
        }
    }

    fn read(self, protocol_version: &str) -> Result<model::Interface> {
        let binding = self
            .protocol_binding
            .unwrap_or_default()
            .among("", &BINDINGS)
            .map_err(|it| it.in_field("interfaces.protocolBinding"))?;
        let (url, binding) =
            (required(self.url, "interfaces.url")?, binding.unwrap_or_default().replace('_', "+"));
        Ok(model::Interface { url, binding, protocol_version: protocol_version.to_owned() })
    }
}

impl Spec {
    fn of(profile: &Profile) -> Self {
        Self {
            r#type: Some(if profile.card.is_some() { CARD } else { "NO_SPEC" }.into()),
            content: profile.card.clone(),
        }
    }
}

impl Service {
    pub fn of(agent: &model::Agent, scope: &Scope) -> Self {
        let edit = AgentEdit {
            profile: Some(agent.profile.clone()),
            display_name: agent.display_name.clone(),
            description: agent.description.clone(),
            must_exist: None,
        };
        Self {
            name: Some(scope.resource("services", &agent.id)),
            registry_resource: Some(scope.resource("agents", &agent.id)),
            create_time: Some(agent.create_time),
            update_time: Some(agent.update_time),
            ..Self::asking(&edit)
        }
    }

    pub fn asking(edit: &AgentEdit) -> Self {
        let without_card = edit.profile.as_ref().filter(|profile| profile.card.is_none());
        Self {
            display_name: edit.display_name.clone(),
            description: edit.description.clone(),
            interfaces: without_card
                .map(|profile| profile.interfaces.iter().map(Interface::of).collect()),
            agent_spec: edit.profile.as_ref().map(Spec::of),
            ..Self::default()
        }
    }

    pub fn present(&self) -> Vec<String> {
        super::those_present(&[
            ("displayName", self.display_name.is_some()),
            ("description", self.description.is_some()),
            ("interfaces", self.interfaces.is_some()),
            (
                "agentSpec.content",
                self.agent_spec.as_ref().is_some_and(|spec| spec.content.is_some()),
            ),
        ])
    }

    /// What this body asks for. With no mask, that is every field in it.
    pub fn edit(self, mask: Vec<String>, must_exist: bool) -> Result<AgentEdit> {
        if self.mcp_server_spec.is_some() || self.endpoint_spec.is_some() {
            return Err(Error::unimplemented(
                "this registry holds agents, and no MCP servers or endpoints",
            ));
        }
        let mut edit = AgentEdit { must_exist: Some(must_exist), ..AgentEdit::default() };
        let mut has_profile = !must_exist;
        for path in if mask.is_empty() || mask == ["*"] { self.present() } else { mask } {
            match &*camel_case(&path) {
                "displayName" => {
                    edit.display_name = Some(self.display_name.clone().unwrap_or_default())
                }
                "description" => {
                    edit.description = Some(self.description.clone().unwrap_or_default())
                }
                "interfaces" | "agentSpec" | "agentSpec.content" | "agentSpec.type" => {
                    has_profile = true
                }
                _ => return Err(unwritable(&path)),
            }
        }
        Ok(AgentEdit { profile: has_profile.then(|| self.profile()).transpose()?, ..edit })
    }

    fn profile(self) -> Result<Profile> {
        let spec = self.agent_spec.unwrap_or_default();
        let interfaces = self.interfaces.unwrap_or_default();
        let kind = spec
            .r#type
            .unwrap_or_default()
            .among("", &["NO_SPEC", CARD])
            .map_err(|it| it.in_field("agentSpec.type"))?;
        match (
            kind,
            spec.content.filter(|it| it.as_object().is_none_or(|it| !it.is_empty())),
            interfaces.len(),
        ) {
            (None | Some(CARD), Some(card), 0) => check_card(card.to_string().as_bytes())
                .into_profile()
                .map_err(|it| it.in_field("agentSpec.content")),
            (None | Some("NO_SPEC"), None, 1..=20) => Ok(Profile {
                interfaces: interfaces.into_iter().map(|it| it.read("")).collect::<Result<_>>()?,
                ..Profile::default()
            }),
            _ => Err(Error::invalid(
                "give A2A_AGENT_CARD with content, or NO_SPEC with 1 to 20 interfaces",
            )
            .in_field("agentSpec")),
        }
    }
}

impl Agent {
    pub fn of(agent: &model::Agent, scope: &Scope) -> Self {
        let profile = &agent.profile;
        let protocol = |interfaces: &[model::Interface]| Protocol {
            r#type: Some(if profile.card.is_some() { "A2A_AGENT" } else { "CUSTOM" }.into()),
            protocol_version: unless_default(interfaces[0].protocol_version.clone()),
            interfaces: Some(interfaces.iter().map(Interface::of).collect()),
        };
        Self {
            name: Some(scope.resource("agents", &agent.id)),
            agent_id: Some(agent.urn(scope)),
            uid: Some(agent.uid.clone()),
            location: Some(scope.location.to_string()),
            display_name: unless_default(agent.name().to_owned()),
            description: unless_default(agent.summary().to_owned()),
            version: unless_default(profile.version.clone()),
            protocols: Some(
                profile
                    .interfaces
                    .chunk_by(|a, b| a.protocol_version == b.protocol_version)
                    .map(protocol)
                    .collect(),
            ),
            skills: unless_default(profile.skills.clone()),
            card: profile.card.as_ref().map(|_| Spec::of(profile)),
            create_time: Some(agent.create_time),
            update_time: Some(agent.update_time),
        }
    }

    pub fn read(self) -> Result<model::Agent> {
        // Google's own name for an agent is opaque, and its URN ends with the service's ID.
        let service =
            self.agent_id.as_deref().and_then(|urn| urn.rsplit_once(":services:")?.1.parse().ok());
        let id = service
            .map_or_else(|| last_segment(self.name.as_deref().unwrap_or_default()).parse(), Ok)?;
        let card = self.card.and_then(|card| card.content);
        let interfaces = self.protocols.into_iter().flatten().flat_map(
            |Protocol { protocol_version, interfaces, .. }| {
                interfaces.into_iter().flatten().filter_map(move |it| {
                    it.read(protocol_version.as_deref().unwrap_or_default()).ok()
                })
            },
        );
        let profile = card
            .as_ref()
            .and_then(|card| check_card(card.to_string().as_bytes()).profile)
            .unwrap_or_else(|| Profile {
                version: self.version.unwrap_or_default(),
                interfaces: interfaces.collect(),
                skills: self.skills.unwrap_or_default(),
                card,
                ..Profile::default()
            });
        Ok(model::Agent {
            id,
            uid: self.uid.unwrap_or_default(),
            display_name: self.display_name.filter(|text| *text != profile.name),
            description: self.description.filter(|text| *text != profile.description),
            profile,
            create_time: self.create_time.unwrap_or_default(),
            update_time: self.update_time.unwrap_or_default(),
        })
    }
}

pub fn operation_of(
    AgentOperation { id, effect, agent, time }: &AgentOperation,
    scope: &Scope,
    version: &str,
) -> Operation {
    let package = format!("google.cloud.agentregistry.{version}");
    let service = || typed(&format!("{package}.Service"), Service::of(agent, scope));
    let (verb, response) = match effect {
        ChangeKind::Created => ("create", service()),
        ChangeKind::Deleted => ("delete", empty()),
        _ => ("update", service()),
    };
    let metadata = Metadata {
        kind: Some(type_url(&format!("{package}.OperationMetadata"))),
        create_time: Some(*time),
        end_time: Some(*time),
        target: Some(scope.resource("services", &agent.id)),
        verb: Some(verb.to_owned()),
        api_version: Some(version.to_owned()),
        ..Metadata::default()
    };
    Operation {
        name: Some(scope.resource("operations", id)),
        metadata: Some(metadata),
        done: Some(true),
        response: Some(response),
        error: None,
    }
}
