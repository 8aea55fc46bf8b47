// Instruments one shader for the layer. It reads a Request from standard input
// and writes a Reply; its one argument is the seconds that it may take.

#include "EntryPoint.h"
#include "Planner.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Import/Import.h"
#include "ShaderDialect/Pipeline/OptionTable.h"
#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Transforms/Specialization.h"
#include "Wire.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/thread.h"

#include <sys/resource.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::shader;
using shaderdialect::Error;
using shaderdialect::Result;
using shaderdialect::Status;
using shaderdialect::layer::Reply;
using shaderdialect::layer::Request;
namespace reflection = shaderdialect::reflection;

static Result<CompileOptions> getOptions(const Request &request,
                                         const reflection::Reflection &input) {
  CompileOptions options;
  options.abort.mode = AbortMode::Report;
  for (StringRef flag : request.flags) {
    auto [name, value] = flag.split('=');
    if (llvm::Error error = setOption(options, name, value))
      return Error{flag.str() + ": " + toString(std::move(error))};
  }
  options.abort.pushedRooms = request.hasPushedRooms;
  // This slot lies past the end of every table.
  constexpr uint32_t kNoSlot = 1 << 28;
  std::map<Binding, shaderdialect::layer::LayoutBinding> layout;
  for (const auto &binding : request.bindings)
    layout[{binding.set, binding.binding}] = binding;
  bool checksCounts = llvm::is_contained(options.checks, CheckKind::Descriptor);
  for (const reflection::Binding &binding : input.bindings) {
    Binding place{binding.set, binding.binding};
    auto found = layout.find(place);
    bool isKnown = found != layout.end();
    options.bindingSlots.push_back(
        {place, isKnown ? found->second.slot : kNoSlot});
    if (isKnown && binding.count == 0 && checksCounts)
      options.descriptorCounts.push_back({place, found->second.count});
  }
  return options;
}

/// Vulkan passes over a value whose constant the module lacks.
static std::vector<std::string> getSpecializations(const Request &request,
                                                   ModuleOp module) {
  std::vector<std::string> items{kSpecializeDefaults.str()};
  for (const auto &[id, bytes] : request.constants) {
    std::string item = std::to_string(id) + "=0x" +
                       llvm::toHex(std::string(bytes.rbegin(), bytes.rend()));
    if (isSpecializationOf(item, module))
      items.push_back(std::move(item));
  }
  return items;
}

/// The device has what the program's own shader needs, and what the layer
/// enabled. It may lack anything else.
static Status verifyNeeds(const Request &request,
                          const reflection::Requirements &own,
                          const reflection::Requirements &needs) {
  for (auto part : {&reflection::Requirements::features,
                    &reflection::Requirements::extensions,
                    &reflection::Requirements::subgroupOperations})
    for (const std::string &name : needs.*part)
      if ((own.*part).count(name) == 0 &&
          !llvm::is_contained(request.granted, name))
        return Error{"its checks need " + name +
                     ", which the program may not have enabled"};
  return shaderdialect::Success{};
}

static std::string describe(Diagnostic &diagnostic) {
  std::string text = StringRef(diagnostic.str()).split('\n').first.str();
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
      place && place.getLine() != 0 && !place.getFilename().empty())
    text += (" (" + place.getFilename().strref() + ":" +
             Twine(place.getLine()) + ")")
                .str();
  return text;
}

static bool canPlan(const CompileOptions &options,
                    const reflection::Requirements &own) {
  // With a plan the driver compiles the program's own shader, and few drivers
  // know OpAbortKHR.
  if (own.extensions.count("VK_KHR_shader_abort") != 0)
    return false;
  // A plan is made before such a check is there.
  return llvm::none_of(options.checks, [](CheckKind kind) {
    return getCheck(kind).place == CheckPlace::Last;
  });
}

static Result<Reply> instrument(const Request &request, MLIRContext &context) {
  SHADER_TRY_LET(code, selectEntryPoint(request));
  SHADER_TRY_LET(input, reflection::reflect(code));
  SHADER_TRY_LET(options, getOptions(request, input));

  Reply reply;
  std::string firstError;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Remark)
      reply.gaps.push_back(describe(diagnostic));
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      reply.warnings.push_back(describe(diagnostic));
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
             firstError.empty())
      firstError = describe(diagnostic);
    return success();
  });
  // This stands for the file of what has no source line.
  std::string name = shaderdialect::report::formatShaderHash(
                         options.abort.shaderHash.value_or(0)) +
                     ".spv";

  ModuleOp module =
      importBinary({reinterpret_cast<char *>(code.data()), 4 * code.size()},
                   name, context)
          .release();
  FailureOr<CompileResult> result = failure();
  if (module) {
    options.specializations = getSpecializations(request, module);
    result = compileUnless(module, options, [&] {
      if (request.wantsPlan && canPlan(options, input.requirements))
        reply.plan = shaderdialect::layer::proof::makePlan(module);
      return !reply.plan.steps.empty();
    });
  }
  if (failed(result))
    return Error{"the compiler refuses it: " + firstError};
  if (!reply.plan.steps.empty())
    return reply;

  SHADER_TRY_LET(output, reflection::reflect(result->words));
  if (llvm::none_of(output.siteTables, [](const auto &table) {
        return table.address.has_value();
      }))
    return reply;
  SHADER_TRY(verifyNeeds(request, input.requirements, output.requirements));
  reply.code = std::move(result->words);
  reply.hostTables.assign(output.tables.begin(), output.tables.end());
  reply.declarations = shaderdialect::layer::countDeclarations(code);
  return reply;
}

int main(int argc, char **argv) {
  unsigned seconds = 0;
  if (argc != 2 || StringRef(argv[1]).getAsInteger(10, seconds)) {
    llvm::errs() << "error: only the layer of shader-sanitize runs this\n";
    return 1;
  }
  // The layer may be gone by then. A crash must leave no core in the program's
  // folder.
  alarm(llvm::SaturatingAdd(seconds, 1U));
  rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);

  auto bytes = llvm::MemoryBuffer::getSTDIN();
  std::optional<Request> request;
  if (bytes)
    request = shaderdialect::layer::decode<Request>((*bytes)->getBuffer());
  if (!request)
    return 1;
  llvm::thread(std::optional<unsigned>(kStackBytes), [&] {
    DialectRegistry registry;
    registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.printOpOnDiagnostic(false);
    context.loadDialect<ShaderDialect>();
    Result<Reply> reply = instrument(*request, context);
    llvm::outs() << shaderdialect::layer::encode(
        reply ? *reply : Reply{reply.error().message});
    llvm::outs().flush();
    // The program is waiting, and freeing the IR takes a while.
    _exit(0);
  }).join();
}
