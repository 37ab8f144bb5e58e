"""A process of the local pool, and its parent's handle on it.

The child writes an empty line when it is ready. It then reads task ids, and answers each with a line that is empty
or tells of an outage. An empty line in place of an id means that there is no work for now, and gets no answer.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from whosehand.buffers import keep_buffers
from whosehand.catalogue.tasks import ReadyTask
from whosehand.errors import Unreachable, WhosehandError
from whosehand.pipeline.outcome import Step
from whosehand.settings import ONE_THREAD
from whosehand.stores import Stores


class PoolProcess:
    """A child process that executes tasks. It is started when first needed, and again after it has died."""

    def __init__(self, folder: Path, durable: bool) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(folder), "durable" if durable else "temporary"]
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, task: ReadyTask) -> bool:
        """Have a task executed; false if the process died over it or ran out of time."""
        process = self._process or self._start()
        deadline = threading.Timer(Step(task.step).seconds, self.kill)
        deadline.daemon = True
        deadline.start()
        try:
            cast(IO[bytes], process.stdin).write(b"%d\n" % task.id)
            answer = cast(IO[bytes], process.stdout).readline()
        except OSError:  # a broken pipe, which Windows calls an invalid argument
            answer = b""
        finally:
            deadline.cancel()
        if not answer:
            self.reap()
        elif outage := answer.decode().strip():
            raise Unreachable(outage)
        return bool(answer)

    def rest(self) -> None:
        """Have the process close the scan that it keeps open. On Windows, one that is open is not yet erased."""
        if process := self._process:
            with suppress(OSError):
                cast(IO[bytes], process.stdin).write(b"\n")

    def kill(self) -> None:
        """Kill the process. This is safe to call from any thread."""
        if process := self._process:
            process.kill()

    def reap(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        self._process = process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | ONE_THREAD,
            process_group=0,  # Ctrl-C is for the parent, which then ends its children
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
        if not cast(IO[bytes], process.stdout).readline() and process.wait() > 0:
            self.reap()
            raise WhosehandError("A worker process cannot start. Its own message is above.")
        return process


def _serve(folder: Path, durable: bool) -> None:
    """Work until the input ends, which it also does when the parent is killed."""
    answers = os.dup(1)
    keep_buffers()
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    from whosehand.pipeline.execute import Executor

    executor = Executor(Stores.in_folder(folder, durable=durable))
    os.write(answers, b"\n")
    for line in sys.stdin:
        if not line.strip():
            executor.rest()
            continue
        outage = ""
        try:
            executor.execute(int(line))
        except Unreachable as error:
            outage = " ".join(str(error).split())
        os.write(answers, f"{outage}\n".encode())


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve(Path(sys.argv[1]), durable=sys.argv[2] == "durable")
