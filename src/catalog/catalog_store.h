#pragma once

#include <filesystem>
#include <memory>

#include "catalog/locks.h"
#include "catalog/sql_connection.h"

namespace tarn::catalog {

/// Both kinds of store have the same tables in each format.
inline constexpr int64_t catalog_format = 8;
inline constexpr std::string_view catalog_file_name = "catalog.sqlite";

/// Where a workspace's ledger and locks are: in its own SQLite file, or in a PostgreSQL database that machines share.
class CatalogStore {
 public:
  virtual ~CatalogStore() = default;

  /// Never waits for the writer.
  virtual SqlConnection& reader() = 0;
  /// The locks last no longer than its term.
  virtual SqlConnection& writer() = 0;
  virtual LockSpace& locks() = 0;

  virtual bool is_shared() const = 0;
  /// As far as is known without asking.
  virtual bool is_reachable() const { return true; }
  /// Throws unless the writer is still in this term.
  virtual void confirm(int64_t /*term*/) {}
  /// Comes before a warehouse is made in the workspace's folder. Throws if some servers could not reach it there.
  virtual void admit_local_warehouse() {}
  /// The damage that the database finds in itself.
  virtual std::vector<std::string> damage() { return {}; }
};

/// Makes the file or brings it up to this format. Refuses a newer format.
std::unique_ptr<CatalogStore> open_sqlite_store(const std::filesystem::path& folder);

}  // namespace tarn::catalog
