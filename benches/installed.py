"""Times the installed wheel as users call it, beside the library whose arrays it is given.

Prints Markdown, and writes a record for each measurement.
"""

from __future__ import annotations

import argparse
import json
import re
from dataclasses import replace
from pathlib import Path

from harness.wheel import binary_ops, calls, families, metrics, searches, tables
from harness.wheel.libraries import LIBRARIES
from harness.wheel.measure import measure

SUITES = {
    "calls": calls,
    "binary": binary_ops,
    "families": families,
    "searches": searches,
    "metrics": metrics,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the file of records")
    parser.add_argument("--suite", choices=SUITES, default="calls")
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=list(LIBRARIES))
    parser.add_argument("--sizes", nargs="+", type=int, help="elements, in place of the suite's")
    parser.add_argument("--only", default="", help="a pattern for the names of the workloads")
    parser.add_argument("--alone", action="store_true", help="time twinops without the peers")
    arguments = parser.parse_args()
    is_wanted = re.compile(arguments.only).search
    suite, records = SUITES[arguments.suite], []
    with arguments.out.open("w") as out:
        for library in (LIBRARIES[name]() for name in arguments.libraries):
            for size in arguments.sizes or suite.sizes(library):
                for workload in suite.workloads(library, size, is_wanted):
                    if is_wanted(workload.name):
                        timed = replace(workload, peers={}) if arguments.alone else workload
                        records.append(measure(library, size, timed))
                        print(json.dumps(records[-1]), file=out, flush=True)
    print(tables.markdown(records))


if __name__ == "__main__":
    main()
