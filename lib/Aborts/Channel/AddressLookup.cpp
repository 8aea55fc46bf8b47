// Drivers inline these functions at every access, so they have few branches:
// a word is loaded whether or not it will be needed, and then selected.

#include "AddressLookup.h"
#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Report/AddressList.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Transforms/Addresses.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

/// An address below this is a null pointer plus an offset.
constexpr uint32_t kNullBytes = 4096;
/// A bad address is described by the nearest buffer within this many bytes.
constexpr uint32_t kNearBytes = 1 << 16;

namespace {
/// The list that word 0 of the table points to.
class List {
public:
  List(Emitter &emit, const HostChannel::OpenTable &table)
      : emit(emit), table(table), first(table.load(emit.i32(0))),
        header(table.loadRun(first, kListHeaderWords)),
        isKnown(emit.unequal(first, emit.i32(0))),
        count(emit.select(isKnown, header[kListCount], emit.i32(0))) {}

  Value loadWord(Value entry, uint32_t word) const {
    return table.load(
        emit.add(getEntry(entry), emit.i32(kListHeaderWords + word)));
  }

  WordPair loadAddress(Value entry, EntryWord word) const {
    Values words = table.loadRun(
        emit.add(getEntry(entry), emit.i32(kListHeaderWords + word)), 2);
    return {words[0], words[1]};
  }

  Value exists(Value entry) const { return emit.below(entry, count); }

  Value isLive(Value entry) const {
    Value isMarked =
        emit.below(loadWord(entry, kEntryNumber), emit.i32(kDestroyedFlag));
    return emit.bitAnd(exists(entry), isMarked);
  }

  /// Whether a live buffer holds `address`, for the entry that `search` gave.
  Value holds(Value entry, WordPair address) const {
    Value reaches = address.isAtMost(emit, loadAddress(entry, kEntryEnd));
    return emit.bitAnd(reaches, isLive(entry));
  }

  /// The room at `address` if it has a shortcut, and otherwise 0.
  Value takeShortcut(WordPair address) const {
    Value shift = header[kListShift];
    Value mixed = emit.mul(address.high, emit.i32(kHashMixer));
    Value hash = emit.mul(
        emit.add(emit.shr(address.low, emit.i32(kHashDroppedBits)), mixed),
        emit.i32(kHashSpreader));
    Value offset = emit.mul(emit.shr(hash, emit.bitAnd(shift, emit.i32(31))),
                            emit.i32(kShortcutSize));
    Value start = emit.add(getEntry(count), emit.i32(kListHeaderWords));
    Values words = table.loadRun(emit.add(start, offset), kShortcutSize);
    Value isSame =
        emit.bitAnd(isKnown, emit.equal(words[kShortcutKey], address.low));
    isSame =
        emit.bitAnd(isSame, emit.equal(words[kShortcutKey + 1], address.high));
    return emit.select(isSame, words[kShortcutRoom], emit.i32(0));
  }

  /// The last entry whose key is at most `address`, or -1.
  Value search(WordPair address) const {
    Value found = emit.variable(emit.getI32Type());
    Value left = emit.variable(emit.getI32Type());
    emit.store(emit.i32(-1), found);
    emit.store(count, left);
    // Among the `left` entries after `found`.
    emit.repeat([&] {
      Value before = emit.load(found);
      Value size = emit.load(left);
      Value half = emit.shr(size, emit.i32(1));
      Value step = emit.sub(size, half);
      Value middle = emit.add(before, step);
      Value fits = loadAddress(middle, kEntryKey).isAtMost(emit, address);
      emit.store(emit.select(fits, middle, before), found);
      emit.store(half, left);
      return emit.unequal(half, emit.i32(0));
    });
    return emit.load(found);
  }

private:
  /// The index of `entry` in the table, not counting the list's header.
  Value getEntry(Value entry) const {
    return emit.add(first, emit.mul(entry, emit.i32(kEntrySize)));
  }

  Emitter &emit;
  const HostChannel::OpenTable &table;
  Value first;
  Values header;

public:
  const Value isKnown, count;
};
} // namespace

/// What `user` makes of the list; zeros if the table is too short for one.
static Values withList(Emitter &emit, HostChannel &channel,
                       function_ref<Values(const List &)> user) {
  return channel.withTable(
      emit, kAddressTable,
      [&](const HostChannel::OpenTable &table) {
        return user(List(emit, table));
      },
      /*longestRun=*/kShortcutSize);
}

static Value isNearZero(Emitter &emit, WordPair address) {
  return emit.below(address.saturate(emit, kNullBytes), emit.i32(kNullBytes));
}

