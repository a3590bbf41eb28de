#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn::session {

struct ProcedureText {
  std::string parameters;
  std::string body;
  /// A user's procedure of its name comes first, since an earlier release would have run that.
  bool gives_way = false;
};

/// One of the procedures behind the metadata calls of ODBC and JDBC, such as sp_columns, by lower-case name.
std::optional<ProcedureText> find_catalog_procedure(std::string_view name);

}  // namespace tarn::session
