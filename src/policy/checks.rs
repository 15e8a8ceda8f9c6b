//! What `X-Weave-Checks` and `X-Weave-Notes` say.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::words::{self, Key};
use super::{Located, Position, SectionKind, check_line};
use crate::system::limits::checks::{AFTER_EDIT_TIME, AT_TURN_END_TIME};

/// When a check runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Moment {
    AfterEdit,
    AtTurnEnd,
}

/// It serialises as a policy spells it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Check {
    #[serde(skip)]
    pub(crate) moment: Moment,
    pub(crate) run: Located<String>,
    /// With none, it is for every file in its policy's directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) paths: Vec<Located<String>>,
    #[serde(skip)]
    pub(crate) timeout: Option<Located<f64>>,
}

/// It serialises as a policy spells it.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Note {
    #[serde(skip)]
    pub(crate) at: Position,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) paths: Vec<Located<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) commands: Vec<Located<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) prompts: Vec<Located<String>>,
    pub(crate) text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) read_first: Vec<Located<String>>,
}

impl Moment {
    pub(crate) fn key(self) -> &'static str {
        words::spelling(SectionKind::Checks.keys(), Key::Checks(self))
    }

    pub(crate) fn wording(self) -> &'static str {
        match self {
            Self::AfterEdit => "after an edit",
            Self::AtTurnEnd => "at the end of a turn",
        }
    }
}

impl Check {
    pub(crate) fn takes_files(&self) -> bool {
        check_line::takes_files(&self.run.value)
    }

    /// How long it may take.
    pub(crate) fn time(&self) -> Duration {
        match (self.timeout, self.moment) {
            (Some(most), _) => Duration::try_from_secs_f64(most.value).unwrap_or(Duration::MAX),
            (None, Moment::AfterEdit) => AFTER_EDIT_TIME,
            (None, Moment::AtTurnEnd) => AT_TURN_END_TIME,
        }
    }
}
