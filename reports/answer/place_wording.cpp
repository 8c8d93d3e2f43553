#include "reports/answer/place_wording.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "analysis/frameworks.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "reports/document/short_name.hpp"

namespace gpuwait {
namespace {

// A nested Python function's name without those around it.
std::string own_name(const Trace& trace, const CodeLine& code) {
  const std::string& name = trace.names[code.function];
  constexpr std::string_view nested = "<locals>.";
  const std::size_t at = name.rfind(nested);
  return at == std::string::npos ? name : name.substr(at + nested.size());
}

std::string line_text(const Trace& trace, const CodeLine& code, bool whole) {
  const bool has_source = code.line != 0 || !code.module;
  const std::filesystem::path path = trace.names[has_source ? code.file : *code.module];
  const std::string file = whole ? path : path.filename();
  return has_source ? fmt::format("{}:{} {}", file, code.line, own_name(trace, code))
                    : fmt::format("{} in {}", own_name(trace, code), file);
}

}  // namespace

std::string reason_text(const Trace& trace, Reason reason, const Place& place) {
  const std::string where = place_text(trace, place);
  if (where.empty()) return std::string(name_of(reason));
  return fmt::format("{} {} {}", name_of(reason), reason == Reason::contention ? "behind" : "in", where);
}

std::string function_text(const Trace& trace, CodeId code) {
  const CodeLine& line = trace.code[code];
  std::string name = own_name(trace, line);
  if (line.module) return name;
  if (const KnownFunction* known = known_function(trace.names[line.file], name))
    return std::string(known->label);
  if (trace.names[line.file].starts_with("<frozen importlib")) return "import";
  if (name.find('.') != std::string::npos || trace.names[line.file].starts_with('<')) return name;
  const std::filesystem::path file = trace.names[line.file];
  return (file.stem() == "__init__" ? file.parent_path().filename() : file.stem()).string() + '.' + name;
}

std::string place_text(const Trace& trace, const Place& place, bool whole) {
  const auto fitted = [&](const std::string& name) { return whole ? name : short_name(name); };
  std::string what = place.what ? trace.names[*place.what] : "";
  what = fitted(place.callee ? function_text(trace, *place.callee) : what);
  if (place.in_cudnn_search) what = "cuDNN's autotuning";
  std::string site = place.site ? trace.names[*place.site] : "";
  site = place.line ? line_text(trace, trace.code[*place.line], whole)
                    : fitted(place.site_is_numbered ? family_of(site) : site);
  return what.empty() || site.empty() ? what + site : fmt::format("{} ({})", what, site);
}

}  // namespace gpuwait
