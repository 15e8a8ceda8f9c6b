//! weave inside the real harnesses, each driven by a scripted model. Start with `tests/live/run`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod assumptions;
mod confined;
mod feedback;
mod model;
mod modes;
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
            live!(feedback, programs::$program, a_failing_check_reaches_the_model, notes_arrive);
            live!($program, the_model_hears_of_a_failed_command_s_write $(, $further)*);
        }
    )*};
    ($program:ident, $($scenario:ident),*) => {
        live!(scenarios, programs::$program, $($scenario),*);
    };
    ($from:ident, $of:ident::$program:ident, $($scenario:ident),*) => {$(
        #[test]
        #[ignore = "needs the real harness: use tests/live/run"]
        fn $scenario() {
            crate::$from::$scenario(&crate::$of::$program);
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

/// A module `$group` with one of these scenarios of `feedback` for each harness that can carry it.
macro_rules! group {
    ($group:ident: $($module:ident: $of:ident::$program:ident [$($scenario:ident),*];)*) => {
        mod $group {
            $(mod $module { live!(feedback, $of::$program, $($scenario),*); })*
        }
    };
}

group! { turn_end:
    claude_code: programs::CLAUDE_CODE [the_agent_is_sent_back_once];
    codex: programs::CODEX [the_agent_is_sent_back_once];
    gemini: programs::GEMINI [the_agent_is_sent_back_once];
    qwen: programs::QWEN [the_agent_is_sent_back_once];
    copilot: programs::COPILOT [the_agent_is_sent_back_once];
    opencode: modes::SERVED_OPENCODE [the_agent_is_sent_back_once];
    kilo: modes::SERVED_KILO [the_agent_is_sent_back_once];
    pi: programs::PI [the_agent_is_sent_back_once];
}

group! { one_shot:
    opencode: programs::OPENCODE [a_one_shot_run_waits_for_the_check_and_tells_the_user];
    kilo: programs::KILO [a_one_shot_run_waits_for_the_check_and_tells_the_user];
}

group! { grants:
    claude_code: modes::PROMPTING_CLAUDE_CODE
        [only_a_granted_command_runs_with_no_prompt, a_grant_yields_to_the_user_s_deny_rule];
    codex: modes::PROMPTING_CODEX
        [only_a_granted_command_runs_with_no_prompt, a_grant_yields_to_the_user_s_deny_rule];
    qwen: modes::PROMPTING_QWEN
        [only_a_granted_command_runs_with_no_prompt, a_grant_yields_to_the_user_s_deny_rule];
    copilot: modes::PROMPTING_COPILOT [nothing_is_granted];
    cline: modes::PROMPTING_CLINE [only_a_granted_command_runs_with_no_prompt];
}

group! { upgrade:
    codex: modes::WARY_CODEX [trust_outlasts_a_refresh];
}
