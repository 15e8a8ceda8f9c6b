//! Making, binding and connecting sockets, and judging an address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd, RawFd};

use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, AF_UNSPEC};
use rustix::fs::{OFlags, ResolveFlags, fcntl_getfl, fstat};
use rustix::io::{Errno, Result};
use rustix::net::SocketType;
use rustix::net::sockopt::{socket_domain, socket_type};
use rustix::process::{chdir, fchdir};

use super::caller::Caller;
use super::calls::Buffer;
use super::procfs::path_of_handle;
use super::relay::Relay;
use super::resolve::{Found, LastLink, Name};
use super::supervisor::Reply;
use super::sys;
use super::waiting::patiently;
use crate::sandbox::{Access, FileKind, Operation, Process};

/// Services that look names up out of sight. Without them the C library asks a name server.
const RESOLVER_SOCKETS: &str =
    "/run/nscd/socket /var/run/nscd/socket /run/systemd/resolve/io.systemd.Resolve";

/// The caller's socket itself, not a copy: what the supervisor does to it, the caller sees.
pub(super) struct Socket {
    pub(super) fd: OwnedFd,
    pub(super) family: i32,
    pub(super) kind: SocketType,
}

/// An address that has been allowed, in the kernel's form.
#[derive(Default)]
pub(super) struct Destination {
    pub(super) address: Vec<u8>,
    /// The socket file that the address names by its handle.
    _file: Option<Found>,
}

impl Socket {
    pub(super) fn of(caller: &Caller<'_>, fd: RawFd) -> Result<Self> {
        let fd = caller.duplicate(fd)?;
        Ok(Self { family: socket_domain(&fd)?.as_raw().into(), kind: socket_type(&fd)?, fd })
    }

    pub(super) fn blocks(&self) -> Result<bool> {
        Ok(!fcntl_getfl(&self.fd)?.contains(OFlags::NONBLOCK))
    }

    pub(super) fn is_internet(&self) -> bool {
        matches!(self.family, AF_INET | AF_INET6)
    }

    /// Whether the arbiter has a say in where it leads.
    pub(super) fn is_judged(&self, caller: &Caller<'_>) -> bool {
        self.family == AF_UNIX || (self.is_internet() && caller.supervisor.interests.network)
    }

    pub(super) fn judge(&self, caller: &Caller<'_>, address: Vec<u8>) -> Result<Destination> {
        if let (AF_UNIX, Some(path)) = (self.family, unix_path(&address)) {
            return judge_file(caller, path);
        }
        let address = match &caller.supervisor.relay {
            Some(relay) if self.is_internet() => self.judge_host(caller, relay, address)?,
            _ => address,
        };
        Ok(Destination { address, _file: None })
    }

    fn judge_host(&self, caller: &Caller<'_>, relay: &Relay, given: Vec<u8>) -> Result<Vec<u8>> {
        let family = match family_of(&given).ok_or(Errno::INVAL)? {
            // A datagram goes there as if the family had been given.
            AF_UNSPEC => self.family,
            family => family,
        };
        let mut address = internet_address(family, &given)?;
        if let Some(stand_in) = relay.stand_in(address, self, Process(caller.thread))? {
            return Ok(encode(family, stand_in));
        }
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let names = relay.names_of(address.ip());
        // `getaddrinfo` connects to port 0 of each address that it found, only to sort them.
        let sorts = address.port() == 0 && self.kind == SocketType::DGRAM && !names.is_empty();
        if !sorts {
            caller.ask(&Access::Connect { address, names: &names })?;
        }
        Ok(given)
    }
}

fn judge_file(caller: &Caller<'_>, path: &[u8]) -> Result<Destination> {
    let file = name_of(caller, path)?.find(caller, LastLink::Follow)?;
    let resolves = RESOLVER_SOCKETS.split(' ').any(|socket| file.path.as_os_str() == socket);
    if file.kind() != FileKind::Socket || (resolves && caller.supervisor.interests.network) {
        return Err(Errno::CONNREFUSED);
    }
    file.ask(caller, Operation::Connect)?;
    let address = unix_address(path_of_handle(&file.handle).as_bytes());
    Ok(Destination { address, _file: Some(file) })
}

