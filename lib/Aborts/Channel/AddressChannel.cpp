// The root's device address leads to the report buffer and to the tables. An
// address is a pair of words, so the shader needs no 64-bit integers.
//
// Entry points may each have their own block of push constants, and share the
// functions that use the root. So each starts by copying the address to a
// private variable.
//
// lavapipe runs a short branch without control flow even if no lane takes it,
// and does not mask a load whose address all lanes share. So each branch that
// keeps a null address from being read holds another branch, and a load in an
// innermost branch has a valid address whether or not the branch is taken.

#include "HostChannel.h"
#include "PushConstants.h"
#include "ShaderDialect/Report/RootAddress.h"
#include "ShaderDialect/Transforms/Addresses.h"

#include <map>

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

constexpr std::array<StringRef, 2> kHalves{"shader_root_low",
                                           "shader_root_high"};

static Value isNonNull(Emitter &emit, Value address) {
  Values halves = emit.split(address);
  return emit.unequal(emit.bitOr(halves[0], halves[1]), emit.i32(0));
}

static Value getWord(Emitter &emit, Value address, Value index) {
  auto type = PointerType::get(getWordsType(emit.getContext(), "Block"),
                               spv::StorageClass::PhysicalStorageBuffer);
  return emit.access(emit.instr(type, Opcode::Bitcast, address),
                     {emit.getI64IntegerAttr(0), index});
}

static ArrayAttr getAlignment(Emitter &emit) {
  return emit.getArrayAttr(
      {emit.getStringAttr("Aligned"), emit.getI64IntegerAttr(4)});
}

static Value loadWord(Emitter &emit, Value address, Value index) {
  return LoadOp::create(emit, getWord(emit, address, index),
                        getAlignment(emit));
}

static Value loadAddress(Emitter &emit, Value root, uint32_t index) {
  return WordPair{loadWord(emit, root, emit.i32(index)),
                  loadWord(emit, root, emit.i32(index + 1))}
      .join(emit);
}

static Values readTable(Emitter &emit, Value start, Value length,
                        HostChannel::TableUser user) {
  auto loadRun = [&](Value index, uint32_t count) {
    Value last = emit.sub(emit.max(length, emit.i32(count)), emit.i32(count));
    Value first = emit.min(index, last);
    if (count == 1)
      return Values{loadWord(emit, start, first)};
    // From the run's own address, each word is at a constant offset.
    Value run = emit.instr(start.getType(), Opcode::Bitcast,
                           getWord(emit, start, first));
    return Values(llvm::map_range(llvm::seq(count), [&](uint32_t offset) {
      return loadWord(emit, run, emit.i32(offset));
    }));
  };
  return user({length, loadRun});
}

namespace {
class AddressChannel : public HostChannel {
public:
  AddressChannel(Globals &globals, ReportAddress address, bool hasPushedRooms)
      : globals(globals), address(address), hasPushedRooms(hasPushedRooms) {}

  LogicalResult placeReports(SiteTable &table) override {
    table.address = address;
    return success();
  }

  ReportBuffer openReports(Emitter &emit) override {
    auto leaveUnless = [&](Value condition) {
      emit.ifThen(emit.bitNot(condition),
                  [&] { LeaveOp::create(emit, ValueRange()); });
    };
    Value root = loadRoot(emit);
    leaveUnless(isNonNull(emit, root));
    ReportBuffer buffer;
    buffer.place = loadAddress(emit, root, kRootReportLow);
    buffer.length = loadWord(emit, root, emit.i32(kRootReportWords));
    Value addend = emit.bitAnd(loadGiven(emit).low, emit.i32(kCommandMask));
    buffer.command =
        emit.add(loadWord(emit, root, emit.i32(kRootCommand)), addend);
    Value hasWords = emit.unequal(buffer.length, emit.i32(0));
    leaveUnless(emit.bitAnd(hasWords, isNonNull(emit, buffer.place)));
    return buffer;
  }

  Value getReportWord(Emitter &emit, const ReportBuffer &buffer,
                      Value index) override {
    return getWord(emit, buffer.place, index);
  }

