"""Stop a command at its Nth write to a project. Every Python that it runs loads this file.

INTERRUPT is JSON: the project, a file that lists the writes so far, the N, and the way: `kill`
ends the whole process group, and `full` fills the project's file system and lets the command go on.
"""

import contextlib
import json
import os
import signal
import sys

PLAN = json.loads(os.environ["INTERRUPT"])
GIT_WRITES = {"apply", "checkout", "merge-file"}
busy = False


def written_path(event, args):
    if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int):
        return args[0]
    if PLAN["way"] == "kill" and event in ("os.rename", "os.symlink"):
        return args[1]
    if PLAN["way"] == "kill" and event == "os.remove" and os.path.lexists(args[0]):
        return args[0] if args[1] == -1 else None  # Otherwise it is relative to another folder.
    if PLAN["way"] == "kill" and event == "os.rmdir" and args[1] == -1:
        return args[0] if os.path.isdir(args[0]) and not os.listdir(args[0]) else None
    if event == "subprocess.Popen" and GIT_WRITES & set(map(str, args[1])):
        return os.path.join(args[2] or os.getcwd(), "git")
    return None


def stop(event, path, args):
    if PLAN["way"] == "full":
        with contextlib.suppress(OSError), open(PLAN["project"] + "/../filler", "wb", 0) as filler:
            while True:
                filler.write(b"x" * 65536)
        return
    if event == "open":  # The worst moment: the file has been made or emptied, and not written.
        os.close(os.open(path, args[2], 0o666))
    os.killpg(0, signal.SIGKILL)


def hook(event, args):
    global busy
    if busy or not event.startswith(("open", "os.r", "os.symlink", "subprocess")):
        return
    busy = True
    path = written_path(event, args)
    if path and os.path.abspath(os.fsdecode(path)).startswith(PLAN["project"] + os.sep):
        with open(PLAN["log"], "a+") as log:
            log.write(f"{event} {path}\n")
            log.seek(0)
            number = len(log.readlines())
        if number == PLAN["at"]:
            stop(event, path, args)
    busy = False


sys.addaudithook(hook)
