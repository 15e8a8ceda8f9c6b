//! `Invoke-WebRequest` and its kin, said in the words of `curl`.

use super::Value;
use super::binding::Call;
use super::items::files_of;
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

pub(super) fn request(run: &mut Run, call: &Call) -> Value {
    let overlay = &run.shell.overlay;
    let method = call.text("method").unwrap_or_else(|| "GET".into());
    let mut words: Vec<Text> = vec!["-X".into(), method.with(method.map_runs(str::to_uppercase))];
    let mut add = |option: &str, value: Text| words.extend([option.into(), value]);
    for (name, value) in
        call.get("headers").into_iter().flat_map(Value::leaves).flat_map(Value::entries)
    {
        add("-H", Text::join([name, &value.spelled(overlay).text()], ": "));
    }
    for (name, value) in call.get("form").into_iter().flat_map(Value::entries) {
        for value in value.spelled(overlay).leaves() {
            match value {
                Value::Item(path) => add("-F", Text::join([name, path], "=@")),
                _ => add("--form-string", Text::join([name, &value.text()], "=")),
            }
        }
    }
    for (parameter, option) in [("token", "--oauth2-bearer"), ("useragent", "-A"), ("proxy", "-x")]
    {
        call.texts(parameter).into_iter().for_each(|value| add(option, value));
    }
    for (parameter, option) in [("infile", "-T"), ("outfile", "-o")] {
        let files = call.get(parameter).map_or(Vec::new(), |value| files_of(run, value));
        files.into_iter().for_each(|file| add(option, file));
    }
    let body = call.subject("body").spelled(overlay);
    if !body.elements().is_empty() {
        add("--data-raw", body.joined("\n"));
    }
    let mut answers = Stream::default();
    for url in call.get("uri").map_or(Vec::new(), |it| it.spelled(overlay).texts()) {
        answers.append(&native::tool(
            run,
            "curl",
            &[words.as_slice(), &["--url".into(), url]].concat(),
            None,
        ));
    }
    if answers.is_empty() { Value::Null } else { Value::made_from([&answers.into()]) }
}

pub(super) fn mail(run: &mut Run, call: &Call) -> Value {
    let server = call.text("smtpserver").unwrap_or_else(Text::unknown).prefixed("smtp://");
    run.download(None, &server);
    for text in call.texts("subject").iter().chain(&call.texts("body")) {
        run.shell.send(text, Data::Text, Some(&server));
    }
    for file in files_of(run, &call.subject("attachments")) {
        run.upload(&file, Some(&server));
    }
    Value::Null
}
