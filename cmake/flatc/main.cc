// The entry point of a flatc that registers only the generators that Twite's build runs.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "flatbuffers/flatc.h"
#include "flatbuffers/idl.h"
#include "idl_gen_cpp.h"
#include "idl_gen_text.h"

// The FlatBuffers sources declare these functions and leave their definitions to the program.
namespace flatbuffers {

void LogCompilerWarn(const std::string& warn) {
  std::fprintf(stderr, "flatc: warning: %s\n", warn.c_str());
}

void LogCompilerError(const std::string& err) {
  std::fprintf(stderr, "flatc: error: %s\n", err.c_str());
  std::exit(EXIT_FAILURE);
}

bool GenerateCppGRPC(const Parser& /*parser*/, const std::string& /*path*/,
                     const std::string& /*file_name*/) {
  LogCompilerError("--grpc is not supported, because this flatc has no gRPC generator");
  return false;
}

}  // namespace flatbuffers

int main(int argc, const char** argv) {
  using flatbuffers::FlatCompiler;
  FlatCompiler::InitParams params;
  params.warn_fn = [](const FlatCompiler* /*compiler*/, const std::string& message,
                      bool /*show_exe_name*/) { flatbuffers::LogCompilerWarn(message); };
  params.error_fn = [](const FlatCompiler* /*compiler*/, const std::string& message, bool /*usage*/,
                       bool /*show_exe_name*/) { flatbuffers::LogCompilerError(message); };

  FlatCompiler compiler(params);
  compiler.RegisterCodeGenerator({"c", "cpp", "", "Generate C++ headers for each schema"},
                                 flatbuffers::NewCppCodeGenerator());
  compiler.RegisterCodeGenerator({"t", "json", "", "Convert each binary file to JSON"},
                                 flatbuffers::NewTextCodeGenerator());
  return compiler.Compile(compiler.ParseFromCommandLineArguments(argc, argv));
}
