#include "session/system/object_names.h"

#include "base/text.h"
#include "session/access/actor.h"
#include "session/system/cell.h"
#include "session/system/views.h"
#include "tsql/parser.h"

namespace tarn::session {

std::optional<catalog::ObjectName> object_name_in(const State& state, const std::string& text) {
  const std::optional<tsql::syntax::Name> name = tsql::parse_name(text);
  if (!name || name->parts.size() > 3) return null;
  const auto database = name->from_end(2).empty() ? state.database : state.catalog().find_database(name->from_end(2));
  if (!database) return null;
  if (database->kind == catalog::Database::Kind::Temporary && name->last().starts_with('#'))
    return temporary_name(state, *database, name->last());
  if (name->from_end(1).empty()) return in_default_schema(state, *database, name->last());
  return catalog::ObjectName{*database, std::string(name->from_end(1)), name->last()};
}

catalog::ObjectName temporary_name(const State& state, const catalog::Database& tempdb, const std::string& written) {
  const std::string schema(default_schema);
  for (const Frame* frame = state.frame; frame != nullptr; frame = frame->outer) {
    const auto found = frame->hiding_tables.find(ascii_lower(written));
    if (found != frame->hiding_tables.end() && state.catalog().find_table(tempdb, schema, found->second))
      return {tempdb, schema, found->second};
  }
  return {tempdb, schema, written};
}

}  // namespace tarn::session
