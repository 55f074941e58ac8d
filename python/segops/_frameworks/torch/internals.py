"""Every private name of PyTorch's that segops uses, and every difference between its releases.

Dynamo and Inductor take seconds to import, so only the functions that need them import them.
"""

import ctypes
import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, cast

import torch
from torch._functorch.pyfunctorch import temporarily_clear_interpreter_stack
from torch.autograd import forward_ad
from torch.utils import _python_dispatch, _pytree

from segops._frameworks import versions
from segops._frameworks.marks import mark_constant

_RELEASE = versions.get_release("torch")
_SHORTFALL = versions.describe_shortfall("torch")


# Eager mode and autograd

assert_async = torch._assert_async
below_autograd = torch._C._AutoDispatchBelowAutograd
is_any_autocast_enabled = torch._C._is_any_autocast_enabled
is_transformed = torch._C._are_functorch_transforms_active
is_zero_tensor = torch.Tensor._is_zerotensor
list_leaves = _pytree.tree_leaves
to_dlpack = torch._C._to_dlpack
unwrap_if_dead = torch._C._functorch.unwrap_if_dead

MODULE_ATTRIBUTES = (
    "forward",
    "_parameters",
    "_buffers",
    "_modules",
    "_forward_hooks",
    "_forward_pre_hooks",
)
_count_modes = torch._C._len_torch_dispatch_stack
_is_key_included = torch._C._dispatch_tls_is_dispatch_key_included
_PRE_DISPATCH = torch._C.DispatchKey.PreDispatch

# By default a call waits for the GPU, so Inductor must leave it out of CUDA graphs.
TAGS = [torch.Tag.pt2_compliant_tag, *([torch.Tag.cudagraph_unsafe] if _RELEASE >= (2, 8) else [])]


def may_have_tangents() -> bool:
    return bool(forward_ad._current_level >= 0)


def is_recording() -> bool:
    """Whether a mode or a transform wants to see every op. Each eager call asks this."""
    return bool(
        # Dynamo tries the callees of a frame that it has given up, and cannot trace the rest.
        torch.compiler.is_dynamo_compiling()
        or _count_modes()
        or is_transformed()
        or forward_ad._current_level >= 0
        or _is_key_included(_PRE_DISPATCH)
    )


@contextmanager
def suspend_recording() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(_python_dispatch._disable_current_modes())
        stack.enter_context(temporarily_clear_interpreter_stack())
        for _ in range(torch._C._len_torch_function_stack()):
            stack.enter_context(torch.overrides._pop_mode_temporarily())
        yield


def measure_gradient(name: str, others: Sequence[tuple[float, bool]]) -> float:
    """That of a function at 0. Each other operand is a number, and whether it is a tensor."""
    with suspend_recording(), torch.inference_mode(False), torch.enable_grad():
        x = torch.zeros((), requires_grad=True, device="cpu")
        operands = [x.new_tensor(number) if is_tensor else number for number, is_tensor in others]
        return float(torch.autograd.grad(getattr(x, name)(*operands), x)[0])


def _find_addresses(*names: str) -> list[int]:
    library = ctypes.CDLL(torch._C.__file__)
    return [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in names]


def find_thread_pool() -> list[int] | None:
    """The addresses of `torch_parallel_for` and `torch_get_num_threads`."""
    if _RELEASE < (2, 10):
        return None
    return _find_addresses("torch_parallel_for", "torch_get_num_threads")


def find_device_api(device: str) -> tuple[list[int], int, int]:
    """What `_native.TorchLibrary` takes first, for that kind of device."""
    names = "empty_strided", "get_data_ptr", "delete_tensor_object", "get_current_cuda_stream"
    library = ctypes.CDLL(torch._C.__file__)
    return (
        _find_addresses(*(f"aoti_torch_{name}" for name in names)),
        library.aoti_torch_dtype_uint8(),
        library[f"aoti_torch_device_type_{device}"](),
    )


# Dynamo, which traces these functions


def require_dynamo() -> None:
    if _SHORTFALL:
        # This is an error under `fullgraph`, and otherwise the next line is.
        break_graph(message := f"a call of segops under torch.compile {_SHORTFALL}")
        raise RuntimeError(message)


def break_graph(reason: str) -> None:
    torch._dynamo.graph_break(msg=reason)


