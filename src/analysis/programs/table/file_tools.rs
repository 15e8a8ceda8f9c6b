//! Programs that list, make, move, pack and remove files, and those that report on the system.

use super::*;

const RSYNC: &str = "e,rsh= exclude= include= exclude-from= include-from=read f,filter= files-from= n,dry-run \
    rsync-path= log-file=write password-file=read port= timeout= bwlimit= chmod= chown= max-size= min-size= \
    backup-dir= suffix= link-dest= compare-dest= T,temp-dir= info= out-format= copy-dest= partial-dir= B,block-size= max-delete= \
    compress-level= modify-window= contimeout= M,remote-option= iconv= write-batch=write";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("ls dir vdir", || reader("I,ignore= hide= w,width= T,tabsize= sort= time= time-style= format= block-size=", &[List]).recursive("R recursive").then(printers::ls)),
    ("find bfs", || reader("", &[]).style(Raw).then(find::find)),
    ("fd fdfind", || reader("", &[]).style(Raw).then(grep::fd)),
    ("tree eza exa lsd", || reader("L,level= I,ignore-glob= P= o=write filelimit= charset= sort=", &[List])),
    ("du dust", || reader("d,max-depth= B,block-size= t,threshold= exclude= X,exclude-from=read", &[List])),
    ("stat", || reader("c,format= printf= f=", &[List])),
    ("basename", || reader("s,suffix=", &[]).then(printers::basename)),
    ("dirname", || reader("", &[]).then(printers::dirname)),
    ("realpath readlink", || reader("relative-to= relative-base=", &[]).then(printers::realpath)),
    ("which", || reader("", &[]).then(printers::which)),
    ("whoami id", || reader("", &[]).then(printers::whoami)),
    ("date", || reader("d,date= r,reference= f,file=read v= s,set= I=attached", &[]).unless("s").then(printers::date)),
    ("arch", || reader("arch= e= d=", &[]).style(OrderedWords).then(wrappers::optional)),
    ("uname nproc uptime free df lsof who w groups tty locale getconf printenv whereis \
        lscpu lsblk blkid getent vmstat netstat sw_vers uuidgen getfacl locate namei pathchk findmnt mountpoint whatis apropos logname pstree lsb_release", || reader("", &[])),
    ("ps", || reader("", &[]).style(Raw).then(processes::ps)),
    ("pgrep pidof", || reader("", &[]).style(Raw).then(processes::pgrep)),
    ("mktemp", || program("p= suffix= tmpdir=attached", &[]).then(printers::mktemp)),
    ("mkdir", || program("m,mode=", &[MakeDirectory])),
    ("touch", || program("d,date= t= r,reference= time= A=", &[Touch]).spares_links("h no-dereference")),
    ("truncate", || program("s,size= r,reference=", &[Write])),
    ("fallocate", || program("l,length= o,offset=", &[Write])),
    ("mkfifo mknod", || program("m,mode=", &[]).then(system::special_file)),
    ("rm", || program("r,R,recursive", &[]).then(everyday::rm)),
    ("rmdir unlink", || program("", &[Delete])),
    ("trash trash-put rmtrash rimraf srm wipe", || program("", &[DeleteAll])),
    ("gio", || family("", &[("trash remove", || program("", &[DeleteAll]))])),
    ("ddrescue", || program("b= i= o= s= r=", &[Read, Write])),
    ("shred", || program("n,iterations= s,size= random-source=read", &[Write]).then(everyday::shred)),
    ("cp", || program("t,target-directory= S,suffix= r,R,recursive a,archive", &[]).then(copy::cp)),
    ("mv", || program("t,target-directory= S,suffix=", &[]).then(copy::mv)),
    ("ln link", || program("t,target-directory= S,suffix=", &[]).then(copy::ln)),
    ("install", || program("t,target-directory= m,mode= o,owner= g,group= S,suffix=", &[]).then(copy::install)),
    ("rename prename rename.ul", || program("", &[]).dry_run("n nono no-act").then(copy::rename_all)),
    ("rsync", || program(RSYNC, &[]).dry_run("n list-only").then(sync::sync)),
    ("dd dcfldd dc3dd", || program("", &[]).then(everyday::dd)),
    // A mode such as `-x` looks like an option.
    ("chmod", || program("reference= R,recursive", &[Skip, Touch]).with("reference r w x X s t N", &[Touch]).recursive("R").then(system::permissions)),
    ("chown chgrp chflags chcon", || program("from= reference= R,recursive", &[Skip, Touch]).with("reference", &[Touch]).recursive("R").spares_links("h no-dereference R").then(system::permissions)),
    ("chattr", || program("v= p=", &[Skip, Touch]).with("a A c C d D e i j s S u", &[Touch]).recursive("R")),
    ("setfacl", || program("m,modify= x,remove= set= M=read R,recursive", &[Touch]).recursive("R")),
    ("split", || program("l,lines= b,bytes= C,line-bytes= n,number= a,suffix-length= t= p= additional-suffix= filter=shell", &[Read, Skip]).then(everyday::split)),
    ("csplit", || program("f,prefix= b,suffix-format= n,digits=", &[Read, Skip]).then(everyday::csplit)),
    ("tar bsdtar jar", || program("", &[]).style(Raw).then(archives::tar)),
    ("zip", || program("", &[]).style(Raw).then(archives::zip)),
    ("unzip", || program("", &[]).style(Raw).then(archives::unzip)),
    ("7z 7za 7zz ar unrar", || program("o= p=attached x=attached t=attached m=attached", &[]).then(archives::seven_zip)),
    ("cpio", || program("F,file,I,O= H,format= R,owner= D,directory=cd", &[]).then(archives::cpio)),
    ("gzip gunzip pigz bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd pzstd lz4 unlz4 brotli compress uncompress", || program("S,suffix= T,threads= o=write p= M= F,format=", &[]).then(everyday::compress)),
    ("gpg gpg2 age", || program("o,output=write r,recipient= u,local-user= passphrase= passphrase-file=read i,identity=read homedir=", &[Maybe])),
    ("openssl", || program("in=read out=write key=read inkey=read keyout=write cert=read CAfile=read CA=read CAkey=read signkey=read \
        config=read sign=read kfile=read connect=host servername= subj= days= newkey= pass= passin= passout= k= addext= \
        hmac= macopt= K= iv= S= iter= md= name= pkeyopt= inform= outform= signature=read verify=maybe extfile=read", &[Skip, Maybe]).style(Words).then(everyday::openssl)),
    ("ssh-keygen", || program("f= t= b= C= N= P= R= F= m= E=", &[]).then(everyday::ssh_keygen)),
    ("ssh-add", || program("t= E=", &[Read])),
    ("crontab", || program("u=", &[Read])),
    ("open xdg-open", || program("a= b=", &[Maybe]).with("R", &[List])),
    ("ffmpeg", || program("i=fetch", &[]).style(Words).then(everyday::last_is_result)),
    ("convert magick", || program("", &[Maybe]).style(Words).then(everyday::last_is_result)),
    ("kill", || program("", &[]).style(Raw).then(processes::kill)),
    ("pkill killall", || program("", &[]).style(Raw).then(processes::kill_by_name)),
    ("sync fuser logger man", || program("", &[])),
];
