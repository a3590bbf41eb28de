#pragma once

#include <functional>
#include <span>

#include "catalog/workspace.h"
#include "types/column.h"

namespace tarn::delta {
struct DataFile;
class NewFiles;
}  // namespace tarn::delta

namespace tarn::catalog {

/// A row of a table at one version: its file's position in the snapshot, and its own position in that file.
struct RowId {
  static constexpr int position_bits = 40;

  static int64_t of(size_t file, int64_t position) { return static_cast<int64_t>(file) << position_bits | position; }
  static size_t file(int64_t id) { return static_cast<size_t>(id >> position_bits); }
  static int64_t position(int64_t id) { return id & ((int64_t{1} << position_bits) - 1); }
};

/// The statement that changes rows, for the table's history.
enum class Operation : uint8_t { Insert, CreateAsSelect, Update, Delete, Merge, Alter };

/// What a statement or a transaction did to a table's rows.
struct TableChange {
  /// The table with the change made.
  std::shared_ptr<const Table> table;
  /// Only the rows that it added, as a table of their own. Null if there are none.
  std::shared_ptr<const Table> added;
  bool removed_rows = false;
};

/// Collects one statement's changes to one table. If it is dropped unfinished, its files go.
class TableEditor {
 public:
  virtual ~TableEditor() = default;

  /// One column for each of the table's, in the stored form of its `type`. Memory stays bounded.
  virtual void append(std::span<const ColumnView> columns, size_t rows) = 0;
  /// Writes files of new rows, or gives nothing if it declines to.
  using FileWriting =
      std::function<std::optional<std::vector<std::shared_ptr<const delta::DataFile>>>(delta::NewFiles&)>;
  /// Appends the rows of the files that `write` makes, and returns how many they are. Nothing if it declined, or if
  /// the table has no files.
  virtual std::optional<int64_t> append_files(const FileWriting& /*write*/) { return std::nullopt; }
  /// Takes a RowId of the version that is being edited. False if it was already removed.
  virtual bool remove(int64_t row) = 0;
  /// Makes the changes part of the transaction. `updated` of the rows were both removed and appended.
  virtual TableChange finish(int64_t updated) = 0;
};

class TableUpkeep;

/// How a table's rows are spread over its files. At most one of the lists has any columns.
struct TableLayout {
  std::vector<std::string> partition_columns;
  std::vector<std::string> cluster_columns;

  bool empty() const { return partition_columns.empty() && cluster_columns.empty(); }
};

struct ObjectName {
  Database database;
  std::string schema;
  std::string name;
};

struct View {
  /// Unique among tables and views.
  int id = 0;
  std::string database;
  Schema schema;
  std::string name;
  /// The whole CREATE VIEW statement.
  std::string definition;
  /// It is an external table, which likewise only says where its rows come from, in a CREATE EXTERNAL TABLE.
  bool is_external_table = false;
};

/// These numbers are stored.
enum class ExternalKind : uint8_t { Credential = 11, DataSource = 12, FileFormat = 13 };

/// Says how to reach or read files. It is in no schema, and each kind has names of its own.
struct ExternalObject {
  int id = 0;
  ExternalKind kind = ExternalKind::Credential;
  std::string name;
  Properties options;
};

/// These numbers are stored.
enum class RoutineKind : uint8_t { Procedure = 6, ScalarFunction = 7, InlineFunction = 8, TableFunction = 9 };

/// A procedure or a function. It shares its schema's names with tables and views.
struct Routine : View {
  RoutineKind kind = RoutineKind::Procedure;
};

/// A version number, or microseconds since 1970, UTC.
struct PointInHistory {
  enum class Kind : uint8_t { Version, Timestamp };

