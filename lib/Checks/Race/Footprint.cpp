#include "Footprint.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;
using Values = Emitter::Values;

static uint32_t getComponentBytes(const Access &access) {
  return getScalarBytes(
      cast<TypeAttr>(access.matrix.getOperands()[0]).getValue());
}

uint32_t race::getWidestGranule(const Access &access) {
  if (!access.memory->isExplicit)
    return 1;
  uint64_t bytes = 4;
  for (const Leaf &leaf : access.leaves)
    bytes = std::min(bytes, leaf.bytes);
  if (access.matrix)
    return std::min({4U, getComponentBytes(access),
                     getScalarBytes(getElementTypeOrSelf(access.part.type))});
  return bytes;
}

SmallVector<ArrayRef<Leaf>> race::findRuns(const Access &access) {
  SmallVector<ArrayRef<Leaf>> runs;
  for (ArrayRef<Leaf> rest = access.leaves; !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() &&
           rest[length].offset ==
               rest[length - 1].offset + rest[length - 1].bytes)
      ++length;
    runs.push_back(rest.take_front(length));
    rest = rest.drop_front(length);
  }
  return runs;
}

/// The words of a scalar of 64 bits, the low one first.
static Values splitWide(Emitter &emit, Value scalar) {
  TargetAttr target = TargetAttr::lookup(emit.getBlock()->getParentOp());
  // Only the KHR extension allows a cast from an address to a pair of words.
  if (isa<PointerType>(scalar.getType()) && target.getExtensions() &&
      llvm::is_contained(target.getExtensions(),
                         emit.getStringAttr("SPV_EXT_physical_storage_buffer")))
    scalar = emit.instr(emit.getI64Type(), Opcode::ConvertPtrToU, scalar);
  return emit.split(emit.instr(VectorType::get(2, emit.getI32Type()),
                               Opcode::Bitcast, scalar));
}

/// The bits of a scalar, in one word or two.
static Values getWords(Emitter &emit, Value scalar) {
  Type type = scalar.getType();
  Type word = emit.getI32Type();
  if (getScalarBytes(type) == 8)
    return splitWide(emit, scalar);
  if (type.isIntOrIndex())
    return {emit.resize(emit.signless(scalar), word)};
  Type single = emit.getF32Type();
  Value wide =
      type == single ? scalar : arith::ExtFOp::create(emit, single, scalar);
  if (!type.isF16())
    return {emit.reinterpret(wide, word)};
  Value pair = ConstructOp::create(emit, VectorType::get(2, single),
                                   ValueRange{wide, emit.zero(single)});
  return {emit.instr(word, Opcode::GlslPackHalf2x16, pair)};
}

Position race::locate(Emitter &emit, Layout &layout, const Access &access) {
  if (!access.global) {
    Values address = splitWide(emit, access.pointer);
    return {address[1], address[0]};
  }
  Position position{Value(), emit.i32(0)};
  for (auto [depth, step] : llvm::enumerate(access.steps)) {
    if (depth == 0 && access.memory->space == Space::Buffer &&
        isa<ArrayType>(step.holder.type))
      position.buffer = layout.emitWord(emit, step.index);
    else
      position.offset = emit.add(
          position.offset, layout.emitOffset(emit, step.holder, step.index));
  }
  return position;
}

static Value toGranules(Emitter &emit, Value bytes, uint32_t granuleBytes) {
  return emit.shr(bytes, emit.i32(llvm::Log2_32(granuleBytes)));
}

/// What `scalar` puts into each of its granules.
static Values cut(Emitter &emit, Value scalar, const Leaf &leaf,
                  uint32_t granuleBytes) {
  Values words = getWords(emit, scalar);
  if (leaf.bytes == granuleBytes)
    return {words.size() == 1 ? words[0]
                              : emit.bitXor(words[0], mix(emit, words[1]))};
  if (granuleBytes == 4)
    return words;
  Values pieces;
  Value mask = emit.i32(llvm::maskTrailingOnes<uint32_t>(8 * granuleBytes));
  for (uint32_t byte = 0; byte < leaf.bytes; byte += granuleBytes)
    pieces.push_back(emit.bitAnd(
        emit.shr(words[byte / 4], emit.i32(int64_t{8} * (byte % 4))), mask));
  return pieces;
}

void race::describeRun(Emitter &emit, const Access &access, ArrayRef<Leaf> run,
                       Value offset, uint32_t granuleBytes, Visit &visit) {
  uint64_t start = run.front().offset;
  uint64_t bytes = run.back().offset + run.back().bytes - start;
  visit.granule =
      toGranules(emit, emit.add(offset, emit.i32(static_cast<int64_t>(start))),
                 granuleBytes);
  visit.count = emit.i32(static_cast<int64_t>(bytes / granuleBytes));
  if (access.kind != Kind::Write)
    return;
  Value whole = cast<StoreOp>(access.op).getValue();
  size_t turn = 0;
  for (const Leaf &leaf : run) {
    Value scalar =
        leaf.path.empty() ? whole : ExtractOp::create(emit, whole, leaf.path);
    for (Value piece : cut(emit, scalar, leaf, granuleBytes)) {
      Value &value = visit.values[turn++ % visit.values.size()];
      value = value ? emit.bitXor(mix(emit, value), piece) : piece;
    }
  }
}

