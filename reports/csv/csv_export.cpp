#include "reports/csv/csv_export.hpp"

#include <array>
#include <deque>

#include "os/output_files.hpp"
#include "reports/csv/csv_files.hpp"
#include "reports/csv/figure_files.hpp"
#include "reports/csv/path_files.hpp"
#include "reports/csv/rank_files.hpp"
#include "reports/explain/explanation.hpp"

namespace gpuwait {
namespace {

struct CsvFile {
  const char* name;
  void (*write)(std::ostream&, std::span<const Report>);
};

constexpr auto csv_files = std::to_array<CsvFile>({{"ops.csv", write_ops_csv},
                                                   {"jobs.csv", write_jobs_csv},
                                                   {"summary.csv", write_summary_csv},
                                                   {"blocks.csv", write_blocks_csv},
                                                   {"slices.csv", write_slices_csv},
                                                   {"waits.csv", write_waits_csv},
                                                   {"path.csv", write_path_csv},
                                                   {"bottlenecks.csv", write_bottlenecks_csv},
                                                   {"collectives.csv", write_collectives_csv},
                                                   {"ranks.csv", write_ranks_csv},
                                                   {"streams.csv", write_streams_csv},
                                                   {"tails.csv", write_tails_csv},
                                                   {"causes.csv", write_causes_csv},
                                                   {"highlights.csv", write_highlights_csv},
                                                   {"shares.csv", write_shares_csv}});

}  // namespace

void export_csv(std::span<const Report> reports, const std::filesystem::path& dir) {
  make_folder(dir);
  std::deque<DraftFile> drafts;
  for (const CsvFile& file : csv_files) {
    drafts.emplace_back(dir / file.name).write([&](std::ostream& out) { file.write(out, reports); });
  }
  for (const DraftFile& draft : drafts) draft.put_in_place();
}

}  // namespace gpuwait
