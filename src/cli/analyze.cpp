#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/quoting.h"
#include "catalog/transaction.h"
#include "cli/messages.h"
#include "cli/script_runner.h"

namespace tarn::cli {
namespace {

/// An empty workspace, to attach a table's folder to.
class ScratchFolder {
 public:
  ScratchFolder() : path(std::filesystem::temp_directory_path() / "tarn-XXXXXX") {
    if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "Cannot make " + path);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

std::string query_for(const std::string& report, const std::string& table, const AnalyzeOptions& options) {
  std::string function = report;
  std::ranges::replace(function, '-', '_');
  const bool counts = report == "columns" && options.cardinality;
  return fmt::format("SET NOCOUNT ON; SELECT * FROM sys.delta_analyzer_{}({}{})", function, quote_text(table),
                     counts ? ", 1" : "");
}

int print_reports(ScriptRunner& runner, const std::string& table, const AnalyzeOptions& options) {
  std::vector<std::string> reports = options.reports;
  if (std::ranges::count(reports, "all") > 0) reports.assign(analyzer_reports.begin(), analyzer_reports.end());
  const Format format = options.output.format;
  const bool is_object = format == Format::Json && reports.size() > 1;
  Printer& printer = runner.printer();
  for (const std::string& report : reports) {
    const bool is_first = &report == reports.data();
    printer.introduce(is_object                 ? fmt::format("{}\"{}\":", is_first ? '{' : ',', report)
                      : format == Format::Table ? "# " + report + "\n"
                                                : "",
                      report == "summary" || report == "advice" ? Arrangement::Records : Arrangement::Rows);
    if (!runner.run(query_for(report, table, options))) return interrupted_status;
    if (printer.saw_error()) return 1;
  }
  if (is_object) fmt::print("}}\n");
  return 0;
}

}  // namespace

int analyze(WorkspaceOptions workspace, const AnalyzeOptions& options) {
  if (!workspace.folder.empty()) {
    ScriptRunner runner(workspace, options.database, options.output);
    return print_reports(runner, options.table, options);
  }
  const std::string name = "delta";
  const ScratchFolder scratch;
  workspace.folder = scratch.path;
  workspace.catalog.clear();
  workspace.lakehouses = {{name, options.table}};
  ScriptRunner runner(workspace, name, options.output);
  const auto visitor = runner.workspace().visit("admin");
  const auto catalog = visitor->begin();
  const std::vector<catalog::TableEntry> tables = catalog->tables(catalog->database_named(name));
  if (tables.size() != 1) throw Error(messages::not_one_table, options.table);
  return print_reports(runner, quote_name(tables[0].schema.name) + "." + quote_name(tables[0].name), options);
}

}  // namespace tarn::cli