  Kind kind;
  int64_t value;
};

/// One commit of a table. The parameters and metrics are JSON objects.
struct HistoryEntry {
  int64_t version = 0;
  int64_t timestamp = 0;
  std::optional<std::string> user, operation, parameters, metrics, engine;
  std::optional<int64_t> read_version;
  std::optional<bool> is_blind_append;
};

/// Microseconds since 1970, UTC, of the commits that made an object and that last changed it or its rows.
struct Dates {
  std::optional<int64_t> created, changed;
};

/// A table that this transaction changed, seen on top of what others have committed since it began.
struct Race {
  TableChange ours;
  /// Only the rows that they added. Null if there are none.
  std::shared_ptr<const Table> added_by_others;
};

struct AccessRecord;
class Captures;
struct Object;
class RemoteTables;
class Rights;

/// A consistent view of the workspace, and the changes made to it. One thread at a time may use it.
///
/// It sees every warehouse as it was at its first read, with its own changes on top, and never waits to read. A
/// lakehouse table is read at its latest version, unless this transaction has changed it or `pin_lakehouse_tables` is
/// on. Dropping it uncommitted rolls it back. A name matches exactly or, failing that, ignoring case if only one does.
/// A call that throws may leave part of its work, so callers go back to a savepoint.
class Transaction {
 public:
  virtual ~Transaction() = default;

  virtual void pin_lakehouse_tables(bool pin) = 0;
  /// A lakehouse's table in an object store stays as it was first seen, until a commit or until these are forgotten.
  virtual RemoteTables& remote_tables() = 0;

  /// These include `tempdb`, whose schema dbo holds the session's `#` tables.
  virtual std::vector<Database> databases() = 0;
  virtual std::optional<Database> find_database(std::string_view name) = 0;
  /// For a name that the catalog itself gave, such as that of a table's database.
  Database database_named(std::string_view name) { return find_database(name).value(); }
  virtual std::vector<Schema> schemas(const Database& database) = 0;
  virtual std::vector<TableEntry> tables(const Database& database) = 0;
  virtual std::optional<TableEntry> find_table(const Database& database, std::string_view schema,
                                               std::string_view name) = 0;
  virtual std::vector<View> views(const Database& database) = 0;
  virtual std::optional<View> find_view(const Database& database, std::string_view schema, std::string_view name) = 0;
  virtual std::vector<Routine> routines(const Database& database) = 0;
  virtual std::optional<Routine> find_routine(const Database& database, std::string_view schema,
                                              std::string_view name) = 0;
  virtual std::vector<ExternalObject> external_objects(const Database& database, ExternalKind kind) = 0;
  /// Temporary tables ignore `as_of`.
  virtual std::shared_ptr<const Table> open(const TableEntry& entry, std::optional<int64_t> as_of) = 0;
  /// The tables with a foreign key to this one, itself included.
  virtual std::vector<TableEntry> referencing(const TableEntry& entry) = 0;
  /// The tables that may have a constraint of this name. In a lakehouse only their logs can tell, so it is all of them.
  virtual std::vector<TableEntry> constraint_holders(const ObjectName& name) = 0;
  /// Without a schema and a name, the database's own. A lakehouse's table is opened for them. What is temporary or
  /// not yet committed has none, and nor has a lakehouse itself or a constraint in it.
  virtual Dates dates(const ObjectName& name) = 0;
  /// Committed versions, newest first.
  virtual std::vector<HistoryEntry> history(const TableEntry& entry, std::optional<int64_t> limit) = 0;

  virtual void create_database(const std::string& name, Collation collation) = 0;
  virtual void drop_database(const Database& database) = 0;
  virtual void set_retention(const Database& database, int days) = 0;
  virtual void create_schema(const Database& database, const std::string& name) = 0;
  virtual void drop_schema(const Database& database, const std::string& name) = 0;
  virtual void create_view(const ObjectName& name, const std::string& definition, bool replace) = 0;
  /// These two take a routine too.
  virtual void drop_view(const View& view) = 0;
  virtual void rename_view(const View& view, const std::string& name) = 0;
  virtual void create_routine(const ObjectName& name, RoutineKind kind, const std::string& definition,
                              bool replace) = 0;
  /// Moves a warehouse's table, with its constraints, or a view or a routine, to another schema of its database.
  virtual void transfer(int object, const std::string& schema) = 0;
  virtual void create_external_table(const ObjectName& name, const std::string& definition) = 0;
  /// Replaces the one with its id. Without an id it is new, and its name must be free.
  virtual void put_external_object(const Database& database, const ExternalObject& object) = 0;
  virtual void drop_external_object(const Database& database, const ExternalObject& object) = 0;

