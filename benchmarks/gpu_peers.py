"""Times one other library on one workload, on a GPU. gpu.py runs this in a process of its own."""

import argparse
import pickle
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from frameworks import Jax, Torch
from harness import Array, Call
from peers import Form, Peer, Tensor, is_right, join_slices

PEERS: dict[str, type[Peer]] = {"PyTorch": Torch, "JAX": Jax, "CuPy": Peer}


def measure(peer: Peer, call: Call, expected: list[Array], runs: int) -> float | None:
    """The median milliseconds of the fastest form that is right."""
    if not peer.forms(call):
        return None
    operands = peer.upload_operands(call)
    expected = join_slices(expected) if call.op == "sparse_split" else expected

    def prepare(form: Form) -> Callable[[], Tensor]:
        first = peer.copy(operands[0]) if call.op == "scatter_min" else operands[0]
        return lambda: form(first, *operands[1:])

    medians = []
    for number, plain in enumerate(peer.forms(call)):
        try:
            form = peer.compile(plain, call)
            if not is_right(peer.flatten(call, prepare(form)()), expected):
                raise ValueError("the answer is wrong")
            medians.append(statistics.median(peer.time(prepare(form)) for _ in range(runs)))
        except (RuntimeError, TypeError, ValueError) as error:
            print(f"{type(peer).__name__}, form {number}: {error}", file=sys.stderr)
    return min(medians, default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("job", type=Path, help="a pickle of gpu.py's; without one, time a copy")
    parser.add_argument("--cpu", action="store_true", help="try the forms out on the CPU")
    options = parser.parse_args()
    peer, runs = PEERS[options.peer](not options.cpu), 3 if options.cpu else 30
    if options.job.exists():
        call, expected = pickle.loads(options.job.read_bytes())
        print(measure(peer, call, expected, runs) or "")
        return
    block = peer.upload(np.ones(2**26, np.float32))
    milliseconds = statistics.median(peer.time(lambda: peer.copy(block)) for _ in range(runs))
    print(2 * block.nbytes / milliseconds / 1e6)


if __name__ == "__main__":
    main()
