//! How much the store keeps. Only the user sets it, since it binds every project.

use std::io;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::system::limits::saves::{KEPT_DAYS, KEPT_MIB, SETTINGS_BYTES};
use crate::system::{Host, encoding, files};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) days: u64,
    pub(crate) mib: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { days: KEPT_DAYS, mib: KEPT_MIB }
    }
}

impl Settings {
    fn path(host: &Host) -> PathBuf {
        host.config_dir().join("undo.json")
    }

    pub(crate) fn read(host: &Host) -> io::Result<Self> {
        let path = Self::path(host);
        let parsed = match files::read(&path, SETTINGS_BYTES) {
            Ok(bytes) => Self::parse(&encoding::decode(&bytes)),
            Err(error) if files::is_absent(&error) => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
        };
        parsed.map_err(|cause| io::Error::other(format!("{}: {cause}", host.shorten(&path))))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let keys: Map<String, Value> = serde_json::from_str(text).map_err(|e| e.to_string())?;
        let mut settings = Self::default();
        for (key, value) in keys {
            let setting = match key.as_str() {
                "maxDays" => &mut settings.days,
                "maxMiB" => &mut settings.mib,
                _ => return Err(format!("`{key}` is neither `maxDays` nor `maxMiB`")),
            };
            let Some(number) = value.as_u64().and_then(NonZeroU64::new) else {
                return Err(format!("`{key}` must be a whole number above 0"));
            };
            *setting = number.get();
        }
        Ok(settings)
    }

    pub(super) fn age(self) -> Duration {
        Duration::from_secs(self.days.saturating_mul(24 * 3600))
    }

    pub(crate) fn bytes(self) -> u64 {
        self.mib.saturating_mul(1 << 20)
    }
}
