"""Times the workloads in a host's pipeline, on OpenMP, beside segops' own."""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from harness import Call
from host import OPTIONS, HostFunction, Toolchain, wrap
from turns import time_in_turns
from worker import Segops
from workloads import WORKLOADS, choose


def compare(tools: Toolchain, call: Call, folder: Path) -> list[float]:
    """The median milliseconds of a call, in segops' pipeline and in the host's."""
    text, operands, results = wrap(call)
    code = tools.lower(text, f"{OPTIONS} threads={len(os.sched_getaffinity(0))}")
    hosted = HostFunction(tools, code, results, folder, has_status=True)
    own = Segops(on_gpu=False)
    arrays = [each if isinstance(each, int) else own.upload(each) for each in call.operands]
    return time_in_turns([partial(own.forms(call)[0], *arrays), hosted.bind(*operands)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    parser.add_argument("--build", type=Path, default=Path("build"), help="has bin/segops-opt")
    options = parser.parse_args()
    tools = Toolchain(options.build)
    print("| workload | segops, ms | in a host, ms | ratio |\n|---|--:|--:|--:|")
    for name in choose(parser, options.names, WORKLOADS):
        with tempfile.TemporaryDirectory() as folder:
            call = WORKLOADS[name](np.random.default_rng(0), 1)
            own, hosted = compare(tools, call, Path(folder))
        print(f"| {name} | {own:.3g} | {hosted:.3g} | {hosted / own:.2f} |", flush=True)


if __name__ == "__main__":
    main()
