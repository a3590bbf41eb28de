#pragma once

#include "session/routines/stored.h"

namespace tarn::session {

/// Binds a view against the tables as they are now. Throws what a query of it would. System views are bound without
/// their rows, so one that lists the columns of views may call this.
std::vector<ResultColumn> view_columns(State& state, const catalog::View& view);
/// Whether a view would still bind if it could not use a table's column. It needs no permission.
bool binds_without(State& state, const catalog::View& view, int table, const std::string& column);
/// Those that a table function returns.
std::vector<ResultColumn> function_columns(State& state, const StoredRoutine& function);

}  // namespace tarn::session
