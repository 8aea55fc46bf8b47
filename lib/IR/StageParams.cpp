// The parameters that pass between stages: builtins, inputs and outputs.

#include "EntryParams.h"
#include "ShaderDialect/IR/Spelling.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

std::optional<MeshLimits> mlir::shader::getMeshLimits(EntryOp entry) {
  DictionaryAttr modes = entry.getModesAttr();
  if (entry.getStage() != Stage::Mesh || !modes)
    return std::nullopt;
  auto vertices = modes.getAs<IntegerAttr>("OutputVertices");
  auto primitives = modes.getAs<IntegerAttr>("OutputPrimitivesEXT");
  for (const Topology &topology : kTopologies)
    if (vertices && primitives && modes.contains(topology.mode))
      return MeshLimits{&topology, vertices.getValue().getSExtValue(),
                        primitives.getValue().getSExtValue()};
  return std::nullopt;
}

Type mlir::shader::getContents(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    return pointer.getPointee();
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return type;
  if (memref.getRank() > 1 || !memref.getLayout().isIdentity())
    return {};
  if (memref.getRank() == 0)
    return memref.getElementType();
  int64_t length = memref.getDimSize(0);
  if (length < 1 || !llvm::isUInt<31>(length))
    return {};
  return ArrayType::get(memref.getElementType(), length);
}

bool mlir::shader::isOutput(ParamAttr param, Type type) {
  return param.getKind() == ParamKind::Output ||
         (param.getKind() == ParamKind::Builtin &&
          isa<MemRefType, PointerType>(type));
}

bool mlir::shader::isPerPrimitive(ParamAttr param, Stage stage) {
  return param.has(Qualifiers::PerPrimitive) ||
         (stage == Stage::Mesh && param.getBuiltin() &&
          llvm::is_contained(
              {"PrimitiveId", "Layer", "ViewportIndex", "CullPrimitiveEXT"},
              param.getBuiltin().getValue()));
}

std::optional<DrawStages> mlir::shader::findDrawStages(ModuleOp module) {
  DrawStages stages;
  for (auto entry : module.getOps<EntryOp>()) {
    Stage stage = entry.getStage();
    if (stage == Stage::Compute)
      continue;
    EntryOp *slot = stage == Stage::Vertex     ? &stages.vertex
                    : stage == Stage::Task     ? &stages.task
                    : stage == Stage::Mesh     ? &stages.mesh
                    : stage == Stage::Fragment ? &stages.fragment
                                               : nullptr;
    if (!slot || *slot)
      return std::nullopt;
    *slot = entry;
  }
  if (stages.vertex && (stages.task || stages.mesh))
    return std::nullopt;
  return stages;
}

/// What an output holds for one vertex, primitive or pixel.
static FailureOr<Type> getOutputType(const Param &param, bool perPrimitive) {
  Type type = param.getType();
  Type contents = getContents(type);
  if (!isa<MemRefType, PointerType>(type) || !contents)
    return param.refuse()
           << "is an output, so it must be a memref of rank 0, "
              "one of rank 1 with a fixed size, or a !shader.ptr";
  if (failed(param.expectStorage(StorageClass::Output)))
    return failure();
  if (param.getStage() != Stage::Mesh)
    return contents;
  std::optional<MeshLimits> limits = getMeshLimits(param.entry);
  if (!limits)
    return param.refuse() << "needs the mesh shader's limits, such as "
                             "triangles(vertices = 3, primitives = 1)";
  int64_t count = perPrimitive ? limits->primitives : limits->vertices;
  auto array = dyn_cast<ArrayType>(contents);
  if (!array || array.getStaticLength() != count)
    return param.refuse() << "must have one element for each of the " << count
                          << (perPrimitive ? " primitives" : " vertices");
  return array.getElement();
}

//===----------------------------------------------------------------------===//
// Builtins
//===----------------------------------------------------------------------===//

namespace {
struct Builtin {
  StringLiteral name;
  /// The stages that read it and that write it, by their first letters.
  StringLiteral readers, writers;
  enum Scalar : uint8_t { Word, Float, Bool } scalar;
  /// The components; 0 for an array of any length.
  unsigned count;
};
} // namespace

