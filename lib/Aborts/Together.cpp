#include "Together.h"
#include "ShaderDialect/Checks/KeepTogether.h"
#include "Skeleton.h"

using namespace mlir;
using namespace mlir::shader;

bool mlir::shader::failsTogether(const CallGraph &graph,
                                 const SymbolTable &symbols) {
  Uniformity uniformity(graph, symbols,
                        /*trustsSharedMemory=*/false);
  auto mayBeAlone = [](Operation *op) {
    return isa<AbortOp>(op) && !isSilentStop(op) &&
           !isSilentStop(op->getParentOp()->getNextNode());
  };
  DenseSet<Operation *> callees = graph.findUsers(mayBeAlone);
  return llvm::all_of(graph.getCalleesFirst(), [&](Operation *function) {
    return !function
                ->walk([&](Operation *op) {
                  auto call = dyn_cast<func::CallOp>(op);
                  bool fails = call ? callees.contains(graph.getCallee(call))
                                    : mayBeAlone(op);
                  return WalkResult(
                      failure(fails && uniformity.findDivergentControl(op)));
                })
                .wasInterrupted();
  });
}

static SmallVector<Operation *>
findVotes(const shader::CallGraph &graph, const SymbolTable &symbols,
          const DenseMap<Operation *, Room> &rooms) {
  if (findFunctionsThatGoOn(graph).empty() && failsTogether(graph, symbols))
    return {};
  DenseSet<Operation *> mayAbort = graph.findUsers(llvm::IsaPred<AbortOp>);
  DenseSet<Operation *> collective = graph.findUsers(isCollective);
  // The skeleton looks for an abort after each call that may fail.
  DenseSet<Operation *> standIns;
  for (Operation *function : collective) {
    for (func::CallOp call : graph.getCallsIn(function)) {
      func::FuncOp callee = graph.getCallee(call);
      if (!mayAbort.contains(callee) || collective.contains(callee))
        continue;
      Emitter emit(call->getNextNode());
      standIns.insert(AbortOp::create(emit, "", ValueRange()));
    }
  }
  Shortages shortages(graph, rooms);
  SmallVector<Operation *> votes =
      Skeleton(graph, symbols, collective, shortages).findVotes();
  for (Operation *&vote : votes)
    if (standIns.contains(vote))
      vote = vote->getPrevNode();
  for (Operation *abort : standIns)
    abort->erase();
  return votes;
}

void mlir::shader::keepVotersTogether(
    Globals &globals, const DenseMap<Operation *, Room> &rooms) {
  keepWorkgroupsTogether(globals, [&](const CallGraph &graph) {
    return findVotes(graph, globals.getSymbols(), rooms);
  });
}
