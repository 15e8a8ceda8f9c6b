//! The command's way to the system's name servers, where the network is restricted.
//!
//! What is meant for one goes to a stand-in on loopback. That asks the arbiter about each name, so
//! that a query carries nothing out, and reads the answer, so that an address is known by its names.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, Once, OnceLock};
use std::thread::{Builder, Scope};

use rustix::io::{Errno, Result};
use rustix::net::SocketType;

use super::dns::{self, Query, ResolverSettings};
use super::sockets::Socket;
use crate::sandbox::{Access, Arbiter, Process};
use crate::system::limits::exec::LOOKUP_TIME;
use crate::system::locked;

/// Nothing is read, opened or started until the command first needs it.
pub(super) struct Relay {
    settings: LazyLock<ResolverSettings>,
    names: LazyLock<Mutex<HashMap<IpAddr, Vec<String>>>>,
    stand_ins: OnceLock<io::Result<Vec<StandIn>>>,
    serving: Once,
    /// The inodes of the datagram sockets that have sent to a stand-in.
    clients: Mutex<HashSet<u64>>,
    /// Who last turned to a name server. A packet does not say whose it is.
    asker: AtomicU32,
}

struct StandIn {
    server: SocketAddr,
    datagrams: UdpSocket,
    streams: TcpListener,
}

/// A missing file means no settings, to the C library too.
fn system_file(path: &str) -> String {
    std::fs::read(path)
        .map_or(String::new(), |bytes| crate::system::encoding::decode(&bytes).into())
}

impl Relay {
    pub(super) fn open() -> Self {
        Self {
            settings: LazyLock::new(|| ResolverSettings::parse(&system_file("/etc/resolv.conf"))),
            names: LazyLock::new(|| {
                let mut names = HashMap::<_, Vec<_>>::new();
                for (address, name) in dns::hosts(&system_file("/etc/hosts")) {
                    names.entry(address).or_default().push(name);
                }
                Mutex::new(names)
            }),
            stand_ins: OnceLock::new(),
            serving: Once::new(),
            clients: Mutex::default(),
            asker: AtomicU32::new(0),
        }
    }

    pub(super) fn names_of(&self, address: IpAddr) -> Vec<String> {
        locked(&self.names).get(&address).map_or(Vec::new(), Vec::clone)
    }

    /// Where a socket must go instead, if the address is that of a name server.
    pub(super) fn stand_in(
        &self,
        address: SocketAddr,
        socket: &Socket,
        asker: Process,
    ) -> Result<Option<SocketAddr>> {
        let is_meant = |server: &SocketAddr| server.ip().to_canonical() == address.ip();
        if address.port() != dns::PORT || !self.settings.servers.iter().any(is_meant) {
            return Ok(None);
        }
        let open = || self.settings.servers.iter().map(|server| StandIn::open(*server)).collect();
        let mut stand_ins = self.stand_ins.get_or_init(open).iter().flatten();
        let stand_in = stand_ins.find(|one| is_meant(&one.server)).ok_or(Errno::NETUNREACH)?;
        self.asker.store(asker.0, SeqCst);
        let local = if socket.kind == SocketType::STREAM {
            stand_in.streams.local_addr()
        } else {
            locked(&self.clients).insert(rustix::fs::fstat(&socket.fd)?.st_ino);
            stand_in.datagrams.local_addr()
        };
        local.map(Some).map_err(|_| Errno::NETUNREACH)
    }

    pub(super) fn has_clients(&self) -> bool {
        self.stand_ins.get().is_some()
    }

    pub(super) fn is_client(&self, socket: &Socket) -> Result<bool> {
        let inode = rustix::fs::fstat(&socket.fd)?.st_ino;
        Ok(socket.is_internet() && locked(&self.clients).contains(&inode))
    }

    /// The name server for which a datagram's source stands, or else the source itself.
    pub(super) fn server_behind(&self, source: SocketAddr) -> SocketAddr {
        let plain = SocketAddr::new(source.ip().to_canonical(), source.port());
        let is_source = |one: &&StandIn| one.datagrams.local_addr().is_ok_and(|own| own == plain);
        self.opened().find(is_source).map_or(source, |stand_in| stand_in.server)
    }

    fn opened(&self) -> impl Iterator<Item = &StandIn> {
        self.stand_ins.get().into_iter().flatten().flatten()
    }

