"""The wheel's four commands. This is outside the package, so that a command does not wait for it to be imported."""

import os
import sys

BINARY = os.path.join(os.path.dirname(os.path.abspath(__file__)), "workbench_eval", "bin", "workbench")


def main() -> None:
    """Becomes the binary, which tells by its first argument which of the commands it is."""
    os.execv(BINARY, sys.argv)
