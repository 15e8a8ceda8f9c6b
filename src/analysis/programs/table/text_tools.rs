//! Programs that show, filter, search and edit text.

use super::*;

const GREP: &str = "e,regexp= f,file= r,recursive R,dereference-recursive A,after-context= B,before-context= \
    C,context= m,max-count= d,directories= D,devices= include= exclude= exclude-dir= exclude-from= label= binary-files=";
const RG: &str = "e,regexp= f,file= g,glob= iglob= t,type= T,type-not= type-add= u,unrestricted hidden,. follow,L \
    files max-depth,d,maxdepth= A,after-context= B,before-context= C,context= m,max-count= M,max-columns= j,threads= \
    r,replace= E,encoding= color= colors= sort= sortr= max-filesize= ignore-file=read pre=shell pre-glob= engine= \
    context-separator= path-separator= hostname-bin=shell";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("cat", || reader("", &[Read]).then(filters::cat)),
    ("grep egrep fgrep rgrep zgrep zegrep zfgrep bzgrep xzgrep lzgrep zstdgrep zipgrep", || reader(GREP, &[]).then(grep::grep)),
    ("head", || reader("n,lines= c,bytes=", &[Read]).then(filters::end)),
    ("tail", || reader("n,lines= c,bytes= s,sleep-interval= pid= b=", &[Read]).then(filters::end)),
    ("sort", || reader("o,output=write k,key= t,field-separator= S,buffer-size= T,temporary-directory= parallel= \
        random-source=read files0-from=readlisted compress-program=shell", &[Read]).unless("compress-program").then(filters::some_lines)),
    ("sed", || reader("e,expression= f,file= i,in-place,I=attached l,line-length=", &[]).then(sed::sed)),
    ("awk gawk mawk nawk", || reader("F,field-separator= v,assign= f,file= e,source= i,include= l,load=", &[]).unless("l").then(awk::awk)),
    ("rg", || reader(RG, &[]).unless("pre hostname-bin").then(grep::rg)),
    ("ag ack", || reader("u,unrestricted hidden follow,f A= B= C=attached G,file-search-regex= m= ignore,ignore-dir= max-depth,depth= pager=shell", &[]).unless("pager").then(grep::rg)),
    ("wc", || reader("files0-from=readlisted", &[Read])),
    ("nl", || reader("b,body-numbering= d= f= h= i,line-increment= l= n,number-format= s,number-separator= v,starting-line-number= w,number-width=", &[Read])),
    ("uniq", || reader("f,skip-fields= s,skip-chars= w,check-chars=", &[Read, Write]).then(filters::some_lines)),
    ("tac", || reader("s,separator=", &[Read]).then(filters::some_lines)),
    ("shuf", || reader("n,head-count= o,output=write i,input-range= random-source=read", &[Read]).with("e echo", &[Skip])),
    ("cut", || reader("d,delimiter= f,fields= c,characters= b,bytes= output-delimiter=", &[Read]).then(filters::cut)),
    ("tr", || reader("", &[]).then(filters::tr)),
    ("rev", || reader("", &[Read]).then(filters::rev)),
    ("tee", || reader("", &[]).then(filters::tee)),
    (filters::BUILTINS, || reader("", &[]).style(Raw).then(filters::builtin)),
    ("seq", || reader("f,format= s,separator=", &[]).then(filters::seq)),
    ("paste", || reader("d,delimiters=", &[Read])),
    ("join", || reader("t= 1= 2= j= a= v= o= e=", &[Read])),
    ("comm", || reader("output-delimiter=", &[Read])),
    ("cmp zcmp", || reader("i,ignore-initial= n,bytes=", &[Read, Read, Skip])),
    ("diff colordiff zdiff bzdiff xzdiff", || reader("U= C= L,label= x,exclude= X,exclude-from=read I,ignore-matching-lines= W,width= F= S= D= from-file=read to-file=read", &[]).then(everyday::diff)),
    ("diff3 sdiff", || reader("o,output=write w,width= L,label=", &[Read]).unless("diff-program")),
    ("column", || reader("s,separator= c,output-width= o,output-separator= N,table-columns=", &[Read])),
    ("fold fmt", || reader("w,width= p,prefix= g,goal=", &[Read])),
    ("expand unexpand", || reader("t,tabs=", &[Read])),
    ("pr", || reader("h,header= l,length= w,width= o,indent=", &[Read])),
    ("tsort ptx isutf8 funzip zcat bzcat xzcat lzcat zstdcat lz4cat zipinfo lsattr nm size ldd otool", || reader("", &[Read])),
    ("look", || reader("t=", &[Skip, Read])),
    ("less more most pager zless zmore bzless xzless", || reader("o,O,log-file=write p,pattern= x,tabs= P= n=attached", &[Read])),
    ("bat batcat", || reader("l,language= r,line-range= H,highlight-line= style= theme= color= paging= pager=shell", &[Read]).unless("pager")),
    ("od", || reader("A,address-radix= t,format= j,skip-bytes= N,read-bytes= S= w=attached", &[Read])),
    ("hexdump hd", || reader("n,length= s,skip= e,format= f=read", &[Read])),
    ("xxd", || reader("l,len= s,seek= c,cols= g= o= n,name=", &[Read, Write]).style(Words).then(filters::xxd)),
    ("strings", || reader("n,bytes= t,radix= e,encoding=", &[Read])),
    ("objdump readelf", || reader("j,section= M= x=attached p=attached", &[Read])),
    ("file", || reader("m,magic-file=read f,files-from=readlisted F,separator= e,exclude=", &[]).unless("C compile").then(everyday::file)),
    ("base64", || reader("w,wrap= b= o,output=write input=read", &[Read]).then(filters::base64)),
    ("base32 basenc uuencode", || reader("w,wrap=", &[Read])),
    ("md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum shasum cksum sum md5", || reader("a,algorithm= l,length=", &[Read]).then(everyday::checksums)),
    ("iconv", || reader("f,from-code= t,to-code= o,output=write", &[Read])),
    ("jq gojq jaq", || reader("arg=pair: argjson=pair: slurpfile=pair:read rawfile=pair:read indent= L= f,from-file", &[]).then(filters::jq)),
    ("yq tomlq xq", || reader("o,output-format= p,input-format= I,indent= from-file=read arg=pair:", &[]).then(everyday::yq)),
    ("xmllint", || reader("xpath= o,output=write schema=read encode=", &[Read]).style(Words)),
    ("csvlook csvcut csvstat csvgrep csvjson in2csv", || reader("c,columns= d,delimiter= m= r= e=", &[Read])),
    ("cloc tokei scc", || reader("exclude-dir= e,exclude=", &[List])),
    ("pdftotext", || reader("f= l= enc=", &[Read, Write]).style(Words)),
    ("envsubst expr bc factor numfmt yes sleep tput clear cal col colrm ts getopt gettext c++filt json_pp", || reader("", &[])),
    ("pandoc", || program("o,output=write f,from= t,to= template=maybe M= V= F,filter=", &[Fetch])),
    ("sd", || program("f,flags= n=", &[Skip, Skip, Edit]).with("p preview", &[Skip, Skip, Read])),
    ("sponge", || program("", &[Write]).with("a", &[Edit])),
    ("pygmentize", || program("o=write l= f= O= P= S=", &[Read])),
    ("ctags etags", || program("f,o=write L=readlisted", &[Read]).recursive("R recurse")),
    ("dos2unix unix2dos mac2unix unix2mac", || program("c=", &[Edit]).with("n newfile", &[Read, Write])),
    ("patch", || program("p,strip= i,input= d,directory=cd o,output=write r,reject-file=write F,fuzz= z,suffix= B= V=", &[]).dry_run("dry-run C check").then(patch::patch)),
    ("apply_patch applypatch", || program("", &[]).style(Raw).then(patch::envelope)),
    ("vi vim nvim view ex ed", || program("c,cmd= S=read u=maybe i= T= p=attached", &[]).then(everyday::editor)),
    ("nano pico emacs micro code subl", || program("l,load=read eval= f,funcall=", &[Edit])),
];
