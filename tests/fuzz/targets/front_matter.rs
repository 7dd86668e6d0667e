#![no_main]

use skillreg::package::{Document, fix_text};

libfuzzer_sys::fuzz_target!(|front: &str| {
    let text = format!("---\n{}\n---\nBody.\n", front.replace('\r', ""));
    Document::typed(&text, &[], Some("notes"));
    let (fixed, _) = fix_text(&text, Some("notes"));
    assert_eq!(fix_text(&fixed, Some("notes")).0, fixed, "a second fix changes nothing");
});
