//! The command's standard output and error, with the values of the secret files that it has opened
//! masked.

mod mask;
mod relay;

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::SystemTime;

use self::mask::Secrets;
use self::relay::Relay;
use crate::classify::withheld;
use crate::system::limits::exec::MASKED_FILE;
use crate::system::{encoding, files, locked, path, platform};

const NOT_RELAYED: &str = "no policy that was known at the start made weave mask the output";

#[derive(Default)]
pub(super) struct Output {
    secrets: Arc<Mutex<Secrets>>,
    /// When each file that has been learnt had last changed.
    learnt: Mutex<HashMap<PathBuf, Option<SystemTime>>>,
    streams: OnceLock<Streams>,
}

#[derive(Default)]
struct Streams {
    relays: Vec<Arc<Relay>>,
    /// The one among them that carries standard error.
    errors: Option<Arc<Relay>>,
    /// A stream that ought to be masked is the command's own.
    has_gap: bool,
}

impl Output {
    /// Gives `command` pipes in place of the streams that are to be masked. A pipe or socket always
    /// is, since the command can hardly tell, and a policy that is met later may need it.
    pub(super) fn connect(
        &self,
        command: &mut Command,
        masks_files: impl Fn() -> bool,
    ) -> io::Result<()> {
        let mut streams = Streams::default();
        let mut kept = |stream: Option<(File, Metadata)>| {
            let is_spared = stream.as_ref()?.1.is_file() && !masks_files();
            streams.has_gap |= is_spared;
            if is_spared { None } else { stream }
        };
        let (out, mut errors) = (kept(recorded(io::stdout())), kept(recorded(io::stderr())));
        if let Some((sink, kind)) = out {
            let (relay, writer) = Relay::to(sink, Arc::clone(&self.secrets))?;
            let relay = Arc::new(relay);
            // Only one pipe for both keeps their order.
            if errors.take_if(|(_, other)| platform::same_file(&kind, other)).is_some() {
                command.stderr(writer.try_clone()?);
                streams.errors = Some(Arc::clone(&relay));
            }
            command.stdout(writer);
            streams.relays.push(relay);
        }
        if let Some((sink, _)) = errors {
            let (relay, writer) = Relay::to(sink, Arc::clone(&self.secrets))?;
            command.stderr(writer);
            streams.relays.push(Arc::clone(streams.errors.insert(relay.into())));
        }
        self.streams.get_or_init(|| streams);
        Ok(())
    }

    fn relays(&self) -> impl Iterator<Item = &Arc<Relay>> {
        self.streams.get().into_iter().flat_map(|streams| &streams.relays)
    }

    pub(super) fn start(&self) {
        for relay in self.relays() {
            let relay = Arc::clone(relay);
            if let Err(error) = thread::Builder::new().spawn(move || relay.pump()) {
                self.tell(&format!("weave: output is held back until the command ends: {error}"));
            }
        }
    }

    pub(super) fn flush(&self) {
        self.relays().for_each(|relay| relay.flush());
    }

    /// Whoever reads the streams need not wait until this process has been taken down.
    pub(super) fn close(&self) {
        self.relays().for_each(|relay| relay.close());
    }

    /// Adds a line to standard error.
    pub(super) fn tell(&self, line: &str) {
        let relay = self.streams.get().and_then(|streams| streams.errors.as_ref());
        if !relay.is_some_and(|relay| relay.insert(line)) {
            // If this fails, there is nobody left to tell.
            let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Masks the values in a secret file from now on. The error says why that cannot be done.
    pub(super) fn withhold(&self, file: &Path) -> Result<(), String> {
        let metadata = match file.metadata() {
            // The same call makes it, as `mkstemp` does, so it holds nothing yet.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            metadata => metadata.map_err(|error| error.to_string())?,
        };
        if self.streams.get().is_some_and(|streams| streams.has_gap) {
            return Err(NOT_RELAYED.to_owned());
        }
        // A secret manager's pipe cannot be read twice.
        if self.relays().next().is_none() || !metadata.is_file() {
            return Ok(());
        }
        let changed = platform::changed_at(&metadata);
        if locked(&self.learnt).get(file) == Some(&changed) {
            return Ok(());
        }
        MASKED_FILE.check(metadata.len() as usize).map_err(|limit| limit.to_string())?;
        let bytes = files::read(file, MASKED_FILE.most() as u64).map_err(|it| it.to_string())?;
        let text = encoding::decode(&bytes);
        let values = withheld::values(path::text_name(file), &text);
        let mut secrets = locked(&self.secrets);
        for value in values {
            secrets.learn(value.as_bytes());
        }
        locked(&self.learnt).insert(file.to_owned(), changed);
        Ok(())
    }
}

/// A copy of the stream, unless it is closed, a terminal or `/dev/null`.
fn recorded(stream: impl AsFd) -> Option<(File, Metadata)> {
    let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
    let metadata = file.metadata().ok()?;
    if metadata.file_type().is_char_device() { None } else { Some((file, metadata)) }
}
