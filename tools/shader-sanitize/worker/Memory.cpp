#include "Memory.h"
#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Checks/TableSlot.h"
#include "ShaderDialect/Report/Tables.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

namespace shaderdialect::layer::proof {

//===----------------------------------------------------------------------===//
// What the host knows
//===----------------------------------------------------------------------===//

std::optional<Input> matchState(Value value) {
  auto word = value.getDefiningOp<HostWordOp>();
  APInt index;
  if (!word || word.getTable() < report::kFirstSetTable ||
      !matchPattern(word.getIndex(), m_ConstantInt(&index)) ||
      index.urem(report::kSlotSize) != report::kSlotState)
    return std::nullopt;
  return Input{Input::Source::Descriptor,
               word.getTable() - report::kFirstSetTable,
               static_cast<uint32_t>(index.getZExtValue() / report::kSlotSize)};
}

Register Memory::getLength(ArrayLengthOp op) {
  Value buffer = op.getBuffer();
  GlobalOp global = buffer.getDefiningOp<AddressOfOp>()
                        ? getRootGlobal(buffer, symbols)
                        : nullptr;
  std::optional<TableSlot> slot = findSlot(global);
  if (!slot || !op.getType().isInteger(32))
    return values.makeUnknown(op.getType()).front();
  LaidOutType block(global.getType().getPointee());
  auto last = static_cast<int64_t>(
                  cast<StructType>(block.getType()).getMembers().size()) -
              1;
  Register state =
      writer.input({Input::Source::Descriptor,
                    slot->table - report::kFirstSetTable, slot->slot});
  // The shader may ask for the length for its own use, so it must be exact.
  Register least = writer.constant(report::kEmptyRange + block.getOffset(last));
  writer.check(writer.apply(Op::Not, writer.apply(Op::Less, {state, least})));
  return writer.apply(Op::Divide,
                      {writer.apply(Op::Subtract, {state, least}),
                       writer.constant(block.getPart(last).getStride())});
}

Register Memory::computeBuiltin(StringRef name, uint32_t component) {
  auto choose = [&](Register limit) { return writer.apply(Op::Below, limit); };
  auto addProduct = [&](Register sum, Register value, uint32_t times) {
    return writer.apply(
        Op::Add,
        {sum, writer.apply(Op::Multiply, {value, writer.constant(times)})});
  };
  if (name == "NumWorkgroups")
    return writer.input({Input::Source::Workgroups, 0, component});
  if (name == "WorkgroupId")
    return choose(loadBuiltin("NumWorkgroups", component));
  if (name == "LocalInvocationId")
    return choose(writer.constant(size[component]));
  if (name == "GlobalInvocationId") {
    Register group = loadBuiltin("WorkgroupId", component);
    return addProduct(loadBuiltin("LocalInvocationId", component), group,
                      size[component]);
  }
  if (name == "LocalInvocationIndex") {
    Register index = writer.constant(0);
    for (uint32_t axis : {2, 1, 0})
      index =
          addProduct(loadBuiltin("LocalInvocationId", axis), index, size[axis]);
    return index;
  }
  if (name == "SubgroupSize")
    return writer.input({Input::Source::SubgroupSize});
  if (name == "SubgroupLocalInvocationId")
    return choose(loadBuiltin("SubgroupSize", 0));
  if (name != "NumSubgroups" && name != "SubgroupId")
    return 0;
  // Devices fill their subgroups, though some start a new one with each row.
  Register lanes = loadBuiltin("SubgroupSize", 0);
  auto countSubgroups = [&](uint32_t invocations) {
    return writer.apply(
        Op::Divide,
        {writer.apply(Op::Add, {lanes, writer.constant(invocations - 1)}),
         lanes});
  };
  uint32_t rows = size[1] * size[2];
  Register most = addProduct(writer.constant(0), countSubgroups(size[0]), rows);
  if (name == "SubgroupId")
    return choose(most);
  Register least = countSubgroups(size[0] * rows);
  Register spare = writer.apply(Op::Subtract, {most, least});
  return writer.apply(
      Op::Add,
      {least, choose(writer.apply(Op::Add, {spare, writer.constant(1)}))});
}

/// 0 for a builtin that the host knows nothing of.
Register Memory::loadBuiltin(StringRef name, uint32_t component) {
  Register &known = builtins[{name, component}];
  if (known == 0 && !size.empty())
    known = writer.atStart([&] { return computeBuiltin(name, component); });
  return known;
}

static void loadPushed(PlanWriter &writer, Values &values,
                       const LaidOutType &type, uint64_t offset,
                       Leaves &leaves) {
  if (values.getWidths(type.getType()) == SmallVector<uint8_t>{0})
    return leaves.push_back(0);
  if (type.getType().isInteger(32) && offset % 4 == 0)
    return leaves.push_back(writer.input(
        {Input::Source::Pushed, 0, static_cast<uint32_t>(offset / 4)}));
  if (type.getType().isInteger())
    return leaves.append(values.makeUnknown(type.getType()));
  for (uint32_t index : llvm::seq(getPartCount(type.getType()).value_or(0)))
    loadPushed(writer, values, type.getPart(index),
               offset + type.getOffset(index), leaves);
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

Memory::Place Memory::declare(PointerType type) {
  uint32_t count = values.getWidths(type.getPointee()).size();
  return {writer.addVariables(count), count, 0};
}

std::optional<Memory::Place> Memory::findPlace(GlobalOp global) {
  if (global.getType().getStorage() != spv::StorageClass::Private)
    return std::nullopt;
  if (!globals.contains(global))
    globals.insert({global, declare(global.getType())});
  return globals.at(global);
}

void Memory::pass(Value from, Value to) {
  places.erase(to);
  if (auto found = places.find(from); found != places.end())
    places.insert({to, Place(found->second)});
}

void Memory::escape(Value pointer) {
  if (auto found = places.find(pointer); found != places.end())
    for (uint32_t leaf : llvm::seq(found->second.count))
      writer.distrust(found->second.first + leaf);
}

static bool isOnlyRead(Value pointer) {
  return llvm::all_of(pointer.getUsers(), [](Operation *user) {
    return isa<LoadOp>(user) ||
           (isa<AccessOp>(user) && isOnlyRead(user->getResult(0)));
  });
}

void Memory::escapeWritesOf(Operation *function) {
  function->walk([&](AddressOfOp op) {
    translate(op);
    if (!isOnlyRead(op))
      escape(op);
  });
}

std::optional<Leaves> Memory::load(LoadOp op) {
  Value pointer = op.getPointer();
  SmallVector<uint8_t> widths = values.getWidths(op.getType());
  Leaves leaves;
  if (auto found = places.find(pointer); found != places.end()) {
    auto [first, count, leaf] = found->second;
    if (!leaf)
      return std::nullopt;
    for (auto [index, bits] : llvm::enumerate(widths))
      leaves.push_back(writer.get(first + *leaf + index, bits));
    return leaves;
  }
  GlobalOp global = getRootGlobal(pointer, symbols);
  if (!global)
    return std::nullopt;
  BytePlace place = BytePlace::find(pointer);
  if (!place.terms.empty() || place.offset < 0 ||
      !place.base.getDefiningOp<AddressOfOp>())
    return std::nullopt;
  if (global.getType().getStorage() == spv::StorageClass::PushConstant) {
    loadPushed(writer, values, place.pointee, place.offset, leaves);
    return leaves;
  }
  StringRef name = getBuiltinName(global);
  for (auto [index, bits] : llvm::enumerate(widths)) {
    uint64_t component = place.offset / 4 + index;
    leaves.push_back(bits == 32 && component < 3 ? loadBuiltin(name, component)
                                                 : 0);
    if (leaves.back() == 0)
      return std::nullopt;
  }
  return leaves;
}

void Memory::store(StoreOp op) {
  escape(op.getValue());
  auto found = places.find(op.getPointer());
  if (found == places.end())
    return;
  auto [first, count, leaf] = found->second;
  Leaves leaves = leaf ? values.get(op.getValue()) : Leaves(count, 0);
  for (auto [index, value] : llvm::enumerate(leaves))
    writer.set(first + leaf.value_or(0) + index, value);
}

bool Memory::translate(Operation *op) {
  std::optional<Leaves> result;
  if (auto variable = dyn_cast<VariableOp>(op)) {
    Place place = declare(variable.getType());
    places.insert_or_assign(variable, place);
    for (uint32_t leaf : llvm::seq(place.count))
      writer.set(place.first + leaf, 0);
  } else if (auto address = dyn_cast<AddressOfOp>(op)) {
    if (std::optional<Place> place = findPlace(getRootGlobal(address, symbols)))
      places.insert_or_assign(address, *place);
  } else if (auto access = dyn_cast<AccessOp>(op)) {
    pass(access.getBase(), access);
    if (auto found = places.find(access); found != places.end()) {
      std::optional<size_t> &leaf = found->second.leaf;
      std::optional<size_t> inner = values.findLeaf(
          access.getBase().getType().getPointee(), access.getStaticIndices());
      leaf = leaf && inner ? std::optional(*leaf + *inner) : std::nullopt;
    }
  } else if (auto read = dyn_cast<LoadOp>(op)) {
    result = load(read);
  } else if (auto write = dyn_cast<StoreOp>(op)) {
    store(write);
    return true;
  } else if (auto length = dyn_cast<ArrayLengthOp>(op)) {
    result = Leaves{getLength(length)};
  } else if (!isa<HostWordOp>(op)) {
    return false;
  } else if (std::optional<Input> state = matchState(op->getResult(0))) {
    result = Leaves{writer.input(*state)};
  }
  values.set(op->getResult(0),
             result ? *result : values.makeUnknown(op->getResult(0).getType()));
  return true;
}

} // namespace shaderdialect::layer::proof
