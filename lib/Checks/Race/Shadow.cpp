#include "Shadow.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Ticket.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;
using namespace shaderdialect::report;
using Values = Emitter::Values;

enum RecordWord : uint8_t { kTag, kWho, kClock, kCheck, kGroup };
static_assert(kGroup + 1 == kShadowRecordWords);

uint32_t Format::getSlotCount(Kind kind) const {
  if ((kinds & getBit(kind)) == 0)
    return 0;
  if (kind == Kind::Write)
    return 1;
  return 2 + (hasSubgroups ? 1 : 0) + (space == Space::Buffer ? 1 : 0);
}

uint32_t Format::getFirstSlot(Kind kind) const {
  uint32_t slot = 0;
  for (Kind earlier : kKinds)
    slot += earlier < kind ? getSlotCount(earlier) : 0;
  return slot;
}

uint32_t Format::getSlotCount() const {
  return getFirstSlot(kKinds.back()) + getSlotCount(kKinds.back());
}

Value race::mix(Emitter &emit, Value word) {
  Value product = emit.mul(word, emit.i32(kMultiplier));
  return emit.bitXor(product, emit.shr(product, emit.i32(15)));
}

static SmallVector<Value *> getFields(Visit &visit) {
  SmallVector<Value *> fields{
      &visit.mask,       &visit.start, &visit.tag,  &visit.who,
      &visit.group,      &visit.clock, &visit.era,  &visit.weakBarriers,
      &visit.granule,    &visit.count, &visit.lane, &visit.lanes,
      &visit.lineLength, &visit.stride};
  for (Value &value : visit.values)
    fields.push_back(&value);
  return fields;
}

namespace {
/// Writes the body of one function of the shadow. Drivers inline it at every
/// access, so it has one copy of the code that reads and judges a record, in a
/// loop over the slots.
class VisitWriter {
public:
  VisitWriter(Emitter &emit, const Format &format, const Access &access,
              const Visit &visit)
      : emit(emit), format(format), access(access), visit(visit),
        isBuffer(format.space == Space::Buffer) {}

  Values write(bool isSingle) {
    for (Value *variable :
         {&worst.verdict, &worst.who, &worst.group, &worst.crowded})
      *variable = createVariable(word(0));
    if (isSingle) {
      visitGranule(visit.granule, visit.values[0]);
    } else if (access.matrix) {
      forEach(visit.lane, visit.lanes, [&](Value index) {
        Value line = emit.div(index, visit.lineLength);
        Value skipped =
            emit.mul(line, emit.sub(visit.stride, visit.lineLength));
        visitGranule(emit.add(emit.add(visit.granule, index), skipped),
                     visit.values[0]);
      });
    } else {
      forEach(word(0), word(1), [&](Value index) {
        Value value = visit.values[0];
        Value turn = emit.bitAnd(index, word(3));
        for (uint32_t other : llvm::seq(1U, 4U))
          value = emit.select(is(turn, other), visit.values[other], value);
        visitGranule(emit.add(visit.granule, index), value);
      });
    }
    return loadAll({worst.verdict, worst.who, worst.group, worst.crowded});
  }

private:
  /// How the invocation of a record stands to this one.
  struct Kinship {
    Value sameGroup, sameSubgroup, sameInvocation;
  };

  Value word(uint32_t value) { return emit.i32(value); }
  Value is(Value value, uint32_t number) {
    return emit.equal(value, word(number));
  }
  Value has(Value value, uint32_t bits) {
    return emit.unequal(emit.bitAnd(value, word(bits)), word(0));
  }
  Value agree(Value a, Value b, uint32_t bits) {
    return is(emit.bitAnd(emit.bitXor(a, b), word(bits)), 0);
  }
  Value without(Value condition, Value exception) {
    return emit.bitAnd(condition, emit.bitNot(exception));
  }
  Value createVariable(Value first) {
    Value variable = emit.variable(first.getType());
    emit.store(first, variable);
    return variable;
  }
  Values loadAll(ArrayRef<Value> variables) {
    return llvm::map_to_vector(variables,
                               [&](Value one) { return emit.load(one); });
  }

