#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

void Globals::insert(Operation *symbol) {
  std::string base = SymbolTable::getSymbolName(symbol).str();
  std::string name = base;
  while (name.empty() || symbols.lookup(name))
    name = base + "_" + std::to_string(++suffixes[base]);
  SymbolTable::setSymbolName(symbol, name);
  // Declarations go before the first function.
  auto functions = module.getOps<FunctionOpInterface>();
  if (isa<FunctionOpInterface>(symbol) || functions.empty())
    symbols.insert(symbol);
  else
    symbols.insert(symbol, (*functions.begin())->getIterator());
}

GlobalOp Globals::create(Location loc, StringRef name, Type type,
                         spv::StorageClass storage,
                         ArrayRef<NamedAttribute> decorations) {
  OpBuilder builder(module.getContext());
  auto global = GlobalOp::create(
      builder, loc, name, PointerType::get(type, storage),
      decorations.empty() ? nullptr : builder.getDictionaryAttr(decorations),
      StringAttr(), Attribute());
  insert(global);
  if (global.getSymName() != name)
    global.setLabel(name);
  return global;
}

func::FuncOp Globals::createFunction(Location loc, StringRef name,
                                     TypeRange inputs, TypeRange results) {
  auto function = func::FuncOp::create(
      loc, name, FunctionType::get(module.getContext(), inputs, results));
  function.setPrivate();
  function.addEntryBlock();
  insert(function);
  return function;
}

GlobalOp Globals::findBuiltin(EntryOp entry, StringRef name,
                              spv::StorageClass storage) {
  if (ArrayAttr listed = entry.getInterfaceAttr()) {
    for (auto symbol : listed.getAsRange<FlatSymbolRefAttr>()) {
      auto global = symbols.lookup<GlobalOp>(symbol.getAttr());
      if (global && getBuiltinName(global) == name &&
          global.getType().getStorage() == storage)
        return global;
    }
  }
  // A global belongs to an entry point that uses it, whether listed or not.
  if (!unlistedBuiltins) {
    DenseSet<Attribute> listed;
    for (auto other : module.getOps<EntryOp>())
      if (ArrayAttr names = other.getInterfaceAttr())
        listed.insert_range(names);
    unlistedBuiltins.emplace();
    for (auto global : module.getOps<GlobalOp>())
      if (!getBuiltinName(global).empty() &&
          !listed.contains(FlatSymbolRefAttr::get(global)))
        unlistedBuiltins->push_back(global);
  }
  for (GlobalOp global : *unlistedBuiltins)
    if (getBuiltinName(global) == name &&
        global.getType().getStorage() == storage)
      return global;
  return {};
}

/// The builtin as a member of an input block of `entry`; null if it is none.
static Value accessBuiltinMember(Emitter &emit, EntryOp entry, StringRef name,
                                 SymbolTable &symbols) {
  if (!entry.getInterface())
    return {};
  for (auto symbol : entry.getInterfaceAttr().getAsRange<FlatSymbolRefAttr>()) {
    auto global = symbols.lookup<GlobalOp>(symbol.getAttr());
    auto block =
        global && global.getType().getStorage() == spv::StorageClass::Input
            ? dyn_cast<StructType>(global.getType().getPointee())
            : nullptr;
    if (!block)
      continue;
    for (auto [index, member] : llvm::enumerate(block.getMemberDecorations()))
      if (member.get("BuiltIn") == emit.getStringAttr(name))
        return emit.access(
            emit.addressOf(global),
            {emit.getI64IntegerAttr(static_cast<int64_t>(index))});
  }
  return {};
}

Value Globals::loadBuiltin(Emitter &emit, EntryOp entry, StringRef name,
                           Type type) {
  if (Value member = accessBuiltinMember(emit, entry, name, symbols);
      member &&
      getSignless(cast<PointerType>(member.getType()).getPointee()) == type)
    return emit.signless(emit.load(member));
  GlobalOp global = findBuiltin(entry, name, spv::StorageClass::Input);
  if (!global) {
    SmallVector<NamedAttribute> decorations{
        {"BuiltIn", emit.getStringAttr(name)}};
    if (entry.getStage() == Stage::Fragment &&
        getElementTypeOrSelf(type).isInteger(32))
      decorations.emplace_back("Flat", emit.getUnitAttr());
    global = create(emit.getLoc(), name, type, spv::StorageClass::Input,
                    decorations);
    list(entry, global);
  }
  return emit.signless(emit.load(global));
}

void Globals::list(EntryOp entry, GlobalOp global) {
  SmallVector<Attribute> listed;
  if (ArrayAttr before = entry.getInterfaceAttr())
    llvm::append_range(listed, before);
  if (!llvm::is_contained(listed, FlatSymbolRefAttr::get(global)))
    listed.push_back(FlatSymbolRefAttr::get(global));
  entry.setInterfaceAttr(ArrayAttr::get(entry.getContext(), listed));
}

bool Globals::hasString(StringRef prefix) {
  return llvm::any_of(module.getOps<StringOp>(), [&](StringOp string) {
    return string.getText().starts_with(prefix);
  });
}

bool Globals::addString(StringRef text) {
  if (hasString(text))
    return false;
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  StringOp::create(builder, module.getLoc(), text);
  return true;
}

BufferForm mlir::shader::getStorageBufferForm(Operation *op) {
  // Before SPIR-V 1.3 a storage buffer is a kind of uniform one.
  if (TargetAttr::lookup(op).getSpirv() < 3)
    return {"BufferBlock", spv::StorageClass::Uniform};
  return {"Block", spv::StorageClass::StorageBuffer};
}

bool mlir::shader::hasSiteTable(ModuleOp module) {
  return llvm::any_of(module.getOps<StringOp>(), [](StringOp op) {
    return shaderdialect::report::isSiteTableString(op.getText());
  });
}

std::optional<std::pair<uint32_t, uint32_t>>
mlir::shader::getBinding(GlobalOp global) {
  auto set =
      dyn_cast_if_present<IntegerAttr>(global.getDecoration("DescriptorSet"));
  auto binding =
      dyn_cast_if_present<IntegerAttr>(global.getDecoration("Binding"));
  if (!set || !binding)
    return std::nullopt;
  return std::pair<uint32_t, uint32_t>(set.getValue().getZExtValue(),
                                       binding.getValue().getZExtValue());
}
