//! What tools print about their own set-up, where a later word or an `eval` is made from it.

use super::prelude::*;
use super::uses::rows;

/// `PROGRAMS | WORDS | OUTPUT`. Each of the words must be given, or one of those that `/` joins.
///
/// An output is [`SETTINGS`], [`PROGRAM`], [`NAME`], or a sample. In that, `~` is the home directory, `*` is
/// not known, and `$NAME` before it is a variable that takes its place.
const ANSWERS: &str = "\
pyenv rbenv nodenv goenv jenv plenv phpenv frum zoxide starship | init/virtualenv-init/shell | settings
mise rtx asdf fnm nvm volta | env/activate/hook-env/direnv | settings
conda mamba micromamba | shell/shell.bash/shell.zsh/shell.posix | settings
brew devbox pixi | shellenv/shell-hook | settings
direnv | export/hook | settings
poetry pdm | env/venv activate | settings
opam docker-machine | env | settings
minikube | docker-env/podman-env | settings
luarocks | path | settings
nix | print-dev-env | settings
cargo | llvm-cov show-env | settings
ssh-agent keychain dircolors path_helper gimme register-python-argcomplete | | settings
kubectl helm gh glab docker kind minikube npm pnpm rustup | completion/completions | settings
aws | export-credentials | export AWS_SECRET_ACCESS_KEY=\"$AWS_SECRET_ACCESS_KEY\"
pyenv rbenv nodenv goenv asdf mise rustup nvm | which | program
xcrun | -f/--find/-find | program
yarn | bin * | program
uv | python find | */python
poetry | env info -e/--executable | */python
pipenv | --py | */python
poetry | env info -p/--path | ~/.cache/pypoetry/virtualenvs/*
go | env GOCACHE | $GOCACHE ~/.cache/go-build
go | env GOMODCACHE | $GOMODCACHE ~/go/pkg/mod
go | env GOPATH | $GOPATH ~/go
go | env GO* | *
go | env | settings
go | list {{.Dir}} ./... | ./*
gofmt goimports gofumpt | -l . | ./*.go
pip pip3 | cache dir | $PIP_CACHE_DIR ~/.cache/pip
uv | cache dir | $UV_CACHE_DIR ~/.cache/uv
npm | root -g/--global | /usr/local/lib/node_modules
npm | get cache | $npm_config_cache ~/.npm
yarn | cache dir | $YARN_CACHE_FOLDER ~/.cache/yarn
git | describe | name
docker podman | ps/images -q/--quiet/{{.Names}}/{{.ID}} | name
kubectl | get name/-oname | name
uname | | name
hostname | | localhost
uuidgen | | 3f2b8c1e-7a94-4d06-b5e3-9c0d1a2e4f68";

/// Shell code that only changes what later names stand for.
const SETTINGS: &str = "settings";
/// The path of the program that the last word names.
const PROGRAM: &str = "program";
/// Lines that are not known, but are no absolute paths.
const NAME: &str = "name";

/// The output that the table has for this program with these words.
fn answer(program: &str, words: &[Text]) -> Option<&'static str> {
    let is_given = |wanted: &str| match wanted.strip_suffix('*') {
        Some(start) => words.iter().skip(1).any(|word| word.starts_with(start)),
        None => words.iter().any(|word| word == wanted || wanted.split('/').any(|it| word == it)),
    };
    let mut answers = rows(ANSWERS, program).filter_map(|row| row.split_once("| "));
    let (_, output) = answers.find(|(wanted, _)| wanted.split_whitespace().all(is_given))?;
    Some(output)
}

fn sample(run: &Run, mut output: &str) -> Text {
    if let Some((name, usual)) = output.strip_prefix('$').and_then(|rest| rest.split_once(' ')) {
        match run.variable(name) {
            Some(value) if !value.is_empty() => return value,
            _ => output = usual,
        }
    }
    let home = Text::from(run.shell.host.home());
    let text = Sketch::from(output).replace_with("*", &Sketch::unknown()).replace_with("~", &home);
    let mut sample = Text::from(text);
    sample.source.sampled = true;
    sample
}

/// Says what the program prints, if the table knows and something takes it.
pub(super) fn consult(run: &mut Run, words: &[Text]) {
    if run.shell.output.is_none() || run.shell.mode.remote {
        return;
    }
    let mut line = match (answer(run.name, words), words.last()) {
        // `ssh-agent COMMAND` prints what that does.
        (Some(SETTINGS), _) if run.output.as_ref().is_some_and(Stream::is_empty) => return,
        (Some(SETTINGS), _) => "export PATH=\"$PATH\"".into(),
        (Some(PROGRAM), Some(name)) => run.state.program_path(name, run.shell.host),
        (Some(NAME), _) => Text::unknown_name(),
        (Some(output), _) => sample(run, output),
        (None, _) => return,
    };
    // It gives away as much as the output that it stands for.
    let replaced = run.output.take().unwrap_or_else(|| run.derived());
    line.source.held.merge(&replaced.source.held);
    run.print_line(&line);
}
