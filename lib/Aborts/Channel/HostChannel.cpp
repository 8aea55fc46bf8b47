#include "HostChannel.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/Report/Tables.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::shader;

HostChannel::~HostChannel() = default;

std::unique_ptr<HostChannel>
mlir::shader::createHostChannel(Globals &globals, const AbortOptions &options) {
  if (options.reportAddress)
    return createAddressChannel(globals, *options.reportAddress);
  return createDescriptorChannel(globals, options.reportBinding,
                                 options.tableBinding);
}

namespace {
/// Where a table for atomics is, in private variables. No driver would keep the
/// root's words in registers across an atomic.
struct OpenTable {
  GlobalOp place, length;
};
} // namespace

/// Sets the variables at the start of each entry point that needs them.
static OpenTable openTable(Globals &globals, HostChannel &channel,
                           uint32_t table) {
  ModuleOp module = globals.getModule();
  DenseSet<Operation *> users =
      shader::CallGraph(module).findUsers([&](Operation *op) {
        auto atomic = dyn_cast<HostAtomicOp>(op);
        return atomic && atomic.getTable() == table;
      });
  OpenTable open;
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
                         const OpenTable &table) {
  // No entry point reaches it.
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

LogicalResult mlir::shader::lowerHostTables(Globals &globals,
                                            HostChannel &channel) {
  std::set<uint32_t> used;
  auto use = [&](auto op) { return *used.insert(op.getTable()).first; };
  if (globals.getModule()
          .walk([&](HostAtomicOp atomic) {
            use(atomic);
            return WalkResult(verifyAtomic(atomic));
          })
          .wasInterrupted())
    return failure();
  DenseMap<uint32_t, OpenTable> open;
  for (uint32_t table : used)
    open[table] = openTable(globals, channel, table);
  globals.getModule().walk([&](Operation *op) {
    Emitter emit(op);
    Value result = TypeSwitch<Operation *, Value>(op)
                       .Case([&](HostLengthOp length) {
                         return channel.loadTableLength(emit, use(length));
                       })
                       .Case<HostWordOp, HostWordsOp>([&](auto read) {
                         return channel.loadTableWords(
                             emit, use(read), read.getIndex(), read.getType());
                       })
                       .Case([&](HostAtomicOp atomic) {
                         return lowerAtomic(emit, channel, atomic,
                                            open.at(atomic.getTable()));
                       })
                       .Default(Value());
    if (!result)
      return;
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
  if (!used.empty())
    globals.addString(llvm::formatv("{0} {1} {2:$[ ]}",
                                    shaderdialect::report::kTablesMark,
                                    shaderdialect::report::kTablesVersion,
                                    llvm::make_range(used.begin(), used.end()))
                          .str());
  return success();
}

Value mlir::shader::gatherWords(Emitter &emit, Type type,
                                function_ref<Value(Value)> load) {
  Emitter::Values words;
  for (uint32_t offset = 0; offset < getPartCount(type).value_or(1); ++offset)
    words.push_back(load(emit.i32(offset)));
  return words.size() == 1 ? words.front()
                           : ConstructOp::create(emit, type, words);
}

StructType mlir::shader::getWordsType(MLIRContext *context,
                                      StringRef decoration) {
  Builder builder(context);
  return StructType::get(
      context, builder.getStringAttr(""),
      Type(ArrayType::get(builder.getI32Type(), std::nullopt, 4)),
      builder.getStringAttr(""),
      builder.getDictionaryAttr(
          NamedAttribute("Offset", builder.getI64IntegerAttr(0))),
      builder.getDictionaryAttr(
          NamedAttribute(decoration, builder.getUnitAttr())));
}