/// Where the network is restricted, a socket may only be of a kind whose addresses are judged.
pub(super) fn create(family: i32, kind: i32, protocol: i32) -> Result<Reply> {
    let kind = kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
    match (family, kind, protocol) {
        (AF_UNIX | AF_NETLINK | libc::AF_ALG, ..)
        | (AF_INET | AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP)
        | (AF_INET | AF_INET6, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => Ok(Reply::Proceed),
        // Programs that try this fall back on TCP.
        (_, _, libc::IPPROTO_MPTCP) => Err(Errno::PROTONOSUPPORT),
        _ => Err(Errno::ACCESS),
    }
}

pub(super) fn set_option(level: i32, option: i32) -> Result<Reply> {
    if reroutes(level, option) { Err(Errno::ACCESS) } else { Ok(Reply::Proceed) }
}

/// With a source route, packets go first to a host other than the one that was judged.
pub(super) fn reroutes(level: i32, option: i32) -> bool {
    matches!(
        (level, option),
        (libc::IPPROTO_IP, libc::IP_OPTIONS | libc::IP_RETOPTS)
            | (libc::IPPROTO_IPV6, libc::IPV6_RTHDR | libc::IPV6_2292RTHDR)
            | (libc::IPPROTO_IPV6, libc::IPV6_2292PKTOPTIONS)
    )
}

pub(super) fn read_address(caller: &Caller<'_>, address: Buffer) -> Result<Vec<u8>> {
    caller.read(address, size_of::<libc::sockaddr_storage>(), Errno::INVAL)
}

pub(super) fn connect(caller: &Caller<'_>, fd: RawFd, address: Buffer) -> Result<Reply> {
    let socket = Socket::of(caller, fd)?;
    if !socket.is_judged(caller) && caller.owns_its_descriptors()? {
        return Ok(Reply::Proceed);
    }
    let address = read_address(caller, address)?;
    let destination = match family_of(&address) {
        // This ends a connection.
        Some(AF_UNSPEC) => Destination { address, _file: None },
        _ => socket.judge(caller, address)?,
    };
    let connect = || sys::connect(socket.fd.as_fd(), &destination.address);
    if socket.kind != SocketType::DGRAM && socket.blocks()? {
        return patiently(caller, connect).map(Reply::Value);
    }
    caller.act(connect).map(Reply::Value)
}

pub(super) fn bind(caller: &Caller<'_>, fd: RawFd, address: Buffer) -> Result<Reply> {
    let address = read_address(caller, address)?;
    if caller.supervisor.interests.network {
        let socket = Socket::of(caller, fd)?;
        if socket.is_internet() && socket.kind == SocketType::STREAM {
            caller.supervisor.arbiter.binding(fstat(&socket.fd)?.st_ino);
        }
    }
    // Should the address become a path meanwhile, Landlock refuses to make the file.
    let Some(path) = unix_path(&address) else { return Ok(Reply::Proceed) };
    let socket = Socket::of(caller, fd)?;
    let name = name_of(caller, path)?;
    // `bind` takes no handle, and a socket remembers its path as it was given. So that path is
    // followed a second time, while no name can change and no other thread needs the directory.
    let _names = caller.supervisor.freeze_names();
    let entry = name.entry(caller)?;
    let asked = entry.ask_to_create(caller, FileKind::Socket);
    asked.map_err(|error| if error == Errno::EXIST { Errno::ADDRINUSE } else { error })?;

    let same_for_us = caller.root.is_none() && !entry.directory.through_proc;
    let (start, path) = if same_for_us {
        (name.base.as_ref().unwrap_or(&entry.directory.handle), path)
    } else {
        (&entry.directory.handle, entry.name.as_slice())
    };
    fchdir(start)?;
    let bound = caller.create(|| sys::bind(socket.fd.as_fd(), &unix_address(path)));
    chdir("/")?;
    bound.map(Reply::Value)
}

fn name_of(caller: &Caller<'_>, path: &[u8]) -> Result<Name> {
    Name::new(caller, libc::AT_FDCWD, path.to_vec(), ResolveFlags::empty())
}

fn family_of(address: &[u8]) -> Option<i32> {
    address.first_chunk().map(|family| u16::from_ne_bytes(*family).into())
}

/// `None` for an abstract address, which is no file.
fn unix_path(address: &[u8]) -> Option<&[u8]> {
    let path = address.get(2..)?.split(|byte| *byte == 0).next()?;
    if family_of(address) == Some(AF_UNIX) && !path.is_empty() { Some(path) } else { None }
}

fn unix_address(path: &[u8]) -> Vec<u8> {
    [&(AF_UNIX as u16).to_ne_bytes(), path].concat()
}

/// An IPv4 address in the guise of IPv6 comes out as IPv4.
fn internet_address(family: i32, address: &[u8]) -> Result<SocketAddr> {
    fn field<const N: usize>(address: &[u8], at: usize) -> Result<[u8; N]> {
        address.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::INVAL)
    }
    let host = match family {
        AF_INET => IpAddr::from(field::<4>(address, 4)?),
        AF_INET6 => IpAddr::from(field::<16>(address, 8)?),
        _ => return Err(Errno::AFNOSUPPORT),
    };
    Ok(SocketAddr::new(host.to_canonical(), u16::from_be_bytes(field(address, 2)?)))
}

/// A `sockaddr_in`, or else a `sockaddr_in6`.
pub(super) fn encode(family: i32, address: SocketAddr) -> Vec<u8> {
    let (port, zeros) = (address.port().to_be_bytes(), [0; 4]);
    let (host, scope) = match address {
        SocketAddr::V4(address) if family == AF_INET => {
            let family = (AF_INET as u16).to_ne_bytes();
            return [&family[..], &port, &address.ip().octets(), &zeros, &zeros].concat();
        }
        SocketAddr::V4(address) => (address.ip().to_ipv6_mapped(), 0),
        SocketAddr::V6(address) => (*address.ip(), address.scope_id()),
    };
    let family = (AF_INET6 as u16).to_ne_bytes();
    [&family[..], &port, &zeros, &host.octets(), &scope.to_ne_bytes()].concat()
}
