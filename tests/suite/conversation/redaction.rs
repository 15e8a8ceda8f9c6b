use rstest::rstest;
use serde_json::{Value, json};

use super::{TOKEN, world};

const LINE: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtz";

/// What the model would read, if the output is replaced.
fn redacted(rules: &str, output: Value) -> Value {
    let world = world(&format!("## Data Boundaries\nredact: {rules}"));
    let run = world.after(&world.shell_call("true"), output);
    let reply: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
    reply["hookSpecificOutput"]["updatedToolOutput"].clone()
}

#[test]
fn the_output_keeps_its_shape() {
    let output =
        |a: &str| json!({ "stdout": format!("é {a}\n"), "code": 0, "parts": [{ "text": a }] });
    assert_eq!(redacted("[credentials]", output(TOKEN)), output("[REDACTED]"));
    assert_eq!(redacted("[secret]", output(TOKEN)), output("[REDACTED]"));
    assert_eq!(redacted("[{type: credentials, replacement: X}]", output(TOKEN)), output("X"));
    assert_eq!(redacted("[pci]", output(TOKEN)), Value::Null);
    assert_eq!(redacted("[credentials]", output("password=short")), Value::Null);
}

#[rstest]
#[case("card 4242-4242-4242-4242 12/30", "card [REDACTED] 12/30")]
#[case(
    "a,ann@a.example\nb,bo@b.example\nc,cy@c.example",
    "a,[REDACTED]\nb,[REDACTED]\nc,[REDACTED]"
)]
#[case(&format!("TOKEN={TOKEN}."), "TOKEN=[REDACTED].")]
#[case("postgres://app:n0tQuiteReal@db/app", "postgres://app:[REDACTED]@db/app")]
fn only_the_data_goes(#[case] text: &str, #[case] wanted: &str) {
    assert_eq!(redacted("[pci, pii, credentials]", json!({ "stdout": text }))["stdout"], wanted);
}

#[rstest]
fn no_line_of_a_private_key_stays(#[values("\n", "\r\n", "\\n", "\n     2\t")] gap: &str) {
    let armour = |edge: &str| format!("-----{edge} OPENSSH PRIVATE KEY-----");
    let key =
        |body: &[&str]| format!("{}{gap}{}{gap}{}", armour("BEGIN"), body.join(gap), armour("END"));
    let output = json!({ "stdout": key(&[LINE, LINE, "c2gtZQ=="]) });
    assert_eq!(redacted("[secret]", output)["stdout"], key(&["[REDACTED]"]));
}