static Value searchRoom(Emitter &emit, HostChannel &channel,
                        ValueRange arguments) {
  WordPair address = WordPair::split(emit, arguments[0]);
  Values found = withList(emit, channel, [&](const List &list) {
    Value entry = list.search(address);
    Value room = list.loadAddress(entry, kEntryEnd)
                     .minus(emit, address)
                     .saturate(emit, kMostRoom);
    return Values{list.isKnown,
                  emit.select(list.holds(entry, address), room, emit.i32(0))};
  });
  return emit.select(
      found[0], found[1],
      emit.select(isNearZero(emit, address), emit.i32(0), emit.i32(kMostRoom)));
}

/// The entry of `base` or, if no live buffer holds that, of `address`; and
/// whether it is a live buffer's.
static std::pair<Value, Value> findEntry(Emitter &emit, const List &list,
                                         WordPair base, WordPair address) {
  Value byBase = emit.variable(emit.getI1Type());
  Value result = emit.variable(emit.getI32Type());
  Value isHeld = emit.variable(emit.getI1Type());
  emit.store(emit.boolean(true), byBase);
  emit.repeat([&] {
    Value isFirst = emit.load(byBase);
    WordPair key = base.orElse(emit, isFirst, address);
    Value entry = list.search(key);
    Value holds = list.holds(entry, key);
    emit.store(entry, result);
    emit.store(holds, isHeld);
    emit.store(emit.boolean(false), byBase);
    return emit.bitAnd(isFirst, emit.bitNot(holds));
  });
  return {emit.load(result), emit.load(isHeld)};
}

/// For an address that no live buffer holds: `entry` or the next, whichever is
/// nearer, and how far that is. A destroyed buffer counts only if it held it.
static std::pair<Value, Value> findNearest(Emitter &emit, const List &list,
                                           Value entry, WordPair address) {
  Value far = emit.i32(kNearBytes);
  WordPair end = list.loadAddress(entry, kEntryEnd);
  Value past = address.minus(emit, end).saturate(emit, kNearBytes);
  past = emit.select(list.isLive(entry), past, far);
  Value wasHeld = address.isAtMost(emit, end);
  past =
      emit.select(emit.bitAnd(wasHeld, list.exists(entry)), emit.i32(0), past);
  Value next = emit.add(entry, emit.i32(1));
  Value ahead = list.loadAddress(next, kEntryKey)
                    .minus(emit, address)
                    .saturate(emit, kNearBytes);
  ahead = emit.select(list.isLive(next), ahead, far);
  return {emit.select(emit.below(ahead, past), next, entry),
          emit.min(ahead, past)};
}

/// The words of a verdict, but for null and misaligned addresses.
static Values judgeByList(Emitter &emit, const List &list, WordPair base,
                          WordPair address, Value size) {
  auto [found, isHeld] = findEntry(emit, list, base, address);
  auto [nearest, distance] = findNearest(emit, list, found, address);
  // A pointer to a destroyed buffer may also be the end of the live one before.
  Value next = emit.add(found, emit.i32(1));
  Value isAtDead =
      emit.bitAnd(list.exists(next), emit.bitNot(list.isLive(next)));
  WordPair deadStart = list.loadAddress(next, kEntryStart);
  isAtDead = emit.bitAnd(isAtDead, deadStart.minus(emit, base).isZero(emit));
  WordPair liveEnd = list.loadAddress(found, kEntryEnd);
  isAtDead = emit.bitAnd(isAtDead, liveEnd.minus(emit, base).isZero(emit));
  isAtDead = emit.bitAnd(isAtDead, base.isAtMost(emit, address));
  Value entry =
      emit.select(isHeld, emit.select(isAtDead, next, found), nearest);
  WordPair start = list.loadAddress(entry, kEntryStart);
  WordPair end = list.loadAddress(entry, kEntryEnd);
  Value number = list.loadWord(entry, kEntryNumber);

  Value fits = emit.bitAnd(isHeld, emit.bitNot(isAtDead));
  fits = emit.bitAnd(fits, start.isAtMost(emit, address));
  fits = emit.bitAnd(fits, address.isAtMost(emit, end));
  fits = emit.bitAnd(
      fits,
      emit.atMost(size, end.minus(emit, address).saturate(emit, UINT32_MAX)));
  Value isNamed =
      emit.bitOr(isHeld, emit.below(distance, emit.i32(kNearBytes)));
  number = emit.select(isNamed, number, emit.i32(0));
  Value fault =
      emit.select(emit.below(number, emit.i32(kDestroyedFlag)),
                  emit.i32(kOutsideBuffer), emit.i32(kDestroyedBuffer));
  Value isBad = emit.bitAnd(list.isKnown, emit.bitNot(fits));

  start = start.plus(emit, list.loadWord(entry, kEntryLead));
  Value after = address.minus(emit, start).saturate(emit, INT32_MAX);
  Value before = emit.sub(emit.i32(0),
                          start.minus(emit, address).saturate(emit, INT32_MAX));
  return {emit.select(isBad, fault, emit.i32(kNoFault)),
          emit.bitAnd(number, emit.i32(kLastBufferNumber)),
          emit.select(start.isAtMost(emit, address), after, before),
          end.minus(emit, start).saturate(emit, UINT32_MAX)};
}

