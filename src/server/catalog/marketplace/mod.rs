//! `marketplace.git`: the served skills as plugins, in a read-only repository. Git itself speaks the protocol.

mod layout;
mod repositories;
mod repository;
mod routes;
mod stock;

pub use repositories::Marketplaces;
pub use routes::{caller, route};
