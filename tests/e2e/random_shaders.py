"""Random compute shaders, each with a model that says what a debugger must show before every statement."""

import copy
from dataclasses import dataclass

MASK = 0xFFFFFFFF
NAMES = "abcd"  # So few that they shadow each other.
PARTS = [(".n", "n", None), (".v.x", "v", 0), (".v.y", "v", 1), (".list[0]", "list", 0), (".list[1]", "list", 1)]
OPERATORS = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__, "^": int.__xor__}


class Leave(Exception):
    """A `break`, a `continue` or a `return`."""


def show(value):
    if isinstance(value, int):
        return str(value)
    return "{{n = {}, v = ({}, {}), list = [{}, {}]}}".format(value["n"], *value["v"], *value["list"])


class Scopes(list):
    """The blocks of one call, outermost first. Each maps names to values, or while generating, to types."""

    def block_of(self, name):
        return next(block for block in reversed(self) if name in block)

    def get(self, name):
        return self.block_of(name)[name]

    def visible(self):
        return {name: value for block in self for name, value in block.items()}


@dataclass
class Step:
    line: int
    function: str
    variables: dict


class RandomShader:
    """Each generating method writes GLSL, and returns a function that does the same to a call's Scopes."""

    def __init__(self, chance, first_line):
        self.chance = chance
        self.first_line = first_line
        self.calls_left = 3  # Drivers inline every call, and a long trace is slow to compile.
        self.lines = ["struct Pack { uint n; uvec2 v; uint list[2]; };"]
        self.statement_lines = set()
        self.functions = {}
        self.steps = []
        for self.function in ("first", "second"):
            self.write(f"uint {self.function}(uint a, Pack p) {{")
            self.functions[self.function] = self.body(Scopes([{"a": int, "p": dict}]), "return {};")
        self.function = "main"
        self.write("void main() {")
        self.start = self.statement("uint a = source[lane];", lambda scopes: None)
        self.main = self.body(Scopes([{"a": int}]), "target[lane] = {};")

    def text(self):
        return "\n".join(self.lines)

    def run(self, thread):
        self.steps = []
        self.start(Scopes([{}]))
        self.call(self.main, {"a": thread})
        return self.steps

    @staticmethod
    def call(body, arguments):
        try:
            return body(Scopes([copy.deepcopy(arguments)]))
        except Leave as leave:
            return leave.args[1]

    def write(self, text):
        self.lines.append(text)
        return self.first_line + len(self.lines) - 1

    def statement(self, text, effect):
        line, function = self.write(text), self.function
        self.statement_lines.add(line)

        def execute(scopes):
            self.steps.append(Step(line, function, {name: show(value) for name, value in scopes.visible().items()}))
            return effect(scopes)
        return execute

    def body(self, types, ending):
        statements = [self.any_statement(types, 2, False) for _ in range(3)]
        text, value = self.number(types, 2)
        last = self.statement(ending.format(text), value)
        self.write("}")

        def execute(scopes):
            for statement in statements:
                statement(scopes)
            return last(scopes)
        return execute

    def place(self, types, unless=""):
        """A scalar variable, or a scalar in a struct: its text, a getter and a setter."""
        name = self.chance.choice(sorted(set(types.visible()) - set(unless)) or ["a"])
        suffix, member, index = self.chance.choice(PARTS) if types.get(name) is dict else ("", None, None)

        def locate(scopes):
            if member is None:
                return scopes.block_of(name), name
            return (scopes.get(name), member) if index is None else (scopes.get(name)[member], index)
        return (name + suffix, lambda scopes: locate(scopes)[0][locate(scopes)[1]],
                lambda scopes, value: locate(scopes)[0].__setitem__(locate(scopes)[1], value))

    def number(self, types, depth):
        if depth == 0:
            return self.place(types)[:2]
        (left, first), constant = self.number(types, depth - 1), self.chance.randrange(1, 10)
        right, second = self.chance.choice([self.number(types, 0), (f"{constant}u", lambda scopes: constant)])
        operator = self.chance.choice(list(OPERATORS))
        return f"({left} {operator} {right})", lambda scopes: OPERATORS[operator](first(scopes), second(scopes)) & MASK

    def pack(self, types):
        texts, values = zip(*[self.number(types, 0) for _ in PARTS])

        def make(scopes):
            n, *rest = [value(scopes) for value in values]
            return {"n": n, "v": rest[:2], "list": rest[2:]}
        return "Pack({}, uvec2({}, {}), uint[]({}, {}))".format(*texts), make

    def number_or_call(self, types):
        text, value = self.number(types, 1)
        if not self.functions or not self.calls_left or self.chance.random() < 0.5:
            return text, value
        self.calls_left -= 1
        name, (pack, make) = self.chance.choice(list(self.functions)), self.pack(types)
        return (f"{name}({text}, {pack})",
                lambda scopes: self.call(self.functions[name], {"a": value(scopes), "p": make(scopes)}))

    def any_statement(self, types, depth, is_in_loop):
        free = [name for name in NAMES if name not in types[-1]]
        kind = self.chance.choice(["assign", *["declare"] * 2 * bool(free), *["if", "for"] * bool(depth)])
        if kind == "if":
            return self.branch(types, depth, is_in_loop)
        if kind == "for":
            return self.loop(types, depth)
        if kind == "assign":
            (place, _, assign), (text, value) = self.place(types, unless="i"), self.number_or_call(types)
            return self.statement(f"{place} = {text};", lambda scopes: assign(scopes, value(scopes)))
        name, is_pack = self.chance.choice(free), self.chance.random() < 0.3
        text, value = self.pack(types) if is_pack else self.number_or_call(types)
        types[-1][name] = dict if is_pack else int
        return self.statement(f"{'Pack' if is_pack else 'uint'} {name} = {text};",
                              lambda scopes: scopes[-1].__setitem__(name, value(scopes)))

    def block(self, types, depth, is_in_loop, exits=()):
        inner = Scopes([*types, {}])
        statements = [self.any_statement(inner, depth - 1, is_in_loop) for _ in range(self.chance.randrange(1, 3))]
        if exits and self.chance.random() < 0.5:
            exit, (text, value) = self.chance.choice(exits), self.number(inner, 1)

            def leave(scopes):
                raise Leave(exit, value(scopes))
            has_value = exit == "return" and self.function != "main"
            statements.append(self.statement(f"{exit} {text};" if has_value else f"{exit};", leave))

        def execute(scopes):
            within = Scopes([*scopes, {}])
            for statement in statements:
                statement(within)
        return execute

    def branch(self, types, depth, is_in_loop):
        text, value = self.number(types, 1)
        head = self.statement(f"if ({text} % 3u == 0u) {{", lambda scopes: value(scopes) % 3 == 0)
        taken = self.block(types, depth, is_in_loop, ["return", *["break", "continue"] * is_in_loop])
        self.write("} else {")
        other = self.block(types, depth, is_in_loop)
        self.write("}")
        return lambda scopes: (taken if head(scopes) else other)(scopes)

    def loop(self, types, depth):
        rounds = self.chance.randrange(1, 4)
        head = self.statement(f"for (uint i = 0u; i < {rounds}u; i++) {{", lambda scopes: None)
        body = self.block(Scopes([*types, {"i": int}]), depth, True)
        self.write("}")

        def execute(scopes):
            head(scopes)
            for i in range(rounds):
                within = Scopes([*scopes, {"i": i}])
                try:
                    body(within)
                except Leave as leave:
                    if leave.args[0] == "return":
                        raise
                    if leave.args[0] == "break":
                        return
                head(within)
        return execute
