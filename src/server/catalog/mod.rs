//! What agents and other people's installers read: MCP, the well-known index and the marketplace.

mod kept;
mod marketplace;
mod routes;
mod well_known;

pub use marketplace::Marketplaces;
pub use routes::route;
pub use well_known::Indexes;
