//! Before a call: the rules' verdict meets blocks, incidents, limits and approvals, and is logged.

use std::time::Instant;

use super::allowance::Allowance;
use super::approval::Approval;
use super::counters::CountedCall;
use super::ledger::{Block, Ledger};
use super::{Exchange, incident, logging, nested};
use crate::classify;
use crate::model::{Call, Citation, Decision, Granting, PreToolAnswer, Severity, Verdict};
use crate::policy::words::Keyword;
use crate::policy::{Limit, ResponseKind};
use crate::policyset::Layer;
use crate::state::{LogRecord, PassedLimits, log};
use crate::system::display;
use crate::system::escape;
use crate::system::limits::state::READING_TIME;

const CAUSE_CHARS: usize = 200;

/// The answer and the log's record of it, as they take shape.
struct Admission<'a> {
    exchange: &'a Exchange<'a>,
    call: &'a Call,
    verdict: &'a Verdict,
    /// All the policies that bind the call.
    layers: Vec<&'a Layer>,
    answer: PreToolAnswer,
    record: LogRecord,
    passed: PassedLimits,
}

pub(super) fn answer(exchange: &Exchange, call: &Call, verdict: &Verdict) -> PreToolAnswer {
    let Exchange { gate, request, .. } = *exchange;
    let nested = nested::reached(gate);
    let (layers, allowances) = (nested::with(gate, &nested), Allowance::all(gate, &nested));
    // A nested policy that an earlier call reached may have left a block.
    let needs_ledger =
        !allowances.is_empty() || incident::can_block(&layers) || exchange.has_ledger();
    let ruled = verdict.findings.iter().any(|finding| finding.rule.is_some());
    if layers.is_empty() && !needs_ledger && !ruled && gate.errors().is_empty() {
        return PreToolAnswer::default();
    }
    let (decision, reason) = (verdict.decision, verdict.reason.clone());
    let answer = PreToolAnswer { decision, reason, ..PreToolAnswer::default() };
    let (record, passed) = (logging::record(gate, request, call, verdict), PassedLimits::default());
    let mut admission = Admission { exchange, call, verdict, layers, answer, record, passed };
    if needs_ledger {
        let deadline = Instant::now() + READING_TIME;
        exchange.keep(|ledger| admission.consult(ledger, &allowances, deadline));
    } else if decision == Decision::Deny {
        admission.raise_incident();
    } else {
        admission.may_run();
    }
    admission.finish()
}