  virtual TableEntry create_table(const ObjectName& name, const TableDefinition& definition) = 0;
  /// Copies no data.
  virtual TableEntry clone_table(const ObjectName& name, const TableEntry& source, std::optional<int64_t> as_of) = 0;
  virtual void drop_table(const TableEntry& entry) = 0;
  virtual void rename_table(const TableEntry& entry, const std::string& name) = 0;
  virtual void alter_table(const TableEntry& entry, const Alteration& alteration) = 0;
  /// Only a table that has no files yet can be partitioned. Names are spelled as the table spells them.
  virtual void lay_out(const TableEntry& entry, const TableLayout& layout) = 0;
  /// For a committed table. What is done through it commits apart from this transaction, which it must not outlive.
  virtual std::unique_ptr<TableUpkeep> upkeep(const TableEntry& entry) = 0;
  /// Also restarts its identity column.
  virtual void truncate_table(const TableEntry& entry) = 0;
  virtual TableChange restore_table(const TableEntry& entry, PointInHistory point) = 0;

  /// Takes the version that this statement opened. Refuses a table that Tarn may not write, and names the reason.
  virtual std::unique_ptr<TableEditor> edit(std::shared_ptr<const Table> table, Operation operation) = 0;
  /// The first of `count` values of the identity column, a step apart, that no other transaction gets.
  virtual int64_t reserve_identities(const Table& table, int64_t count) = 0;
  /// The last value that any transaction has reserved or passed.
  virtual std::optional<int64_t> last_identity(const Table& table) = 0;
  /// Makes later identities come after a value that was inserted explicitly.
  virtual void pass_identity(const Table& table, int64_t value) = 0;

  /// Principals, permissions, policies and masks, under the keys of access/records.h. Null if there is none.
  virtual std::shared_ptr<const Object> access_record(std::string_view database, std::string_view key) = 0;
  virtual std::vector<std::shared_ptr<const Object>> access_records(std::string_view database,
                                                                    std::string_view key_prefix) = 0;
  /// An empty record is removed. Returns its id.
  virtual int put_access_record(const Database& database, std::string_view key, AccessRecord record) = 0;
  /// From now on shows the records as they are now committed, with this transaction's changes on top.
  virtual void refresh_access_records() = 0;
  /// The folder that holds a database's tables, unless it is a warehouse in the workspace's folder.
  virtual std::optional<std::string> outside_folder(const Database& database) = 0;

  /// Snapshots and restore points.
  virtual Captures& captures() = 0;
  /// Takes what undoes a change outside the catalog. It runs unless the change is committed, or may have been.
  virtual void on_rollback(std::function<void()> undo) = 0;

  /// Cheap. A savepoint can be returned to many times, until an earlier one is.
  virtual size_t savepoint() = 0;
  virtual void roll_back_to(size_t savepoint) = 0;

  /// Returns once the changes are on disk and published, or throws and rolls back: 24556 for a conflict.
  ///
  /// If others have meanwhile changed the rows of a table that this transaction changed, or of one tied to it by a
  /// foreign key, `validate` runs first. It reads through this transaction, which then shows their commits too, while
  /// no other can commit to those tables. It refuses the commit by throwing.
  virtual void commit(const std::function<void(std::span<const Race>)>& validate) = 0;

  /// While it is set, listings and searches leave out what these rights may not see. Only for showing the catalog.
  const Rights* viewer = nullptr;
};

/// One session's way into the workspace. Its temporary tables go when it does. It must outlive its transactions.
class Visitor {
 public:
  virtual ~Visitor() = default;

  /// Costs next to nothing until it is used.
  virtual std::unique_ptr<Transaction> begin() = 0;
};

/// The number of the error that a transaction gets when it loses a race.
inline constexpr int conflict_number = 24556;

}  // namespace tarn::catalog
