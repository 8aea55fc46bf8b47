"""Translates a kernel's Python source to the shader dialect, as text.

Each module builds on those before it: source, captures, values, builder, scalars, operators,
merges, memory, parts, messages, unit, functions, intrinsics, expressions, statements, entry.
"""
