"""What `run --outputs` should say of a buffer's bytes, worked out apart from the layer's shader."""

import math
import struct

CODES = {"u8": "B", "i8": "b", "u16": "H", "i16": "h", "f16": "e", "u32": "I", "i32": "i", "f32": "f", "u64": "Q",
         "i64": "q", "f64": "d"}
WORD = 0xFFFFFFFF


def mix(x):
    x = (x ^ x >> 16) * 0x85EBCA6B & WORD
    x = (x ^ x >> 13) * 0xC2B2AE35 & WORD
    return x ^ x >> 16


def summarise(data, kind, offsets=None):
    """The fields of the row for the scalars at those offsets, or for all of `data`. The means come last."""
    size = struct.calcsize(CODES[kind])
    low = high = 0
    values, signed = [], []
    for offset in range(0, len(data), size) if offsets is None else offsets:
        (value,) = struct.unpack_from("<" + CODES[kind], data, offset)
        bits = int.from_bytes(data[offset:offset + size], "little") << 64 - 8 * size
        bits = (1 << 64) - 1 if value != value else 0 if value == 0 else bits
        salt = mix(offset // size + 0x9E3779B9 & WORD)
        first = mix(salt ^ bits >> 32)
        low, high = low + first, high + mix((first + salt ^ bits) & WORD)
        values.append(value)
        if math.isfinite(value):
            signed.append(-value if salt >> 31 else value)
    finite = [value for value in values if math.isfinite(value)]
    row = {"type": kind, "values": len(values), "nan": sum(value != value for value in values),
           "inf": sum(map(math.isinf, values)), "hash": f"{high & WORD:08x}{low & WORD:08x}"}
    if finite:
        row |= {"min": min(finite), "max": max(finite)}
    if finite and kind[0] == "f":
        row |= {name: math.fsum(value / len(finite) for value in terms)
                for name, terms in (("mean", finite), ("signed_mean", signed))}
    return row


def assert_as_modelled(row, model):
    got = {name: row.get(name) for name in {*model, "min", "max", "mean"} if name in row}
    if model["type"] in ("f16", "f32"):  # JSON has the shortest text that reads back as the same float.
        got |= {name: struct.unpack("f", struct.pack("f", got[name]))[0] for name in ("min", "max") if name in got}
    largest = max(abs(model.get("min", 0)), abs(model.get("max", 0)))
    for name in {"mean", "signed_mean"} & set(model) & set(got):
        if abs(got[name] - model[name]) <= largest * 2 ** -38:
            got[name] = model[name]
    assert got == model
