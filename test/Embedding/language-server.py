# RUN: %python %s
"""An editor gets the diagnostics of the verifier and of the pipeline, and hovers."""

import json
import subprocess

ENTRY = "shader.entry compute @main() workgroup_size(1, 1, 1) {\n%s\n  shader.return\n}\n"
RECURSIVE = "func.func @f() {\n  func.call @f() : () -> ()\n  return\n}\n"
FILES = {
    "good": ENTRY % '  shader.abort "stop"',
    "message": ENTRY % '  shader.abort "{}"',
    "symbol": ENTRY % "  func.call @f() : () -> ()",
    "recursion": ENTRY % "  func.call @f() : () -> ()" + RECURSIVE,
    "no-return": ENTRY.replace("shader.return", "ub.unreachable") % "  func.call @f() : () -> ()"
    + RECURSIVE,
    "kernel": "gpu.module @m {\n  gpu.func @k() kernel {\n    gpu.return\n  }\n}\n",
}

messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
for name, text in FILES.items():
    document = {"uri": f"file:///{name}", "languageId": "mlir", "version": 1, "text": text}
    messages.append({"method": "textDocument/didOpen", "params": {"textDocument": document}})
hover = {"textDocument": {"uri": "file:///recursion"}, "position": {"line": 0, "character": 3}}
messages += [
    {"id": 1, "method": "textDocument/hover", "params": hover},
    {"id": 2, "method": "shutdown"},
    {"method": "exit"},
]
bodies = [json.dumps({"jsonrpc": "2.0"} | message) for message in messages]
stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
output = subprocess.run(
    ["shader-lsp-server"], input=stream.encode(), stdout=subprocess.PIPE, check=True
).stdout
replies = [json.loads(part.split(b"\r\n\r\n")[1]) for part in output.split(b"Content-Length")[1:]]

found = {
    reply["params"]["uri"].removeprefix("file:///"): [
        (each["range"]["start"]["line"], each["message"]) for each in reply["params"]["diagnostics"]
    ]
    for reply in replies
    if reply.get("method") == "textDocument/publishDiagnostics"
}
assert found == {
    "good": [],
    "message": [(1, "'shader.abort' op has 1 placeholders in its message, but 0 values")],
    "symbol": [(1, "'func.call' op 'f' does not reference a valid function")],
    "recursion": [(5, "recursion is not possible in a shader: f -> f")],
    "no-return": [(5, "recursion is not possible in a shader: f -> f")],
    "kernel": [(1, "kernel 'k' has no one block size, which Vulkan needs")],
}, found
[hovered] = [reply["result"] for reply in replies if reply.get("id") == 1]
assert "shader.entry" in hovered["contents"]["value"], hovered
