#![no_main]

use skillreg::model::Filter;

// A remote sends a filter as text, so what is written must mean what was read.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(filter) = text.parse::<Filter>() else { return };
    let written = filter.to_string();
    if written.len() < 200 {
        assert_eq!(written.parse::<Filter>().unwrap().to_string(), written);
    }
});
