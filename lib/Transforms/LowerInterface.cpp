#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "Views.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERINTERFACE
#include "ShaderDialect/Transforms/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

namespace {
/// A type with its place in a buffer.
struct LaidOut {
  Type type;
  uint64_t size, alignment;
};
} // namespace

/// Vulkan's rules for a number, a vector, or a memref of them.
static FailureOr<LaidOut> layOut(Location loc, Type type, ParamAttr param) {
  bool isScalar = param.has(Qualifiers::Scalar);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref) {
    Type element = getElementTypeOrSelf(type);
    uint64_t bytes =
        element.isIndex() ? 4 : element.getIntOrFloatBitWidth() / 8;
    auto vector = dyn_cast<VectorType>(type);
    uint64_t count = vector ? vector.getNumElements() : 1;
    // A vector that SPIR-V lacks becomes an array without padding.
    bool isPacked = isScalar || count > 4 || (vector && vector.getRank() != 1);
    return LaidOut{type, bytes * count,
                   bytes * (isPacked ? 1 : llvm::PowerOf2Ceil(count))};
  }
  FailureOr<LaidOut> element = layOut(loc, memref.getElementType(), param);
  if (memref.getRank() == 0 && memref.getLayout().isIdentity())
    return element;
  uint64_t alignment = element->alignment;
  if (param.has(Qualifiers::Std140) ||
      (param.getKind() == ParamKind::Uniform && !isScalar &&
       !param.has(Qualifiers::Std430)))
    alignment = std::max<uint64_t>(alignment, 16);
  uint64_t stride = llvm::alignTo(element->size, alignment);
  if (!memref.hasStaticShape() || !memref.getLayout().isIdentity())
    return LaidOut{ArrayType::get(element->type, std::nullopt, stride), 0,
                   alignment};
  FailureOr<uint32_t> count = countElements(loc, memref);
  if (failed(count))
    return failure();
  if (!llvm::isUInt<32>(*count * stride))
    return emitError(loc) << type << " is larger than the limit of 4 GiB";
  return LaidOut{ArrayType::get(element->type, *count, stride), *count * stride,
                 alignment};
}

namespace {
/// Builds a struct with the Block decoration, member by member.
class BlockBuilder {
public:
  explicit BlockBuilder(MLIRContext *context) : builder(context) {}

  bool empty() const { return types.empty(); }

  /// Returns the number of the new member.
  FailureOr<int64_t> add(Location loc, StringRef name, const LaidOut &member,
                         std::optional<uint32_t> given = std::nullopt) {
    uint64_t offset = given.value_or(llvm::alignTo(end, member.alignment));
    if (offset < end || offset % member.alignment != 0)
      return emitError(loc) << "offset " << offset << " must be at least "
                            << end << " and a multiple of " << member.alignment;
    end = offset + member.size;
    types.push_back(member.type);
    names.push_back(builder.getStringAttr(name));
    decorations.push_back(builder.getDictionaryAttr(NamedAttribute(
        "Offset", builder.getI64IntegerAttr(static_cast<int64_t>(offset)))));
    return types.size() - 1;
  }

  StructType finish(StringRef kind = "Block") {
    return StructType::get(
        builder.getContext(), builder.getStringAttr(""), types, names,
        decorations,
        builder.getDictionaryAttr(NamedAttribute(kind, builder.getUnitAttr())));
  }

private:
  Builder builder;
  uint64_t end = 0;
  SmallVector<Type> types;
  SmallVector<StringAttr> names;
  SmallVector<DictionaryAttr> decorations;
};

/// Entry points share the globals that they declare alike, so that a callee
/// need not be specialized for each.
using SharedGlobals = DenseMap<std::pair<Attribute, Type>, Operation *>;

class EntryLowering {
public:
  EntryLowering(EntryOp entry, Globals &globals, SharedGlobals &shared)
      : entry(entry), globals(globals), shared(shared),
        emit(&entry.front().front()) {}

  LogicalResult run() {
    if (failed(declarePushConstants()))
      return failure();
    for (BlockArgument argument : entry.getArguments()) {
      emit.setLoc(argument.getLoc());
      FailureOr<Value> value = lower(argument, getParam(argument));
      if (failed(value))
        return failure();
      argument.replaceAllUsesWith(*value);
    }
    return entry.eraseArguments(BitVector(entry.getNumArguments(), true));
  }

private:
  ParamAttr getParam(BlockArgument argument) {
    return entry.getParam(argument.getArgNumber());
  }

  /// The names of the parts of a buffer's layout that the host must push, in
  /// the order of shader.view; empty for the others.
  static SmallVector<std::string> findPushedParts(MemRefType type) {
    auto [strides, offset] = type.getStridesAndOffset();
    SmallVector<std::string> names{ShapedType::isDynamic(offset) ? "offset"
                                                                 : ""};
    bool isFirst = true;
    for (auto [dim, size] : llvm::enumerate(type.getShape()))
      names.push_back(ShapedType::isDynamic(size) &&
                              !std::exchange(isFirst, false)
                          ? "size" + std::to_string(dim)
                          : "");
    for (auto [dim, stride] : llvm::enumerate(strides))
      names.push_back(ShapedType::isDynamic(stride) &&
                              !type.getLayout().isIdentity()
                          ? "stride" + std::to_string(dim)
                          : "");
    return names;
  }

