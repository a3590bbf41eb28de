#include "session/writing/loading.h"

#include "session/writing/modification.h"

namespace tarn::session {

int64_t load_rows(StatementContext& context, std::shared_ptr<const catalog::Table> table, const tsql::BoundSelect& rows,
                  std::span<const size_t> columns, catalog::Operation operation, tsql::Nulls nulls) {
  const tsql::BoundModification bound = tsql::bind_load(table, rows, columns, context.environment, nulls);
  TableModification modification(context, std::move(table), operation);
  modification.apply(bound);
  return modification.finish();
}

tsql::BoundSelect whole_table(StatementContext& context, const std::shared_ptr<const catalog::Table>& table) {
  return tsql::bind_table(table, context.environment);
}

}  // namespace tarn::session
