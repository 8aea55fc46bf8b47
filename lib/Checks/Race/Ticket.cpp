// The first invocation counts the workgroup in the shadow memory, and tells the
// others what the count was. A program may fill its workgroup memory, so the
// number passes through one of the program's own scalars, in as many pieces as
// that takes. Afterwards the scalar gets its value back.

#include "Ticket.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Transforms/Variables.h"

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

/// AcquireRelease on workgroup memory, and what the Vulkan memory model adds.
constexpr uint32_t kWorkgroupSemantics = 0x108;
constexpr uint32_t kAvailableAndVisible = 0x6000;

Value race::shadowAtomic(Emitter &emit, StringRef opcode, Value index,
                         ValueRange values) {
  return HostAtomicOp::create(emit, emit.getI32Type(), opcode, kShadowTable,
                              index, values);
}

/// How many bits of an integer a scalar holds exactly, as a power of two.
static uint32_t getCapacity(Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return llvm::bit_floor(real.getFPMantissaWidth());
  return type.isInteger() ? std::min(type.getIntOrFloatBitWidth(), 32U) : 0;
}

namespace {
struct Cell {
  GlobalOp global;
  SmallVector<int64_t> path;
  uint32_t bits = 0;
};
} // namespace

static void findCell(Type type, Cell at, Cell &best, DenseSet<Type> &seen) {
  at.bits = getCapacity(type);
  if (at.bits > best.bits)
    best = at;
  if (!isa<StructType, ArrayType, MatrixType, VectorType>(type) ||
      !seen.insert(type).second)
    return;
  at.path.push_back(0);
  int64_t count = isa<StructType>(type) ? getPartCount(type).value_or(0) : 1;
  for (int64_t index : llvm::seq(count)) {
    at.path.back() = index;
    findCell(getPartType(type, index), at, best, seen);
  }
}

/// The roomiest scalar in the workgroup memory of `entry`, if it has any.
static Cell findCell(Globals &globals, EntryOp entry) {
  Cell best;
  DenseSet<Type> seen;
  auto visit = [&](FlatSymbolRefAttr name) {
    auto global = globals.getSymbols().lookup<GlobalOp>(name.getAttr());
    if (global && global.getType().getStorage() == spv::StorageClass::Workgroup)
      findCell(global.getType().getPointee(), {global, {}}, best, seen);
  };
  entry.walk([&](AddressOfOp address) { visit(address.getGlobalAttr()); });
  if (ArrayAttr listed = entry.getInterfaceAttr())
    llvm::for_each(listed.getAsRange<FlatSymbolRefAttr>(), visit);
  return best;
}

// Both go through 32 bits, since a narrow type may be one for storage only.
static Value encode(Emitter &emit, Value piece, Type type) {
  if (type.isInteger())
    return emit.reinterpret(emit.resize(piece, getSignless(type)), type);
  Value real = arith::UIToFPOp::create(emit, emit.getF32Type(), piece);
  if (type.isF64())
    return arith::ExtFOp::create(emit, type, real);
  return type.isF32() ? real : arith::TruncFOp::create(emit, type, real);
}

static Value decode(Emitter &emit, Value scalar) {
  Type type = scalar.getType();
  if (type.isInteger())
    return emit.resize(emit.signless(scalar), emit.getI32Type());
  if (type.getIntOrFloatBitWidth() < 32)
    scalar = arith::ExtFOp::create(emit, emit.getF32Type(), scalar);
  return arith::FPToUIOp::create(emit, emit.getI32Type(), scalar);
}

static func::FuncOp createFunction(Globals &globals, EntryOp entry) {
  Emitter emit(UnknownLoc::get(entry.getContext()), entry.getContext());
  Type word = emit.getI32Type();
  Cell cell = findCell(globals, entry);
  bool isBorrowed = cell.bits != 0;
  if (!isBorrowed)
    cell.global = globals.create(emit.getLoc(), "shader_ticket", word,
                                 spv::StorageClass::Workgroup);
  uint32_t bits = isBorrowed ? cell.bits : 32;
  func::FuncOp function = globals.createFunction(
      emit.getLoc(), "shader_draw_ticket", emit.getI1Type(), word);
  emit.setInsertionPointToStart(&function.front());
  Value pointer = emit.addressOf(cell.global);
  for (int64_t index : cell.path)
    pointer = emit.access(pointer, {emit.getI64IntegerAttr(index)});
  Type type = cast<PointerType>(pointer.getType()).getPointee();
  // As a float of 32 bits, it holds no more than one.
  if (type.isF64())
    bits = getCapacity(emit.getF32Type());

  uint32_t semantics = kWorkgroupSemantics;
  ArrayAttr memory;
  if (TargetAttr::lookup(globals.getModule()).usesVulkanMemoryModel()) {
    semantics |= kAvailableAndVisible;
    memory = emit.getStrArrayAttr({"NonPrivatePointer"});
  }
  Value isFirst =
      emit.equal(globals.loadBuiltin(emit, entry, "LocalInvocationIndex", word),
                 emit.i32(0));
  auto meet = [&] {
    BarrierOp::create(emit, static_cast<uint32_t>(spv::Scope::Workgroup),
                      semantics);
  };
  auto load = [&] { return LoadOp::create(emit, pointer, memory).getResult(); };
  auto share = [&](Value value) {
    emit.ifThen(isFirst,
                [&] { StoreOp::create(emit, value, pointer, memory); });
    meet();
  };
  auto count = [&](ShadowWord counter) {
    return race::shadowAtomic(emit, "OpAtomicIAdd", emit.i32(counter),
                              emit.i32(1));
  };

  Value drawn = emit.ifElse(
      isFirst,
      [&] {
        emit.ifThen(function.getArgument(0), [&] { count(kShadowAlone); });
        return Values{emit.add(count(kShadowWorkgroups), emit.i32(1))};
      },
      [&] { return Values{emit.i32(0)}; })[0];
  if (!isBorrowed) {
    share(drawn);
    func::ReturnOp::create(emit, load());
    return function;
  }
  Value kept = load();
  Value ticket = emit.variable(word);
  emit.store(emit.i32(0), ticket);
  meet();
  emit.forEach(emit.i32(0), emit.i32(32), emit.i32(bits), [&](Value shift) {
    Value mask = emit.i32(llvm::maskTrailingOnes<uint32_t>(bits));
    share(encode(emit, emit.bitAnd(emit.shr(drawn, shift), mask), type));
    Value piece = emit.shl(decode(emit, load()), shift);
    emit.store(emit.bitOr(emit.load(ticket), piece), ticket);
    meet();
  });
  share(kept);
  func::ReturnOp::create(emit, emit.load(ticket));
  promoteVariables(function);
  return function;
}

Value race::drawTicket(Emitter &emit, Globals &globals, EntryOp entry,
                       Value isAlone) {
  return func::CallOp::create(emit, createFunction(globals, entry), isAlone)
      .getResult(0);
}