static Value judgeAccess(Emitter &emit, HostChannel &channel,
                         ValueRange arguments) {
  WordPair base = WordPair::split(emit, arguments[0]);
  WordPair address = WordPair::split(emit, arguments[1]);
  Value shift = arguments[3];
  Values verdict = withList(emit, channel, [&](const List &list) {
    return judgeByList(emit, list, base, address, arguments[2]);
  });

  Value zero = emit.i32(0);
  Value hasNoBuffer = emit.equal(verdict[kVerdictBuffer], zero);
  Value isFromZero = emit.equal(
      emit.bitOr(emit.bitOr(base.low, base.high), address.high), zero);
  Value isNull = emit.bitOr(isFromZero, isNearZero(emit, address));
  Value fault = emit.select(emit.bitAnd(hasNoBuffer, isNull),
                            emit.i32(kNullAddress), verdict[kVerdictFault]);

  Value lowBits = emit.sub(emit.shl(emit.i32(1), shift), emit.i32(1));
  Value isAligned = emit.equal(emit.bitAnd(address.low, lowBits), zero);
  Value misaligned = emit.bitOr(emit.shl(shift, emit.i32(kAlignmentShift)),
                                emit.i32(kMisaligned));
  Value otherwise = emit.select(isAligned, zero, misaligned);
  verdict[kVerdictFault] =
      emit.select(emit.equal(fault, zero), otherwise, fault);
  verdict[kVerdictOffset] =
      emit.select(hasNoBuffer, address.low, verdict[kVerdictOffset]);
  verdict[kVerdictSize] =
      emit.select(hasNoBuffer, address.high, verdict[kVerdictSize]);
  return ConstructOp::create(
      emit, VectorType::get(kVerdictWords, emit.getI32Type()), verdict);
}

Value AddressLookup::call(Emitter &emit, func::FuncOp &function, StringRef name,
                          ValueRange arguments, Type result, Body body) {
  if (!function) {
    Emitter inner(emit.getUnknownLoc(), emit.getContext());
    function = globals.createFunction(inner.getLoc(), name,
                                      arguments.getTypes(), result);
    inner.setInsertionPointToStart(&function.front());
    func::ReturnOp::create(inner, body(inner, function.getArguments()));
    promoteVariables(function);
  }
  return func::CallOp::create(emit, function, arguments).getResult(0);
}

Values AddressLookup::findRooms(Emitter &emit, ValueRange addresses) {
  auto pairs = llvm::map_to_vector(
      addresses, [&](Value address) { return WordPair::split(emit, address); });
  Values rooms = withList(emit, channel, [&](const List &list) {
    return llvm::map_to_vector(
        pairs, [&](WordPair pair) { return list.takeShortcut(pair); });
  });
  auto searchFor = [&](Value address) {
    return call(emit, search, "shader_search_room", address, emit.getI32Type(),
                [&](Emitter &inner, ValueRange arguments) {
                  return searchRoom(inner, channel, arguments);
                });
  };
  for (size_t index = 0; index < rooms.size(); ++index) {
    // An optional pointer is often null, and that has no room.
    Value isGiven = emit.bitNot(pairs[index].isZero(emit));
    rooms[index] = emit.ifElse(
        emit.bitAnd(isGiven, emit.equal(rooms[index], emit.i32(0))),
        [&] { return Values{searchFor(addresses[index])}; },
        [&] { return Values{rooms[index]}; })[0];
  }
  return rooms;
}

Value AddressLookup::lower(Emitter &emit, RoomAtOp op) {
  return call(emit, roomAt, "shader_room_at", op->getOperands(), op.getType(),
              [&](Emitter &inner, ValueRange arguments) {
                return findRooms(inner, arguments).front();
              });
}

Value AddressLookup::lower(Emitter &emit, JudgeAccessOp op) {
  Values arguments{op.getBase(), op.getAddress(), emit.i32(op.getSize()),
                   emit.i32(llvm::Log2_32(op.getAlignment()))};
  return call(emit, judge, "shader_judge_access", arguments, op.getType(),
              [&](Emitter &inner, ValueRange given) {
                return judgeAccess(inner, channel, given);
              });
}

