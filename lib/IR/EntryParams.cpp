// The parameters that stand for memory and descriptors. StageParams.cpp has
// those that pass between stages.

#include "EntryParams.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

static const Qualifiers kAccess =
    Qualifiers::ReadOnly | Qualifiers::WriteOnly | Qualifiers::Coherent;
static const Qualifiers kLayouts =
    Qualifiers::Std140 | Qualifiers::Std430 | Qualifiers::Scalar;

bool mlir::shader::isNumeric(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable() ||
        vector.getNumElements() < 2 || vector.getNumElements() > 4)
      return false;
    type = vector.getElementType();
  }
  return isa<IndexType, Float16Type, Float32Type, Float64Type>(type) ||
         type.isInteger(8) || type.isInteger(16) || type.isInteger(32) ||
         type.isInteger(64);
}

Type mlir::shader::findLeaf(Type type, function_ref<bool(Type)> matches) {
  SetVector<Type> parts;
  parts.insert(type);
  for (size_t next = 0; next < parts.size(); ++next) {
    Type part = parts[next];
    if (auto record = dyn_cast<StructType>(part))
      parts.insert_range(record.getMembers());
    else if (isa<ArrayType, MatrixType>(part))
      parts.insert(getPartType(part, 0));
    else if (matches(part))
      return part;
  }
  return {};
}

LogicalResult Param::allow(Qualifiers allowed) const {
  auto rest =
      static_cast<uint32_t>(bitEnumClear(attr.getQualifiers(), allowed));
  if (rest == 0)
    return success();
  return refuse() << "cannot be '"
                  << stringifyQualifiers(static_cast<Qualifiers>(rest & -rest))
                  << "' here";
}

LogicalResult Param::expectStorage(StorageClass storage) const {
  auto pointer = dyn_cast<PointerType>(getType());
  if (!pointer || (pointer.getStorage() == storage && !pointer.getStride()))
    return success();
  return refuse() << "must point to the storage class "
                  << grammar::findEnumerant("StorageClass",
                                            static_cast<uint32_t>(storage))
                         ->name;
}

static LogicalResult verifyMemRef(const Param &param, MemRefType type) {
  ParamKind kind = param.attr.getKind();
  if (!type.isStrided())
    return param.refuse() << "has a layout that is not strided";
  if (kind != ParamKind::Storage &&
      (!type.hasStaticShape() || !type.getLayout().isIdentity()))
    return param.refuse()
           << "needs a static shape and the default layout; only a storage "
              "buffer has a length of its own";
  // In a storage buffer, a vector of any other shape becomes an array.
  Type element = type.getElementType();
  if (auto vector = dyn_cast<VectorType>(element);
      vector && kind == ParamKind::Storage)
    element = vector.getElementType();
  if (kind != ParamKind::Workgroup && !isNumeric(element))
    return param.refuse()
           << "has elements of type " << type.getElementType()
           << ", but a buffer holds numbers of 8 to 64 bits, or vectors of two "
              "to four";
  return success();
}

/// Memory that the host never sees has no layout, and so may hold booleans.
static LogicalResult verifyUnshared(const Param &param, Type contents) {
  Type leaf = findLeaf(contents, [](Type type) {
    return !isa<VectorType>(type) && !type.isIntOrIndexOrFloat();
  });
  if (leaf || !isStorable(contents))
    return param.refuse() << "must hold a fixed number of values, not "
                          << (leaf ? leaf : contents);
  return success();
}

static LogicalResult verifyBuffer(const Param &param, StorageClass storage) {
  Type type = param.getType();
  bool isStorage = storage == StorageClass::StorageBuffer;
  Qualifiers allowed = kLayouts | (isStorage ? kAccess : Qualifiers::ReadOnly);
  if (isa<PointerType>(type) && storage != StorageClass::PushConstant)
    allowed = allowed | Qualifiers::Descriptors;
  if (failed(param.allow(allowed)) || failed(param.expectStorage(storage)))
    return failure();
  if (llvm::popcount(
          static_cast<uint32_t>(param.attr.getQualifiers() & kLayouts)) > 1)
    return param.refuse() << "has more than one layout";
  if (auto memref = dyn_cast<MemRefType>(type))
    return verifyMemRef(param, memref);
  if (isStorage && !isa<PointerType>(type))
    return param.refuse() << "must be a memref or a !shader.ptr, not " << type;

  Type contents = getContents(type);
  auto array = dyn_cast<ArrayType>(contents);
  if (param.attr.has(Qualifiers::Descriptors) &&
      !(array && isa<StructType>(array.getElement())))
    return param.refuse()
           << "is 'descriptors', so it must point to an array of structs";
  if (Type leaf = findLeaf(contents, [](Type t) { return !isNumeric(t); }))
    return param.refuse() << "holds " << leaf
                          << ", but a buffer holds numbers of 8 to 64 bits, or "
                             "vectors of two to four";
  return success();
}

