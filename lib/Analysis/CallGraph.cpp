#include "ShaderDialect/Analysis/CallGraph.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::shader;

shader::CallGraph::CallGraph(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    functions[function.getSymNameAttr()] = function;

  SetVector<Operation *> named;
  auto noteNamed = [&](Operation *op) {
    auto instr = dyn_cast<InstrOp>(op);
    if (!instr || !instr.getLayoutAttr())
      return;
    for (Attribute entry : instr.getLayoutAttr())
      if (auto name = dyn_cast<FlatSymbolRefAttr>(entry);
          name && functions.contains(name.getAttr()))
        named.insert(functions.at(name.getAttr()));
  };

  // A depth-first search; a function maps to true while it is on the stack.
  DenseMap<Operation *, bool> active;
  SmallVector<std::pair<FunctionOpInterface, size_t>> stack;
  auto enter = [&](FunctionOpInterface function) {
    active[function] = true;
    stack.emplace_back(function, 0);
    function.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op)) {
        callsIn[function].push_back(call);
        callsTo[getCallee(call)].push_back(call);
      }
      noteNamed(op);
    });
  };
  for (auto entry : module.getOps<EntryOp>()) {
    enter(entry);
    while (!stack.empty()) {
      auto &[function, next] = stack.back();
      ArrayRef<func::CallOp> calls = getCallsIn(function);
      if (next == calls.size()) {
        active[function] = false;
        order.push_back(stack.pop_back_val().first);
        continue;
      }
      func::FuncOp callee = getCallee(calls[next++]);
      if (!active.contains(callee)) {
        enter(callee);
      } else if (active[callee] && cycle.empty()) {
        for (auto [caller, position] : stack)
          if (caller == callee || !cycle.empty())
            cycle.push_back(getCallsIn(caller)[position - 1]);
      }
    }
  }
  for (size_t next = 0; next < named.size(); ++next)
    named[next]->walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        named.insert(getCallee(call));
      noteNamed(op);
    });
  callbacks.insert_range(named);
}

ArrayRef<func::CallOp>
shader::CallGraph::getCallsIn(Operation *function) const {
  auto found = callsIn.find(function);
  return found == callsIn.end() ? ArrayRef<func::CallOp>() : found->second;
}

ArrayRef<func::CallOp>
shader::CallGraph::getCallsTo(Operation *function) const {
  auto found = callsTo.find(function);
  return found == callsTo.end() ? ArrayRef<func::CallOp>() : found->second;
}

DenseSet<Operation *>
shader::CallGraph::findUsers(function_ref<bool(Operation *)> matches) const {
  DenseSet<Operation *> users;
  for (FunctionOpInterface function : order) {
    WalkResult result = function.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      bool found = matches(op) || (call && users.contains(getCallee(call)));
      return found ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (result.wasInterrupted())
      users.insert(function);
  }
  return users;
}

SmallVector<FunctionOpInterface>
shader::CallGraph::findReachable(EntryOp entry) const {
  SetVector<FunctionOpInterface, SmallVector<FunctionOpInterface>> reached;
  reached.insert(entry);
  for (size_t next = 0; next < reached.size(); ++next)
    for (func::CallOp call : getCallsIn(reached[next]))
      reached.insert(getCallee(call));
  return reached.takeVector();
}

StringRef mlir::shader::getFunctionName(FunctionOpInterface function) {
  if (StringRef name = getNameOf(function.getLoc()); !name.empty())
    return name;
  if (auto entry = dyn_cast<EntryOp>(*function); entry && entry.getExportName())
    return entry.getExportNameAttr().getValue();
  return function.getName();
}

DenseSet<Operation *>
mlir::shader::findFunctionsThatGoOn(const CallGraph &graph) {
  DenseSet<Operation *> derive = graph.findUsers(takesDerivative);
  DenseSet<Operation *> needNeighbours = graph.findUsers([](Operation *op) {
    Convergence scope = getSemantics(op).convergence;
    return scope == Convergence::Quad || scope == Convergence::Interlock;
  });
  DenseSet<Operation *> functions;
  for (FunctionOpInterface function : graph.getCalleesFirst())
    if (auto entry = dyn_cast<EntryOp>(*function);
        entry && (entry.getStage() == Stage::Fragment ? needNeighbours : derive)
                     .contains(entry))
      functions.insert_range(graph.findReachable(entry));
  return functions;
}

void mlir::shader::eraseUnreachableFunctions(ModuleOp module) {
  CallGraph graph(module);
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (graph.getCallsTo(function).empty() &&
        !graph.getCallbacks().contains(function))
      function.erase();
}
