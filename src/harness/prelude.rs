//! The words in which each harness is described.

pub(super) use std::path::Path;

pub(super) use serde_json::{Value, json};

pub(super) use super::Harness;
pub(super) use super::hits::Habit;
pub(super) use super::payload::{Envelope, PayloadLayout, alternatives, at, has, is, text};
pub(super) use super::reply::{self, Fields, Reply};
pub(super) use super::setup::Scope::{Local, Managed, Project, User};
pub(super) use super::setup::*;
pub(super) use super::tools::{self, Does, Identity, Meaning, Reading, ToolTable, Toolbox};
pub(super) use crate::model::answer::Answer;
pub(super) use crate::model::call::{Action, Capability};
pub(super) use crate::model::effect::Op;
pub(super) use crate::model::event::EventKind::{self, *};
pub(super) use crate::model::event::{Abilities, Granting, TranscriptFormat, Unseen};
