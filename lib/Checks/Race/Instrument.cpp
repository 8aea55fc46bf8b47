#include "Instrument.h"
#include "../Insert/Subjects.h"
#include "Footprint.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Transforms/OtherPlaces.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Ticket.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;
using namespace shaderdialect::report;
using Values = Emitter::Values;

/// The header's words from here on keep a workgroup from being counted twice.
constexpr uint32_t kFirstMark = kShadowHeaderWords / 2;

static StringRef getNoun(const Access &access) {
  if (access.matrix)
    return access.kind == Kind::Write ? "cooperative store"
                                      : "cooperative load";
  constexpr std::array<StringRef, 4> kNouns{"write", "read", "atomic write",
                                            "atomic read"};
  return kNouns[static_cast<size_t>(access.kind)];
}

/// Unrolled, a loop would take a copy of the check for each iteration.
static void keepLoopsRolled(Operation *op) {
  while ((op = op->getParentOfType<scf::WhileOp>()))
    getDialect(op).getControlAttrHelper().setAttr(
        op, Builder(op).getStrArrayAttr({"DontUnroll"}));
}

namespace {
class Instrumenter {
public:
  Instrumenter(EntryOp entry, Globals &globals, Layout &layout, Shadow &shadow,
               const Order &order, const Accesses &accesses, Policy policy)
      : entry(entry), globals(globals), layout(layout), shadow(shadow),
        order(order), accesses(accesses), policy(policy),
        places(entry.getContext()), plans(accesses.memories.size()) {}

  void run() {
    plan();
    SmallVector<Operation *> exits{entry.front().getTerminator()};
    entry.walk([&](Operation *op) {
      if (isa<LeaveOp>(op) || getOpcode(op) == Opcode::EmitMeshTasksEXT)
        exits.push_back(op);
    });
    Emitter emit(entry.getLoc(), &entry.front().front());
    emitPrologue(emit);
    emitClocks();
    for (auto [place, access] : llvm::enumerate(accesses.all))
      emitAccess(access, place);
    for (Operation *exit : exits)
      emitEpilogue(exit);
    promoteVariables(entry);
  }

private:
  struct Plan {
    Format format;
    uint32_t granuleBytes = 4;
    /// In workgroup memory, the position of its first slot.
    Value start;
  };

  void plan() {
    hasSubgroups = !order.subgroupBarriers.empty();
    for (const Access &access : accesses.all) {
      Plan &own = plans[access.memory->number];
      own.format.kinds |= getBit(access.kind);
      own.granuleBytes = std::min(own.granuleBytes, getWidestGranule(access));
      hasSubgroups |= bool(access.matrix);
      isUsed[access.memory->space] = true;
      places.add("the other access is this " + getNoun(access),
                 getAccessLocation(access.op), getFunctionName(entry));
    }
    for (auto [own, memory] : llvm::zip_equal(plans, accesses.memories))
      own.format = {memory.space, own.format.kinds, hasSubgroups,
                    !order.subgroupBarriers.empty(),
                    order.hasWeakBarrier(memory.space)};
  }

  Value loadWord(Emitter &emit, StringRef builtin) {
    return globals.loadBuiltin(emit, entry, builtin, emit.getI32Type());
  }

  Values loadTriple(Emitter &emit, StringRef builtin) {
    return emit.split(globals.loadBuiltin(
        emit, entry, builtin, VectorType::get(3, emit.getI32Type())));
  }

  static Value findHighestBit(Emitter &emit, Value word) {
    return emit.instr(emit.getI32Type(), Opcode::GlslFindUMsb, word);
  }

  /// A constant with the WorkgroupSize builtin overrides the entry point's own.
  Values emitWorkgroupSize(Emitter &emit) {
    WorkgroupSize known = getWorkgroupSize(entry);
    if (!known.empty())
      return {emit.i32(known[0]), emit.i32(known[1]), emit.i32(known[2])};
    for (auto define : globals.getModule().getOps<DefineOp>())
      if (define.getDecorations() &&
          define.getDecorationsAttr().contains("BuiltIn"))
        return emit.split(emit.signless(
            GetOp::create(emit, define.getType(), define.getSymName())));
    return llvm::map_to_vector(
        entry.getModesAttr().getAs<ArrayAttr>("LocalSizeId"),
        [&](Attribute length) { return layout.emitWord(emit, length); });
  }

