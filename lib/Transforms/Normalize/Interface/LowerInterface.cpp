#include "../Views.h"
#include "Handles.h"
#include "Layout.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERINTERFACE
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

constexpr std::array<std::pair<Qualifiers, StringRef>, 8> kDecorations{
    {{Qualifiers::ReadOnly, "NonWritable"},
     {Qualifiers::WriteOnly, "NonReadable"},
     {Qualifiers::Coherent, "Coherent"},
     {Qualifiers::Flat, "Flat"},
     {Qualifiers::NoPerspective, "NoPerspective"},
     {Qualifiers::Centroid, "Centroid"},
     {Qualifiers::Sample, "Sample"},
     {Qualifiers::Invariant, "Invariant"}}};

namespace {
/// The offsets of push constants, by name. The stages of a draw see one range
/// of bytes, so they share this.
struct PushedOffsets {
  llvm::StringMap<uint64_t> offsets;
  uint64_t end = 0;
};

struct Shared {
  /// Entry points share the globals that they declare alike, so that a callee
  /// need not be specialized for each. What passes between stages has the stage
  /// in its key.
  DenseMap<std::tuple<Attribute, Type, Attribute>, Operation *> globals;
  /// The type of each parameter with the layout that the user gave it.
  DenseMap<Value, Type> declared;
};

class EntryLowering {
public:
  EntryLowering(EntryOp entry, Globals &globals, Shared &shared)
      : entry(entry), globals(globals), shared(shared),
        emit(&entry.front().front()) {}