  LogicalResult declarePushConstants() {
    BlockBuilder block(entry.getContext());
    auto add = [&](BlockArgument argument, StringRef name,
                   const LaidOut &member,
                   std::optional<uint32_t> offset) -> LogicalResult {
      FailureOr<int64_t> number =
          block.add(argument.getLoc(), name, member, offset);
      if (succeeded(number))
        members[argument].push_back(*number);
      return number;
    };
    for (BlockArgument argument : entry.getArguments()) {
      ParamAttr param = getParam(argument);
      if (param.getKind() != ParamKind::PushConstant)
        continue;
      std::optional<uint32_t> offset;
      if (!param.getNumbers().empty())
        offset = param.getNumbers().front();
      FailureOr<LaidOut> member =
          layOut(argument.getLoc(), argument.getType(), param);
      if (failed(member) ||
          failed(add(argument, param.getLabel(), *member, offset)))
        return failure();
    }
    for (BlockArgument argument : entry.getArguments()) {
      ParamAttr param = getParam(argument);
      auto type = dyn_cast<MemRefType>(argument.getType());
      if (param.getKind() != ParamKind::Storage || !type)
        continue;
      for (const std::string &part : findPushedParts(type))
        if (!part.empty() &&
            failed(add(argument, param.getLabel().str() + "." + part,
                       {emit.getIndexType(), 4, 4}, std::nullopt)))
          return failure();
    }
    if (!block.empty()) {
      pushConstants =
          globals.create(entry.getLoc(), "push_constants", block.finish(),
                         StorageClass::PushConstant);
      Globals::list(entry, pushConstants);
    }
    return success();
  }

  Value getPushed(int64_t member) {
    return emit.access(emit.addressOf(pushConstants),
                       {emit.getI64IntegerAttr(member)});
  }

  Value declare(ParamAttr param, Type type, StorageClass storage,
                ArrayRef<NamedAttribute> decorations = {}) {
    Operation *&global = shared[{param, type}];
    if (!global)
      global = globals.create(emit.getLoc(), param.getLabel(), type, storage,
                              decorations);
    Globals::list(entry, cast<GlobalOp>(global));
    return emit.addressOf(cast<GlobalOp>(global));
  }

  FailureOr<Value> lower(BlockArgument argument, ParamAttr param) {
    Type type = argument.getType();
    auto memref = dyn_cast<MemRefType>(type);
    switch (param.getKind()) {
    case ParamKind::Builtin:
      return lowerBuiltin(type, param);
    case ParamKind::SpecConstant:
      return lowerSpecConstant(type, param);
    case ParamKind::PushConstant: {
      Value member = getPushed(members[argument].front());
      return memref ? createWholeView(emit, member, memref) : emit.load(member);
    }
    case ParamKind::Workgroup: {
      FailureOr<Type> held = getVariableType(emit.getLoc(), memref);
      if (failed(held))
        return failure();
      return createWholeView(
          emit, declare(param, *held, StorageClass::Workgroup), memref);
    }
    default:
      return lowerBuffer(argument, param);
    }
  }

  Value lowerBuiltin(Type type, ParamAttr param) {
    StringRef name = param.getBuiltin().getValue();
    Type words = getShapedLike(type, emit.getI32Type());
    Value value;
    if (name == "WorkgroupSize" && entry.getWorkgroupSize()) {
      value = createConstant(
          emit, emit.getLoc(), words,
          emit.getI32VectorAttr(entry.getWorkgroupSizeAttr().asArrayRef()));
    } else {
      if (!globals.findBuiltin(entry, name, StorageClass::Input))
        declare(param, words, StorageClass::Input,
                NamedAttribute("BuiltIn", param.getBuiltin()));
      value = globals.loadBuiltin(emit, entry, name, words);
    }
    return getElementTypeOrSelf(type).isIndex() ? emit.resize(value, type)
                                                : emit.reinterpret(value, type);
  }

  FailureOr<Value> lowerSpecConstant(Type type, ParamAttr param) {
    Attribute initial = param.getInitial();
    if (!initial || isa<UnitAttr>(initial))
      initial = emit.getZeroAttr(type);
    StringRef opcode = "OpSpecConstant";
    ArrayAttr layout = emit.getArrayAttr(initial);
    if (type.isInteger(1)) {
      bool isTrue = cast<IntegerAttr>(initial).getValue().isOne();
      opcode = isTrue ? "OpSpecConstantTrue" : "OpSpecConstantFalse";
      layout = emit.getArrayAttr({});
    }
    Operation *&definition = shared[{param, type}];
    if (!definition) {
      OpBuilder detached(entry.getContext());
      NamedAttribute id("SpecId",
                        emit.getI64IntegerAttr(param.getNumbers().front()));
      definition = DefineOp::create(
          detached, emit.getLoc(), param.getLabel(), opcode, layout, type,
          emit.getDictionaryAttr(id), param.getLabel());
      globals.insert(definition);
    }
    return GetOp::create(emit, type, cast<DefineOp>(definition).getSymName())
        .getResult();
  }

