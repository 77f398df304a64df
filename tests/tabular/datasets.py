"""Small Stata and SPSS files, written by hand because pyreadstat writes only from a data frame."""

import struct

STATA_MISSING = {".": 0x7F000000, ".a": 0x7F000800, ".z": 0x7F00D000}  # as single-precision bits


def _padded(text, size, fill=b"\0"):
    return text.encode().ljust(size, fill)


def dta(ids, numbers, labels=None, rows=None):
    """Format 114, with the variables id (str8) and y (float)."""
    parts = [struct.pack("<4Bhi", 114, 2, 1, 0, 2, rows or len(ids)), bytes(81), _padded("01 Jan 2026 00:00", 18)]
    parts += [bytes([8, 254]), _padded("id", 33), _padded("y", 33), bytes(6), _padded("%8s", 49), _padded("%9.0g", 49)]
    parts += [bytes(33), _padded("y" if labels else "", 33), bytes(81), _padded("Bags harvested", 81), bytes(5)]
    for key, number in zip(ids, numbers, strict=True):
        value = struct.pack("<I", STATA_MISSING[number]) if number in STATA_MISSING else struct.pack("<f", number)
        parts += [_padded(key, 8), value]
    if labels:
        text = b"".join(_padded(label, 32) for label in labels.values())
        table = (
            struct.pack(f"<{2 + 2 * len(labels)}i", len(labels), len(text), *range(0, len(text), 32), *labels) + text
        )
        parts += [struct.pack("<i", len(table)), _padded("y", 36), table]
    return b"".join(parts)


def sav(ids, numbers, missing=()):
    """Uncompressed, with the variables ID (A8) and Y (F8.2), which can have up to three user-missing values."""
    parts = [b"$FL2", _padded("@(#) SPSS DATA FILE", 60, b" "), struct.pack("<5id", 2, 2, 0, 0, len(ids), 100)]
    parts += [_padded("01 Jan 2600:00:00", 84, b" ")]
    parts += [struct.pack("<6i", 2, 8, 0, 0, 0x010800, 0x010800), _padded("ID", 8, b" ")]
    parts += [struct.pack("<6i", 2, 0, 0, len(missing), 0x050802, 0x050802), _padded("Y", 8, b" ")]
    parts += [struct.pack(f"<{len(missing)}d2i", *missing, 999, 0)]
    parts += [_padded(key, 8, b" ") + struct.pack("<d", number) for key, number in zip(ids, numbers, strict=True)]
    return b"".join(parts)
