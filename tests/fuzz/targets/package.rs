#![no_main]

use skillreg::package::{Contents, Validator};

// What is accepted can be stored, and what is stored is accepted as the same content.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(package) = Validator::default().archive(bytes.to_vec().into()).package else { return };
    let stored = package.archive().unwrap();
    Contents::open(stored.clone()).unwrap();
    let again = Validator::default().archive(stored).into_package().unwrap();
    assert_eq!(again.content_digest(), package.content_digest());
});
