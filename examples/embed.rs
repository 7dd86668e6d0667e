// Publishes a skill into a temporary registry, and finds it again:
// cargo run --example embed -- assets/skills/skill-authoring "write a good skill"

use skillreg::engine::{Caller, Database, Engine, Options};
use skillreg::model::SkillId;
use skillreg::package::Validator;
use skillreg::registry::{About, Change, Paging, Query, Registry, Request, Upload};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, task] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a skill's folder and a task".into());
    };
    let data = tempfile::tempdir()?;
    let engine = Engine::open(&Database::Folder(data.path().into()), Options::default()).await?;
    let registry = engine.session(About::default(), Caller::operator("example"));

    let package = Validator::default().path(folder.as_ref()).into_package()?;
    let id = SkillId::private(&package.front_matter().name)?;
    let upload = Upload { archive: package.archive()?, serve: true, ..Upload::default() };
    registry.apply(Request::new(id, Change::Upload(upload))).await?;

    for skill in registry.search(&Query::intent(task), &Paging::first(3)).await?.page.items {
        println!("{}: {}", skill.id, skill.description.text);
    }
    Ok(())
}