constexpr std::initializer_list<Builtin> kBuiltins{
    {"GlobalInvocationId", "ctm", "", Builtin::Word, 3},
    {"LocalInvocationId", "ctm", "", Builtin::Word, 3},
    {"WorkgroupId", "ctm", "", Builtin::Word, 3},
    {"NumWorkgroups", "ctm", "", Builtin::Word, 3},
    {"WorkgroupSize", "ctm", "", Builtin::Word, 3},
    {"LocalInvocationIndex", "ctm", "", Builtin::Word, 1},
    {"SubgroupId", "ctm", "", Builtin::Word, 1},
    {"NumSubgroups", "ctm", "", Builtin::Word, 1},
    {"SubgroupSize", "ctmvf", "", Builtin::Word, 1},
    {"SubgroupLocalInvocationId", "ctmvf", "", Builtin::Word, 1},
    {"SubgroupEqMask", "ctmvf", "", Builtin::Word, 4},
    {"SubgroupGeMask", "ctmvf", "", Builtin::Word, 4},
    {"SubgroupGtMask", "ctmvf", "", Builtin::Word, 4},
    {"SubgroupLeMask", "ctmvf", "", Builtin::Word, 4},
    {"SubgroupLtMask", "ctmvf", "", Builtin::Word, 4},
    {"VertexIndex", "v", "", Builtin::Word, 1},
    {"InstanceIndex", "v", "", Builtin::Word, 1},
    {"BaseVertex", "v", "", Builtin::Word, 1},
    {"BaseInstance", "v", "", Builtin::Word, 1},
    {"DrawIndex", "vtm", "", Builtin::Word, 1},
    {"ViewIndex", "vmf", "", Builtin::Word, 1},
    {"Position", "", "vm", Builtin::Float, 4},
    {"PointSize", "", "vm", Builtin::Float, 1},
    {"ClipDistance", "f", "vm", Builtin::Float, 0},
    {"CullDistance", "f", "vm", Builtin::Float, 0},
    {"Layer", "f", "vm", Builtin::Word, 1},
    {"ViewportIndex", "f", "vm", Builtin::Word, 1},
    {"PrimitiveId", "f", "m", Builtin::Word, 1},
    {"CullPrimitiveEXT", "", "m", Builtin::Bool, 1},
    {"PrimitivePointIndicesEXT", "", "m", Builtin::Word, 1},
    {"PrimitiveLineIndicesEXT", "", "m", Builtin::Word, 2},
    {"PrimitiveTriangleIndicesEXT", "", "m", Builtin::Word, 3},
    {"FragCoord", "f", "", Builtin::Float, 4},
    {"FrontFacing", "f", "", Builtin::Bool, 1},
    {"HelperInvocation", "f", "", Builtin::Bool, 1},
    {"PointCoord", "f", "", Builtin::Float, 2},
    {"SampleId", "f", "", Builtin::Word, 1},
    {"SamplePosition", "f", "", Builtin::Float, 2},
    {"SampleMask", "f", "f", Builtin::Word, 0},
    {"FragDepth", "", "f", Builtin::Float, 1}};

static bool isAmong(Stage stage, StringRef letters) {
  return llvm::is_contained({Stage::Compute, Stage::Task, Stage::Mesh,
                             Stage::Vertex, Stage::Fragment},
                            stage) &&
         letters.contains(stringifyStage(stage).front());
}

static LogicalResult verifyBuiltinType(const Param &param,
                                       const Builtin &builtin, Type type) {
  Builder builder(type.getContext());
  Type scalar = builtin.scalar == Builtin::Word    ? Type(builder.getI32Type())
                : builtin.scalar == Builtin::Float ? Type(builder.getF32Type())
                                                   : Type(builder.getI1Type());
  if (builtin.count == 0) {
    auto array = dyn_cast<ArrayType>(type);
    if (array && array.getStaticLength() && array.getElement() == scalar)
      return success();
    return param.refuse() << "has type " << type << ", but " << builtin.name
                          << " is an array of " << scalar;
  }
  Type expected =
      builtin.count == 1 ? scalar : VectorType::get(builtin.count, scalar);
  if (type == expected ||
      (builtin.scalar == Builtin::Word &&
       (getSignless(type) == expected ||
        type == getShapedLike(expected, builder.getIndexType()))))
    return success();
  return param.refuse() << "has type " << type << ", but " << builtin.name
                        << " is " << expected;
}

