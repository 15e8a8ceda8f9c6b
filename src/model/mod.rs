//! The plain data that the other modules hand each other. Nothing here does I/O.

pub(crate) mod answer;
pub(crate) mod call;
mod damage;
pub(crate) mod effect;
pub(crate) mod event;
mod excerpt;
mod flow;
mod grant;
pub(crate) mod hazard;
pub(crate) mod origin;
pub(crate) mod patch;
mod setting;
pub(crate) mod sketch;
pub(crate) mod verdict;

pub(crate) use answer::{Answer, PreToolAnswer};
pub(crate) use call::{Action, Call, Capability, Hits, Language, Pattern};
pub(crate) use damage::Damage;
pub(crate) use effect::{
    Address, Analysis, Certainty, Command, Data, Effect, Kind, Op, Role, Target,
};
pub(crate) use event::{
    Abilities, Event, EventKind, Granting, Request, Transcript, TranscriptFormat, Unseen,
};
pub(crate) use excerpt::Excerpt;
pub(crate) use flow::{Flow, Sifting};
pub(crate) use grant::{Conduct, Doubt, Part, Proof};
pub(crate) use hazard::Hazard;
pub(crate) use origin::{Destination, Link, Origin};
pub(crate) use setting::{Setting, Variables};
pub(crate) use sketch::{Gap, Needle, Sketch};
pub(crate) use verdict::{Citation, Confidence, Decision, Finding, Severity, Trail, Verdict};
