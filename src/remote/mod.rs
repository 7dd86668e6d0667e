//! The `Registry` over HTTP: on a skillreg server, and on each of Google's two services.

mod discovery;
mod google;
mod server;
mod transport;

use std::sync::Arc;

use google::{agent_registry, skill_registry};
pub use transport::{Credentials, Endpoint, fetch};

use crate::model::Result;
use crate::registry::{About, Service, SharedRegistry};

/// Nothing is sent until the first call, so this works while the other end is down.
pub fn open(about: About, endpoint: Endpoint) -> Result<SharedRegistry> {
    let http = transport::Http::new(&about, endpoint)?;
    Ok(match about.service {
        Service::AgentRegistry => Arc::new(agent_registry::AgentRegistry { about, http }),
        Service::SkillRegistry => Arc::new(skill_registry::SkillRegistry::new(about, http)),
        Service::Server | Service::Embedded => Arc::new(server::Server { about, http }),
    })
}
