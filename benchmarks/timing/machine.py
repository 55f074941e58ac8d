"""The machine that the benchmarks run on, and the memory that it gives them."""

import gc
import importlib.metadata
import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

import segops

# segops asks for huge pages and keeps what it frees. With these, every other library does too.
_MALLOC = "hugetlb=1", "mmap_max=0", "arena_max=1", f"trim_threshold={2**36}"
KEPT_HUGE_PAGES = {
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{each}" for each in _MALLOC),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "POLARS_THP": "1",
}
PACKAGES = {
    "TensorFlow": "tensorflow-cpu",
    "JAX": "jax",
    "IREE": "iree-base-compiler",
    "PyTorch": "torch",
    "PyTorch Geometric": "torch_geometric",
    "NumPy": "numpy",
    "Numba": "numba",
    "Polars": "polars",
    "DuckDB": "duckdb",
    "Arrow": "pyarrow",
}


def _read(path: str, pattern: str) -> str:
    found = re.search(pattern, Path(path).read_text(), re.MULTILINE)
    return found[1] if found else "unknown"


def describe() -> str:
    """Its hardware and its libraries, in Markdown."""
    name, family, model, flags = (
        _read("/proc/cpuinfo", rf"^{each}\s*: (.*)")
        for each in ("model name", "cpu family", "model", "flags")
    )
    caches = sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index[23]/size"))
    vectors = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else "no AVX2"
    kind = "virtual cores" if "hypervisor" in flags else "cores"
    huge = _read("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(\w+)\]")
    versions = (f"{name} {importlib.metadata.version(each)}" for name, each in PACKAGES.items())
    return (
        f"- {len(os.sched_getaffinity(0))} {kind} of an {name} (family {family}, model {model}),"
        f" with {vectors}, and outer caches of"
        f" {' and '.join(each.read_text().strip() for each in caches)}\n"
        f"- Linux with transparent huge pages set to `{huge}`, {' '.join(platform.libc_ver())},"
        f" and Python {platform.python_version()}\n"
        f"- {', '.join(versions)}\n"
    )


def is_short_of_memory() -> bool:
    free, whole = (
        int(_read("/proc/meminfo", rf"^Mem{x}:\s*(\d+)")) for x in ("Available", "Total")
    )
    return free < whole / 2


def measure_peak(call: Callable[[], object]) -> float:
    """The megabytes by which a call raises the resident size, once all that was freed has been
    given back. That includes the groupings which segops keeps."""

    def get_kilobytes(measure: str) -> int:
        return int(_read("/proc/self/status", rf"^{measure}:\s*(\d+)"))

    gc.collect()
    segops.release_memory()
    Path("/proc/self/clear_refs").write_text("5")
    before = get_kilobytes("VmRSS")
    call()
    return (get_kilobytes("VmHWM") - before) * 1024 / 1e6
