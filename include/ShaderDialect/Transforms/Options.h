// The choices that users make about aborts and checks.

#ifndef SHADERDIALECT_TRANSFORMS_OPTIONS_H
#define SHADERDIALECT_TRANSFORMS_OPTIONS_H

#include "ShaderDialect/Report/Format.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace mlir::shader {

class AbortStrategy;

enum class AbortMode : uint8_t {
  /// Leaves the entry point. It needs nothing of the host.
  Exit,
  /// Records the failure in a storage buffer, then leaves.
  Report,
  /// Prints it through NonSemantic.DebugPrintf, then leaves.
  Printf,
  /// OpAbortKHR with the message. The device is lost.
  Native,
  /// The user promises that no abort happens, and checks vanish.
  Assume,
};

enum class BoundsMode : uint8_t {
  /// An index out of bounds aborts the invocation.
  Abort,
  /// It becomes the last index. An empty buffer reads as zero and drops stores.
  Clamp,
  /// It is undefined behaviour.
  Off,
};

/// What an invocation does after a failed check. The shader's own asserts and
/// aborts, and a loop limit, stop it in either case.
enum class OnFailure : uint8_t {
  Abort,
  /// A bad read or atomic gives zero, and a bad write is dropped.
  Continue,
};

/// What the host has enabled. An access that Vulkan thereby defines runs
/// unchanged, and is a warning.
struct Robustness {
  /// robustBufferAccess, which covers texel buffers too.
  bool buffers = false;
  /// robustImageAccess.
  bool images = false;
  /// cooperativeMatrixRobustBufferAccess.
  bool matrices = false;
};

/// Checks/Registry.h describes each.
enum class CheckKind : uint8_t {
#define SHADER_CHECK(Name) Name,
#include "ShaderDialect/Checks/Kinds.def"
};

/// A descriptor set and a binding in it.
using Binding = std::pair<uint32_t, uint32_t>;

/// The length of a runtime descriptor array.
struct DescriptorCount {
  Binding binding;
  uint32_t count = 0;
};

using shaderdialect::report::ReportAddress;

struct AbortOptions {
  AbortMode mode = AbortMode::Exit;
  /// Makes an embedder's own strategy for each module, in place of `mode`.
  std::function<std::unique_ptr<AbortStrategy>()> strategy;
  /// By default, the one that chooseReportBinding picks.
  std::optional<Binding> reportBinding;
  /// Whether an aborted fragment is painted magenta instead of discarded.
  bool markFragments = false;
  /// The bytes of workgroup memory that the device has. Where the flags that
  /// stop a workgroup would not fit, a failed invocation passes its barriers
  /// without effect instead.
  std::optional<uint32_t> workgroupMemoryLimit;
  /// With this, reports and the host's tables take no binding.
  std::optional<ReportAddress> reportAddress;
  /// Where the host's tables are bound; by default, the next that is free.
  std::optional<Binding> tableBinding;
  /// What reports call the shader, in place of the hash of the input.
  std::optional<uint64_t> shaderHash;
  /// Whether the host looks up the pointers in the push constants, and puts
  /// their rooms ahead of the root, as Report/RootAddress.h describes.
  bool pushedRooms = false;
};

/// The first binding of the highest set in `used` that is not in `used`.
Binding chooseReportBinding(llvm::ArrayRef<Binding> used);

/// Reads "SET:BINDING" and "SET:BINDING=N".
std::optional<Binding> parseBinding(llvm::StringRef text);
std::optional<DescriptorCount> parseDescriptorCount(llvm::StringRef text);

/// Reads "push:OFFSET", for a multiple of 4, and "spec:ID".
std::optional<ReportAddress> parseReportAddress(llvm::StringRef text);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_OPTIONS_H
