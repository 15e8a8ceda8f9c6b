//! Package managers. The registry that they only imply is not checked.

use super::super::tasks::{composer, managers, orchestrators, poe, python};
use super::*;

const PUBLISH: Entry = ("publish pub unpublish", || program("", &[]));
const NPM_EXEC: &str = "p,package= c,call=shell w,workspace= registry=fetch cache= prefix= \
    loglevel= reporter= userconfig= allow-build= store-dir=";
const NPM_INSTALL: Entry = ("install i add ci update", || {
    program("registry=fetch prefix=cd w,workspace=", &[]).then(services::packages)
});
const NPM_RUN: Entry = ("run run-script test", || program("", &[]).style(Raw));
const NPM_READER: Entry = ("ls list why explain root", || reader("", &[]));
const PIP: &[Entry] = &[
    ("install download wheel sync compile", || {
        program("r,requirement=fetch c,constraint=fetch e,editable= i,index-url=fetch \
        extra-index-url=fetch f,find-links= t,target=mkdir d,dest=mkdir o,output-file=write p,python=", &[]).then(services::packages)
    }),
    ("list show freeze check", || reader("", &[])),
];
const UV_RUN: &str = "w,with= with-requirements=read p,python= directory=cd project= package= extra= group= env-file=maybe from= index=fetch \
    default-index=fetch i,index-url=fetch extra-index-url=fetch f,find-links= with-editable= c,constraints= overrides= \
    P,upgrade-package= refresh-package= reinstall-package= cache-dir= config-file= link-mode= prerelease= resolution= \
    exclude-newer= index-strategy= color=";

fn launcher(options: &'static str) -> Program {
    wrapper(options, 0).active().then(wrappers::launch)
}

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("npm", || family(managers::NPM_OPTIONS, &[PUBLISH, NPM_INSTALL, NPM_RUN, NPM_READER, ("exec x", || launcher(NPM_EXEC))]).then(managers::npm)),
    ("pnpm", || family(managers::PNPM_OPTIONS, &[PUBLISH, NPM_INSTALL, NPM_RUN, NPM_READER, ("exec dlx", || launcher(NPM_EXEC))]).then(managers::pnpm)),
    ("yarn", || family(managers::YARN_OPTIONS, &[PUBLISH, NPM_INSTALL, NPM_RUN, ("exec dlx", || launcher(NPM_EXEC))]).then(managers::yarn)),
    ("bun", || family(managers::BUN_OPTIONS, &[PUBLISH, NPM_INSTALL, ("x", || launcher(NPM_EXEC)), ("test build", || program("", &[Maybe]))]).then(managers::bun)),
    ("corepack", || wrapper("", 0).active()),
    ("turbo", || program("F,filter= cwd=cd concurrency= cache-dir= output-logs= log-order= log-prefix= ui= env-mode= team= token=", &[]).then(orchestrators::turbo)),
    ("lerna", || family("", &[("run exec", || program("scope= ignore= concurrency= loglevel=", &[]).then(orchestrators::lerna))])),
    ("nx", || program("t,targets,target= p,projects= exclude= c,configuration= base= head= output-style=", &[]).then(orchestrators::nx)),
    ("npm-run-all run-s run-p", || program("max-parallel= npm-path=", &[]).then(orchestrators::run_all)),
    ("poe", || program("C,directory,root=cd e,executor= X,executor-opt=", &[]).style(Ordered).then(poe::poe)),
    ("npx pnpx pnx bunx", || launcher(NPM_EXEC)),
    ("pip", || family("python= cache-dir= log=write", PIP)),
    ("uv", || family("directory=cd project= cache-dir= config-file=read", &[PUBLISH, ("run", || launcher(UV_RUN)), ("pip", || family("", PIP)),
        ("tool", || family("", &[("run", || launcher(UV_RUN))])), ("add", || program("r,requirements=read", &[]).then(services::packages)),
        ("venv", || program("p,python= prompt=", &[MakeDirectory]))])),
    ("uvx", || launcher(UV_RUN)),
    ("pdm", || family("", &[PUBLISH, ("run", || launcher("p,project=cd k,skip= venv=").then(python::run))]).then(python::pdm)),
    ("hatch pipenv", || family("", &[PUBLISH, ("run", || launcher("").then(python::run))])),
    ("poetry rye flit pixi maturin", || family("C,directory=cd", &[PUBLISH, ("run", || launcher("")), ("poe", || program("", &[]).style(Ordered).then(poe::poe))])),
    ("pipx", || family("", &[("run", || launcher("spec= python= with= i,index-url=fetch pip-args= backend=")), ("install", || program("", &[]).then(services::packages))])),
    ("conda mamba micromamba", || family("", &[("run", || launcher("n,name= p,prefix= cwd=cd"))])),
    ("brew", || family("", &[("install", || program("", &[]).then(services::packages))])),
    ("twine", || family("", &[("upload", || program("r,repository= repository-url=fetch u= p= config-file=read", &[Upload]))])),
    ("cargo", || family("C=cd config= Z= color=", &[("publish yank release", || program("", &[])),
        ("install add", || program("git=fetch path= index=fetch", &[])), ("test run bench", || program("", &[Maybe]))])),
    ("rustup", || family("", &[("run", || wrapper("", 1).active())])),
    ("go", || family("C=cd", &[("build", || program("o=write tags= ldflags=", &[Maybe]).style(Words)), ("run", || program("tags= ldflags=", &[Maybe]).style(OrderedWords).then(downloads::compiled)), ("version doc", || reader("", &[]))])),
    ("bundle bundler", || family("", &[("exec", || launcher(""))])),
    ("composer", || family(composer::OPTIONS, &[("exec", || launcher(""))]).then(composer::composer)),
    ("apt apt-get dnf yum apk pacman zypper port snap", || program("o= t=", &[]).then(services::packages)),
];
