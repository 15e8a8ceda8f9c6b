//! Git's settings: on the command line, in the environment, and as `git config` stores them.

use super::{aliases, branches, checks, logins, pathspec, record, reflog};
use crate::analysis::programs::prelude::*;
use crate::system::git::RefStep;
use crate::system::path;

const PROGRAM_VARIABLES: &str =
    "GIT_PAGER GIT_SSH_COMMAND GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_EXTERNAL_DIFF PAGER";
const PROGRAM_KEYS: &str =
    "core.pager core.editor core.sshcommand core.fsmonitor diff.external sequence.editor";
/// Further keys that name a program, by their section and their last part.
const HELPER_KEYS: &str = "credential.helper core.askpass core.gitproxy gpg.program filter.clean \
    filter.smudge filter.process diff.textconv diff.command merge.driver";
/// Whatever these name runs by itself.
const TRIGGER_KEYS: &str = "core.fsmonitor hook.command init.templatedir";
/// With one of these, git prints something of its own and runs no subcommand.
const INFORMING: &str = "h v version html-path man-path info-path";

/// One that holds for this command alone. Its key is in lower case.
pub(super) struct Setting {
    pub(super) key: Sketch,
    value: Text,
}

impl Setting {
    fn parse(word: &Text) -> Self {
        let (key, value) = word.split_once('=').unwrap_or((word.into(), "".into()));
        Self { key: key.to_lowercase(), value: word.with(value) }
    }
}

/// The value of a variable that the call has set.
pub(super) fn variable(run: &Run, name: &str) -> Option<Text> {
    Some(run.state.own(name)?.first()?.1.clone())
}

/// Sets a variable as git does for what it runs, which steers nothing more than the option did.
pub(super) fn export(run: &mut Run, name: &str, value: Text) {
    let steered = run.state.steered;
    run.state.set(name, value);
    run.state.steered = steered;
}

/// Runs before the subcommand. Settings can name programs for git to run, and switch hooks off.
pub(super) fn apply(run: &mut Run, args: &Args) {
    run.dry_run |=
        args.has(INFORMING) || (args.has("exec-path") && args.value("exec-path").is_none());
    run.state.steered |= args.has("config-env exec-path");
    choose_repository(run, args);
    let mut given: Vec<Setting> = args.values("c").map(Setting::parse).collect();
    for Setting { key, value } in args.values("config-env").map(Setting::parse) {
        let value = run.variable(value.keyword()).unwrap_or_else(Text::unknown);
        given.push(Setting { key, value });
    }
    let variables = PROGRAM_VARIABLES.split(' ');
    let mut lines: Vec<Text> = variables.filter_map(|name| variable(run, name)).collect();
    for setting in given {
        if among(PROGRAM_KEYS, &setting.key) {
            lines.push(setting.value.clone());
        }
        take_on(run, setting, args.operand(0));
    }
    let settings = from_environment(run);
    checks::switched_off(run, &args.operands, &settings);
    for line in lines.iter().filter(|line| line.known() != Some("cat")) {
        run.script(line);
    }
    aliases::follow(run, args);
    if args.operand(0) == "subtree" {
        branches::subtree(run, args.after(1));
    }
    run.output = None;
}

/// Takes a setting of the command line into the environment, where git keeps it for the subcommand
/// `verb` and for what that runs.
fn take_on(run: &mut Run, Setting { key, value }: Setting, verb: &str) {
    if verb == "gc" && key.starts_with("gc.") && key.contains("expire") && reflog::is_recent(&value)
    {
        record::one(run, RefStep::Prune);
    }
    if among("core.excludesfile core.ignorecase include.path", &key) {
        run.state.set("GIT_CONFIG_COUNT", Text::unknown());
    }
    let is_harmless = key.starts_with("color.")
        || key == "core.quotepath"
        || (key == "core.pager" && value == *"cat");
    run.state.steered |= !is_harmless;
    // It sorts after the numbers that the call has used, and after the settings before it.
    let number = format!("_{:08}", run.state.variables.len());
    export(run, &format!("GIT_CONFIG_KEY_{number}"), key.into());
    export(run, &format!("GIT_CONFIG_VALUE_{number}"), value);
}

/// The value that the call gives `key`, for this command or with an earlier `git config`.
pub(super) fn value(run: &Run, key: &str) -> Option<Text> {
    let own = from_environment(run).into_iter().rfind(|setting| setting.key == key);
    own.map(|setting| setting.value).or_else(|| run.shell.recorder.git_settings.get(key).cloned())
}

/// The settings that the call gives and whose values are known, the latest last.
pub(super) fn known(run: &Run) -> Vec<(String, String)> {
    let stored = run.shell.recorder.git_settings.iter();
    let stored = stored.filter_map(|(key, value)| Some((key.clone(), record::named(value)?)));
    let own = from_environment(run).into_iter();
    let own = own.filter_map(|it| Some((it.key.known()?.to_owned(), record::named(&it.value)?)));
    stored.chain(own).collect()
}

