"""Writes small ELF libraries and programs that the real loader accepts, with no compiler."""

import platform
import struct

X86_64, AARCH64 = 62, 183
MACHINE = {"x86_64": X86_64, "aarch64": AARCH64}.get(platform.machine())
INTERPRETER = {X86_64: "/lib64/ld-linux-x86-64.so.2", AARCH64: "/lib/ld-linux-aarch64.so.1"}.get(
    MACHINE
)
GLOB_DAT = {X86_64: 6, AARCH64: 1025}.get(MACHINE, 0)
EXIT = {X86_64: "b83c00000031ff0f05", AARCH64: "000080d2a80b80d2010000d4"}.get(MACHINE, "")
HIDDEN = 0x8000


def sysv_hash(name):
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ ((value >> 24) & 0xF0)) & 0x0FFFFFFF
    return value


def gnu_hash(name):
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


class Strings:
    def __init__(self):
        self.data = bytearray(1)

    def __call__(self, text):
        self.data += text.encode() + b"\0"
        return len(self.data) - len(text.encode()) - 1


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def hash_table(style, names, first_defined):
    """A table of one bucket, and its dynamic tag."""
    count = len(names) + 1
    if style == "sysv":
        return 4, words(1, count, count - 1, 0, *range(count - 1))
    hashes = [gnu_hash(name) for name in names[first_defined - 1 :]]
    bloom = 0
    for value in hashes:
        bloom |= 1 << value % 64 | 1 << (value >> 6) % 64
    chain = [value & ~1 | (i == len(hashes) - 1) for i, value in enumerate(hashes)]
    bucket = first_defined if hashes else 0
    return 0x6FFFFEF5, words(1, first_defined, 1, 6) + struct.pack("<Q", bloom) + words(
        bucket, *chain
    )


def version_definitions(names, strings):
    return b"".join(
        struct.pack(
            "<4H5I",
            1,
            i == 0,
            i + 1,
            1,
            sysv_hash(name),
            20,
            28 * (i + 1 < len(names)),
            strings(name),
            0,
        )
        for i, name in enumerate(names)
    )


def version_needs(needs, first_index, strings):
    return b"".join(
        struct.pack("<2H3I", 1, 1, strings(library), 16, 32 * (i + 1 < len(needs)))
        + struct.pack("<I2H2I", sysv_hash(name), 0, first_index + i, strings(name), 0)
        for i, (library, name) in enumerate(needs)
    )


def section_headers(body, sections):
    """Appends the sections and their table, and returns the table's offset and length."""
    names = Strings()
    headers = [bytes(64)]
    for name, data in [*sections.items(), (".shstrtab", None)]:
        name_offset = names(name)
        data = names.data if data is None else data
        body += bytes(-len(body) % 8)
        headers.append(
            struct.pack("<2I4Q2I2Q", name_offset, 1, 0, 0, len(body), len(data), 0, 0, 8, 0)
        )
        body += data
    offset = len(body)
    body += b"".join(headers)
    return offset, len(headers)


