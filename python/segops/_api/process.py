"""What applies to all the calls of a process."""

from contextlib import AbstractContextManager

from segops import _native
from segops._core.call import to_index
from segops._core.program import RELEASES


def set_num_threads(n: int) -> None:
    """Sets how many threads later calls use.

    Args:
        n: Up to 1,024. 0, the default, is one for each CPU that the caller may use, within its
            container's quota and `OMP_NUM_THREADS`. For tensors, it is PyTorch's own threads.

    >>> segops.set_num_threads(0)
    """
    count = to_index(n, "n")
    if not 0 <= count <= 1024:
        raise ValueError(f"n must be in [0, 1024], but is {count}")
    _native.set_num_threads(count)


def release_memory() -> None:
    """Gives the system the freed memory that segops keeps for later calls, on GPUs too.

    The back end of `torch.compile` also forgets the ids that it has grouped.

    >>> segops.release_memory()
    """
    for release in RELEASES:
        release()
    _native.release_memory()


def defer_errors() -> AbstractContextManager[None]:
    """A context in which calls on a GPU, from any thread, return without waiting for it.

    Such calls overlap with the host's work, and a CUDA graph can capture them. Bad data then leaves
    their results undefined, and `ref` as it was, until `check_errors` raises the error. Calls on
    the CPU still raise at once, and so do those whose arrays are not all PyTorch's or all CuPy's.

    >>> with segops.defer_errors():
    ...     sums = segops.unsorted_segment_sum([1, 2], [0, 0], 1)
    >>> segops.check_errors()
    """
    return _native.DeferErrors()


def check_errors() -> None:
    """Waits for the GPUs, and raises the ValueError of a call that has deferred one.

    From that call until this check, later calls that defer errors on its stream have done nothing.

    >>> segops.check_errors()
    """
    _native.check_errors()
