//! Programs that run another command.

use super::super::tasks::{just, make, mise, orchestrators, taskfile};
use super::*;

/// Of the programs that give a command its secrets or its toolchain.
const RUN_OPTIONS: &str = "p,project,projectId= c,config= e,env,environment= s,service= path= \
    f,env-file=maybe account= command=shell node= npm= yarn=";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("xargs", || wrapper("a,arg-file=read d,delimiter= E= I,J= i,replace=attached L= l,max-lines=attached e,eof=attached n,max-args= P,max-procs= s,max-chars= R= S= process-slot-var=", 0).then(wrappers::xargs)),
    ("env cross-env", || wrapper("u,unset= C,chdir=cd S,split-string= P=", 0).then(wrappers::env)),
    ("timeout", || wrapper("s,signal= k,kill-after=", 1)),
    ("time", || wrapper("o,output=write f,format=", 0)),
    ("nice choom", || wrapper("n,adjustment=", 0)),
    ("ionice", || wrapper("c,class= n,classdata=", 0)),
    ("stdbuf", || wrapper("i,input= o,output= e,error=", 0)),
    ("nohup setsid unbuffer faketty chronic ifne zrun linux32 linux64 busybox toybox command", || wrapper("", 0)),
    ("caffeinate", || wrapper("t= w=", 0)),
    ("taskset chrt setarch", || wrapper("", 1)),
    ("flock lckdo", || wrapper("w,wait,timeout= E,conflict-exit-code=", 1).then(wrappers::flock)),
    ("watch", || wrapper("n,interval=", 0).then(wrappers::watch)),
    ("parallel", || wrapper("j,jobs,P,max-procs= a,arg-file=read n,N,max-args,max-replace-args= max-lines= arg-sep= nice= \
        joblog=write results=mkdir timeout= colsep= halt= delay= retries= tagstring= I= S,sshlogin= L= d,delimiter= wd,workdir=cd tmpdir= env= memfree= load=", 0).active().then(wrappers::parallel)),
    ("sem", || wrapper("j,jobs= id=", 0).active().then(wrappers::line)),
    ("sudo doas sudoedit", || wrapper("u,user= g,group= D,chdir=cd p,prompt= C= h,host= R= T= U=", 0).active().then(wrappers::sudo)),
    ("pkexec run0", || wrapper("u,user= g,group=", 0).active()),
    ("chroot gosu su-exec setuidgid faketime", || wrapper("userspec=", 1).active()),
    ("strace ltrace", || wrapper("o,output=write e= p= s= u= E= P= a=", 0).active()),
    ("valgrind fakeroot firejail proxychains proxychains4 torsocks ccache sccache dbus-run-session dbus-launch heaptrack \
        eatmydata catchsegv tini dumb-init", || wrapper("", 0).active()),
    ("nsenter", || wrapper("t,target= S,setuid= G,setgid=", 0).active()),
    ("unshare", || wrapper("map-user= map-group= S,setuid= G,setgid= R,root= w,wd=cd propagation=", 0).active()),
    ("prlimit", || wrapper("p,pid= o,output= n=attached", 0).active()),
    ("setpriv", || wrapper("reuid= regid= ruid= euid= rgid= egid= groups= inh-caps= ambient-caps= bounding-set= pdeathsig=", 0).active()),
    ("systemd-run systemd-inhibit systemd-cat", || wrapper("u,unit= p,property= E,setenv= M,machine= uid= gid= slice= description= \
        working-directory=cd what= who= why= mode=", 0).active()),
    ("numactl", || wrapper("N,cpunodebind= m,membind= C,physcpubind= i,interleave= p,preferred=", 0).active()),
    ("chpst", || wrapper("u= U= e= n= m= b=", 0).active()),
    ("perf", || family("", &[("stat record trace", || wrapper("e,event= o,output=write F,freq= p,pid= r,repeat= call-graph=", 0).active())])),
    ("gdb xterm", || program("", &[Maybe]).style(Raw).then(wrappers::after_command_option)),
    ("xvfb-run", || wrapper("s,server-args= n,server-num= e=write f=", 0).active()),
    ("sshpass", || wrapper("p= f=read d=", 0).active()),
    ("entr", || wrapper("", 0).active()),
    ("dotenv dotenv-cli env-cmd godotenv", || wrapper("e,f,file=read v=", 0).active().then(wrappers::with_settings)),
    ("su runuser", || program("c,command,session-command=shell s,shell= g,group= u,user=", &[]).then(wrappers::login)),
    ("sg", || program("c=shell", &[Skip, Shell])),
    ("script", || program("c,command=shell t=attached", &[Write, Skip]).then(wrappers::login)),
    ("hyperfine", || program("w,warmup= r,runs= p,prepare=shell c,cleanup=shell s,setup=shell n= export-json=write export-markdown=write", &[Shell])),
    ("concurrently conc", || program("n,names= c,prefix-colors= p,prefix= s,success= m,max-processes= l,prefix-length= t,timestamp-format= \
        hide= restart-tries= restart-after= kill-signal= teardown=shell", &[]).then(orchestrators::concurrently)),
    ("pee mispipe", || program("", &[Shell])),
    ("make gnumake", || program("f,file,makefile=read C,directory=cd I,include-dir= o,old-file= W,what-if= E,eval= l=attached j,jobs=attached O=attached", &[]).then(make::make)),
    ("just", || program(just::OPTIONS, &[]).style(Ordered).then(just::just)),
    ("task go-task", || program(taskfile::OPTIONS, &[]).then(taskfile::task)),
    ("nix-shell", || program("run,command=shell p= I=", &[])),
    ("nodemon", || program("x,exec=shell w,watch= e,ext= i,ignore= d,delay= config=", &[Maybe])),
    ("cross-env-shell", || program("", &[]).style(Raw).then(wrappers::line)),
    ("watchexec", || wrapper("e,exts= w,watch= i,ignore= f,filter= d,debounce=", 0).active().then(wrappers::line)),
    ("shx", || wrapper("", 0).active()),
    ("del-cli", || program("cwd=cd", &[DeleteAll]).dry_run("d dry-run")),
    ("doppler op infisical railway dotenvx devbox foreman honcho volta", || family("", &[("run", || wrapper(RUN_OPTIONS, 0).active())])),
    ("chamber", || family("", &[("exec", || program("", &[]).then(wrappers::after_separator))])),
    ("nix", || family("", &[("develop shell", || program("", &[]).style(Raw).then(wrappers::after_command_option))])),
    ("nvm", || family("", &[("exec", || wrapper("", 1).active())])),
    ("direnv", || family("", &[("exec", || wrapper("", 1).active())])),
    ("mise", || family(mise::OPTIONS, &[("exec x", || program("", &[]).then(wrappers::after_separator))]).then(mise::mise)),
    ("asdf rbenv pyenv fnm", || family("", &[("exec x", || program("", &[]).then(wrappers::after_separator))])),
    ("ssh-agent", || program("a= t=", &[]).style(Ordered).then(wrappers::optional)),
    ("expect", || program("c=", &[]).style(Ordered).then(terminals::expect)),
    ("tmux", || program("L= S= f=read c=shell", &[]).style(Ordered).then(terminals::tmux)),
    ("screen", || program("S= c=read e= h= p= t= T=", &[]).style(Ordered).then(terminals::screen)),
];