  void keepLastLoopRolled() {
    Operation *loop = &*std::prev(emit.getInsertionPoint());
    assert(isa<scf::WhileOp>(loop));
    getDialect(loop).getControlAttrHelper().setAttr(
        loop, emit.getStrArrayAttr({"DontUnroll"}));
  }

  void forEach(Value first, Value step, function_ref<void(Value)> body) {
    emit.forEach(first, visit.count, step, body);
    keepLastLoopRolled();
  }

  Value computeCheck(ArrayRef<Value> record, Value seed) {
    Value check = mix(emit, emit.bitXor(seed, record[kWho]));
    if (isBuffer)
      check = mix(emit, emit.bitXor(check, record[kGroup]));
    return emit.bitXor(check, record[kClock]);
  }

  /// The indices of the words of the record at `position`. Each word has a
  /// plane of the table, so that neighbours' lie together.
  Values locateWords(Value position) {
    Value half = emit.add(visit.mask, word(1));
    Value plane = emit.add(half, half);
    Value index =
        emit.add(emit.bitAnd(position, visit.mask), word(kShadowHeaderWords));
    if (isBuffer)
      index = emit.add(index, half);
    Values indices{index};
    while (indices.size() < (isBuffer ? kGroup + 1U : kGroup))
      indices.push_back(emit.add(indices.back(), plane));
    return indices;
  }

  /// Goes backwards, so that the tag is last.
  Values exchange(ArrayRef<Value> indices, ArrayRef<Value> words) {
    Values old(indices.size());
    for (size_t part : llvm::reverse(llvm::seq(indices.size())))
      old[part] =
          shadowAtomic(emit, "OpAtomicExchange", indices[part], words[part]);
    return old;
  }

  Values read(ArrayRef<Value> indices) {
    return llvm::map_to_vector(indices, [&](Value index) {
      return shadowAtomic(emit, "OpAtomicLoad", index);
    });
  }

  /// Reads the words at `indices`, and if `puts` holds, puts `words` there.
  Values swap(Value puts, ArrayRef<Value> indices, ArrayRef<Value> words) {
    return emit.ifElse(
        puts, [&] { return exchange(indices, words); },
        [&] { return read(indices); });
  }

  /// The same for a whole record, with the clock first. If `yields` holds and
  /// the slot has that clock already, it `isTaken`, and is left as it is.
  Values claim(Value puts, Value yields, Values indices, Values record,
               Value &isTaken) {
    Value clock = swap(puts, indices[kClock], record[kClock])[0];
    isTaken = emit.bitAnd(yields, emit.equal(clock, record[kClock]));
    indices.erase(indices.begin() + kClock);
    record.erase(record.begin() + kClock);
    Values old = swap(without(puts, isTaken), indices, record);
    old.insert(old.begin() + kClock, clock);
    return old;
  }

  /// Makes `who`, `group` and `clock` each depend on the whole invocation.
  Values blend(Values record) {
    auto add = [&](RecordWord from, RecordWord to) {
      record[to] =
          emit.add(record[to], emit.mul(record[from], word(kMultiplier)));
    };
    if (isBuffer) {
      add(kGroup, kWho);
      add(kWho, kGroup);
    }
    add(kWho, kClock);
    return record;
  }

  /// Undoes that if the record `isBlended`.
  Values separate(Values record, Value isBlended) {
    Value factor = emit.select(isBlended, word(kMultiplier), word(0));
    auto take = [&](RecordWord from, RecordWord to) {
      record[to] = emit.sub(record[to], emit.mul(record[from], factor));
    };
    take(kWho, kClock);
    if (isBuffer) {
      take(kWho, kGroup);
      take(kGroup, kWho);
    }
    return record;
  }

