//! The ways in which programs use a secret without showing it.

use std::borrow::Cow;

use super::prelude::*;

/// Endings of the options with which any program takes a file that it only uses.
const USING: &str = "env-file envfile dotenv dotenv-path dotenv-config-path kubeconfig key keyfile \
    key-file key-path identity-file cert certfile cert-file certificate cacert keystore password-file \
    passphrase-file token-file netrc-file defaults-file defaults-extra-file var-file backend-config \
    userconfig env variables-file vars-file secrets-file credentials credentials-file";

/// `PROGRAMS | OPTIONS`: further such options.
const OWN_OPTIONS: &str = "\
ssh scp sftp autossh mosh ssh-copy-id | -i -F
curl | -E -K --config -b --cookie
wget | --load-cookies --config
dotenv dotenv-cli dotenvx env-cmd godotenv | -e -f --file
foreman honcho nf overmind heroku | -e --env
age rage | -i --identity
sshpass | -f
openssl | -sign -pass -passin -passout -kfile -CA -CAfile
ansible ansible-playbook | -e --extra-vars --vault-id
act | --secret-file
newman | -e --environment
http-server | -K -C
terraform tofu | -state";

/// `PROGRAMS | NEEDS | UNLESS`: commands that show nothing of the files, words and input that they
/// are given. One word of each group in `NEEDS`, which `&` joins, must be there.
const QUIET: &str = "\
wc file md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum shasum cksum sum md5 | |
ssh-add ssh-keygen keytool jarsigner apksigner dos2unix unix2dos code subl dotenv-linter | |
cmp | | -l -b --verbose --print-bytes
diff | -q --brief -rq -qr -qs -sq |
git | diff & --quiet --stat --name-only --name-status --numstat --shortstat | -p --patch
git | hash-object | -w
sd | | -p --preview
yq | -i --inplace |
openssl | x509 req crl verify dgst md5 sha1 sha256 sha512 -pubin -nokeys |
openssl | -pubout -noout | -text
gpg gpg2 | --import --show-keys -c -e --symmetric --encrypt |
sops | -e --encrypt encrypt |
ansible-vault | encrypt |
age rage | -r -R -p --recipient --passphrase | -d --decrypt
kubectl oc | apply replace delete | -o --output -oyaml -ojson
kubectl oc | create & secret |
kubeseal | | --recovery-unseal
helm | install upgrade lint | --dry-run --debug
docker podman nerdctl | secret & create |
gh glab | secret & set |
fly flyctl wrangler supabase doppler | secret secrets & set put import bulk upload |
vercel netlify | env env:set env:import & add env:set env:import |
vault | put patch login |
aws | create-secret put-secret-value update-secret put-parameter import-certificate |
gcloud | secrets & create add |
az | keyvault & import |";

/// The same for commands that take a password, or statements that may hold one, as their input.
const TAKING_INPUT: &str = "\
sudo | -S -kS -Sk --stdin |
gh glab | login |
chpasswd passwd htpasswd kinit psql mysql mariadb | |
git | credential & approve |
kubectl oc | create & - | -o --output -oyaml -ojson";
/// Options with which any program does.
const INPUT_OPTIONS: &str = "--password-stdin --token-stdin --passphrase-stdin --with-token \
    --with-api-key --passphrase-fd";

/// The columns after the first, of the rows that name `program`.
pub(super) fn rows(table: &'static str, program: &str) -> impl Iterator<Item = &'static str> {
    // Every command is looked up and few are listed, so one search spares reading each row.
    let table = if table.contains(program) { table } else { "" };
    let rows = table.lines().filter_map(|row| row.split_once('|'));
    rows.filter(move |(programs, _)| among(programs, program)).map(|(_, rest)| rest)
}

/// A word without the value that is attached to it.
pub(super) fn head(word: &Text) -> &str {
    word.start().split('=').next().unwrap_or("")
}

pub(super) fn has_any(words: &[Text], list: &str) -> bool {
    words.iter().any(|word| among(list, head(word)))
}

fn is_listed(table: &'static str, program: &str, words: &[Text]) -> bool {
    rows(table, program).filter_map(|row| row.split_once('|')).any(|(needs, unless)| {
        let mut groups = needs.split('&').filter(|group| !group.trim().is_empty());
        groups.all(|group| has_any(words, group)) && !has_any(words, unless)
    })
}

pub(super) fn is_quiet(program: &str, words: &[Text]) -> bool {
    is_listed(QUIET, program, words)
}

pub(super) fn takes_input(program: &str, words: &[Text]) -> bool {
    has_any(words, INPUT_OPTIONS) || is_listed(TAKING_INPUT, program, words)
}

/// `--env_file` and `ENV_FILE=` as `env-file`.
pub(super) fn option_name(word: &Text) -> Option<String> {
    if !word.starts_with('-') && !word.contains('=') {
        return None;
    }
    Some(head(word).trim_start_matches('-').to_lowercase().replace('_', "-"))
}

/// The positions of the values of the options that are `wanted`, attached or not.
pub(super) fn values(words: &[Text], wanted: impl Fn(&Text) -> bool) -> Vec<usize> {
    let options = words.iter().enumerate().filter(|(_, word)| wanted(word));
    options.map(|(at, word)| if word.contains('=') { at } else { at + 1 }).collect()
}

pub(super) fn is_own_option(program: &str, word: &Text) -> bool {
    word.starts_with('-') && rows(OWN_OPTIONS, program).any(|options| among(options, head(word)))
}

/// Whether a mount has the same name in the container, where only its name can guard it.
fn keeps_name(mount: &Text) -> bool {
    let mut names = mount.keyword().split(':').map(|path| Path::new(path).file_name());
    matches!((names.next(), names.next()), (Some(outside), Some(inside)) if outside == inside)
}

/// `words`, with those marked that name a file which the program only uses. The options of a
/// program that `only_reads`, such as `sort --key`, mean other things.
pub(super) fn marked<'w>(program: &str, words: &'w [Text], only_reads: bool) -> Cow<'w, [Text]> {
    let program = match words {
        [_, flag, module, ..] if flag == "-m" && program.starts_with("python") => module.keyword(),
        _ => program,
    };
    let uses = |word: &Text| {
        let is_usual = |name: String| USING.split_whitespace().any(|end| name.ends_with(end));
        !only_reads && (option_name(word).is_some_and(is_usual) || is_own_option(program, word))
    };
    let mut words = Cow::Borrowed(words);
    let mut used = values(&words, uses);
    if among("docker podman nerdctl", program) {
        let mounts = values(&words, |word| among("-v --volume", head(word)));
        used.extend(mounts.into_iter().filter(|at| words.get(*at).is_some_and(keeps_name)));
    }
    for at in used {
        if let Some(word) = words.to_mut().get_mut(at) {
            word.source.is_used = true;
        }
    }
    words
}

/// The words of a quiet program.
pub(super) fn all_marked(words: &[Text]) -> Vec<Text> {
    let mut words: Vec<Text> = words.iter().cloned().map(Text::spent).collect();
    for word in &mut words {
        word.source.is_used = true;
    }
    words
}
