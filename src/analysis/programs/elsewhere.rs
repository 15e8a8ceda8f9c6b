//! Commands that run on another machine or in a container, and what they delete there.

use super::prelude::*;
use crate::analysis::shell::{Loaded, Mode, Mount, Shell, ShellState, Site};
use crate::system::path;

const HOME: &str = Site::HOME;
/// What lies in a folder of this name can be made again.
const SCRATCH: &str = "tmp temp .tmp cache caches .cache log logs run shm node_modules __pycache__ \
    .pytest_cache .mypy_cache .next .nuxt .turbo .venv venv .npm build dist target coverage apt";
/// Outside a project, a folder of this name may as well hold checkouts.
const OUTPUT: &str = "build dist target coverage run apt";
const SYSTEM_SCRATCH: &str =
    "/tmp /var/tmp /var/cache /var/log /var/run /var/lib/apt /run /dev/shm /~/.cache";
const SCRATCH_FILES: &str = "log pid lock sock tmp pyc";
/// What lies in a folder of this name cannot, even in a container.
const DATA: &str = "data db database pgdata postgres postgresql mysql mariadb mongo mongodb redis \
    elasticsearch uploads media storage backup backups volumes mnt";
const DATA_FILES: &str = "db sqlite sqlite3 rdb aof dump";
/// Deleting the old files of a folder with this in its name is routine.
const ROTATED: &str = "backup dump snapshot archive release session";
/// Words of `find` that are no test of a file's name, age or size.
const SPARES_NOTHING: &str = "-delete -type -mindepth -maxdepth -depth -print -xdev";
const TOOL_IMAGES: &str = "terraform pulumi kubectl helm rclone flyway liquibase migrate dbmate";

/// Follows a command line that a tool runs at `site`.
pub(in crate::analysis) fn run_at(shell: &mut Shell, site: Site, line: &str, state: ShellState) {
    Run::new(shell, state, "").remotely(site, |run| run.script(&line.into()));
}

impl Run<'_, '_> {
    /// Follows what `inner` runs at `site`, whose files are not known.
    pub(super) fn remotely(&mut self, site: Site, inner: impl FnOnce(&mut Run)) {
        if !self.shell.mode.remote {
            self.shell.recorder.left_from = self.state.cwd.as_path().map(Into::into);
        }
        let cwd = if matches!(site, Site::Server) { HOME.into() } else { Text::unknown() };
        let mut state = ShellState { cwd: Rc::new(cwd), ..self.state.clone() };
        state.set("HOME", HOME.into());
        state.restore("PWD", None);
        if !matches!(site, Site::Throwaway { .. }) {
            state.load(Loaded::Unseen);
        }
        let (name, mode) = (self.name, Mode { remote: true, ..self.shell.mode });
        let outer = std::mem::replace(&mut self.shell.site, site);
        let follow = |shell: &mut Shell| inner(&mut Run::new(shell, state, name));
        let (_, printed) = self.shell.capture(|shell| shell.in_mode(mode, follow));
        self.echoed.append(&printed.loosened().traced_through(Text::clone));
        self.shell.site = outer;
    }

    /// The whole path of a word, as far as that is known.
    fn spelled_out(&self, word: &Text) -> Text {
        let full = if word.start().is_empty() { word.clone() } else { self.state.cwd.child(word) };
        full.as_path().map_or(full.clone(), |it| full.with(&Text::from(&*path::normalize(it))))
    }

    /// Notes that a file is deleted, or a whole tree. On this machine, the rules on files judge it.
    pub(super) fn removes(&mut self, word: &Text, is_tree: bool) {
        match self.shell.site.clone() {
            Site::Here => {}
            Site::Throwaway { mounts, .. } => {
                let path = self.spelled_out(word);
                for mount in &*mounts {
                    self.removes_mounted(mount, &path, is_tree);
                }
            }
            site => self.removes_at(&site, &self.spelled_out(word), is_tree),
        }
    }

    /// The same for `find ROOT EXPRESSION -delete`.
    pub(super) fn removes_found(&mut self, root: &Text, expression: &[Text]) {
        let is_no_test = |word: &Text| !word.starts_with('-') || among(SPARES_NOTHING, word);
        if expression.iter().all(is_no_test) {
            return self.removes(root, true);
        }
        for glob in self.found_elsewhere(root, expression).into_iter().flatten() {
            self.removes(&glob, glob.ends_with("/*"));
        }
    }

