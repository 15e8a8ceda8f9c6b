//! One hook process: from a payload to a reply, whatever goes wrong on the way.

pub(crate) mod dotenv;
mod saves;
pub(crate) mod stdin;
mod turn;

use std::cell::RefCell;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::Value;

use self::saves::Saves;
use crate::checks::{self, Attendant};
use crate::classify;
use crate::confine::isolation;
use crate::conversation::Exchange;
use crate::engine;
use crate::gate::Gate;
use crate::harness::{self, Harness, Reply};
use crate::model::{
    Answer, Call, Decision, Effect, Event, EventKind, Finding, PreToolAnswer, Request, Verdict,
};
use crate::system::limits::{DEADLINE, SECONDS};
use crate::system::survey::LazySurvey;
use crate::system::{Budget, Host, escape, escape_lines, locked, own_binary};

/// Work that minds the clock stops this much before the deadline, to leave time for the log.
const MARGIN: Duration = Duration::from_millis(200);

pub(crate) struct Hook {
    pub(crate) host: Host,
    pub(crate) harness: &'static Harness,
    pub(crate) event: EventKind,
    pub(crate) fail_closed: bool,
    pub(crate) dry_run: bool,
    pub(crate) deadline: Instant,
    pub(crate) reached: HookProgress,
}

/// The steps record how far they came, so that another thread can answer if one of them blocks.
#[derive(Default)]
pub(crate) struct HookProgress {
    payload: OnceLock<Value>,
    request: OnceLock<Request>,
    gate: OnceLock<Gate>,
    first_deny: OnceLock<Finding>,
    verdict: OnceLock<Verdict>,
    /// All of it but what checks and notes add.
    answer: OnceLock<Answer>,
    /// Takes the place of the deadline once a step has asked for more time.
    later_deadline: Mutex<Option<Instant>>,
}

impl Hook {
    /// `dir` is where the hook process was started.
    pub(crate) fn run(&self, input: impl Read, dir: &Path) -> Reply {
        let unreadable = |cause| self.failure(&format!("the payload cannot be read: {cause}"));
        self.reply(self.answer(input, dir).unwrap_or_else(unreadable))
    }

    /// The reply when [`Self::run`] has panicked.
    pub(crate) fn crashed(&self, cause: &str) -> Reply {
        let failure = || self.failure(&format!("internal error: {cause}"));
        self.reply(self.settled().unwrap_or_else(failure))
    }

    /// `None` once the reply is overdue.
    pub(crate) fn time_left(&self) -> Option<Duration> {
        let deadline = locked(&self.reached.later_deadline).unwrap_or(self.deadline);
        deadline.checked_duration_since(Instant::now())
    }

    /// The reply when [`Self::run`] has not returned by the deadline.
    pub(crate) fn overdue(&self) -> Reply {
        let cause = format!("no decision within {} seconds", SECONDS.most());
        let mut answer = self.settled().or_else(|| self.unresolved(&cause));
        if let (Some(answer), Some(_)) = (&mut answer, self.reached.answer.get()) {
            tell(answer, "weave: time ran out before the checks and notes were done.");
        }
        self.reply(answer.unwrap_or_else(|| self.failure(&cause)))
    }

    fn answer(&self, input: impl Read, dir: &Path) -> Result<Answer, Box<dyn std::error::Error>> {
        let payload = stdin::read_payload(input)?;
        let payload = self.reached.payload.get_or_init(|| payload);
        let envelope = self.harness.open(self.event, payload, &self.host, dir);
        let mut request = envelope.request()?;
        if let Event::Other(kind) = request.event {
            return Ok(Answer::neutral(kind, None));
        }
        let host = dotenv::screened(&self.host, self.harness, &request.project);
        let dry_run = self.dry_run || host.var("WEAVE_DRY_RUN") == Some("1");
        turn::recall(&mut request, &host, dry_run);
        let request = self.reached.request.get_or_init(|| request);
        let discover =
            if self.fail_closed { Gate::discover } else { Gate::discover_unless_disabled };
        let gate = self.reached.gate.get_or_init(|| discover(&host, &request.project, None));
        let input = || envelope.bare_input();
        let (fail_closed, deadline) = (self.fail_closed, self.deadline - MARGIN);
        let notices = RefCell::default();
        let exchange =
            Exchange { gate, request, input: &input, dry_run, fail_closed, deadline, notices };
        Ok(self.attend(&exchange))
    }

