"""Small edits to a binary, which stand for what the host cannot set or see."""

import struct
from collections.abc import Collection, Mapping
from enum import IntEnum

Instructions = list[list[int]]
"""Each is its opcode, then its operands."""


class Op(IntEnum):
    MemoryModel = 14
    EntryPoint = 15
    TypeInt = 21
    TypeRuntimeArray = 29
    TypeStruct = 30
    TypePointer = 32
    Constant = 43
    SpecConstantTrue = 48
    SpecConstantFalse = 49
    SpecConstant = 50
    Function = 54
    FunctionCall = 57
    Variable = 59
    Load = 61
    Store = 62
    CopyMemory = 63
    AccessChain = 65
    InBoundsAccessChain = 66
    ArrayLength = 68
    Decorate = 71
    MemberDecorate = 72
    CopyObject = 83
    Select = 169
    AtomicLoad = 227
    AtomicStore = 228
    AtomicIAdd = 234
    AtomicXor = 242
    Phi = 245
    CooperativeMatrixLoad = 4457
    CooperativeMatrixStore = 4458


_SPEC_ID, _BLOCK, _ARRAY_STRIDE, _BINDING, _SET, _OFFSET = 1, 2, 6, 33, 34, 35
_UNIFORM, _STORAGE_BUFFER = 2, 12
_VULKAN_MODEL = 3
_DEVICE, _QUEUE_FAMILY = 1, 5
_VERSION_1_4 = 0x10400

_ACCESSED: dict[int, slice] = {
    **dict.fromkeys(range(Op.AtomicLoad, Op.AtomicXor + 1), slice(3, 4)),
    **dict.fromkeys((Op.Load, Op.ArrayLength, Op.CooperativeMatrixLoad), slice(3, 4)),
    **dict.fromkeys((Op.Store, Op.AtomicStore, Op.CooperativeMatrixStore), slice(1, 2)),
    Op.CopyMemory: slice(1, 3),
}
"""Where the pointers stand among the words of an instruction that uses a descriptor."""


def _parse(binary: bytes) -> tuple[list[int], Instructions]:
    words = struct.unpack(f"{len(binary) // 4}I", binary)
    instructions, at = [], 5
    while at < len(words):
        count = words[at] >> 16
        instructions.append([words[at] & 0xFFFF, *words[at + 1 : at + count]])
        at += count
    return list(words[:5]), instructions


def _assemble(header: list[int], instructions: Instructions) -> bytes:
    words = list(header)
    for opcode, *operands in instructions:
        words += [len(operands) + 1 << 16 | opcode, *operands]
    return struct.pack(f"{len(words)}I", *words)


def _decorated(instructions: Instructions, decoration: int) -> dict[int, int]:
    return {i[1]: i[3] for i in instructions if i[0] == Op.Decorate and i[2] == decoration}


def specialize(binary: bytes, values: Mapping[int, int]) -> bytes:
    """Makes `values`, by constant ID, the defaults."""
    header, instructions = _parse(binary)
    ids = _decorated(instructions, _SPEC_ID)
    for words in instructions:
        if Op.SpecConstantTrue <= words[0] <= Op.SpecConstant and ids.get(words[2]) in values:
            value = values[ids[words[2]]]
            if words[0] == Op.SpecConstant:
                words[3] = value
            else:
                words[0] = Op.SpecConstantTrue if value else Op.SpecConstantFalse
    return _assemble(header, instructions)


def without_uniform_buffers(binary: bytes) -> bytes:
    """Makes each uniform buffer a storage buffer with the same layout.

    Lavapipe follows a null descriptor where it loads from a uniform buffer in some loops that it
    enters with no invocation active. glslang's binaries meet that as ours do.
    """
    header, instructions = _parse(binary)
    for words in instructions:
        at = {Op.TypePointer.value: 2, Op.Variable.value: 3}.get(words[0])
        if at and words[at] == _UNIFORM:
            words[at] = _STORAGE_BUFFER
    return _assemble(header, instructions)


def count_uses(binary: bytes, watched: Collection[int], counters: int) -> bytes:
    """Counts each use of a `watched` binding of set 0, in that word of the buffer at `counters`.

    A driver may answer a read of an unbound descriptor with zero, and a hoisted load's value is
    never used. The count shows such a read on any driver.
    """
    header, instructions = _parse(binary)
    sets = _decorated(instructions, _SET)
    bindings = {
        variable: binding
        for variable, binding in _decorated(instructions, _BINDING).items()
        if binding in watched and sets[variable] == 0
    }

    def new_id() -> int:
        header[3] += 1
        return header[3] - 1

    declarations = []
    uint = next((i[1] for i in instructions if i[0] == Op.TypeInt and i[2:] == [32, 0]), None)
    if uint is None:
        uint = new_id()
        declarations.append([Op.TypeInt, uint, 32, 0])
    array, block, block_pointer, word_pointer, buffer = (new_id() for _ in range(5))
    is_vulkan = any(i[0] == Op.MemoryModel and i[2] == _VULKAN_MODEL for i in instructions)
    scope = _QUEUE_FAMILY if is_vulkan else _DEVICE
    constants = {value: new_id() for value in sorted({0, 1, scope, *watched})}
    declarations += [
        [Op.TypeRuntimeArray, array, uint],
        [Op.TypeStruct, block, array],
        [Op.TypePointer, block_pointer, _STORAGE_BUFFER, block],
        [Op.TypePointer, word_pointer, _STORAGE_BUFFER, uint],
        [Op.Variable, block_pointer, buffer, _STORAGE_BUFFER],
        *([Op.Constant, uint, name, value] for value, name in constants.items()),
    ]
    decorations = [
        [Op.Decorate, array, _ARRAY_STRIDE, 4],
        [Op.Decorate, block, _BLOCK],
        [Op.MemberDecorate, block, 0, _OFFSET, 0],
        [Op.Decorate, buffer, _SET, 0],
        [Op.Decorate, buffer, _BINDING, counters],
    ]

    result: Instructions = []
    zero, one = constants[0], constants[1]
    for words in instructions:
        opcode = words[0]
        if opcode == Op.EntryPoint and header[1] >= _VERSION_1_4:
            words.append(buffer)
        elif opcode == Op.Decorate:
            result += decorations
            decorations = []
        elif opcode == Op.Function:
            result += declarations
            declarations = []
        elif opcode in (Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject):
            if words[3] in bindings:
                bindings[words[2]] = bindings[words[3]]
        elif opcode in (Op.FunctionCall, Op.Select, Op.Phi) and bindings.keys() & words[3:]:
            raise NotImplementedError(f"Op{Op(opcode).name} takes a pointer to a watched binding")
        for pointer in words[_ACCESSED.get(opcode, slice(0))]:
            if pointer in bindings:
                counter, index = new_id(), constants[bindings[pointer]]
                result += [
                    [Op.AccessChain, word_pointer, counter, buffer, zero, index],
                    [Op.AtomicIAdd, uint, new_id(), counter, constants[scope], zero, one],
                ]
        result.append(words)
    return _assemble(header, result)
