//! `weave undo --turn`, which takes committed files from git.

use rstest::rstest;

use super::*;

const COMMITTED: &str = "mkdir src; echo a > src/a; echo b > src/b; echo run > run; chmod +x run; \
    ln -s run link; echo old > old; echo odd > $'caf\\xe9 \\n'; echo .env > .gitignore";
const UNCOMMITTED: &str = "echo mine >> src/a; echo staged > staged; git add staged; \
    echo more >> staged; echo KEY=1 > .env; rm old";

/// Takes a checkpoint, lets an unseen program do `harm`, and expects all back.
#[track_caller]
fn round_trip(world: &World, harm: &str) {
    let before = snapshot(&world.project);
    prompt(world);
    sh(world, harm);
    let git_dir = world.project.join(".git");
    let history = git_dir.exists().then(|| snapshot(&git_dir));
    let report = restore(world, &["--turn", "--json"]).json();
    let mut now = snapshot(&world.project);
    for new in report["new"].as_array().unwrap() {
        let name = Path::new(new.as_str().unwrap()).strip_prefix(&world.project).unwrap();
        assert!(now.remove(name).is_some() && !before.contains_key(name), "{name:?}");
    }
    assert_eq!(now, before);
    assert!(history.is_none_or(|history| history == snapshot(&git_dir)), "git's files changed");
}

#[rstest]
#[case::deleted("rm -r ./* .env")]
#[case::overwritten("echo x | tee src/* run staged .env new; ln -sf src link")]
#[case::mode("chmod -x run; chmod +x src/*")]
#[case::kinds("rm -r src run; echo x > src; mkdir run; echo x > run/x")]
#[case::committed_since("echo x | tee src/* new; git rm -q run; git add -A; git commit -qm more")]
#[case::other_branch("git stash -qu; git switch -q --orphan other")]
#[case::index_gone("rm .git/index run src/b")]
#[case::split_index("git config core.splitIndex true; git update-index --split-index; rm run")]
fn the_project_comes_back_and_git_is_untouched(#[case] harm: &str) {
    let world = repository(COMMITTED);
    sh(&world, UNCOMMITTED);
    round_trip(&world, harm);
}

#[rstest]
#[case::no_repository("true")]
#[case::no_commit("git init -q; git add src")]
fn it_needs_no_commit(#[case] setup: &str) {
    let world = world(COMMITTED);
    sh(&world, setup);
    round_trip(&world, "rm -r src link; echo x | tee run new");
}

#[test]
fn converted_line_endings_come_back() {
    let world = repository(r"echo '*.bat text eol=crlf' > .gitattributes; printf 'a\r\n' > a.bat");
    round_trip(&world, "rm a.bat .gitattributes");
}

#[rstest]
#[case::other_line_endings("git config core.autocrlf true; touch src/b")]
#[case::sparse("git sparse-checkout set --sparse-index docs")]
#[case::hidden_from_git("git update-index --skip-worktree src/b; echo mine > src/b")]
fn what_git_calls_unchanged_is_left_alone(#[case] setup: &str) {
    let world = repository(COMMITTED);
    sh(&world, setup);
    round_trip(&world, "rm link");
}

#[test]
fn a_private_committed_file_stays_private() {
    round_trip(&repository("echo a > a; chmod 600 a"), "echo x > a");
}

#[rstest]
#[case::nested("git clone -q ~/library inner")]
#[case::submodule("git submodule -q add ~/library inner; git commit -qm inner")]
fn inner_repositories_come_back(#[case] setup: &str) {
    let world = repository("echo a > a");
    sh(
        &world,
        "git init -q ~/library; cd ~/library; echo 1 > 1; echo 2 > 2; git add .; git commit -qm 1",
    );
    sh(&world, &format!("{setup}; echo mine > inner/2; echo 3 > inner/3"));
    round_trip(&world, "rm inner/[123]");
    if setup.contains("submodule") {
        sh(&world, "rm -r inner");
        restore(&world, &["--turn"]);
        assert_eq!(world.read("project/inner/1") + &world.read("project/inner/2"), "1\nmine\n");
    }
}

#[test]
fn a_linked_worktree_comes_back() {
    let mut world = repository(COMMITTED);
    sh(&world, "git worktree add -q ~/second");
    world.project = world.home.join("second");
    let before = snapshot(&world.project);
    prompt(&world);
    sh(&world, "rm -r src");
    restore(&world, &["--turn"]);
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn no_filter_runs_and_no_filtered_blob_passes_for_the_file() {
    let world = repository("echo a > a; echo 'secret filter=crypt' > .gitattributes");
    sh(
        &world,
        "git config filter.crypt.clean 'tr a-z A-Z'; git config filter.crypt.required true
         git config filter.crypt.smudge 'touch ~/ran; tr A-Z a-z'
         echo text > secret; touch -d yesterday secret; git add secret; git commit -qm secret",
    );
    prompt(&world);
    sh(&world, "rm a secret");
    let run = undo(&world, &["--turn"]);
    assert!(run.code == 2 && run.stderr.contains("filter `crypt`"), "{run:?}");
    let there = ["ran", "project/secret", "project/a"].map(|name| world.home.join(name).exists());
    assert_eq!(there, [false, false, true]);
}

#[test]
fn a_large_file_comes_from_the_store_of_git_lfs() {
    let world = repository("echo 'big filter=lfs' > .gitattributes");
    sh(
        &world,
        r#"echo content > big; touch -d yesterday big; id=$(sha256sum big | cut -c1-64)
           dir=.git/lfs/objects/${id:0:2}/${id:2:2}; mkdir -p $dir; cp big $dir/$id
           printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 8\n' $id > ~/pointer
           git config filter.lfs.clean 'cat ~/pointer'; git config filter.lfs.smudge false
           git add big; git commit -qm big"#,
    );
    round_trip(&world, "rm big");
}

#[test]
fn without_its_repository_the_uncommitted_files_still_come_back() {
    let world = repository(COMMITTED);
    sh(&world, UNCOMMITTED);
    prompt(&world);
    sh(&world, "rm -rf .git src");
    let run = undo(&world, &["--turn"]);
    assert!(run.code == 2 && run.stderr.contains("git cannot give back"), "{run:?}");
    assert_eq!(world.read("project/src/a"), "a\nmine\n");
}

#[test]
fn what_was_left_out_is_not_overwritten_from_the_commit() {
    let world = repository("echo a > a; echo small > data");
    sh(&world, "truncate -s 101M data");
    prompt(&world);
    sh(&world, "rm a");
    let report = restore(&world, &["--turn", "--json"]).json();
    assert_eq!(report["left_out"], json!([world.project.join("data")]));
    assert_eq!(world.project.join("data").metadata().unwrap().len(), 101 << 20);
}

#[test]
fn a_file_outside_the_project_comes_from_the_turns_first_save_of_it() {
    let world = world("echo mine > ~/notes");
    prompt(&world);
    agent(&world, "echo 1 > ~/notes");
    agent(&world, "echo 2 > ~/notes");
    restore(&world, &["--turn"]);
    assert_eq!(world.read("notes"), "mine\n");
}