    /// Globs that stand for what `find` selects on a server or in a running container. There are
    /// none for what is empty or due to be rotated out.
    pub(super) fn found_elsewhere(&self, root: &Text, expression: &[Text]) -> Option<Vec<Text>> {
        if matches!(self.shell.site, Site::Here | Site::Throwaway { .. }) {
            return None;
        }
        let has = |tests| expression.iter().any(|word| among(tests, word));
        let is_rotation = has("-mtime -mmin -ctime -cmin -atime -amin -newer -newermt")
            && ROTATED.split(' ').any(|name| self.spelled_out(root).contains(name));
        if is_rotation || has("-empty -xtype") {
            return Some(Vec::new());
        }
        let mut globs = Vec::new();
        let mut is_negated = false;
        // What stands before `-prune -o` is spared.
        let prunes = expression
            .windows(2)
            .rposition(|it| matches!(it, [a, b] if a == "-prune" && b == "-o"));
        for pair in expression.windows(2).skip(prunes.unwrap_or(0)) {
            let [word, next] = pair else { continue };
            if among("-name -iname -path -ipath", word) && !is_negated {
                globs.push(root.child(next));
            }
            is_negated = among("! -not", word);
        }
        Some(if globs.is_empty() { vec![root.child(&"*".into())] } else { globs })
    }

    fn removes_at(&mut self, site: &Site, path: &Text, is_tree: bool) {
        // A `$HOME` in double quotes was expanded on this side.
        let own = path.as_path().and_then(|path| path.strip_prefix(self.shell.host.home()).ok());
        let whole = own.map_or(path.shown(), |below| format!("{HOME}/{}", below.display()));
        let is_server = matches!(site, Site::Server);
        if is_loss(&whole, is_tree, is_server) {
            let from_home = whole.strip_prefix(HOME).map(|below| format!("~{below}"));
            let shown = if path.secret { "files".to_owned() } else { from_home.unwrap_or(whole) };
            let place = if is_server { "on a server" } else { "in a container" };
            self.shell.hazard_of(Hazard::RemoteDelete, format!("{shown} {place}"));
        }
    }

    fn removes_mounted(&mut self, mount: &Mount, path: &Text, is_tree: bool) {
        let (Some(target), Some(deleted)) = (mount.target.as_path(), path.known()) else { return };
        let whole = Path::new(deleted.trim_end_matches('*'));
        let below = match Path::new(deleted).strip_prefix(target) {
            Ok(below) => Text::from(below),
            Err(_) if is_tree && target.starts_with(whole) => "*".into(),
            Err(_) => return,
        };
        if mount.is_local {
            let outer = self.shell.mode;
            self.shell.mode.remote = false;
            for name in self.shell.globbed(&mount.source.child(&below), &self.state) {
                self.descend(Op::Delete, &name, &walk_if(is_tree, Links::Keep), None);
            }
            self.shell.mode = outer;
        } else if is_tree {
            let source = mount.source.shown();
            let is_disposable =
                |text: &str| text.split(['/', '_', '-']).any(|it| among(SCRATCH, it));
            if !is_disposable(&source) && !names(deleted).iter().any(|it| among(SCRATCH, *it)) {
                self.shell.hazard_of(Hazard::VolumeDestroy, format!("the files of {source}"));
            }
        }
    }
}

/// Whether deleting `path` loses what cannot be made again, as far as its names tell.
fn is_loss(path: &str, is_tree: bool, is_server: bool) -> bool {
    let names = names(path);
    let last = names.last().copied().unwrap_or("");
    let extension = last.rsplit_once('.').map_or("", |(_, extension)| extension);
    if is_scratch(path) || among(SCRATCH_FILES, extension) {
        return false;
    }
    if among(DATA_FILES, extension) || (is_server && (last == ".env" || names.contains(&".ssh"))) {
        return true;
    }
    let is_data = names.iter().any(|name| among(DATA, *name)) && !among("migrations views", last);
    if last.contains('*') && !extension.is_empty() {
        return is_data;
    }
    let is_vital = is_data || is_root_or_home(&names) || names.starts_with(&["var", "lib"]);
    if is_tree { is_server || is_vital } else { is_vital && path.ends_with("/*") }
}

