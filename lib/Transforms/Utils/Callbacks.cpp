#include "ShaderDialect/Transforms/Callbacks.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::shader;

DenseSet<Operation *> mlir::shader::findCallbacks(ModuleOp module,
                                                  SymbolTable &symbols) {
  SetVector<Operation *> found;
  auto add = [&](FlatSymbolRefAttr name) {
    if (auto function = symbols.lookup<func::FuncOp>(name.getAttr()))
      found.insert(function);
  };
  module.walk([&](InstrOp instr) {
    if (ArrayAttr list = instr.getLayoutAttr())
      for (Attribute entry : list)
        if (auto name = dyn_cast<FlatSymbolRefAttr>(entry))
          add(name);
  });
  for (size_t next = 0; next < found.size(); ++next)
    found[next]->walk([&](func::CallOp call) { add(call.getCalleeAttr()); });
  return {found.begin(), found.end()};
}
