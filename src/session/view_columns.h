#pragma once

#include "session/routines/stored.h"

namespace tarn::session {

/// Binds a view against the tables as they are now. Throws what a query of it would. System views are bound without
/// their rows, so one that lists the columns of views may call this.
std::vector<ResultColumn> view_columns(State& state, const catalog::View& view);
/// The same for a table function.
std::vector<ResultColumn> function_columns(State& state, const StoredRoutine& function);

}  // namespace tarn::session
