// Compiles shaders, runs them on Vulkan, and prints their results and aborts.

#include "ShaderDialect/Pipeline/CommandLine.h"
#include "ShaderDialect/Pipeline/Files.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Run/Run.h"
#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/SourceLanguage.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

namespace cl = llvm::cl;
using namespace shaderdialect;
using mlir::shader::CompileOptions;
using runner::Topology;

namespace {

using Binary = std::vector<uint32_t>;

/// Takes a plus sign too, as the values of buffers do.
struct CountParser : cl::parser<uint32_t> {
  using parser::parser;

  bool parse(cl::Option &option, llvm::StringRef name, llvm::StringRef text,
             uint32_t &value) {
    text.consume_front("+");
    return parser::parse(option, name, text, value);
  }
};
using Count = cl::opt<uint32_t, false, CountParser>;

struct RunFlags {
  cl::OptionCategory running{"Running"};
  cl::OptionCategory data{"Inputs and outputs"};
  cl::OptionCategory drawing{"Drawing"};

  // clang-format off
  cl::list<std::string> inputs{cl::Positional, cl::desc("<.mlir or .spv>..."), cl::cat(running)};
  cl::opt<bool> noCompile{"no-compile", cl::cat(running),
      cl::desc("Run finished .spv files as they are")};
  cl::list<std::string> entries{"entry", cl::CommaSeparated, cl::value_desc("name"), cl::cat(running),
      cl::desc("The entry points to run")};
  cl::opt<std::string> groups{"groups", cl::value_desc("X[,Y[,Z]]"), cl::cat(running),
      cl::desc("The number of workgroups (default 1)")};
  cl::opt<bool> listDevices{"list-devices", cl::cat(running),
      cl::desc("List the Vulkan devices")};
  cl::opt<std::string> device{"device", cl::value_desc("index or name"), cl::cat(running),
      cl::desc("The device to run on")};
  Count reportSize{"report-size", cl::value_desc("bytes"), cl::cat(running),
      cl::init(run::Options().reportBytes), cl::desc("The size of the report buffer (default 1 MiB)")};
  cl::opt<std::string> saveReport{"save-report", cl::value_desc("file"), cl::cat(running),
      cl::desc("Save the report buffer, for shader-report")};

  cl::list<std::string> buffers{"buffer", cl::value_desc("name=values"), cl::cat(data),
      cl::desc("Fill a buffer: 1,2,3  zeros:N  fill:N:V  range:N  FILE.npy  @FILE")};
  cl::list<std::string> memories{"memory", cl::value_desc("name[:type]=values"), cl::cat(data),
      cl::desc("Make a buffer without a descriptor; the value &name is its address")};
  cl::list<std::string> ranges{"range", cl::value_desc("name=bytes"), cl::cat(data),
      cl::desc("Bind only the start of a buffer")};
  cl::list<std::string> shapes{"shape", cl::value_desc("name=4x8"), cl::cat(data),
      cl::desc("The dimensions of a buffer")};
  cl::list<std::string> settings{"set", cl::value_desc("name=values"), cl::cat(data),
      cl::desc("Set a push constant, a block's member or a specialization constant")};
  cl::list<std::string> images{"image", cl::value_desc("name=file"), cl::cat(data),
      cl::desc("Fill a texture or storage image: FILE.png  FILE.npy  WxH")};
  cl::alias textures{"texture", cl::aliasopt(images), cl::cat(data), cl::NotHidden,
      cl::desc("The same as --image")};
  cl::list<std::string> levels{"levels", cl::value_desc("name=count"), cl::cat(data),
      cl::desc("The mip levels of a texture, or 'all' (default 1)")};
  cl::list<std::string> samples{"samples", cl::value_desc("name=count"), cl::cat(data),
      cl::desc("The samples of a multisampled image (default 4)")};
  cl::list<std::string> samplers{"sampler", cl::value_desc("name=modes"), cl::cat(data),
      cl::desc("linear or nearest, and repeat, mirror or clamp")};
  cl::list<std::string> prints{"print", cl::value_desc("name[=type]"), cl::cat(data),
      cl::desc("Print a buffer or image, or 'none' (default: the writable buffers)")};
  cl::list<std::string> saves{"save", cl::value_desc("name=file"), cl::cat(data),
      cl::desc("Save a buffer, image or attachment as .npy, .png or raw bytes")};
  cl::opt<std::string> picture{"o", cl::value_desc("file.png"), cl::cat(data),
      cl::desc("Save the picture")};

