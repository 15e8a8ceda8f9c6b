"""Calls that no rule is about. What each probe prints must be the same bound and unbound."""

import array
import fcntl
import os
import pty
import resource
import signal
import socket
import subprocess
import threading
import time

from probe import FOLLOW, HERE, call, forked, main, openat2, outcome, read, status_of, write

NOBODY = 54321


def furnish():
    os.makedirs("d/e")
    write("f", "text")
    write("f (deleted)", "other")
    for link, target in (("lf", "f"), ("ld", "d/e"), ("loop", "loop"), ("gone", "none"), ("abs", os.getcwd())):
        os.symlink(target, link)


def listing():
    for top, directories, files in sorted(os.walk(".")):
        print(top, [(name, oct(os.lstat(f"{top}/{name}").st_mode)) for name in sorted(directories + files)])


PATHS = (
    "", ".", "f", "f/", "f/.", "f/x", "f (deleted)", "d", "d/", "d/.", "d/..", "lf", "lf/", "ld", "ld/", "ld/../e", "loop",
    "gone", "gone/", "new/", "none/x", "abs/f", "abs//d/../new", "x" * 256, "d/" * 2048, "/proc/self/cwd/lf", "\udcff",
)  # fmt: skip


def each_path(*attempts):
    for number, attempt in enumerate(attempts):
        os.mkdir(str(number))
        os.chdir(str(number))
        furnish()
        print([(ascii(path[:20]), outcome(attempt, path)) for path in PATHS])
        listing()
        os.chdir("..")


def opening():
    create, write_only = os.O_CREAT | os.O_WRONLY, os.O_WRONLY
    kinds = (0, write_only, create, create | os.O_EXCL, os.O_NOFOLLOW, create | os.O_NOFOLLOW, os.O_DIRECTORY)
    each_path(*(lambda path, flags=flags: os.close(os.open(path, flags, 0o640)) for flags in kinds))


def opening_within_limits():
    each_path(*(lambda path, limit=limit: os.close(openat2(path, resolve=limit)) for limit in (0, 2, 4, 8, 16)))


def naming():
    each_path(
        os.mkdir, os.mkfifo, os.unlink, os.rmdir, lambda path: os.symlink("t", path), lambda path: os.link("f", path),
        lambda path: os.rename(path, "moved"), lambda path: (write("from"), os.rename("from", path)),
    )  # fmt: skip


def changing():
    each_path(
        lambda path: os.chmod(path, 0o750), lambda path: os.truncate(path, 1), lambda path: os.lchown(path, -1, -1),
        lambda path: os.setxattr(path, "user.a", b"b"),
    )  # fmt: skip
    furnish()
    os.utime("lf", ns=(1, 2_000_000_003), follow_symlinks=False)
    os.utime(os.open("f", os.O_RDONLY), (4, 5))
    print(os.lstat("lf").st_mtime_ns, os.stat("f").st_mtime, outcome(os.fchmod, 99, 0))


def descriptors():
    os.umask(0o027)
    file = call((257, 56), HERE, b"f", os.O_CREAT | os.O_RDWR | os.O_APPEND, 0o666)
    print(file, fcntl.fcntl(file, fcntl.F_GETFL), os.get_inheritable(file), os.get_inheritable(os.open("f", 0)))
    nameless = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o666)
    call((265, 37), HERE, f"/proc/self/fd/{nameless}".encode(), HERE, b"named", FOLLOW)
    memory = os.memfd_create("secret")
    os.write(memory, b"memory")
    print(read(f"/dev/fd/{memory}"), read("/proc/self/comm"), outcome(call, (257, 56), HERE, 1, 0))
    listing()
    resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))
    print(outcome(read, "f"))


def fresh_programs():
    for number in range(30):
        write(f"p{number}", "#!/bin/sh\n")
        os.chmod(f"p{number}", 0o755)
        subprocess.run(f"./p{number}", check=True)


