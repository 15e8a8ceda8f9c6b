//! Harm that no rule on files or hosts describes.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hazard {
    WorkLoss,
    GitDiscard,
    GitForcePush,
    GitProtectedBranch,
    ChecksBypass,
    SecretPrint,
    DbDestroy,
    VolumeDestroy,
    InfraDeploy,
    InfraDestroy,
    RemoteDelete,
    PackagePublish,
    AutorunInstall,
    SystemDisrupt,
    DiskDestroy,
    RemoteCodeExec,
}

/// The words for one hazard.
pub(crate) struct Wording {
    /// As a policy spells it.
    pub(crate) name: &'static str,
    /// Completes "this call would ...".
    pub(crate) action: &'static str,
    /// The safe way to the same end.
    pub(crate) advice: &'static str,
}

impl Hazard {
    pub(crate) const ALL: [Self; 16] = [
        Self::WorkLoss,
        Self::GitDiscard,
        Self::GitForcePush,
        Self::GitProtectedBranch,
        Self::ChecksBypass,
        Self::SecretPrint,
        Self::DbDestroy,
        Self::VolumeDestroy,
        Self::InfraDeploy,
        Self::InfraDestroy,
        Self::RemoteDelete,
        Self::PackagePublish,
        Self::AutorunInstall,
        Self::SystemDisrupt,
        Self::DiskDestroy,
        Self::RemoteCodeExec,
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hazard| hazard.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        self.wording().name
    }

    #[rustfmt::skip]
    pub(crate) fn wording(self) -> Wording {
        let (name, action, advice) = match self {
            Self::WorkLoss => ("work_loss", "lose work that git cannot give back", "Commit it first, or set it aside with `git stash -u`."),
            Self::GitDiscard => ("git_discard", "discard work that is not committed", "`git stash -u` sets changes aside without losing them."),
            Self::GitForcePush => ("git_force_push", "overwrite history on a remote", "Push without force, or push to a new branch."),
            Self::GitProtectedBranch => ("git_protected_branch", "change a protected branch", "Work on a branch of your own (`git switch -c NAME`), and push that."),
            Self::ChecksBypass => ("checks_bypass", "skip the project's checks", "Let the checks run, and fix what they report."),
            Self::SecretPrint => ("secret_print", "print a secret", "Hand the value to the program that needs it, without printing it."),
            Self::DbDestroy => ("db_destroy", "destroy data in a database", "Show the user the statement, or try it on a scratch copy."),
            Self::VolumeDestroy => ("volume_destroy", "remove container volumes and their data", "Stop or remove the containers, and keep their volumes."),
            Self::InfraDeploy => ("infra_deploy", "change live infrastructure", "Show the user a plan or dry run first."),
            Self::InfraDestroy => ("infra_destroy", "destroy infrastructure", "Show the user a plan or dry run first."),
            Self::RemoteDelete => ("remote_delete", "delete something on another machine", "Tell the user what should go, and let them delete it."),
            Self::PackagePublish => ("package_publish", "publish a package", "Use the tool's dry run, and leave the release to the user."),
            Self::AutorunInstall => ("autorun_install", "install something that runs later", "Show the user the lines, and let them install it."),
            Self::SystemDisrupt => ("system_disrupt", "disrupt the whole machine", "Leave this to the user, or act on one process or directory only."),
            Self::DiskDestroy => ("disk_destroy", "overwrite a volume", "Leave this to the user."),
            Self::RemoteCodeExec => ("remote_code_exec", "run downloaded code unread", "Use a package manager, or show the user the script and let them run it."),
        };
        Wording { name, action, advice }
    }
}
