//! What has been made for a view of the registry, kept within a number of bytes.

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

pub trait Weighed: Clone {
    fn bytes(&self) -> u64;
}

#[derive(Clone)]
pub struct Scales;

impl<T: Weighed> Weighter<String, T> for Scales {
    fn weight(&self, name: &String, value: &T) -> u64 {
        name.len() as u64 + value.bytes()
    }
}

pub type Kept<T> = Cache<String, T, Scales>;

pub fn within<T: Weighed>(bytes: u64) -> Kept<T> {
    // With one shard, the largest may take all the room.
    match OptionsBuilder::new()
        .shards(1)
        .estimated_items_capacity(64)
        .weight_capacity(bytes)
        .build()
    {
        Ok(options) => {
            Cache::with_options(options, Scales, Default::default(), DefaultLifecycle::default())
        }
        Err(_) => Cache::with_weighter(64, bytes, Scales),
    }
}
