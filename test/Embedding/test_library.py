"""segops-compile, and the libraries that it makes."""

import platform
import re

import pytest

ANSWERS = "error: segment id 7 is not below num_segments, 2\n5 6, 1 2\n"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names CPUs of x86")


@pytest.mark.parametrize("flags", [[], pytest.param(["--cpu=x86-64"], marks=on_x86)])
def test_example(shell, flags):
    shell("sh", "examples/library/build.sh", *flags)
    assert shell("./pool") == ANSWERS
    needed = set(re.findall(r"NEEDED +(\w+)", shell("objdump", "-p", "libpool.so")))
    assert needed <= {"ld", "libc", "libdl", "libgcc_s", "libm", "libpthread"}
    assert shell("nm", "-D", "--defined-only", "-j", "libpool.so") == "pool_getModule\n"


def test_an_object_file_and_an_archive_link_beside_each_other(shell, tmp_path):
    for name in "pool.o", "libother.a":
        shell("segops-compile", "examples/pool.mlir", "-o", name, f"--header={name[:4]}.h")
    assert (tmp_path / "libother.a").read_bytes().startswith(b"!<arch>")
    assert shell("nm", "-g", "--defined-only", "-j", "pool.o") == "pool_getModule\n"
    files = "examples/library/main.c", "pool.o", "-u", "other_getModule", "libother.a"
    shell("cc", "-I.", *files, "-lm", "-o", "pool")
    assert shell("./pool") == ANSWERS


@pytest.mark.parametrize("name", ["libpool.so", "pool.o"])
def test_a_library_that_has_been_called_outlives_dlclose(shell, tmp_path, name):
    shell("segops-compile", "examples/pool.mlir", "-o", name, "--header=pool.h")
    shell(
        "cc", "-shared", "-fPIC", "-I.", "examples/library/main.c", f"./{name}", "-lm", "-o", "a.so"
    )
    (tmp_path / "load.c").write_text("""
        #include <dlfcn.h>
        int main(int count, char **names) {
          void *library = dlopen("./a.so", RTLD_NOW);
          ((int (*)(void))dlsym(library, "main"))();
          dlclose(library);
          return !dlopen(names[1], RTLD_NOW | RTLD_NOLOAD);
        }""")
    shell("cc", "load.c", "-o", "load")
    holder = "./a.so" if name.endswith(".o") else name
    assert shell("./load", holder, LD_LIBRARY_PATH=".") == ANSWERS


def test_cuda(shell, build):
    stand_in = {"LD_LIBRARY_PATH": str(build / "test/stand-in")}
    shell("sh", "examples/library/build.sh", "--target=cuda", "--chip=sm_90")
    assert "finds no device" in shell("./pool", SEGOPS_STAND_IN="cuInit=100", **stand_in)
    assert ".target sm_90" in shell("./pool", **stand_in)
    shell("sh", "examples/library/build.sh", "--target=cuda-emulated")
    assert shell("./pool", **stand_in) == ANSWERS


def test_two_libraries_with_awkward_names(shell, tmp_path):
    names = ["getModule", "a */ b\\0A#error", "a____b__error", "memcpy"]
    for library, base in (("lib1st-é.so", 10), ("libsecond.so.2", 20)):
        (tmp_path / "x.mlir").write_text(
            "".join(
                f'func.func @"{name}"() -> f16 {{ %0 = arith.constant {base + n}.0 : f16\n'
                "return %0 : f16 }\n"
                for n, name in enumerate(names)
            )
        )
        shell("segops-compile", "x.mlir", "-o", library, f"--header={base}.h")
    (tmp_path / "main.cpp").write_text(
        """
        #include "10.h"
        #include "20.h"
        #include <cstdio>
        int main() {
          for (auto call : {_1st____getModule_, _1st____a____b__error_, second_a____b__error}) {
            SegopsTensor result;
            if (call(nullptr, nullptr, &result)) return 1;
            std::printf("%x ", *static_cast<uint16_t *>(result.data));
          }
        }""".replace("<cstdio>", "<cstdio>\n#include <initializer_list>")
    )
    shell("c++", "main.cpp", "lib1st-é.so", "libsecond.so.2", "-Wl,-rpath,$ORIGIN", "-o", "both")
    # 10, 12 and 21 as f16.
    assert shell("./both") == "4900 4a00 4d40 "


@pytest.mark.parametrize(
    ("flags", "variables", "message"),
    [
        (["--cpu=z80"], {}, "'z80' is not a CPU of"),
        pytest.param(["--cpu=i386"], {}, "'i386' is not a CPU of", marks=on_x86),
        (["--target=cuda", "--chip=sm_1"], {}, "chip 'sm_1' is not one of"),
        (["--triple=riscv64-linux-gnu"], {}, "there is no runtime for 'riscv64-linux-gnu'"),
        (["--triple=aarch64-linux-musl"], {}, "there is no runtime for"),
        pytest.param(["--triple=aarch64-linux-gnu"], {"CC": "cc"}, "failed to link", marks=on_x86),
        (["--header=no/such/folder.h"], {}, "no/such/folder.h: No such file"),
        ([], {"CC": "no-such-cc"}, "a C compiler is needed to link, but 'no-such-cc'"),
        ([], {"CC": "false"}, "false failed to link"),
    ],
)
def test_a_failure_leaves_the_old_library(shell, tmp_path, flags, variables, message):
    (tmp_path / "libx.so").write_text("old")
    command = ["segops-compile", "examples/pool.mlir", "-o", "libx.so", *flags]
    assert message in shell(*command, status=1, **variables)
    assert (tmp_path / "libx.so").read_text() == "old"


def test_nothing_to_compile(shell):
    said = shell("segops-compile", "-", "-o", "libx.so", status=1, stdin=b"")
    assert "there is no public function" in said
