"""Translates a kernel's Python source to the shader dialect, as text.

Each module builds on those before it: source, captures, values, builder, scalars, operators,
bits, merges, texels, memory, parts, messages, unit, functions, intrinsics, atomics, lanes, methods,
seeds, expressions, statements, entry.
"""