  FailureOr<Value> lowerBuffer(BlockArgument argument, ParamAttr param) {
    FailureOr<LaidOut> contents =
        layOut(emit.getLoc(), argument.getType(), param);
    BlockBuilder block(entry.getContext());
    if (failed(contents) || failed(block.add(emit.getLoc(), "", *contents)))
      return failure();
    SmallVector<NamedAttribute> decorations{
        {"DescriptorSet", emit.getI64IntegerAttr(param.getNumbers()[0])},
        {"Binding", emit.getI64IntegerAttr(param.getNumbers()[1])}};
    bool isStorage = param.getKind() == ParamKind::Storage;
    for (auto [qualifier, name] :
         {std::pair(Qualifiers::ReadOnly, "NonWritable"),
          {Qualifiers::WriteOnly, "NonReadable"},
          {Qualifiers::Coherent, "Coherent"}})
      if (isStorage && param.has(qualifier))
        decorations.emplace_back(name, emit.getUnitAttr());
    // Before SPIR-V 1.3 a storage buffer is a kind of uniform one.
    bool isLegacy = isStorage && TargetAttr::lookup(entry).getSpirv() < 3;
    Value buffer =
        declare(param, block.finish(isLegacy ? "BufferBlock" : "Block"),
                isStorage && !isLegacy ? StorageClass::StorageBuffer
                                       : StorageClass::Uniform,
                decorations);

    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      return emit.load(emit.access(buffer, {emit.getI64IntegerAttr(0)}));
    if (type.hasStaticShape() && type.getLayout().isIdentity())
      return createWholeView(emit, buffer, type);
    return createBufferView(buffer, type, members[argument]);
  }

  Value createBufferView(Value buffer, MemRefType type,
                         ArrayRef<int64_t> pushed) {
    SmallVector<Value> layout;
    for (auto [name, known] :
         llvm::zip(findPushedParts(type), getStaticLayout(type))) {
      if (!name.empty())
        layout.push_back(emit.load(getPushed(pushed.consume_front())));
      else
        layout.push_back(ShapedType::isStatic(known) ? emit.index(known)
                                                     : Value());
    }
    MutableArrayRef<Value> sizes =
        MutableArrayRef(layout).slice(1, type.getRank());
    MutableArrayRef<Value> strides =
        MutableArrayRef(layout).take_back(type.getRank());
    bool isDense = type.getLayout().isIdentity();

    if (Value *open = llvm::find(sizes, Value()); open != sizes.end()) {
      Value length =
          emit.resize(ArrayLengthOp::create(emit, buffer), emit.getIndexType());
      *open = isDense ? fitDense(length, sizes)
                      : fitStrided(length, layout.front(), sizes, strides);
    }
    if (isDense)
      llvm::copy(getDenseStrides(emit, sizes), strides.begin());
    return ViewOp::create(emit, type, buffer, layout, isDense);
  }

  Value divide(Value a, Value b) {
    return emit.div(a, emit.max(b, emit.index(1)));
  }

  /// Dividing by one size at a time cannot overflow, whatever the host pushed.
  Value fitDense(Value length, ArrayRef<Value> sizes) {
    for (Value size : sizes)
      if (size)
        length = divide(length, size);
    return length;
  }

  /// How many slices of the other dimensions lie whole within `length`.
  Value fitStrided(Value length, Value offset, ArrayRef<Value> sizes,
                   ArrayRef<Value> strides) {
    Value last = offset;
    Value step;
    for (auto [size, stride] : llvm::zip(sizes, strides)) {
      if (size)
        last = emit.add(last, emit.mul(emit.sub(size, emit.index(1)), stride));
      else
        step = stride;
    }
    Value room = emit.sub(emit.sub(length, last), emit.index(1));
    Value count = emit.add(divide(room, step), emit.index(1));
    return emit.select(emit.below(last, length), count, emit.index(0));
  }

  EntryOp entry;
  Globals &globals;
  SharedGlobals &shared;
  Emitter emit;
  GlobalOp pushConstants;
  /// The members of the push constants that each parameter has.
  DenseMap<Value, SmallVector<int64_t>> members;
};

struct LowerInterface : shader::impl::LowerInterfaceBase<LowerInterface> {
  void runOnOperation() override {
    Globals globals(getOperation());
    SharedGlobals shared;
    for (auto entry : getOperation().getOps<EntryOp>())
      if (failed(EntryLowering(entry, globals, shared).run()))
        return signalPassFailure();
  }
};
} // namespace
