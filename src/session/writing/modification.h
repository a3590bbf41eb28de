#pragma once

#include <functional>

#include "session/statement_context.h"
#include "session/writing/cascades.h"

namespace tarn::session {

/// One statement's changes to one table, from any number of plans.
class TableModification {
 public:
  TableModification(StatementContext& context, std::shared_ptr<const catalog::Table> table,
                    catalog::Operation operation);

  /// Runs the plan and applies its rows, up to a limit if that is not zero.
  void apply(const tsql::BoundModification& bound, int64_t row_limit = 0);
  /// `columns` gives the position in the table of each of the rows' columns.
  void insert(const std::shared_ptr<const engine::RowSet>& rows, std::span<const size_t> columns, tsql::Nulls nulls);
  /// Runs foreign keys' actions, checks constraints, and returns how many rows were inserted, updated or deleted.
  int64_t finish();

  int64_t inserted() const { return inserted_; }

 private:
  struct Unchecked {
    catalog::TableChange change;
    std::shared_ptr<const catalog::Table> before;
    std::shared_ptr<engine::RowSet> few_rows;
  };

  /// Makes the changes, and then those of foreign keys' actions, since constraints hold only after all of them.
  void write(std::vector<Unchecked>& changes);
  /// Has the workers of a cluster write the rows, if that is possible and worth it.
  bool insert_on_workers(const tsql::BoundModification& bound);
  void apply_batch(const tsql::BoundModification& bound, std::span<const ColumnView> batch, size_t rows,
                   int64_t row_limit);
  void generate_identities(size_t column, std::span<const uint32_t> rows, OwnedColumn& output);
  void note_identities(size_t column, const ColumnView& given, std::span<const uint32_t> rows);
  void append(std::span<const ColumnView> values, std::span<const uint32_t> rows, bool all_rows);

  StatementContext& context_;
  std::shared_ptr<const catalog::Table> table_;
  std::string_view statement_;
  TableVariable* variable_;
  std::unique_ptr<catalog::TableEditor> editor_;
  /// The rows appended, for as long as they are few. Constraints are checked on them faster than on their file.
  std::shared_ptr<engine::RowSet> few_rows_;
  Cascades cascades_;
  std::optional<int64_t> last_identity_;
  int64_t inserted_ = 0;
  int64_t updated_ = 0;
  int64_t deleted_ = 0;
};

/// Runs INSERT, UPDATE, DELETE or MERGE, with its OUTPUT clauses.
int64_t modify(const tsql::syntax::Modification& statement, StatementContext& context);

}  // namespace tarn::session