  /// Puts a write's `record` at `indices`, and gives the one that was there or
  /// that another invocation was writing meanwhile.
  Values replaceWrite(ArrayRef<Value> indices, ArrayRef<Value> record,
                      Value seed) {
    Values old = exchange(indices, record);
    Value isTorn = emit.unequal(old[kCheck], computeCheck(old, seed));
    isTorn = emit.bitAnd(isTorn, emit.equal(old[kTag], visit.tag));
    auto rebuild = [&] {
      Values other{old[kTag]};
      for (auto [part, now] : llvm::enumerate(read(indices.drop_front())))
        other.push_back(
            emit.select(emit.equal(now, record[part + 1]), old[part + 1], now));
      return other;
    };
    return emit.ifElse(isTorn, rebuild, [&] { return old; });
  }

  /// The workgroup's barriers since `old`.
  Value getAge(ArrayRef<Value> old) {
    Value shift = word(format.getClockShift());
    Value now = emit.shr(visit.clock, shift);
    return emit.sub(now, emit.shr(old[kClock], shift));
  }

  /// What the low bits of the clock are a hash of, if not of a written value.
  Value describePeers(Value seed) {
    Value peers = mix(emit, emit.bitXor(seed, visit.tag));
    if (isBuffer)
      peers = mix(emit, emit.bitXor(peers, visit.group));
    return emit.bitXor(peers,
                       emit.bitAnd(visit.who, word(~(kReleasedNear - 1))));
  }

  Kinship relate(ArrayRef<Value> old) {
    Kinship kinship;
    kinship.sameGroup =
        isBuffer ? emit.equal(old[kGroup], visit.group) : emit.boolean(true);
    kinship.sameSubgroup = agree(old[kWho], visit.who, ~0U << kSubgroupShift);
    // Any invocation of the subgroup may do any part of a cooperative access.
    kinship.sameInvocation =
        agree(old[kWho], visit.who,
              kCooperative |
                  (access.matrix ? ~0U << kSubgroupShift : kInvocationMask));
    return kinship;
  }

  /// For a record of this workgroup that conflicts with the access.
  Value judgeNear(ArrayRef<Value> old, const Kinship &kinship) {
    Value age = getAge(old);
    Value verdict = word(kNoRace);
    if (format.hasWeakBarriers)
      verdict = emit.select(emit.atMost(age, visit.weakBarriers),
                            word(kNoMemoryBarrier), verdict);
    verdict = emit.select(is(age, 0), word(kRace), verdict);

    Value isOrdered = kinship.sameInvocation;
    if (format.hasSubgroupBarriers) {
      constexpr uint32_t kStopped = kLastSubgroupClock << kValueBits;
      Value isSameTime = agree(old[kClock], visit.clock, ~0U << kValueBits);
      isSameTime =
          without(isSameTime, agree(visit.clock, word(kStopped), kStopped));
      isOrdered =
          emit.bitOr(isOrdered, without(kinship.sameSubgroup, isSameTime));
    }
    if (access.acquired.near)
      isOrdered = emit.bitOr(isOrdered, has(old[kWho], kReleasedNear));
    return emit.select(isOrdered, word(kNoRace), verdict);
  }

  /// `counts` says whether `old` is a record of a rival.
  void judge(ArrayRef<Value> old, const Kinship &kinship, Value counts,
             Value hasSameValue) {
    Value verdict = judgeNear(old, kinship);
    if (isBuffer) {
      Value far = word(kRace);
      if (access.acquired.far)
        far = emit.select(has(old[kWho], kReleasedFar), word(kNoRace), far);
      verdict = emit.select(kinship.sameGroup, verdict, far);
    }
    if (hasSameValue)
      verdict = emit.select(hasSameValue, emit.min(verdict, word(kSameValue)),
                            verdict);
    Value isWorse =
        emit.bitAnd(counts, emit.below(emit.load(worst.verdict), verdict));
    auto keep = [&](Value value, Value variable) {
      emit.store(emit.select(isWorse, value, emit.load(variable)), variable);
    };
    keep(verdict, worst.verdict);
    keep(old[kWho], worst.who);
    if (isBuffer)
      keep(old[kGroup], worst.group);
  }

