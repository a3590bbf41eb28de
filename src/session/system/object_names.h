#pragma once

#include "session/state.h"

namespace tarn::session {

/// Completes a name that is held in a string. Nothing if it is not one, or its database does not exist.
std::optional<catalog::ObjectName> object_name_in(const State& state, const std::string& text);

/// Where a `#` table's name leads: to the innermost table that is so called.
catalog::ObjectName temporary_name(const State& state, const catalog::Database& tempdb, const std::string& written);

}  // namespace tarn::session
