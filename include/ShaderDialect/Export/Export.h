// From the `spirv` stage to a binary.

#ifndef SHADERDIALECT_EXPORT_EXPORT_H
#define SHADERDIALECT_EXPORT_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlir::shader {

struct ExportOptions {
  /// Whether locations become OpLine, with an OpSource for each file.
  bool debugInfo = false;
};

/// Serializes the one `spirv.module` in `module`. Capabilities, extensions and
/// the interfaces of entry points are deduced.
FailureOr<std::vector<uint32_t>>
exportBinary(ModuleOp module, const ExportOptions &options = {});

/// The loosest rules that a binary's blocks need. Each but the first is a
/// device feature.
enum class BlockLayout : uint8_t { Default, UniformBufferStandard, Scalar };

/// Runs spirv-val on the binary of `module`, for its Vulkan version. A fault
/// becomes a diagnostic, at its source line if it lies in a function.
FailureOr<BlockLayout> validate(ArrayRef<uint32_t> words, ModuleOp module);

/// The text that spirv-dis prints; it fails at `loc` on a malformed binary.
FailureOr<std::string> disassemble(ArrayRef<uint32_t> words, Location loc);

} // namespace mlir::shader

#endif // SHADERDIALECT_EXPORT_EXPORT_H
