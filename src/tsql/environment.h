#pragma once

#include <functional>

#include "tsql/statements.h"
#include "types/result_sink.h"

namespace tarn::tsql {

class Deduction;
struct Guard;

struct ViewText {
  int id = 0;
  std::string definition;
};

/// A table or view that a name leads to.
struct Source {
  std::string database, schema, name;
  std::variant<engine::Scan, engine::Rows, ViewText> rows;
  /// For engine::Rows.
  std::vector<ResultColumn> columns;
  /// That of its database.
  Collation collation;
  /// Null if nothing restricts its use.
  std::shared_ptr<const Guard> guard;
  /// For a view: see Origin.
  int owner = 0;
};

/// What OPENROWSET reads. A Delta table has its own columns, whatever WITH says. A stream's parts are files, whose own
/// columns are the name, the path, and what each wildcard matched.
using FileRows = std::variant<engine::Scan, engine::Stream>;

/// Where the text being bound is stored, which is where its names are looked up first. Empty for a batch.
struct Origin {
  std::string database, schema;
  /// The principal that owns the text. What it names needs no permission if it has the same owner.
  int owner = 0;
  /// It is a security policy's, and so reads all rows and values.
  bool trusted = false;
};

/// A function that CREATE FUNCTION made.
struct UserFunction {
  int id = 0;
  std::string name;
  Origin origin;
  /// Of its database.
  Collation collation;
  std::shared_ptr<const syntax::Routine> routine;
  /// These run it, on arguments of its parameters' types: the first a scalar function, the second a table function.
  std::function<Value(std::span<const Value>)> value;
  std::function<std::shared_ptr<const engine::RowSet>(std::span<const Value>)> rows;
  std::vector<ResultColumn> columns;
};

/// A built-in function, with whatever state it needs already captured.
struct CallableFunction {
  size_t min_arguments = 0;
  size_t max_arguments = 0;
  std::function<scalar::KernelPtr(std::span<const scalar::Operand>)> resolve;
};

/// What one statement's names mean.
class Environment {
 public:
  virtual ~Environment() = default;

  /// The present value of `@name` or `@@name`, given in lower case.
  virtual Value variable(const std::string& name) = 0;
  /// Gives the same version each time that one statement asks.
  virtual std::optional<Source> find_source(const syntax::Name& name, std::optional<int64_t> as_of,
                                            const Origin& origin) = 0;
  virtual FileRows open_files(const syntax::OpenRowset& files, const Origin& origin) = 0;
  /// Functions that depend on the session or the catalog, by lower-case name.
  virtual std::optional<CallableFunction> find_function(const std::string& name) = 0;
  virtual std::optional<UserFunction> find_user_function(const syntax::Name& name, const Origin& origin) = 0;
  /// If the table is a variable: its rows, each followed by its id.
  virtual std::shared_ptr<const engine::RowSet> rows_in_memory(const catalog::Table& table) const = 0;
  virtual const scalar::Settings& settings() const = 0;
  /// That of the current database.
  virtual Collation collation() const = 0;
  /// That of the table's database, under which its stored expressions are read. A temporary table has the current
  /// one's.
  virtual Collation collation_of(const catalog::TableEntry& /*table*/) const { return collation(); }
  /// Whether SET IDENTITY_INSERT is on for a table.
  virtual bool inserts_identities(const catalog::Table& table) const = 0;

  /// The positions of a table's columns whose deletion or update a foreign key acts on.
  virtual std::vector<size_t> followed_columns(const std::shared_ptr<const catalog::Table>& /*table*/) { return {}; }

  /// For a name that led nowhere. Throws what a missing permission would if the user may not know that it does.
  virtual void check_may_know(const syntax::Name& /*name*/, std::string_view /*permission*/, const Origin& /*origin*/) {
  }

  /// The plan computes on values that its user may not see.
  virtual void withhold_values_in_errors() {}

  enum class Named : uint8_t { Column, Table, Qualifier };
  /// Hears of a name within a query and the name that it led to, which may be in another case. May refuse it.
  virtual void matched(Named what, std::string_view written, std::string_view found, Collation collation) const = 0;

  /// The plans of one statement share their ids, so that they can be combined.
  engine::ColumnId new_column_id() { return ++last_column_; }

  /// Set if variables may have open types.
  Deduction* deduction = nullptr;

 private:
  engine::ColumnId last_column_ = 0;
};

}  // namespace tarn::tsql