void race::describeMatrix(Emitter &emit, Layout &layout, const Access &access,
                          Value offset, uint32_t granuleBytes, Visit &visit) {
  auto op = cast<InstrOp>(access.op);
  bool stores = access.kind == Kind::Write;
  ArrayAttr shape = access.matrix.getOperands();
  Value lines = layout.emitWord(emit, shape[2]);
  Value length = layout.emitWord(emit, shape[3]);
  if (access.isColumnMajor)
    std::swap(lines, length);
  // The stride counts what the pointer points to, whatever the matrix holds.
  Type unit = access.part.type;
  uint32_t scalarBytes = getScalarBytes(getElementTypeOrSelf(unit));
  uint32_t realBytes = access.memory->isExplicit ? granuleBytes : scalarBytes;
  visit.granule = toGranules(emit, offset, granuleBytes);
  visit.lineLength = toGranules(
      emit, emit.mul(length, emit.i32(getComponentBytes(access))), realBytes);
  visit.count = emit.mul(lines, visit.lineLength);
  visit.stride = emit.mul(
      layout.emitWord(emit, getIdOperand(op, stores ? 3 : 2)),
      emit.i32(getPartCount(unit).value_or(1) * scalarBytes / realBytes));
  if (!stores)
    return;
  // Nobody knows which elements an invocation holds. But two subgroups that
  // store equal matrices agree, lane by lane, in the first.
  Value first = InstrOp::create(emit, cast<TypeAttr>(shape[0]).getValue(),
                                Opcode::CompositeExtract, op->getOperand(1),
                                emit.getArrayAttr({emit.getUnitAttr(),
                                                   emit.getI64IntegerAttr(0)}))
                    .getResult();
  visit.values[0] = getWords(emit, first).back();
}

/// The pointer that the first `count` steps of `access` give.
static Value getPrefix(Emitter &emit, const Access &access, size_t count) {
  Value root = getRootPointer(access.pointer);
  if (count == 0)
    return root;
  Value pointer = emit.access(
      root,
      llvm::map_to_vector(ArrayRef(access.steps).take_front(count),
                          [](const Descent &step) { return step.index; }));
  if (isNonUniform(access.pointer))
    markNonUniform(pointer.getDefiningOp());
  return pointer;
}

/// When the result of `op` is chosen, if it is only an arm of a select; else
/// null. For `c ? a : b`, glslang loads both variables whatever `c` is.
static Value isChosen(Emitter &emit, Operation *op) {
  if (!isa<LoadOp>(op) || !op->hasOneUse())
    return {};
  auto choice = dyn_cast<arith::SelectOp>(*op->user_begin());
  if (!choice || choice->getBlock() != op->getBlock())
    return {};
  Value condition = choice.getCondition();
  Operation *test = condition.getDefiningOp();
  if (!condition.getType().isInteger() ||
      (test && test->getBlock() == op->getBlock() &&
       !test->isBeforeInBlock(op)))
    return {};
  return choice.getTrueValue() == op->getResult(0) ? condition
                                                   : emit.bitNot(condition);
}

Value race::isReal(Emitter &emit, Layout &layout, const Access &access,
                   bool mayOverrun) {
  Value real = isChosen(emit, access.op);
  auto require = [&](Value condition) {
    real = real ? emit.bitAnd(real, condition) : condition;
  };
  // A load of an address cannot be skipped, and runs with index 0 instead.
  bool isRedirected =
      isa<LoadOp>(access.op) &&
      Type(access.part.type)
          .walk([](PointerType) { return WalkResult::interrupt(); })
          .wasInterrupted();
  for (auto [depth, step] : llvm::enumerate(access.steps)) {
    auto index = dyn_cast<Value>(step.index);
    auto choice = index ? index.getDefiningOp<arith::SelectOp>() : nullptr;
    if (isRedirected && choice && getNumber(choice.getFalseValue()) == 0U)
      require(choice.getCondition());
    auto array = dyn_cast<ArrayType>(step.holder.type);
    GlobalOp global = access.global;
    if (!mayOverrun || !global || depth == 0 || !array || !array.isRuntime() ||
        (global.getType().getStorage() == spv::StorageClass::Uniform &&
         isDeclaredReadOnly(global)))
      continue;
    Value length =
        ArrayLengthOp::create(emit, getPrefix(emit, access, depth - 1));
    require(emit.below(layout.emitWord(emit, step.index), length));
  }
  return real;
}
