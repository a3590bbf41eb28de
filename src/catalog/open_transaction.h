#pragma once

#include "catalog/captures.h"
#include "catalog/conflicts.h"
#include "catalog/journal.h"
#include "catalog/names.h"
#include "catalog/remote_tables.h"
#include "catalog/services.h"

namespace tarn::catalog {

/// What a session keeps between its transactions.
struct Visit {
  std::string login;
  std::shared_ptr<const Objects> temporary_objects = std::make_shared<const Objects>();
  /// The last identities of its temporary tables, by counter.
  std::map<std::string, int64_t> identities;
  /// The constraints of temporary tables count down from -1.
  int last_constraint_id = 0;
  /// Upkeep needs no pins, because no vacuum runs on a table while it has its turn there.
  bool is_upkeep = false;
};

/// A transaction is the catalog as it was at its first read, and a journal. The sources in transaction/ implement it.
///
/// A table is one of three kinds. Those of warehouses and of tempdb are Objects, and those of lakehouses are folders.
class OpenTransaction final : public Transaction, public Captures {
 public:
  OpenTransaction(Services& services, Visit& visit) : services_(services), visit_(visit) {}

  RemoteTables& remote_tables() override { return remote_; }

  // listing.cpp
  std::vector<Database> databases() override;
  std::optional<Database> find_database(std::string_view name) override;
  Database database_of(const TableEntry& entry);
  std::vector<Schema> schemas(const Database& database) override;
  std::vector<TableEntry> tables(const Database& database) override;
  std::optional<TableEntry> find_table(const Database& database, std::string_view schema,
                                       std::string_view name) override;
  std::vector<View> views(const Database& database) override;
  std::optional<View> find_view(const Database& database, std::string_view schema, std::string_view name) override;
  std::vector<Routine> routines(const Database& database) override;
  std::optional<Routine> find_routine(const Database& database, std::string_view schema,
                                      std::string_view name) override;
  std::vector<TableEntry> referencing(const TableEntry& entry) override;
  std::vector<TableEntry> constraint_holders(const ObjectName& name) override;

  // versions.cpp
  void pin_lakehouse_tables(bool pin) override { pins_ = pin; }
  TablePointer open(const TableEntry& entry, std::optional<int64_t> as_of) override;
  std::vector<HistoryEntry> history(const TableEntry& entry, std::optional<int64_t> limit) override;
  Dates dates(const ObjectName& name) override;

  // namespaces.cpp
  void create_database(const std::string& name, Collation collation) override;
  void drop_database(const Database& database) override;
  void set_retention(const Database& database, int days) override;
  void create_schema(const Database& database, const std::string& name) override;
  void drop_schema(const Database& database, const std::string& name) override;
  void create_view(const ObjectName& name, const std::string& definition, bool replace) override;
  void create_routine(const ObjectName& name, RoutineKind kind, const std::string& definition, bool replace) override;
  void drop_view(const View& view) override;
  void rename_view(const View& view, const std::string& name) override;
  void transfer(int object, const std::string& schema) override;

  // external_objects.cpp
  std::vector<ExternalObject> external_objects(const Database& database, ExternalKind kind) override;
  void create_external_table(const ObjectName& name, const std::string& definition) override;
  void put_external_object(const Database& database, const ExternalObject& object) override;
  void drop_external_object(const Database& database, const ExternalObject& object) override;

  // tables.cpp
  TableEntry create_table(const ObjectName& name, const TableDefinition& definition) override;
  TableEntry clone_table(const ObjectName& name, const TableEntry& source, std::optional<int64_t> as_of) override;
  void drop_table(const TableEntry& entry) override;
  void rename_table(const TableEntry& entry, const std::string& name) override;
  void alter_table(const TableEntry& entry, const Alteration& alteration) override;
  void truncate_table(const TableEntry& entry) override;
  TableChange restore_table(const TableEntry& entry, PointInHistory point) override;
  std::unique_ptr<TableEditor> edit(TablePointer table, Operation operation) override;

  // identities.cpp
  int64_t reserve_identities(const Table& table, int64_t count) override;
  std::optional<int64_t> last_identity(const Table& table) override;
  void pass_identity(const Table& table, int64_t value) override;

  // upkeep.cpp
  void lay_out(const TableEntry& entry, const TableLayout& layout) override;
  std::unique_ptr<TableUpkeep> upkeep(const TableEntry& entry) override;
  /// Takes a compaction, which must be the transaction's only change.
  void move_rows(const TablePointer& table, Step step);

  // access_records.cpp
  ObjectPointer access_record(std::string_view database, std::string_view key) override;
  std::vector<ObjectPointer> access_records(std::string_view database, std::string_view key_prefix) override;
  int put_access_record(const Database& database, std::string_view key, AccessRecord record) override;
  void refresh_access_records() override;
  std::optional<std::string> outside_folder(const Database& database) override;

  // snapshots.cpp
  Captures& captures() override { return *this; }
  void create_snapshot(const std::string& name, const Database& source, std::optional<int64_t> as_of) override;
  void move_snapshot(const Database& snapshot, std::optional<int64_t> as_of) override;

