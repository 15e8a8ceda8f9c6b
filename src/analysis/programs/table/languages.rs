//! Shells, interpreters, compilers, formatters and test runners.

use super::super::powershell;
use super::super::tasks::{deno, managers};
use super::*;

const NODE: &str = "version,v e,eval= p,print= r,require=maybe import=maybe loader= input-type= env-file=read C,conditions= title= run=";
const PYTHON: &str = "py pyi";
const WEB: &str = "js jsx mjs cjs ts tsx vue";
const C: &str = "c h cc cpp hpp";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("bash rbash sh zsh dash ksh ash mksh fish", || wrapper("", 0).style(Raw).then(interpreters::shell)),
    ("python pypy py ipython", || program("", &[]).style(Raw).then(interpreters::python)),
    ("node nodejs tsx ts-node", || program(NODE, &[]).style(Ordered).then(managers::node)),
    ("deno", || family("", &[("run", || program("c,config=read", &[]).style(Ordered).then(deno::module)),
        ("task", || program("c,config= cwd= f,filter=", &[]).style(Ordered).then(deno::task)),
        ("eval", || program("", &[]).then(interpreters::javascript)), ("publish", || program("", &[]))])),
    ("pwsh powershell PowerShell Powershell", || program("", &[]).style(Raw).then(powershell::launch)),
    ("perl", || program("e,E= i=attached I= M=attached m=attached F=attached x=attached C=attached", &[]).style(Ordered).then(interpreters::other)),
    ("ruby", || program("e= i=attached I= r= F=attached C=cd", &[]).style(Ordered).then(interpreters::other)),
    ("php", || program("e,r= d= c=read S= t=", &[]).style(Ordered).then(interpreters::php)),
    ("lua luajit Rscript julia osascript tclsh", || program("e= l=", &[]).style(Ordered).then(interpreters::other)),
    ("java", || program("cp,classpath= jar=read", &[Maybe]).style(Words).then(downloads::compiled)),
    ("gcc g++ cc c++ clang clang++", || program("o=write I= L= l= D= U= x= include=read f=attached W=attached m=attached s=attached p=attached O=attached g=attached", &[Read]).then(formatters::compiler)),
    ("cpp objcopy", || program("o=write I= D= U= O= B= j= R=", &[Read, Write])),
    ("strip", || program("o=write R= K= N=", &[Edit]).with("o", &[Read])),
    ("rustc", || program("o=write out-dir=mkdir edition= crate-type= crate-name= C= L= l= cfg= target= explain= print=", &[Read])),
    ("javac", || program("d=mkdir cp,classpath= source= target=", &[Read]).style(Words)),
    ("pytest py.test", || program("k= m= p= o= W= n= c=read r= rootdir= ignore= deselect= junitxml,junit-xml=write tb= maxfail=", &[Maybe])),
    ("jest vitest mocha", || program("t,testNamePattern= g,grep= c,config=read outputFile=write", &[Maybe])),
    ("black isort", || program("l,line-length= config=read exclude= profile= t=", &[Edit]).with("check check-only diff", &[Read]).sources(PYTHON)),
    ("autopep8 yapf autoflake", || program("", &[Read]).with("i in-place", &[Edit]).sources(PYTHON)),
    ("mypy pylint flake8 pyright pyflakes pycodestyle bandit", || program("config-file,config,rcfile=read p= m= c= d,disable= select= ignore= exclude= max-line-length=", &[Read]).sources(PYTHON)),
    ("ruff", || family("config=", &[
        ("check", || program("select= ignore= extend-select= exclude= config= output-format= o,output-file=write", &[Read]).with("fix", &[Edit]).sources(PYTHON)),
        ("format", || program("config= exclude= line-length=", &[Edit]).with("check diff", &[Read]).sources(PYTHON))])),
    ("eslint", || program("c,config=read ext= f,format= o,output-file=write rule= max-warnings=", &[Read]).with("fix", &[Edit]).sources(WEB)),
    ("prettier", || program("config=read parser= ignore-path= plugin= log-level= tab-width= print-width=", &[]).then(formatters::prettier)),
    ("mdformat", || program("wrap= end-of-line= exclude= extensions= codeformatters=", &[Edit]).with("check", &[Read]).sources("md")),
    ("tsc", || program("p,project=maybe outDir=mkdir outFile=write target= module=", &[Maybe])),
    ("rustfmt", || program("edition= config= config-path=", &[Edit]).with("check", &[Read]).sources("rs")),
    ("gofmt goimports", || program("r=", &[Read]).with("w", &[Edit]).sources("go")),
    ("clang-format", || program("style=", &[Read]).with("i", &[Edit]).style(Words).sources(C)),
    ("shfmt", || program("i=", &[Read]).with("w", &[Edit]).sources("sh bash")),
    ("shellcheck", || reader("e,exclude= f,format= s,shell= S,severity=", &[Read])),
    ("ninja cmake meson bazel tox nox configure", || program("f=maybe", &[Maybe])),
    ("mvn mvnw gradle gradlew sbt", || program("f,file=maybe D=attached P=attached x,exclude-task= p=cd", &[])),
    ("rails rake artisan django-admin mix", || program("", &[])),
    ("coverage", || family("", &[("run", || wrapper("source= rcfile=read omit= include=", 0).then(wrappers::launch))])),
];

/// Modules of Python's library that `python -m` runs.
#[rustfmt::skip]
pub(super) const MODULES: &[Entry] = &[
    ("json.tool", || program("indent=", &[Read, Write])),
    ("ast dis tokenize doctest base64", || program("", &[Read])),
    ("gzip", || program("", &[]).then(|run, args| everyday::compress_as(run, args, &".gz".into(), true))),
    ("compileall py_compile", || program("x= j= d=", &[Read]).sources(PYTHON).then(formatters::bytecode)),
    ("timeit", || program("s,setup= n,number= r,repeat= u,unit=", &[]).then(interpreters::timeit)),
    ("venv virtualenv", || program("prompt= p,python=", &[MakeDirectory])),
    ("http.server", || program("d,directory=list b,bind=", &[])),
    ("unittest", || program("s,start-directory=list p,pattern= k= t=", &[]).then(interpreters::unittest)),
    ("zipfile tarfile", || program("c,create= e,extract= l,list=read t,test=read", &[]).then(archives::python)),
    ("cProfile profile pdb trace", || wrapper("o=write s=", 0).then(wrappers::launch)),
];
