"""How long a large shader takes to rewrite."""

import shutil

from harness import SHADERLOG
from measuring import MIB, row

FUNCTIONS = 900


def large_shader():
    """Each function has arithmetic, a branch and a printf."""
    steps = "".join(f"  x = (x ^ x >> {bits}) * {2 * bits + 12345}u;\n" for bits in range(3, 12))
    functions = "".join(
        f'uint f{i}(uint x) {{\n{steps}  if (x == {i}u) debugPrintfEXT("f{i} x=%u", x);\n  return x;\n}}\n'
        for i in range(FUNCTIONS))
    calls = "".join(f"  x = f{i}(x);\n" for i in range(FUNCTIONS))
    return ("#version 450\n#extension GL_EXT_debug_printf : require\nlayout(binding = 0) buffer B { uint x; };\n"
            f"{functions}void main() {{\n{calls}}}\n")


def rewrite(bench):
    if not shutil.which("glslangValidator"):
        return row("Rewriting a 1 MiB module", "not measured: no glslangValidator")
    source, module, rewritten = (bench.box.folder / name for name in ("large.comp", "large.spv", "rewritten.spv"))
    source.write_text(large_shader())
    bench.box.call(["glslangValidator", "-V", source, "-o", module])
    ours = bench.time_warm([SHADERLOG, "instrument", module, rewritten])
    if not MIB <= module.stat().st_size < rewritten.stat().st_size:
        raise SystemExit(f"the module has {module.stat().st_size} bytes, and {rewritten.stat().st_size} rewritten")
    row(f"Rewriting a {module.stat().st_size / MIB:.2f} MiB module with {FUNCTIONS} printfs, whole command", ours, "",
        "20 ms", ours.median <= 20)
