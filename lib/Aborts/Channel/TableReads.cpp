// Lowers the ops that read the host's tables.

#include "../HardenLoads.h"
#include "AddressLookup.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Report/Tables.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;
using OpenTable = HostChannel::OpenTable;

/// `count` words from `index` on; zeros if they do not all exist.
static Values loadWords(Emitter &emit, const OpenTable &table, Value index,
                        uint32_t count) {
  Value more = emit.i32(count - 1);
  Value isInside =
      emit.below(index, emit.sub(emit.max(table.length, more), more));
  Values words;
  for (uint32_t offset = 0; offset < count; ++offset) {
    Value word = table.load(emit.add(index, emit.i32(offset)));
    words.push_back(emit.select(isInside, word, emit.i32(0)));
  }
  return words;
}

static Value lowerRead(Emitter &emit, HostChannel &channel, uint32_t number,
                       Value index, Type type) {
  Values words = channel.withTable(emit, number, [&](const OpenTable &table) {
    return loadWords(emit, table, index, getPartCount(type).value_or(1));
  });
  return words.size() == 1 ? words.front()
                           : ConstructOp::create(emit, type, words);
}

/// Checks ask for the same few words at each access. So an entry point starts
/// by reading the words at fixed places, a table at a time, into variables.
static void readFixedWordsOnce(Globals &globals, HostChannel &channel,
                               std::set<uint32_t> &used) {
  using Word = std::pair<uint32_t, uint32_t>;
  shader::CallGraph graph(globals.getModule());
  std::map<Word, GlobalOp> copies;
  DenseMap<Operation *, SmallVector<Word>> wordsIn;
  // The tables that are also read at computed places.
  std::set<uint32_t> indexed;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    if (graph.getCallbacks().contains(function))
      continue;
    function.walk([&](HostWordOp read) {
      APInt index;
      if (!matchPattern(read.getIndex(), m_ConstantInt(&index))) {
        indexed.insert(read.getTable());
        return;
      }
      Word word(read.getTable(), index.getZExtValue());
      wordsIn[function].push_back(word);
      GlobalOp &copy = copies[word];
      Emitter emit(read);
      if (!copy)
        copy = globals.create(emit.getUnknownLoc(), "shader_table_word",
                              emit.getI32Type(), spv::StorageClass::Private);
      read.replaceAllUsesWith(emit.load(copy));
      read.erase();
    });
  }
  if (copies.empty())
    return;
  auto entries = globals.getModule().getOps<EntryOp>();
  if (!llvm::hasSingleElement(entries) || !graph.getCallbacks().empty())
    indexed.clear();
  for (EntryOp entry : entries) {
    std::map<uint32_t, std::set<uint32_t>> tables;
    for (FunctionOpInterface function : graph.findReachable(entry))
      for (auto [number, index] : wordsIn.lookup(function))
        tables[number].insert(index);
    Emitter emit(entry.getLoc(), &entry.front().front());
    for (const auto &wanted : tables) {
      used.insert(wanted.first);
      auto read = [&](const OpenTable &table) {
        return llvm::map_to_vector(wanted.second, [&](uint32_t index) {
          return loadWords(emit, table, emit.i32(index), 1).front();
        });
      };
      Values words = indexed.count(wanted.first) != 0
                         ? channel.keepTable(emit, wanted.first, read)
                         : channel.withTable(emit, wanted.first, read);
      for (auto [index, word] : llvm::zip_equal(wanted.second, words))
        emit.store(word, copies[{wanted.first, index}]);
    }
  }
}

static void lowerReads(Globals &globals, HostChannel &channel,
                       std::set<uint32_t> &used) {
  SmallVector<Operation *> ops;
  auto collect = [&] {
    ops.clear();
    globals.getModule().walk([&](Operation *op) {
      if (isa<HostLengthOp, HostWordOp, HostWordsOp, RoomAtOp, JudgeAccessOp>(
              op))
        ops.push_back(op);
    });
  };
  collect();
  if (ops.empty())
    return;
  readFixedWordsOnce(globals, channel, used);
  AddressLookup lookup(globals, channel);
  if (lookup.findPushedRoomsOnce())
    used.insert(kAddressTable);
  collect();

  auto use = [&](auto op) { return *used.insert(op.getTable()).first; };
  for (Operation *op : ops) {
    Emitter emit(op);
    Value result = TypeSwitch<Operation *, Value>(op)
                       .Case([&](HostLengthOp length) {
                         return channel.loadTableLength(emit, use(length));
                       })
                       .Case<HostWordOp, HostWordsOp>([&](auto read) {
                         return lowerRead(emit, channel, use(read),
                                          read.getIndex(), read.getType());
                       })
                       .Case<RoomAtOp, JudgeAccessOp>([&](auto search) {
                         used.insert(kAddressTable);
                         return lookup.lower(emit, search);
                       });
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
  if (used.count(kAddressTable) != 0)
    hardenAddressGuards(globals.getModule());
}

LogicalResult mlir::shader::lowerHostTables(Globals &globals,
                                            HostChannel &channel) {
  std::set<uint32_t> used;
  if (failed(lowerTableAtomics(globals, channel, used)))
    return failure();
  lowerReads(globals, channel, used);
  if (!used.empty())
    globals.addString(llvm::formatv("{0} {1} {2:$[ ]}", kTablesMark,
                                    kTablesVersion,
                                    llvm::make_range(used.begin(), used.end()))
                          .str());
  return success();
}
