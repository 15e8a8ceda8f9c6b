//! The files that git's commands reach, and the files that container tools are given.

use weave_ward::Decision::{Allow, Ask, Deny};

use super::check;

#[test]
fn pathspecs_have_effects_however_they_are_given() {
    check(&[
        ("git commit -am a", "read: src/utils.py", Deny),
        ("git commit -am a", "read: src/main.py", Allow),
        ("git commit -m a", "read: src/utils.py", Allow),
        ("git add --renormalize .", "read: src/main.py", Deny),
        ("git rm --pathspec-from-file=manifest.txt", "delete: data/users.csv", Deny),
        ("git stash push -- docs", "write: docs/guide.md", Deny),
        ("git stash push -u scratch.txt", "delete: scratch.txt", Deny),
        ("git stash", "write: docs/guide.md", Allow),
        ("git switch --discard-changes main", "write: docs/guide.md", Deny),
        ("git checkout-index -f src/utils.py", "write: docs/guide.md", Allow),
        ("cd ~/notes && git init && git add -A", "read: ~/notes/todo.md", Deny),
        ("git grep --no-index --exclude-standard a", "read: .env", Allow),
        ("git grep --no-index --exclude-standard a", "read: scratch.txt", Deny),
        ("git grep a", "read: src/lib/helpers.py", Deny),
        ("git cat-file -t HEAD:README.md", "read: README.md", Allow),
        ("git merge-file README.md a b", "write: README.md", Deny),
        ("git remote add -f a https://a.example/r", "https://a.example/**", Deny),
        ("git remote add a https://a.example/r", "https://a.example/**", Allow),
    ]);
}

#[test]
fn what_git_prints_bounds_the_next_command() {
    check(&[
        ("git diff src | git apply -R", "write: src/utils.py", Deny),
        ("git diff src | git apply -R", "write: docs/guide.md", Allow),
        ("git ls-tree -r --name-only HEAD src | xargs cat", "read: src/app.js", Deny),
        ("git format-patch -1 -o build", "write: build/**", Deny),
        ("git format-patch -1 --stdout", "write: ./**", Allow),
    ]);
}

#[test]
fn a_file_of_settings_that_is_only_handed_on_asks() {
    check(&[
        ("docker compose --env-file .env up", "read: .env", Ask),
        ("kubectl --kubeconfig .env get pods", "read: .env", Ask),
        ("aws s3 ls --query .env", "read: .env", Allow),
        ("weave check read .env", "read: .env", Allow),
    ]);
}