  void storeReportWord(Emitter &emit, const ReportBuffer &buffer, Value index,
                       Value word) override {
    StoreOp::create(emit, word, getWord(emit, buffer.place, index),
                    getAlignment(emit));
  }

  Value loadTableLength(Emitter &emit, uint32_t table) override {
    return withTable(
        emit, table, [](const OpenTable &open) { return Values{open.length}; },
        1)[0];
  }

  Values withTable(Emitter &emit, uint32_t table, TableUser user,
                   uint32_t longestRun) override {
    auto read = [&](Value start, Value length) {
      return readTable(emit, start, length, user);
    };
    auto found = kept.find(table);
    if (found == kept.end())
      return withStart(emit, table, longestRun, read);
    Value start = emit.load(found->second.start);
    Value length = emit.load(found->second.length);
    return zerosUnless(emit, isNonNull(emit, start), [&] {
      return zerosUnless(emit, emit.atMost(emit.i32(longestRun), length),
                         [&] { return read(start, length); });
    });
  }

  Values keepTable(Emitter &emit, uint32_t table, TableUser user) override {
    Values results = withStart(emit, table, 1, [&](Value start, Value length) {
      Values all = readTable(emit, start, length, user);
      all.append({length, start});
      return all;
    });
    auto keepLast = [&](GlobalOp &variable, StringRef name) {
      if (!variable)
        variable =
            globals.create(emit.getUnknownLoc(), name, results.back().getType(),
                           spv::StorageClass::Private);
      emit.store(results.pop_back_val(), variable);
    };
    keepLast(kept[table].start, "shader_table_start");
    keepLast(kept[table].length, "shader_table_length");
    return results;
  }

  Values loadPushedRooms(Emitter &emit, ValueRange addresses,
                         ArrayRef<int64_t> offsets) override {
    if (!hasPushedRooms || !llvm::all_of(offsets, [](int64_t offset) {
          return offset >= 0 && offset % 8 == 0 && offset / 8 < kPushedRooms;
        }))
      return {};
    Value root = loadRoot(emit);
    return zerosUnless(emit, isNonNull(emit, root), [&] {
      WordPair ahead{emit.i32(int64_t{4} * kPushedRooms), emit.i32(0)};
      Value start = WordPair::split(emit, root).minus(emit, ahead).join(emit);
      Value hasAny = emit.boolean(false);
      for (Value pointer : addresses)
        hasAny = emit.bitOr(hasAny, isNonNull(emit, pointer));
      return zerosUnless(emit, hasAny, [&] {
        return llvm::map_to_vector(offsets, [&](int64_t offset) {
          return loadWord(emit, start, emit.i32(offset / 8));
        });
      });
    });
  }

  WritableTable openTable(Emitter &emit, uint32_t table) override {
    Values found = withStart(emit, table, 1, [](Value start, Value length) {
      return Values{start, length};
    });
    return {found[0], found[1]};
  }

  Value getTableWord(Emitter &emit, Value place, Value index) override {
    return getWord(emit, place, index);
  }

  LogicalResult finish() override {
    if (!rootVariable)
      return success();
    allowAddressPairs(globals.getModule());
    ModuleOp module = globals.getModule();
    auto entries = llvm::to_vector(module.getOps<EntryOp>());
    return address.source == ReportAddress::Source::Push
               ? readPushConstants(entries)
               : readSpecConstants(entries);
  }

private:
  /// Zeros for a table of fewer than `fewest` words; otherwise what `body`
  /// makes of its address and length. The address is valid even where the
  /// branch is not taken.
  Values withStart(Emitter &emit, uint32_t table, uint32_t fewest,
                   function_ref<Values(Value, Value)> body) {
    uint32_t entry = kRootTables + table * kRootTableWords;
    Value root = loadRoot(emit);
    return zerosUnless(emit, isNonNull(emit, root), [&] {
      Value start = loadAddress(emit, root, entry + kTableLow);
      Value given = loadWord(emit, root, emit.i32(entry + kTableWords));
      Value hasStart = isNonNull(emit, start);
      Value length = emit.select(hasStart, given, emit.i32(0));
      Value hasWords = emit.atMost(emit.i32(fewest), length);
      WordPair own = WordPair::split(emit, start);
      // This select tests `hasStart`, and not the condition of the branch
      // below. With the same condition, a driver would fold the select away.
      Value valid =
          own.orElse(emit, hasStart, WordPair::split(emit, root)).join(emit);
      return zerosUnless(emit, hasWords, [&] { return body(valid, length); });
    });
  }

