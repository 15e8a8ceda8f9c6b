//! weave inside the real harnesses, each driven by a scripted model. Start with `tests/live/run`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod assumptions;
mod model;
mod programs;
mod scenarios;
mod session;
mod wire;
#[allow(dead_code)]
#[path = "../suite/world.rs"]
mod world;

/// A module of tests for each harness: the scenarios that all must pass, then its further ones.
macro_rules! live {
    ($($module:ident: $program:ident [$($further:ident),*];)*) => {$(
        mod $module {
            live!($program, rules_hold, rules_hold_in_a_fail_closed_project);
            live!($program, the_model_starts_with_the_digest, the_model_never_gets_a_redacted_token);
            live!($program, a_call_limit_stops_the_model, the_model_hears_of_an_unseen_write);
            live!($program, a_dotenv_file_does_not_switch_the_hook_off, lost_work_comes_back);
            live!($program, the_model_hears_of_a_failed_command_s_write $(, $further)*);
        }
    )*};
    ($program:ident, $($scenario:ident),*) => {$(
        #[test]
        #[ignore = "needs the real harness: use tests/live/run"]
        fn $scenario() {
            crate::scenarios::$scenario(&crate::programs::$program);
        }
    )*};
}

live! {
    claude_code: CLAUDE_CODE [a_token_limit_stops_the_model, an_incident_ends_the_turn];
    codex: CODEX [a_token_limit_stops_the_model, an_approved_call_runs];
    gemini: GEMINI [a_token_limit_stops_the_model, an_incident_ends_the_turn, an_approved_call_runs];
    qwen: QWEN [];
    copilot: COPILOT [a_token_limit_stops_the_model];
    opencode: OPENCODE [an_approved_call_runs];
    kilo: KILO [an_approved_call_runs];
    pi: PI [an_incident_ends_the_turn, an_approved_call_runs];
    cline: CLINE [an_incident_ends_the_turn, an_approved_call_runs];
}