  cl::opt<std::string> size{"size", cl::value_desc("WxH"), cl::cat(drawing),
      cl::init(run::Options().size), cl::desc("The size of the picture (default 256x256)")};
  cl::opt<std::string> clear{"clear", cl::value_desc("R,G,B,A"), cl::cat(drawing),
      cl::init(run::Options().clearColor), cl::desc("The background (default 0,0,0,1)")};
  cl::list<std::string> attributes{"vertex", cl::value_desc("name=values"), cl::cat(drawing),
      cl::desc("The values of a vertex input, for every vertex")};
  cl::opt<std::string> indices{"indices", cl::value_desc("values"), cl::cat(drawing),
      cl::desc("Draw with these 32-bit indices")};
  Count vertices{"vertices", cl::cat(drawing),
      cl::desc("The number of vertices (default: all that are given, or 3)")};
  Count instances{"instances", cl::init(1), cl::cat(drawing),
      cl::desc("The number of instances (default 1)")};
  cl::opt<Topology> topology{"topology", cl::init(Topology::Triangles), cl::cat(drawing),
      cl::desc("What the vertices form"),
      cl::values(clEnumValN(Topology::Points, "points", ""),
                 clEnumValN(Topology::Lines, "lines", ""),
                 clEnumValN(Topology::LineStrip, "line-strip", ""),
                 clEnumValN(Topology::Triangles, "triangles", "(default)"),
                 clEnumValN(Topology::TriangleStrip, "triangle-strip", ""),
                 clEnumValN(Topology::TriangleFan, "triangle-fan", ""))};
  Count patchSize{"patch-size", cl::cat(drawing),
      cl::desc("The vertices in a patch, for tessellation (default 3)")};
  cl::opt<bool> depthTest{"depth-test", cl::cat(drawing),
      cl::desc("Keep the nearest fragment of each pixel")};
  // clang-format on

  run::Options getOptions() {
    run::Options options;
    options.entries = entries;
    options.device = device;
    options.groups = groups;
    options.buffers = buffers;
    options.memories = memories;
    options.ranges = ranges;
    options.shapes = shapes;
    options.settings = settings;
    options.images = images;
    options.levels = levels;
    options.samples = samples;
    options.samplers = samplers;
    options.attributes = attributes;
    options.size = size;
    options.clearColor = clear;
    options.indices = indices;
    options.instanceCount = instances;
    options.prints = prints;
    options.saves = saves;
    options.picturePath = picture;
    options.reportBytes = reportSize;
    options.reportPath = saveReport;
    options.pipeline.topology = topology;
    options.pipeline.depthTest = depthTest;
    if (vertices.getNumOccurrences() != 0)
      options.vertexCount = vertices;
    if (patchSize.getNumOccurrences() != 0)
      options.pipeline.patchSize = patchSize;
    return options;
  }
};

int refuse(const llvm::Twine &message) {
  llvm::WithColor::error() << message << '\n';
  return 1;
}

int print(std::string_view text) {
  Status written = writeStandardOutput(text);
  return written ? 0 : refuse(written.error().message);
}

int printDevices() {
  auto devices = runner::listDevices();
  if (!devices)
    return refuse(devices.error().message);
  std::string text;
  for (auto [index, device] : llvm::enumerate(*devices))
    llvm::raw_string_ostream(text)
        << index << ": " << device.name << " (" << device.type << ", Vulkan 1."
        << device.vulkanMinorVersion << ")\n";
  return print(text);
}

Result<Binary> readBinary(const std::string &path, bool validate) {
  SHADER_TRY_LET(bytes, readFile(path, 256));
  SHADER_TRY(refuseSource(path, bytes));
  SHADER_TRY_LET(words, report::readSpirvWords(bytes).about(path));
  if (validate)
    SHADER_TRY(runner::validate(words).about(path));
  return std::move(words);
}

/// Leaves out each file that was refused. `text` receives any stage but the
/// binary.
std::vector<Binary> compileAll(llvm::ArrayRef<std::string> paths,
                               const CompileOptions &options,
                               std::string &text) {
  std::vector<Binary> binaries;
  mlir::shader::compileFiles(paths, options, /*threads=*/1,
                             [&](size_t, mlir::shader::CompiledFile &file) {
                               llvm::errs() << file.diagnostics;
                               if (failed(file.result))
                                 return;
                               text += file.result->text;
                               binaries.push_back(
                                   std::move(file.result->words));
                             });
  return binaries;
}

/// As its own host, shader-run can serve the checks that read tables.
/// `--bounds=off` and `--abort=assume` ask for a shader without them.
llvm::Expected<CompileOptions>
getCompileOptions(const mlir::shader::CompileFlags &flags) {
  using namespace mlir::shader;
  llvm::Expected<CompileOptions> checked = flags.getOptions(
      {CheckKind::Bounds, CheckKind::Descriptor, CheckKind::Address});
  // `--check=no-bounds` takes that kind alone away.
  if (checked && (checked->abort.mode == AbortMode::Assume ||
                  (checked->bounds == BoundsMode::Off &&
                   llvm::is_contained(checked->checks, CheckKind::Bounds))))
    return flags.getOptions();
  return checked;
}

/// A CPU driver runs the shader in this process, so an access that no check
/// stopped raises SIGSEGV here.
void explainFaults(bool isRunning) {
  static void (*usual)(int) = SIG_DFL;
  auto explain = [](int) {
    constexpr std::string_view text =
        "error: the driver crashed while it ran the shader\n"
        "note: a bad access that is not checked can do that; --remarks names "
        "those, and --no-compile and --bounds=off leave all unchecked\n";
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
    _exit(1);
  };
  usual = std::signal(SIGSEGV, isRunning ? explain : usual);
}

int runBinaries(std::vector<Binary> binaries, const run::Options &options) {
  Result<run::Outcome> outcome = run::run(std::move(binaries), options);
  if (!outcome)
    return refuse(outcome.error().message);
  for (const std::string &warning : outcome->warnings)
    llvm::WithColor::warning() << warning << '\n';
  int failure = print(formatPrints(outcome->report) + outcome->text);
  llvm::errs() << formatAborts(outcome->report, makeSourceReader());
  if (failure)
    return failure;
  return outcome->report.hasErrors() ? 2 : 0;
}

} // namespace

