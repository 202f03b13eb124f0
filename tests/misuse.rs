//! Misuse of the kit gets a readable compile error. `TRYBUILD=overwrite` refreshes the messages.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