static LogicalResult verifyWorkgroup(const Param &param) {
  if (!EntryOp(param.entry).hasWorkgroups())
    return param.refuseInStage();
  if (failed(param.allow(Qualifiers::None)) ||
      failed(param.expectStorage(StorageClass::Workgroup)))
    return failure();
  if (auto memref = dyn_cast<MemRefType>(param.getType()))
    return verifyMemRef(param, memref);
  if (!isa<PointerType>(param.getType()))
    return param.refuse() << "must be a memref or a !shader.ptr, not "
                          << param.getType();
  return verifyUnshared(param, getContents(param.getType()));
}

static LogicalResult verifyPayload(const Param &param) {
  Stage stage = param.getStage();
  if (stage != Stage::Task && stage != Stage::Mesh)
    return param.refuseInStage();
  if (failed(param.allow(Qualifiers::None)) ||
      failed(param.expectStorage(StorageClass::TaskPayloadWorkgroupEXT)))
    return failure();
  Type contents = getContents(param.getType());
  if (!isa_and_present<StructType>(contents) ||
      (stage == Stage::Task && !isa<PointerType>(param.getType())))
    return param.refuse() << "must be a pointer to a struct"
                          << (stage == Stage::Mesh ? ", or a struct" : "");
  return verifyUnshared(param, contents);
}

static LogicalResult verifyResource(const Param &param) {
  Type type = param.getType();
  if (auto pointer = dyn_cast<PointerType>(type)) {
    auto array = dyn_cast<ArrayType>(pointer.getPointee());
    type = array ? array.getElement() : pointer.getPointee();
  }
  if (!isa<ImageType, SamplerType, SampledImageType, GenericType>(type))
    return param.refuse() << "must be an image, a sampler or a sampled image, "
                             "or a pointer to an array of them";
  auto image = dyn_cast<ImageType>(type);
  if (failed(
          param.allow(image && image.isStorage() ? kAccess : Qualifiers::None)))
    return failure();
  return param.expectStorage(StorageClass::UniformConstant);
}

static LogicalResult verifySpecConstant(const Param &param) {
  Type type = param.getType();
  if (!type.isInteger(1) && (!isNumeric(type) || isa<VectorType>(type)))
    return param.refuse() << "must be a boolean or a number";
  if (param.attr.getInitial() && !isConstantOf(param.attr.getInitial(), type))
    return param.refuse() << "has a default of another type";
  return param.allow(Qualifiers::None);
}

static LogicalResult verifyParam(const Param &param) {
  switch (param.attr.getKind()) {
  case ParamKind::Builtin:
    return verifyBuiltin(param);
  case ParamKind::Input:
  case ParamKind::Output:
    return verifyVarying(param);
  case ParamKind::Storage:
    return verifyBuffer(param, StorageClass::StorageBuffer);
  case ParamKind::Uniform:
    return verifyBuffer(param, StorageClass::Uniform);
  case ParamKind::PushConstant:
    return verifyBuffer(param, StorageClass::PushConstant);
  case ParamKind::Workgroup:
    return verifyWorkgroup(param);
  case ParamKind::Payload:
    return verifyPayload(param);
  case ParamKind::Resource:
    return verifyResource(param);
  case ParamKind::SpecConstant:
    break;
  }
  return verifySpecConstant(param);
}

/// What no other parameter may also have; empty if there is nothing.
static std::string getClaim(const Param &param) {
  ArrayRef<uint32_t> numbers = param.attr.getNumbers();
  switch (param.attr.getKind()) {
  case ParamKind::Storage:
  case ParamKind::Uniform:
  case ParamKind::Resource:
    return llvm::formatv("binding {0}:{1}", numbers[0], numbers[1]);
  case ParamKind::SpecConstant:
    return llvm::formatv("specialization id {0}", numbers[0]);
  case ParamKind::Payload:
    return "the payload";
  case ParamKind::Builtin:
    // A number can be read twice from one variable.
    if (isOutput(param.attr, param.getType()) ||
        isa<ArrayType>(param.getType()))
      return "the builtin " + param.attr.getBuiltin().str();
    return "";
  default:
    return "";
  }
}

LogicalResult mlir::shader::verifyParams(EntryOp entry) {
  if (entry.getBody().front().getArgumentTypes() != entry.getArgumentTypes())
    return entry.emitOpError("has a body whose arguments are not its own");
  llvm::StringMap<BlockArgument> owners;
  SmallVector<Param> params;
  for (BlockArgument argument : entry.getArguments()) {
    Param param{entry, argument, entry.getParam(argument.getArgNumber())};
    if (failed(verifyParam(param)))
      return failure();
    std::string claim = getClaim(param);
    auto [owner, isNew] = owners.try_emplace(claim, argument);
    if (!claim.empty() && !isNew) {
      InFlightDiagnostic error = param.refuse()
                                 << "uses " << claim << " a second time";
      error.attachNote(owner->second.getLoc()) << "first used here";
      return error;
    }
    params.push_back(param);
  }
  return verifyLocations(params);
}