  LogicalResult run(PushedOffsets &pushed) {
    if (failed(declarePushConstants(pushed)))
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

  /// What a buffer or a push constant holds, still to be laid out.
  Type getDeclared(BlockArgument argument) {
    Type type = shared.declared.lookup(argument);
    return isa<MemRefType>(type) ? type : getContents(type);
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

  LogicalResult declarePushConstants(PushedOffsets &pushed) {
    struct Member {
      BlockArgument argument;
      std::string name;
      LaidOut contents;
      uint64_t offset;
      /// Its place among the members of its parameter.
      size_t position;
    };
    std::vector<Member> all;
    auto add = [&](BlockArgument argument, const std::string &name,
                   const LaidOut &contents, ArrayRef<uint32_t> given) {
      uint64_t next = llvm::alignTo(pushed.end, contents.alignment);
      uint64_t &offset = pushed.offsets.try_emplace(name, next).first->second;
      if (!given.empty())
        offset = given.front();
      pushed.end = std::max(pushed.end, offset + contents.size);
      all.push_back(
          {argument, name, contents, offset, members[argument].size()});
      members[argument].emplace_back();
    };
    for (BlockArgument argument : entry.getArguments()) {
      ParamAttr param = getParam(argument);
      if (param.getKind() != ParamKind::PushConstant)
        continue;
      FailureOr<LaidOut> contents =
          layOut(argument.getLoc(), getDeclared(argument), param);
      if (failed(contents))
        return failure();
      add(argument, param.getLabel().str(), *contents, param.getNumbers());
    }
    for (BlockArgument argument : entry.getArguments()) {
      ParamAttr param = getParam(argument);
      auto type = dyn_cast<MemRefType>(argument.getType());
      if (param.getKind() != ParamKind::Storage || !type)
        continue;
      for (const std::string &part : findPushedParts(type))
        if (!part.empty())
          add(argument, param.getLabel().str() + "." + part,
              {emit.getIndexType(), 4, 4}, {});
    }
    if (all.empty())
      return success();

    llvm::sort(all, [](const Member &a, const Member &b) {
      return std::tie(a.offset, a.name) < std::tie(b.offset, b.name);
    });
    StructLayout block(entry.getLoc());
    for (auto [number, member] : llvm::enumerate(all)) {
      members[member.argument][member.position] = static_cast<int64_t>(number);
      if (failed(block.add(member.argument.getLoc(), member.name,
                           member.contents, member.offset)))
        return failure();
    }
    pushConstants = globals.create(entry.getLoc(), "push_constants",
                                   getBlock(block.finish().type),
                                   StorageClass::PushConstant);
    Globals::list(entry, pushConstants);
    return success();
  }

  Value getMember(Value pointer, int64_t member) {
    return emit.access(pointer, {emit.getI64IntegerAttr(member)});
  }

  Value getPushed(int64_t member) {
    return getMember(emit.addressOf(pushConstants), member);
  }

  NamedAttrList getDecorations(ParamAttr param, Type type) {
    NamedAttrList decorations;
    auto number = [&](ArrayRef<StringRef> names) {
      for (auto [name, value] : llvm::zip(names, param.getNumbers()))
        decorations.set(name, emit.getI64IntegerAttr(value));
    };
    if (param.getKind() == ParamKind::Input ||
        param.getKind() == ParamKind::Output)
      number({"Location", "Component"});
    else
      number({"DescriptorSet", "Binding"});
    for (auto [qualifier, name] : kDecorations)
      if (param.has(qualifier) && param.getKind() != ParamKind::Uniform)
        decorations.set(name, emit.getUnitAttr());
    if (isPerPrimitive(param, entry.getStage()))
      decorations.set("PerPrimitiveEXT", emit.getUnitAttr());
    if (!param.getBuiltin())
      return decorations;
    decorations.set("BuiltIn", param.getBuiltin());
    if (entry.getStage() == Stage::Fragment &&
        getElementTypeOrSelf(type).isInteger(32))
      decorations.set("Flat", emit.getUnitAttr());
    return decorations;
  }

  Value declare(ParamAttr param, Type type, StorageClass storage) {
    bool isOfStage =
        storage == StorageClass::Input || storage == StorageClass::Output;
    // A driver may lay out all the payloads of a module side by side, so the
    // two stages must name the same variable, whatever they call it.
    Operation *&global = shared.globals[{
        param.getKind() == ParamKind::Payload ? ParamAttr() : param,
        PointerType::get(type, storage),
        isOfStage ? Attribute(entry.getStageAttr()) : Attribute()}];
    if (!global)
      global = globals.create(emit.getLoc(), param.getLabel(), type, storage,
                              getDecorations(param, type).getAttrs());
    Globals::list(entry, cast<GlobalOp>(global));
    return emit.addressOf(cast<GlobalOp>(global));
  }

  /// The value of a parameter of `type` whose contents are at `pointer`.
  FailureOr<Value> present(Value pointer, Type type, ParamAttr param) {
    if (auto memref = dyn_cast<MemRefType>(type))
      return createWholeView(emit, pointer, memref);
    if (isa<PointerType>(type))
      return createStandIn(emit, pointer, type, param);
    return loadAs(emit, pointer, type);
  }

  FailureOr<Value> lower(BlockArgument argument, ParamAttr param) {
    Type type = argument.getType();
    auto hold = [&](Type contents, StorageClass storage) {
      return present(declare(param, contents, storage), type, param);
    };
    if (isOutput(param, type)) {
      if (param.getBuiltin() && param.getBuiltin() == "FragDepth")
        addMode("DepthReplacing");
      return hold(withoutUnsigned(getContents(type)), StorageClass::Output);
    }
    switch (param.getKind()) {
    case ParamKind::Builtin:
      if (isa<ArrayType>(type))
        return hold(type, StorageClass::Input);
      return lowerBuiltin(type, param);
    case ParamKind::Input:
      return hold(withoutUnsigned(type), StorageClass::Input);
    case ParamKind::Resource:
      return hold(getContents(type), StorageClass::UniformConstant);
    case ParamKind::Payload:
      return lowerPayload(type, param);
    case ParamKind::SpecConstant:
      return lowerSpecConstant(type, param);
    case ParamKind::PushConstant:
      return present(getPushed(members[argument].front()), type, param);
    case ParamKind::Workgroup: {
      auto memref = dyn_cast<MemRefType>(type);
      FailureOr<Type> held =
          memref ? getVariableType(emit.getLoc(), memref) : getContents(type);
      if (failed(held))
        return failure();
      return hold(*held, StorageClass::Workgroup);
    }
    default:
      return lowerBuffer(argument, param);
    }
  }

  void addMode(StringRef name) {
    NamedAttrList modes(entry.getModesAttr());
    modes.set(name, emit.getUnitAttr());
    entry.setModesAttr(modes.getDictionary(entry.getContext()));
  }

  Value lowerBuiltin(Type type, ParamAttr param) {
    StringRef name = param.getBuiltin().getValue();
    bool isIndex = getElementTypeOrSelf(type).isIndex();
    Type held =
        isIndex ? getShapedLike(type, emit.getI32Type()) : getSignless(type);
    Value value;
    if (name == "WorkgroupSize" && entry.getWorkgroupSize()) {
      value = createConstant(
          emit, emit.getLoc(), held,
          emit.getI32VectorAttr(entry.getWorkgroupSizeAttr().asArrayRef()));
    } else {
      if (!globals.findBuiltin(entry, name, StorageClass::Input))
        declare(param, held, StorageClass::Input);
      value = globals.loadBuiltin(emit, entry, name, held);
    }
    return isIndex ? emit.resize(value, type) : emit.reinterpret(value, type);
  }

  /// Drivers have broken on a payload whose type is also that of something
  /// else, so its struct gets a name of its own.
  FailureOr<Value> lowerPayload(Type type, ParamAttr param) {
    auto plain = cast<StructType>(getContents(type));
    Type own = StructType::get(
        type.getContext(),
        emit.getStringAttr(plain.getLabel().getValue() + ".payload"),
        plain.getMembers(), plain.getMemberNames(),
        plain.getMemberDecorations(), plain.getDecorations());
    Value payload = declare(param, own, StorageClass::TaskPayloadWorkgroupEXT);
    if (entry.getStage() == Stage::Mesh)
      param = ParamAttr::get(type.getContext(), param.getKind(), {}, {},
                             Qualifiers::ReadOnly, {}, param.getLabel());
    return present(payload, type, param);
  }

  FailureOr<Value> lowerSpecConstant(Type type, ParamAttr param) {
    Attribute initial = param.getInitial();
    if (!initial || isa<UnitAttr>(initial))
      initial = emit.getZeroAttr(type);
    Opcode opcode = Opcode::SpecConstant;
    ArrayAttr layout = emit.getArrayAttr(initial);
    if (type.isInteger(1)) {
      bool isTrue = cast<IntegerAttr>(initial).getValue().isOne();
      opcode = isTrue ? Opcode::SpecConstantTrue : Opcode::SpecConstantFalse;
      layout = emit.getArrayAttr({});
    }
    Operation *&definition = shared.globals[{param, type, {}}];
    if (!definition) {
      OpBuilder detached(entry.getContext());
      NamedAttribute id("SpecId",
                        emit.getI64IntegerAttr(param.getNumbers().front()));
      definition =
          DefineOp::create(detached, emit.getLoc(), param.getLabel(),
                           grammar::getInstruction(opcode).name, layout, type,
                           emit.getDictionaryAttr(id), param.getLabel());
      globals.insert(definition);
    }
    return GetOp::create(emit, type, cast<DefineOp>(definition).getSymName())
        .getResult();
  }

  FailureOr<Value> lowerBuffer(BlockArgument argument, ParamAttr param) {
    Type declared = getDeclared(argument);
    ArrayType descriptors;
    if (param.has(Qualifiers::Descriptors)) {
      descriptors = cast<ArrayType>(declared);
      declared = descriptors.getElement();
    }
    FailureOr<LaidOut> contents = layOut(emit.getLoc(), declared, param);
    if (failed(contents))
      return failure();
    bool isWrapped = !isa<StructType>(declared);
    if (isWrapped) {
      StructLayout wrapper(emit.getLoc());
      if (failed(wrapper.add(emit.getLoc(), "", *contents)))
        return failure();
      contents = wrapper.finish();
    }
    BufferForm form = param.getKind() == ParamKind::Storage
                          ? getStorageBufferForm(entry)
                          : BufferForm{"Block", StorageClass::Uniform};
    Type held = getBlock(contents->type, form.decoration);
    if (descriptors)
      held =
          ArrayType::get(entry.getContext(), held, descriptors.getLength(), 0);
    Value buffer = declare(param, held, form.storage);

    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      return present(isWrapped ? getMember(buffer, 0) : buffer,
                     argument.getType(), param);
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
  Shared &shared;
  Emitter emit;
  GlobalOp pushConstants;
  /// The members of the push constants that each parameter has.
  DenseMap<Value, SmallVector<int64_t>> members;
};

struct LowerInterface : shader::impl::LowerInterfaceBase<LowerInterface> {
  void runOnOperation() override {
    if (failed(lower(getOperation())))
      return signalPassFailure();
    markAliasedBindings(getOperation());
  }

  /// What is read-only through one variable may change through another.
  static void markAliasedBindings(ModuleOp module) {
    std::map<std::pair<uint32_t, uint32_t>, SmallVector<GlobalOp, 1>> byBinding;
    for (auto global : module.getOps<GlobalOp>())
      if (auto binding = getBinding(global);
          binding &&
          global.getType().getStorage() != StorageClass::UniformConstant)
        byBinding[*binding].push_back(global);
    for (const auto &[binding, globals] : byBinding)
      if (globals.size() > 1 && !llvm::all_of(globals, isDeclaredReadOnly))
        for (GlobalOp global : globals)
          getDialect(module).getAliasedAttrHelper().setAttr(
              global, UnitAttr::get(module.getContext()));
  }

  static LogicalResult lower(ModuleOp module) {
    Shared shared;
    for (auto entry : module.getOps<EntryOp>())
      for (BlockArgument argument : entry.getArguments())
        shared.declared[argument] = argument.getType();
    if (isImported(module) && shared.declared.empty()) {
      dropForbiddenLayouts(module);
      return success();
    }
    stripLayouts(module);

    Globals globals(module);
    bool isOneDraw = findDrawStages(module).has_value();
    PushedOffsets ofDraw;
    for (auto entry : module.getOps<EntryOp>()) {
      PushedOffsets own;
      bool joins = isOneDraw && entry.getStage() != Stage::Compute;
      if (failed(
              EntryLowering(entry, globals, shared).run(joins ? ofDraw : own)))
        return failure();
    }
    return failure(failed(specializeForHandles(globals)) ||
                   failed(resolvePointers(module)));
  }
};
} // namespace