namespace {
/// The ops that take an address out of the push constants, in their order.
struct Recipe {
  static std::optional<Recipe> find(Value address);

  bool operator==(const Recipe &other) const {
    return llvm::equal(steps, other.steps, [](Operation *a, Operation *b) {
      return OperationEquivalence::isEquivalentTo(
          a, b, OperationEquivalence::ignoreValueEquivalence, nullptr,
          OperationEquivalence::IgnoreLocations);
    });
  }

  Value write(Emitter &emit) const {
    IRMapping mapping;
    for (Operation *step : steps)
      emit.clone(*step, mapping);
    return mapping.lookup(steps.back()->getResult(0));
  }

  /// The byte of the push constants at which the address starts; -1 if it is
  /// not simply 8 bytes of them.
  int64_t getOffset() const {
    const auto *load = llvm::find_if(steps, llvm::IsaPred<LoadOp>);
    BytePlace place = BytePlace::find(cast<LoadOp>(*load).getPointer());
    bool isConverted = false;
    for (Operation *step : llvm::make_range(load, steps.end())) {
      isConverted |= isa<InstrOp>(step);
      auto part = dyn_cast<ExtractOp>(step);
      if (!part)
        continue;
      if (isConverted)
        return -1;
      for (int64_t index : part.getPosition()) {
        place.offset += static_cast<int64_t>(place.pointee.getOffset(index));
        place.pointee = place.pointee.getPart(index);
      }
    }
    return place.pointee.getExtent() == 8 &&
                   isa<AddressOfOp>(place.base.getDefiningOp())
               ? place.offset
               : -1;
  }

  SmallVector<Operation *> steps;
};
} // namespace

/// Accepts only ops with one operand, which can have no index that varies or is
/// out of bounds.
std::optional<Recipe> Recipe::find(Value address) {
  Recipe recipe;
  Operation *op = address.getDefiningOp();
  for (; op && op->getNumOperands() == 1;
       op = op->getOperand(0).getDefiningOp()) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? load.getPointer().getType().getStorage() !=
                       spv::StorageClass::PushConstant ||
                   !isAlwaysInBounds(load.getPointer())
             : !isa<AccessOp, ExtractOp, CastOp>(op) &&
                   !isOneOf(getOpcode(op), Opcode::Bitcast,
                            Opcode::ConvertUToPtr, Opcode::ConvertPtrToU))
      return std::nullopt;
    recipe.steps.push_back(op);
  }
  if (!isa_and_present<AddressOfOp>(op) ||
      llvm::count_if(recipe.steps, llvm::IsaPred<LoadOp>) != 1)
    return std::nullopt;
  recipe.steps.push_back(op);
  std::reverse(recipe.steps.begin(), recipe.steps.end());
  return recipe;
}

bool AddressLookup::findPushedRoomsOnce() {
  shader::CallGraph graph(globals.getModule());
  SmallVector<Recipe> recipes;
  SmallVector<GlobalOp> rooms;
  DenseMap<Operation *, SmallVector<size_t>> recipesIn;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    function.walk([&](RoomAtOp op) {
      std::optional<Recipe> recipe = Recipe::find(op.getAddress());
      if (!recipe)
        return;
      size_t index = llvm::find(recipes, *recipe) - recipes.begin();
      Emitter emit(op);
      if (index == recipes.size()) {
        recipes.push_back(*recipe);
        rooms.push_back(globals.create(emit.getUnknownLoc(), "shader_room",
                                       emit.getI32Type(),
                                       spv::StorageClass::Private));
      }
      recipesIn[function].push_back(index);
      op.replaceAllUsesWith(emit.load(rooms[index]));
      op.erase();
    });
  }
  for (EntryOp entry : globals.getModule().getOps<EntryOp>()) {
    std::set<size_t> wanted;
    for (FunctionOpInterface function : graph.findReachable(entry))
      for (size_t index : recipesIn.lookup(function))
        wanted.insert(index);
    if (wanted.empty())
      continue;
    Emitter emit(entry.getLoc(), &entry.front().front());
    Values addresses;

    SmallVector<int64_t> offsets;
    for (size_t index : wanted) {
      addresses.push_back(recipes[index].write(emit));

      offsets.push_back(recipes[index].getOffset());
    }
    Values found = channel.loadPushedRooms(emit, addresses, offsets);
    if (found.empty())
      found = findRooms(emit, addresses);
    for (auto [index, room] : llvm::zip_equal(wanted, found))
      emit.store(room, rooms[index]);
  }
  return !recipes.empty();
}