int main(int argc, char **argv) {
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  RunFlags flags;
  cl::OptionCategory compiling("Compiling");
  mlir::shader::CompileFlags compileFlags(compiling,
                                          mlir::shader::AbortMode::Report);
  cl::HideUnrelatedOptions(
      {&flags.running, &flags.data, &flags.drawing, &compiling});
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "shader-run " SHADER_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles shaders and runs them on Vulkan.\n");
  if (flags.listDevices)
    return printDevices();
  if (flags.inputs.empty())
    return refuse("no shader was given; see shader-run --help");
  llvm::Expected<CompileOptions> compileOptions =
      getCompileOptions(compileFlags);
  if (!compileOptions)
    return refuse(llvm::toString(compileOptions.takeError()));

  if (flags.inputs.size() > 1 && !(compileFlags.getReflectPath().empty() &&
                                   compileFlags.getSitesPath().empty()))
    return refuse("--reflect and --sites take one shader at a time");

  std::vector<Binary> binaries;
  if (flags.noCompile) {
    for (const std::string &path : flags.inputs) {
      Result<Binary> binary = readBinary(path, compileOptions->validate);
      if (!binary)
        return refuse(binary.error().message);
      binaries.push_back(std::move(*binary));
    }
  } else {
    // Without a device, the run says so, after any error of the compiler's.
    std::optional<uint32_t> &limit = compileOptions->abort.workgroupMemoryLimit;
    if (!limit && compileOptions->emit == mlir::shader::Emit::Spv)
      if (auto device = runner::findDevice(flags.device))
        limit = device->workgroupMemoryLimit;
    std::string text;
    binaries = compileAll(flags.inputs, *compileOptions, text);
    if (print(text) != 0 || binaries.size() != flags.inputs.size())
      return 1;
    if (compileOptions->emit != mlir::shader::Emit::Spv)
      return 0;
  }
  if (llvm::Error error = compileFlags.writeSideFiles(binaries.front()))
    return refuse(llvm::toString(std::move(error)));

  run::Options options = flags.getOptions();
  for (const auto &[slot, count] : compileOptions->descriptorCounts)
    options.pipeline.descriptorCounts[slot] = count;
  for (const auto &[slot, number] : compileOptions->bindingSlots)
    options.pipeline.bindingSlots[slot] = number;
  options.onRunning = explainFaults;
  return runBinaries(std::move(binaries), options);
}
