//! Whether git only reads in this repository. Its own settings, and its submodules', can name
//! programs that `git status` or `git diff` would run.

use std::path::Path;

use super::output::Output;
use super::values::is_listed;
use super::{Proven, Prover};
use crate::classify;
use crate::model::Doubt;
use crate::system::limits::grants as limits;
use crate::system::{files, path, platform};

/// Settings that make no reading command run a program, fetch, or open another directory.
const HARMLESS: &str = "core.repositoryformatversion,core.filemode,core.bare,\
    core.logallrefupdates,core.ignorecase,core.precomposeunicode,core.symlinks,core.autocrlf,\
    core.eol,core.safecrlf,core.longpaths,core.quotepath,core.abbrev,core.checkstat,\
    core.trustctime,core.untrackedcache,core.sparsecheckout*,core.whitespace,core.commentchar,\
    core.sharedrepository,core.hookspath,core.editor,core.sshcommand,extensions.objectformat,\
    extensions.refstorage,extensions.worktreeconfig,extensions.relativeworktrees,remote.*.url,\
    remote.*.pushurl,remote.*.fetch,remote.*.push,remote.*.tagopt,remote.*.prune,remote.*.mirror,\
    remote.*.gh-resolved,remote.*.glab-resolved*,remote.pushdefault,branch.*,user.*,author.*,\
    committer.*,submodule.*.url,submodule.*.active,submodule.*.branch,submodule.active,\
    submodule.recurse,pull.*,push.*,fetch.prune,rebase.*,rerere.*,commit.*,tag.gpgsign,gpg.format,\
    merge.*,init.*,gc.*,maintenance.*,index.*,pack.*,feature.*,color.*,advice.*,gui.*,alias.*,\
    !alias.whatchanged,core.excludesfile,\
    credential.*,http.*,receive.*,gitflow.*,lfs.repositoryformatversion,lfs.*.access,\
    lfs.*.locksverify,diff.algorithm,diff.renames,status.showuntrackedfiles,log.date,include.path,\
    includeif.*.path";
/// What `git lfs install --local` writes.
const LFS: [&str; 4] = [
    "filter.lfs.clean\ngit-lfs clean -- %f",
    "filter.lfs.smudge\ngit-lfs smudge -- %f",
    "filter.lfs.process\ngit-lfs filter-process",
    "filter.lfs.required\ntrue",
];
/// The one hook that a reading command starts, when it refreshes the index.
const HOOK: &str = "post-index-change";
const SUBMODULE_MODE: &[u8] = b"160000 ";

fn unanswered() -> Doubt {
    Doubt::new("git did not say how the repository is set up")
}

impl Prover<'_> {
    /// `shows_settings` is for a command that prints them, or the addresses of remotes.
    pub(super) fn check_repository(&self, cwd: &Path, shows_settings: bool) -> Proven<()> {
        let cwd = path::resolve(cwd);
        let Some(top) = files::repository_root(&cwd) else {
            return Err(Doubt::new("it runs git outside a repository"));
        };
        if path::resolve(self.host.home()).starts_with(top) {
            return Err(Doubt::new("the repository holds the whole home directory"));
        }
        // A clone can bring along a bare repository, which git takes before the one around it.
        if cwd.ancestors().take_while(|dir| *dir != top).any(|dir| dir.join("HEAD").exists()) {
            return Err(Doubt::new("its directory may be a bare repository"));
        }
        // Git only answers so many questions, which ends a circle of links.
        let mut pending = vec![top.to_owned()];
        while let Some(top) = pending.pop() {
            self.check_git_settings(&top, shows_settings)?;
            let index = self.budget.git.ask(&top, &["ls-files", "-z", "--stage"]);
            for entry in index.ok_or_else(unanswered)?.split(|byte| *byte == 0) {
                let Some(rest) = entry.strip_prefix(SUBMODULE_MODE) else { continue };
                let name = rest.splitn(2, |byte| *byte == b'\t').nth(1).ok_or_else(unanswered)?;
                let inner = top.join(platform::path_from(name));
                if inner.join(".git").exists() {
                    self.budget.check_time()?;
                    pending.push(inner);
                }
            }
        }
        Ok(())
    }

    fn check_git_settings(&self, top: &Path, shows_settings: bool) -> Proven<()> {
        let git = &self.budget.git;
        let listed = git.ask(top, &["config", "-lz", "--show-scope"]).ok_or_else(unanswered)?;
        let mut fields = str::from_utf8(&listed).map_err(|_| unanswered())?.split('\0');
        let mut hooks = vec![git.shared_dir(top).ok_or_else(unanswered)?.join("hooks")];
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
            if shows_settings && may_be_secret(key, value) {
                return Err(Doubt::new("git's settings may hold a secret"));
            }
            if key == "core.hookspath" {
                hooks.push(self.host.absolute(top, value));
            }
            let is_users = matches!(scope, "system" | "global" | "command");
            let is_harmless = match key {
                "core.fsmonitor" => matches!(value, "true" | "false"),
                // That of a submodule leads back to where it is checked out.
                "core.worktree" => {
                    git.own_dir(top).is_some_and(|dir| path::resolve(&dir.join(value)) == top)
                }
                "core.hookspath" => {
                    !value.starts_with(['%', ':'])
                        && (value.starts_with("~/") || !value.starts_with('~'))
                }
                _ => is_listed(HARMLESS, key) || LFS.contains(&setting),
            };
            if !is_users && !is_harmless {
                return Err(Doubt(format!("the repository sets {key}, which may run a program")));
            }
        }
        if hooks.iter().any(|dir| dir.join(HOOK).exists()) {
            return Err(Doubt(format!("the repository has a {HOOK} hook")));
        }
        Ok(())
    }

    pub(super) fn tracked(&self, cwd: &Path, pathspecs: &[String]) -> Proven<Vec<String>> {
        let mut words = vec!["ls-files", "-z", "--"];
        words.extend(pathspecs.iter().map(String::as_str));
        let listed = self.budget.git.ask(&path::resolve(cwd), &words).ok_or_else(unanswered)?;
        let listed = str::from_utf8(&listed).map_err(|_| unanswered())?;
        let names: Vec<String> = listed.split_terminator('\0').map(str::to_owned).collect();
        limits::NAMES.check(names.len())?;
        Ok(names)
    }

    pub(super) fn top_of_repository(&self, cwd: &Path) -> Proven<Output> {
        let cwd = path::resolve(cwd);
        let top = files::repository_root(&cwd).and_then(Path::to_str).ok_or_else(unanswered)?;
        Ok(Output::Line(top.to_owned()))
    }
}

fn may_be_secret(key: &str, value: &str) -> bool {
    let has_login = |text: &str| {
        let address =
            text.split_once("://").map(|(_, rest)| rest.split('/').next().unwrap_or(rest));
        address.and_then(|it| it.split_once('@')).is_some_and(|(user, _)| user != "git")
    };
    is_listed("*token*,*pass*,*secret*,*header,*apikey*,*api-key*", key)
        || has_login(key)
        || has_login(value)
        || value.contains("password")
        || classify::mask(value) != value
}
