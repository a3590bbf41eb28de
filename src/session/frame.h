#pragma once

#include <map>
#include <memory>
#include <optional>

#include "catalog/transaction.h"

namespace tarn::session {

class Cursor;
class TableVariable;

/// By lower-case name.
using Cursors = std::map<std::string, std::shared_ptr<Cursor>>;

/// What belongs to one run of a batch, a procedure or a function, beside its scalar variables.
struct Frame {
  const Frame* outer = nullptr;
  /// By lower-case name: what tempdb calls each `#` table that is made here while a caller has one of that name.
  std::map<std::string, std::string> hiding_tables;
  std::optional<catalog::Routine> routine;
  std::map<std::string, std::shared_ptr<TableVariable>> tables;
  Cursors cursors;
};

}  // namespace tarn::session
