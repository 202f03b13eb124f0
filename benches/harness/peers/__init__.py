"""The libraries that are timed, twinops among them. Each module has three functions:

- `peers(case)` yields a name and a call for each way in which the library can do the workload.
  A call is finished with before the next is made.
- `measure(case, call)` checks and times one of those, and gives its record's fields.
- `versions()` gives the library's entries in the machine's description.
"""

from __future__ import annotations

from harness.workloads import Spec, is_pipeline

FOR_PIPELINES = ("twinops_pipelines", "torch_pipelines", "faiss_flat")


def takes(module: str, spec: Spec) -> bool:
    """A module is for the workloads of either workloads.json or pipelines.json."""
    return (module in FOR_PIPELINES) == is_pipeline(spec)
