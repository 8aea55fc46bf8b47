#include "ShaderDialect/Analysis/WorkgroupSize.h"

using namespace mlir;
using namespace mlir::shader;

/// A constant with the WorkgroupSize builtin overrides every entry point's own.
/// A linked module may have several, and then the driver chooses.
static std::optional<WorkgroupSize> findOverride(Block &module) {
  std::optional<WorkgroupSize> stated;
  for (auto definition : module.getOps<DefineOp>()) {
    if (!definition.getDecorations() ||
        !definition.getDecorationsAttr().contains("BuiltIn"))
      continue;
    WorkgroupSize size;
    for (Attribute part : definition.getLayout())
      if (auto number = dyn_cast<IntegerAttr>(part);
          number && !number.getValue().isZero())
        size.push_back(number.getValue().getZExtValue());
    if (size.size() != 3 || (stated && *stated != size))
      return WorkgroupSize();
    stated = size;
  }
  return stated;
}

static WorkgroupSize getOwnSize(EntryOp entry) {
  return llvm::to_vector_of<uint32_t, 3>(
      entry.getWorkgroupSize().value_or(ArrayRef<int32_t>()));
}

WorkgroupSize mlir::shader::getWorkgroupSize(EntryOp entry) {
  return findOverride(*entry->getBlock()).value_or(getOwnSize(entry));
}

DenseMap<Operation *, WorkgroupSize>
mlir::shader::findWorkgroupSizes(const CallGraph &graph) {
  DenseMap<Operation *, WorkgroupSize> sizes;
  if (graph.getCalleesFirst().empty())
    return sizes;
  std::optional<WorkgroupSize> common =
      findOverride(*graph.getCalleesFirst().front()->getBlock());
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst())) {
    if (auto entry = dyn_cast<EntryOp>(*function))
      sizes[function] = common.value_or(getOwnSize(entry));
    WorkgroupSize own = sizes[function];
    for (func::CallOp call : graph.getCallsIn(function))
      if (auto [known, isNew] = sizes.try_emplace(graph.getCallee(call), own);
          known->second != own)
        known->second.clear();
  }
  return sizes;
}