  void emitPrologue(Emitter &emit) {
    Value one = emit.i32(1);
    Value header = emit.i32(kShadowHeaderWords);
    Value length = HostLengthOp::create(emit, emit.getI32Type(), kShadowTable);
    Value records = emit.div(emit.sub(emit.max(length, header), header),
                             emit.i32(int64_t{2} * kShadowRecordWords));
    positionBits = findHighestBit(emit, emit.max(records, emit.i32(2)));
    mask = emit.sub(emit.shl(one, positionBits), one);

    Value stamp;
    Value isAlone = emit.boolean(false);
    if (isUsed[Space::Buffer]) {
      stamp =
          HostWordOp::create(emit, emit.getI32Type(), kStampTable, emit.i32(0));
      isAlone = emit.equal(stamp, emit.i32(0));
    }
    identify(emit);
    auto draw = [&] {
      return Values{drawTicket(emit, globals, entry, isAlone)};
    };
    if (llvm::all_of(accesses.all, std::mem_fn(&Access::isSafeInOneRow)))
      ticket = emit.ifElse(hasRows, draw, [&] { return Values{one}; })[0];
    else
      ticket = draw()[0];
    if (stamp) {
      // A workgroup without a stamp is a dispatch of its own.
      Value own = emit.bitOr(emit.shl(ticket, one), one);
      dispatch = emit.select(isAlone, own, emit.shl(stamp, one));
      dispatchStart = mix(emit, mix(emit, dispatch));
    }
    placeWorkgroupMemory(emit);
    for (Value *variable :
         {&barriers, &subgroupBarriers, &weakBarriers[Space::Workgroup],
          &weakBarriers[Space::Buffer], &crowded}) {
      *variable = emit.variable(emit.getI32Type());
      emit.store(emit.i32(0), *variable);
    }
  }

  /// Workgroups take their half of the table in turn, as a ring.
  void placeWorkgroupMemory(Emitter &emit) {
    Value total = emit.i32(0);
    for (auto [own, memory] : llvm::zip_equal(plans, accesses.memories)) {
      if (memory.space != Space::Workgroup || own.format.kinds == 0)
        continue;
      Value bytes = emit.i32(0);
      for (GlobalOp variable : memory.variables)
        bytes = emit.max(bytes,
                         layout.emitSize(emit, {variable.getType().getPointee(),
                                                memory.isExplicit}));
      Value last = emit.bitOr(
          emit.div(emit.sub(bytes, emit.i32(1)), emit.i32(own.granuleBytes)),
          emit.i32(kGranulesPerBlock - 1));
      own.start = total;
      total = emit.add(total, emit.mul(emit.add(last, emit.i32(1)),
                                       emit.i32(own.format.getSlotCount())));
    }
    Value first = emit.mul(ticket, total);
    for (Plan &own : plans)
      if (own.start)
        own.start = emit.add(own.start, first);
  }

  void identify(Emitter &emit) {
    who = invocation = loadWord(emit, "LocalInvocationIndex");
    if (hasSubgroups)
      who = emit.bitOr(who, emit.shl(loadWord(emit, "SubgroupId"),
                                     emit.i32(kSubgroupShift)));
    size = emitWorkgroupSize(emit);
    groupId = loadTriple(emit, "WorkgroupId");
    if (!isUsed[Space::Buffer])
      return;
    // The coordinates go side by side, each in the bits that it needs. Where
    // two workgroups then pass for one, their races may be missed.
    Values counts = loadTriple(emit, "NumWorkgroups");
    group = groupId[0];
    for (size_t axis : {1, 2}) {
      Value highest = findHighestBit(emit, emit.sub(counts[axis], emit.i32(1)));
      groupBits[axis] = emit.add(highest, emit.i32(1));
      group = emit.add(emit.shl(group, groupBits[axis]), groupId[axis]);
    }
    hasRows = emit.unequal(emit.bitOr(counts[1], counts[2]), emit.i32(1));
  }

  static void increment(Emitter &emit, Value variable) {
    emit.store(emit.add(emit.load(variable), emit.i32(1)), variable);
  }