    pub(super) fn start_if_wanted<'s>(
        &'s self,
        arbiter: &'s dyn Arbiter,
        scope: &'s Scope<'s, '_>,
    ) {
        if !self.has_clients() {
            return;
        }
        self.serving.call_once(|| {
            for stand_in in self.opened() {
                let service = Service { relay: self, stand_in, arbiter };
                in_thread(scope, move || service.take_datagrams(scope));
                in_thread(scope, move || service.take_streams(scope));
            }
        });
    }
}

/// Whatever fails here, the resolver sees a server that does not answer.
fn in_thread<'s>(scope: &'s Scope<'s, '_>, work: impl FnOnce() -> io::Result<()> + Send + 's) {
    let _ = Builder::new().spawn_scoped(scope, work);
}

impl StandIn {
    fn open(server: SocketAddr) -> io::Result<Self> {
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        Ok(Self {
            server,
            datagrams: UdpSocket::bind(any_port)?,
            streams: TcpListener::bind(any_port)?,
        })
    }
}

#[derive(Clone, Copy)]
struct Service<'s> {
    relay: &'s Relay,
    stand_in: &'s StandIn,
    arbiter: &'s dyn Arbiter,
}

impl<'s> Service<'s> {
    fn take_datagrams(self, scope: &'s Scope<'s, '_>) -> io::Result<()> {
        loop {
            let (query, client) = receive(&self.stand_in.datagrams)?;
            in_thread(scope, move || {
                let answer = self.answer(&query, ask_by_datagram)?;
                self.stand_in.datagrams.send_to(&answer, client).map(drop)
            });
        }
    }

    fn take_streams(self, scope: &'s Scope<'s, '_>) -> io::Result<()> {
        loop {
            let (client, _) = self.stand_in.streams.accept()?;
            in_thread(scope, move || {
                loop {
                    write_framed(&client, &self.answer(&read_framed(&client)?, ask_by_stream)?)?;
                }
            });
        }
    }

    fn answer(
        self,
        packet: &[u8],
        ask: fn(SocketAddr, &[u8]) -> io::Result<Vec<u8>>,
    ) -> io::Result<Vec<u8>> {
        let query = Query::parse(packet).ok_or(io::ErrorKind::InvalidData)?;
        let Some(name) = self.allowed_name(&query.name) else { return Ok(query.refusal()) };
        let answer = ask(self.stand_in.server, packet)?;
        let mut known = locked(&self.relay.names);
        for address in query.addresses(&answer) {
            let names = known.entry(address).or_default();
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        Ok(answer)
    }

    /// A resolver also tries a name with each search domain after it. The form that the program more
    /// likely gave is put to the arbiter first.
    fn allowed_name(self, full: &str) -> Option<&str> {
        let short = self.relay.settings.suffixes.iter().find_map(|end| full.strip_suffix(end));
        let forms = match short {
            Some(short) if short.contains('.') => vec![short, full],
            Some(short) => vec![full, short],
            None => vec![full],
        };
        let asker = Process(self.relay.asker.load(SeqCst));
        forms.into_iter().find(|name| self.arbiter.allows(asker, &Access::Lookup { name }))
    }
}

fn receive(socket: &UdpSocket) -> io::Result<(Vec<u8>, SocketAddr)> {
    let mut packet = vec![0; u16::MAX.into()];
    let (length, source) = socket.recv_from(&mut packet)?;
    packet.truncate(length);
    Ok((packet, source))
}

fn ask_by_datagram(server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
    let any: IpAddr =
        if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind(SocketAddr::new(any, 0))?;
    socket.connect(server)?;
    socket.set_read_timeout(Some(LOOKUP_TIME))?;
    socket.send(query)?;
    Ok(receive(&socket)?.0)
}

fn ask_by_stream(server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
    let stream = TcpStream::connect_timeout(&server, LOOKUP_TIME)?;
    stream.set_read_timeout(Some(LOOKUP_TIME))?;
    write_framed(&stream, query)?;
    read_framed(&stream)
}

fn read_framed(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut packet = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut packet)?;
    Ok(packet)
}

fn write_framed(mut stream: &TcpStream, packet: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(packet.len() as u16).to_be_bytes(), packet].concat())
}
