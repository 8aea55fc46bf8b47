#include "ShaderDialect/Transforms/CorePasses.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/Support/Path.h"

namespace mlir::shader {
#define GEN_PASS_DEF_MAPPATHS
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

namespace {
struct MapPaths : shader::impl::MapPathsBase<MapPaths> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (from.size() != to.size()) {
      emitError(module.getLoc(), "each prefix in 'from' needs one in 'to'");
      return signalPassFailure();
    }
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](FileLineColRange loc) -> Attribute {
      SmallString<128> path(loc.getFilename().getValue());
      // As in C compilers, the last pair that matches wins.
      for (size_t pair : llvm::reverse(llvm::seq(from.size())))
        if (llvm::sys::path::replace_path_prefix(path, from[pair], to[pair]))
          return FileLineColLoc::get(loc.getContext(), path, loc.getStartLine(),
                                     loc.getStartColumn());
      return loc;
    });
    replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false,
                                          /*replaceLocs=*/true);
  }
};
} // namespace
