// Numbers the aborts, checks, prints and calls of a module.

#ifndef SHADERDIALECT_LIB_ABORTS_SITES_H
#define SHADERDIALECT_LIB_ABORTS_SITES_H

#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

namespace report = shaderdialect::report;

struct Sites {
  /// Takes functions whose only aborts are shader.abort ops.
  Sites(const CallGraph &graph, const DenseSet<Operation *> &mayAbort);

  report::SiteTable table;
  /// The index in `table` of the site of each shader.abort, expect and print.
  /// The shader.expect ops of one function have consecutive sites.
  DenseMap<Operation *, uint32_t> indexOf;
  /// The index of each function that the table has.
  DenseMap<Operation *, uint32_t> numberOf;
  /// For a call that may abort, a word of the path and the bits that it sets.
  DenseMap<Operation *, std::pair<uint32_t, uint32_t>> pathBitsOf;
  /// The most words that the values of an abort take.
  size_t abortWords = 0;
};

/// A line for each instruction of the binary that `module` came from; none if
/// it came from none.
std::vector<std::string> disassembleOriginal(ModuleOp module);

/// If `module` was imported, adds to `table` what reports quote from the
/// original binary.
void describeOriginal(ModuleOp module, report::SiteTable &table);

size_t countWords(const report::Site &site);

/// `values` as the words of a record.
Emitter::Values packWords(Emitter &emit, ValueRange values);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_SITES_H
