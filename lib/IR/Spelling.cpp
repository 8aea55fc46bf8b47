#include "ShaderDialect/IR/Spelling.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::shader;

/// `word` in lower case, without underscores.
static std::string fold(StringRef word) {
  std::string folded = word.lower();
  llvm::erase(folded, '_');
  return folded;
}

/// The builtin that another language calls `folded`, where the names differ by
/// more than a few letters.
static StringRef translateBuiltin(StringRef folded) {
  return llvm::StringSwitch<StringRef>(folded)
      .Cases({"globalid", "dispatchthreadid", "threadpositioningrid"},
             "GlobalInvocationId")
      .Cases({"threadid", "threadidx", "localid", "groupthreadid",
              "threadpositioninthreadgroup"},
             "LocalInvocationId")
      .Cases({"groupindex", "threadindexinthreadgroup"}, "LocalInvocationIndex")
      .Cases({"blockid", "blockidx", "groupid", "threadgrouppositioningrid"},
             "WorkgroupId")
      .Cases({"blockdim", "localsize", "threadsperthreadgroup"},
             "WorkgroupSize")
      .Cases({"griddim", "numgroups", "threadgroupspergrid"}, "NumWorkgroups")
      .Cases({"laneid", "subgroupinvocationid"}, "SubgroupLocalInvocationId")
      .Case("vertexid", "VertexIndex")
      .Case("instanceid", "InstanceIndex")
      .Case("drawid", "DrawIndex")
      .Case("isfrontface", "FrontFacing")
      .Case("depth", "FragDepth")
      .Case("sampleindex", "SampleId")
      .Default("");
}

std::string shader::suggestEnumerant(StringRef kind, StringRef word) {
  StringRef stem = word;
  bool isBuiltin = kind == "BuiltIn";
  if (isBuiltin && !stem.consume_front("gl_"))
    stem.consume_front_insensitive("sv_");
  std::string folded = fold(stem);
  StringRef best = isBuiltin ? translateBuiltin(folded) : "";
  // No enumerant is half as long as this.
  constexpr size_t longest = 200;
  if (best.empty() && folded.size() < longest) {
    unsigned least = folded.size() / 4 + 1;
    for (const grammar::Enumerant &known :
         grammar::findKind(kind)->enumerants) {
      unsigned distance = StringRef(folded).edit_distance(fold(known.name));
      if (distance < least) {
        least = distance;
        best = known.name;
      }
    }
  }
  return best.empty() || best == word ? "" : ("; write " + best).str();
}

std::string shader::suggestForGPUOp(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("gpu."))
    return "";
  const std::string outside = " outside a gpu.module; ";
  if (name == "printf")
    return outside + "write shader.print \"x = {}\"(%x : i32)";
  const std::string add = outside + "give the entry point the parameter `%id: ";
  if (name == "subgroup_id" || name == "num_subgroups")
    return add + "i32 builtin(" +
           (name == "subgroup_id" ? "SubgroupId" : "NumSubgroups") + ")`";
  StringRef builtin = translateBuiltin(fold(name));
  if (builtin.empty())
    return "";
  return add + "vector<3xi32> builtin(" + builtin.str() +
         ")`, and read its x with `vector.extract %id[0] : i32 from "
         "vector<3xi32>`";
}

/// The op that returns from `function`.
static StringRef getReturnName(Operation *function) {
  if (isa<EntryOp>(function))
    return ReturnOp::getOperationName();
  return function->getName().getDialectNamespace() == "gpu" ? "gpu.return"
                                                            : "func.return";
}

LogicalResult shader::verifyReturns(Operation *function) {
  StringRef own = getReturnName(function);
  StringRef noun = isa<EntryOp>(function) ? "an entry point" : "a function";
  for (Block &block : function->getRegion(0)) {
    if (!block.empty() && block.back().mightHaveTrait<OpTrait::IsTerminator>())
      continue;
    bool aborts = !block.empty() && isa<AbortOp>(block.back());
    return emitError(block.empty() ? function->getLoc() : block.back().getLoc())
           << "this block of " << noun << " has no terminator; end it with `"
           << (aborts ? "ub.unreachable` or `" : "") << own << "`";
  }
  WalkResult result =
      function->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (op != function && isa<FunctionOpInterface>(op))
          return WalkResult::skip();
        StringRef name = op->getName().getStringRef();
        if (!op->hasTrait<OpTrait::IsTerminator>() ||
            !llvm::is_contained<StringRef>(
                {"shader.return", "func.return", "gpu.return"}, name))
          return success();
        if (op->getParentOp() != function)
          return emitError(op->getLoc())
                 << "'" << name << "' cannot leave '"
                 << op->getParentOp()->getName() << "'; write `shader.leave`";
        if (name != own)
          return emitError(op->getLoc()) << "'" << name << "' cannot end "
                                         << noun << "; write `" << own << "`";
        return success();
      });
  return failure(result.wasInterrupted());
}

BareOpAdvice::BareOpAdvice(MLIRContext *context)
    : ScopedDiagnosticHandler(context) {
  setHandler([context](Diagnostic &diagnostic) {
    std::string text = diagnostic.str();
    StringRef word = text;
    if (!word.consume_front("Dialect `' not found for custom op '"))
      return failure();
    word = word.split('\'').first;
    for (StringRef dialect : {"shader", "func"}) {
      std::string name = (dialect + "." + word).str();
      if (RegisteredOperationName::lookup(name, context) ||
          name == "func.call") {
        emitError(diagnostic.getLocation())
            << "'" << word << "' needs its dialect in an entry point; write `"
            << name << "`";
        return success();
      }
    }
    return failure();
  });
}
