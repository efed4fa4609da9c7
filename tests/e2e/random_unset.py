"""Random compute shaders that leave variables unset, with a model of which lanes `--check uninit` must report."""

# A scalar is SET, UNSET, or the frozen set of the lines that first used the unset values that it was computed from.
SET, UNSET = "set", "unset"
DECLARATIONS = """struct Pack { uint n; uvec2 v; uint list[2]; };
uint g; Pack r;
uint Same(uint x) { return x; }
Pack Swapped(Pack x) { x.v = x.v.yx; return x; }
void Maybe(bool does, out uint x, uint y) { if (does) x = y; }
void Shift(inout Pack x) { x.list[1] = x.list[0]; x.list[0] = g; }
void main() {
uint a, b, row[4], large[200]; uvec3 v; Pack p, q;"""
OUTPUTS = 8
PARTS = ["n", "v.x", "v.y", "list[0]", "list[1]"]
SCALARS = ["a", "b", "g", "v.x", "v.y", "v.z", *(f"{pack}.{part}" for pack in "pqr" for part in PARTS)]
INDEXED = ["row[{}]", "large[{} * 9]", "v[{} % 3]", "p.list[{} % 2]"]


def canonical(name):
    """Spells the name of an element as SCALARS does."""
    head, bracket, index = name.partition("[")
    if not bracket:
        return name
    number = eval(index[:-1])
    return f"v.{'xyz'[number]}" if head == "v" else f"{head}[{number}]"


def used(line, *scalars):
    lines = frozenset().union(*({line} if scalar == UNSET else scalar for scalar in scalars if scalar != SET))
    return lines or SET


class Lane(dict):
    """One invocation's scalars, by name."""

    def __init__(self, number):
        self.number = number
        self.blamed = []
        self.in_large = frozenset()  # The elements of a large array share what they blame.

    def read(self, name):
        scalar = self.get(name, UNSET)
        return self.in_large if name.startswith("large") and scalar not in (SET, UNSET) else scalar

    def write(self, name, scalar):
        self[name] = scalar
        if name.startswith("large") and scalar not in (SET, UNSET):
            self.in_large |= scalar


class RandomUnset:
    """Each generating method writes GLSL, and returns a function that does the same to a Lane."""

    def __init__(self, chance, first_line):
        self.chance = chance
        self.first_line = first_line
        self.lines = DECLARATIONS.split("\n")
        self.steps = [self.assignment(name, "source[lane]") for name in chance.sample(SCALARS, 14)]
        self.steps += [self.statement(0) for _ in range(30)]
        self.steps += [self.output(slot) for slot in range(OUTPUTS)]
        self.lines.append("}")

    def blamed_by(self, number):
        """For each of that lane's outputs that is unset, the lines of which a finding must name one."""
        lane = Lane(number)
        for step in self.steps:
            step(lane)
        return lane.blamed

    def write(self, text):
        self.lines.append(text)
        return self.first_line + len(self.lines) - 1

    def place(self):
        if self.chance.random() < 0.7:
            name = self.chance.choice(SCALARS)
            return name, lambda lane: name
        pattern, shift = self.chance.choice(INDEXED), self.chance.randrange(3)
        return (pattern.format(f"(lane >> {shift} & 3)"),
                lambda lane: canonical(pattern.format(lane.number >> shift & 3)))

    def condition(self):
        bit = 1 << self.chance.randrange(4)
        return f"(source[lane] & {bit}) != 0", lambda lane: lane.number & bit

    def assignment(self, name, text):
        self.write(f"{name} = {text};")
        return lambda lane: lane.write(name, SET)

    def output(self, slot):
        text, name = self.place()
        line = self.write(f"target[lane + {16 * slot}] = {text};")

        def run(lane):
            if (scalar := used(line, lane.read(name(lane)))) != SET:
                lane.blamed.append(scalar)
        return run

    def statement(self, depth):
        kinds = [self.scalar] * 5 + [self.whole] * 2 + [self.block] * (2 - depth)
        return self.chance.choice(kinds)(depth)

    def scalar(self, _):
        (to, at), (x, first), (y, second), (test, holds) = self.place(), self.place(), self.place(), self.condition()
        text, value = self.chance.choice([
            (f"{to} = 7;", lambda lane, a, b: SET),
            (f"{to} = 7;", lambda lane, a, b: SET),
            (f"{to} = {x};", lambda lane, a, b: a),
            (f"{to} = Same({x});", lambda lane, a, b: a),
            (f"{to} = {x} + {y};", lambda lane, a, b: used(line, a, b)),
            (f"{to} = {test} ? {x} : {y};", lambda lane, a, b: a if holds(lane) else b),
            (f"{to} = {x} * uint({test});", lambda lane, a, b: used(line, a) if holds(lane) else SET),
            (f"Maybe({test}, {to}, {x});", lambda lane, a, b: a if holds(lane) else UNSET)])
        line = self.write(text)
        return lambda lane: lane.write(at(lane), value(lane, lane.read(first(lane)), lane.read(second(lane))))

    def whole(self, _):
        to, source = self.chance.sample("pqr", 2)
        text, sources = self.chance.choice([
            (f"{to} = {source};", [f"{source}.{part}" for part in PARTS]),
            (f"{to} = Swapped({source});", [f"{source}.{PARTS[i]}" for i in (0, 2, 1, 3, 4)]),
            (f"Shift({to});", [*(f"{to}.{part}" for part in PARTS[:3]), "g", f"{to}.list[0]"])])
        self.write(text)

        def run(lane):
            lane.update({f"{to}.{part}": lane.read(name) for part, name in zip(PARTS, sources)})
        return run

    def block(self, depth):
        test, holds = self.condition()
        is_loop = self.chance.random() < 0.4
        self.write(f"for (uint k{depth} = 0; k{depth} < source[lane] % 3; ++k{depth}) {{" if is_loop
                   else f"if ({test}) {{")
        steps = [self.statement(depth + 1) for _ in range(self.chance.randint(1, 3))]
        self.write("}")

        def run(lane):
            for step in steps * (lane.number % 3 if is_loop else bool(holds(lane))):
                step(lane)
        return run
