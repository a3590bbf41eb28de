#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/sql_type.h"

// What DDL declares. The catalog stores T-SQL text, such as a CHECK's condition, without reading it.
namespace tarn::catalog {

struct Identity {
  int64_t seed = 1;
  int64_t step = 1;

  bool operator==(const Identity&) const = default;
};

/// What a computed column is made from. Its values are stored like any others, so that every reader of the files has
/// them.
struct Computation {
  std::string expression;
  /// It says PERSISTED, which is only recorded.
  bool persisted = false;
};

struct ColumnDefinition {
  std::string name;
  SqlType type;
  bool nullable = true;
  std::optional<Identity> identity;
  std::optional<Computation> computed;
};

/// What becomes of the rows that refer to a key that is deleted or updated. The numbers are `sys.foreign_keys`'s.
enum class ReferentialAction : uint8_t { None, Cascade, SetNull, SetDefault };

/// As T-SQL spells it. These are stored.
inline std::string_view name_of(ReferentialAction action) {
  return std::array{"NO ACTION", "CASCADE", "SET NULL", "SET DEFAULT"}.at(static_cast<size_t>(action));
}

/// How SQL Server would build a key or an index. It is only recorded.
struct IndexLayout {
  bool clustered = false;
  bool columnstore = false;
  /// Positions among the key's columns.
  std::vector<size_t> descending;
  std::vector<std::string> included;

  bool operator==(const IndexLayout&) const = default;
};

struct Constraint {
  /// Of the last three, only a unique index constrains anything.
  enum class Kind : uint8_t { PrimaryKey, Unique, ForeignKey, Check, Default, UniqueIndex, Index, Statistics };

  Kind kind = Kind::Check;
  /// Unique in its schema, or for an index in its table. The catalog makes one up if it is empty.
  std::string name;
  /// A key's columns, a default's one column, or those that a check uses.
  std::vector<std::string> columns;
  /// For Check and Default.
  std::string expression;
  /// For ForeignKey: the id of a table in the same database, or 0 for this table itself.
  int referenced_table = 0;
  std::vector<std::string> referenced_columns;
  bool enforced = true;
  /// False if the rows that were there when it became enforced have not been checked.
  bool trusted = true;
  IndexLayout layout;
  ReferentialAction on_delete = ReferentialAction::None;
  ReferentialAction on_update = ReferentialAction::None;

  /// An index or statistics, which is no object of its schema.
  bool is_index() const { return kind >= Kind::UniqueIndex; }
  bool is_unique() const { return kind == Kind::PrimaryKey || kind == Kind::Unique || kind == Kind::UniqueIndex; }
  bool can_be_disabled() const { return kind == Kind::ForeignKey || kind == Kind::Check; }

  bool operator==(const Constraint&) const = default;
};

using Properties = std::map<std::string, std::string>;

struct TableDefinition {
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;
  /// Delta table properties.
  Properties properties;
};

// Changes to a table's definition. They refuse what would leave a constraint without its column or key, but they do
// not look at rows: the caller checks those.

/// Existing rows hold null in it, even if it is NOT NULL, so the caller then fills them.
struct AddColumn {
  ColumnDefinition column;
};

struct DropColumn {
  std::string name;
};

struct RenameColumn {
  std::string from, to;
};

/// Unless `alters_in_place` holds, it also removes every row, and the caller puts them back converted.
struct AlterColumn {
  std::string name;
  SqlType type;
  bool nullable = true;
};

struct AddConstraint {
  Constraint constraint;
  /// If set, it takes the place of the one with this name, and differs only in `name`, `enforced` or `trusted`.
  std::string replaces;
};

struct DropConstraint {
  std::string name;
};

/// Makes the identity column go on after `last` or, as if it had given no value yet, start at `first`.
struct Reseed {
  std::optional<int64_t> last, first;
};

/// A property without a value is removed.
struct SetProperties {
  std::map<std::string, std::optional<std::string>> properties;
};

using Alteration = std::variant<AddColumn, DropColumn, RenameColumn, AlterColumn, AddConstraint, DropConstraint, Reseed,
                                SetProperties>;

/// Whether every stored value of one type is, as it lies in its file, the same value of the other.
bool keeps_files(const SqlType& from, const SqlType& to);

}  // namespace tarn::catalog
