//! Commands that are very deep, long or broken, and long listings.

use rstest::rstest;
use weave_ward::Decision::{self, Allow, Ask, Deny};

use super::{forbidding, judge, judge_in};
use crate::world::{World, ward};

fn decide(command: &str) -> Decision {
    judge(&forbidding("delete: ~/notes/**"), command).decision()
}

#[rstest]
#[case::substitutions("echo $(", ")")]
#[case::quoted_substitutions("echo \"a$(", ")\"")]
#[case::subshells("( ", " )")]
#[case::groups("{ ", "; }")]
#[case::branches("if test -e a; then ", "; fi")]
#[case::loops("for a in b; do ", "; done")]
#[case::process_substitutions("cat <(", ")")]
#[case::evals("eval ", "")]
#[case::wrappers("env ", "")]
fn nesting_is_followed_up_to_the_limit(#[case] opening: &str, #[case] closing: &str) {
    let nested = |depth| format!("{}rm -r ~/notes{}", opening.repeat(depth), closing.repeat(depth));
    assert_eq!(decide(&nested(60)), Deny);
    assert_eq!(decide(&nested(100)), Ask);
}

#[rstest]
#[case::brackets_in_data(format!("cat > a <<E\n{}\nE\necho '{0}'", "({[".repeat(500)), Allow)]
#[case::before_a_syntax_error("rm -r ~/notes; echo 'oops".into(), Deny)]
#[case::after_a_syntax_error("fi\nrm -r ~/notes".into(), Deny)]
#[case::only_a_syntax_error("echo 'oops".into(), Ask)]
#[case::endless_recursion("f() { f; f; }; f; rm -r ~/notes".into(), Deny)]
#[case::endless_arithmetic("a=a+a; echo $((a))".into(), Ask)]
#[case::endless_prompt("a='${a@P}${a@P}'; echo ${a@P}".into(), Ask)]
#[case::endless_loop("while :; do ((a++)); done; rm -r ~/notes".into(), Deny)]
#[case::doubling_text(format!("a=x; {} rm $a", "a=$a$a; ".repeat(60)), Ask)]
#[case::doubling_file(format!("echo a > f; {} rm -r ~/notes", "cat f f > f; ".repeat(40)), Deny)]
#[case::many_branches(format!("{} rm -r ~/notes", (0..60).map(|n| format!("test -e a && v{n}=1; ")).collect::<String>()), Deny)]
#[case::long_pipeline(format!("echo a {}| xargs echo; rm -r ~/notes", "| rev ".repeat(500)), Deny)]
#[case::too_many_words(format!("rm ~/notes/{}", "{a,b}".repeat(40)), Deny)]
#[case::too_many_harmless_words("echo {1..999999999}".into(), Allow)]
#[case::nested_cases(format!("{}fi{}", "case a in a) ".repeat(50), " esac".repeat(50)), Ask)]
#[case::named_like_a_builtin("./test2; echo.exe a; rm -r ~/notes".into(), Deny)]
#[case::many_declarations(format!("declare {}; rm -r ~/notes", "a ".repeat(10_000)), Deny)]
#[case::too_long("true; ".repeat(800_000), Ask)]
#[case::huge_descriptor("echo 99999999999>a ~99999999999999999999 {1..99999999999999999999}".into(), Allow)]
fn odd_commands_get_an_answer(#[case] command: String, #[case] wanted: Decision) {
    assert_eq!(decide(&command), wanted);
}

#[rstest]
#[case::groups("", "{ : && ", "f", "; } >a")]
#[case::parameters(": ", "${a:-", "$(f)", "}")]
fn recursion_through_deep_syntax_fits_a_main_thread_s_stack(
    #[case] start: &str,
    #[case] opening: &str,
    #[case] call: &str,
    #[case] closing: &str,
) {
    let command =
        format!("f() {{ {start}{}{call}{}; }}; f", opening.repeat(60), closing.repeat(60));
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || decide(&command));
    assert_eq!(thread.unwrap().join().unwrap(), Ask);
}

