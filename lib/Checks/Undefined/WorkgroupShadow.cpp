#include "WorkgroupShadow.h"
#include "ShaderDialect/Analysis/WorkgroupMemory.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"

#include <numeric>

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

constexpr int64_t kUnwritten = 0, kDefined = 1, kFirstCopy = 2;

/// The array's size is a multiple of this, so that the program's own arrays
/// keep their alignment whichever comes first.
constexpr uint64_t kGranule = 16;
/// For the words that stop a workgroup after an abort.
constexpr uint64_t kSpareBytes = 32;

/// The words that every entry point in `memories` has room for.
static uint64_t countFreeWords(ArrayRef<const WorkgroupMemory *> memories,
                               std::optional<uint64_t> limit) {
  uint64_t free = UINT32_MAX;
  for (const WorkgroupMemory *memory : memories) {
    uint64_t taken = llvm::alignTo(memory->bytes, kGranule) + kSpareBytes;
    if (memory->isExplicit || (limit && (!memory->isFixed || taken > *limit)))
      return 0;
    if (limit)
      free = std::min(free, llvm::alignDown(*limit - taken, kGranule) / 4);
  }
  return free;
}

WorkgroupShadow::WorkgroupShadow(const Program &program, const Origins &origins,
                                 const Reach &reach, Globals &globals,
                                 std::optional<uint64_t> limit)
    : globals(globals) {
  SmallVector<const Object *> wanted;
  for (const Object &object : program.getObjects())
    if (object.isWorkgroup() &&
        (reach.findFresh(object) || reach.findStored(object)))
      wanted.push_back(&object);
  if (wanted.empty())
    return;
  DenseMap<Operation *, WorkgroupMemory> memories =
      findWorkgroupMemory(program.graph, program.symbols);
  auto uses = [](const WorkgroupMemory &memory, const Object *object) {
    return llvm::is_contained(memory.variables, object->global);
  };
  SmallVector<const WorkgroupMemory *> concerned;
  for (const WorkgroupMemory &memory : llvm::make_second_range(memories))
    if (llvm::any_of(wanted, [&](auto *one) { return uses(memory, one); }))
      concerned.push_back(&memory);
  uint64_t free = countFreeWords(concerned, limit);

  auto countLeaves = [&](const Object *object) {
    return program.leaves.countInFull(object->getType());
  };
  llvm::sort(wanted, [&](const Object *a, const Object *b) {
    return std::pair(countLeaves(a), a->number) <
           std::pair(countLeaves(b), b->number);
  });
  for (const Object *object : wanted) {
    Slot slot{
        words, 1, reach.findFresh(*object) ? origins.getTag(*object) : 0, {}};
    if (const Doubt *stored = reach.findStored(*object))
      slot.stored = stored->origins;
    slot.width =
        llvm::PowerOf2Ceil(llvm::Log2_64_Ceil(kFirstCopy + slot.stored.size()));
    auto countWords = [&] {
      return llvm::divideCeil(countLeaves(object) * slot.width, 32);
    };
    // With less room, whatever is stored counts as defined.
    bool fits = countLeaves(object) != 0 && words + countWords() <= free;
    if (!fits) {
      leftOut.push_back(object);
      slot.stored.clear();
      slot.width = 1;
      if (!slot.fresh || countLeaves(object) == 0 ||
          words + countWords() > free)
        continue;
    }
    words += countWords();
    slots[object] = slot;
    for (const auto &[entry, memory] : memories)
      if (uses(memory, object))
        entries.insert(entry);
  }
  if (words == 0)
    return;
  Builder builder(globals.getModule());
  array = globals.create(
      builder.getUnknownLoc(), "shader_written",
      ArrayType::get(builder.getI32Type(), llvm::alignTo(words, kGranule / 4)),
      spv::StorageClass::Workgroup);
}

void WorkgroupShadow::emitPrologue(ShadowBuilder &emit, EntryOp entry) {
  if (!entries.contains(entry))
    return;
  Value own = globals.loadBuiltin(emit, entry, "LocalInvocationIndex",
                                  emit.getI32Type());
  auto clear = [&](Value word) {
    emit.atomic(Opcode::AtomicStore, emit.access(emit.addressOf(array), {word}),
                emit.i32(kUnwritten));
  };
  Value end = emit.i32(words);
  WorkgroupSize size = getWorkgroupSize(entry);
  if (size.empty())
    emit.ifThen(emit.equal(own, emit.i32(0)),
                [&] { emit.forEach(own, end, emit.i32(1), clear); });
  else
    emit.forEach(own, end, emit.i32(int64_t{size[0]} * size[1] * size[2]),
                 clear);
  BarrierOp::create(
      emit, llvm::to_underlying(spv::Scope::Workgroup),
      llvm::to_underlying(spv::MemorySemanticsMask::AcquireRelease |
                          spv::MemorySemanticsMask::WorkgroupMemory));
}