  Value loadRoot(Emitter &emit) {
    WordPair given = loadGiven(emit);
    given.low = emit.bitAnd(given.low, emit.i32(~kCommandMask));
    return given.join(emit);
  }

  /// The two words as the host gave them.
  WordPair loadGiven(Emitter &emit) {
    if (!rootVariable)
      rootVariable = globals.create(emit.getUnknownLoc(), "shader_root",
                                    VectorType::get(2, emit.getI32Type()),
                                    spv::StorageClass::Private);
    return WordPair::split(emit, emit.load(rootVariable));
  }

  void setRoot(EntryOp entry,
               function_ref<Value(Emitter &, size_t)> getHalf) const {
    Emitter emit(entry.getLoc(), &entry.front().front());
    emit.store(WordPair{getHalf(emit, 0), getHalf(emit, 1)}.join(emit),
               rootVariable);
  }

  LogicalResult readPushConstants(ArrayRef<EntryOp> entries) {
    FailureOr<SmallVector<GlobalOp>> blocks =
        addPushedWords(globals, entries, address.number, kHalves);
    if (failed(blocks))
      return failure();
    for (auto [entry, each] : llvm::zip_equal(entries, *blocks)) {
      GlobalOp block = each;
      size_t first =
          cast<StructType>(block.getType().getPointee()).getMembers().size() -
          kHalves.size();
      setRoot(entry, [&](Emitter &emit, size_t half) {
        return emit.load(emit.access(
            emit.addressOf(block),
            {emit.getI64IntegerAttr(static_cast<int64_t>(first + half))}));
      });
    }
    return success();
  }

  LogicalResult readSpecConstants(ArrayRef<EntryOp> entries) {
    for (auto definition : globals.getModule().getOps<DefineOp>()) {
      DictionaryAttr decorations = definition.getDecorationsAttr();
      auto id =
          decorations ? decorations.getAs<IntegerAttr>("SpecId") : nullptr;
      if (id && id.getValue().getZExtValue() - address.number < kHalves.size())
        return emitError(definition.getLoc())
               << "specialization constant " << id.getValue().getZExtValue()
               << " is also a half of the report's address; choose other ids "
                  "with --report-address";
    }
    OpBuilder builder(globals.getModule().getContext());
    SmallVector<DefineOp, 2> halves;
    for (auto [half, name] : llvm::enumerate(kHalves)) {
      NamedAttribute id("SpecId",
                        builder.getI64IntegerAttr(
                            static_cast<int64_t>(address.number + half)));
      halves.push_back(DefineOp::create(
          builder, builder.getUnknownLoc(), name, "OpSpecConstant",
          builder.getArrayAttr(builder.getI32IntegerAttr(0)),
          builder.getI32Type(), builder.getDictionaryAttr(id),
          builder.getStringAttr(name)));
      globals.insert(halves.back());
    }
    for (EntryOp entry : entries)
      setRoot(entry, [&](Emitter &emit, size_t half) {
        return GetOp::create(emit, emit.getI32Type(),
                             halves[half].getSymName());
      });
    return success();
  }

  Globals &globals;
  ReportAddress address;
  bool hasPushedRooms;
  GlobalOp rootVariable;
  /// The variables of the tables that entry points keep.
  struct Kept {
    GlobalOp start, length;
  };
  std::map<uint32_t, Kept> kept;
};
} // namespace

std::unique_ptr<HostChannel>
mlir::shader::createAddressChannel(Globals &globals, ReportAddress address,
                                   bool hasPushedRooms) {
  return std::make_unique<AddressChannel>(globals, address, hasPushedRooms);
}
