#pragma once

#include "catalog/transaction.h"
#include "tsql/binder.h"

// Binds the statements that change rows.
namespace tarn::tsql {

struct BoundOutput {
  /// Over the modification's `captured` rows.
  BoundSelect rows;
  /// Null if the rows go to the client.
  std::shared_ptr<const catalog::Table> into;
  std::vector<size_t> into_columns;
};

/// Any change to a table's rows, as one stream.
struct BoundModification {
  /// The plan's first columns: a tinyint RowAction::Kind, and the RowId of the row that it updates or deletes. Then
  /// come the new values of the table's columns, in their stored types, then the old values of those in `followed`,
  /// and then whatever else OUTPUT uses.
  enum Position : uint8_t { action, row_id, first_value };

  std::shared_ptr<const catalog::Table> table;
  catalog::Operation operation = catalog::Operation::Insert;
  engine::RelationPtr plan;
  /// The column whose value the plan leaves to be generated in the rows that it inserts.
  std::optional<size_t> generated_identity;
  /// The computed columns that need that value, and so are left too. Column i of an expression is the table's.
  std::vector<std::pair<size_t, engine::ExpressionPtr>> computed_later;
  /// See Environment::followed_columns. Empty for an insertion.
  std::vector<size_t> followed;
  /// A row that comes twice is an error, rather than being changed by the first.
  bool refuses_repeats = false;
  /// For a MERGE that may insert: the columns that it matches rows by, as far as ON shows them.
  std::optional<std::vector<size_t>> merge_keys;

  /// To be filled with the plan's rows before the outputs run. Null without OUTPUT.
  std::shared_ptr<engine::RowSet> captured;
  std::vector<BoundOutput> outputs;
};

BoundModification bind_modification(const syntax::Modification& statement, Environment& environment);

struct InsertTarget {
  std::shared_ptr<const catalog::Table> table;
  std::vector<size_t> columns;
};

InsertTarget bind_insert_target(const syntax::Modification& statement, Environment& environment);

enum class Nulls : uint8_t { Stay, TakeDefaults };

/// The insertion of a bound query's rows. `columns` gives each one's position in the table.
BoundModification bind_load(std::shared_ptr<const catalog::Table> table, const BoundSelect& rows,
                            std::span<const size_t> columns, Environment& environment, Nulls nulls = Nulls::Stay);

/// What a foreign key's action does to the rows of its table. Each of `keys` is a key that was deleted or, with its new
/// value after it, updated. No permission, policy or mask applies.
BoundModification bind_cascade(std::shared_ptr<const catalog::Table> table, const catalog::Constraint& foreign_key,
                               catalog::ReferentialAction action, const std::shared_ptr<const engine::RowSet>& keys,
                               Environment& environment);

/// A table's columns in their declared types: all of its rows, or those for which a condition is false.
BoundSelect bind_table(const std::shared_ptr<const catalog::Table>& table, Environment& environment,
                       const syntax::Expression* violated = nullptr);

}  // namespace tarn::tsql
