// The calls between the functions of a module.

#ifndef SHADERDIALECT_ANALYSIS_CALLGRAPH_H
#define SHADERDIALECT_ANALYSIS_CALLGRAPH_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::shader {

/// A snapshot: it does not follow changes to the module. Nothing here recurses,
/// since a chain of calls may be very long.
class CallGraph {
public:
  explicit CallGraph(ModuleOp module);

  /// The entry points and what they reach, each after all that it calls.
  ArrayRef<FunctionOpInterface> getCalleesFirst() const { return order; }

  ArrayRef<func::CallOp> getCallsIn(Operation *function) const;
  ArrayRef<func::CallOp> getCallsTo(Operation *function) const;
  func::FuncOp getCallee(func::CallOp call) const {
    return functions.lookup(call.getCalleeAttr().getAttr());
  }

  /// The functions that an instruction names as an operand, as those of
  /// cooperative matrices do, and all that they call. The other members know
  /// one of these only if an entry point also reaches it by calls.
  const DenseSet<Operation *> &getCallbacks() const { return callbacks; }

  /// The calls of one cycle, in order; empty if there is no recursion.
  ArrayRef<func::CallOp> getCycle() const { return cycle; }

  /// The functions that hold an op for which `matches`, or call one that does.
  DenseSet<Operation *>
  findUsers(function_ref<bool(Operation *)> matches) const;

  /// `entry` and the functions that it reaches, in the order of discovery.
  SmallVector<FunctionOpInterface> findReachable(EntryOp entry) const;

private:
  DenseMap<StringAttr, func::FuncOp> functions;
  DenseMap<Operation *, SmallVector<func::CallOp>> callsIn, callsTo;
  SmallVector<FunctionOpInterface> order;
  SmallVector<func::CallOp> cycle;
  DenseSet<Operation *> callbacks;
};

/// The name that a backtrace shows for a function.
StringRef getFunctionName(FunctionOpInterface function);

/// The entry points that take derivatives or have an interlock, and all that
/// they reach. There a failed invocation goes on, since others need its values
/// or wait for it.
DenseSet<Operation *> findFunctionsThatGoOn(const CallGraph &graph);

/// Erases the functions that no entry point reaches.
void eraseUnreachableFunctions(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_CALLGRAPH_H
