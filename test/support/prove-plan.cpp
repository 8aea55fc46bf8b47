// Makes the plan of a compute shader, and tries it on many dispatches:
//
//   prove-plan WORKER SHADER.spv SCRATCH_FILE
//
// Each line of standard input has the three counts of workgroups, the bytes of
// every buffer, and the words of the push constants. Each line of output says
// "proven", "unproven" or "no plan".

#include "Compile/Job.h"
#include "Proof/Prover.h"
#include "ShaderDialect/Report/Tables.h"
#include "Wire.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <iostream>
#include <iterator>
#include <sstream>

using namespace shaderdialect;
using namespace shaderdialect::layer;

static std::string readAll(const std::string &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : std::string();
}

static std::optional<Reply> ask(const char *worker, const char *shader,
                                const std::string &scratch) {
  constexpr uint32_t kComputeStage = 0x20;
  Request request;
  std::string code = readAll(shader);
  request.code.resize(code.size() / 4);
  code.copy(reinterpret_cast<char *>(request.code.data()),
            4 * request.code.size());
  request.entryPoint = "main";
  request.stage = kComputeStage;
  request.bindings = {{0, 0, 1, 0}, {0, 1, 1, 1}};
  request.flags = {"report-address=push:120", "on-failure=continue",
                   "check=bounds", "check=descriptor"};
  request.granted = {"bufferDeviceAddress"};
  request.wantsPlan = true;
  llvm::cantFail(llvm::writeToOutput(scratch, [&](llvm::raw_ostream &stream) {
    stream << encode(request);
    return llvm::Error::success();
  }));
  std::string answer = scratch + ".reply";
  std::remove(answer.c_str());
  llvm::sys::ExecuteAndWait(worker, {worker, "60"}, std::nullopt,
                            {scratch, answer, std::nullopt});
  return decode<Reply>(readAll(answer));
}

static uint32_t getWord(const proof::Input &input,
                        const std::vector<uint32_t> &words) {
  switch (input.source) {
  case proof::Input::Source::Workgroups:
    return words.at(input.index);
  case proof::Input::Source::Descriptor:
    return report::getRangeState(words.at(3));
  case proof::Input::Source::Pushed:
    return words.at(4 + input.index);
  default:
    return 4;
  }
}

int main(int argc, char **argv) {
  std::optional<Reply> reply =
      argc == 4 ? ask(argv[1], argv[2], argv[3]) : std::nullopt;
  if (!reply || !reply->refusal.empty()) {
    std::cerr << "error: "
              << (reply ? reply->refusal : "the worker gave no answer") << '\n';
    return 1;
  }
  const proof::Plan &plan = reply->plan;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream stream(line);
    std::vector<uint32_t> words(std::istream_iterator<uint32_t>(stream), {});
    std::vector<uint32_t> inputs;
    inputs.reserve(plan.inputs.size());
    for (const proof::Input &input : plan.inputs)
      inputs.push_back(getWord(input, words));
    int64_t fuel = 500000;
    if (plan.steps.empty())
      std::cout << "no plan\n";
    else
      std::cout << (proof::prove(plan, inputs, fuel) ? "proven\n"
                                                     : "unproven\n");
  }
}
