//! Sending what may carry an address, and receiving the answers of the DNS relay.

use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};

use rustix::io::{Errno, Result};
use rustix::net::{RecvFlags, SocketType, recvfrom};

use super::caller::Caller;
use super::calls::{Buffer, Incoming, Outgoing, Pointer};
use super::sockets::{self, Destination, Socket};
use super::supervisor::Reply;
use super::sys;
use super::waiting::patiently;
use crate::system::limits::exec::{CONTROL_BYTES, DATAGRAM_BYTES, STREAM_STEP_BYTES};

/// The layout of `msghdr`, `mmsghdr` and `cmsghdr` on 64-bit Linux.
const ADDRESS_LENGTH_AT: u64 = 8;
const CONTROL_LENGTH_AT: u64 = 40;
const FLAGS_AT: u64 = 48;
const SENT_LENGTH_AT: u64 = 56;
const BATCH_ENTRY_BYTES: u64 = 64;
const CONTROL_HEADER_BYTES: usize = 16;
/// `UIO_MAXIOV`, which bounds both the parts of a message and the messages of a batch.
const PARTS: u32 = 1024;

struct Message {
    address: Buffer,
    parts: Vec<Buffer>,
    control: Buffer,
}

impl Message {
    fn plain(data: Buffer, address: Buffer) -> Self {
        Self { address, parts: vec![data], control: Buffer { start: 0, length: 0 } }
    }

    fn read(caller: &Caller<'_>, header: Pointer) -> Result<Self> {
        let [address, address_length, parts, count, control, control_length] =
            caller.read_words(header)?;
        if count > PARTS.into() {
            return Err(Errno::MSGSIZE);
        }
        let part = |index: u64| {
            let [start, length] = caller.read_words(parts.wrapping_add(index * 16))?;
            Ok(Buffer { start, length: length as usize })
        };
        Ok(Self {
            address: Buffer { start: address, length: address_length as u32 as usize },
            parts: (0..count).map(part).collect::<Result<_>>()?,
            control: Buffer { start: control, length: control_length as usize },
        })
    }

    fn length(&self) -> usize {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.length))
    }

    /// Up to `most` bytes of the data, after the first `skip`.
    fn data(&self, caller: &Caller<'_>, mut skip: usize, most: usize) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        for part in &self.parts {
            let skipped = skip.min(part.length);
            skip -= skipped;
            let length = (part.length - skipped).min(most - data.len());
            let rest = Buffer { start: part.start.wrapping_add(skipped as u64), length };
            data.extend(caller.read(rest, most, Errno::MSGSIZE)?);
        }
        Ok(data)
    }
}

pub(super) fn send(caller: &Caller<'_>, fd: RawFd, what: Outgoing, flags: i32) -> Result<Reply> {
    let socket = Socket::of(caller, fd)?;
    let opens = socket.is_internet() && flags & libc::MSG_FASTOPEN != 0;
    let connected = matches!(socket.kind, SocketType::STREAM | SocketType::SEQPACKET) && !opens;
    let judged = socket.is_judged(caller) && !connected;
    if !judged && caller.owns_its_descriptors()? {
        return Ok(Reply::Proceed);
    }
    let sender = Sender { caller, socket, judged, flags };
    let sent = match what {
        Outgoing::Plain { data, address } => sender.send(&Message::plain(data, address)),
        Outgoing::Header(header) => sender.send(&Message::read(caller, header)?),
        Outgoing::Headers { first, count } => sender.send_batch(first, count.min(PARTS)),
    };
    if sent == Err(Errno::PIPE) && flags & libc::MSG_NOSIGNAL == 0 {
        sys::signal_thread(caller.process()?, caller.thread, libc::SIGPIPE);
    }
    sent.map(Reply::Value)
}

struct Sender<'a> {
    caller: &'a Caller<'a>,
    socket: Socket,
    /// Whether the address of a message decides where it goes, and the arbiter has a say in that.
    judged: bool,
    flags: i32,
}

