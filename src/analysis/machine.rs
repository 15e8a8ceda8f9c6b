//! The files that it is a hazard to write: those that run later, and the kernel's own switches.

use std::path::Path;

use super::shell::{Site, among};
use crate::model::{Effect, Hazard, Kind, Op, Target};
use crate::system::path::text_name;
use crate::system::{Host, files, path};

/// In a home directory.
const START_UP: &str = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile \
    .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .login .xinitrc .xprofile \
    .xsession .xsessionrc .ssh/rc .bashrc.d .zshrc.d .oh-my-zsh/custom .config/zsh \
    .config/fish/config.fish .config/fish/conf.d .config/nushell .config/powershell";
const USER_SERVICES: &str = ".config/systemd/user .local/share/systemd/user .config/autostart \
    Library/LaunchAgents";
/// From the root.
const SYSTEM_START_UP: &str = "etc/profile etc/profile.d etc/bash.bashrc etc/bashrc etc/zshrc \
    etc/zshenv etc/zprofile etc/zsh etc/fish";
const SERVICES: &str = "etc/systemd/system etc/systemd/user lib/systemd/system usr/lib/systemd \
    etc/init.d etc/rc.local etc/xdg/autostart etc/ld.so.preload Library/LaunchAgents \
    Library/LaunchDaemons";
const SCHEDULES: &str = "etc/crontab etc/anacrontab etc/cron.d etc/cron.hourly etc/cron.daily \
    etc/cron.weekly etc/cron.monthly etc/periodic var/spool/cron var/spool/at var/at";
const SWITCHES: &str = "proc/sysrq-trigger sys/power/state dev/mem dev/kmem dev/port";
/// Making one of these installs nothing yet.
const FOLDERS: &str = "user system autostart LaunchAgents LaunchDaemons zsh fish nushell custom";

fn lies_in(list: &str, path: &Path) -> bool {
    let first = path.iter().next().and_then(|name| name.to_str());
    // Every write is looked up, and its first name rules most out.
    first.is_some_and(|first| list.contains(first))
        && list.split_ascii_whitespace().any(|entry| path.starts_with(entry))
}

fn is_git_hook(file: &Path) -> bool {
    let Some(folder) = file.parent() else { return false };
    // That of a repository, which may be bare, or of one of its submodules.
    let is_git = |folder: &Path| text_name(folder).ends_with(".git");
    let in_module = || folder.ancestors().any(|above| above.ends_with(".git/modules"));
    if folder.ends_with(".husky") {
        return file.extension().is_none() && !text_name(file).starts_with(['.', '_']);
    }
    let is_hooks = folder.ends_with(".config/git/hooks")
        || (folder.ends_with("hooks") && (folder.parent().is_some_and(is_git) || in_module()));
    is_hooks && !text_name(file).ends_with(".sample")
}

/// The path from a home directory: `home`, or that of any other account.
fn in_home<'a>(file: &'a Path, home: &Path) -> Option<&'a Path> {
    let own = [home, Path::new("/root"), Path::new(Site::HOME)]
        .into_iter()
        .find_map(|it| file.strip_prefix(it).ok());
    own.or_else(|| {
        let mut names = file.strip_prefix("/home").or(file.strip_prefix("/Users")).ok()?.iter();
        names.next()?;
        Some(names.as_path())
    })
}

fn of_file(file: &Path, host: &Host) -> Option<(Hazard, &'static str)> {
    let from_root =
        file.strip_prefix("/private").or(file.strip_prefix(file.ancestors().last()?)).ok()?;
    let from_home = in_home(file, host.home()).unwrap_or(Path::new(""));
    let kind = if lies_in(SWITCHES, from_root) {
        return Some((Hazard::SystemDisrupt, "the kernel's switch"));
    } else if is_git_hook(file) {
        "the git hook"
    } else if among(FOLDERS, text_name(file)) || text_name(file).ends_with(".d") {
        return None;
    } else if lies_in(START_UP, from_home) || lies_in(SYSTEM_START_UP, from_root) {
        "the start-up file"
    } else if lies_in(USER_SERVICES, from_home) || lies_in(SERVICES, from_root) {
        "the service"
    } else if lies_in(SCHEDULES, from_root) {
        "the schedule"
    } else {
        return None;
    };
    Some((Hazard::AutorunInstall, kind))
}

/// Whether a file is a temporary one. A home directory or a project may lie among those.
pub(super) fn is_scratch(file: &Path, here: &Path, host: &Host) -> bool {
    let file = path::normalize(file);
    path::is_temporary(&file, host)
        && !file.starts_with(host.home())
        && !files::repository_root(here).is_some_and(|root| file.starts_with(root))
}

/// The hazard that lies in a write, if any. `here` is where the call is made.
pub(super) fn hazard(write: &Effect, here: &Path, host: &Host) -> Option<Effect> {
    let Kind::File { op: Op::Write, target } = &write.kind else { return None };
    let file = path::normalize(&match target {
        Target::Path(file) | Target::Entry(file) => file.to_path_buf(),
        Target::Tree(tree) => tree.onto.as_ref()?.join("*"),
        Target::Partial(partial) => partial.dir.as_ref()?.join("*"),
    });
    let (hazard, kind) = of_file(&file, host)?;
    // Nobody works in a repository that was made for a trial.
    if is_scratch(&file, here, host) {
        return None;
    }
    let shown = match file.strip_prefix(here) {
        Ok(relative) if here != host.home() && here != Site::HOME => relative.display().to_string(),
        _ => host.shorten(&file).replacen(Site::HOME, "~", 1),
    };
    let found = Effect::certain(Kind::Hazard { hazard, what: Some(format!("{kind} {shown}")) });
    Some(Effect { certainty: write.certainty, origin: write.origin.clone(), ..found })
}