LogicalResult mlir::shader::verifyBuiltin(const Param &param) {
  StringRef name = param.attr.getBuiltin().getValue();
  Stage stage = param.getStage();
  const Builtin *builtin = llvm::find_if(
      kBuiltins, [&](const Builtin &known) { return known.name == name; });
  bool isKnown = builtin != kBuiltins.end();
  bool isRead = isKnown && isAmong(stage, builtin->readers);
  bool isWritten = isKnown && isAmong(stage, builtin->writers);
  if (!isRead && !isWritten)
    return param.refuse() << "is the builtin " << name << ", which a "
                          << stringifyStage(stage) << " shader does not have"
                          << suggestEnumerant("BuiltIn", name);
  bool writes = !isRead || (isWritten && isOutput(param.attr, param.getType()));
  if (failed(param.allow(writes ? Qualifiers::Invariant : Qualifiers::None)))
    return failure();
  if (!writes)
    return verifyBuiltinType(param, *builtin, param.getType());

  bool isIndices = name.ends_with("IndicesEXT");
  FailureOr<Type> type =
      getOutputType(param, isIndices || isPerPrimitive(param.attr, stage));
  if (failed(type))
    return failure();
  if (std::optional<MeshLimits> limits = getMeshLimits(param.entry);
      isIndices && limits && limits->topology->indices != name)
    return param.refuse() << "is " << name << ", but a shader that draws "
                          << limits->topology->keyword << " has "
                          << limits->topology->indices;
  return verifyBuiltinType(param, *builtin, *type);
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

static const Qualifiers kInterpolation =
    Qualifiers::Flat | Qualifiers::NoPerspective | Qualifiers::Centroid |
    Qualifiers::Sample;

/// More than any device has, and the most that spirv-val tracks.
constexpr uint64_t kMostLocations = 4096;

static unsigned getWidth(Type number) {
  return getElementTypeOrSelf(number).getIntOrFloatBitWidth();
}

/// The components of a location that a number or vector takes.
static unsigned countComponents(Type number) {
  return getPartCount(number).value_or(1) * (getWidth(number) == 64 ? 2 : 1);
}

static LogicalResult verifyNumbers(const Param &param, Type type) {
  if (Type leaf = findLeaf(type, [](Type part) {
        return !isNumeric(part) || getElementTypeOrSelf(part).isIndex() ||
               getWidth(part) == 8;
      }))
    return param.refuse() << "holds " << leaf
                          << ", but stages pass numbers of 16 to 64 bits, or "
                             "vectors of two to four";
  if (Type leaf = findLeaf(type, [](Type part) {
        return getElementTypeOrSelf(part).isSignlessInteger();
      })) {
    InFlightDiagnostic error = param.refuse()
                               << "must state its signedness: write si"
                               << getWidth(leaf) << " or ui" << getWidth(leaf);
    error.attachNote() << "shader.cast converts to and from the signless type";
    return error;
  }
  return success();
}

LogicalResult mlir::shader::verifyVarying(const Param &param) {
  ParamAttr attr = param.attr;
  Stage stage = param.getStage();
  bool isInput = attr.getKind() == ParamKind::Input;
  if (!isAmong(stage, isInput ? "vf" : "vmf"))
    return param.refuseInStage();
  // Attributes and attachments face the host, not another stage.
  bool isOuter = stage == (isInput ? Stage::Vertex : Stage::Fragment);
  Qualifiers allowed = isOuter ? Qualifiers::None : kInterpolation;
  if (!isOuter && stage != Stage::Vertex)
    allowed = allowed | Qualifiers::PerPrimitive;
  if (failed(param.allow(isInput ? allowed : allowed | Qualifiers::Invariant)))
    return failure();
  if ((attr.has(Qualifiers::Flat) && attr.has(Qualifiers::NoPerspective)) ||
      (attr.has(Qualifiers::Centroid) && attr.has(Qualifiers::Sample)))
    return param.refuse() << "has qualifiers that contradict each other";

  FailureOr<Type> type = param.getType();
  if (!isInput)
    type = getOutputType(param, attr.has(Qualifiers::PerPrimitive));
  else if (isa<MemRefType, PointerType>(*type))
    return param.refuse() << "is an input, so it must be a value";
  if (failed(type) || failed(verifyNumbers(param, *type)))
    return failure();

  Type element = *type;
  while (auto array = dyn_cast<ArrayType>(element))
    element = array.getElement();
  if (isOuter && isa<StructType>(element))
    return param.refuse() << "cannot be a struct: give each member a parameter";
  if (isOuter && !isInput && (!isNumeric(element) || getWidth(element) == 64))
    return param.refuse() << "cannot be stored in an attachment: it holds "
                          << element;
  if (isInput && !isOuter && !attr.has(Qualifiers::Flat) &&
      findLeaf(element, [](Type part) {
        return getElementTypeOrSelf(part).isInteger() || getWidth(part) == 64;
      }))
    return param.refuse()
           << "must be 'flat': integers and f64 cannot be interpolated";
  if (attr.getNumbers().size() == 1)
    return success();
  uint64_t component = attr.getNumbers()[1];
  if (!isNumeric(element) || component + countComponents(element) > 4 ||
      (getWidth(element) == 64 && component % 2 != 0))
    return param.refuse() << "cannot start at component " << component
                          << " of the four that a location has";
  return success();
}

namespace {
/// Hands out the locations of one direction of one entry point.
class Locations {
public:
  LogicalResult add(const Param &param) {
    Type type = getContents(param.getType());
    if (param.getStage() == Stage::Mesh)
      type = getPartType(type, 0);
    ArrayRef<uint32_t> numbers = param.attr.getNumbers();
    next = numbers.front();
    return place(param, type, numbers.size() == 2 ? numbers.back() : 0);
  }

private:
  LogicalResult place(const Param &param, Type type, unsigned first) {
    if (isNumeric(type)) {
      unsigned end = first + countComponents(type);
      for (unsigned component = first; component < end; ++component)
        if (failed(claim(param, getElementTypeOrSelf(type),
                         next + component / 4, component % 4)))
          return failure();
      next += llvm::divideCeil(end, 4);
      return success();
    }
    uint32_t count = getPartCount(type).value_or(0);
    if (count == 0)
      return param.refuse()
             << "holds " << type << ", which has no fixed, positive size";
    if (auto record = dyn_cast<StructType>(type);
        record && !(record.getDecorations().empty() &&
                    llvm::all_of(record.getMemberDecorations(),
                                 [](auto each) { return each.empty(); })))
      return param.refuse() << "cannot hold a struct with decorations";
    for (uint32_t index : llvm::seq(count))
      if (failed(place(param, getPartType(type, index), first)))
        return failure();
    return success();
  }

  LogicalResult claim(const Param &param, Type scalar, uint64_t number,
                      unsigned component) {
    if (number >= kMostLocations)
      return param.refuse()
             << "passes the limit of " << kMostLocations << " locations";
    Slot &slot = slots.try_emplace(number, Slot{&param, scalar}).first->second;
    auto clash = [&](const Param &other, const Twine &how) {
      InFlightDiagnostic error = param.refuse() << how.str();
      error.attachNote(other.argument.getLoc())
          << "'" << other.attr.getLabel().getValue() << "' is declared here";
      return LogicalResult(error);
    };
    if (const Param *owner = std::exchange(slot.owners[component], &param))
      return clash(*owner, "overlaps another at location " + Twine(number) +
                               ", component " + Twine(component));
    Qualifiers shared = kInterpolation | Qualifiers::PerPrimitive;
    if (slot.scalar != scalar || (slot.first->attr.getQualifiers() & shared) !=
                                     (param.attr.getQualifiers() & shared))
      return clash(*slot.first,
                   "shares location " + Twine(number) +
                       " with one of another scalar type or interpolation");
    return success();
  }

  struct Slot {
    const Param *first;
    Type scalar;
    std::array<const Param *, 4> owners{};
  };
  std::map<uint64_t, Slot> slots;
  uint64_t next = 0;
};
} // namespace

LogicalResult mlir::shader::verifyLocations(ArrayRef<Param> params) {
  for (ParamKind kind : {ParamKind::Input, ParamKind::Output}) {
    Locations locations;
    for (const Param &param : params)
      if (param.attr.getKind() == kind && failed(locations.add(param)))
        return failure();
  }
  return success();
}
