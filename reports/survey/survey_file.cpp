#include "reports/survey/survey_file.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cerrno>
#include <charconv>
#include <fstream>

#include "text/error.hpp"

namespace gpuwait {

SavedSurvey read_survey(std::filesystem::path path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) path /= "survey.csv";
  std::ifstream file(path);
  if (!file)
    refuse(path.string(), std::generic_category().message(errno) + "; `gpuwait survey -o DIR` writes it");
  SavedSurvey survey;
  std::vector<std::string> header;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    const boost::tokenizer cells(line, boost::escaped_list_separator<char>("", ",", "\""));
    const std::vector<std::string> row(cells.begin(), cells.end());
    if (header.empty()) header = row;
    const auto cell = [&](std::string_view column) {
      const auto index = static_cast<std::size_t>(std::ranges::find(header, column) - header.begin());
      return index < std::min(header.size(), row.size()) ? row[index] : "";
    };
    const std::string value = cell("value");
    if (cell("kind") != "fact" || value.empty()) continue;
    double number = 0;
    if (std::from_chars(value.data(), value.data() + value.size(), number).ptr != value.data() + value.size())
      refuse(path.string(), "the value of " + cell("name") + " is not a plain number: " + value);
    survey.facts[cell("name")] = number;
    survey.gpu = cell("gpu");
  }
  if (survey.facts.empty())
    refuse(path.string(),
           "this is not a survey.csv as `gpuwait survey` writes it, with commas between its columns");
  return survey;
}

}  // namespace gpuwait
