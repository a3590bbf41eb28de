#pragma once

#include "catalog/transaction.h"
#include "tsql/syntax.h"

// Statements that define or describe databases and their objects, as written.
namespace tarn::tsql::syntax {

struct ColumnDeclaration {
  std::string name;
  /// Its coercibility is the default one unless it has a collation of its own.
  SqlType type;
  /// Unset if neither NULL nor NOT NULL is written.
  std::optional<bool> nullable;
  std::optional<catalog::Identity> identity;
  /// IDENTITY has a seed and a step after it.
  bool has_seed = false;
  /// What `MASKED WITH` gives as its function.
  std::optional<std::string> mask;
  /// With it, the column has no type yet.
  std::optional<catalog::Computation> computed;
};

struct ConstraintDeclaration {
  /// Its columns are spelled as written, and `referenced_table` is not set. A check has no columns yet.
  catalog::Constraint constraint;
  /// For a foreign key.
  Name referenced;
  /// For a check or a default.
  ExpressionPtr expression;
  /// `DEFAULT ... WITH VALUES`.
  bool with_values = false;
};

/// Constraints that are written on a column are among the table's.
struct TableElements {
  std::vector<ColumnDeclaration> columns;
  std::vector<ConstraintDeclaration> constraints;
};

struct CreateDatabase {
  std::string name;
  Collation collation;
};

struct SetRetention {
  /// Empty for CURRENT.
  std::string database;
  int64_t days = 0;
};

/// ALTER DATABASE SET, of options that steer only SQL Server's own workings.
struct SetDatabaseOptions {
  /// Empty for CURRENT.
  std::string database;
  /// As written.
  std::string options;
};

/// ALTER SCHEMA TRANSFER.
struct TransferObject {
  std::string schema;
  Name object;
};

struct CreateSchema {
  std::string name;
  /// Empty without AUTHORIZATION.
  std::string owner;
};

struct CreateTable {
  Name name;
  TableElements elements;
  catalog::Properties properties;
  catalog::TableLayout layout;
};

/// CREATE TABLE AS SELECT, or SELECT INTO.
struct CreateTableAs {
  Name name;
  std::vector<std::string> column_aliases;
  catalog::Properties properties;
  SelectStatement select;
  catalog::TableLayout layout;
};

struct CloneTable {
  Name name, source;
  /// Microseconds since 1970, UTC.
  std::optional<int64_t> as_of;
};

struct ViewDefinition {
  std::vector<std::string> column_aliases;
  QueryPtr query;
  bool schema_bound = false;
};

struct CreateView {
  enum class Mode : uint8_t { Create, Alter, CreateOrAlter };

  Mode mode = Mode::Create;
  Name name;
  ViewDefinition view;
  /// The statement, always as a CREATE VIEW.
  std::string text;
};

struct Drop {
  enum class Kind : uint8_t { Database, Schema, Table, View, ExternalTable };

  Kind kind = Kind::Table;
  bool if_exists = false;
  std::vector<Name> names;
};

struct TruncateTable {
  Name name;
};

/// DBCC CHECKIDENT.
struct CheckIdentity {
  /// Text that holds its name.
  ExpressionPtr table;
  bool reseeds = true;
  /// Null unless one follows RESEED.
  ExpressionPtr value;
  /// `WITH NO_INFOMSGS`.
  bool quiet = false;
};

struct RestoreTable {
  Name name;
  catalog::PointInHistory point;
};

/// CREATE DATABASE AS SNAPSHOT OF, or, without a source, ALTER DATABASE SET TIMESTAMP.
struct SetSnapshot {
  /// Empty for CURRENT.
  std::string name;
  std::string source;
  /// Microseconds since 1970, UTC. Unset for the present.
  std::optional<int64_t> as_of;
};

struct ChangeRestorePoint {
  enum class Action : uint8_t { Create, Drop, DropIfExists, Restore, AutomaticOn, AutomaticOff };

  Action action = Action::Create;
  /// Empty for the current one.
  std::string database;
  std::string name;
  std::string description;
};

struct DropElement {
  bool is_column = false;
  bool if_exists = false;
  std::string name;
};

/// `CHECK CONSTRAINT` or `NOCHECK CONSTRAINT`. Without names it is for ALL.
struct SwitchConstraints {
  bool enable = true;
  std::vector<std::string> names;
};

struct AlterTable {
  Name name;
  /// Elements are added, and a declaration replaces a column's.
  std::variant<TableElements, std::vector<DropElement>, ColumnDeclaration, SwitchConstraints, catalog::SetProperties,
               catalog::TableLayout>
      action;
  /// `WITH CHECK` or `WITH NOCHECK`.
  std::optional<bool> checks_rows;
};

/// Also CREATE STATISTICS.
struct CreateIndex {
  Name table;
  catalog::Constraint index;
  /// `DROP_EXISTING = ON`.
  bool replaces = false;
};

struct DropIndexes {
  bool statistics = false;
  bool if_exists = false;
  /// Each is a table and a name.
  std::vector<std::pair<Name, std::string>> indexes;
};

/// UPDATE STATISTICS, REBUILD and their kin, which have nothing to do but find what they name.
struct RenewStructures {
  Name table;
  /// Empty unless it names one.
  std::string index;
};

struct DescribeDetail {
  Name name;
};

struct DescribeHistory {
  Name name;
  std::optional<int64_t> limit;
};

struct Optimize {
  Name name;
  /// The negation of the WHERE clause, or null, and that clause as it is written.
  ExpressionPtr excluded;
  std::string filter_text;
  std::vector<std::string> z_order;
  bool v_order = false;
};

struct Vacuum {
  Name name;
  std::optional<int64_t> retained_hours;
  bool dry_run = false;
};

struct GenerateManifest {
  Name name;
};

/// A credential, a data source or a file format.
struct ChangeExternalObject {
  enum class Action : uint8_t { Create, Alter, Drop, DropIfExists };

  Action action = Action::Create;
  catalog::ExternalObject object;
};

/// CREATE, ALTER or DROP MASTER KEY.
struct ChangeMasterKey {};

struct CreateExternalTable {
  Name name;
  /// With a query, it has no columns.
  OpenRowset files;
  std::vector<std::string> column_aliases;
  std::optional<SelectStatement> select;
};

using Definition = std::variant<CreateDatabase, SetRetention, SetDatabaseOptions, CreateSchema, TransferObject,
                                CreateTable, CreateTableAs, CloneTable, SetSnapshot, ChangeRestorePoint, CreateView,
                                Drop, TruncateTable, CheckIdentity, RestoreTable, AlterTable, CreateIndex, DropIndexes,
                                RenewStructures, DescribeDetail, DescribeHistory, Optimize, Vacuum, GenerateManifest,
                                ChangeExternalObject, ChangeMasterKey, CreateExternalTable>;

}  // namespace tarn::tsql::syntax
