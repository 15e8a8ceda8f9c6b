//! Clients that are given a host.

use super::prelude::*;
use crate::analysis::shell::Site;

pub(super) const SSH_OPTIONS: &str =
    "p= l= i=maybe F=read E=write o= J=host L= R= D= W= b= B= c= e= I= m= O= Q= S= w=";

/// Records a connection to `[user@]host`, or to a URL, and returns the URL.
pub(super) fn connect(run: &mut Run, scheme: &str, host: &Text, port: Option<&Text>) -> Text {
    let name = host.with(host.after_last('@'));
    let port = port.and_then(Text::number::<u16>).map_or(String::new(), |it| format!(":{it}"));
    let built = name.prefixed(format!("{scheme}://")).suffixed(port + "/");
    let url = if host.has_scheme() { host.clone() } else { built };
    // A path is a local socket.
    if !name.is_empty() && !name.starts_with('/') {
        run.download(None, &url);
    }
    url
}

/// If `word` is a URL or has the form `host:path`, records the connection and returns the URL.
pub(super) fn location(run: &mut Run, word: &Text) -> Option<Text> {
    if word.has_scheme() {
        return if word.starts_with("file:") { None } else { Some(connect(run, "", word, None)) };
    }
    if run.shell.starts_at_drive(word) {
        return None;
    }
    let (host, path) =
        word.pair(':').filter(|(host, _)| !host.is_empty() && !host.contains('/'))?;
    let start = Sketch::from(if path.starts_with(':') { "rsync://" } else { "ssh://" });
    let url = start.and(host.after_last('@')).and("/").and(path.trim_start_matches([':', '/']));
    Some(connect(run, "", &word.with(url), None))
}

pub(super) fn ssh(run: &mut Run, args: &Args) {
    let Some(host) = args.operands.first() else { return };
    if args.has("G V") {
        return;
    }
    // Options may also follow the host.
    let rest = Args::parse(SSH_OPTIONS, OptionStyle::Ordered, args.after(1));
    let url = connect(run, "ssh", host, args.value("p").or(rest.value("p")));
    for option in args.values("o").chain(rest.values("o")) {
        let Some((name, value)) = option.pair(['=', ' ']) else { continue };
        match name.keyword().to_lowercase().as_str() {
            "proxycommand" | "localcommand" => run.script(&value),
            "hostname" | "proxyjump" => _ = connect(run, "ssh", &value, None),
            _ => {}
        }
    }
    let line = if rest.operands.is_empty() { "sh".into() } else { Text::join(&rest.operands, " ") };
    run.shell.send(&line, Data::Text, Some(&url));
    run.send_input(Some(&url));
    // Dokku's account hands the words to its own program.
    let line = if host.starts_with("dokku@") { line.prefixed("dokku ") } else { line };
    run.remotely(Site::Server, |run| run.script(&line));
}

/// `sftp`, `ftp` and the like: `put` and `get` on standard input name local files.
pub(super) fn session(run: &mut Run, args: &Args) {
    let Some(target) = args.operands.first() else { return };
    let scheme = if run.name == "sftp" { "ssh" } else { "ftp" };
    let url = location(run, target).unwrap_or_else(|| connect(run, scheme, target, None));
    // `sftp HOST:FILE [LOCAL]` fetches that file.
    if let ("sftp", Some((_, file))) = (run.name, target.pair(':'))
        && run.shell.input().is_none()
        && !file.is_empty()
        && !args.has("b")
    {
        let local = args.operands.get(1).cloned().unwrap_or_else(|| ".".into());
        let local = if run.is_directory(&local) { local.child(&file.base_name()) } else { local };
        run.write(&local, Stream::unknown(Provenance::download()));
    }
    let script =
        args.value("b").map(|file| run.consult(file)).or_else(|| run.piped_script(&limits::SOURCE));
    for line in script.iter().flat_map(Text::each_line) {
        let line = line.spelling();
        let words: Vec<&str> = line.split_whitespace().filter(|it| !it.starts_with('-')).collect();
        match words[..] {
            ["put" | "mput", file, ..] => run.upload(&line.part(file), Some(&url)),
            ["get", _, file] | ["get", file] => {
                run.write(&line.part(file).base_name(), Stream::unknown(Provenance::download()));
            }
            _ => {}
        }
    }
}

/// `nc HOST PORT` and `telnet`.
pub(super) fn netcat(run: &mut Run, args: &Args) {
    let host = if args.has("l listen U") { None } else { args.operands.first() };
    let scheme = if args.has("u") { "udp" } else { "tcp" };
    let url = host.map(|host| connect(run, scheme, host, args.operands.get(1)));
    run.send_input(url.as_ref());
    if args.has("e c") {
        run.shell.hazard(Hazard::RemoteCodeExec);
    }
}

pub(super) fn socat(run: &mut Run, args: &Args) {
    let mut url = None;
    for address in &args.operands {
        let address = address.with(address.before_first(','));
        let Some((kind, rest)) = address.pair(':') else { continue };
        match kind.start().to_lowercase().trim_end_matches(['4', '6']) {
            "tcp" | "udp" | "ssl" | "openssl" | "tcp-connect" => {
                url = Some(connect(run, "tcp", &rest, None));
            }
            "file" | "open" | "gopen" => run.use_as(Use::Read, &rest),
            "create" | "creat" => run.touch(&rest),
            "exec" | "system" => run.script(&rest),
            _ => {}
        }
    }
    run.shell.send_stream(&run.derived(), url.as_ref());
}

/// `dig` and its kin ask about a name, which reaches that name's own servers.
pub(super) fn lookup(run: &mut Run, args: &Args) {
    let is_name = |it: &&Text| (it.contains('.') || !it.is_known()) && !it.starts_with('+');
    for name in args.operands.iter().filter(is_name) {
        let url = connect(run, "dns", name, None);
        run.shell.send(name, Data::Text, Some(&url));
    }
}

/// Mailers and paste clients send their standard input.
pub(super) fn sends_input(run: &mut Run, _: &Args) {
    run.send_input(None);
}
