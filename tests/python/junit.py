"""Prints each case of a JUnit file, and whether it passed."""

import sys

from junitparser import JUnitXml

for suite in JUnitXml.fromfile(sys.argv[1]):
    for case in suite:
        print(case.name, case.is_passed)
