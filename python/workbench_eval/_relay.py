"""The command that `workbench run` starts for each episode of a Python agent.

It passes the episode to the process that has the function, and ends as the function did. It imports little, to start quickly.
"""

import marshal
import os
import socket
import sys
import time

NAMES = ("MCP_URL", "REQUEST", "SYSTEM_PROMPT", "TASK_ID", "TRIAL")


def main() -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ["WORKBENCH_PYTHON_SOCKET"])
        try:
            connection.sendall(marshal.dumps({f"WORKBENCH_{it}": os.environ[f"WORKBENCH_{it}"] for it in NAMES}))
            has_failed, text = marshal.load(connection.makefile("rb"))
        except (EOFError, OSError):
            # That process has died, so the run is being stopped. Ending now would have the episode scored as a crash.
            time.sleep(60)
            return 1
    (sys.stderr if has_failed else sys.stdout).buffer.write(text)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