def elf(
    *,
    soname=None,
    needed=(),
    rpath=None,
    runpath=None,
    versions=(),
    defines=(),
    uses=(),
    needs_versions=(),
    program=False,
    nodeflib=False,
    hash_style="gnu",
    machine=MACHINE,
    sections=None,
):
    """The file's bytes. A program exits with 0.

    `defines` holds "name", "name@@VERSION" or the hidden "name@VERSION". `uses` holds "name" or
    (name, library, version), and `needs_versions` more (library, version) pairs.
    """
    strings = Strings()
    uses = [(use, None, None) if isinstance(use, str) else use for use in uses]
    needs = list(dict.fromkeys([*needs_versions, *(use[1:] for use in uses if use[1])]))
    first_need = len(versions) + 2
    names, indexes = [], [0]
    for name, library, version in uses:
        names.append(name)
        indexes.append(first_need + needs.index((library, version)) if library else 1)
    for definition in defines:
        name, _, version = definition.partition("@")
        names.append(name)
        hidden = 0 if version.startswith("@") else HIDDEN
        indexes.append(list(versions).index(version.lstrip("@")) + 2 | hidden if version else 1)

    body = bytearray(64 + 5 * 56)

    def place(data):
        body.extend(bytes(-len(body) % 8) + data)
        return len(body) - len(data)

    interpreter = place(f"{INTERPRETER}\0".encode())
    code = place(bytes.fromhex(EXIT))
    slots = place(bytes(8 * len(uses)))
    symbols = [
        struct.pack("<I2BH2Q", strings(name), 0x12, 0, i >= len(uses), code * (i >= len(uses)), 0)
        for i, name in enumerate(names)
    ]
    relocations = b"".join(
        struct.pack("<Q2IQ", slots + 8 * i, GLOB_DAT, i + 1, 0) for i in range(len(uses))
    )
    hash_tag, table = hash_table(hash_style, names, len(uses) + 1)
    dynamic = [(1, strings(name)) for name in needed]
    dynamic += [
        (tag, strings(text))
        for tag, text in [(14, soname), (15, rpath), (29, runpath)]
        if text is not None
    ]
    dynamic += [(6, place(bytes(24) + b"".join(symbols))), (11, 24), (hash_tag, place(table))]
    dynamic += [(7, place(relocations)), (8, len(relocations)), (9, 24)]
    dynamic += [(0x6FFFFFFB, 0x800 * nodeflib | 0x8000000 * program), (21, 0)]
    if versions:
        defined = version_definitions([soname or "base", *versions], strings)
        dynamic += [(0x6FFFFFFC, place(defined)), (0x6FFFFFFD, len(versions) + 1)]
    if needs:
        dynamic += [(0x6FFFFFFE, place(version_needs(needs, first_need, strings)))]
        dynamic += [(0x6FFFFFFF, len(needs))]
    if versions or needs:
        dynamic += [(0x6FFFFFF0, place(struct.pack(f"<{len(indexes)}H", *indexes)))]
    dynamic += [(5, place(strings.data)), (10, len(strings.data)), (0, 0)]
    dynamic_at = place(b"".join(struct.pack("<2Q", *entry) for entry in dynamic))

    segments = [(6, 4, 64, 5 * 56), (3, 4, interpreter, len(INTERPRETER) + 1)] * program
    segments += [(1, 7, 0, len(body)), (2, 6, dynamic_at, 16 * len(dynamic)), (0x6474E551, 6, 0, 0)]
    for i, (kind, flags, at, size) in enumerate(segments):
        alignment = 65536 if kind == 1 else 1
        struct.pack_into("<2I6Q", body, 64 + 56 * i, kind, flags, at, at, at, size, size, alignment)
    table_at, count = section_headers(body, sections or {})
    fields = (3, machine, 1, code, 64, table_at, 0, 64, 56, len(segments), 64, count, count - 1)
    struct.pack_into("<16s2HI3QI6H", body, 0, b"\x7fELF\2\1\1", *fields)
    return bytes(body)


def other_class(data):
    """The file with a header that claims it is 32-bit."""
    return data[:4] + b"\1" + data[5:]


def fatbin(*containers, version=(8, 4), options=b""):
    """A .nv_fatbin section. Each container is a text of targets: "sm_80 sm_90a compute_90".

    `options` are those for ptxas, in a multiple of eight bytes.
    """
    section = b""
    for targets in containers:
        images = b""
        for target in targets.split():
            kind, _, number = target.partition("_")
            flags = {"a": 0x100000, "f": 0x200000}.get(number[-1], 0)
            major, minor = version
            header = (
                1 if kind == "compute" else 2,
                0x101,
                64 + len(options),
                16,
                minor,
                major,
                int(number.rstrip("af")),
                flags,
            )
            images += struct.pack("<2HIQ8x2HI8xQ16x", *header) + options + bytes(16)
        section += struct.pack("<I2HQ", 0xBA55ED50, 1, 16, len(images)) + images
    return section


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(0o755)
    return path
