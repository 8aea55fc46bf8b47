# Each way in which rust-gpu starts the print of an abort is an abort. Other text is a print.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from support.hosts import glsl, tool

for start, aborts in [
    ("[Rust aborten at src/lib.rs:3:5]", True),
    ("[Rust aborten]", True),
    ("[Rust panicked]", True),
    ("[Rust panicked at src/lib.rs:3:5]", True),
    ("[Rust rocks]", False),
    ("[Rust panickedly]", False),
]:
    binary = glsl(
        "in.comp",
        "#extension GL_EXT_debug_printf : require\n"
        "layout(binding = 0) buffer D { uint word; };\n"
        f'void main() {{ debugPrintfEXT("\\n{start}\\n why\\n"); word = 1; }}',
    )
    output = tool("shader-run", binary, "--buffer", "D=0", "--print", "D", status=2 * aborts)
    assert start in output and f"D = {int(not aborts)}" in output, output
