//! An agent is sent back at most once a turn, whatever its harness says or fails to say.

use serde::{Deserialize, Serialize};

use crate::model::answer::GO_ON_OPENING;
use crate::model::{Answer, Event, EventKind, Request};
use crate::state::{self, Shelf, Shelved};
use crate::system::Host;

/// Kept for a conversation from the stop that was put off until its turn is known to be over.
#[derive(Serialize, Deserialize)]
struct SentBack {}

impl Shelved for SentBack {
    const SHELF: &str = "sent-back";
}

/// Adds what weave remembers to a stop, and forgets it when the turn is over.
pub(super) fn recall(request: &mut Request, host: &Host, dry_run: bool) {
    let is_over = match request.event {
        Event::Prompt { from_user, .. } if from_user => true,
        Event::SessionStart { after_compaction: false } if request.subagent.is_none() => true,
        // Two hooks may hear one stop, so weave's own mark does not show that this is the second.
        // But where there is no prompt event, nothing else would ever clear it.
        Event::Stop { sent_back } => {
            sent_back || !request.abilities.events.contains(&EventKind::PromptSubmit)
        }
        _ => return,
    };
    let (shelf, key) = (Shelf::<SentBack>::new(host, dry_run), state::conversation_key(request));
    if !shelf.holds(&key) {
        return;
    }
    if let Event::Stop { sent_back } = &mut request.event {
        *sent_back = true;
    }
    if is_over {
        // A mark that stays only means that the user is told where the agent would have been.
        let _ = shelf.update(&key, |mark, _| *mark = None);
    }
}

/// Lets a reason to go on through if that can be noted, and else gives it to the user.
pub(super) fn send_back(answer: &mut Answer, request: &Request, host: &Host, dry_run: bool) {
    let Answer::Stop { go_on, notice } = answer else { return };
    let Some(reason) = go_on.take() else { return };
    let is_first = matches!(request.event, Event::Stop { sent_back: false });
    let note = || {
        Shelf::new(host, dry_run)
            .update(&state::conversation_key(request), |mark, _| *mark = Some(SentBack {}))
    };
    if is_first && request.abilities.send_back && note().is_ok() {
        *go_on = Some(format!("{GO_ON_OPENING}\n{reason}"));
    } else {
        let lines: Vec<_> = notice.take().into_iter().chain([reason]).collect();
        *notice = Some(lines.join("\n"));
    }
}
