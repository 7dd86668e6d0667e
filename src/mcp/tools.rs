//! The tools, for hosts that lack the skills extension and for finding a skill by intent.

use rmcp::model::{
    CallToolResult, ContentBlock, JsonObject, ResourceContents, Tool, ToolAnnotations,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::resources::Opened;
use crate::model::{Error, Result, Skill, SkillRef};
use crate::package::SKILL_MD;
use crate::registry::{Paging, Purpose, Query, Registry};
use crate::text::{size, some_of};
use crate::workflow::find;

const USUAL_RESULTS: usize = 5;
const MOST_RESULTS: usize = 50;
const FILES_NAMED: usize = 200;

pub fn all() -> Vec<Tool> {
    let tool = |name, description, properties: Value, required: &[&str]| {
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        Tool::new(name, description, rmcp::model::object(schema))
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    };
    let text = |description| json!({ "type": "string", "description": description });
    let skill = text("A skill's ID from search_skills, with @REVISION for an exact revision");
    let limit = json!({ "type": "integer", "minimum": 1, "maximum": MOST_RESULTS, "default": USUAL_RESULTS });
    vec![
        tool(
            "search_skills",
            "Finds the skills that fit a task, best first.",
            json!({ "query": text("The task, in plain words"), "limit": limit }),
            &["query"],
        ),
        tool(
            "load_skill",
            "Gives a skill's instructions, and lists its other files.",
            json!({ "skill": skill }),
            &["skill"],
        ),
        tool(
            "read_skill_file",
            "Gives one file of a skill, such as a reference that its instructions name.",
            json!({ "skill": skill, "path": text("From the skill's root, as load_skill lists it") }),
            &["skill", "path"],
        ),
    ]
}

#[derive(Deserialize)]
struct Search {
    query: String,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Load {
    skill: String,
}

#[derive(Deserialize)]
struct Read {
    skill: String,
    path: String,
}

fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|cause| Error::invalid(cause.to_string()))
}

/// Absent if there is no such tool.
pub async fn call(
    registry: &dyn Registry,
    name: &str,
    arguments: JsonObject,
) -> Option<Result<CallToolResult>> {
    Some(match name {
        "search_skills" => async { search(registry, read(arguments)?).await }.await,
        "load_skill" => {
            async { on_skill(registry, &read::<Load>(arguments)?.skill, load).await }.await
        }
        "read_skill_file" => {
            async {
                let Read { skill, path } = read(arguments)?;
                on_skill(registry, &skill, move |it| {
                    Ok(vec![block(it.file(path.trim_start_matches("./"))?)])
                })
                .await
            }
            .await
        }
        _ => return None,
    })
}

async fn search(
    registry: &dyn Registry,
    Search { query, limit }: Search,
) -> Result<CallToolResult> {
    let paging = Paging::first(limit.unwrap_or(USUAL_RESULTS).clamp(1, MOST_RESULTS));
    let found = registry.search(&Query::intent(&query), &paging).await?;
    let describe = |skill: &Skill| {
        let mut fields = json!({
            "id": skill.id,
            "revision": skill.default_revision,
            "description": skill.description.text,
        });
        skill
            .deprecation_notice()
            .into_iter()
            .for_each(|notice| fields["deprecation"] = notice.into());
        fields
    };
    let mut answer = json!({ "skills": found.page.items.iter().map(describe).collect::<Value>() });
    if let Some(caution) = found.caution() {
        answer["note"] = caution.into();
    }
    Ok(CallToolResult::structured(answer))
}

async fn on_skill(
    registry: &dyn Registry,
    skill: &str,
    work: impl FnOnce(&Opened) -> Result<Vec<ContentBlock>> + Send + 'static,
) -> Result<CallToolResult> {
    let reference: SkillRef = skill.parse()?;
    let missing = || Error::no_skill(&reference).with_hint("search_skills gives the IDs");
    let id = find(registry, &reference).await?.ok_or_else(missing)?.id;
    let blocks =
        Opened::with(registry, &id, reference.revision.as_ref(), Purpose::Serve, move |opened| {
            let notice = opened
                .download
                .skill
                .deprecation_notice()
                .map(|it| ContentBlock::text(format!("Tell the user: {it}")));
            Ok(work(&opened)?.into_iter().chain(notice).collect())
        });
    blocks.await.map(CallToolResult::success)
}

fn block(file: ResourceContents) -> ContentBlock {
    match file {
        ResourceContents::TextResourceContents { text, .. } => ContentBlock::text(text),
        binary => ContentBlock::resource(binary),
    }
}

fn load(opened: &Opened) -> Result<Vec<ContentBlock>> {
    let others = opened.contents.files.iter().filter(|file| file.path != SKILL_MD);
    let others: Vec<String> =
        others.map(|file| format!("{} ({})", file.path, size(file.size))).collect();
    let pin = format!("{}@{}", opened.download.skill.id, opened.download.revision.id);
    let about = match others.is_empty() {
        true => format!("That is {pin}. It has no other files."),
        false => format!(
            "That is {pin}. With that ID, read_skill_file gives its other files: {}",
            some_of(&others, FILES_NAMED)
        ),
    };
    Ok(vec![block(opened.file(SKILL_MD)?), ContentBlock::text(about)])
}
