// Imports what stands at module level. Types, plain constants and functions are
// made when something first needs them, so what only debug information or an
// abort's message used leaves no trace.
//
// The input may not have been validated. Each lookup therefore checks what it
// finds; after the first error it returns null, and `hasFailed` stays true.

#ifndef SHADERDIALECT_LIB_IMPORT_MODULEIMPORTER_H
#define SHADERDIALECT_LIB_IMPORT_MODULEIMPORTER_H

#include "Binary.h"
#include "Locations.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::shader::importer {

class ModuleImporter {
public:
  ModuleImporter(const Binary &binary, ModuleOp module);

  LogicalResult run();

  /// Reports the first error; it returns null for the caller to pass on.
  std::nullptr_t fail(const Twine &message);
  std::nullptr_t failInvalid(const Inst &inst, const Twine &problem);
  std::nullptr_t failUndefined(Id id, StringRef expected);
  bool hasFailed() const { return failed; }

  // Declarations.cpp

  /// `none` stands for void.
  Type getType(Id id);
  /// The value of a `shader.constant`; null, with no error, if `inst` is none.
  Attribute getConstant(const Inst &inst);
  /// The symbol of a global, a function or a `shader.define`.
  FlatSymbolRefAttr getSymbol(const Inst &inst);
  /// What stands for `id` in an operand list that has no SSA values.
  Attribute getReference(Id id);

  // Operands.cpp

  using IdReader = function_ref<Attribute(Id, const grammar::OperandKind &)>;
  /// The operand list for `words`. Ids go to `readId`, or else `getReference`.
  ArrayAttr readOperands(const Inst &inst, ArrayRef<grammar::Operand> expected,
                         Words words, IdReader readId = nullptr);
  /// The operands of `inst` from `first` on; null if they are absent or None.
  ArrayAttr readMask(const Inst &inst, size_t first);
  /// Decorations or execution modes, each an enumerant with its operands.
  DictionaryAttr readEnumerants(const Inst &inst, StringRef kind,
                                ArrayRef<Words> entries);
  /// Null if `inst` has none.
  DictionaryAttr getDecorations(const Inst &inst);
  /// The number that `words` spell; null unless `type` is a builtin scalar.
  TypedAttr readNumber(Type type, Words words);

  /// Whether `inst` is a variable that stands before the first function.
  bool isGlobal(const Inst &inst) const {
    return (inst.op == spv::Op::OpVariable ||
            inst.op == spv::Op::OpUntypedVariableKHR) &&
           &inst < firstFunction;
  }
  bool declares(spv::Capability capability) const {
    return llvm::is_contained(capabilities, capability);
  }

  const Binary &binary;
  ShaderDialect &dialect;
  Locations locations;
  /// Where an error is reported, and what new ops get.
  Location loc;
  /// Whether the module is our own output, with its checks and aborts lowered.
  bool isChecked = false;

private:
  struct Function {
    ArrayRef<Inst> body;
    SourcePosition position;
    SmallVector<const Inst *, 1> entryPoints;
    SmallVector<Words> modes;
    bool isCalled = false;
  };
  struct Declared {
    Type type;
    Attribute constant;
    FlatSymbolRefAttr symbol;
    /// How deep a type nests, or how many parts a constant has in all.
    uint64_t extent = 0;
    /// How many calls of `getType` are working on it.
    unsigned visits = 0;
    bool isConstantKnown = false;
  };

  // Import.cpp
  void scan();
  void scanFunction(ArrayRef<Inst> body, SourcePosition position);
  void importGlobal(const Inst &inst);
  void importEntry(const Inst &entryPoint, StringAttr symbol);
  void importFunction(const Inst &inst);
  void readModes(EntryOp entry, const Inst &entryPoint);
  void setTarget();
  StringAttr claimSymbol(StringRef name, StringRef fallback);
  /// The OpName of `inst`, even an empty one, if its symbol is something else.
  StringAttr getLabel(const Inst &inst, StringAttr symbol);

  // Declarations.cpp
  Type buildType(const Inst &inst);
  Type getPart(const Inst &owner, Id id);
  Type buildArray(const Inst &inst);
  Type buildStruct(const Inst &inst);
  Type buildPointer(const Inst &inst);
  Attribute buildConstant(const Inst &inst);
  Attribute buildComposite(const Inst &inst, Type type);
  Attribute buildData(const Inst &inst, Type type);
  void importDefine(const Inst &inst, StringAttr symbol);
  uint32_t getStride(const Inst &type) const;
  bool checkDepth(uint64_t levels);
  Declared &getDeclared(const Inst &inst);

  ModuleOp module;
  /// Inserts after the declarations so far, and before every function.
  OpBuilder builder;
  bool failed = false;
  unsigned depth = 0;

  std::vector<Declared> declared;
  DenseMap<const Inst *, Function> functions;
  std::vector<const Inst *> pendingFunctions;
  std::vector<const Inst *> recursiveTypes;
  std::vector<const Inst *> entryPoints;
  /// The globals and specialization constants, which stay even if unused.
  std::vector<std::pair<const Inst *, SourcePosition>> interface;
  /// The pointer types whose stride some pointer arithmetic needs.
  DenseSet<const Inst *> steppedPointers;
  /// For each name that was asked for, the last suffix that it got.
  llvm::StringMap<unsigned> symbols;
  SmallVector<spv::Capability> capabilities;
  SmallVector<StringRef> extensions;
  const Inst *firstFunction = nullptr;
  const Inst *memoryModel = nullptr;
  SmallVector<const Inst *, 1> workgroupSizes;
  bool hasAborts = false;
  bool hasSpecData = false;
};

/// Whether `inst` is a constant or an undefined value, specializable or not.
bool isModuleValue(const Inst &inst);

} // namespace mlir::shader::importer

#endif // SHADERDIALECT_LIB_IMPORT_MODULEIMPORTER_H
