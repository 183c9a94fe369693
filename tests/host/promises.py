# SPDX-License-Identifier: GPL-2.0
"""Which lines of abi.txt a later ABI no longer keeps."""
import re

# It ends with a struct kinperf_member, and grows with that.
ENDS_WITH_A_SIZED_STRUCT = "struct kinperf_member_record"


def struct_in(line):
    """(name, size, [(field, offset, size), ...])"""
    name, size = re.match(r"(struct \w+) (\d+):", line).groups()
    return name, int(size), [(field, int(offset), int(length)) for field, offset, length
                             in re.findall(r"(\w+)@(\d+)\+(\d+)", line)]


def begins_with_its_size(fields):
    return fields[0] == ("size", 0, 4)


def has_grown_from(earlier, later):
    name, size, fields = struct_in(earlier)
    later_name, later_size, later_fields = struct_in(later)
    if later_name != name or later_size <= size:
        return False
    if name == ENDS_WITH_A_SIZED_STRUCT:
        return later_fields[:-1] == fields[:-1] and later_fields[-1][:2] == fields[-1][:2]
    return begins_with_its_size(fields) and later_fields[:len(fields)] == fields


def broken(earlier, later):
    structs = [line for line in later if line.startswith("struct")]
    return [line for line in earlier if line not in later and not (
        line.startswith("struct") and any(has_grown_from(line, other) for other in structs))]
