#include "TrialMemory.h"
#include "Evaluator.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StableHashing.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// Empty for what is no pointer, or is not known.
static ArrayRef<int64_t> getPath(Attribute pointer) {
  auto array = dyn_cast_if_present<DenseI64ArrayAttr>(pointer);
  return array ? array.asArrayRef() : ArrayRef<int64_t>();
}

static Attribute makeNumber(Type type, uint64_t number) {
  if (type.isFloat())
    return FloatAttr::get(type, static_cast<double>(number));
  if (!type.isInteger())
    return {};
  return IntegerAttr::get(
      type, APInt(64, number).zextOrTrunc(type.getIntOrFloatBitWidth()));
}

Attribute TrialMemory::getAddress(Operation *variable) {
  auto [found, isNew] = numbers.try_emplace(variable, variables.size());
  if (isNew)
    variables.push_back(variable);
  return DenseI64ArrayAttr::get(variable->getContext(), found->second);
}

Attribute TrialMemory::getPart(Attribute pointer, ArrayRef<int64_t> indices) {
  SmallVector<int64_t> path(getPath(pointer));
  if (path.empty())
    return {};
  llvm::append_range(path, indices);
  return DenseI64ArrayAttr::get(pointer.getContext(), path);
}

Attribute TrialMemory::makeUp(Type type, ArrayRef<int64_t> key) const {
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Attribute> components;
    SmallVector<int64_t> longer(key);
    for (longer.push_back(0); longer.back() != vector.getNumElements();
         ++longer.back())
      components.push_back(makeUp(vector.getElementType(), longer));
    return makeVector(type, components);
  }
  llvm::stable_hash hash = trial.seed;
  for (int64_t word : key)
    hash = llvm::stable_hash_combine(hash, word);
  return makeNumber(type, trial.least + hash % trial.count);
}

Attribute TrialMemory::getBuiltin(GlobalOp global) const {
  auto [x, y, z] = trial.size;
  uint32_t lanes = Trial::kSubgroupSize;
  StringRef name = getBuiltinName(global);
  SmallVector<uint32_t, 3> numbers;
  if (name == "LocalInvocationId" || name == "GlobalInvocationId")
    numbers = {invocation % x, invocation / x % y, invocation / x / y};
  else if (name == "WorkgroupId")
    numbers = {0, 0, 0};
  else if (name == "WorkgroupSize")
    numbers = {x, y, z};
  else if (name == "NumWorkgroups")
    numbers = {1, 1, 1};
  else if (name == "LocalInvocationIndex" || name == "InvocationId")
    numbers = {invocation};
  else if (name == "SubgroupId")
    numbers = {invocation / lanes};
  else if (name == "SubgroupLocalInvocationId")
    numbers = {invocation % lanes};
  else if (name == "SubgroupSize")
    numbers = {lanes};
  else if (name == "NumSubgroups")
    numbers = {(x * y * z + lanes - 1) / lanes};
  Type type = global.getType().getPointee();
  auto components = llvm::map_to_vector(numbers, [&](uint32_t number) {
    return makeNumber(getElementTypeOrSelf(type), number);
  });
  return numbers.size() == 1 && type.isInteger() ? components[0]
                                                 : makeVector(type, components);
}

/// The part at `path` of a number or a vector.
static Attribute select(Attribute value, ArrayRef<int64_t> path) {
  if (path.empty())
    return value;
  return path.size() == 1 ? getComponent(value, path[0]) : Attribute();
}

Attribute TrialMemory::load(Attribute pointer, Type type) {
  ArrayRef<int64_t> path = getPath(pointer);
  if (path.empty() || llvm::is_contained(path, kUnknownIndex))
    return {};
  if (auto written = parts.find(path[0]); written != parts.end()) {
    for (auto [known, value] : written->second) {
      if (path.take_front(known.size()) != known)
        continue;
      ArrayRef<int64_t> rest = path.drop_front(known.size());
      return getPath(value).empty() ? select(value, rest)
                                    : load(getPart(value, rest), type);
    }
    return {};
  }
  auto global = dyn_cast<GlobalOp>(variables[path[0]]);
  if (!global)
    return {};
  StorageClass storage = global.getType().getStorage();
  if (storage == StorageClass::Input)
    return select(getBuiltin(global), path.drop_front());
  if (!llvm::is_contained({StorageClass::PushConstant, StorageClass::Uniform,
                           StorageClass::StorageBuffer},
                          storage))
    return {};
  if (isa<StructType, ArrayType>(type))
    return pointer;
  // The number of a variable depends on the invocation; its name does not.
  SmallVector<int64_t> key(path);
  key[0] = static_cast<int64_t>(llvm::xxh3_64bits(global.getSymName()));
  return makeUp(type, key);
}

void TrialMemory::store(Attribute pointer, Attribute value) {
  ArrayRef<int64_t> path = getPath(pointer);
  if (path.empty())
    return;
  auto global = dyn_cast<GlobalOp>(variables[path[0]]);
  if ((global && isShared(global.getType())) ||
      llvm::is_contained(path, kUnknownIndex))
    return forget(pointer);
  auto &known = parts[path[0]];
  llvm::erase_if(known, [&](const auto &part) {
    return path.take_front(part.first.size()) ==
           part.first.take_front(path.size());
  });
  if (value)
    known.emplace_back(path, value);
}

void TrialMemory::forget(Attribute pointer) {
  if (ArrayRef<int64_t> path = getPath(pointer); !path.empty())
    parts[path[0]].clear();
}

void TrialMemory::forgetPrivate() {
  for (auto &[number, known] : parts)
    if (isa<GlobalOp>(variables[number]))
      known.clear();
}