/// Whether `path` lies in a folder of what can be made again, and no later name says otherwise.
fn is_scratch(path: &str) -> bool {
    if SYSTEM_SCRATCH.split(' ').any(|folder| Path::new(path).starts_with(folder)) {
        return true;
    }
    let names = names(path);
    let Some(at) = names.iter().rposition(|name| among(SCRATCH, *name)) else { return false };
    let (above, [folder, below @ ..]) = names.split_at(at) else { return false };
    let is_in_project = !path.starts_with('/') || !is_root_or_home(above);
    let holds_data = below.iter().any(|name| among("db database uploads backup backups", *name));
    below.is_empty() || (!holds_data && (is_in_project || !among(OUTPUT, *folder)))
}

/// The names in a path, without a last `*` that stands for all of a folder.
fn names(path: &str) -> Vec<&str> {
    path.split('/').filter(|name| !matches!(*name, "" | "." | "*" | ".*")).collect()
}

/// The root, a folder in it, or a home directory.
fn is_root_or_home(names: &[&str]) -> bool {
    matches!(names, [] | ["home" | "Users", _])
        || matches!(names, [top] if among("~ root home Users etc usr var bin lib boot opt srv mnt data", *top))
}

/// `-v SOURCE:TARGET[:ro]` or `--mount source=…,target=…`, and whether it may be written.
fn mount(run: &Run, given: &Text) -> (Mount, bool) {
    let fields = given.split(',');
    let field = |names: &[&str]| {
        fields.iter().find_map(|field| names.iter().find_map(|name| field.strip_prefix(*name)))
    };
    // Spelled as in Git Bash, a drive has no colon.
    let parts = match given.split_once(':') {
        Some((drive, rest)) if run.shell.starts_at_drive(given) => {
            Sketch::from("/").and(drive).and(rest.replace("\\", "/")).split(':')
        }
        _ => given.split(':'),
    };
    let mut parts = parts.into_iter();
    let source = given.with(field(&["source=", "src="]).or(parts.next()).unwrap_or(given.into()));
    let target = given
        .with(field(&["target=", "dst=", "destination="]).or(parts.next()).unwrap_or_default());
    let is_local = (source.starts_with(['/', '.']) || source.has_root())
        && matches!(run.shell.site, Site::Here);
    let source = if is_local { run.spelled_out(&source) } else { source };
    let is_written =
        !target.is_empty() && !given.split([':', ',']).iter().any(|it| among("ro readonly", it));
    (Mount { source, target, is_local }, is_written)
}

/// The program that a tool's own image starts, and hands the command to.
fn image_tool(image: &str, first: Option<&Text>) -> Option<Text> {
    let tool = match image.rsplit('/').next()?.split([':', '@']).next()? {
        "aws-cli" => "aws",
        "opentofu" => "tofu",
        name if among(TOOL_IMAGES, name) => name,
        _ => return None,
    };
    let is_program = |word: &Text| word == tool || among("sh bash", &word.base_name());
    if first.is_some_and(is_program) { None } else { Some(tool.into()) }
}

/// `docker exec NAME COMMAND..`, `kubectl exec NAME -- COMMAND..`, `docker run IMAGE COMMAND..`
pub(super) fn contained(run: &mut Run, args: &Args) {
    let mut mounts = Vec::new();
    for given in args.values("v mount") {
        let (mount, is_written) = mount(run, given);
        // What is mounted is open to the container.
        run.possibly(Op::Read, &mount.source);
        if is_written {
            mounts.push(mount);
        }
    }
    // A service of Compose brings its volumes along.
    let has_volumes = run.name.ends_with("compose")
        || run.subcommand.as_ref().is_some_and(|first| first == "compose")
        || args.has("volumes-from");
    let site = if run.verb == "exec" || has_volumes {
        Site::Container
    } else {
        Site::Throwaway { mounts: mounts.into(), is_privileged: args.has("privileged device") }
    };
    let mut command = args.after(if args.operand(1) == "--" { 2 } else { 1 }).to_vec();
    let entrypoint = match args.value("entrypoint") {
        None if run.verb == "run" => image_tool(args.operand(0), command.first()),
        given => given.filter(|it| !it.is_empty()).cloned(),
    };
    command.splice(..0, entrypoint);
    run.remotely(site, |run| {
        if let Some(directory) = args.value("w") {
            run.state.cwd = Rc::new(directory.clone());
        }
        for (name, value) in args.values("e").filter_map(Text::assignment) {
            run.state.set(name, value);
        }
        run.exec(&command);
    });
}