impl Sender<'_> {
    /// As in the kernel, an error after the first message only ends the batch.
    fn send_batch(&self, first: Pointer, count: u32) -> Result<usize> {
        for index in 0..count {
            let header = first.wrapping_add(u64::from(index) * BATCH_ENTRY_BYTES);
            let whole = Message::read(self.caller, header).and_then(|message| {
                let sent = self.send(&message)?;
                let at = header.wrapping_add(SENT_LENGTH_AT);
                self.caller.write(at, &(sent as u32).to_ne_bytes())?;
                Ok(sent == message.length())
            });
            match whole {
                Ok(true) => {}
                Ok(false) => return Ok(index as usize + 1),
                Err(error) if index == 0 => return Err(error),
                Err(_) => return Ok(index as usize),
            }
        }
        Ok(count as usize)
    }

    fn send(&self, message: &Message) -> Result<usize> {
        let caller = self.caller;
        let mut destination = Destination::default();
        if message.address.start != 0 && message.address.length != 0 {
            destination.address = sockets::read_address(caller, message.address)?;
            if self.judged {
                destination = self.socket.judge(caller, destination.address)?;
            }
        }
        let mut control = caller.read(message.control, CONTROL_BYTES, Errno::NOBUFS)?;
        let _passed = self.translate(&mut control)?;

        let step = match self.socket.kind {
            SocketType::STREAM => STREAM_STEP_BYTES,
            _ if message.length() > DATAGRAM_BYTES => return Err(Errno::MSGSIZE),
            _ => DATAGRAM_BYTES,
        };
        let data = message.data(caller, 0, step)?;
        let mut sent = self.transmit(&destination.address, &data, &control, self.flags)?;
        // The rest of a long write follows as far as it goes, and the caller learns how far that was.
        while sent > 0 && sent < message.length() {
            let rest = message.data(caller, sent, step);
            let flags = self.flags & !libc::MSG_FASTOPEN;
            match rest.and_then(|rest| self.transmit(&[], &rest, &[], flags)) {
                Ok(0) | Err(_) => break,
                Ok(more) => sent += more,
            }
        }
        Ok(sent)
    }

    fn transmit(&self, address: &[u8], data: &[u8], control: &[u8], flags: i32) -> Result<usize> {
        // The kernel would go on reading our copy after it is freed.
        if flags & libc::MSG_ZEROCOPY != 0 {
            return Err(Errno::NOBUFS);
        }
        let socket = self.socket.fd.as_fd();
        let send =
            |more| sys::send(socket, address, data, control, flags | libc::MSG_NOSIGNAL | more);
        let waits = flags & libc::MSG_DONTWAIT == 0 && self.socket.blocks()?;
        if flags & libc::MSG_FASTOPEN == 0 || !waits {
            match self.caller.act(|| send(libc::MSG_DONTWAIT)) {
                Err(Errno::AGAIN) if waits => {}
                sent => return sent,
            }
        }
        patiently(self.caller, || send(0))
    }

    /// Rewrites control data for the supervisor to send, and gives the descriptors that it now names.
    /// Anything that is not understood must not reach the kernel, which would read the numbers in it
    /// as the supervisor's own descriptors.
    fn translate(&self, mut control: &mut [u8]) -> Result<Vec<OwnedFd>> {
        let mut passed = Vec::new();
        while let Some((header, rest)) = control.split_first_chunk_mut::<CONTROL_HEADER_BYTES>() {
            let header = u128::from_le_bytes(*header);
            let (length, level, kind) =
                (header as usize, (header >> 64) as i32, (header >> 96) as i32);
            let length = length.checked_sub(CONTROL_HEADER_BYTES).ok_or(Errno::INVAL)?;
            let (numbers, _) = rest.get_mut(..length).ok_or(Errno::INVAL)?.as_chunks_mut();
            match (level, kind, numbers) {
                (libc::SOL_SOCKET, libc::SCM_RIGHTS, numbers) => {
                    for number in numbers {
                        let ours = self.caller.duplicate(RawFd::from_ne_bytes(*number))?;
                        *number = ours.as_raw_fd().to_ne_bytes();
                        passed.push(ours);
                    }
                }
                // The kernel lets a sender name only itself.
                (libc::SOL_SOCKET, libc::SCM_CREDENTIALS, [process, ..]) => {
                    *process = std::process::id().to_ne_bytes();
                }
                _ if self.judged && sockets::reroutes(level, kind) => return Err(Errno::ACCESS),
                _ => {}
            }
            let next = length.next_multiple_of(size_of::<u64>()).min(rest.len());
            control = rest.split_at_mut(next).1;
        }
        Ok(passed)
    }
}

/// Resolvers drop an answer that does not come from the server that they asked, so what the relay
/// sends must seem to. Nothing is judged here.
pub(super) fn receive(caller: &Caller<'_>, fd: RawFd, into: Incoming, flags: i32) -> Result<Reply> {
    let Some(relay) = &caller.supervisor.relay else { return Ok(Reply::Proceed) };
    if !relay.has_clients() || flags & libc::MSG_ERRQUEUE != 0 {
        return Ok(Reply::Proceed);
    }
    let socket = Socket::of(caller, fd)?;
    if !relay.is_client(&socket)? {
        return Ok(Reply::Proceed);
    }
    let (message, address_length_at) = match into {
        Incoming::Header(at) => (Message::read(caller, at)?, at.wrapping_add(ADDRESS_LENGTH_AT)),
        Incoming::Plain { data, address, address_length } => {
            let mut room = [0; 4];
            caller.read_into(address_length, &mut room)?;
            let address = Buffer { start: address, length: u32::from_ne_bytes(room) as usize };
            (Message::plain(data, address), address_length)
        }
    };
    let mut data = vec![0; message.length().min(u16::MAX.into())];
    let flags = RecvFlags::from_bits_retain(flags as u32);
    let mut take =
        |more| recvfrom(&socket.fd, data.as_mut_slice(), flags | RecvFlags::TRUNC | more);
    let (kept, length, source) = match take(RecvFlags::DONTWAIT) {
        Err(Errno::AGAIN) if !flags.contains(RecvFlags::DONTWAIT) && socket.blocks()? => {
            patiently(caller, || take(RecvFlags::empty()))?
        }
        taken => taken?,
    };

    data.truncate(kept);
    let mut rest = data.as_slice();
    for part in &message.parts {
        let (now, later) = rest.split_at(part.length.min(rest.len()));
        caller.write(part.start, now)?;
        rest = later;
    }
    if let Some(Ok(source)) = source.map(SocketAddr::try_from)
        && message.address.start != 0
    {
        let mut address = sockets::encode(socket.family, relay.server_behind(source));
        caller.write(address_length_at, &(address.len() as u32).to_ne_bytes())?;
        address.truncate(message.address.length);
        caller.write(message.address.start, &address)?;
    }
    if let Incoming::Header(header) = into {
        let cut = if kept < length { libc::MSG_TRUNC } else { 0 };
        caller.write(header.wrapping_add(CONTROL_LENGTH_AT), &0_u64.to_ne_bytes())?;
        caller.write(header.wrapping_add(FLAGS_AT), &cut.to_ne_bytes())?;
    }
    Ok(Reply::Value(if flags.contains(RecvFlags::TRUNC) { length } else { kept }))
}
