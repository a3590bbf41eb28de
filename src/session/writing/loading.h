#pragma once

#include "session/statement_context.h"
#include "tsql/modification_binder.h"

namespace tarn::session {

/// Inserts a query's rows as INSERT does, and returns how many there were. `columns` gives the position in the table
/// of each of the query's columns, and may include an identity column. The others get their identity, their default
/// or null. A value that does not fit is an error. Checks the table's constraints.
int64_t load_rows(StatementContext& context, std::shared_ptr<const catalog::Table> table, const tsql::BoundSelect& rows,
                  std::span<const size_t> columns, catalog::Operation operation, tsql::Nulls nulls = tsql::Nulls::Stay);

/// A query of all of a table's rows and columns, in their declared types. The table may be an earlier version.
tsql::BoundSelect whole_table(StatementContext& context, const std::shared_ptr<const catalog::Table>& table);

}  // namespace tarn::session
