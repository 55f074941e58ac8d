"""Random ops, most of them ill-typed, must not crash an importer."""

import re
import subprocess

TYPES = """f32 ?xf32 i32 2xi32 ?x3xi64 0xi32 ?xi1 2xui8 ?x!tf_type.string 2xcomplex<f32>
2x2xf32 1xi64 !tf_type.string ?xi64 i64 i32 ?xi32 ?x1xi32"""
PROPERTIES = ["num_split = 2", "axis = -3", "squeeze_dims = [0]", "squeeze_dims = [5]"]
PROPERTIES += ["shrink_axis_mask = 1", "new_axis_mask = 1", "keep_dims = true"]
# An op refuses the properties of another, so half of them get none.
PROPERTIES += [""] * len(PROPERTIES)


def find_rules(root):
    """The name of each op that is imported, and its numbers of operands and of results."""
    sources = "".join(each.read_text() for each in (root / "lib/Frontend/TensorFlow").glob("*.cpp"))
    return re.findall(r'\{"([A-Z]\w+)",(?: \w+,)? (-?\d)(?:, (-?\d))?', sources)


def make_function(rng, rules):
    name, *counts = rules[rng.integers(len(rules))]
    num_operands, num_results = (
        rng.integers(6) if each == "-1" or rng.random() < 0.05 else int(each or 1)
        for each in counts
    )
    types = [f"tensor<{each}>" for each in rng.choice(TYPES.split(), num_operands)]
    results = rng.choice([f"tensor<{rng.choice(TYPES.split())}>", *types], num_results)
    arguments, body = [], ""
    for n, each in enumerate(types):
        if re.fullmatch(r"tensor<(\dx)?i(32|64)>", each) and rng.random() < 0.6:
            value = rng.choice([-2, -1, 0, 1, 2, 9])
            body += f'%a{n} = "tf.Const"() <{{value = dense<{value}> : {each}}}> : () -> {each}\n'
        else:
            arguments.append(f"%a{n}: {each}")
    operands = ", ".join(f"%a{n}" for n in range(len(types)))
    names, results = ", ".join(f"%r{n}" for n in range(num_results)), ", ".join(results)
    body += f'{names and names + " = "}"tf.{name}"({operands}) <{{{rng.choice(PROPERTIES)}}}>'
    body += f" : ({', '.join(types)}) -> ({results})\nreturn {names and names + ' : ' + results}"
    return f"func.func @f({', '.join(arguments)}) -> ({results}) {{\n{body} }}"


def import_each(runner, flag, programs):
    """Some of the programs must be refused, and none may crash."""
    command = [runner.with_name("segops-opt"), "--split-input-file", flag, "--segops-to-loops"]
    text = "\n// -----\n".join(programs)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr[-2000:]
    return done


def test_random_ops(root, runner, rng):
    rules = find_rules(root)
    programs = (make_function(rng, rules) for _ in range(4000))
    done = import_each(runner, "--segops-import-tf", programs)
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
