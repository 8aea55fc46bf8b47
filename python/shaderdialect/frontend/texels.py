"""Textures and storage images. A kernel indexes them as arrays are, so x comes last."""

from collections.abc import Sequence

from ..datatypes import F32, I32, INT, ImageType, ScalarType, TensorType
from . import operators
from .builder import Builder, spell
from .values import (
    NONE,
    Array,
    Pointer,
    Refusal,
    Scalar,
    Tensor,
    Tuple,
    Value,
    Variable,
    assemble,
    describe,
    leaf_types,
    leaves,
)

STORAGE = "UniformConstant"


def _channel(image: ImageType) -> tuple[ScalarType, str]:
    """Its type, and SPIR-V's spelling, in which an image's integers state their sign."""
    type = leaf_types(image.element)[0]
    return type, "si32" if type == I32 else spell(type)


def _spell_image(image: ImageType) -> str:
    """The format is left unknown, so that one kernel serves bytes, halves and floats."""
    usage = 1 if image.is_sampled else 2
    operands = f'{_channel(image)[1]}, "{image.rank}D", 0, 0, 0, {usage}, "Unknown"'
    return f'!shader.type<"OpTypeImage", [{operands}]>'


def spell_descriptor(image: ImageType) -> str:
    inner = _spell_image(image)
    return f'!shader.type<"OpTypeSampledImage", [{inner}]>' if image.is_sampled else inner


def _descriptor(b: Builder, variable: Variable) -> str:
    return b.define(f"shader.load {b.address(variable)} : !{variable.symbol}")


def _image(b: Builder, variable: Variable, image: ImageType) -> str:
    loaded = _descriptor(b, variable)
    if not image.is_sampled:
        return loaded
    operand = f"{loaded} : {spell_descriptor(image)}"
    return b.define(f'shader.instr "OpImage"({operand}) -> {_spell_image(image)}')


def _gather(b: Builder, refs: Sequence[str], type: str) -> tuple[str, str]:
    """One value of them all, and its type."""
    if len(refs) == 1:
        return refs[0], type
    whole = f"vector<{len(refs)}x{type}>"
    return b.define(f"vector.from_elements {', '.join(refs)} : {whole}"), whole


def _instruction(name: str, operands: Sequence[tuple[str, str]]) -> str:
    refs, types = (", ".join(each) for each in zip(*operands, strict=True))
    return f'shader.instr "OpImage{name}"({refs} : {types})'


def size(b: Builder, variable: Variable, image: ImageType, axis: int) -> Scalar:
    operands = [(_image(b, variable, image), _spell_image(image))]
    if image.is_sampled:
        operands.append((b.constant(0, INT).ref, "i32"))
    query = _instruction("QuerySizeLod" if image.is_sampled else "QuerySize", operands)
    sizes = b.define(f"{query} -> {'i32' if image.rank == 1 else f'vector<{image.rank}xi32>'}")
    return Scalar(INT, b.split(sizes, INT, image.rank)[-1 - axis].ref, (1, 2**31 - 1))


def _texel(b: Builder, image: ImageType, instruction: str) -> Value:
    type, spelled = _channel(image)
    channels = b.define(f"{instruction} -> vector<4x{spelled}>")
    if type == I32:
        channels = b.define(f"shader.cast {channels} : vector<4xsi32> to vector<4xi32>")
    return assemble(image.element, iter(b.split(channels, type, 4)))


def _operands(b: Builder, texel: Pointer, image: ImageType) -> list[tuple[str, str]]:
    coordinates = _gather(b, texel.path[::-1], "i32")
    return [(_image(b, texel.variable, image), _spell_image(image)), coordinates]


def load(b: Builder, texel: Pointer, image: ImageType) -> Value:
    operands = _operands(b, texel, image)
    return _texel(b, image, _instruction("Fetch" if image.is_sampled else "Read", operands))


def store(b: Builder, texel: Pointer, image: ImageType, value: Value) -> None:
    type, spelled = _channel(image)
    # An image of three channels has a fourth on the device.
    refs = [*(each.ref for each in leaves(value)), *[b.constant(1, type).ref] * 3][:4]
    channels, whole = _gather(b, refs, spell(type))
    if type == I32:
        channels = b.define(f"shader.cast {channels} : {whole} to vector<4xsi32>")
    operands = [*_operands(b, texel, image), (channels, f"vector<4x{spelled}>")]
    b.emit(_instruction("Write", operands))


def sample(b: Builder, has_derivatives: bool, texture: Array, at: Value, level: Value) -> Value:
    variable, image = texture.variable, texture.variable.image
    if image is None or not image.is_sampled or texture.indices:
        raise Refusal("only a whole texture, such as an sd.Texture2D[sd.vec4], can be sampled")
    if _channel(image)[0] != F32:
        raise Refusal(f"a {image} holds integers, so it can be indexed but not sampled")
    if isinstance(at, Tuple) and len(at.items) == image.rank > 1:
        at = operators.tensor((image.rank,), [_real(b, each) for each in at.items])
    if isinstance(at, Tensor) and at.type.component.kind != "f":
        raise Refusal(f"a texture is sampled at floats from 0 to 1, not at {describe(at)}")
    position = operators.convert(b, at, TensorType(F32, (image.rank,)) if image.rank > 1 else F32)
    operands = [
        (_descriptor(b, variable), spell_descriptor(image)),
        _gather(b, [each.ref for each in leaves(position)], "f32"),
    ]
    if level == NONE and has_derivatives:
        return _texel(b, image, _instruction("SampleImplicitLod", operands))
    operands.append(((b.constant(0, F32) if level == NONE else _real(b, level)).ref, "f32"))
    layout = ' [unit, unit, "Lod", unit]'
    return _texel(b, image, _instruction("SampleExplicitLod", operands) + layout)


def _real(b: Builder, value: Value) -> Scalar:
    return leaves(operators.convert(b, value, F32))[0]
