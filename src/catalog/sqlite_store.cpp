#include <array>

#include "catalog/catalog_store.h"
#include "catalog/messages.h"
#include "catalog/sqlite_connection.h"

namespace tarn::catalog {
namespace {

/// A catalog of format N has had the first N of these applied. Add to the end, and never change one.
constexpr auto migrations = std::to_array<const char*>({
    "CREATE TABLE logins (name TEXT PRIMARY KEY COLLATE NOCASE, password_hash TEXT NOT NULL) STRICT",
    R"(CREATE TABLE objects (
         id INTEGER PRIMARY KEY, kind INTEGER NOT NULL,
         database_name TEXT NOT NULL, schema_name TEXT NOT NULL, name TEXT NOT NULL,
         definition TEXT NOT NULL, retention_days INTEGER NOT NULL, owner INTEGER NOT NULL, target INTEGER NOT NULL,
         version INTEGER NOT NULL, timestamp INTEGER NOT NULL, dropped INTEGER NOT NULL, sequence INTEGER NOT NULL
       ) STRICT;
       CREATE INDEX objects_by_sequence ON objects (sequence);
       CREATE TABLE versions (
         table_id INTEGER, timestamp INTEGER, version INTEGER, PRIMARY KEY (table_id, timestamp, version)
       ) STRICT, WITHOUT ROWID;
       CREATE TABLE unsettled (
         table_id INTEGER, version INTEGER, timestamp INTEGER NOT NULL, text TEXT NOT NULL,
         PRIMARY KEY (table_id, version)
       ) STRICT;
       CREATE TABLE counters (name TEXT PRIMARY KEY, owner INTEGER NOT NULL, value INTEGER NOT NULL)
         STRICT, WITHOUT ROWID;
       INSERT INTO counters VALUES ('sequence', 0, 0))",
    R"(CREATE TABLE tokens (
         name TEXT PRIMARY KEY COLLATE NOCASE, login TEXT NOT NULL, created INTEGER NOT NULL, expires INTEGER,
         hash TEXT NOT NULL UNIQUE
       ) STRICT)",
    "ALTER TABLE objects ADD COLUMN created INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE versions ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE objects ADD COLUMN remote_folder TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE objects ADD COLUMN attributes TEXT NOT NULL DEFAULT ''",
    // Only tables' logs hold more: computed columns and referential actions, which an older program would not keep up.
    "",
});
static_assert(migrations.size() == catalog_format);

class SqliteStore final : public CatalogStore {
 public:
  explicit SqliteStore(const std::filesystem::path& folder) : file_(folder / catalog_file_name), locks_(folder) {
    if (checked_format() == catalog_format) return;
    writer_.run_script("PRAGMA journal_mode = WAL");
    writer_.transact(storage::Durability::Synced, [&] {
      // Another process may have got there first.
      for (int64_t format = checked_format(); format < catalog_format; ++format) {
        writer_.run_script(migrations.at(format));
      }
      writer_.run_script("PRAGMA user_version = " + std::to_string(catalog_format));
    });
  }

  SqlConnection& reader() override { return reader_; }
  SqlConnection& writer() override { return writer_; }
  LockSpace& locks() override { return locks_; }
  bool is_shared() const override { return false; }

  std::vector<std::string> damage() override {
    std::vector<std::string> found;
    reader_.run("PRAGMA integrity_check", {}, [&](const SqlConnection::Row& row) { found.push_back(row.text(0)); });
    std::erase(found, "ok");
    return found;
  }

 private:
  int64_t checked_format() {
    const int64_t format = writer_.integer("PRAGMA user_version").value();
    if (format < 0 || format > catalog_format) {
      throw Error(messages::newer_catalog, file_.string(), format, catalog_format);
    }
    return format;
  }

  std::filesystem::path file_;
  FileLockSpace locks_;
  SqliteConnection reader_{file_};
  SqliteConnection writer_{file_};
};

}  // namespace

std::unique_ptr<CatalogStore> open_sqlite_store(const std::filesystem::path& folder) {
  return std::make_unique<SqliteStore>(folder);
}

}  // namespace tarn::catalog
