#!/usr/bin/env python3
"""A property test of value decoding.

  layouts.py generate SEED   prints a BPF program that stores random values in random struct layouts
  layouts.py check SEED      compares the JSON records of `hotprobe run` on stdin with those values

The compiler lays the structs out, and this script never computes an offset.
"""
import json
import random
import string
import sys

STRUCT_COUNT = 12
INTEGERS = [("u8", 8, False), ("s8", 8, True), ("unsigned char", 8, False), ("u16", 16, False), ("s16", 16, True),
            ("u32", 32, False), ("int", 32, True), ("u64", 64, False), ("s64", 64, True),
            ("unsigned __int128", 128, False), ("__int128", 128, True)]
# Attribute, enumerator values, and the width and signedness that those give the enum.
ENUMS = [("", [-2, 0, 7], 32, True), ("", [1, 2**31, 2**32 - 1], 32, False), ("", [-2**40, 5], 64, True),
         ("", [3, 2**32 + 3, 2**63], 64, False), ("__attribute__((packed))", [-1, 100], 8, True),
         ("__attribute__((packed))", [0, 40000], 16, False)]


def format_literal(value):
    bits = value % 2**128
    return f"((unsigned __int128){bits >> 64}ULL << 64 | {bits % 2**64}ULL)"


class Generator:
    """A type is (declaration with {} for the name, filler). A filler takes an lvalue, appends the
    statements that assign it, and returns the value that must be decoded."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.definitions = []
        self.statements = []
        self.name_count = 0

    def make_name(self, prefix):
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def choose_number(self, bits, is_signed):
        low, high = (-2**(bits - 1), 2**(bits - 1) - 1) if is_signed else (0, 2**bits - 1)
        return self.random.choice([low, high, self.random.randint(low, high), self.random.randint(low, high)])

    def assign(self, lvalue, value):
        self.statements.append(f"{lvalue} = {format_literal(value)};")
        return value

    def make_integer(self):
        name, bits, is_signed = self.random.choice(INTEGERS)
        return name + " {}", lambda lvalue: self.assign(lvalue, self.choose_number(bits, is_signed))

    def make_bit_field(self):
        name, bits, is_signed = self.random.choice(INTEGERS)
        width = self.random.randint(1, bits)
        return f"{name} {{}} : {width}", lambda lvalue: self.assign(lvalue, self.choose_number(width, is_signed))

    def make_boolean(self):
        return "bool {}", lambda lvalue: bool(self.assign(lvalue, self.random.randint(0, 1)))

    def make_enum(self):
        attribute, values, bits, is_signed = self.random.choice(ENUMS)
        tag = self.make_name("enum")
        names = {value: self.make_name("VALUE") for value in values}
        body = ", ".join(f"{name} = {value}{'ULL' if value >= 2**63 else ''}" for value, name in names.items())
        self.definitions.append(f"enum {attribute} {tag} {{ {body} }};")

        def fill(lvalue):
            value = self.assign(lvalue, self.random.choice(values + [self.choose_number(bits, is_signed)] * 2))
            return names.get(value, value)
        return f"enum {tag} {{}}", fill

    def make_string(self):
        size = self.random.randint(1, 9)

        def fill(lvalue):
            text = "".join(self.random.choices(string.ascii_letters, k=self.random.randint(0, size)))
            for index, character in enumerate(text):
                self.assign(f"{lvalue}[{index}]", ord(character))
            return text
        return f"char {{}}[{size}]", fill

    def make_array(self, depth):
        declaration, fill = self.make_type(depth + 1)
        length = self.random.randint(1, 3)
        return (declaration.format(f"{{}}[{length}]"),
                lambda lvalue: [fill(f"{lvalue}[{index}]") for index in range(length)])

    def make_union(self):
        """Every member shows the low bits of the widest."""
        members = {self.make_name("member"): integer for integer in self.random.sample(INTEGERS, 3)}
        widest = max(members, key=lambda name: members[name][1])
        tag = self.make_name("union")
        self.definitions.append(f"union {tag} {{ {' '.join(f'{members[name][0]} {name};' for name in members)} }};")

        def fill(lvalue):
            value = self.assign(f"{lvalue}.{widest}", self.choose_number(*members[widest][1:]))
            return {name: (value + is_signed * 2**(bits - 1)) % 2**bits - is_signed * 2**(bits - 1)
                    for name, (_, bits, is_signed) in members.items()}
        return f"union {tag} {{}}", fill

    def make_struct(self, depth, tail=""):
        members = {self.make_name("member"): self.make_bit_field() if self.random.random() < 0.3
                   else self.make_type(depth + 1) for _ in range(self.random.randint(1, 6 - depth))}
        tag = self.make_name("struct")
        attribute = "__attribute__((packed))" if self.random.random() < 0.25 else ""
        body = " ".join(declaration.format(name) + ";" for name, (declaration, _) in members.items())
        self.definitions.append(f"struct {attribute} {tag} {{ {body} {tail} }};")
        return (f"struct {tag} {{}}",
                lambda lvalue: {name: fill(f"{lvalue}.{name}") for name, (_, fill) in members.items()})

    def make_type(self, depth):
        makers = [self.make_integer, self.make_integer, self.make_boolean, self.make_enum, self.make_string,
                  self.make_union]
        if depth < 3:
            makers += [lambda: self.make_array(depth), lambda: self.make_struct(depth)]
        return self.random.choice(makers)()

    def add_record(self, index):
        """Fills a map's value and sends it to both outputs. Returns the event and the map's value."""
        tail_declaration, fill_element = self.make_integer()
        has_tail = self.random.random() < 0.4
        declaration, fill = self.make_struct(0, tail_declaration.format("tail[]") + ";" if has_tail else "")
        type_name = declaration.format("")
        self.definitions.append(f"struct buffer{index} {{ {type_name} value; u8 spare[64]; }};")
        self.definitions.append(f"BPF_ARRAY(map{index}, struct buffer{index}, 1);")
        self.statements.append(f"{type_name} *record{index} = (void *)map{index}.lookup(&zero);")
        self.statements.append(f"if (!record{index}) return 0;")
        value = fill(f"(*record{index})")
        event, size = dict(value), f"sizeof({type_name})"
        if has_tail:
            length = self.random.randint(0, 3)
            value["tail"] = []
            event["tail"] = [fill_element(f"record{index}->tail[{element}]") for element in range(length)]
            size = f"__builtin_offsetof({type_name}, tail[{length}]) - (always_zero & 1)"
        self.statements.append(f"by_ring.ringbuf_output(record{index}, {size}, 0);")
        self.statements.append(f"by_perf.perf_submit(ctx, record{index}, {size});")
        return event, value

    def format_program(self):
        return "\n".join(["BPF_RINGBUF_OUTPUT(by_ring, 64);", "BPF_PERF_OUTPUT(by_perf);", "u32 always_zero;",
                          *self.definitions, "RAW_TRACEPOINT_PROBE(sched_process_exit) {", "int zero = 0;",
                          "if (bpf_get_current_pid_tgid() >> 32 != PID) return 0;", *self.statements, "return 0; }"])


def check_records(records, expected):
    decoded = {output: [record["data"] for record in records if record.get("map") == output]
               for output in ("by_ring", "by_perf")}
    values = {record["name"]: record["entries"][0]["value"] for record in records if record["type"] == "map"}
    for index, (event, value) in enumerate(expected):
        for source, actual, stored in (("by_ring", decoded["by_ring"][index], event),
                                       ("by_perf", decoded["by_perf"][index], event),
                                       (f"map{index}", values[f"map{index}"]["value"], value)):
            # As text, since True == 1.
            if json.dumps(actual) != json.dumps(stored):
                sys.exit(f"record {index} from {source}:\n  decoded  {actual}\n  expected {stored}")


def main():
    action, seed = sys.argv[1:]
    generator = Generator(int(seed))
    expected = [generator.add_record(index) for index in range(STRUCT_COUNT)]
    if action == "generate":
        print(generator.format_program())
    else:
        check_records([json.loads(line) for line in sys.stdin], expected)


main()
