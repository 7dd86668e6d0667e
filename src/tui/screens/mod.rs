//! The screens. Each is a folder, and knows nothing of the others.

mod access;
mod activity;
mod agents;
mod registry;
mod review;
mod search;
mod sets;
mod sources;
mod workspace;

use super::context::Component;
use super::keys::View;

pub fn make(view: View) -> Box<dyn Component> {
    match view {
        View::Registry => Box::<registry::RegistryScreen>::default(),
        View::Workspace => Box::<workspace::WorkspaceScreen>::default(),
        View::Agents => Box::<agents::AgentsScreen>::default(),
        View::Activity => Box::<activity::ActivityScreen>::default(),
        View::Access => Box::<access::AccessScreen>::default(),
        View::Review => Box::<review::ReviewScreen>::default(),
        View::Sources => Box::<sources::SourcesScreen>::default(),
        View::Sets => Box::<sets::SetsScreen>::default(),
        View::Search => Box::<search::SearchScreen>::default(),
    }
}
