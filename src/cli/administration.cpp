#include "cli/administration.h"

#include <fmt/format.h>

#include <array>

#include "catalog/backup/backup.h"
#include "catalog/shared/membership.h"

namespace tarn::cli {
namespace {

catalog::WorkspaceAddress address_of(const WorkspaceOptions& workspace) {
  return {workspace.folder, workspace.stores, workspace.catalog};
}

int report_copy(std::string_view done, const catalog::Copied& copied, const std::string& place) {
  for (const std::string& warning : copied.warnings) fmt::println(stderr, "Warning: {}", printable(warning));
  fmt::println("{} {} file{}, {} bytes, to {}", done, copied.files, copied.files == 1 ? "" : "s", copied.bytes, place);
  return 0;
}

}  // namespace

int back_up(const WorkspaceOptions& workspace, const AdministrationOptions& options) {
  return report_copy("Backed up", catalog::back_up(address_of(workspace), options.backup), options.backup);
}

int restore(const WorkspaceOptions& workspace, const AdministrationOptions& options) {
  return report_copy("Restored", catalog::restore_backup(options.backup, address_of(workspace)), workspace.folder);
}

int check(const WorkspaceOptions& workspace, const AdministrationOptions& options) {
  const catalog::Findings findings =
      catalog::check_workspace(address_of(workspace), workspace.lakehouses, options.reads_rows);
  if (!findings.faults.empty() || options.output.format != Format::Table) {
    const std::array<ResultColumn, 2> columns{{{"object", SqlType::nvarchar()}, {"fault", SqlType::nvarchar()}}};
    std::string output;
    const auto formatter = start_result(options.output, columns, output);
    for (const catalog::Fault& fault : findings.faults) formatter->add_row({fault.object, fault.problem}, output);
    formatter->finish(output);
    fmt::print("{}", output);
  }
  fmt::println(stderr, "Tables: {}. Files: {}. Faults: {}.", findings.tables, findings.files, findings.faults.size());
  return findings.faults.empty() ? 0 : 1;
}

int move_catalog(const WorkspaceOptions& workspace) {
  const std::string name = catalog::move_catalog(workspace.folder, workspace.catalog);
  fmt::println("The catalog of {} is now in {}. Give that with --catalog from now on.", workspace.folder, name);
  return 0;
}

std::string without_catalog_password(std::string message) {
  for (const std::string_view scheme : {"postgresql:/", "postgres:/"}) {
    const size_t start = message.find(scheme);
    if (start == std::string::npos) continue;
    // A password can hold anything, so nothing shows where it ends.
    const size_t at = message.find('@', start);
    const size_t colon = message.find(':', start + scheme.size());
    if ((at != std::string::npos && colon < message.rfind('@')) ||
        message.find("password=", start) != std::string::npos) {
      return message.substr(0, start) + "(a URI with a password)";
    }
  }
  return message;
}

}  // namespace tarn::cli