SmallVector<WorkgroupShadow::Run> WorkgroupShadow::locate(ShadowBuilder &emit,
                                                          const Part &part,
                                                          const Slot &slot,
                                                          Value &isInside) {
  // The first leaf is `fixed + moving`, and `moving` a multiple of `grain`.
  unsigned fixed = 0;
  unsigned grain = 32 / slot.width;
  Value moving = emit.i32(0);
  for (const Part::Step &step : part.steps) {
    if (!step.index && step.known < getPartCount(step.composite)) {
      fixed += emit.leaves.findInFull(step.composite, step.known);
      continue;
    }
    unsigned stride = emit.leaves.findInFull(step.composite, 1);
    grain = std::gcd(grain, stride);
    moving = emit.add(
        moving, emit.mul(emit.clampIndex(step, isInside), emit.i32(stride)));
  }
  SmallVector<Run> runs;
  unsigned count = emit.leaves.countInFull(part.type);
  for (unsigned first = 0; first < count; first += runs.back().count) {
    Value bit = emit.mul(emit.add(moving, emit.i32(fixed + first)),
                         emit.i32(slot.width));
    Value word = emit.add(emit.shr(bit, emit.i32(5)), emit.i32(slot.firstWord));
    runs.push_back({emit.access(emit.addressOf(array), {word}),
                    emit.bitAnd(bit, emit.i32(31)), first,
                    std::min(count - first, grain - (fixed + first) % grain)});
  }
  return runs;
}

Value WorkgroupShadow::encode(ShadowBuilder &emit, const Slot &slot,
                              Value tag) {
  Value code = emit.i32(kDefined);
  if (tag)
    for (auto [index, origin] : llvm::enumerate(slot.stored))
      code =
          emit.select(emit.isFrom(tag, origin, slot.stored),
                      emit.i32(kFirstCopy + static_cast<int64_t>(index)), code);
  return code;
}

Value WorkgroupShadow::decode(ShadowBuilder &emit, const Slot &slot,
                              Value code) {
  Value tag = emit.i32(0);
  auto map = [&](int64_t from, Tag to) {
    tag = emit.select(emit.equal(code, emit.i32(from)), emit.i32(to), tag);
  };
  if (slot.fresh)
    map(kUnwritten, slot.fresh);
  for (auto [index, origin] : llvm::enumerate(slot.stored))
    map(kFirstCopy + static_cast<int64_t>(index), origin);
  return tag;
}

Value WorkgroupShadow::load(ShadowBuilder &emit, const Part &part) {
  auto found = slots.find(part.object);
  if (found == slots.end() || !emit.hasFewLeaves(part.type))
    return {};
  const Slot &slot = found->second;
  Value isInside;
  Emitter::Values tags;
  for (const Run &run : locate(emit, part, slot, isInside)) {
    Value fields =
        emit.shr(emit.atomic(Opcode::AtomicLoad, run.word), run.shift);
    for (unsigned leaf : llvm::seq(run.count)) {
      Value code =
          emit.bitAnd(emit.shr(fields, emit.i32(int64_t{leaf} * slot.width)),
                      emit.i32((1 << slot.width) - 1));
      Value tag = decode(emit, slot, code);
      tags.push_back(isInside ? emit.onlyIf(isInside, tag) : tag);
    }
  }
  return emit.assemble(part.type, Plane::Tag, tags);
}

/// Whatever is stored in a large part counts as defined.
void WorkgroupShadow::storeMany(ShadowBuilder &emit, const Part &part) {
  auto storeAt = [&](Value index, int64_t known) {
    Part inner = part;
    inner.steps.push_back({part.type, index, known});
    inner.type = getPartType(part.type, known);
    store(emit, inner, {});
  };
  if (isa<ArrayType>(part.type))
    return emit.forEach(emit.i32(0), emit.getLength(part.type), emit.i32(1),
                        [&](Value index) { storeAt(index, 0); });
  for (int64_t index : llvm::seq<int64_t>(getPartCount(part.type).value_or(0)))
    storeAt(nullptr, index);
}

void WorkgroupShadow::store(ShadowBuilder &emit, const Part &part,
                            Shadow shadow) {
  auto found = slots.find(part.object);
  if (found == slots.end())
    return;
  if (!emit.hasFewLeaves(part.type))
    return storeMany(emit, part);
  const Slot &slot = found->second;
  SmallVector<Path> paths = Leaves::getPaths(part.type);
  Value isInside;
  for (const Run &run : locate(emit, part, slot, isInside)) {
    Value fields = emit.i32(0);
    for (unsigned leaf : llvm::seq(run.count)) {
      const Path &path = paths[run.first + leaf];
      Value tag = emit.extract(shadow.tag, path);
      // A field has no room for known bits, so a leaf with some is defined.
      if (Value known = emit.extract(shadow.known, path))
        tag = emit.onlyIf(emit.equal(known, emit.like(known, 0)), tag);
      if (isInside)
        tag = emit.onlyIf(isInside, tag);
      fields =
          emit.bitOr(fields, emit.shl(encode(emit, slot, tag),
                                      emit.i32(int64_t{leaf} * slot.width)));
    }
    // In this order, no other invocation sees the field as never written.
    fields = emit.shl(fields, run.shift);
    emit.atomic(Opcode::AtomicOr, run.word, fields);
    if (slot.width == 1)
      continue;
    Value all = emit.shl(
        emit.i32(llvm::maskTrailingOnes<uint32_t>(run.count * slot.width)),
        run.shift);
    emit.atomic(Opcode::AtomicAnd, run.word,
                emit.bitOr(emit.bitNot(all), fields));
  }
}