  /// Notes a torn or foreign record that was still of use: one of this
  /// dispatch, or for workgroup memory, of this workgroup or of one that
  /// started later.
  void noteCrowding(ArrayRef<Value> old, Value isValid) {
    Value isInUse = isBuffer
                        ? agree(old[kTag], visit.tag, 0xffff)
                        : emit.compare(Emitter::Predicate::sge,
                                       emit.sub(old[kTag], visit.tag), word(0));
    Value isLost = without(isInUse, isValid);
    emit.store(emit.select(isLost, word(1), emit.load(worst.crowded)),
               worst.crowded);
  }

  /// Which slot after its kind's first an earlier access moves to.
  Value getDistance(const Kinship &kinship) {
    Value distance = word(1);
    if (format.hasSubgroups)
      distance = emit.select(kinship.sameSubgroup, distance, word(2));
    return emit.select(kinship.sameGroup, distance,
                       word(format.getSlotCount(access.kind) - 1));
  }

  /// A bit for each slot that the access must read, other than its own.
  uint32_t getRivalSlots() const {
    uint32_t slots = 0;
    for (Kind kind : kKinds)
      if (kind != access.kind && (access.rivals & getBit(kind)) != 0)
        slots |= llvm::maskTrailingOnes<uint32_t>(format.getSlotCount(kind))
                 << format.getFirstSlot(kind);
    return slots;
  }

  void visitGranule(Value granule, Value value) {
    bool writes = access.kind == Kind::Write;
    Value seed = mix(emit, emit.add(granule, word(1)));
    seed = mix(emit, emit.bitXor(seed, emit.add(visit.start, visit.era)));
    Values own{visit.tag, visit.who, visit.clock, Value()};
    if (isBuffer)
      own.push_back(visit.group);
    if (!writes)
      value = describePeers(seed);
    Value folded = emit.bitXor(value, emit.shr(value, word(16)));
    Value hash =
        emit.shr(emit.mul(folded, word(kMultiplier)), word(32 - kValueBits));
    own[kClock] = emit.bitOr(visit.clock, hash);
    if (writes)
      own = blend(own);
    own[kCheck] = computeCheck(own, seed);
    Value block = emit.bitAnd(granule, word(~(kGranulesPerBlock - 1)));
    Value first = emit.mul(block, word(format.getSlotCount() - 1));
    first = emit.add(emit.add(first, granule), visit.start);
    auto locate = [&](Value slot) {
      return locateWords(
          emit.add(first, emit.mul(slot, word(kGranulesPerBlock))));
    };

    // Gives whether `old` is a record of this granule.
    Kinship kinship;
    Value isTaken = emit.boolean(false);
    auto inspect = [&](Values old, Value isOwnKind, Value isWrite) {
      Value isValid = emit.equal(old[kTag], visit.tag);
      isValid = emit.bitAnd(isValid,
                            emit.equal(old[kCheck], computeCheck(old, seed)));
      // Whoever has taken the slot may still be writing it.
      noteCrowding(old, emit.bitOr(isValid, isTaken));
      if (isWrite)
        old = separate(old, isWrite);
      kinship = relate(old);
      if (writes)
        judge(old, kinship, isValid,
              emit.bitAnd(isOwnKind,
                          agree(old[kClock], hash, (1U << kValueBits) - 1)));
      else
        judge(old, kinship, without(isValid, isOwnKind), Value());
      return isValid;
    };

    Value home = word(format.getFirstSlot(access.kind));
    if (writes && getRivalSlots() == 0) {
      Values old = replaceWrite(locate(home), own, seed);
      inspect(old, emit.boolean(true), emit.boolean(true));
      return;
    }
    Value slot = createVariable(home);
    Value puts = createVariable(emit.boolean(true));
    Value yields = createVariable(emit.boolean(true));
    Value pending = createVariable(word(getRivalSlots()));
    Values carried = llvm::map_to_vector(
        own, [&](Value part) { return createVariable(part); });
    emit.repeat([&] {
      Value current = emit.load(slot);
      Values indices = locate(current);
      Value isOwnKind = emit.load(puts);
      Values old =
          writes
              ? emit.ifElse(
                    isOwnKind, [&] { return replaceWrite(indices, own, seed); },
                    [&] { return read(indices); })
              : claim(isOwnKind, emit.load(yields), indices, loadAll(carried),
                      isTaken);
      Value isWrite;
      if (format.getSlotCount(Kind::Write) != 0)
        isWrite = is(current, format.getFirstSlot(Kind::Write));
      Value isValid = inspect(old, isOwnKind, isWrite);

      Value left = emit.load(pending);
      Value next = emit.instr(emit.getI32Type(), Opcode::GlslFindILsb, left);
      Value rest = emit.bitAnd(left, emit.sub(left, word(1)));
      Value moves = emit.boolean(false);
      if (!writes) {
        Value isSelf = emit.bitAnd(kinship.sameGroup, kinship.sameInvocation);
        // One of two goes to a further slot: the access itself if the first is
        // taken, or else the record that it has displaced, if that is of use.
        Value isOfUse =
            emit.bitOr(emit.bitNot(kinship.sameGroup),
                       emit.atMost(getAge(old), visit.weakBarriers));
        moves = emit.bitOr(isTaken, emit.bitAnd(isValid, isOfUse));
        moves = emit.bitAnd(moves, emit.equal(current, home));
        moves = without(moves, emit.bitAnd(isValid, isSelf));
        Value distance = emit.select(isTaken, word(1), getDistance(kinship));
        next = emit.select(moves, emit.add(home, distance), next);
        rest = emit.select(moves, left, rest);
        for (auto [ours, theirs, variable] : llvm::zip_equal(own, old, carried))
          emit.store(emit.select(isTaken, ours, theirs), variable);
        emit.store(emit.bitAnd(moves, isTaken), yields);
      }
      emit.store(next, slot);
      emit.store(moves, puts);
      emit.store(rest, pending);
      return emit.bitOr(moves, emit.unequal(left, word(0)));
    });
    keepLastLoopRolled();
  }

