//! Programs that hand a command to a server, a device or a container, in words of their own,
//! or that fetch a tool and start it.

use super::catalogue;
use super::prelude::*;
use crate::analysis::shell::Site;

/// The tools that Sail, DDEV and Lando run under their own names.
const TOOLS: &str = "artisan art a php composer console npm npx yarn pnpm bun node python django \
    rails drush wp mysql mariadb psql mongo mongosh redis redis-cli tinker";

pub(super) fn consult(run: &mut Run, words: &[Text]) {
    let after = |verb: &str| Some(words.split_at(words.iter().position(|it| it == verb)? + 1).1);
    let (line, site) = match run.name {
        "gcloud" | "vagrant" => (option(after("ssh"), "line,c,command="), Site::Server),
        "az" => (option(after("run-command"), "line,scripts,script="), Site::Server),
        "ansible" => (ansible_line(words), Site::Server),
        "aws" => match option(after("send-command"), "line,parameters=") {
            Some(parameters) => (Some(listed_commands(&parameters)), Site::Server),
            None => (option(after("execute-command"), "line,command="), Site::Container),
        },
        // A test device is restarted all day.
        "adb" if words.last().is_some_and(|word| word == "reboot") => return,
        "adb" => (operands(after("shell"), "", 0), Site::Server),
        "tailscale" | "tsh" => (operands(after("ssh"), "l,login= p,port=", 1), Site::Server),
        "pdsh" | "clush" | "pssh" | "parallel-ssh" => {
            (operands(Some(words), "w= x= g= h= H= l= t= p=", 0), Site::Server)
        }
        "pct" | "lxc" | "incus" | "multipass" => {
            let command = after("exec").and(after("--"));
            return exec_at(run, Site::Server, command.unwrap_or(&[]));
        }
        "gh" => (operands(after("ssh").and(after("--")), "", 0), Site::Server),
        "railway" => {
            (operands(after("ssh"), "p,project= s,service= e,environment=", 0), Site::Container)
        }
        // Its tasks are not followed, so their names have to tell.
        "task" => return catalogue::guess(run, &"task".into(), words),
        "go" => return go_tool(run, words),
        "sail" | "ddev" | "lando" => return development_box(run, words),
        _ => return,
    };
    if let Some(line) = line {
        run.remotely(site, |run| run.script(&line));
    }
}

/// The command that a module runs, or that does what the module `file` does.
fn ansible_line(words: &[Text]) -> Option<Text> {
    let given = option(Some(words), "line,a,args=")?;
    let module = option(Some(words), "line,m,module-name=");
    if module.is_none_or(|module| module.after_last('.') != "file") {
        return Some(given);
    }
    if !given.contains("state=absent") {
        return None;
    }
    let settings = given.split(' ');
    let mut paths = settings.iter().filter_map(|setting| setting.split_once('='));
    let (_, path) = paths.find(|(name, _)| among("path dest name", name))?;
    Some(given.with(Sketch::from("rm -rf ").and(path)))
}

/// The value of the option whose first name is `line`.
fn option(words: Option<&[Text]>, options: &'static str) -> Option<Text> {
    let args = Args::parse(options, OptionStyle::Gnu, words?);
    if args.has("help dry-run check") { None } else { args.value("line").cloned() }
}

/// The operands after the program's `own`, joined as `ssh` joins them.
fn operands(words: Option<&[Text]>, options: &'static str, own: usize) -> Option<Text> {
    let args = Args::parse(options, OptionStyle::Ordered, words?);
    if args.after(own).is_empty() { None } else { Some(Text::join(args.after(own), " ")) }
}

/// The script in `commands=["a","b"]`, `{"commands":["a","b"]}` or `commands=a`.
fn listed_commands(parameters: &Text) -> Text {
    let Some((_, rest)) = parameters.pair("commands") else { return Text::default() };
    let list = rest.trim_start_matches(['"', '=', ':', ' ', '[']).trim_end_matches(['"', ']', '}']);
    let separator = if list.contains("\", \"") { "\", \"" } else { "\",\"" };
    rest.with(
        list.replace_with(separator, &Text::from("\n")).replace_with("\\\"", &Text::from("\"")),
    )
}

fn exec_at(run: &mut Run, site: Site, command: &[Text]) {
    if !command.is_empty() {
        run.remotely(site, |run| _ = run.exec(command));
    }
}

/// `sail artisan …`, `ddev exec …`, `lando ssh -c LINE`
fn development_box(run: &mut Run, words: &[Text]) {
    let Some((verb, rest)) = words.split_first() else { return };
    let line = match (run.name, verb.keyword()) {
        ("ddev", "exec" | ".") => operands(Some(rest), "s,service= d,dir=", 0),
        ("lando", "ssh") | ("sail", "shell" | "bash") => option(Some(rest), "line,c,command="),
        (_, tool) if among(TOOLS, tool) => {
            let program: Vec<Text> = match tool {
                "art" | "a" => vec!["artisan".into()],
                "tinker" => vec!["artisan".into(), verb.clone()],
                "redis" => vec!["redis-cli".into()],
                _ => vec![verb.clone()],
            };
            return exec_at(run, Site::Container, &[&program, rest].concat());
        }
        _ => None,
    };
    if let Some(line) = line {
        run.remotely(Site::Container, |run| run.script(&line));
    }
}

/// `go tool goose …` and `go run example.com/cmd/goose@latest …`
fn go_tool(run: &mut Run, words: &[Text]) {
    let [verb, rest @ ..] = words else { return };
    let args = Args::parse("tags= mod= modfile=", OptionStyle::OrderedWords, rest);
    let Some((package, arguments)) = args.operands.split_first() else { return };
    if verb == "tool" || (verb == "run" && package.contains('/') && !package.starts_with('.')) {
        catalogue::consult(run, &package.with(package.before_first('@')), arguments);
    }
}
