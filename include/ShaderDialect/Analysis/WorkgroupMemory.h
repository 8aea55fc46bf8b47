// How much workgroup memory the entry points use.

#ifndef SHADERDIALECT_ANALYSIS_WORKGROUPMEMORY_H
#define SHADERDIALECT_ANALYSIS_WORKGROUPMEMORY_H

#include "ShaderDialect/Analysis/CallGraph.h"

namespace mlir::shader {

struct WorkgroupMemory {
  /// In the order of the module.
  SmallVector<GlobalOp> variables;
  /// By Vulkan's "Offset and Stride Assignment".
  uint64_t bytes = 0;
  /// False if the host can change the size, or a type is not known here.
  bool isFixed = true;
  /// Whether the variables are blocks, which lie over each other.
  bool isExplicit = false;
};

/// By entry point. One that uses none may be absent.
DenseMap<Operation *, WorkgroupMemory>
findWorkgroupMemory(const CallGraph &graph, const SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_WORKGROUPMEMORY_H