impl Admission<'_> {
    fn consult(&mut self, ledger: &mut Ledger, allowances: &[Allowance], deadline: Instant) {
        if let Some(lost) = ledger.lost.clone() {
            self.exchange.tell_once(ledger, &lost);
        }
        if let Some(Block { cause, rule }) = &ledger.block
            && self.still_blocks(rule)
        {
            let why = format!("this conversation is blocked, since it tried to {cause}.");
            self.refuse_until_reset(&why, Some(rule));
        } else if self.verdict.decision == Decision::Deny {
            ledger.block = self.raise_incident();
        } else if let Some(lost) = &ledger.lost
            && self.exchange.fail_closed
        {
            self.refuse_until_reset(&format!("the hook runs with --fail-closed, and {lost}"), None);
        } else {
            self.meter(ledger, allowances, deadline);
        }
    }

    fn refuse_until_reset(&mut self, why: &str, rule: Option<&Citation>) {
        (self.answer.decision, self.answer.reason) = (Decision::Deny, None);
        self.explain(&format!("WARD: denied: {why}"));
        if let Some(rule) = rule {
            self.explain(&self.cite(rule));
            (self.record.rule, self.record.severity) = (Some(rule.clone()), Some(Severity::High));
        }
        self.explain("Stop and tell the user. They can run `weave reset` in their own terminal.");
    }

    /// A block lapses once no policy asks for blocks, the one that set it included.
    fn still_blocks(&self, rule: &Citation) -> bool {
        let gate = self.exchange.gate;
        if let Some(file) = &rule.file {
            nested::reach(gate, file);
        }
        incident::can_block(&nested::with(gate, &nested::reached(gate)))
    }

    /// Adds a line to the reason.
    fn explain(&mut self, line: &str) {
        let reason = self.answer.reason.get_or_insert_default();
        if !reason.is_empty() {
            reason.push('\n');
        }
        reason.push_str(&escape(line));
    }

    fn cite(&self, rule: &Citation) -> String {
        format!("Rule: {}.", rule.describe(self.exchange.gate.host()))
    }

    /// Carries out the responses to a deny, and returns the block if one is due.
    fn raise_incident(&mut self) -> Option<Block> {
        if self.verdict.is_postponed {
            return None;
        }
        let worst = self.verdict.deciding()?;
        let due = incident::responses(&self.layers, worst.severity);
        self.record.incident = due.iter().map(|(kind, _)| kind.word().into()).collect();
        let find = |wanted| due.iter().find(|(kind, _)| *kind == wanted).map(|(_, rule)| rule);
        let cause = || display::excerpt(&worst.action, CAUSE_CHARS, classify::mask).0;
        self.answer.stop = find(ResponseKind::Terminate).is_some();
        self.answer.roll_back = find(ResponseKind::Rollback).is_some();
        if find(ResponseKind::Alert).or(find(ResponseKind::NotifyHuman)).is_some() {
            let mut alert = format!("the agent tried to {}, and was denied.", cause());
            if let Some(rule) = &worst.rule {
                alert = format!("{alert} {}", self.cite(rule));
            }
            self.exchange.tell(&alert);
            self.answer.alerted = true;
        }
        let rule = find(ResponseKind::BlockFurther)?.clone();
        self.exchange.tell("this conversation is blocked. Run `weave reset` to let it go on.");
        self.explain("All further calls will be denied too. Tell the user.");
        Some(Block { cause: cause(), rule })
    }

    /// Counts the call if it may run, or asks if it goes over a limit.
    fn meter(&mut self, ledger: &mut Ledger, allowances: &[Allowance], deadline: Instant) {
        let request = self.exchange.request;
        let call = CountedCall::new(request, self.call, &self.verdict.hosts);
        let (mut unpaid, mut notices) = (Vec::new(), Vec::new());
        for allowance in allowances {
            let counters = ledger.counters_for(allowance, request);
            if counters.is_settled(&call) {
                continue;
            }
            notices.extend(counters.measure(allowance, self.exchange, deadline));
            let mut keys = Vec::new();
            for (&limit, (most, rule)) in &allowance.limits {
                if let Some(why) = counters.excess(limit, *most, &call) {
                    self.ask_about(limit, &why, rule);
                    keys.push(limit.key().to_owned());
                }
            }
            if keys.is_empty() {
                unpaid.push(allowance);
                continue;
            }
            if request.can_ask {
                counters.remember(&call, keys.clone());
            }
            match &allowance.nested {
                Some(policy) => self.passed.nested_limits.extend([(policy.clone(), keys)]),
                None => self.passed.limits = keys,
            }
        }
        for notice in notices {
            self.exchange.tell_once(ledger, &notice);
        }
        if self.passed.is_empty() && self.may_run() {
            for allowance in unpaid {
                ledger.counters_for(allowance, request).count(allowance, &call);
            }
        }
    }

    fn ask_about(&mut self, limit: Limit, why: &str, rule: &Citation) {
        self.answer.decision = Decision::Ask;
        self.explain(&format!("WARD: {why}."));
        self.explain(&format!("{} A yes starts the same allowance again.", self.cite(rule)));
        let severity = if limit == Limit::CostUsd { Severity::Critical } else { Severity::Medium };
        self.record.severity = self.record.severity.max(Some(severity));
        self.record.rule.get_or_insert_with(|| rule.clone());
    }

    /// Whether this is an ask that the harness cannot put to its user.
    fn needs_ticket(&self) -> bool {
        self.answer.decision == Decision::Ask && !self.exchange.request.can_ask
    }

    /// False if the call has to wait for `weave approve`. Uses up the approval if there is one.
    fn may_run(&mut self) -> bool {
        if !self.needs_ticket() {
            return true;
        }
        let approval = Approval::new(self.exchange, self.call);
        if !approval.redeem() {
            return false;
        }
        self.record.approval = Some(approval.id);
        (self.answer.decision, self.answer.reason) = (Decision::Allow, None);
        true
    }

    /// Only a call that nobody had to approve may skip the harness's own prompt.
    fn grant(&mut self) {
        let Exchange { gate, request, deadline, .. } = *self.exchange;
        // Such a harness is sent its grant at another event, but a call has one line in the log.
        let comes_apart = request.abilities.grant == Granting::OnRequest;
        if (request.can_grant || comes_apart)
            && self.answer.decision == Decision::Allow
            && self.record.approval.is_none()
            && let Some(Ok(rule)) = gate.grant(self.call, self.verdict, deadline)
        {
            self.answer.grant = request.can_grant;
            (self.record.granted, self.record.rule) = (true, Some(rule));
        }
    }

    fn finish(mut self) -> PreToolAnswer {
        self.record.decision = self.answer.decision;
        if self.needs_ticket() {
            let approval = Approval::new(self.exchange, self.call);
            let advice = approval.request(self.answer.reason.as_deref(), self.passed.clone());
            // The first line is the one that the user sees.
            let opening = format!("WARD: needs `{}`:", approval.command(self.exchange.gate.host()));
            if advice.is_ok() {
                self.answer.reason = self.answer.reason.map(|it| it.replacen("WARD:", &opening, 1));
            }
            self.record.approval = Some(approval.id);
            self.answer.decision = Decision::Deny;
            let (Ok(advice) | Err(advice)) = advice;
            self.explain(&advice);
        }
        self.grant();
        // A verdict never depends on the log.
        if !self.exchange.dry_run
            && let Err(error) = log::append(self.exchange.gate.host(), &self.record)
        {
            let lost = "the log, on which reports of changed files rely, is not being kept";
            self.exchange.tell_unsaved(lost, &error);
        }
        PreToolAnswer { notice: self.exchange.notice(), ..self.answer }
    }
}
