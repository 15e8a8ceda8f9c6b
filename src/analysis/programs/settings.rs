//! Commands that change a lasting setting of macOS or Windows. Each counts as a write to the file
//! that holds the setting, so the rules on files decide.

use super::prelude::*;
use super::uses::rows;

/// `PROGRAMS | WORDS | FILE`. One of the words must be given, of each group that `&` joins. A word
/// is a glob in which case does not count, and one with `^` has to come first.
const SETTINGS: &str = "\
security | ^add-* ^delete-* ^remove-* ^import ^set-*-password | ~/Library/Keychains/login.keychain-db
networksetup | -set* -create* -remove* -delete* -add* -order* -switch* | /Library/Preferences/SystemConfiguration/preferences.plist
scutil | --set | /Library/Preferences/SystemConfiguration/preferences.plist
systemsetup | -set* | /Library/Preferences/.GlobalPreferences.plist
pmset | ^-[abcu] ^repeat ^schedule ^restoredefaults ^*sleep ^hibernatemode | /Library/Preferences/com.apple.PowerManagement.plist
spctl | --master-* --global-* --add --remove --disable --enable | /var/db/SystemPolicy
tmutil | ^disable ^enable ^setdestination ^removedestination | /Library/Preferences/com.apple.TimeMachine.plist
dscl | ?(-)create ?(-)append ?(-)merge ?(-)change ?(-)passwd ?(-)delete | /var/db/dslocal/nodes/Default
dseditgroup | edit create delete | /var/db/dslocal/nodes/Default
chsh | -s* --shell* | /etc/passwd
tccutil | ^reset | ~/Library/Application Support/com.apple.TCC/TCC.db
xcode-select | -s --switch -r --reset | /var/db/xcode_select_link
socketfilterfw | --set* --add --remove --block* --unblock* | /Library/Preferences/com.apple.alf.plist
pfctl | -d -f -F | /dev/pf
setx | ^[a-z_]* | ~/NTUSER.DAT
reg | ^add ^delete ^import ^restore | ~/NTUSER.DAT
[environment]::setenvironmentvariable | user machine | ~/NTUSER.DAT
set-itemproperty new-itemproperty remove-itemproperty set-item new-item remove-item | hkcu:* hklm:* registry::* | ~/NTUSER.DAT
netsh | set add delete reset | /Windows/System32/config/SYSTEM
set-netfirewallprofile new-netfirewallrule set-netfirewallrule remove-netfirewallrule set-dnsclientserveraddress | * | /Windows/System32/config/SYSTEM
set-mppreference add-mppreference | * | /Windows/System32/config/SOFTWARE
net | ^user ^localgroup & */add */del */delete | /Windows/System32/config/SAM
new-localuser set-localuser add-localgroupmember | * | /Windows/System32/config/SAM
clear-recyclebin | * | /$Recycle.Bin";

pub(super) fn change(run: &mut Run, raw: &Args) {
    consult(run, run.name, &raw.operands);
}

/// Records the setting that `program` changes with these words, if any.
pub(super) fn consult(run: &mut Run, program: &str, words: &[Text]) {
    let program = program.to_lowercase();
    let mut row = rows(SETTINGS, program.trim_end_matches(".exe"));
    let Some((groups, file)) = row.find_map(|row| row.split_once("| ")) else { return };
    let is_given = |wanted: &str| {
        let (glob, most) = wanted.strip_prefix('^').map_or((wanted, usize::MAX), |glob| (glob, 1));
        let pattern = Wildcard::folding(glob, true);
        wanted == "*" || words.iter().take(most).any(|word| pattern.matches(word.start()))
    };
    if groups.split('&').all(|group| group.split_whitespace().any(is_given)) {
        let file = run.in_home(&file.into());
        // A service holds the file open, so a saved copy could not be put back.
        run.sparing(Damage::None, |run| run.act(Op::Write, &file));
    }
}

impl Run<'_, '_> {
    /// `path`, with the home directory for a `~/` at its start.
    pub(super) fn in_home(&self, path: &Text) -> Text {
        match path.past("~/") {
            Some(rest) => Text::from(self.shell.host.home()).child(&rest),
            None => path.clone(),
        }
    }
}