/// Too many names to spell out, so the listing stays a tree.
#[rstest]
#[case("find . -name '*.py' | xargs grep x", "read: **/.env", Allow)]
#[case("find . -type f | xargs grep x", "read: **/.env", Deny)]
#[case("find . -type f | grep '\\.py$' | xargs wc -l", "read: **/.env", Allow)]
#[case("for f in $(find . -name '*.py'); do cat \"$f\"; done", "read: many/299.py", Deny)]
#[case("find many -type f -exec sh -c 'wc {}' \\;", "read: many/299.py", Deny)]
#[case("find . -name '*.py' | while read -r f; do rm \"$f\"; done", "delete: **/.env", Allow)]
#[case("find . -mindepth 1 | xargs rm -r", "delete: many/.env", Deny)]
#[case("find many -name '*.py' -exec cp {} {}.bak \\;", "write: ~/notes/**", Allow)]
fn a_long_listing_is_bounded(#[case] command: &str, #[case] rule: &str, #[case] wanted: Decision) {
    let world = World::new();
    (0..300).for_each(|n| drop(world.write(&format!("project/many/{n}.py"), "")));
    world.write("project/many/.env", "");
    assert_eq!(judge_in(&world, &forbidding(rule), command).decision(), wanted);
}

fn lines(line: &str, count: usize) -> String {
    format!("{line}\n").repeat(count)
}

/// Each command would read `f1`, but a limit keeps its name from being known. A name that is
/// merely unknown may be read under `default: allow`; one that size alone hides may not.
#[rstest]
#[case::value(|size| format!("printf 'f1 %s' {} > v; cat $(cat v)", "x".repeat(size - 3)), 256 << 10)]
#[case::brace_words(|size| format!("cat f{{1..{size}}}"), 10_000)]
#[case::seq(|size| format!("seq {size} | sed s/^/f/ | xargs cat"), 10_000)]
#[case::read_lines(|size| format!("while read n; do cat f$n; done <<E\n1\n{}E", lines("2", size - 1)), 900)]
#[case::variants(|size| format!("cat f$(seq {size} | sort)"), 256)]
#[case::rounds(|size| format!("for ((n = {size}; n > 1; n--)); do :; done; cat f$n"), 1_000)]
#[case::brace_word(|size| format!("cat f{{1,{}}}", "x".repeat(size - 5)), 4096)]
#[case::edited(|size| format!("a={}1; cat f${{a##*x}}", "x".repeat(size - 1)), 1024)]
#[case::arithmetic(|size| format!("cat f$((0+{}1))", " ".repeat(size - 3)), 120)]
#[case::brackets(|size| format!("cat f$((0+{}1{}))", "(".repeat(size), ")".repeat(size)), 6)]
#[case::awk_parts(|size| format!("awk 'BEGIN {{ getline a < \"f\" {}\"1\" }}'", "\"\" ".repeat(size - 2)), 64)]
fn a_read_that_a_limit_hides_is_asked_about(
    #[case] command: fn(usize) -> String,
    #[case] limit: usize,
) {
    let world = World::new();
    world.write("project/f1", "");
    let decide = |size| judge_in(&world, &forbidding("read: f1"), &command(size)).decision();
    assert_eq!([decide(limit), decide(limit + 1)], [Deny, Ask]);
}

#[rstest]
#[case::branches(format!("n=2; {} cat f$n", (20..40).map(|n| format!("x && n={n}; ")).collect::<String>()), "12 paths")]
#[case::stream_parts(format!("cat $(echo f1 {})", "| rev | rev ".repeat(13)), "50,000 parts")]
#[case::printed(format!("printf -v a '{}%s' {{1..900}}; cat f$a", "x".repeat(10_000)), "8 MiB")]
#[case::variant_text(format!("cat f$(seq 200 | sort){}$rest", "x".repeat(50_000)), "8 MiB")]
#[case::urls("curl 'https://a.example/[1-257]'".into(), "256 addresses")]
#[case::url_pattern(format!("curl 'https://a.example/{}{{a,b}}'", "x".repeat(8 << 10)), "8 KiB")]
#[case::cases(format!("{}:{}", "case a in a) ".repeat(11), ";; esac".repeat(11)), "10 case")]
#[case::source(format!("#{}", "x".repeat(4 << 20)), "4 MiB")]
#[case::expansions(format!("a=x; {}", "a=$a$a; ".repeat(26)), "32 MiB")]
#[case::find_nesting(format!("find . {} -name a {}", "'(' ".repeat(65), "')' ".repeat(65)), "64 levels")]
#[case::on_another_machine(format!("ssh host '{}:{}'", "( ".repeat(65), " )".repeat(65)), "64 levels")]
fn the_reason_names_the_limit(#[case] command: String, #[case] named: &str) {
    let world = World::new();
    world.write("project/f1", "");
    let verdict = judge_in(&world, &forbidding("read: f1"), &command);
    assert!(
        verdict.reason().is_some_and(|reason| reason.contains(named)),
        "{:?}",
        verdict.reason()
    );
}

