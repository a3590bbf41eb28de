#pragma once

#include "session/statement_context.h"

// A view WITH SCHEMABINDING keeps what it names, in its own database, from being dropped, renamed or changed.
namespace tarn::session {

bool is_schema_bound(const catalog::View& view);
/// Throws unless the user has REFERENCES on all that the view names.
void require_right_to_bind(StatementContext& context, const catalog::View& view);

/// Takes a table, a view or a function.
void refuse_if_bound(StatementContext& context, const Securable& object);
void refuse_if_column_is_bound(StatementContext& context, const catalog::TableEntry& table, const std::string& column);

}  // namespace tarn::session
