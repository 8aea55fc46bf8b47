# Each tool that is given source in another language says what to run on it.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import re
import shlex
from pathlib import Path

from support.hosts import refused, tool

GLSL = "/* Licence */\n#version 460\nlayout(local_size_x = 1) in;\nvoid main() {}\n"
HLSL = "RWStructuredBuffer<uint> words;\n[numthreads(1, 1, 1)] void main() {}\n"
SLANG = 'module sum;\n[shader("compute")] [numthreads(1, 1, 1)] void main() {}\n'
WGSL = "@compute @workgroup_size(1)\nfn main() {}\n"
METAL = "#include <metal_stdlib>\nkernel void sum(device int *words [[buffer(0)]]) {}\n"
ASSEMBLY = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
"""
SOURCES = [
    (".comp", GLSL, "GLSL source; compile it first: glslang -V"),
    (".hlsl", HLSL, "HLSL source; compile it first: dxc -spirv -Zi -T cs_6_0"),
    (".slang", SLANG, "Slang source; compile it first: slangc"),
    (".wgsl", WGSL, "WGSL source; compile it first: naga"),
    (".metal", METAL, "Metal source, which Vulkan does not run; port it to Slang"),
    (".spvasm", ASSEMBLY, "SPIR-V assembly; assemble it first: spirv-as"),
]
Path("dump").write_bytes(bytes(64))

for suffix, source, advice in SOURCES:
    name = "a" + suffix
    Path(name).write_text(source)
    refused("shader-compile", name, "-o", "a.spv", saying=advice)
    refused("shader-run", name, saying=advice)
    refused("shader-run", "--no-compile", name, saying=advice)
    refused("shader-opt", name, saying=advice)
    refused("shader-report", name, "dump", saying=advice)
    # The text alone is enough, after a byte order mark and a comment too.
    Path("a.txt").write_text("\ufeff// func.func\n" + source, newline="\r\n")
    refused("shader-compile", "a.txt", "-o", "a.spv", saying=advice)

# The command runs as it is shown, whatever the file is called.
for name, source in (("it's $é.glsl", GLSL), ("b;.spvasm", ASSEMBLY)):
    Path(name).write_text(source)
    message = tool("shader-compile", name, "-o", "a.spv", status=1)
    tool("sh", "-c", re.search("first: (.*)", message)[1])
    tool("shader-compile", name + ".spv", "-o", "a.spv")
    assert shlex.split(re.search("first: (.*)", message)[1])[-1] == name + ".spv"
refused("shader-opt", "a.spv", saying="shader-compile --emit=shader makes MLIR")

# MLIR is MLIR, whatever its name or its text mentions.
ENTRY = """shader.entry compute @compute() workgroup_size(1, 1, 1) {
  shader.print "#version 460 numthreads OpCapability Shader"
  shader.return
}
"""
for text in (ENTRY, "#version = 1\n" + ENTRY, "!t = i32\n" + ENTRY, f"module {{ {ENTRY} }}"):
    Path("mlir.hlsl").write_text(text)
    tool("shader-compile", "mlir.hlsl", "-o", "a.spv")
Path("slip.mlir").write_text("entry compute @compute() {}\nfunc.func @gl_main()")
refused("shader-compile", "slip.mlir", "-o", "a.spv", saying="custom op 'entry' is unknown")