  // restore_points.cpp
  std::vector<RestorePoint> restore_points(const Database& database) override;
  void create_restore_point(const Database& warehouse, const RestorePoint& point) override;
  void drop_restore_point(const Database& warehouse, const std::string& name, bool if_exists) override;
  void restore(const Database& warehouse, const std::string& point) override;
  void schedule_restore_points(const Database& warehouse, bool automatic) override;
  void renew_restore_points(const Database& warehouse) override;

  // commit.cpp
  using Validation = std::function<void(std::span<const Race>)>;
  size_t savepoint() override { return journal_ ? journal_->size() : 0; }
  void roll_back_to(size_t savepoint) override;
  void on_rollback(std::function<void()> undo) override { journal().add(std::make_unique<Cleanup>(std::move(undo))); }
  void commit(const Validation& validate) override;

 private:
  // listing.cpp
  Journal& journal();
  const Objects& objects_of(std::string_view database);
  /// Null for a lakehouse's table. Refuses one that has been dropped.
  ObjectPointer object_of(const TableEntry& entry);
  ObjectPointer find_object(const Database& database, Object::Kind kind, std::string_view schema,
                            std::string_view name);
  Schema schema_of(const Object& object);
  TableEntry entry_of(const Object& table);
  View view_of(const Object& view);
  /// The table that this transaction is making in a lakehouse, or has renamed there.
  std::optional<TableEntry> new_in_lakehouse(const std::string& database);
  bool has_left_lakehouse(const TableEntry& entry);

  // versions.cpp
  /// The version that a change starts from: for a lakehouse's table, the one that was last opened.
  TablePointer current(const TableEntry& entry);
  TablePointer open_committed(const TableEntry& entry);
  TablePointer open_earlier(const TableEntry& entry, PointInHistory point);

  // namespaces.cpp
  /// Refuses a database that cannot be written, and a change that could not commit with the earlier ones. A
  /// `lakehouse_item` is a table or a folder; without one, the change is to the catalog.
  void check_change(const Database& database, const TableEntry* lakehouse_item = nullptr);
  /// Refuses a name that is taken, or a schema that is missing. Returns the name with its schema's own spelling.
  /// An object that is being `renamed` may take its own name in another case.
  ObjectName check_new_name(const ObjectName& name, int renamed = 0);
  /// Refuses one that is taken.
  void claim_database_name(const std::string& name);
  void store_text(const ObjectName& name, Object::Kind kind, const std::string& definition, bool replace);
  void rename_object(const Object& object, const std::string& name);

  // tables.cpp
  Database check_table_change(const TableEntry& entry);
  /// The table without columns, and in `first` what removes its folder again.
  TablePointer begin_table(const ObjectName& name, Step& first);
  TableEntry place_in_lakehouse(const ObjectName& name);
  TablePointer redefine(const TablePointer& table, Step step);
  void record_constraints(const Table& table);
  void check_foreign_keys(const Table& table);

  // snapshots.cpp
  /// Refuses any other database than a warehouse that was committed.
  ObjectPointer capturable(const Database& warehouse);
  Capture capture_of(const Database& warehouse, std::optional<int64_t> as_of);
  /// The database whose access records count for this one.
  std::string_view source_of(std::string_view database);

  // restore_points.cpp
  ObjectPointer find_restore_point(const Database& warehouse, const std::string& name);
  void restore_objects(const Object& warehouse, std::vector<Object> wanted);

  // identities.cpp
  int64_t update_identity(const Table& table, const CounterUpdate& update);
  void copy_identity(const Table& from, const Table& to);

  // upkeep.cpp
  /// Keeps the files of this version, and of later ones, until the transaction ends.
  TablePointer pinned(TablePointer table);
  /// After this, a file of a pinned version that exists will go on existing.
  void wait_for_vacuum(const TableEntry& entry) const;
  /// If the table is to keep a manifest, makes the step rewrite the files that have deletion vectors.
  static void suit_manifest(const Table& table, Step& step);
  bool was_only_compacted(const Object& before, const Object& now);
  /// Needs the table's lock.
  void follow_commit(const Table& table, const delta::Changes& changes);

  // commit.cpp
  delta::CommitInfo information(const Draft& draft, int64_t timestamp, const std::string& transaction_id) const;
  void commit_to_catalog(const Validation& validate);
  void check_references(Draft& draft, const Objects& latest);
  bool has_changed_relatives(const Rebased& table, const Objects& latest);
  void commit_to_lakehouse(Draft& draft, const Validation& validate);
  void commit_folder_change(const FolderChange& change);
  std::shared_ptr<const Objects> next_temporary_objects();

  Services& services_;
  Visit& visit_;
  /// It comes before the journal, so that it outlasts the files that were not committed.
  PinSet pinned_{visit_.is_upkeep ? nullptr : &services_.pins};
  RemoteTables remote_{services_.lakehouses};
  /// Empty until the first read.
  std::optional<Journal> journal_;
  /// Those of the first read: the term of the catalog's writer, and the time in milliseconds.
  int64_t term_ = 0;
  int64_t began_ = 0;
  bool pins_ = false;
  /// Set if access records are read from a later state than the rest.
  std::shared_ptr<const Objects> later_records_;
  /// By the capture of each snapshot that it has read.
  std::map<std::shared_ptr<const Capture>, std::shared_ptr<const Objects>> shown_;
  /// By id, the version of each lakehouse table that was last opened.
  std::map<int, TablePointer> seen_;
};

}  // namespace tarn::catalog