  void emitClocks() {
    for (const Order::Barrier &barrier : order.barriers) {
      Emitter emit(barrier.op);
      increment(emit, barriers);
      emit.store(emit.i32(0), subgroupBarriers);
      for (Space space : kSpaces) {
        if (barrier.orders[space])
          emit.store(emit.i32(0), weakBarriers[space]);
        else
          increment(emit, weakBarriers[space]);
      }
    }
    // Only the active invocations meet at such a barrier, so their counts may
    // differ. Each leaves it with more than any of them had.
    for (Operation *barrier : order.subgroupBarriers) {
      Emitter emit(barrier);
      ArrayAttr list = emit.getArrayAttr(
          {emit.getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Subgroup)),
           emit.getStringAttr("Reduce"), emit.getUnitAttr()});
      Value most =
          InstrOp::create(emit, emit.getI32Type(), Opcode::GroupNonUniformUMax,
                          emit.load(subgroupBarriers), list)
              .getResult();
      emit.store(
          emit.min(emit.add(most, emit.i32(1)), emit.i32(kLastSubgroupClock)),
          subgroupBarriers);
    }
  }

  void emitEpilogue(Operation *exit) {
    Emitter emit(exit);
    emit.ifThen(emit.unequal(emit.load(crowded), emit.i32(0)), [&] {
      Value mark = emit.add(emit.bitAnd(ticket, emit.i32(kFirstMark - 1)),
                            emit.i32(kFirstMark));
      Value last = shadowAtomic(emit, "OpAtomicExchange", mark, ticket);
      emit.ifThen(emit.unequal(last, ticket), [&] {
        shadowAtomic(emit, "OpAtomicIAdd", emit.i32(kShadowCrowded),
                     emit.i32(1));
      });
    });
  }

  /// All of a visit but its granules.
  Visit begin(Emitter &emit, const Access &access, uint32_t place,
              Value buffer) {
    const Plan &own = plans[access.memory->number];
    Visit visit;
    visit.mask = mask;
    visit.start = own.start;
    visit.tag = ticket;
    visit.group = group;
    if (access.memory->space == Space::Buffer) {
      // A task shader and its mesh shader have one stamp.
      uint32_t number =
          2 * access.memory->number + (entry.getStage() == Stage::Mesh ? 1 : 0);
      Value key = emit.i32(number);
      if (buffer)
        key = emit.add(key, emit.mul(buffer, emit.i32(0x10127)));
      visit.tag = emit.bitXor(dispatch, emit.shl(key, emit.i32(16)));
      // The highest bits of such a product keep the first few keys far apart.
      Value product = emit.mul(key, emit.i32(kMultiplier));
      Value high = emit.shr(product, emit.sub(emit.i32(32), positionBits));
      Value start = emit.add(high, emit.shl(product, positionBits));
      visit.start = emit.bitAnd(emit.add(start, dispatchStart),
                                emit.i32(-int64_t{kGranulesPerBlock}));
    }
    visit.who =
        emit.bitOr(who, emit.i32(place << kPlaceShift |
                                 (access.matrix ? kCooperative : 0) |
                                 (access.released.near ? kReleasedNear : 0) |
                                 (access.released.far ? kReleasedFar : 0)));
    uint32_t shift = own.format.getClockShift();
    Value count = emit.load(barriers);
    visit.era = emit.shr(count, emit.i32(32 - shift));
    visit.clock = emit.shl(count, emit.i32(shift));
    visit.clock = emit.bitOr(visit.clock, emit.shl(emit.load(subgroupBarriers),
                                                   emit.i32(kValueBits)));
    visit.weakBarriers = emit.load(weakBarriers[access.memory->space]);
    return visit;
  }

  void emitAccess(const Access &access, uint32_t place) {
    keepLoopsRolled(access.op);
    Emitter emit(getAccessLocation(access.op), access.op);
    Value condition = isReal(emit, layout, access, policy.mayOverrun);
    auto require = [&](Value more) {
      condition = condition ? emit.bitAnd(condition, more) : more;
    };
    if (access.isSafeInOneRow)
      require(hasRows);
    // An exchange that fails has written nothing.
    if (getOpcode(access.op) == Opcode::AtomicCompareExchange &&
        access.kind == Kind::AtomicWrite) {
      emit.setInsertionPointAfter(access.op);
      Value expected =
          layout.emitWord(emit, getIdOperand(cast<InstrOp>(access.op), 5));
      require(
          emit.equal(expected, layout.emitWord(emit, access.op->getResult(0))));
    }
    auto body = [&] {
      Outcome outcome = visitAll(emit, access, place);
      emit.ifThen(emit.unequal(outcome.verdict, emit.i32(kNoRace)),
                  [&] { report(emit, access, outcome); });
    };
    if (condition)
      emit.ifThen(condition, body);
    else
      body();
  }

  Outcome visitAll(Emitter &emit, const Access &access, uint32_t place) {
    const Plan &own = plans[access.memory->number];
    Position position = locate(emit, layout, access);
    Visit common = begin(emit, access, place, position.buffer);
    Outcome worst;
    auto add = [&](const Visit &visit) {
      Outcome next = shadow.visit(emit, own.format, access,
                                  getNumber(visit.count) == 1U, visit);
      emit.store(emit.bitOr(emit.load(crowded), next.crowded), crowded);
      if (worst.verdict) {
        Value isWorse = emit.below(worst.verdict, next.verdict);
        for (auto part : {&Outcome::verdict, &Outcome::who, &Outcome::group})
          next.*part = emit.select(isWorse, next.*part, worst.*part);
      }
      worst = next;
    };
    if (access.matrix) {
      describeMatrix(emit, layout, access, position.offset, own.granuleBytes,
                     common);
      common.lane = loadWord(emit, "SubgroupLocalInvocationId");
      common.lanes = loadWord(emit, "SubgroupSize");
      add(common);
    }
    for (ArrayRef<Leaf> run : findRuns(access)) {
      Visit visit = common;
      describeRun(emit, access, run, position.offset, own.granuleBytes, visit);
      add(visit);
    }
    return worst;
  }

  /// As a report names an invocation of this stage.
  Value getOtherInvocation(Emitter &emit, const Access &access, Value packed,
                           Value index) {
    Values id = groupId;
    if (access.memory->space == Space::Buffer) {
      for (size_t axis : {2, 1}) {
        Value rest = emit.shr(packed, groupBits[axis]);
        id[axis] = emit.sub(packed, emit.shl(rest, groupBits[axis]));
        packed = rest;
      }
      id[0] = packed;
    }
    if (entry.getStage() == Stage::Compute) {
      for (size_t axis : {0, 1, 2}) {
        Value rest = axis == 2 ? emit.i32(0) : emit.div(index, size[axis]);
        Value origin = emit.mul(emit.sub(id[axis], rest), size[axis]);
        id[axis] = emit.add(origin, index);
        index = rest;
      }
    }
    return ConstructOp::create(emit, VectorType::get(3, emit.getI32Type()), id);
  }

  /// The element's name, with a placeholder for each of `values`.
  std::string nameElement(Emitter &emit, const Access &access, Values &values) {
    shader::Place element(access.pointer, globals.getSymbols());
    StringRef noun =
        access.memory->space == Space::Workgroup ? "a variable" : "a buffer";
    std::string name = escapeMessage(
        element.describe(noun, emit.getLoc(), policy.namesBindings));
    // The name has empty brackets for its last steps, if not for all.
    size_t end = name.size();
    for (const Descent &step : llvm::reverse(access.steps)) {
      if (isa<StructType>(step.holder.type))
        continue;
      end = StringRef(name).take_front(end).rfind("[]");
      if (end == StringRef::npos)
        break;
      std::optional<uint64_t> number = getNumber(step.index);
      name.insert(end + 1, number ? std::to_string(*number) : "{}");
      if (!number)
        values.insert(values.begin(), layout.emitWord(emit, step.index));
    }
    return name;
  }

  void report(Emitter &emit, const Access &access, const Outcome &outcome) {
    Values values;
    std::string element = nameElement(emit, access, values);
    Value index = emit.bitAnd(outcome.who, emit.i32(kInvocationMask));
    std::string ending;
    // A report names only the workgroup of such a shader.
    if (entry.getStage() != Stage::Compute) {
      ending = " (local invocations {:u} and {:u})";
      values.append({invocation, index});
    }
    Value other = getOtherInvocation(emit, access, outcome.group, index);
    Value place = emit.bitAnd(emit.shr(outcome.who, emit.i32(kPlaceShift)),
                              emit.i32(kMostPlaces - 1));
    auto check = [&](Verdict verdict, const Twine &text) {
      Value holds = emit.unequal(outcome.verdict, emit.i32(verdict));
      std::string message =
          ("data race on " + element + ": " + text + ending).str();
      Operation *op = nullptr;
      if (verdict == kRace && !policy.goesOn)
        op = AssertOp::create(emit, holds, message, values);
      else
        op = ExpectOp::create(emit, holds, message, values, verdict != kRace);
      setFindingKind(op, checks::kRace.name);
      places.attach(op, place, other);
    };
    StringRef noun = getNoun(access);
    if (access.kind == Kind::Write &&
        (access.rivals & getBit(Kind::Write)) != 0)
      check(kSameValue, "two invocations write the same value, in no order");
    if (order.hasWeakBarrier(access.memory->space))
      check(kNoMemoryBarrier,
            "the barrier between another invocation's access and this " + noun +
                " has no memory barrier for " +
                (access.memory->space == Space::Buffer ? "buffers"
                                                       : "workgroup memory"));
    check(kRace,
          "nothing orders this " + noun + " and another invocation's access");
  }

  EntryOp entry;
  Globals &globals;
  Layout &layout;
  Shadow &shadow;
  const Order &order;
  const Accesses &accesses;
  Policy policy;
  OtherPlaces places;
  /// By the memory's number.
  std::vector<Plan> plans;
  BySpace<bool> isUsed;
  bool hasSubgroups = false;

  /// What the prologue computes.
  Value positionBits, mask, ticket, dispatch, dispatchStart, invocation, who,
      group, hasRows;
  Values size, groupId;
  std::array<Value, 3> groupBits;
  /// Variables.
  Value barriers, subgroupBarriers, crowded;
  BySpace<Value> weakBarriers;
};
} // namespace

void race::instrument(EntryOp entry, Globals &globals, Layout &layout,
                      Shadow &shadow, const Order &order,
                      const Accesses &accesses, Policy policy) {
  assert(accesses.all.size() <= kMostPlaces && "a record cannot name them all");
  Instrumenter(entry, globals, layout, shadow, order, accesses, policy).run();
}