def call_constant(function: Callable[..., object], *arguments: object) -> Any:  # noqa: ANN401
    """Calls a function of `mark_constant` while Dynamo traces. The caller guards the arguments."""
    if _RELEASE >= (2, 12) or not torch.compiler.is_dynamo_compiling():
        return function(*arguments)
    # Older releases pass only literals to such a function.
    from torch._dynamo.comptime import comptime

    comptime(_call_at_compile_time)
    return _take_outcome()


# Dynamo's own lock guards this.
_outcomes: list[object] = []


def _call_at_compile_time(context: Any) -> None:  # noqa: ANN401
    variables = torch._dynamo.variables

    def unwrap(variable: Any) -> Any:  # noqa: ANN401
        variable = variable.realize()
        if type(variable) is variables.TupleVariable:
            return tuple(map(unwrap, variable.items))
        if isinstance(variable, variables.UserDefinedObjectVariable):
            return variable.value
        if isinstance(variable, variables.tensor.SymNodeVariable):
            return variable.sym_num
        return variable.as_python_constant()

    function, arguments = (
        unwrap(context.get_local(name)._i_will_not_complain_if_bc_breaks_VariableTracker())
        for name in ("function", "arguments")
    )
    _outcomes.append(function(*arguments))


@mark_constant
def _take_outcome() -> object:
    return _outcomes.pop()


def estimate_size(size: int | torch.SymInt, unknown: int) -> int:
    """Its value in the call that is being recorded, with `unknown` for what depends on data.

    It adds no guard. PyTorch 2.10 takes a number of its own for `unknown`.
    """
    # Its names differ between releases.
    shapes: Any = torch.fx.experimental.symbolic_shapes
    if _RELEASE >= (2, 12):
        return int(shapes.optimization_hint(size, unknown))
    return int((shapes.size_hint if _RELEASE == (2, 11) else shapes.hint_int)(size, unknown))


def find_example(size: int | torch.SymInt) -> int | None:
    """What a size is in the call that is being recorded; None if it depends on data."""
    is_traced = torch.compiler.is_dynamo_compiling()
    if is_traced and _RELEASE >= (2, 12):
        example = estimate_size(size, 2**20)
        return example if example == estimate_size(size, 2**20 + 2**10) else None
    hint: int | None = call_constant(_get_hint, size) if is_traced else _get_hint(size)
    return hint


@mark_constant
def _get_hint(size: int | torch.SymInt) -> object:
    return size.node.hint if isinstance(size, torch.SymInt) else size


# Inductor


def is_contiguous(tensor: torch.Tensor) -> bool:
    """False if that depends on data."""
    return bool(torch._prims_common.is_contiguous_or_false(tensor))


def decompose(op: torch._ops.OperatorBase, *arguments: object) -> object:
    return torch._decomp.decomposition_table[op](*arguments)


def decompose_export(
    program: torch.export.ExportedProgram, decompositions: Mapping[Any, Callable[..., object]]
) -> torch.export.ExportedProgram:
    """A copy, in the ops that Inductor would give a pass, with `decompositions` before its own."""
    from torch._inductor.decomposition import select_decomp_table

    # An export keeps composite ops whole, unless they are listed. Its other decompositions would
    # undo some of Inductor's, again and again.
    table = torch.export.default_decompositions().materialize()
    composites = {op: each for op, each in table.items() if cast(Any, op)._can_decompose()}
    table = {**composites, **select_decomp_table(), **decompositions}
    return cast(torch.export.ExportedProgram, program.run_decompositions(table))


class _Text(str):
    """Inductor formats a string between quotes for its C++ wrapper, and escapes nothing."""

    def __format__(self, _: str) -> str:
        return "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
            for byte in self.encode()
        )


def steal_tensor(handle: Any) -> torch.Tensor:  # noqa: ANN401
    """The tensor of a handle in a capsule. PyTorch's function for one handle never releases it."""
    return torch._C._aoti.alloc_tensors_by_stealing_from_void_ptrs([handle])[0]


