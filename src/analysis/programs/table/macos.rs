//! macOS's own programs. Their hazards are in the catalogue.

use super::super::macos;
use super::*;

const XCODEBUILD: &str = "project= workspace= scheme= target= configuration= sdk= destination= xcconfig=read \
    derivedDataPath=mkdir archivePath=mkdir exportPath=mkdir resultBundlePath=mkdir exportOptionsPlist=read";
const SIPS: &str = "o,out=write s,setProperty=pair: g,getProperty= d,deleteProperty= z,resampleHeightWidth=pair: \
    c,cropToHeightWidth=pair: p,padToHeightWidth=pair: Z,resampleHeightWidthMax= resampleWidth= resampleHeight= r,rotate= f,flip= \
    padColor= cropOffset=pair: m,matchTo= e,embedProfile=";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("defaults", || program("host= app=", &[]).style(Words).then(macos::defaults)),
    ("plutil", || reader("convert= insert= replace= remove= extract= type= create= expect= o= e= \
        bool= integer= float= string= date= data= xml= json=", &[]).style(Words).then(macos::plutil)),
    ("PlistBuddy", || reader("c=", &[]).then(macos::plist_buddy)),
    ("ditto", || program("arch= bom=read zlibCompressionLevel=", &[]).then(macos::ditto)),
    ("xattr", || reader("", &[]).then(macos::xattr)),
    ("SetFile", || program("a= c= d= m= t=", &[Touch])),
    ("mkfile", || program("", &[Skip, Write])),
    ("mdls GetFileInfo", || reader("name= attr=", &[List]).style(Words)),
    ("mdfind", || reader("onlyin=list name= attr=", &[]).style(Words).then(macos::mdfind)),
    ("pbpaste system_profiler vm_stat ioreg", || reader("", &[])),
    ("say", || program("f,input-file=read o,output-file=write v,voice= r,rate=", &[])),
    ("screencapture", || program("t= T= R= l= D= V=", &[Write])),
    ("sips", || program(SIPS, &[Edit]).with("o g", &[Read])),
    ("textutil", || program("convert= cat= output= extension= format= encoding= inputencoding= font= fontsize=", &[Read]).style(Words).then(macos::textutil)),
    ("hdiutil", || family("", &[
        ("create", || program("srcfolder,srcdir=readall volname= format= size= fs= type= layout= o=write", &[Write]).style(Words)),
        ("convert", || program("format= o=write imagekey=", &[Read]).style(Words)),
        ("attach mount", || program("mountpoint=mkdir", &[Fetch]).style(Words))])),
    ("codesign", || program("s,sign= i,identifier= o,options= entitlements= keychain= r,requirements=attached R=", &[List]).with("s remove-signature", &[Touch])),
    ("install_name_tool", || program("change=pair: rpath=pair: id= add_rpath= delete_rpath=", &[Edit]).style(Words)),
    ("lipo", || program("output,o=write arch= thin= extract= remove=", &[Read]).style(Words)),
    ("installer", || program("pkg,package=read target=", &[]).style(Words).then(macos::installer)),
    ("xcodebuild", || program(XCODEBUILD, &[]).style(Words)),
    ("xcrun", || wrapper("sdk= toolchain= f,find=", 0).style(OrderedWords).active()),
    ("simctl", || program("", &[]).then(macos::simctl)),
    ("sandbox-exec", || wrapper("f=read n= p= D=", 0).active()),
    ("taskpolicy", || wrapper("d= g= c= t= l= p=", 0)),
    ("lockf", || wrapper("t=", 1).active()),
    ("security networksetup scutil systemsetup pmset spctl tmutil dscl dseditgroup chsh tccutil xcode-select socketfilterfw pfctl",
        || program("", &[]).style(Raw).then(settings::change)),
];