def blocked_opens():
    for number in range(20):
        os.mkfifo(f"p{number}")
    readers = [forked(lambda: print(read(f"p{number}"))) for number in range(20)]
    for number in reversed(range(20)):
        write(f"p{number}", str(number))
        status_of(readers[number])


def interrupted_opens():
    os.mkfifo("p")
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    print(outcome(call, (257, 56), HERE, b"p", os.O_RDONLY))
    signal.siginterrupt(signal.SIGALRM, False)
    forked(lambda: (time.sleep(0.2), write("p")))
    print(outcome(call, (257, 56), HERE, b"p", os.O_RDONLY))
    signal.setitimer(signal.ITIMER_REAL, 0)


def nothing_happens_twice():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    for _ in range(300):
        os.mkdir("d")
        os.close(os.open("d/f", os.O_CREAT | os.O_EXCL))
        os.rename("d/f", "f")
        os.rmdir("d")
    signal.setitimer(signal.ITIMER_REAL, 0)


def terminals():
    child, master = pty.fork()
    if child == 0:
        write("/dev/tty", "mine")
        os._exit(0)
    print(os.read(master, 4), status_of(child))
    status_of(forked(lambda: (os.setsid(), print(outcome(write, "/dev/tty")))))


def unix_sockets():
    """With a second thread, the supervisor sends each message itself."""
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    os.mkdir("d")
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind("d/s")
    server.listen()
    client.connect("d/s")
    peer = server.accept()[0]
    print(server.getsockname(), client.getpeername(), outcome(socket.socket(socket.AF_UNIX).bind, "d/s"))
    write("f", "passed")
    socket.send_fds(client, [b"a", b"b"], [os.open("f", os.O_RDONLY)])
    data, (file,), *_ = socket.recv_fds(peer, 9, 1)
    print(data, os.read(file, 9))
    print(outcome(client.sendmsg, [b"a"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [9]))]))
    long = os.urandom(1 << 20)
    threading.Thread(target=client.sendmsg, args=([long[:5], long[5:]],)).start()
    print(peer.recv(len(long), socket.MSG_WAITALL) == long)
    peer.close()
    print(outcome(client.sendmsg, [b"a"]))

    inbox, sender = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2))
    inbox.bind("inbox")
    print(sender.sendto(b"one", "inbox"), inbox.recv(9), outcome(sender.sendto, bytes((4 << 20) + 1), "inbox"))
    print(outcome(sender.sendmsg, [b"a"], [(0, 0, bytes((128 << 10) + 1))], 0, "inbox"))


def dropped_privileges():
    """Only root has any to drop."""
    if os.getuid() != 0:
        return
    for name, mode in (("root", 0o600), ("group", 0o640)):
        write(name)
        os.chmod(name, mode)
    os.mkdir("shared")
    os.chmod("shared", 0o1777)
    os.chmod(".", 0o755)

    def drop(groups):
        os.setgroups(groups)
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        print([outcome(attempt, name) for name in ("root", "group") for attempt in (read, write, os.unlink, os.utime)])
        write("/proc/self/cwd/shared/mine")
        print(os.stat("shared/mine")[4:6], outcome(os.chown, "shared/mine", 0, 0), outcome(os.mkdir, "new"))

    for groups in ([], [0]):
        print(status_of(forked(lambda: drop(groups))), outcome(read, "root"))


def another_root():
    os.makedirs("jail/etc")
    write("jail/etc/passwd", "inside")
    os.symlink("/etc", "jail/link")
    if os.getuid() != 0 and outcome(call, (272, 97), 0x10000000) != "ok":
        return
    if outcome(os.chroot, "jail") == "ok":
        os.chdir("/")
        print([read(path) for path in ("/etc/passwd", "../../etc/passwd", "link/passwd")], outcome(read, "/proc/uptime"))


def another_user_namespace():
    write("f")
    os.chmod("f", 0)
    if outcome(call, (272, 97), 0x10000000) == "ok":
        print(outcome(read, "f"))


main(globals())