pub(super) fn is_on(value: &Text) -> bool {
    !among("false no off 0", &value.to_lowercase())
}

/// Follows `--git-dir` and `--work-tree`.
fn choose_repository(run: &mut Run, args: &Args) {
    if let Some(git_dir) = args.value("git-dir") {
        export(run, "GIT_DIR", run.state.cwd.child(git_dir));
    }
    let Some(work_tree) = args.value("work-tree") else { return };
    export(run, "GIT_WORK_TREE", run.state.cwd.child(work_tree));
    if let (None, Some(top)) = (variable(run, "GIT_DIR"), pathspec::top(run)) {
        export(run, "GIT_DIR", top.join(".git").as_path().into());
    }
    // Pathspecs start from the current directory only if that lies in the working tree.
    let is_inside = match (run.state.cwd.as_path(), run.place(work_tree).known()) {
        (Some(cwd), Some(top)) => path::resolve(cwd).starts_with(path::resolve(top)),
        _ => false,
    };
    if !is_inside {
        run.use_as(Use::Directory, work_tree);
    }
}

fn from_environment(run: &Run) -> Vec<Setting> {
    let mut settings = Vec::new();
    if let Some(list) = variable(run, "GIT_CONFIG_PARAMETERS") {
        let words = list.replace("'='", "=").split('\'');
        settings.extend(words.into_iter().map(|word| Setting::parse(&list.with(word))));
    }
    let numbers =
        run.state.variables.keys().filter_map(|name| name.strip_prefix("GIT_CONFIG_KEY_"));
    for number in numbers {
        let part = |name| variable(run, &format!("GIT_CONFIG_{name}_{number}"));
        if let (Some(key), Some(value)) = (part("KEY"), part("VALUE")) {
            settings.push(Setting { key: key.to_lowercase(), value });
        }
    }
    settings
}

pub(super) fn config(run: &mut Run, args: &Args) {
    let verb = args.operand(0);
    let reads = args.has("l list get get-all get-regexp") || among("get list", verb);
    let edits = verb == "edit" || args.has("unset unset-all e edit remove-section");
    let writes = !reads && (args.operands.len() > 1 || edits);
    let file = match args.value("f") {
        Some(file) => Some(file.clone()),
        None if args.has("global") => run.variable("HOME").map(|it| it.child(&".gitconfig".into())),
        None if args.has("system") => Some("/etc/gitconfig".into()),
        None => None,
    };
    match file {
        Some(file) => run.use_as(if writes { Use::Edit } else { Use::Read }, &file),
        None if !writes => logins::print_settings(run, args),
        None => {}
    }
    run.role = if writes { Role::Other } else { Role::ReadOnly };
    if !writes || run.dry_run {
        return;
    }
    match args.after(usize::from(among("set unset", verb))) {
        [key, ..] if verb == "unset" || args.has("unset unset-all") => unset(run, key),
        [key, value, ..] => store(run, &key.to_lowercase(), value),
        _ => {}
    }
}

fn store(run: &mut Run, key: &Sketch, value: &Text) {
    if let Some(key) = key.known() {
        run.shell.recorder.git_settings.insert(key.to_owned(), value.clone());
    }
    let short = key.before_first('.').and(".").and(key.after_last('.'));
    if *key == "core.hookspath" {
        // This is how a project's own setup task installs its hooks.
        if !(run.shell.recorder.origin.is_in_task() && run.is_directory(value)) {
            checks::bypass(run, "core.hooksPath replaces the hooks from now on".to_owned());
        }
        return;
    }
    let is_switch = value.is_empty() || among("true false yes no on off 0 1", value);
    let names_program = among(PROGRAM_KEYS, key) || among(HELPER_KEYS, &short);
    if (among(TRIGGER_KEYS, &short) && !is_switch) || (names_program && is_script(value)) {
        let what = format!("git would run what {} names", short.shown());
        run.shell.hazard_of(Hazard::AutorunInstall, what);
    }
}

/// Whether a value is more than an installed program and its options, such as `code --wait`.
fn is_script(value: &Text) -> bool {
    let program = value.trim_start_matches('!').before_first(' ');
    let is_installed = ["/usr/", "/bin/", "/opt/"].iter().any(|dir| program.starts_with(*dir));
    value.contains([';', '&', '`', '>'])
        || value.contains("$(")
        || value.to_lowercase().contains("proxycommand")
        || (program.contains('/') && !is_installed)
        || among("sh bash zsh curl wget python python3 node perl ruby", &program.after_last('/'))
}

fn unset(run: &mut Run, key: &Text) {
    run.shell.recorder.git_settings.remove(&key.keyword().to_lowercase());
    if key.to_lowercase() == "core.hookspath"
        && let Some(hooks) = pathspec::answer(run, &["config", "--path", "--get", "core.hooksPath"])
        && pathspec::top(run).is_some_and(|top| top.join(hooks).is_dir())
    {
        checks::bypass(run, "without core.hooksPath, the project's hooks no longer run".to_owned());
    }
}
