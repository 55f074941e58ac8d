"""segops in a process that has threads, signals and limits of its own."""

import os
import threading

import numpy as np
import pytest

import segops

PRELUDE = """
        import os, numpy as np, segops
        rng = np.random.default_rng(0)
        data, ids = rng.random(500_000), rng.integers(0, 100, 500_000)
        def pool():
            return segops.unsorted_segment_sum(data, ids, 100)
        def list_threads():
            return set(map(int, os.listdir("/proc/self/task")))
        before = list_threads()
"""
NUM_CPUS = len(os.sched_getaffinity(0))


@pytest.fixture(autouse=True)
def default_threads(monkeypatch):
    """A cluster of Dask's sets this variable in the process that starts it."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize("work", ["pool()", "pool(); data = data[..., None]", "update()"])
def test_python_may_exit_during_a_call(python, work):
    """The second of these keeps compiling, and the third calls back into Python."""
    printed = python(
        PRELUDE
        + f"""
        import threading, time
        def update():
            segops.scatter_add(np.zeros(200)[::2], ids, data, use_locking=True)
        def serve():
            global data
            while True:
                {work}
                started.set()
        started = threading.Event()
        for _ in range(2):
            threading.Thread(target=serve, daemon=True).start()
        started.wait()
        time.sleep(0.05)
        print("done")
    """,
        SEGOPS_CACHE_DIR="",
    )
    assert printed == "done\n"


def test_an_interrupt_leaks_no_lock(python):
    printed = python("""
        import signal, threading, numpy as np, segops
        table = np.zeros((8, 2))
        def update():
            for ref in table[:, 0], table[0]:
                segops.scatter_add(ref, [0], [1.0], use_locking=True)
        update()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for number in range(2000):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-6 * (20 + number % 200))
                while True:
                    update()
            except KeyboardInterrupt:
                pass
        other = threading.Thread(target=update, daemon=True)
        other.start()
        other.join(60)
        print(other.is_alive())
    """)
    assert printed == "False\n"


def test_a_strided_update_waits_only_for_what_overlaps_it():
    table, other = np.zeros((4, 2)), np.zeros(4)
    update = lambda ref: segops.scatter_add(ref, [0], [1.0], use_locking=True)  # noqa: E731
    update(table[:, 0])

    def update_while_locked():
        waiting.start()
        free.start()
        free.join(60)
        waiting.join(0.05)
        return free.is_alive(), waiting.is_alive()

    free = threading.Thread(target=update, args=[table[:, 0]])
    waiting = threading.Thread(target=update, args=[other[::2]])
    extent = other.ctypes.data, other.nbytes
    assert segops._native.run_locked([extent], update_while_locked) == (False, True)
    waiting.join()
    assert (table[0, 0], other[0]) == (2, 1)


def test_strided_updates_lose_nothing():
    table = np.zeros((100, 2))

    def count(ref):
        for _ in range(300):
            segops.scatter_add(ref, [0], np.ones((1, *ref.shape[1:])), use_locking=True)

    threads = [threading.Thread(target=count, args=[x]) for x in (table, table[:, 0], table.T)]
    [each.start() for each in threads]
    [each.join() for each in threads]
    assert table[0, 0] == 900


def test_omp_num_threads_is_followed(python):
    assert (
        python(PRELUDE + "        pool(); print(len(list_threads() - before))", OMP_NUM_THREADS=1)
        == "0\n"
    )


def test_changes_of_affinity_are_followed(python):
    printed = python(
        PRELUDE
        + """
        cpus = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [min(cpus)])
        pool()
        print(len(list_threads() - before))
        os.sched_setaffinity(0, cpus)
        pool()
        print(bool(list_threads() - before))
        segops.set_num_threads(2)
        os.sched_setaffinity(0, [max(cpus)])
        for _ in range(200):
            pool()
        print({max(cpus)} in map(os.sched_getaffinity, list_threads() - before))
    """
    )
    assert printed == f"0\n{NUM_CPUS > 1}\nTrue\n"


def test_openmp_does_not_bind_the_pool_to_one_core(python):
    printed = python(
        "\n        import torch"
        + PRELUDE
        + """
        for _ in range(200):
            pool()
        print(len(os.sched_getaffinity(0)))
        print(len(set().union(*map(os.sched_getaffinity, list_threads() - before | {0}))))
    """,
        OMP_PROC_BIND="true",
    )
    assert printed == f"1\n{NUM_CPUS}\n"


def test_all_numbers_of_threads_share_one_pool(python):
    printed = python(
        PRELUDE
        + """
        for count in range(1, 13):
            segops.set_num_threads(count)
            segops.gather(data, np.tile(ids, 4))
        print(len(list_threads() - before))
    """
    )
    assert printed == "11\n"


def test_results_take_little_more_than_their_size_and_can_be_released(python):
    printed = python("""
        import numpy as np, segops
        def get_resident_megabytes():
            return int(open("/proc/self/statm").read().split()[1]) * 4096 / 2**20
        make = lambda: segops.unsorted_segment_sum(np.ones(1, "f4"), [0], int(2.02 * 2**18))
        make()
        before = get_resident_megabytes()
        results = [make() for _ in range(100)]
        print(get_resident_megabytes() - before)
        del results
        segops.release_memory()
        print(get_resident_megabytes() - before)
    """)
    held, left = map(float, printed.split())
    assert 195 < held < 215
    assert left < 5
