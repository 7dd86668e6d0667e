#![no_main]

use std::sync::LazyLock;

use skillreg::engine::{Caller, Database, Engine, Session};
use skillreg::model::Code;
use skillreg::registry::{Paging, Query, Registry};
use tokio::runtime::{Builder, Runtime};

static REGISTRY: LazyLock<(Runtime, Session)> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let database = Database::Folder(tempfile::tempdir().unwrap().keep());
    let engine = runtime.block_on(Engine::open(&database, Default::default())).unwrap();
    (runtime, engine.session(Default::default(), Caller::operator("fuzz")))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (runtime, session) = &*REGISTRY;
    let search = |query| runtime.block_on(session.search(&query, &Paging::first(5)));
    if let Err(error) = search(Query { keyword: true, ..Query::intent(text) }) {
        assert_eq!(error.code, Code::InvalidArgument, "{error}");
    }
    search(Query::intent(text)).unwrap();
});