  Emitter &emit;
  const Format &format;
  const Access &access;
  const Visit &visit;
  bool isBuffer;
  /// Variables.
  Outcome worst;
};
} // namespace

Outcome Shadow::visit(Emitter &emit, const Format &format, const Access &access,
                      bool isSingle, Visit visit) {
  Values arguments;
  for (Value *field : getFields(visit))
    arguments.push_back(*field ? *field : emit.i32(0));
  auto type = VectorType::get(4, emit.getI32Type());
  auto bits = [](bool low, bool high) {
    return (low ? 1U : 0) + (high ? 2 : 0);
  };
  func::FuncOp &function =
      functions[{static_cast<uint32_t>(format.space), format.kinds,
                 bits(format.hasSubgroups, format.hasSubgroupBarriers),
                 bits(format.hasWeakBarriers, isSingle), getBit(access.kind),
                 access.rivals, bits(access.acquired.near, access.acquired.far),
                 access.matrix ? 1U : 0}];
  if (!function) {
    Emitter inner(emit.getUnknownLoc(), emit.getContext());
    function = globals.createFunction(inner.getLoc(), "shader_visit",
                                      ValueRange(arguments).getTypes(), type);
    inner.setInsertionPointToStart(&function.front());
    for (auto [field, parameter] :
         llvm::zip_equal(getFields(visit), function.getArguments()))
      *field = parameter;
    Values results = VisitWriter(inner, format, access, visit).write(isSingle);
    func::ReturnOp::create(
        inner, ConstructOp::create(inner, type, results).getResult());
    promoteVariables(function);
  }
  Values results =
      emit.split(func::CallOp::create(emit, function, arguments).getResult(0));
  return {results[0], results[1], results[2], results[3]};
}
