#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/definitions.h"
#include "storage/store_options.h"

namespace tarn::delta {
class Snapshot;
}

namespace tarn::storage {
class Stores;
}

namespace tarn::catalog {

class Logins;
struct Services;
class Visitor;

struct Database {
  enum class Kind : uint8_t { System, Lakehouse, Warehouse, Temporary };

  /// A warehouse's is for good, and a lakehouse's lasts as long as the process. master is 1.
  int id = 0;
  std::string name;
  Kind kind = Kind::Lakehouse;
  bool read_only = false;
  /// For a warehouse: how far back time travel reaches.
  std::optional<int> retention_days;
  /// For its names, its literals and variables, and its columns that declare none.
  Collation collation;

  /// What a snapshot shows: a warehouse, as it was so many microseconds after 1970, UTC.
  struct Source {
    int id = 0;
    std::string name;
    int64_t time = 0;
  };
  /// Set for a snapshot, which is a read-only warehouse. Its objects have the ids and permissions of its source's.
  std::optional<Source> source;
};

struct Schema {
  /// dbo is 1. Ids 2 to 4 are left for guest, INFORMATION_SCHEMA and sys.
  int id = 0;
  std::string name;
};

/// A table that has been found but not read.
struct TableEntry {
  /// Positive, and unique in the workspace.
  int id = 0;
  std::string database;
  Schema schema;
  std::string name;
  std::string location;

  /// `database.schema.name`, for messages.
  std::string full_name() const;
};

struct Column {
  std::string name;
  /// What a scan gives and an editor takes.
  SqlType type;
  bool nullable = true;
  /// Set where Delta has nothing with the declared type's stored form: tinyint is kept as smallint, and time,
  /// datetimeoffset and uniqueidentifier as text. Implicit conversion leads from each type to the other.
  std::optional<SqlType> declared;
  std::optional<Identity> identity;
  std::optional<Computation> computed;

  const SqlType& declared_type() const { return declared ? *declared : type; }
};

/// A table at one version. Immutable.
struct Table {
  TableEntry entry;
  std::shared_ptr<const delta::Snapshot> snapshot;
  /// One for each top-level field of the snapshot's schema, in its order.
  std::vector<Column> columns;
  std::vector<Constraint> constraints;
};

/// A folder of Delta tables that is served under a name.
struct Attachment {
  std::string name;
  std::string location;
  bool read_only = true;
};

/// The databases and tables under a workspace folder. Thread-safe.
///
/// Several processes may have one workspace open. It must outlive its visitors.
class Workspace {
 public:
  /// Makes the folder and its `.tarn` if they are missing, and finishes what a crash left undone. Refuses
  /// a catalog of a newer format. `catalog_uri` names a shared catalog in PostgreSQL, and is empty for the folder's
  /// own.
  Workspace(const std::filesystem::path& folder, const std::vector<Attachment>& attachments,
            const storage::StoreOptions& store_options = {}, const std::string& catalog_uri = {});
  ~Workspace();

  /// `.tarn`, private to its owner.
  const std::filesystem::path& state_folder() const;
  Logins& logins();
  const storage::Stores& stores() const;
  /// `login` is recorded in the history of what it commits.
  std::unique_ptr<Visitor> visit(const std::string& login);

 private:
  std::unique_ptr<Services> services_;
};

}  // namespace tarn::catalog