def prepare_for_cpp_wrapper(
    op: Callable[..., object],
    padded: object = None,
    fill_lists: Callable[..., tuple[object, ...]] = lambda *given: given,
) -> None:
    """Has Inductor, if it is in use, write a valid C++ call of an op whose first argument is text.

    An op that returns a list needs `padded`, a twin that adds one more tensor to the list: before
    2.14, the wrapper takes a list of one tensor for the tensor. An op that a package may hold needs
    `fill_lists`, which gives its arguments with no empty list of integers, since 2.10 passes None
    for such a list.
    """
    lowering = sys.modules.get("torch._inductor.lowering")
    if lowering is None or op in lowering.lowerings:
        return
    # This is what Inductor does with any op that it does not know.
    lowering.make_fallback(op, layout_constraint=lowering.constrain_to_fake_tensors)
    fall_back = lowering.lowerings[op]

    @functools.wraps(fall_back)
    def lower(text: str, *others: object) -> object:
        graph = lowering.V.graph
        if graph.aot_mode:
            # A package has its arguments as JSON.
            return fall_back(*fill_lists(text, *others))
        if padded and _RELEASE < (2, 14) and graph.cpp_wrapper:
            return lowering.fallback_handler(padded)(_Text(text), *others)[:-1]
        return fall_back(_Text(text), *others)

    lowering.lowerings[op] = lower


def call_directly(op: object, function: Callable[..., object]) -> None:
    """Has Inductor's Python code call `function` for `op`, with no dispatcher, from 2.11 on."""
    if _RELEASE < (2, 11):
        return
    from torch._inductor.codegen import custom_extern_kernel_codegen as codegen
    from torch._inductor.virtualized import V

    def write_call(node: Any, write_line: Callable[[str], None]) -> None:  # noqa: ANN401
        name = f"segops_{function.__name__}"
        line = f"from {function.__module__} import {function.__name__} as {name}"
        V.graph.wrapper_code.add_import_once(line)
        write_line(f"{node.get_name()} = {name}({', '.join(node.codegen_args())})")

    codegen.CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{op}"] = codegen.CustomCodegen(write_call)


class _Decompositions(dict[Any, Callable[..., object]]):
    """The key of Inductor's cache is a pickle, which some of its decompositions cannot join."""

    def __reduce__(self) -> tuple[object, ...]:
        return _Decompositions, ()


class _Passes:
    """Several passes as one, since older releases take no list."""

    def __init__(self, passes: Sequence[Callable[[torch.fx.Graph], None]]) -> None:
        self._passes = passes

    def __call__(self, graph: torch.fx.Graph) -> None:
        for each in self._passes:
            each(graph)

    def uuid(self) -> object:
        """None turns Inductor's cache off."""
        keys = tuple(each.uuid() if hasattr(each, "uuid") else None for each in self._passes)
        return keys if all(keys) else None


def compile_with_inductor(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    joint_pass: Callable[[torch.fx.Graph], None],
    decompositions: Mapping[object, Callable[..., object]],
    mode: str | None,
    options: Mapping[str, object],
    name: str | None,
) -> Callable[..., Sequence[object]]:
    """`joint_pass` runs after the user's, and `decompositions` take the place of Inductor's.

    The `uuid` of the pass stands for both in the key of the cache. The rest is `torch.compile`'s.
    """
    from torch._inductor import compile_fx, config
    from torch._inductor.custom_graph_pass import CustomGraphPass
    from torch._inductor.decomposition import select_decomp_table

    patches = torch._TorchCompileInductorWrapper(mode, dict(options), None).config
    theirs = patches.get("joint_custom_pre_pass", config.joint_custom_pre_pass) or []
    passes = list(theirs) if isinstance(theirs, list | tuple) else [theirs]
    CustomGraphPass.register(_Passes)
    patches["joint_custom_pre_pass"] = _Passes([*passes, joint_pass])
    with config.patch(patches):
        table = _Decompositions({**select_decomp_table(), **decompositions})
    # Only a release that passes a name takes one.
    extras: dict[str, Any] = {"compile_region_name": name} if name else {}
    if _RELEASE == (2, 12):
        # It wraps the table in a local function, which would keep every graph out of the cache.
        get_table: Callable[[], object] = functools.partial(dict, table)
        extras["inner_compile"] = lambda *given, **keywords: compile_fx.compile_fx_inner(
            *given, **keywords | {"get_decomp_fn": get_table}
        )
    compiled = compile_fx.compile_fx(
        module, example_inputs, config_patches=patches, decompositions=table, **extras
    )
    return cast(Callable[..., Sequence[object]], compiled)
