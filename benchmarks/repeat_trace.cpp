// usage: repeat_trace TRACE OPS OUTPUT

#include <iostream>

#include "benchmarks/repeated.hpp"
#include "collectors/import/open_trace.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

int main(int argc, char** argv) try {
  using namespace gpuwait;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) throw InputError("usage: repeat_trace TRACE OPS OUTPUT");
  TraceOutput(words[2]).write(repeated(open_trace(words[0]), std::stoul(words[1])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
