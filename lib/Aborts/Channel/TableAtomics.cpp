// Lowers the atomics on a table that shaders write.

#include "HostChannel.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Grammar/Grammar.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
/// Where a table for atomics is, in private variables. No driver would keep the
/// root's words in registers across an atomic.
struct TableVariables {
  GlobalOp place, length;
};
} // namespace

/// Sets the variables at the start of each entry point that needs them.
static TableVariables openTable(Globals &globals, HostChannel &channel,
                                uint32_t table) {
  ModuleOp module = globals.getModule();
  DenseSet<Operation *> users =
      shader::CallGraph(module).findUsers([&](Operation *op) {
        auto atomic = dyn_cast<HostAtomicOp>(op);
        return atomic && atomic.getTable() == table;
      });
  TableVariables open;
  for (EntryOp entry : llvm::to_vector(module.getOps<EntryOp>())) {
    if (!users.contains(entry))
      continue;
    Emitter emit(entry.getLoc(), &entry.front().front());
    auto keep = [&](Value value, GlobalOp &global, StringRef name) {
      if (!global)
        global = globals.create(emit.getUnknownLoc(), name, value.getType(),
                                spv::StorageClass::Private);
      emit.store(value, global);
    };
    auto [place, length] = channel.openTable(emit, table);
    keep(place, open.place, "shader_table");
    keep(length, open.length, "shader_table_length");
  }
  return open;
}

static Value lowerAtomic(Emitter &emit, HostChannel &channel, HostAtomicOp op,
                         const TableVariables &table) {
  // No entry point reaches `op`.
  if (!table.place)
    return emit.i32(0);
  Value isInside = emit.below(op.getIndex(), emit.load(table.length));
  return emit.ifElse(
      isInside,
      [&] {
        Value word =
            channel.getTableWord(emit, emit.load(table.place), op.getIndex());
        return Emitter::Values{
            emit.atomic(op.getOpcode(), word, op.getValues())};
      },
      [&] { return Emitter::Values{emit.i32(0)}; })[0];
}

/// The op's name and values are the user's, if the module was written by hand.
static LogicalResult verifyAtomic(HostAtomicOp op) {
  Opcode opcode = grammar::findOpcode(op.getOpcode());
  if (opcode == Opcode::AtomicLoad ? op.getValues().empty()
      : opcode == Opcode::AtomicCompareExchange
          ? op.getValues().size() == 2
          : isOneOf(opcode, Opcode::AtomicExchange, Opcode::AtomicIAdd,
                    Opcode::AtomicISub, Opcode::AtomicUMin, Opcode::AtomicUMax,
                    Opcode::AtomicAnd, Opcode::AtomicOr, Opcode::AtomicXor) &&
                op.getValues().size() == 1)
    return success();
  return op.emitOpError() << "has no atomic '" << op.getOpcode()
                          << "' that takes " << op.getValues().size()
                          << " values and gives a word";
}

LogicalResult mlir::shader::lowerTableAtomics(Globals &globals,
                                              HostChannel &channel,
                                              std::set<uint32_t> &used) {
  SmallVector<HostAtomicOp> atomics;
  globals.getModule().walk(
      [&](HostAtomicOp atomic) { atomics.push_back(atomic); });
  DenseMap<uint32_t, TableVariables> open;
  for (HostAtomicOp atomic : atomics) {
    if (failed(verifyAtomic(atomic)))
      return failure();
    if (!open.contains(atomic.getTable()))
      open[atomic.getTable()] = openTable(globals, channel, atomic.getTable());
    used.insert(atomic.getTable());
  }
  for (HostAtomicOp atomic : atomics) {
    Emitter emit(atomic);
    atomic.replaceAllUsesWith(
        lowerAtomic(emit, channel, atomic, open.at(atomic.getTable())));
    atomic.erase();
  }
  return success();
}
