"""What JAX has lowered or exported, as StableHLO in its generic form."""

from collections.abc import Collection, Sequence

import jax
import jax.export
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func
from jax.interpreters import mlir


def _make_type(argument: jax.ShapeDtypeStruct) -> ir.Type:
    unknown = ir.ShapedType.get_dynamic_size()
    shape = [size if isinstance(size, int) else unknown for size in argument.shape]
    return ir.RankedTensorType.get(shape, mlir.dtype_to_ir_type(argument.dtype))


def _restore_arguments(
    module: ir.Module, arguments: Sequence[jax.ShapeDtypeStruct], kept: Collection[int]
) -> None:
    """JAX drops those that are not read. A new `main` takes them all, and calls the old one."""
    symbols, places = ir.SymbolTable(module.operation), sorted(kept)
    old = symbols["main"]
    if len(old.type.inputs) != len(places):
        raise ValueError("the program takes a platform or a token; export it for one platform")
    if len(places) == len(arguments):
        return
    symbols.set_symbol_name(old, "main.kept")
    symbols.set_visibility(old, "private")
    known = dict(zip(places, old.type.inputs, strict=True))
    types = [known.get(at) or _make_type(each) for at, each in enumerate(arguments)]
    with ir.InsertionPoint(module.body):
        main = func.FuncOp("main", (types, old.type.results))
    with ir.InsertionPoint(main.add_entry_block()):
        func.ReturnOp(func.CallOp(old, [main.arguments[at] for at in places]).results)


def to_mlir(program: object) -> str | None:
    if isinstance(program, jax.export.Exported):
        text, arguments, kept = program.mlir_module(), program.in_avals, program.module_kept_var_idx
    elif isinstance(program, jax.stages.Lowered):
        text, arguments = program.as_text(), jax.tree.leaves(program.in_avals)
        kept = program._lowering.compile_args["kept_var_idx"]
    else:
        return None
    with mlir.make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        _restore_arguments(module, arguments, kept)
        return str(module.operation.get_asm(print_generic_op_form=True))
