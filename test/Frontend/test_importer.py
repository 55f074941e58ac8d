"""Random ops, most of them ill-typed, must not crash an importer."""

import re
import subprocess

OPS = """Const Identity Shape Size Reshape Squeeze StridedSlice Fill ZerosLike OnesLike Pack
ConcatV2 ExpandDims Cast Mul Neg Relu Sqrt Square GatherV2 Gather UnsortedSegmentSum
UnsortedSegmentJoin SparseSegmentSum TensorScatterMin ResourceScatterMin SparseSplit
SparseBincount ReadVariableOp Sum Mean Max All MatMul SegmentSum SegmentMean Unique Where
SparseReshape SparseFillEmptyRows Tile BroadcastTo Slice Range Select SelectV2 Less BiasAdd
Assert CheckNumerics Rank DivNoNan"""
TYPES = """f32 ?xf32 i32 2xi32 ?x3xi64 0xi32 ?xi1 2xui8 ?x!tf_type.string 2xcomplex<f32>
2x2xf32 1xi64 !tf_type.string"""
PROPERTIES = ["num_split = 2", "axis = -3", "squeeze_dims = [0]", "squeeze_dims = [5]"]
PROPERTIES += ["shrink_axis_mask = 1", "new_axis_mask = 1", "keep_dims = true"]
# An op refuses the properties of another, so half of them get none.
PROPERTIES += [""] * len(PROPERTIES)


def make_function(rng):
    types = [f"tensor<{each}>" for each in rng.choice(TYPES.split(), rng.integers(6))]
    result = rng.choice([f"tensor<{rng.choice(TYPES.split())}>", *types])
    arguments, body = [], ""
    for n, each in enumerate(types):
        if re.fullmatch(r"tensor<(\dx)?i(32|64)>", each) and rng.random() < 0.6:
            value = rng.choice([-2, -1, 0, 1, 2, 9])
            body += f'%a{n} = "tf.Const"() <{{value = dense<{value}> : {each}}}> : () -> {each}\n'
        else:
            arguments.append(f"%a{n}: {each}")
    operands = ", ".join(f"%a{n}" for n in range(len(types)))
    body += f'%r = "tf.{rng.choice(OPS.split())}"({operands}) <{{{rng.choice(PROPERTIES)}}}>'
    body += f" : ({', '.join(types)}) -> {result}"
    return f"func.func @f({', '.join(arguments)}) -> {result} {{\n{body}\nreturn %r : {result} }}"


def import_each(runner, flag, programs):
    """Some of the programs must be refused, and none may crash."""
    command = [runner.with_name("segops-opt"), "--split-input-file", flag, "--segops-to-loops"]
    text = "\n// -----\n".join(programs)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr[-2000:]
    return done


def test_random_ops(runner, rng):
    done = import_each(runner, "--segops-import-tf", (make_function(rng) for _ in range(4000)))
    assert done.stdout.count("func.func") > 10
    assert done.stderr.count("cannot be imported") > 100


def test_stablehlo_with_one_word_changed(root, runner, rng):
    programs = (root / "test/Frontend/StableHLO/import.mlir").read_text().split("// -----")
    programs = [re.sub(r"//.*", "", each) for each in programs]
    names = sorted(set(re.findall(r'"stablehlo\.\w+"', "".join(programs))))
    changes = {
        r"(?<=[ \[])\d+(?=[,\]> ])": ["-1", "0", "1", "2", "5", str(2**62), str(-(2**63))],
        r"\[[\d, ]*\]": ["[]", "[0, 0]", "[1, 0]"],
        r'"stablehlo\.\w+"': names,
        r"tensor<[^>]*>": [f"tensor<{each}>" for each in TYPES.split()],
    }

    def change(program):
        pattern = rng.choice(list(changes))
        found = list(re.finditer(pattern, program)) or [re.search("^", program)]
        old, new = found[rng.integers(len(found))], rng.choice(changes[pattern])
        if old[0].startswith("tensor"):
            return program.replace(old[0], new)
        return program[: old.start()] + new + program[old.end() :]

    changed = (change(programs[n % len(programs)]) for n in range(1500))
    done = import_each(runner, "--segops-import-stablehlo", changed)
    assert done.stdout.count("func.func") > 50
    assert done.stderr.count("cannot be imported") > 500
