// Holds the sections of a binary while they are written, and everything that
// is declared once for the module.

#ifndef SHADERDIALECT_LIB_EXPORT_MODULEWRITER_H
#define SHADERDIALECT_LIB_EXPORT_MODULEWRITER_H

#include "Features.h"
#include "ShaderDialect/Export/Export.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::shader {

using Section = std::vector<uint32_t>;
using Words = SmallVector<uint32_t, 8>;

/// One of the universal limits, from section 2.17 of the specification.
struct Limit {
  StringLiteral name;
  uint32_t most;
};

/// The first error ends the export, but calls go on returning harmless values,
/// so that only loops and recursion need to ask for hasFailed.
class ModuleWriter {
public:
  ModuleWriter(spirv::ModuleOp module, TargetAttr target,
               const ExportOptions &options);

  FailureOr<std::vector<uint32_t>> run();

  /// Reports at `loc`, unless something was reported before.
  InFlightDiagnostic error();
  bool hasFailed() const { return isFailed; }
  bool check(const Limit &limit, size_t count);
  void require(StringRef name, const grammar::Requirements &requirements);

  uint32_t newId();
  void emit(Section &section, spv::Op opcode, ArrayRef<uint32_t> operands);
  /// Appends the words of an operand list whose SSA operands are `values`.
  void encode(Words &words, ArrayRef<grammar::Operand> expected,
              ArrayRef<Attribute> list, ArrayRef<ValueInfo> values = {});
  void addName(uint32_t id, StringRef name);
  void decorate(uint32_t id, DictionaryAttr decorations);
  uint32_t getInstructionSet(StringRef name);
  /// The id of a source file's name.
  uint32_t getSource(StringAttr path);

  // Declarations.cpp. A null type is void.
  TypeInfo getType(Type type);
  uint32_t getFunctionType(FunctionType type);
  ValueInfo getConstant(Type type, Attribute value);
  ValueInfo getUndef(Type type);
  /// Also notes that the current function uses the symbol.
  ValueInfo getSymbol(StringAttr name);

  const ExportOptions &options;
  /// The location of what is being written.
  Location loc;
  Features features;
  UpstreamOps upstream;
  Section functions;

private:
  struct Symbol {
    Operation *op = nullptr;
    ValueInfo value;
    bool isBeingDeclared = false;
    /// For a global.
    DictionaryAttr decorations;
    /// For a function: the globals and functions that it names.
    llvm::SetVector<Symbol *> uses;
  };

  /// An annotation without its target, which is the word after the first.
  using Annotation = std::pair<spv::Op, Words>;

  // ModuleWriter.cpp
  void encodeString(Words &words, StringRef text);
  uint32_t encodeId(Attribute entry);
  uint32_t addString(StringRef text);
  uint32_t getString(StringAttr text);
  void encodeDecorations(SmallVectorImpl<Annotation> &annotations,
                         DictionaryAttr decorations,
                         std::optional<uint32_t> member = std::nullopt);
  void annotate(uint32_t id, ArrayRef<Annotation> annotations);
  void writeModuleInstruction(Operation *op);
  void writeEntryPoint(ArrayRef<Attribute> list);
  std::vector<uint32_t> assemble();

  // Declarations.cpp
  struct TypeDeclaration {
    spv::Op opcode = spv::Op::OpTypeVoid;
    Words operands;
    SmallVector<Annotation, 0> annotations;
    TypeInfo pointee;
  };
  void describeType(TypeInfo &info, TypeDeclaration &declaration);
  void describeStruct(TypeInfo &info, TypeDeclaration &declaration);
  void declareType(TypeInfo &info);
  TypeInfo getNamedPointer(PointerType pointer);
  uint32_t declareOnce(spv::Op opcode, ArrayRef<uint32_t> operands,
                       bool isValue);
  uint32_t declareConstant(const TypeInfo &type, Attribute value);
  ValueInfo declareSymbol(Symbol &symbol);
  ValueInfo declareGlobal(Type type, Attribute initializer,
                          DictionaryAttr decorations);
  ValueInfo declareDefinition(Type type, StringRef opcode,
                              ArrayRef<Attribute> list,
                              DictionaryAttr decorations);

  spirv::ModuleOp module;
  TargetAttr target;
  bool isFailed = false;
  uint32_t bound = 1;
  /// How many types, and symbols, are waiting for those they are made of.
  unsigned depth = 0;
  unsigned symbolDepth = 0;
  size_t globalCount = 0;
  Symbol *currentFunction = nullptr;
  Section imports, entryPoints, modes, strings, sources, names, annotations,
      declarations;

  DenseMap<StringAttr, Symbol> symbols;
  DenseMap<Type, TypeInfo> types;
  DenseMap<std::pair<Type, Attribute>, uint32_t> constants;
  /// By their words, since two spellings can make one declaration.
  llvm::StringMap<uint32_t> declared;
  SmallVector<TypeInfo> forwardPointers;
  /// The values of the 32-bit constants, which may stand for scopes.
  DenseMap<uint32_t, uint32_t> numbers;
  DenseMap<StringAttr, uint32_t> stringIds, sourceIds;
  DenseMap<Attribute, size_t> modeCounts;
  llvm::StringMap<uint32_t> instructionSets;
};

/// Appends `function`, whose id is `id`, to the writer's functions.
void writeFunction(ModuleWriter &writer, spirv::FuncOp function, uint32_t id);

/// Appends the words of a number, in the form of a literal of its type.
void encodeNumber(Words &words, TypedAttr number);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_EXPORT_MODULEWRITER_H
