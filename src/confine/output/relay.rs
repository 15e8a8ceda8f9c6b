//! One pipe from the command to one of weave's own streams.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::mask::{Mask, Secrets};
use crate::system::limits::exec::{PROMPT_DELAY, RELEASED_BYTES};
use crate::system::locked;

const CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Relay {
    secrets: Arc<Mutex<Secrets>>,
    /// `None` once either side has closed, so that the other side finds out.
    open: Mutex<Option<Ends>>,
}

struct Ends {
    /// It does not block.
    source: Arc<PipeReader>,
    sink: File,
    mask: Mask,
    is_mid_line: bool,
}

impl Relay {
    /// Also gives the end that the command writes to.
    pub(super) fn to(sink: File, secrets: Arc<Mutex<Secrets>>) -> io::Result<(Self, PipeWriter)> {
        let (source, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&source, true)?;
        let ends = Ends { source: source.into(), sink, mask: Mask::default(), is_mid_line: false };
        Ok((Self { secrets, open: Mutex::new(Some(ends)) }, writer))
    }

    /// Passes output on until either side closes.
    pub(super) fn pump(&self) {
        let mut chunk = vec![0; CHUNK_BYTES];
        let watched = |ends: &mut Ends| Ok((Arc::clone(&ends.source), ends.mask.waiting()));
        while let Some((source, waiting)) = self.while_open(watched) {
            let may_be_prompt = waiting.is_some_and(|length| length < RELEASED_BYTES);
            let patience = if may_be_prompt { Timespec::try_from(PROMPT_DELAY).ok() } else { None };
            let is_idle =
                poll(&mut [PollFd::new(&source, PollFlags::IN)], patience.as_ref()) == Ok(0);
            self.while_open(|ends| {
                if is_idle && ends.mask.waiting() == waiting {
                    return ends.release();
                }
                ends.forward(&mut chunk, &self.secrets)
            });
        }
    }

    /// Passes on all that has been written so far, with what was being held back.
    pub(super) fn flush(&self) {
        self.while_open(|ends| {
            ends.catch_up(&self.secrets)?;
            ends.release()
        });
    }

    pub(super) fn close(&self) {
        *locked(&self.open) = None;
    }

    /// Adds a line after what has been written so far. False if the relay has closed.
    pub(super) fn insert(&self, line: &str) -> bool {
        let written = self.while_open(|ends| {
            ends.catch_up(&self.secrets)?;
            let start = if ends.is_mid_line { "\n" } else { "" };
            ends.write(format!("{start}{line}\n").as_bytes())
        });
        written.is_some()
    }

    /// Any error closes the relay. The command then meets a broken pipe, as it would without weave.
    fn while_open<T>(&self, work: impl FnOnce(&mut Ends) -> io::Result<T>) -> Option<T> {
        let mut open = locked(&self.open);
        let done = work(open.as_mut()?).ok();
        if done.is_none() {
            *open = None;
        }
        done
    }
}

impl Ends {
    /// Reads only what is there now, since a background job may never stop writing.
    fn catch_up(&mut self, secrets: &Mutex<Secrets>) -> io::Result<()> {
        match rustix::io::ioctl_fionread(&self.source)? {
            0 => Ok(()),
            waiting => self.forward(&mut vec![0; waiting as usize], secrets),
        }
    }

    fn forward(&mut self, chunk: &mut [u8], secrets: &Mutex<Secrets>) -> io::Result<()> {
        match self.source.as_ref().read(chunk) {
            Ok(0) => self.release().and(Err(ErrorKind::UnexpectedEof.into())),
            Ok(length) => {
                let shown = self.mask.pass(chunk.split_at(length).0, &locked(secrets));
                self.write(&shown)
            }
            Err(error) if is_passing(&error) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn release(&mut self) -> io::Result<()> {
        let held = self.mask.release();
        self.write(&held)
    }

    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        if let Some(last) = bytes.last() {
            self.is_mid_line = *last != b'\n';
        }
        while !bytes.is_empty() {
            match self.sink.write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(length) => bytes = bytes.split_at(length).1,
                // Whoever made the stream may have set it not to block.
                Err(error) if is_passing(&error) => {
                    _ = poll(&mut [PollFd::new(&self.sink, PollFlags::OUT)], None);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
