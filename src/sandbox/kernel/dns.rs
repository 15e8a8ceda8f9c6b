//! As much of DNS (RFC 1035) and of the resolver's files as ties a name to its addresses.

use std::net::{IpAddr, SocketAddr};

pub(super) const PORT: u16 = 53;
const HEADER_BYTES: usize = 12;
const A: u16 = 1;
const AAAA: u16 = 28;

/// A plain query with one question.
pub(super) struct Query<'a> {
    /// In lower case, without the last dot.
    pub(super) name: String,
    /// The header and the question.
    head: &'a [u8],
}

impl<'a> Query<'a> {
    pub(super) fn parse(packet: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(packet);
        let (_id, flags, questions) = (reader.number()?, reader.number()?, reader.number()?);
        // The first five bits are those of an answer, an update or another operation.
        if flags >> 11 != 0 || questions != 1 {
            return None;
        }
        reader.take(6)?;
        let mut labels = Vec::new();
        while let &[length @ 1..=u8::MAX] = reader.take(1)? {
            let label = reader.take(length.into())?;
            let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
            if length > 63 || !label.iter().all(plain) {
                return None;
            }
            labels.push(str::from_utf8(label).ok()?);
        }
        reader.take(4)?;
        let head = packet.get(..packet.len() - reader.0.len())?;
        Some(Self { name: labels.join(".").to_ascii_lowercase(), head })
    }

    /// The answer that there is no such name.
    pub(super) fn refusal(&self) -> Vec<u8> {
        let (header, question) = self.head.split_at(HEADER_BYTES);
        let (id, _) = header.split_at(2);
        [id, &[0x81, 0x83, 0, 1, 0, 0, 0, 0, 0, 0], question].concat()
    }

    /// The addresses in an answer, by however many aliases it reached them.
    pub(super) fn addresses(&self, answer: &[u8]) -> Vec<IpAddr> {
        let count = answer.get(6..).and_then(|rest| Reader(rest).number()).unwrap_or(0);
        let Some(mut reader) = answer.get(self.head.len()..).map(Reader) else { return Vec::new() };
        let records = (0..count).map_while(|_| reader.record());
        let address = |(kind, data): (u16, &[u8])| match kind {
            A => <[u8; 4]>::try_from(data).ok().map(IpAddr::from),
            AAAA => <[u8; 16]>::try_from(data).ok().map(|host| IpAddr::from(host).to_canonical()),
            _ => None,
        };
        records.filter_map(address).collect()
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    /// The type and the data of a record.
    fn record(&mut self) -> Option<(u16, &'a [u8])> {
        while let &[length @ 1..=u8::MAX] = self.take(1)? {
            // A pointer to an earlier name ends this one.
            if length >= 0xc0 {
                self.take(1)?;
                break;
            }
            self.take(length.into())?;
        }
        let kind = self.number()?;
        self.take(6)?;
        let length = self.number()?;
        Some((kind, self.take(length.into())?))
    }
}

/// The words of each line of `/etc/resolv.conf` or `/etc/hosts`.
fn lines(text: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    text.lines().filter_map(|line| {
        let mut words = line.split(['#', ';']).next()?.split_whitespace();
        Some((words.next()?, words))
    })
}

#[derive(Default)]
pub(super) struct ResolverSettings {
    pub(super) servers: Vec<SocketAddr>,
    /// What resolvers append to a name, with the dot before it.
    pub(super) suffixes: Vec<String>,
}

impl ResolverSettings {
    pub(super) fn parse(text: &str) -> Self {
        let mut settings = Self::default();
        for (key, words) in lines(text) {
            match key {
                "nameserver" => settings.servers.extend(words.filter_map(server)),
                "search" | "domain" => settings.suffixes.extend(words.map(suffix)),
                _ => {}
            }
        }
        if settings.servers.is_empty() {
            settings.servers.push(SocketAddr::from(([127, 0, 0, 1], PORT)));
        }
        settings
    }
}

fn server(word: &str) -> Option<SocketAddr> {
    let Some((host, interface)) = word.split_once('%') else {
        return Some(SocketAddr::new(word.parse().ok()?, PORT));
    };
    let index = std::fs::read_to_string(format!("/sys/class/net/{interface}/ifindex"));
    format!("[{host}%{}]:{PORT}", index.as_deref().map_or(interface, str::trim)).parse().ok()
}

fn suffix(domain: &str) -> String {
    format!(".{}", domain.trim_matches('.').to_ascii_lowercase())
}

pub(super) fn hosts(text: &str) -> impl Iterator<Item = (IpAddr, String)> {
    let entries = lines(text).filter_map(|(address, names)| Some((address.parse().ok()?, names)));
    entries.flat_map(|(address, names)| names.map(move |name| (address, name.to_ascii_lowercase())))
}

/// Reads a packet as a query, and as the answer to itself.
#[cfg(fuzzing)]
pub(crate) fn fuzz(packet: &[u8]) {
    let Some(query) = Query::parse(packet) else { return };
    query.addresses(packet);
    assert!(query.addresses(&query.refusal()).is_empty());
}
