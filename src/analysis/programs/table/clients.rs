//! Network clients.

use super::*;

const WGET: &str = "O,output-document= P,directory-prefix= o,output-file=write a,append-output=write i,input-file= \
    post-data= post-file= body-data= body-file= method= header= U,user-agent= referer= user= password= t,tries= \
    T,timeout= w,wait= l,level= A,accept= R,reject= e,execute= Q= D,domains= X= I= n= limit-rate= load-cookies=read \
    save-cookies=write certificate=read private-key=read ca-certificate=read config=read progress= waitretry= http-user= \
    http-password= ftp-user= ftp-password= proxy-user= proxy-password= connect-timeout= read-timeout= dns-timeout= cut-dirs= \
    B,base= accept-regex= reject-regex= exclude-domains= restrict-file-names= secure-protocol= retry-on-http-error= bind-address=";
const POSTED: &str = "b,body=send t,title=send F,body-file,notes-file=upload n,notes=send R,repo= B,base= H,head= l,label= a,assignee=";
const GH_ITEMS: &[Entry] = &[
    ("create comment edit review close merge", || program(POSTED, &[])),
    ("view list status diff checks", || program("", &[])),
];

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("curl", || program(http::CURL_OPTIONS, &[]).then(http::curl)),
    ("wget wget2", || program(WGET, &[]).then(http::wget)),
    ("http https xh xhs", || program("o,output=write a,auth= A,auth-type= session= p,print= verify= cert=read timeout=", &[]).then(http::httpie)),
    ("aria2c axel", || program("o,out=write d,dir=cd x= s= n= i,input-file=read", &[Fetch])),
    ("lynx w3m links yt-dlp websocat wscat grpcurl ab wrk hey", || program("", &[Maybe])),
    ("ssh autossh mosh", || program(remote::SSH_OPTIONS, &[]).style(Ordered).then(remote::ssh)),
    ("scp", || program("P= i=maybe F=read o= J=host l= c= S=shell", &[]).then(sync::sync)),
    ("sftp ftp lftp", || program("P= i=maybe F=read o= b= u= e=", &[]).then(remote::session)),
    ("ssh-copy-id ssh-keyscan", || program("i=maybe p= t= o= T=", &[Host])),
    ("nc ncat netcat telnet", || program("p= s= w= q= i= x=host X= e,exec= c,sh-exec= o=write", &[]).then(remote::netcat)),
    ("socat", || program("", &[]).then(remote::socat)),
    ("ping ping6 traceroute tracepath mtr whois", || program("c= i= W= w= t= s= I= m= p=", &[Host])),
    ("nmap", || program("p= o=attached s=attached T=attached", &[Host])),
    ("dig nslookup host drill", || program("t= p= c= f=read", &[]).then(remote::lookup)),
    ("mail mailx sendmail mutt", || program("s=send a,A=upload c= b= r= f=", &[]).then(remote::sends_input)),
    ("gh glab", || family("R,repo=", &[
        ("pr issue mr", || family("R,repo=", GH_ITEMS)),
        ("gist", || family("", &[("create", || program("d,desc=send f,filename=", &[Upload]).then(remote::sends_input))])),
        ("release", || family("", &[("create upload", || program(POSTED, &[Skip, Upload])),
            ("download", || program("D,dir= O,output= p,pattern= A,archive= R,repo=", &[]).then(downloads::assets))])),
        ("repo", || family("", &[("clone", || program("", &[Maybe, MakeDirectory]))])),
        ("secret variable", || family("", &[("set", || program("b,body=send f,env-file=upload R,repo= e,env=", &[]).then(remote::sends_input))])),
        ("api", || program("X,method= f,raw-field= F,field= H,header= input=upload q,jq= t,template=", &[]).then(services::gh_api)),
        ("auth", || family("", &[("status", || reader("", &[]).unless("t show-token"))])),
    ])),
];