/// The deadline may come first on a slow machine, which has the same outcome.
#[rstest]
#[case::words(format!(": {}", "a ".repeat(400_000)))]
#[case::repeats("for a in {1..250}; do for b in {1..250}; do :; done; done".into())]
#[case::effects(format!("rm {}", "{1..10000} ".repeat(21)))]
#[case::sent_files("cat a{1..10000} b | curl -d @- https://a.example".into())]
fn too_much_work_is_unresolved(#[case] command: String) {
    assert_eq!(decide(&command), Ask);
}

#[rstest]
#[case::past_a_value(11_000, Deny)]
#[case::past_a_script(170_000, Ask)]
fn a_long_patch_is_read_or_unresolved(#[case] added: usize, #[case] wanted: Decision) {
    let world = World::new();
    let body = lines("+an ordinary line of text", added);
    let patch =
        format!("*** Begin Patch\n*** Delete File: kept\n*** Add File: big\n{body}*** End Patch\n");
    world.write("project/change", &patch);
    for command in [format!("apply_patch <<'E'\n{patch}E"), "apply_patch < change".into()] {
        assert_eq!(judge_in(&world, &forbidding("delete: kept"), &command).decision(), wanted);
    }
}

#[rstest]
fn a_long_dump_is_read_or_unresolved(
    #[values(
        "psql -f d.sql",
        "psql < d.sql",
        "cat d.sql | mysql",
        "sqlite3 a.db < d.sql",
        "docker exec -i db psql < d.sql"
    )]
    command: &str,
) {
    let policy = ward("## Capabilities\n\ndeny: [db_destroy]\ndefault: allow");
    let world = World::new();
    let rows = lines("INSERT INTO t VALUES (1);", 10_100);
    for (dump, wanted) in [
        (format!("{rows}DROP TABLE users;\n"), Deny),
        (rows, Allow),
        (" ".repeat((32 << 20) + 1), Ask),
    ] {
        world.write("project/d.sql", dump);
        assert_eq!(judge_in(&world, &policy, command).decision(), wanted);
    }
}

#[test]
fn a_long_glob_still_names_its_files() {
    let world = World::new();
    for n in 0..=10_000 {
        world.write(&format!("project/data/{n}.csv"), "");
    }
    world.write("project/data/z.key", "");
    world.write("project/data/.hidden", "");
    for (command, rule, wanted) in [
        ("cat data/*", "read: data/z.key", Deny),
        ("cat */*", "read: data/z.key", Deny),
        ("shopt -s globstar; cat **/*", "read: data/z.key", Deny),
        ("for f in data/*; do rm \"$f\"; done", "delete: data/z.key", Deny),
        ("for f in data/*; do cat \"$f\"x; done", "read: data/z.key", Ask),
        ("cat data/*.csv", "read: data/z.key", Allow),
        ("rm data/*", "delete: data/.hidden", Allow),
    ] {
        assert_eq!(judge_in(&world, &forbidding(rule), command).decision(), wanted, "{command}");
    }
}

#[rstest]
#[case::long(format!("{}*", "x".repeat(2048)))]
#[case::deep("@(@(@(x)))".into())]
fn a_glob_that_is_not_followed_excludes_nothing(#[case] glob: String) {
    let command = format!("tar cf a.tar --exclude='{glob}' .");
    assert_eq!(judge(&forbidding("read: .env"), &command).decision(), Deny);
}