    /// The rules and the conversation answer first. Saves, checks and notes then add to that.
    fn attend(&self, exchange: &Exchange) -> Answer {
        let Exchange { gate, request, dry_run, .. } = *exchange;
        let saves = Saves::new(gate, request, dry_run, self.deadline);
        let (verdict, effects) = match &request.event {
            Event::PreTool(call) => {
                let (verdict, effects) = self.decide(exchange, call, &saves);
                (Some(self.reached.verdict.get_or_init(|| verdict)), effects)
            }
            _ => (None, Vec::new()),
        };
        let mut answer = exchange.respond(verdict);
        self.warn_of_setup(&mut answer, gate, request);
        let survey = LazySurvey::new(gate.project(), gate.host());
        saves.follow(&mut answer, &survey);
        let _ = self.reached.answer.set(answer.clone());
        let attendant = Attendant {
            gate,
            request,
            effects: &effects,
            dry_run,
            survey: &survey,
            outset: &|call| exchange.outset(call),
            needs: &|time| self.allow_time(time),
            launcher: &|| isolation::launcher(gate, self.caller(request)),
            said: RefCell::default(),
        };
        attendant.add_to(&mut answer);
        turn::send_back(&mut answer, request, gate.host(), dry_run);
        answer
    }

    /// Some harnesses run another's hooks, but not its shell prefix.
    fn caller(&self, request: &Request) -> &'static Harness {
        harness::find(request.harness).unwrap_or(self.harness)
    }

    /// Moves the deadline for a step that may take `time`.
    fn allow_time(&self, time: Duration) {
        *locked(&self.reached.later_deadline) = Some(Instant::now() + time + DEADLINE);
    }

    /// Tells the user what keeps the policies from holding as they are written.
    fn warn_of_setup(&self, answer: &mut Answer, gate: &Gate, request: &Request) {
        match request.event {
            Event::PreTool(_) if !self.fail_closed => {
                if let Some(error) = gate.errors().first() {
                    let advice = "Part of the policy does not hold; run `weave validate`.";
                    tell(answer, &format!("weave: {error}. {advice}"));
                }
            }
            Event::SessionStart { after_compaction: false } => {
                if let Some(unmet) = isolation::unmet(gate, self.caller(request)) {
                    tell(answer, &format!("WARD: {unmet}."));
                }
            }
            Event::PreTool(_) | Event::SessionStart { .. } => {}
            _ => return,
        }
        if gate.has_policy() {
            for (name, file) in &gate.host().ignored {
                let why = format!("since {} may have set it", gate.host().shorten(file));
                tell(answer, &format!("weave: {name} is ignored, {why}."));
            }
        }
    }

    fn decide(&self, exchange: &Exchange, call: &Call, saves: &Saves) -> (Verdict, Vec<Effect>) {
        let Exchange { gate, request, dry_run, deadline: soft_deadline, .. } = *exchange;
        let on_deny = |deny: &Finding| drop(self.reached.first_deny.set(deny.clone()));
        let (mut verdict, effects) = gate.admit(call, soft_deadline, &on_deny, saves);
        checks::hold_back(gate, request, call, &effects, dry_run, &mut verdict);
        if self.fail_closed && verdict.decision != Decision::Deny {
            let fault = match gate.errors().first() {
                Some(error) => Some(format!("the policy is broken: {}", escape(error))),
                None if !gate.has_policy() => Some("no WARD.md applies here".to_owned()),
                None if Instant::now() < soft_deadline => None,
                None => Some("the decision passed its deadline".to_owned()),
            };
            if let Some(cause) = fault {
                engine::add_finding(&mut verdict, engine::failed_closed(&cause), &self.host);
            }
        }
        (verdict, effects)
    }

    /// What the rules had decided before something went wrong.
    fn settled(&self) -> Option<Answer> {
        if let Some(answer) = self.reached.answer.get() {
            return Some(answer.clone());
        }
        let Some(verdict) = self.reached.verdict.get() else {
            return Some(Answer::deny(engine::reason(self.reached.first_deny.get()?, &self.host)));
        };
        // A limit may still have been about to stop the call.
        if self.fail_closed && verdict.decision != Decision::Deny {
            return None;
        }
        Some(self.bare_answer(verdict.decision, verdict.reason.clone()))
    }

    /// What the rules say to a call that could not be followed, if they are to be asked.
    fn unresolved(&self, cause: &str) -> Option<Answer> {
        let Event::PreTool(call) = &self.reached.request.get()?.event else { return None };
        if self.fail_closed {
            return None;
        }
        let budget = Budget::until(self.deadline);
        let finding = self.reached.gate.get()?.unresolved(call, cause, &budget);
        Some(self.bare_answer(finding.decision, Some(engine::reason(&finding, &self.host))))
    }

    /// An answer that needs no state, and so can offer no approval id.
    fn bare_answer(&self, mut decision: Decision, reason: Option<String>) -> Answer {
        let can_ask = self.reached.request.get().is_some_and(|request| request.can_ask);
        if decision == Decision::Ask && !can_ask {
            decision = Decision::Deny;
        }
        Answer::PreTool(PreToolAnswer { decision, reason, ..PreToolAnswer::default() })
    }

    fn failure(&self, cause: &str) -> Answer {
        let cause = escape(cause);
        if self.fail_closed && self.kind() == EventKind::PreToolUse {
            return Answer::deny(engine::reason(&engine::failed_closed(&cause), &self.host));
        }
        let warning = format!("weave did not check this: {}", classify::mask(&cause));
        Answer::neutral(self.kind(), Some(warning))
    }

    fn payload(&self) -> &Value {
        self.reached.payload.get().unwrap_or(&Value::Null)
    }

    fn kind(&self) -> EventKind {
        self.harness.answer_kind(self.event, self.payload())
    }

    /// A user who installed the hook with `npx` or `uvx` has no `weave` to type.
    fn tell_how_to_run(&self, text: &mut Option<String>) {
        if let Some(text) = text
            && text.contains("`weave ")
            && let Some(advice) = own_binary::how_to_run(&self.host)
        {
            text.extend(["\nFor the user: ", &advice]);
        }
    }

    fn reply(&self, mut answer: Answer) -> Reply {
        let shown = |text: &mut Option<String>| *text = text.as_deref().map(escape_lines);
        shown(answer.notice_mut());
        self.tell_how_to_run(answer.notice_mut());
        if let Some(context) = answer.context_mut() {
            shown(context);
        }
        match &mut answer {
            Answer::PreTool(PreToolAnswer { reason, grant, .. }) => {
                shown(reason);
                self.tell_how_to_run(reason);
                *grant &= self.reached.request.get().is_some_and(|request| request.can_grant);
            }
            Answer::Stop { go_on, .. } => shown(go_on),
            _ => {}
        }
        let notice = answer.notice().map(str::to_owned);
        let mut reply = self.harness.encode(self.payload(), answer);
        let problems = self.reached.gate.get().map_or(Vec::new(), Gate::problems);
        for problem in &problems {
            reply.stderr += &format!("weave: {}\n", escape(&problem.to_string()));
        }
        if let Some(notice) = notice
            && problems.is_empty()
            && (self.event == EventKind::PreToolUse || !self.harness.abilities.notice)
        {
            reply.stderr += &format!("{notice}\n");
        }
        reply
    }
}

/// Adds one line for the user.
fn tell(answer: &mut Answer, line: &str) {
    let notice = answer.notice_mut().get_or_insert_default();
    if !notice.is_empty() {
        notice.push('\n');
    }
    notice.push_str(&escape(line));
}
